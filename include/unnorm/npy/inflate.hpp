// DEFLATE (RFC 1951), in which NumPy's savez_compressed writes. The library only reads it.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "unnorm/npy/bytes.hpp"

namespace unnorm::detail {

class Inflater {
 public:
  /// The most bytes that one byte can stand for: four matches of 258.
  static constexpr std::uint64_t kMostRatio = 1032;

  /// The arguments must outlive it.
  Inflater(const FileCheck& check, std::string_view packed) : check_(check), rest_(packed) {}

  /// The expanded bytes, of which there must be so many.
  std::string expand(std::uint64_t size) {
    valid(size / kMostRatio <= rest_.size());
    std::string out;
    for (bool is_last = false; !is_last;) {
      is_last = bits(1) == 1;
      const unsigned type = bits(2);
      valid(type < 3);
      if (type == 0) {
        copy_block(out, size);
      } else {
        read_codes(type == 1);
        expand_block(out, size);
      }
    }
    valid(out.size() == size);
    return out;
  }

 private:
  /// A canonical Huffman code, as a table of all patterns of its longest length.
  struct Code {
    struct Entry {
      std::uint16_t symbol = 0;
      std::uint16_t length = 0;  // 0 for a pattern that is no code
    };
    std::vector<Entry> entries;

    explicit Code(std::span<const std::uint16_t> lengths = {}) {
      const int longest = lengths.empty() ? 0 : *std::ranges::max_element(lengths);
      entries.resize(std::size_t{1} << longest);
      unsigned code = 0;
      for (std::uint16_t length = 1; length <= longest; ++length, code *= 2) {
        for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
          if (lengths[symbol] != length) continue;
          std::size_t pattern = 0;  // the code with its bits reversed, as the stream has them
          for (int bit = 0; bit < length; ++bit) pattern = 2 * pattern + (code >> bit) % 2;
          for (; pattern < entries.size(); pattern += std::size_t{1} << length)
            entries[pattern] = {static_cast<std::uint16_t>(symbol), length};
          ++code;
        }
      }
    }
  };

  void valid(bool holds) const { check_.intact(holds, "its compressed data cannot be expanded"); }

  void refill() {
    for (; held_ <= 56 && !rest_.empty(); held_ += 8, rest_.remove_prefix(1))
      buffer_ |= std::uint64_t{static_cast<std::uint8_t>(rest_.front())} << held_;
  }

  unsigned bits(unsigned count) {
    if (held_ < count) refill();
    valid(held_ >= count);
    const auto value = static_cast<unsigned>(buffer_ & ((1U << count) - 1));
    buffer_ >>= count;
    held_ -= count;
    return value;
  }

  unsigned symbol(const Code& code) {
    if (held_ < 15) refill();
    const Code::Entry entry = code.entries[buffer_ & (code.entries.size() - 1)];
    valid(entry.length > 0);
    bits(entry.length);
    return entry.symbol;
  }

  /// Lengths and distances come in groups of symbols, each with one more extra bit than the last.
  unsigned with_extra_bits(unsigned value, unsigned group) {
    if (value < 2 * group) return value;
    const unsigned extra = value / group - 1;
    return ((group + value % group) << extra) + bits(extra);
  }

  void read_codes(bool are_fixed) {
    std::vector<std::uint16_t> lengths;
    const unsigned literals = are_fixed ? 288 : 257 + bits(5);
    if (are_fixed) {
      for (const auto& [end, length] : {std::pair{144, 8}, {256, 9}, {280, 7}, {288, 8}, {318, 5}})
        lengths.resize(end, length);
    } else {
      const unsigned total = literals + 1 + bits(5);
      constexpr std::array kOrder{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
      std::array<std::uint16_t, kOrder.size()> of_lengths{};
      for (const int place : std::span(kOrder).first(4 + bits(4))) of_lengths[place] = bits(3);
      for (const Code code(of_lengths); lengths.size() < total;) {
        const unsigned value = symbol(code);
        valid(value != 16 || !lengths.empty());
        const unsigned count = value < 16 ? 1 : value < 18 ? 3 + bits(value - 14) : 11 + bits(7);
        const std::uint16_t length = value < 16 ? value : value == 16 ? lengths.back() : 0;
        lengths.resize(lengths.size() + count, length);
      }
      valid(lengths.size() == total);
    }
    literals_ = Code(std::span(lengths).first(literals));
    distances_ = Code(std::span(lengths).subspan(literals));
  }

  void copy_block(std::string& out, std::uint64_t size) {
    bits(held_ % 8);
    const unsigned count = bits(16);
    valid(count + bits(16) == 0xFFFF && count <= size - out.size());
    for (unsigned i = 0; i < count; ++i) out += static_cast<char>(bits(8));
  }

  void expand_block(std::string& out, std::uint64_t size) {
    constexpr unsigned kEnd = 256;
    for (unsigned value = symbol(literals_); value != kEnd; value = symbol(literals_)) {
      valid(value <= 285 && out.size() < size);
      if (value < kEnd) {
        out += static_cast<char>(value);
        continue;
      }
      const unsigned length = value == 285 ? 258 : 3 + with_extra_bits(value - 257, 4);
      const unsigned distance = 1 + with_extra_bits(symbol(distances_), 2);
      valid(distance <= out.size() && length <= size - out.size());
      for (unsigned i = 0; i < length; ++i) out += out[out.size() - distance];
    }
  }

  const FileCheck& check_;
  std::string_view rest_;
  std::uint64_t buffer_ = 0;
  unsigned held_ = 0;  // bits in the buffer
  Code literals_;
  Code distances_;
};

}  // namespace unnorm::detail
