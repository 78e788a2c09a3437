// A model of a token given those around it: the result and the entry point.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "unnorm/words/corpus.hpp"
#include "unnorm/words/language_options.hpp"

namespace unnorm {
namespace detail {
struct LanguageWeights;
}  // namespace detail

/// Prints a line for each field.
std::ostream& operator<<(std::ostream& stream, const LanguageModelSummary& summary);

/// How well a model predicts a corpus.
struct LanguageScore {
  double perplexity = 0;  ///< exp of the mean surprise over the predictions.
  double accuracy = 0;    ///< The share of them that the first guess gets right.
  Index predictions = 0;  ///< The tokens and, unless the model fills gaps, the ends of sentences.
  Index unknown = 0;      ///< The tokens among them that were each scored as `kUnknown`.
};

/// Prints a line for each field.
std::ostream& operator<<(std::ostream& stream, const LanguageScore& score);

/// A word, and its probability in some context.
struct Prediction {
  std::string word;    ///< The word.
  double probability;  ///< Exactly normalised.
};

/// A distribution over the words, given the tokens around a place. A context is the whole of the
/// sentence on that side, or at least as much of it as the model sees.
class LanguageModel {
 public:
  /// Some tokens, in their order in the sentence.
  using Tokens = std::vector<std::string>;

  /// Stands for all words that the model does not know.
  static constexpr std::string_view kUnknown = "<unk>";
  /// The end of a sentence. It never fills a gap.
  static constexpr std::string_view kEnd = "</s>";

  LanguageModelSummary summary{};  ///< How the training went.
  int threads = 0;                 ///< For the functions below.

  /// The same as `fit_language_model`.
  UNNORM_LAZY LanguageModel(const Corpus& corpus, const LanguageModelOptions& options);

  /// What it predicts: the end of a sentence, the unknown word, and the others by falling count.
  const std::vector<std::string>& words() const;

  /// The probability of each of `words()` between these tokens.
  UNNORM_LAZY Eigen::VectorXd probabilities(const Tokens& before, const Tokens& after = {}) const;
  /// That of one word, or of `kUnknown` if the model does not know it.
  UNNORM_LAZY double probability(std::string_view word, const Tokens& before,
                                 const Tokens& after = {}) const;
  /// The most probable words there, the best first.
  UNNORM_LAZY std::vector<Prediction> predict(const Tokens& before, const Tokens& after = {},
                                              Index count = 10) const;

  /// −ln p of each token of a corpus, in nats.
  UNNORM_LAZY Eigen::VectorXd surprise(const Corpus& corpus) const;
  /// The perplexity and accuracy on a corpus, with what they count.
  UNNORM_LAZY LanguageScore score(const Corpus& corpus) const;
  /// That perplexity alone.
  UNNORM_LAZY double perplexity(const Corpus& corpus) const { return score(corpus).perplexity; }

 private:
  template <class>
  friend struct detail::Fields;
  LanguageModel() = default;

  std::shared_ptr<const detail::LanguageWeights> weights_;
};

/// Learns to predict each token of a corpus from its neighbours, by ranking NCE. So the cost of a
/// step does not depend on the number of words.
UNNORM_LAZY LanguageModel fit_language_model(const Corpus& corpus,
                                             const LanguageModelOptions& options = {}) {
  return {corpus, options};
}

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/words/language_model_impl.hpp"
#endif
