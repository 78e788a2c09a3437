// The noise of conditional NCE: y = x ± step, where the step owes nothing to x. Going from x to y
// is then as likely as going back, so the density of the noise cancels.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "unnorm/engine/batch.hpp"
#include "unnorm/stats/warp.hpp"

namespace unnorm::detail {

/// The size of steps, as a factor on a Perturber's shape. Half of them are `shortest`, and the rest
/// are spread evenly in logarithm from there to `longest`.
struct StepSizes {
  double shortest = 1;
  double longest = 1;
};

/// Takes Gaussian steps of a given shape within a support.
class Perturber {
 public:
  /// A step is size · root · ξ for a standard normal ξ. In a list of values it counts places.
  Perturber(Eigen::MatrixXd root, Support support)
      : root_(std::move(root)), support_(std::move(support)), domains_(domains_of(support_)) {}

  /// The standard deviation in each column of a step of size 1.
  UNNORM_LAZY Eigen::VectorXd deviations() const { return root_.rowwise().stableNorm(); }

  /// Draws the noise of a block. Steps come in opposite pairs, which cancels the largest part of
  /// the gradient's noise.
  template <Real Scalar>
  void fill(const PairedBlock<Scalar>& block, StepSizes sizes, Random& random) const {
    Block<double> steps;
    for (Index k = 0; k < std::ssize(block.noise); ++k) {
      steps = k % 2 == 0 ? draw_steps(sizes, random) : Block<double>(-steps);
      block.noise[k] = moved(block.rows.template cast<double>(), steps).template cast<Scalar>();
      block.confine(k, support_);
    }
  }

  /// A step for each row of a block.
  UNNORM_LAZY Block<double> draw_steps(StepSizes sizes, Random& random) const {
    Block<double> white(kBlockRows, root_.cols());
    random.fill_normal(white);
    white *= sizes.shortest;
    if (sizes.longest > sizes.shortest) {
      Column<double> place;
      random.fill_uniform(place);
      const double range = std::log(sizes.longest / sizes.shortest);
      white.array().colwise() *= (range * (2 * place - 1).max(0.0)).exp();
    }
    Block<double> steps;
    multiply(white, root_, steps);
    return steps;
  }

  /// The points at which these steps from x end.
  UNNORM_LAZY Block<double> moved(const Block<double>& x, const Block<double>& steps) const {
    Block<double> y = x + steps;
    if (std::holds_alternative<Sphere>(support_)) {
      for (Index i = 0; i < kBlockRows; ++i) y.row(i) *= x.row(i).norm() / y.row(i).norm();
    }
    for (Index j = 0; j < std::ssize(domains_); ++j) {
      if (!domains_[j].discrete && !is_finite(domains_[j].upper - domains_[j].lower)) continue;
      for (Index i = 0; i < kBlockRows; ++i) y(i, j) = moved(domains_[j], x(i, j), steps(i, j));
    }
    return y;
  }

 private:
  /// A step past one end of a bounded domain comes in at the other, which keeps the symmetry and
  /// wastes no point.
  UNNORM_LAZY static double moved(const Domain& domain, double x, double step) {
    const bool listed = !domain.values.empty();
    const double lower = listed ? 0 : domain.lower;
    const double period = domain.discrete ? domain.size() : domain.upper - domain.lower;
    double place =
        (listed ? nearest_place(domain, x) : x) + (domain.discrete ? std::round(step) : step);
    if (is_finite(period)) place -= period * std::floor((place - lower) / period);
    return listed ? from_range(domain, place) : place;
  }

  /// x may be a listed value that was rounded to float.
  static double nearest_place(const Domain& domain, double x) {
    const Index above = domain.position(x);
    return static_cast<double>(above > 0 && x - domain[above - 1] < domain[above] - x ? above - 1
                                                                                      : above);
  }

  Eigen::MatrixXd root_;
  Support support_;
  std::vector<Domain> domains_;
};

}  // namespace unnorm::detail
