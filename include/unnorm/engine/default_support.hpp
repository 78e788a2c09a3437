// The support of a model that declares none and is given no noise: the reals, or for a column of
// whole numbers or of two values a discrete set, so that a density is never passed off as a mass.
#pragma once

#include <vector>

#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm::detail {

/// What kind of values a column holds.
struct ColumnKind {
  double least = kInfinity<>;
  double greatest = -kInfinity<>;
  bool whole = true;
  bool two_valued = true;  ///< Or constant.

  /// Beyond `limit`, numbers are whole for lack of digits, which says nothing about the data.
  UNNORM_LAZY ColumnKind(const DataView& X, Index j, const std::vector<Index>& rows, double limit) {
    for (auto row = rows.begin(); row != rows.end() && (whole || two_valued); ++row) {
      const double x = X(*row, j);
      whole = whole && x == std::floor(x) && std::abs(x) < limit;
      two_valued = two_valued && (!(least < greatest) || x == least || x == greatest);
      least = std::min(least, x);
      greatest = std::max(greatest, x);
    }
  }

  bool within(double low, double high) const {
    return two_valued && (least == low || least == high) && (greatest == low || greatest == high);
  }
};

/// Whether ln φ is defined at 2 but not at −1 in a variable, like a model of counts.
template <Real Scalar>
bool takes_counts(const AnyModel<Scalar>& model, const DataView& X, Index row, Index variable) {
  Block<double> points(kBlockRows, X.cols());
  for (Index j = 0; j < X.cols(); ++j) points.col(j).setConstant(X(row, j));
  points(0, variable) = -1;
  points(1, variable) = 2;
  const Column<double> values =
      Probe<Scalar>(model, Eigen::VectorXd::Constant(model.parameter_count(), 0.5))(points);
  return !is_finite(values[0]) && is_finite(values[1]);
}

/// The declared support, or else the one that the data suggests. Z leaves out any part of it where
/// ln φ is not defined.
template <Real Scalar>
Support default_support(const AnyModel<Scalar>& model, const DataView& X,
                        const Eigen::VectorXd& weights) {
  constexpr Index kRowsToShowAPair = 16;
  if (is_declared(model.support())) return model.support();
  const std::vector<Index> rows = present_rows(weights, X.rows());
  const double limit = 0.5 / std::max<double>(X.epsilon(), std::numeric_limits<Scalar>::epsilon());
  std::vector<ColumnKind> kinds;
  bool has_spins = false;
  for (Index j = 0; j < X.cols(); ++j) {
    const ColumnKind& kind = kinds.emplace_back(X, j, rows, limit);
    has_spins = has_spins || (kind.within(-1, 1) && kind.least < 0);
  }
  std::vector<Domain> domains(X.cols());
  for (Index j = 0; j < X.cols(); ++j) {
    const ColumnKind& kind = kinds[j];
    if (has_spins && kind.within(-1, 1)) {
      domains[j] = Domain::of({-1, 1});
    } else if (kind.within(0, 1)) {
      domains[j] = takes_counts(model, X, rows[0], j) ? Domain::integers(0) : Domain::of({0, 1});
    } else if (kind.two_valued && kind.least < kind.greatest &&
               std::ssize(rows) >= kRowsToShowAPair) {
      domains[j] = Domain::of({kind.least, kind.greatest});
    } else if (kind.whole && kind.least < kind.greatest) {
      domains[j] = kind.least == 0 ? Domain::integers(0) : Domain::integers();
    }
  }
  return ProductSet(std::move(domains));
}

}  // namespace unnorm::detail
