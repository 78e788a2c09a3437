// The splitting of text into tokens.
#pragma once

#include <algorithm>
#include <istream>

#include "unnorm/words/corpus.hpp"

namespace unnorm {

UNNORM_INLINE void Corpus::add_token(std::string_view token) {
  int id = index_.find(token);
  if (id == detail::WordIndex::kAbsent) {
    if (std::ssize(words_) == kMaxWords) {
      detail::Check("Corpus").refuse("there are more than ", kMaxWords, " distinct words");
    }
    id = static_cast<int>(words_.size());
    index_.add(token, id);
    words_.emplace_back(token);
    counts_.push_back(0);
  }
  ++counts_[id];
  const bool begins = !std::exchange(is_open_, true);
  sentences_ += static_cast<Index>(begins);
  if (size() % kChunk == 0) chunks_.emplace_back();
  chunks_.back().push_back(static_cast<std::uint32_t>(id) << 1 |
                           static_cast<std::uint32_t>(begins));
}

UNNORM_INLINE Corpus read_corpus(std::istream& stream) {
  const detail::Check check("read_corpus");
  if (!stream) check.refuse("the stream cannot be read; was its file opened?");
  Corpus corpus;
  std::string buffer(std::size_t{1} << 16, '\0');
  std::string token;
  for (bool is_first = true; stream; is_first = false) {
    stream.read(buffer.data(), std::ssize(buffer));
    std::string_view bytes(buffer.data(), static_cast<std::size_t>(stream.gcount()));
    if (is_first && (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))) {
      check.refuse("the text begins with the byte-order mark of UTF-16; save it as UTF-8");
    }
    if (is_first && bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    for (const char byte : bytes) {
      if (byte != ' ' && (byte < '\t' || byte > '\r')) {
        token += byte;
        continue;
      }
      if (!token.empty()) corpus.add_token(token);
      token.clear();
      if (byte == '\n' || byte == '\r') corpus.end_sentence();
    }
    if (std::ssize(token) > Corpus::kMaxTokenBytes) {
      check.refuse("token ", corpus.size(), " has more than ", Corpus::kMaxTokenBytes,
                   " bytes; tokens must be parted by white space");
    }
  }
  if (stream.bad()) check.refuse("the stream failed after ", corpus.size(), " tokens");
  if (!token.empty()) corpus.add_token(token);
  corpus.end_sentence();
  return corpus;
}

UNNORM_INLINE std::vector<int> detail::frequent_words(const Check& check, const Corpus& corpus,
                                                      Index min_count) {
  check.that(min_count >= 1, "options.min_count", min_count, "at least 1");
  if (corpus.size() == 0) check.refuse("the corpus has no words");
  const std::vector<Index>& counts = corpus.counts();
  std::vector<int> ids;
  for (int id = 0; id < std::ssize(counts); ++id) {
    if (counts[id] >= min_count) ids.push_back(id);
  }
  if (ids.empty()) {
    check.refuse("no word occurs options.min_count = ", min_count, " times; the commonest occurs ",
                 *std::ranges::max_element(counts), " times");
  }
  std::ranges::stable_sort(ids, [&](int a, int b) { return counts[a] > counts[b]; });
  return ids;
}

}  // namespace unnorm
