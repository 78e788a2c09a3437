// The fields of word vectors and language models.
#pragma once

#include "unnorm/archive/common.hpp"
#include "unnorm/words/language_model.hpp"
#include "unnorm/words/language_weights.hpp"
#include "unnorm/words/word_vectors.hpp"

namespace unnorm::detail {

template <>
struct Fields<WordVectors> {
  static void list(auto& archive, WordVectors& fit) {
    archive("words", fit.words);
    archive("vectors", fit.vectors);
    archive.require(std::ssize(fit.words) == fit.vectors.rows());
    if (archive.loads()) fit = WordVectors(std::move(fit.words), std::move(fit.vectors));
    archive("summary.status", fit.summary.status);
    archive("summary.pairs", fit.summary.pairs);
    archive("summary.loss", fit.summary.loss);
  }
};

template <>
struct Fields<LanguageModel> {
  UNNORM_LAZY static LanguageModel blank() { return {}; }
  static void list(auto& archive, LanguageModel& model) {
    archive("summary.status", model.summary.status);
    archive("summary.iterations", model.summary.iterations);
    archive("summary.epochs", model.summary.epochs);
    archive("summary.loss", model.summary.loss);
    archive("threads", model.threads);
    if (archive.loads()) model.weights_ = std::make_shared<LanguageWeights>();
    auto& weights = const_cast<LanguageWeights&>(*model.weights_);
    // The table's rows are padded to suit the processor, and the file's are not.
    RowMajorMatrix<float> table;
    if (!archive.loads()) table = weights.table.columns(0, weights.dimension);
    archive.count("before", weights.before);
    archive.count("after", weights.after);
    archive("words", weights.words);
    archive("table", table);
    archive("biases", weights.biases);
    archive.require(weights.size() > LanguageWeights::kUnknown && weights.reach() > 0 &&
                    weights.biases.size() == weights.size() &&
                    table.rows() == weights.table_rows() && table.cols() > 0);
    if (!archive.loads()) return;
    weights.dimension = table.cols();
    weights.index = WordIndex(weights.words);
    weights.table = RowTable(table.rows(), table.cols());
    weights.table.columns(0, table.cols()) = table;
  }
};

}  // namespace unnorm::detail
