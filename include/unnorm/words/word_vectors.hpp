// Word vectors by skip-gram with negative sampling: the options, the result and its files.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "unnorm/core/progress.hpp"
#include "unnorm/words/corpus.hpp"

namespace unnorm {

/// Options of `fit_word_vectors`.
struct WordVectorOptions {
  /// The length of each vector.
  Index dimension = 100;
  /// The farthest that a word's context reaches on each side. Nearer words count for more.
  Index window = 5;
  /// The noise words for each pair of a word and its context.
  Index negatives = 5;
  /// The passes over the corpus.
  int epochs = 5;
  /// Rarer words are left out.
  Index min_count = 5;
  /// The first rate, which falls linearly to 0.
  double learning_rate = 0.05;
  /// A word with a share f of the tokens is kept with the probability √(t / f) + t / f, for this t.
  /// 0 chooses it, and 1 keeps all.
  double subsampling = 0;
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// Called with the percentage done and the recent loss for each pair; returning false cancels.
  ProgressCallback progress{};
};

/// How the training of word vectors went.
struct WordVectorSummary {
  Status status = Status::iteration_limit;  ///< `iteration_limit` once all epochs have run.
  Index pairs = 0;                          ///< The pairs of a word and its context, in all epochs.
  double loss = 0;                          ///< The mean for each pair in the last epoch.
};

/// Prints a line for each field.
std::ostream& operator<<(std::ostream& stream, const WordVectorSummary& summary);

/// A word, and its cosine with some vector.
struct SimilarWord {
  std::string word;   ///< The word.
  double similarity;  ///< The cosine.
};

/// A vector for each word. A word that it lacks is refused with std::invalid_argument.
class WordVectors {
 public:
  std::vector<std::string> words;  ///< The commonest first. Lookups use the list as it was given.
  RowMajorMatrix<float> vectors;   ///< A row for each word.
  WordVectorSummary summary{};     ///< How the training went.

  /// No words.
  WordVectors() = default;
  /// From words, and a row for each.
  WordVectors(std::vector<std::string> all_words, RowMajorMatrix<float> rows);

  /// Whether there is a vector for a word.
  bool contains(std::string_view word) const;
  /// The row of a word.
  Index index(std::string_view word) const;
  /// The vector of a word.
  UNNORM_LAZY Eigen::VectorXf vector(std::string_view word) const;
  /// The cosine of two words' vectors.
  UNNORM_LAZY double similarity(std::string_view a, std::string_view b) const;
  /// The other words of the highest cosine with a word, the nearest first.
  UNNORM_LAZY std::vector<SimilarWord> nearest(std::string_view word, Index count = 10) const;
  /// The words of the highest cosine with any vector.
  UNNORM_LAZY std::vector<SimilarWord> nearest(const DataView& target, Index count = 10) const;
  /// The other words nearest to word − minus + plus, each of length 1, as in Paris − France +
  /// England.
  UNNORM_LAZY std::vector<SimilarWord> analogy(std::string_view word, std::string_view minus,
                                               std::string_view plus, Index count = 10) const;

 private:
  detail::WordIndex index_;
};

/// Learns vectors in which words that occur in like contexts lie near each other, by telling each
/// word's context from noise (Mikolov et al., 2013).
UNNORM_LAZY WordVectors fit_word_vectors(const Corpus& corpus,
                                         const WordVectorOptions& options = {});

/// The two formats of word2vec. Open the stream of a binary one with std::ios::binary.
enum class Word2VecFormat { text, binary };

/// Writes vectors as word2vec and gensim read them. Neither format can hold a word that is empty or
/// has white space, so that is refused before anything is written.
template <class Float = float>
void write_word2vec(std::ostream& stream, const WordVectors& vectors, Word2VecFormat format);

/// Reads vectors as word2vec, fastText and gensim write them.
template <class Float = float>
WordVectors read_word2vec(std::istream& stream, Word2VecFormat format);

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/words/skip_gram_impl.hpp"
#include "unnorm/words/word2vec_impl.hpp"
#include "unnorm/words/word_vectors_impl.hpp"
#endif
