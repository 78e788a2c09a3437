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

  UNNORM_LAZY void add(Eigen::VectorXd step, Eigen::VectorXd gradient_change) {
    if (pairs_.size() == kLength) pairs_.pop_back();
    const double curvature = step.dot(gradient_change);
    pairs_.insert(pairs_.begin(), {std::move(step), std::move(gradient_change), curvature});
  }

  /// H⁻¹ · gradient over the free coordinates, by the two-loop recursion (Nocedal and Wright,
  /// algorithm 7.4). Pairs that show no positive curvature there are passed over.
  UNNORM_LAZY Eigen::VectorXd solve(const Eigen::VectorXd& gradient, const Mask& free,
                                    const Preconditioner& preconditioner) const {
    std::vector<Index> held;
    for (Index i = 0; i < free.size(); ++i) {
      if (!free[i]) held.push_back(i);
    }
    const auto clear_held = [&](Eigen::VectorXd& v) {
      for (const Index i : held) v[i] = 0;
    };
    const auto precondition = [&](Eigen::VectorXd v) {
      if (preconditioner) v = preconditioner(v, free);
      clear_held(v);
      return v;
    };
    std::vector<double> curvatures(pairs_.size());
    std::vector<double> shares(pairs_.size());
    double scale = 0;
    Eigen::VectorXd v = gradient;
    for (std::size_t k = 0; k < pairs_.size(); ++k) {
      const Pair& pair = pairs_[k];
      curvatures[k] = pair.curvature;
      for (const Index i : held) curvatures[k] -= pair.step[i] * pair.gradient_change[i];
      // That difference is all rounding if only held coordinates moved.
      if (!(curvatures[k] > 1e-12 * std::abs(pair.curvature))) curvatures[k] = 0;
      if (curvatures[k] == 0) continue;
      if (scale == 0) {
        Eigen::VectorXd change = pair.gradient_change;
        clear_held(change);
        scale = curvatures[k] / change.dot(precondition(change));
      }
      shares[k] = pair.step.dot(v) / curvatures[k];
      v -= shares[k] * pair.gradient_change;
      clear_held(v);
    }
    v = precondition(std::move(v));
    if (scale > 0) v *= scale;
    for (std::size_t k = pairs_.size(); k-- > 0;) {
      if (curvatures[k] == 0) continue;
      v += (shares[k] - pairs_[k].gradient_change.dot(v) / curvatures[k]) * pairs_[k].step;
      clear_held(v);
    }
    return v;
  }

 private:
  static constexpr std::size_t kLength = 16;  // Nocedal and Wright advise 3 to 20

  struct Pair {
    Eigen::VectorXd step;
    Eigen::VectorXd gradient_change;
    double curvature;  // their inner product
  };
  std::vector<Pair> pairs_;  // newest first
};

}  // namespace unnorm::detail
