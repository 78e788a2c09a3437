// Drawing outcomes, or rows of data, with given odds.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/core/random.hpp"

namespace unnorm::detail {

/// Draws 0, …, n − 1 in proportion to n weights, which are not negative and not all 0.
class DiscreteDistribution {
 public:
  DiscreteDistribution() = default;
  explicit DiscreteDistribution(const Eigen::VectorXd& weights) {
    ends_.reserve(static_cast<std::size_t>(weights.size()));
    for (const double weight : weights) ends_.push_back(total_ += weight);
  }

  Index draw(Random& random) const {
    const double ticket = total_ * random.uniform();
    return std::lower_bound(ends_.begin(), ends_.end() - 1, ticket) - ends_.begin();
  }

 private:
  std::vector<double> ends_;
  double total_ = 0;
};

/// The positions of the positive weights; all `rows` if there are no weights.
inline std::vector<Index> present_rows(const Eigen::VectorXd& weights, Index rows) {
  std::vector<Index> present;
  for (Index i = 0; i < rows; ++i) {
    if (weights.size() == 0 || weights[i] > 0) present.push_back(i);
  }
  return present;
}

/// How many samples weighted rows stand for: a weight is a number of repetitions, unless the
/// weights are so small that a row would count for less than one.
UNNORM_LAZY double sample_count(const Eigen::VectorXd& weights, Index rows) {
  if (weights.size() == 0) return static_cast<double>(rows);
  const auto positive = [](double weight) { return weight > 0; };
  const Index present = std::count_if(weights.data(), weights.data() + weights.size(), positive);
  return std::max(weights.sum(), static_cast<double>(present));
}

/// Up to `most` rows that stand for all the weighted rows without weights: one from each of that
/// many stretches of equal weight. If whole weights add up to no more, each row is so repeated.
UNNORM_LAZY std::vector<Index> resample(const Eigen::VectorXd& weights, Index rows, Index most,
                                        Random& random) {
  if (weights.size() == 0) return random.subsample(rows, most);
  const double count = std::min(std::round(sample_count(weights, rows)), static_cast<double>(most));
  const double stretch = weights.sum() / count;
  std::vector<Index> chosen;
  double ticket = random.uniform();
  double passed = 0;
  for (Index i = 0; i < rows; ++i) {
    for (passed += weights[i] / stretch; ticket < std::min(passed, count);) {
      chosen.push_back(i);
      ticket = static_cast<double>(chosen.size()) + random.uniform();
    }
  }
  return chosen;
}

}  // namespace unnorm::detail
