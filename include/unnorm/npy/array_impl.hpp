// The header of a .npy file is a Python dictionary, such as
// {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>

#include "unnorm/npy/array.hpp"
#include "unnorm/npy/bytes.hpp"

namespace unnorm::detail {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// What follows a key of the dictionary, which has lost its spaces.
inline std::string_view after_key(const FileCheck& check, std::string_view dictionary,
                                  const std::string& key) {
  const std::size_t at = dictionary.find("'" + key + "':");
  check.intact(at != dictionary.npos, "the header of an array has no ", key);
  return dictionary.substr(at + key.size() + 3);
}

inline Dtype parse_dtype(const FileCheck& check, std::string_view description) {
  for (const std::string_view known :
       {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}) {
    if (description.size() < 5 || description.substr(2, 2) != known || description[4] != '\'')
      continue;
    return {known[0], known[1] - '0', description[1] == '>'};
  }
  check.fail(FileProblem::other_kind,
             "holds text, objects, records, dates, complex numbers or long doubles, where ",
             "plain numbers are needed");
}

UNNORM_INLINE Array Array::parse(const FileCheck& check, std::string_view npy) {
  if (!kNpyMagic.starts_with(npy.substr(0, kNpyMagic.size())))
    check.fail(FileProblem::foreign, "it holds no NumPy array");
  ByteReader reader{check, npy, FileProblem::cut};
  reader.take(kNpyMagic.size());
  const std::uint64_t version = reader.integer(2) % 256;
  if (version > 3) check.fail(FileProblem::newer, "it has version ", version, " of NumPy's format");
  std::string dictionary(reader.take(reader.integer(version == 1 ? 2 : 4)));
  std::erase(dictionary, ' ');
  std::ranges::replace(dictionary, '"', '\'');

  Array array{parse_dtype(check, after_key(check, dictionary, "descr"))};
  const std::string_view order = after_key(check, dictionary, "fortran_order");
  array.by_column = order.starts_with("True");
  std::string_view shape = after_key(check, dictionary, "shape");
  check.intact(shape.starts_with('(') && (array.by_column || order.starts_with("False")),
               "the header of an array is damaged");
  // The product is taken in double, where it is exact as far as any file reaches.
  auto bytes = static_cast<double>(array.type.size);
  for (shape.remove_prefix(1); !shape.starts_with(')');) {
    Index extent = -1;
    const char* end = std::from_chars(shape.data(), shape.data() + shape.size(), extent).ptr;
    check.intact(extent >= 0 && extent < Index{1} << 48 && array.shape.size() < 16,
                 "the shape of an array is damaged");
    shape.remove_prefix(end - shape.data());
    shape.remove_prefix(std::min(shape.find_first_not_of("L,"), shape.size()));
    bytes *= static_cast<double>(array.shape.emplace_back(extent));
  }
  if (bytes > static_cast<double>(reader.rest.size()))
    check.fail(FileProblem::cut, "an array needs ", bytes, " bytes, but has ", reader.rest.size());
  array.bytes = reader.take(static_cast<std::uint64_t>(bytes));
  check.intact(reader.rest.empty(), "an array is longer than its shape says");
  return array;
}

UNNORM_INLINE std::string Array::header() const {
  std::string extents;
  for (const Index extent : shape)
    extents += (extents.empty() ? "" : ", ") + std::to_string(extent);
  std::string dictionary = std::string("{'descr': '") + (type.size == 1 ? '|' : '<') + type.kind +
                           std::to_string(type.size) +
                           "', 'fortran_order': " + (by_column ? "True" : "False") +
                           ", 'shape': (" + extents + (shape.size() == 1 ? ",), }" : "), }");
  // The format asks that the entries begin at a multiple of 64 bytes.
  dictionary.append(63 - (dictionary.size() + 10) % 64, ' ') += '\n';
  std::string head(kNpyMagic);
  append_integer(head, /*version*/ 1, 2);
  append_integer(head, dictionary.size(), 2);
  return head + dictionary;
}

/// Entry k of an array of any type. Integers beyond 2⁵³ are rounded.
inline double entry_of(const Array& array, Index k) {
  const auto [kind, size, is_big_endian] = array.type;
  char bytes[8] = {};
  std::copy_n(&array.bytes[k * size], size, bytes);
  if (is_big_endian) std::reverse(bytes, bytes + size);
  const auto bits = std::bit_cast<std::uint64_t>(bytes);
  if (kind == 'i')
    return static_cast<double>(static_cast<std::int64_t>(bits << (64 - 8 * size)) >>
                               (64 - 8 * size));
  if (kind != 'f') return static_cast<double>(bits);
  if (size == 2)
    return static_cast<float>(
        Eigen::numext::bit_cast<Eigen::half>(static_cast<std::uint16_t>(bits)));
  return size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                   : std::bit_cast<double>(bits);
}

template <class T>
void Array::copy_to(const FileCheck& check, T* out, bool out_by_column) const {
  if (bytes.empty()) return;
  const auto each = [&](const auto& copy) {
    constexpr Index kTile = 64;  // lines at a time, whose places in `out` stay in cache
    const bool turns = shape.size() == 2 && by_column != out_by_column;
    const Index lines = turns ? shape[by_column ? 1 : 0] : 1;
    const Index length = size() / lines;
    for (Index first = 0; first < lines; first += kTile) {
      for (Index j = 0; j < length; ++j) {
        for (Index i = first; i < std::min(first + kTile, lines); ++i)
          copy(i * length + j, out[j * lines + i]);
      }
    }
  };
  if (type == kDtype<T> && !std::same_as<T, bool>) {
    if (shape.size() < 2 || by_column == out_by_column)
      return void(std::memcpy(out, bytes.data(), bytes.size()));
    return each([&](Index k, T& to) { std::memcpy(&to, &bytes[k * sizeof(T)], sizeof(T)); });
  }
  each([&](Index k, T& to) {
    const double value = entry_of(*this, k);
    constexpr double kMost = std::is_integral_v<T> && sizeof(T) == 8
                                 ? 0x1p53 - 1
                                 : static_cast<double>(std::numeric_limits<T>::max());
    const bool fits = std::is_integral_v<T>
                          ? value == std::floor(value) && std::abs(value) <= kMost &&
                                (value >= 0 || std::is_signed_v<T>)
                          : !(std::abs(value) > kMost) || std::abs(value) == kInfinity<>;
    if (!fits)
      check.fail(FileProblem::other_kind, "holds ", value, ", which the type asked for cannot");
    to = static_cast<T>(value);
  });
}

}  // namespace unnorm::detail
