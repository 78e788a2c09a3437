// The options of a language model, and the summary of its training.
#pragma once

#include <cstdint>

#include "unnorm/core/progress.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {

/// Options of `fit_language_model`.
struct LanguageModelOptions {
  /// The tokens before the one predicted that the model sees, within its sentence.
  Index before = 8;
  /// The same after it. With any, the model fills gaps.
  Index after = 0;
  /// The length of a word's vectors.
  Index dimension = 256;
  /// The noise words that each token is picked out of. As many as there are words, or more, make
  /// the loss the full softmax.
  Index negatives = 512;
  /// The most passes over the corpus. 0 goes on until the held-out tokens gain no more.
  int max_epochs = 0;
  /// Rarer words count as unknown.
  Index min_count = 1;
  /// The first rate of Adagrad.
  double learning_rate = 0.2;
  /// The share of the context's coordinates that each step of training leaves out.
  double dropout = 0.3;
  /// Fixes the result, whatever the number of threads.
  std::uint64_t seed = 0;
  /// 0 means all that OpenMP offers.
  int threads = 0;
  /// Called with the steps so far and the latest held-out loss; returning false cancels.
  ProgressCallback progress{};
};

/// How the training of a language model went.
struct LanguageModelSummary {
  Status status = Status::iteration_limit;  ///< Why it stopped.
  int iterations = 0;                       ///< Its steps.
  double epochs = 0;                        ///< The passes over the corpus that those come to.
  double loss = 0;                          ///< The ranking loss of the held-out tokens.

  /// Whether the held-out loss had stopped falling.
  bool converged() const { return status == Status::converged; }
};

}  // namespace unnorm
