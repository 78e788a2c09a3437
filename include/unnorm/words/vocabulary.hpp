// Finding a word's number.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "unnorm/core/checks.hpp"

namespace unnorm::detail {

/// Hashes a string and a view of it alike, so that a lookup makes no copy.
struct WordHash {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)
  std::size_t operator()(std::string_view word) const {
    return std::hash<std::string_view>{}(word);
  }
};

/// The position of each word in a list; of a repeated word, the first.
class WordIndex {
 public:
  static constexpr int kAbsent = -1;

  WordIndex() = default;

  explicit WordIndex(const std::vector<std::string>& words) : positions_(words.size()) {
    for (int i = 0; i < std::ssize(words); ++i) positions_.emplace(words[i], i);
  }

  int find(std::string_view word) const {
    const auto found = positions_.find(word);
    return found == positions_.end() ? kAbsent : found->second;
  }

  void add(std::string_view word, int position) { positions_.emplace(word, position); }

 private:
  std::unordered_map<std::string, int, WordHash, std::equal_to<>> positions_;
};

}  // namespace unnorm::detail
