// The negatives of a language model.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "unnorm/core/random.hpp"

namespace unnorm::detail {

/// Sets of K words. A word is in a set with the probability π = min(1, c · weight), so the
/// commonest always are, and with K words or fewer the set is the whole vocabulary. The others are
/// stratified, which makes Σ φ / π a steadier estimate of Z than independent draws give.
class WordNoise {
 public:
  WordNoise() = default;

  /// A word of weight 0 is never drawn.
  UNNORM_LAZY WordNoise(const std::vector<double>& weights, Index count)
      : log_inclusion_(Eigen::VectorXf::Zero(std::ssize(weights))), intervals_(weights.size()) {
    double total = 0;
    for (int word = 0; word < std::ssize(weights); ++word) {
      if (weights[word] > 0) others_.push_back(word);
      total += weights[word];
    }
    std::ranges::stable_sort(others_, [&](int a, int b) { return weights[a] > weights[b]; });
    strata_ = std::min(count, std::ssize(others_));
    const bool takes_all = strata_ == std::ssize(others_);
    for (const int word : others_) {
      if (!takes_all && weights[word] * static_cast<double>(strata_) < total) break;
      intervals_[word] = {static_cast<double>(certain_.size()), 0};
      certain_.push_back(word);
      total -= weights[word];
      --strata_;
    }
    others_.erase(others_.begin(), others_.begin() + std::ssize(certain_));
    double end = 0;
    for (const int word : others_) {
      const double inclusion = weights[word] * static_cast<double>(strata_) / total;
      log_inclusion_[word] = static_cast<float>(std::log(inclusion));
      intervals_[word] = {static_cast<double>(certain_.size()) + end, inclusion};
      ends_.push_back(end += inclusion);
    }
  }

  /// ln π.
  float log_inclusion(int word) const { return log_inclusion_[word]; }

  /// Replaces `words` by a set.
  void draw(Random& random, std::vector<int>& words) const {
    words = certain_;
    for (Index stratum = 0; stratum < strata_; ++stratum) {
      const double ticket = static_cast<double>(stratum) + random.uniform();
      words.push_back(
          others_[std::lower_bound(ends_.begin(), ends_.end() - 1, ticket) - ends_.begin()]);
    }
  }

  /// A place in a set at which a word could have been drawn. If a true word takes that place, the
  /// set is as likely for any of its members to be the true one, and so ranking is consistent.
  Index place_for(int word, Random& random) const {
    const auto [start, length] = intervals_[word];
    return std::min(static_cast<Index>(start + length * random.uniform()),
                    std::ssize(certain_) + strata_ - 1);
  }

 private:
  std::vector<int> certain_;
  std::vector<int> others_;
  std::vector<double> ends_;  // of their intervals, whose lengths are their π
  Index strata_ = 0;
  Eigen::VectorXf log_inclusion_;
  std::vector<std::pair<double, double>> intervals_;  // start and length, in places of a set
};

}  // namespace unnorm::detail
