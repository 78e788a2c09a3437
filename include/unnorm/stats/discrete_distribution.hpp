// Drawing outcomes with given odds.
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

}  // namespace unnorm::detail
