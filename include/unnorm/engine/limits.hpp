// The penalties and bounds of the options, as the optimiser takes them.
#pragma once

#include <numeric>
#include "unnorm/core/checks.hpp"
#include "unnorm/engine/options.hpp"
#include "unnorm/optimize/smooth_region.hpp"

namespace unnorm::detail {

/// Bounds and penalties for θ followed by c.
struct Limits : Constraints {
  Eigen::VectorXd l2;  ///< Adds ½ Σ l2ᵢ xᵢ² to the loss.

  /// For a model of `count` parameters. Frozen ones take their values from `start`. Without
  /// `has_constant`, c is frozen at 0.
  Limits(const Check& check, const NceOptions& options, Index count, const Eigen::VectorXd& start,
         bool has_constant = true, const Eigen::VectorXd& l1_factors = {})
      : Constraints(completed({}, count + 1)), l2(Eigen::VectorXd::Zero(count + 1)) {
    check.non_negative("options.l1", options.l1);
    check.non_negative("options.l2", options.l2);
    const auto entry = [&](std::string_view name, const Eigen::VectorXd& given, Index i,
                           double none) {
      if (given.size() == 0) return none;
      check.size(name, given.size(), count);
      return given[i];
    };
    for (Index i = 0; i < count; ++i) {
      const double factor = entry("options.penalty_factors", options.penalty_factors, i, 1);
      check.non_negative("a penalty factor", factor);
      l1[i] = options.l1 * factor * entry("l1_factors", l1_factors, i, 1);
      l2[i] = options.l2 * factor;
      lower[i] = entry("options.lower", options.lower, i, -kInfinity<>);
      upper[i] = entry("options.upper", options.upper, i, kInfinity<>);
      if (lower[i] <= upper[i] && lower[i] < kInfinity<> && upper[i] > -kInfinity<>) continue;
      check.refuse("parameter ", i, " has the bounds [", lower[i], ", ", upper[i],
                   "], but they must hold a finite number");
    }
    for (const Index i : options.frozen) {
      check.between("an entry of options.frozen", i, 0, count - 1);
      if (start.size() == 0) check.refuse("options.frozen needs options.start, for the values");
      lower[i] = upper[i] = start[i];
    }
    if (!has_constant && options.log_partition) {
      check.refuse("options.log_partition is set, but this method has no Z");
    }
    if (has_constant && !options.log_partition) return;
    const double log_partition = options.log_partition.value_or(0);
    check.that(is_finite(log_partition), "options.log_partition", log_partition, "finite");
    lower[count] = upper[count] = -log_partition;
  }

  /// The nearest point within the bounds.
  Eigen::VectorXd clamp(Eigen::VectorXd x) const {
    for (Index i = 0; i < x.size(); ++i) x[i] = std::clamp(x[i], lower[i], upper[i]);
    return x;
  }

  bool is_frozen(Index i) const { return lower[i] == upper[i]; }

  Index frozen_count() const {
    return std::inner_product(lower.begin(), lower.end(), upper.begin(), Index{0}, std::plus{},
                              std::equal_to{});
  }

  /// The same limits, but none on c.
  Limits with_free_constant() const {
    Limits freed = *this;
    freed.lower[lower.size() - 1] = -kInfinity<>;
    freed.upper[upper.size() - 1] = kInfinity<>;
    return freed;
  }

  /// The same limits on c and on these parameters, with all others frozen as they are in x.
  Limits only(const std::vector<Index>& parameters, const Eigen::VectorXd& x) const {
    Limits few = *this;
    few.lower.head(x.size() - 1) = few.upper.head(x.size() - 1) = x.head(x.size() - 1);
    for (const Index i : parameters) {
      few.lower[i] = lower[i];
      few.upper[i] = upper[i];
    }
    return few;
  }

  /// Both penalties at a point.
  double penalty(const Eigen::VectorXd& x) const {
    double sum = 0;
    for (Index i = 0; i < x.size(); ++i) sum += l1[i] * std::abs(x[i]) + 0.5 * l2[i] * x[i] * x[i];
    return sum;
  }

  /// The coordinates of a point that are at neither a bound nor the kink of the L1 penalty.
  Mask free_at(const Eigen::VectorXd& x) const {
    Mask free(x.size());
    for (Index i = 0; i < x.size(); ++i) {
      free[i] = lower[i] < x[i] && x[i] < upper[i] && (l1[i] == 0 || x[i] != 0);
    }
    return free;
  }
};

}  // namespace unnorm::detail
