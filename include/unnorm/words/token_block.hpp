// The ranking loss of a block of tokens that share their negatives, and its gradient.
#pragma once

#include <vector>

#include "unnorm/engine/loss.hpp"
#include "unnorm/words/context_encoder.hpp"
#include "unnorm/words/word_noise.hpp"

namespace unnorm::detail {

/// The gradient by the few rows of a table that a block touches, and by their biases.
class RowGradients {
 public:
  /// Room for so many of the table's rows.
  UNNORM_LAZY RowGradients(const RowTable& table, Index most)
      : slots_(table.rows(), -1),
        values_(std::min(most, table.rows()), table.width()),
        biases_(values_.rows()) {}

  const std::vector<int>& rows() const { return rows_; }
  const float* values(Index slot) const { return values_[slot]; }
  float bias(Index slot) const { return biases_[slot]; }

  /// The gradient by a row, which starts at 0.
  float* operator()(Index row) { return values_[slot_of(row)]; }
  float& bias_of(Index row) { return biases_[slot_of(row)]; }

  void clear() {
    for (const int row : rows_) slots_[row] = -1;
    rows_.clear();
  }

 private:
  Index slot_of(Index row) {
    int& slot = slots_[row];
    if (slot < 0) {
      slot = static_cast<int>(rows_.size());
      rows_.push_back(static_cast<int>(row));
      std::fill_n(values_[slot], values_.width(), 0.F);
      biases_[slot] = 0;
    }
    return slot;
  }

  std::vector<int> slots_;
  std::vector<int> rows_;
  RowTable values_;
  std::vector<float> biases_;
};

/// Up to kBlockRows tokens with their contexts, and the scratch space for them.
class TokenBlock {
 public:
  std::vector<int> words;     ///< Those to predict.
  std::vector<int> contexts;  ///< `reach()` words for each.
  /// For each token, the share of each coordinate that dropout keeps: of each place, and then of h.
  std::vector<const float*> kept;

  UNNORM_LAZY explicit TokenBlock(const LanguageWeights& weights)
      : weights_(weights),
        encoder_(weights),
        ones_(1, weights.dimension),
        rows_(kBlockRows + 1, weights.dimension),
        h_(Block<float>::Zero(kBlockRows, weights.dimension)) {
    std::fill_n(ones_[0], ones_.width(), 1.F);
  }

  Index size() const { return std::ssize(words); }

  /// Makes room for so many tokens, without dropout.
  void resize(Index count) {
    words.resize(count);
    contexts.resize(count * weights_.reach());
    kept.assign(count * (weights_.reach() + 1), ones_[0]);
  }

  /// Takes the tokens at these places.
  void read(const CodedCorpus& corpus, std::span<const Place> places) {
    resize(std::ssize(places));
    for (Index i = 0; i < size(); ++i) words[i] = corpus.read(places[i], context(i));
  }

  /// Draws the negatives that the tokens share.
  void draw_negatives(const WordNoise& noise, Random& random) {
    noise.draw(random, negatives_);
    replaced_.clear();
    for (const int word : words) replaced_.push_back(noise.place_for(word, random));
  }

  /// h of each token, a row each.
  UNNORM_LAZY const Block<float>& encode() {
    for (Index i = 0; i < size(); ++i) {
      prefetch(std::min(i + 2, size() - 1));
      encoder_.encode(context(i), kept_at(i), rows_[i]);
      simd::transform_first(width(), rows_[i], std::multiplies(), rows_[i], kept_at(i)[reach()]);
    }
    DataView(rows_.columns(0, weights_.dimension)).load(0, h_);
    return h_;
  }

  /// The summed loss of picking each token out of the negatives, whose scores are ln φ − ln π.
  UNNORM_LAZY double loss(const WordNoise& noise) {
    encode();
    const Index count = std::ssize(negatives_);
    meanings_.resize(count, weights_.dimension);
    for (Index k = 0; k < count; ++k) meanings_.row(k) = meaning(negatives_[k]).transpose();
    z_.resize(Eigen::NoChange, 1 + count);
    multiply_columns<float>(h_.data(), h_.cols(), {meanings_.data(), h_.cols(), 1}, &z_(0, 1),
                            count);
    const auto offset = [&](int word) { return weights_.biases[word] - noise.log_inclusion(word); };
    for (Index k = 0; k < count; ++k) z_.col(1 + k).array() += offset(negatives_[k]);
    z_.col(0).setZero();
    for (Index i = 0; i < size(); ++i) {
      z_(i, 0) = meaning(words[i]).dot(vector_at(rows_[i])) + offset(words[i]);
      z_(i, 1 + replaced_[i]) = -kInfinity<float>;
    }
    Terms<float> terms{Column<float>::Zero(), size() == kBlockRows};
    terms.weights.head(size()).setOnes();
    return ranking(terms, z_);
  }

  /// Adds the gradient of that loss.
  UNNORM_LAZY void add_gradient(RowGradients& gradient) {
    const Index count = std::ssize(negatives_);
    by_h_.resize(Eigen::NoChange, h_.cols());
    multiply_columns<float>(&z_(0, 1), count, {meanings_.data(), 1, h_.cols()}, by_h_.data(),
                            h_.cols());
    meanings_.setZero();
    add_column_inner_products<float>(&z_(0, 1), count, h_.data(), h_.cols(),
                                     {meanings_.data(), h_.cols(), 1});
    for (Index k = 0; k < count; ++k) {
      vector_at(gradient(negatives_[k])) += meanings_.row(k).transpose();
      gradient.bias_of(negatives_[k]) += z_.col(1 + k).sum();
    }
    float* by_h = rows_[kBlockRows];
    for (Index i = 0; i < size(); ++i) {
      vector_at(gradient(words[i])) += z_(i, 0) * vector_at(rows_[i]);
      gradient.bias_of(words[i]) += z_(i, 0);
      for (Index j = 0; j < h_.cols(); ++j) by_h[j] = by_h_(i, j);
      const auto complete = [slope = z_(i, 0)](auto sum, auto own, auto share) {
        return (sum + slope * own) * share;
      };
      simd::transform_first(width(), by_h, complete, by_h, weights_.table[words[i]],
                            kept_at(i)[reach()]);
      encoder_.encode(context(i), kept_at(i), rows_[i]);
      encoder_.add_gradient(context(i), kept_at(i), by_h, [&](Index row) { return gradient(row); });
    }
  }

 private:
  Index reach() const { return weights_.reach(); }
  Index width() const { return weights_.table.width(); }
  int* context(Index i) { return &contexts[i * reach()]; }
  const float* const* kept_at(Index i) const { return &kept[i * (reach() + 1)]; }

  Eigen::Map<Eigen::VectorXf> vector_at(float* row) const { return {row, weights_.dimension}; }
  Eigen::Map<const Eigen::VectorXf> meaning(int word) const {
    return {weights_.table[word], weights_.dimension};
  }

  /// The rows that token i needs and the one before it did not.
  void prefetch(Index i) {
    weights_.table.prefetch(words[i]);
    for (Index side = 0; side < weights_.sides(); ++side) {
      const int newest = context(i)[side == 0 ? 0 : reach() - 1];
      weights_.table.prefetch(weights_.content_row(newest, side));
      weights_.table.prefetch(weights_.gate_row(newest, side));
    }
  }

  const LanguageWeights& weights_;
  ContextEncoder encoder_;
  RowTable ones_;
  RowTable rows_;  // h of each token, and then the gradient by one of them
  Block<float> h_;
  Block<float> by_h_;
  Block<float> z_;
  RowMajorMatrix<float> meanings_;  // of the negatives, and then the gradient by them
  std::vector<int> negatives_;
  std::vector<Index> replaced_;  // the negative whose place each token takes
};

}  // namespace unnorm::detail
