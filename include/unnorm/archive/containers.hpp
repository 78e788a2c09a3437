// How matrices, text, lists, choices and enumerations become arrays.
#pragma once

#include <algorithm>

#include "unnorm/archive/archive.hpp"

namespace unnorm::detail {

template <class T>
concept PlainDense = std::derived_from<T, Eigen::PlainObjectBase<T>>;

/// A type that is one array of one axis.
template <class T>
concept Sequence = std::same_as<T, std::string> || std::same_as<T, Eigen::VectorXd> ||
    std::same_as<T, std::vector<double>> || std::same_as<T, std::vector<Index>>;

template <PlainDense T>
struct Fields<T> {
  static void list(auto& archive, T& values) {
    archive.template entries<typename T::Scalar>(
        Array::of(values).shape, !T::IsRowMajor && !T::IsVectorAtCompileTime,
        [&](const std::vector<Index>& shape) {
          if (archive.loads()) values.resize(shape[0], shape.size() > 1 ? shape[1] : 1);
          return values.data();
        });
  }
};

/// Text is its bytes, since Julia's reader stops at NumPy's own strings.
template <class T>
requires std::same_as<T, std::string> ||
    (std::same_as<T, std::vector<typename T::value_type>>&&
         std::is_arithmetic_v<typename T::value_type>)struct Fields<T> {
  static void list(auto& archive, T& values) {
    archive.template entries<typename T::value_type>({std::ssize(values)}, false,
                                                     [&](const std::vector<Index>& shape) {
                                                       if (archive.loads()) values.resize(shape[0]);
                                                       return values.data();
                                                     });
  }
};

/// Sequences are joined, and `ends` says where each ends.
template <Sequence T>
struct Fields<std::vector<T>> {
  static void list(auto& archive, std::vector<T>& items) {
    std::vector<typename T::value_type> joined;
    std::vector<Index> ends;
    for (const T& item : items) {
      joined.insert(joined.end(), item.data(), item.data() + item.size());
      ends.push_back(std::ssize(joined));
    }
    archive("", joined);
    archive("ends", ends);
    if (!archive.loads()) return;
    items.assign(ends.size(), {});
    Index first = 0;
    for (std::size_t k = 0; k < ends.size(); first = ends[k++]) {
      archive.require(first <= ends[k] && ends[k] <= std::ssize(joined));
      items[k].resize(ends[k] - first);
      std::copy_n(joined.data() + first, ends[k] - first, items[k].data());
    }
    archive.require(first == std::ssize(joined));
  }
};

/// Other items are numbered.
template <class T>
requires(!std::is_arithmetic_v<T> && !std::is_enum_v<T> &&
         !Sequence<T>) struct Fields<std::vector<T>> {
  static void list(auto& archive, std::vector<T>& items) {
    archive.each(items, [&](T& item) { archive("", item); });
  }
};

/// The names of an enumeration's values, in their order. A file has the name, not the number.
template <class Enum>
inline constexpr std::array<std::string_view, 0> kNamesOf{};

template <class Enum>
void list_by_name(auto& archive, Enum& value, const auto& visit) {
  const auto& names = kNamesOf<Enum>;
  static_assert(!names.empty());
  std::string name(names.at(static_cast<std::size_t>(value)));
  visit(name);
  const auto found = std::ranges::find(names, name);
  archive.require(found != names.end(), "has an unknown value");
  if (archive.loads()) value = static_cast<Enum>(found - names.begin());
}

template <class Enum>
requires std::is_enum_v<Enum>
struct Fields<Enum> {
  static void list(auto& archive, Enum& value) {
    list_by_name(archive, value, [&](std::string& name) { archive("", name); });
  }
};

template <class Enum>
requires std::is_enum_v<Enum>
struct Fields<std::vector<Enum>> {
  static void list(auto& archive, std::vector<Enum>& values) {
    std::vector<std::string> names;
    names.reserve(values.size());
    for (const Enum value : values)
      names.emplace_back(kNamesOf<Enum>.at(static_cast<std::size_t>(value)));
    archive("", names);
    if (!archive.loads()) return;
    values.resize(names.size());
    for (std::size_t k = 0; k < names.size(); ++k)
      list_by_name(archive, values[k], [&](std::string& name) { name = names[k]; });
  }
};

/// An optional number is an array of one or none. Anything else has a flag.
template <class T>
struct Fields<std::optional<T>> {
  static void list(auto& archive, std::optional<T>& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      std::vector<T> values(value ? 1 : 0, value.value_or(0));
      archive("", values);
      archive.require(values.size() <= 1);
      if (archive.loads()) value = values.empty() ? std::nullopt : std::optional(values[0]);
    } else {
      bool is_present = value.has_value();
      archive("present", is_present);
      if (archive.loads() && is_present) value.emplace(blank<T>());
      if (is_present) archive("", *value);
    }
  }
};

template <class T>
struct Fields<std::shared_ptr<const T>> {
  static void list(auto& archive, std::shared_ptr<const T>& value) {
    bool is_present = value != nullptr;
    archive("present", is_present);
    if (archive.loads() && is_present) value = std::make_shared<T>(blank<T>());
    if (is_present) archive("", const_cast<T&>(*value));
  }
};

/// Visits a value that has one of these types, and `kind` to say which. held(type_identity<T>)
/// gives the value if it is a T, and otherwise null. set(value) takes a loaded one. The result is
/// the kind if it is none of them, where "by hand" stands for a type that has no list, and
/// otherwise empty.
template <class... Types>
std::string list_choice(auto& archive, const auto& held, const auto& set) {
  std::string kind = "by hand";
  ((!archive.loads() && held(std::type_identity<Types>()) != nullptr
        ? void(kind = Fields<Types>::kKind)
        : void()),
   ...);
  archive("kind", kind);
  const auto visit = [&]<class T>(std::type_identity<T> type) {
    if (kind != Fields<T>::kKind) return false;
    if (archive.loads()) {
      T value = blank<T>();
      archive("", value);
      set(std::move(value));
    } else {
      archive("", const_cast<T&>(*held(type)));
    }
    return true;
  };
  if ((visit(std::type_identity<Types>()) || ...)) return "";
  return kind.empty() ? "?" : kind;
}

template <class First, class... Others>
struct Fields<std::variant<First, Others...>> {
  using Variant = std::variant<First, Others...>;
  static Variant blank() { return Variant(std::in_place_index<0>, detail::blank<First>()); }
  static void list(auto& archive, Variant& value) {
    const std::string unknown = list_choice<First, Others...>(
        archive, [&]<class T>(std::type_identity<T>) { return std::get_if<T>(&value); },
        [&]<class T>(T loaded) { value.template emplace<T>(std::move(loaded)); });
    archive.require(unknown.empty(), "is of an unknown kind");
  }
};

/// Whether all of these are positions among so many things.
template <class Positions>
bool all_below(const Positions& positions, Index size) {
  return std::all_of(positions.data(), positions.data() + positions.size(),
                     [&](Index k) { return 0 <= k && k < size; });
}

/// Whether a matrix has this shape.
template <class Values>
bool has_shape(const Values& values, Index rows, Index columns) {
  return values.rows() == rows && values.cols() == columns;
}

}  // namespace unnorm::detail
