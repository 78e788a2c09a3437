// Finds the parameters that are running off to infinity, as they do when the model can give
// probability 0 to a region without data. The points that they act on have by then ceased to count.
// So a part of their way from the start is flat: going on along it costs nothing, though going back
// does.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/engine/curvature.hpp"
#include "unnorm/engine/limits.hpp"

namespace unnorm::detail {

/// Examines a search that went from `start` to `end`. Its arguments must outlive it.
template <Real Scalar>
class Runaways {
 public:
  Runaways(const Contrast<Scalar>& contrast, const Limits& limits, const Eigen::VectorXd& start,
           const Eigen::VectorXd& end)
      : contrast_(contrast), start_(start), end_(end), free_(limits.free_at(end)) {
    for (Index i = 0; i < end.size(); ++i) {
      const double ahead = end[i] > start[i] ? limits.upper[i] : limits.lower[i];
      free_[i] = free_[i] && !is_finite(ahead) && limits.l1[i] == 0 && limits.l2[i] == 0;
    }
  }

  /// Their positions in θ.
  std::vector<Index> find() const {
    if (!free_.any() || (contrast_.batch.local() && all_count())) return {};
    const Index size = end_.size();
    const double ridge = std::min(1e-5, 0.02 / contrast_.rows());  // far below one row's curvature
    const Index sums = size <= kAlwaysDense ? sums_for(size)
                       : size <= kMostDense ? 64 + 2 * size
                                            : sums_for_diagonal(size);
    const GramPreconditioner damped(sketch(contrast_, end_, sums), ridge, contrast_.threads);
    std::vector<Index> running = in_combination(damped, ridge);
    return running.empty() ? one_by_one(damped) : running;
  }

 private:
  /// Whether every alternative of a local batch keeps a probability that a search would not have
  /// stopped at. One pass shows that, and spares a sketch that costs more than such a fit.
  bool all_count() const {
    constexpr auto kLeast = Scalar(1e-5);
    const auto add = [&](Kernel<Scalar>& kernel, Index, Totals& faded) {
      do {
        kernel.apply(contrast_.loss);
        for (Index k = 1; k < kernel.members(); ++k) {
          faded[0] +=
              (kLeast * kernel.terms().weights - kernel.slopes().col(k).array()).max(0).sum();
        }
      } while (kernel.advance());
    };
    return contrast_.sum(end_, 0, contrast_.batch.blocks(), 1, add)[0] == 0;
  }

  /// On a unit diagonal, (λ (H + λ)⁻¹)³ keeps what is flatter than λ, and removes all else.
  std::vector<Index> in_combination(const GramPreconditioner<>& damped, double ridge) const {
    const Eigen::VectorXd& units = damped.inverse_norms();
    const Eigen::VectorXd moved = free_.select(end_ - start_, 0);
    Eigen::VectorXd way = moved;
    for (int pass = 0; pass < 3; ++pass) {
      way = ridge * damped(way.cwiseQuotient(units).cwiseQuotient(units), free_);
    }
    std::vector<Index> running;
    for (Index i = 0; i + 1 < way.size(); ++i) {
      if (!damped.has_effect()[i]) way[i] = moved[i];
      if (std::abs(way[i]) > std::max(0.3 * std::abs(moved[i]), 0.5 * units[i]))
        running.push_back(i);
    }
    if (running.empty() || !is_flat_ahead(way, 2)) return {};
    // Parameters that are merely redundant may have drifted too, though less far. They can stay
    // put.
    constexpr Index kMostTried = 32;
    std::ranges::sort(running, {}, [&](Index i) { return std::abs(moved[i]); });
    Index idle = 0;
    for (Index k = 0; k + 1 < std::min(std::ssize(running), kMostTried); ++k) {
      way[running[k]] = 0;
      if (is_flat_ahead(way, 2)) idle = k + 1;
    }
    running.erase(running.begin(), running.begin() + idle);
    std::ranges::sort(running);
    return running;
  }

  /// Those whose own curvature has fallen to 10⁻⁵ of that at the start. Their way is either the one
  /// that they came by, or the one that their gradient still points along.
  std::vector<Index> one_by_one(const GramPreconditioner<>& damped) const {
    const Eigen::MatrixXd before = sketch(contrast_, start_, sums_for_diagonal(end_.size()));
    Mask faded = Mask::Constant(end_.size(), false);
    std::vector<Index> running;
    for (Index i = 0; i + 1 < end_.size(); ++i) {
      faded[i] = free_[i] && (!damped.has_effect()[i]
                                  ? !before.col(i).isZero(0)
                                  : (before.col(i) * damped.inverse_norms()[i]).norm() > 300);
      if (faded[i]) running.push_back(i);
    }
    if (running.empty() || is_flat_ahead(faded.select(end_ - start_, 0), 4)) return running;
    const Eigen::VectorXd newton =
        damped(faded.select(contrast_.evaluate(end_).gradient, 0), faded);
    return is_flat_ahead(faded.select(-30 * newton, 0), 4) ? running : std::vector<Index>{};
  }

  /// Whether one more such step costs nothing, while so many steps back do.
  bool is_flat_ahead(const Eigen::VectorXd& step, double back) const {
    const double slack = 1e-3 / contrast_.rows() + 10 * kLossResolution<Scalar>;
    const double loss = contrast_.value(end_);
    return contrast_.value(end_ + step) <= loss + slack &&
           !(contrast_.value(end_ - back * step) <= loss + 100 * slack);
  }

  const Contrast<Scalar>& contrast_;
  const Eigen::VectorXd& start_;
  const Eigen::VectorXd& end_;
  Mask free_;  // the parameters that nothing keeps from running off
};

}  // namespace unnorm::detail
