// The vocabulary of a language model, and its exactly normalised predictions.
#pragma once

#include <ostream>

#include "unnorm/words/best_scores.hpp"
#include "unnorm/words/language_model.hpp"
#include "unnorm/words/language_training.hpp"

namespace unnorm {
namespace detail {

UNNORM_LAZY void check_language_options(const Check& check, const LanguageModelOptions& options) {
  constexpr Index kMaxSide = 256;
  check.between("options.before", options.before, options.after > 0 ? 0 : 1, kMaxSide);
  check.between("options.after", options.after, 0, kMaxSide);
  check.between("options.dimension", options.dimension, 1, 4096);
  check.between("options.negatives", options.negatives, 2, 1 << 20);
  check.that(options.max_epochs >= 0, "options.max_epochs", options.max_epochs, "at least 0");
  check.positive("options.learning_rate", options.learning_rate);
  check.that(options.dropout >= 0 && options.dropout < 1, "options.dropout", options.dropout,
             "at least 0 and below 1");
  check.threads(options.threads);
}

/// Sets the words, and returns how often training will see each. A word that occurs once gives half
/// of its count to the unknown word.
UNNORM_LAZY std::vector<double> choose_words(const Check& check, const Corpus& corpus,
                                             Index min_count, LanguageWeights& weights) {
  weights.words = {std::string(LanguageModel::kEnd), std::string(LanguageModel::kUnknown)};
  std::vector<double> counts{weights.fills_gaps() ? 0 : static_cast<double>(corpus.sentences()),
                             static_cast<double>(corpus.size())};
  for (const int id : frequent_words(check, corpus, min_count)) {
    const std::string& word = corpus.words()[id];
    if (word == LanguageModel::kEnd || word == LanguageModel::kUnknown) continue;
    weights.words.push_back(word);
    counts.push_back(corpus.counts()[id] == 1 ? 0.5 : static_cast<double>(corpus.counts()[id]));
    counts[LanguageWeights::kUnknown] -= counts.back();
  }
  counts[LanguageWeights::kUnknown] += 1;
  weights.index = WordIndex(weights.words);
  return counts;
}

/// For each token of a block: ln Z over all words, ln φ of its own word, and the best word.
struct ExactScores {
  Column<double> log_partition = Column<double>::Constant(-kInfinity<>);
  Column<double> own = Column<double>::Zero();
  Column<float> best = Column<float>::Constant(-kInfinity<float>);

  UNNORM_LAZY ExactScores(const LanguageWeights& weights, TokenBlock& tokens, Block<float>& z) {
    constexpr Index kWords = 192;  // whose scores stay in cache
    const Block<float>& h = tokens.encode();
    const Index stride = weights.table[1] - weights.table[0];
    for (Index first = 0; first < weights.size(); first += kWords) {
      z.resize(Eigen::NoChange, std::min(kWords, weights.size() - first));
      multiply_columns<float>(h.data(), h.cols(), {weights.table[first], stride, 1}, z.data(),
                              z.cols());
      for (Index k = 0; k < z.cols(); ++k) {
        z.col(k).array() += weights.biases[first + k];
        best = best.max(z.col(k).array());
      }
      for (Index i = 0; i < tokens.size(); ++i) {
        const Index k = tokens.words[i] - first;
        if (k >= 0 && k < z.cols()) own[i] = z(i, k);
      }
      Block<double> terms(kBlockRows, 2);
      Column<float> part;
      softmax(z, part);
      terms << log_partition.matrix(), part.matrix().cast<double>();
      softmax(terms, log_partition);
    }
  }
};

/// Calls use(passage, place, word, surprise, whether the first guess is right) for each place of a
/// corpus. One thread sees all places of a passage, in order.
template <class Use>
void for_each_prediction(const LanguageWeights& weights, const Corpus& corpus, Index passage,
                         int threads, const Use& use) {
  const CodedCorpus coded(corpus, weights);
  PerThread<TokenBlock> blocks(threads);
  parallel_for((corpus.size() + passage - 1) / passage, threads, [&](Index number, int thread) {
    TokenBlock& tokens = blocks.get(thread, weights);
    std::vector<Place> places;
    coded.add_places(number * passage, (number + 1) * passage, places);
    Block<float> z;
    for (Index b = 0; b < block_count(std::ssize(places)); ++b) {
      const auto part =
          std::span(places).subspan(b * kBlockRows, rows_in_block(std::ssize(places), b));
      tokens.read(coded, part);
      const ExactScores scores(weights, tokens, z);
      for (Index i = 0; i < tokens.size(); ++i) {
        use(number, part[i], tokens.words[i], scores.log_partition[i] - scores.own[i],
            scores.own[i] == scores.best[i]);
      }
    }
  });
}

/// The tokens that a thread scores at once.
inline constexpr Index kScoredPassage = 4096;

}  // namespace detail

UNNORM_INLINE std::ostream& operator<<(std::ostream& stream, const LanguageModelSummary& summary) {
  return stream << "status      " << summary.status << "\niterations  " << summary.iterations
                << "\nepochs      " << summary.epochs << "\nloss        " << summary.loss << '\n';
}

UNNORM_INLINE std::ostream& operator<<(std::ostream& stream, const LanguageScore& score) {
  return stream << "perplexity   " << score.perplexity << "\naccuracy     " << score.accuracy
                << "\npredictions  " << score.predictions << "\nunknown      " << score.unknown
                << ", each scored as " << LanguageModel::kUnknown << '\n';
}

template <class>
LanguageModel::LanguageModel(const Corpus& corpus, const LanguageModelOptions& options)
    : threads(options.threads) {
  constexpr Index kLeastTokens = 20;
  constexpr Index kMaxNumbers = Index{1} << 32;  // 16 GB, and as much for the best weights so far
  const detail::Check check("fit_language_model");
  detail::check_language_options(check, options);
  const auto weights = std::make_shared<detail::LanguageWeights>();
  weights->before = options.before;
  weights->after = options.after;
  weights->dimension = options.dimension;
  std::vector<double> counts = detail::choose_words(check, corpus, options.min_count, *weights);
  check.that(corpus.size() >= kLeastTokens, "the number of tokens", corpus.size(), "at least ",
             kLeastTokens);
  const Index numbers = weights->table_rows() * std::max<Index>(options.dimension, 16);
  check.that(numbers <= kMaxNumbers, "the number of weights", numbers, "at most ", kMaxNumbers,
             "; raise options.min_count");
  summary = detail::LanguageTraining(check, corpus, options, std::move(counts), *weights).run();
  weights_ = weights;
}

UNNORM_INLINE const std::vector<std::string>& LanguageModel::words() const {
  return weights_->words;
}

template <class>
Eigen::VectorXd LanguageModel::probabilities(const Tokens& before, const Tokens& after) const {
  const detail::LanguageWeights& weights = *weights_;
  if (!after.empty() && !weights.fills_gaps()) {
    detail::Check("LanguageModel")
        .refuse("the model reads no tokens after a word; fit one with options.after > 0");
  }
  std::vector<int> context(weights.reach(), detail::LanguageWeights::kEnd);
  for (Index p = 0; p < std::min(weights.before, std::ssize(before)); ++p) {
    context[p] = weights.id_of(before.rbegin()[p]);
  }
  for (Index p = 0; p < std::min(weights.after, std::ssize(after)); ++p) {
    context[weights.before + p] = weights.id_of(after[p]);
  }
  const Eigen::VectorXf ones = Eigen::VectorXf::Ones(weights.table.width());
  const std::vector<const float*> kept(weights.reach(), ones.data());
  Eigen::VectorXf h(ones.size());
  detail::ContextEncoder(weights).encode(context.data(), kept.data(), h.data());
  Eigen::VectorXd scores(weights.size());
  for (Index w = 0; w < weights.size(); ++w) {
    scores[w] =
        h.dot(Eigen::Map<const Eigen::VectorXf>(weights.table[w], h.size())) + weights.biases[w];
  }
  const double largest = scores.maxCoeff();
  for (double& score : scores) score = std::exp(score - largest);
  return scores / scores.sum();
}

template <class>
double LanguageModel::probability(std::string_view word, const Tokens& before,
                                  const Tokens& after) const {
  return probabilities(before, after)[weights_->id_of(word)];
}

template <class>
std::vector<Prediction> LanguageModel::predict(const Tokens& before, const Tokens& after,
                                               Index count) const {
  const Eigen::VectorXd all = probabilities(before, after);
  std::vector<Prediction> found;
  for (const Index w : detail::best_scores(detail::Check("LanguageModel::predict"), all, count)) {
    if (all[w] > 0) found.push_back({words()[w], all[w]});
  }
  return found;
}

template <class>
Eigen::VectorXd LanguageModel::surprise(const Corpus& corpus) const {
  detail::Check("LanguageModel::surprise").threads(threads);
  Eigen::VectorXd result(corpus.size());
  detail::for_each_prediction(*weights_, corpus, detail::kScoredPassage, threads,
                              [&](Index, detail::Place place, int, double nats, bool) {
                                if (!place.is_end) result[place.position] = nats;
                              });
  return result;
}

template <class>
LanguageScore LanguageModel::score(const Corpus& corpus) const {
  const detail::Check check("LanguageModel::score");
  check.threads(threads);
  if (corpus.size() == 0) check.refuse("the corpus has no words");
  // For each passage, the sums of the four fields.
  Eigen::Matrix4Xd sums = Eigen::Matrix4Xd::Zero(4, corpus.size() / detail::kScoredPassage + 1);
  detail::for_each_prediction(
      *weights_, corpus, detail::kScoredPassage, threads,
      [&](Index passage, detail::Place, int word, double nats, bool is_right) {
        sums.col(passage) +=
            Eigen::Vector4d(nats, is_right, 1, word == detail::LanguageWeights::kUnknown);
      });
  const Eigen::Vector4d total = sums.rowwise().sum();
  return {std::exp(total[0] / total[2]), total[1] / total[2], static_cast<Index>(total[2]),
          static_cast<Index>(total[3])};
}

}  // namespace unnorm
