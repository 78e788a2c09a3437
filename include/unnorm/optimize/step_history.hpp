// The memory of L-BFGS: recent steps, and what they did to the gradient.
#pragma once

#include <utility>
#include <vector>

#include "unnorm/optimize/preconditioner.hpp"

namespace unnorm::detail {

class StepHistory {
 public:
  bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  void add(Eigen::VectorXd step, Eigen::VectorXd gradient_change) {
    if (pairs_.size() == kLength) pairs_.pop_back();
    pairs_.insert(pairs_.begin(), {std::move(step), std::move(gradient_change)});
  }

  /// H⁻¹ · gradient over the free coordinates, by the two-loop recursion (Nocedal and Wright,
  /// algorithm 7.4). Pairs that show no positive curvature there are passed over.
  UNNORM_LAZY Eigen::VectorXd solve(const Eigen::VectorXd& gradient, const Mask& free,
                                    const Preconditioner& preconditioner) const {
    const Eigen::VectorXd keep = free.cast<double>();
    const auto precondition = [&](const Eigen::VectorXd& v) -> Eigen::VectorXd {
      return preconditioner ? keep.cwiseProduct(preconditioner(v, free)) : v;
    };
    std::vector<double> curvatures(pairs_.size());
    std::vector<double> shares(pairs_.size());
    double scale = 0;
    Eigen::VectorXd v = gradient;
    for (std::size_t k = 0; k < pairs_.size(); ++k) {
      const Eigen::VectorXd change = pairs_[k].gradient_change.cwiseProduct(keep);
      curvatures[k] = pairs_[k].step.dot(change);
      if (!(curvatures[k] > 0)) continue;
      if (scale == 0) scale = curvatures[k] / change.dot(precondition(change));
      shares[k] = pairs_[k].step.dot(v) / curvatures[k];
      v -= shares[k] * change;
    }
    v = precondition(v) * (scale > 0 ? scale : 1);
    for (std::size_t k = pairs_.size(); k-- > 0;) {
      if (!(curvatures[k] > 0)) continue;
      const double correction = shares[k] - pairs_[k].gradient_change.dot(v) / curvatures[k];
      v += correction * pairs_[k].step.cwiseProduct(keep);
    }
    return v;
  }

 private:
  static constexpr std::size_t kLength = 16;  // Nocedal and Wright advise 3 to 20

  struct Pair {
    Eigen::VectorXd step;
    Eigen::VectorXd gradient_change;
  };
  std::vector<Pair> pairs_;  // newest first
};

}  // namespace unnorm::detail
