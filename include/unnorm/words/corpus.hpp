// Sentences of tokens, which word vectors and language models learn from.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "unnorm/words/vocabulary.hpp"

namespace unnorm {

/// A sequence of tokens in sentences, at 4 bytes a token. A token is any bytes, and a word is a
/// distinct token.
class Corpus {
 public:
  /// The most distinct words.
  static constexpr Index kMaxWords = 200'000'000;
  /// The most bytes in a token that is read from a stream. More means that it is no text.
  static constexpr Index kMaxTokenBytes = Index{1} << 20;

  /// An empty corpus.
  Corpus() = default;

  /// From a range of sentences, each as `add_sentence` takes it.
  template <class Sentences>
  requires requires(const Sentences& all) { std::begin(*std::begin(all)); }
  explicit Corpus(const Sentences& sentences) {
    for (const auto& sentence : sentences) add_sentence(sentence);
  }

  /// Appends a range of strings, or of integers, whose words are then their decimal digits. An
  /// empty sentence is left out.
  template <class Tokens>
  void add_sentence(const Tokens& tokens) {
    for (const auto& token : tokens) {
      using Token = std::remove_cvref_t<decltype(token)>;
      static_assert(!std::same_as<Token, char>,
                    "unnorm: a sentence is a range of tokens; split text with read_corpus");
      if constexpr (std::integral<Token>) {
        add_token(std::to_string(token));
      } else {
        add_token(token);
      }
    }
    end_sentence();
  }

  /// The same for a list in braces.
  void add_sentence(std::initializer_list<std::string_view> tokens) {
    add_sentence(std::span(tokens));
  }
  /// The same for integers in braces.
  template <std::integral Id>
  void add_sentence(std::initializer_list<Id> ids) {
    add_sentence(std::span(ids));
  }

  /// Appends a token to the last sentence, or begins one.
  void add_token(std::string_view token);

  /// Makes the next token begin a sentence.
  void end_sentence() { is_open_ = false; }

  /// The number of tokens.
  Index size() const {
    return chunks_.empty() ? 0 : (std::ssize(chunks_) - 1) * kChunk + std::ssize(chunks_.back());
  }
  /// The number of sentences.
  Index sentences() const { return sentences_; }
  /// The distinct tokens, in the order in which they first occur.
  const std::vector<std::string>& words() const { return words_; }
  /// How often each of them occurs.
  const std::vector<Index>& counts() const { return counts_; }

  /// The position in `words()` of the token at a position.
  int id(Index position) const { return static_cast<int>(token(position) >> 1); }
  /// The token at a position.
  const std::string& operator[](Index position) const { return words_[id(position)]; }
  /// Whether a sentence begins at a position.
  bool begins_sentence(Index position) const { return (token(position) & 1) != 0; }

 private:
  static constexpr Index kChunk = 1 << 16;

  std::uint32_t token(Index position) const {
    return chunks_[position / kChunk][position % kChunk];
  }

  std::vector<std::vector<std::uint32_t>> chunks_;  // of tokens, so that growing copies few
  std::vector<std::string> words_;
  std::vector<Index> counts_;
  detail::WordIndex index_;
  Index sentences_ = 0;
  bool is_open_ = false;
};

/// Reads a sentence from each line, and a token from each run of bytes between ASCII white space.
/// Letter case and punctuation stay as they are.
Corpus read_corpus(std::istream& stream);

namespace detail {

/// The ids of the words that occur at least so often, the commonest first. Refuses a corpus that
/// has none.
std::vector<int> frequent_words(const Check& check, const Corpus& corpus, Index min_count);

}  // namespace detail
}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/words/corpus_impl.hpp"
#endif
