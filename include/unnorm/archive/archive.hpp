// One list of fields for each type drives both saving and loading. A specialisation Fields<T> has
//
//     static void list(auto& archive, T& value);  // archive("name", value.member) for each member
//     static T blank();                           // if T{} is no value to load into
//     static constexpr auto kKind = "Name";       // if a file must say which type it holds
//
// The names and their meanings are the format, which docs/saving.md promises to keep.
#pragma once

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "unnorm/core/checks.hpp"
#include "unnorm/npy/array.hpp"
#include "unnorm/npy/zip.hpp"

namespace unnorm::detail {

/// A value to load into.
template <class T>
T blank() {
  if constexpr (requires { Fields<T>::blank(); }) {
    return Fields<T>::blank();
  } else {
    return T{};
  }
}

/// Writes the fields that it is shown, or sets them from a file. While it writes, nothing is
/// changed.
class Archive {
 public:
  /// One that writes. The arguments of both constructors must outlive it.
  explicit Archive(ZipWriter& writer) : writer_(&writer) {}
  /// One that reads a file of so many bytes. `given` has the models and noise that are passed in.
  Archive(const FileCheck& check, ZipReader& reader, Index bytes, std::span<const std::any> given)
      : check_(&check), reader_(&reader), bytes_(bytes), given_(given) {}

  bool loads() const { return reader_ != nullptr; }
  const FileCheck& check() const { return *check_; }
  /// The full name of the field that is being visited, such as "summary.loss".
  const std::string& path() const { return path_; }

  /// Visits a field. With an empty name, it takes that of the enclosing one.
  template <class T>
  void operator()(std::string_view name, T& value) {
    within(name, [&] {
      if constexpr (std::is_arithmetic_v<T>) {
        entries<T>({}, false, [&](auto) { return &value; });
      } else {
        Fields<T>::list(*this, value);
      }
    });
  }

  /// Calls `visit`, whose fields then have this name before their own.
  template <class Visit>
  void within(std::string_view name, const Visit& visit) {
    const std::size_t before = path_.size();
    (path_ += before > 0 && !name.empty() ? "." : "") += name;
    require(path_.size() <= 1000, "is nested too deeply");
    visit();
    path_.resize(before);
  }

  /// Visits one array, which has this shape when it is written. place(shape) gives its entries,
  /// and on loading first makes room for them.
  template <class T, class Place>
  void entries(const std::vector<Index>& shape, bool by_column, const Place& place) {
    if (!loads()) return write(Array::of<T>(place(shape), shape, by_column));
    const Array array = read(kDtype<T>, shape.size());
    array.copy_to<T>(*check_, place(array.shape), by_column);
  }

  /// Visits a number of things that get memory. No more can be real than the file has bytes.
  void count(std::string_view name, Index& value) {
    (*this)(name, value);
    require(value >= 0 && (!loads() || value <= bytes_), "has a size that the file cannot hold");
  }

  /// Visits one member of all the items as one array. The first such call sets their number.
  template <class Item, class Member>
  void column(std::string_view name, std::vector<Item>& items, const Member& member) {
    using Value = std::remove_reference_t<std::invoke_result_t<Member, Item&>>;
    std::conditional_t<std::same_as<Value, bool>, Mask, std::vector<Value>> values(items.size());
    for (std::size_t k = 0; !loads() && k < items.size(); ++k)
      values[k] = std::invoke(member, items[k]);
    (*this)(name, values);
    if (!loads()) return;
    if (items.empty()) items.resize(values.size());
    require(std::ssize(items) == std::ssize(values), "has lists of unequal lengths");
    for (std::size_t k = 0; k < items.size(); ++k)
      std::invoke(member, items[k]) = std::move(values[k]);
  }

  /// Visits items under the names 0, 1, …, each by visit(item).
  template <class Item, class Visit>
  void each(std::vector<Item>& items, const Visit& visit) {
    Index size = std::ssize(items);
    count("size", size);
    if (loads()) items.clear();
    for (Index k = 0; k < size; ++k) {
      if (loads()) items.push_back(blank<Item>());
      within(std::to_string(k), [&] { visit(items[k]); });
    }
  }

  /// Refuses fields that do not belong together, so that no function of a loaded fit can read out
  /// of bounds. What could not be loaded is not saved either.
  void require(bool holds, std::string_view fault = "has parts that do not belong together") const {
    if (holds) return;
    const std::string subject = path_.empty() ? "the fit" : path_;
    if (loads()) check_->fail(FileProblem::altered, subject, ' ', fault);
    Check("save").refuse(subject, ' ', fault);
  }

  /// The value of this type that the caller of `load` passed in, or null.
  template <class T>
  const T* given() const {
    for (const std::any& value : given_) {
      if (const T* found = std::any_cast<T>(&value)) return found;
    }
    return nullptr;
  }

 private:
  void write(const Array& array) { writer_->add(path_ + ".npy", array.header(), array.bytes); }

  Array read(Dtype type, std::size_t axes) {
    require(reader_->entries().contains(path_ + ".npy"), "is missing");
    Array array = Array::parse(*check_, reader_->contents(path_ + ".npy"));
    require(array.type == type && array.shape.size() == axes,
            "has the wrong type or number of axes");
    bytes_ = std::max(bytes_, std::ssize(array.bytes));  // which may have been compressed
    // Beside an axis of length 0, the entries no longer bound the others.
    for (const Index extent : array.shape)
      require(extent <= bytes_, "has a size that the file cannot hold");
    return array;
  }

  ZipWriter* writer_ = nullptr;
  const FileCheck* check_ = nullptr;
  ZipReader* reader_ = nullptr;
  Index bytes_ = 0;
  std::span<const std::any> given_;
  std::string path_;
};

}  // namespace unnorm::detail
