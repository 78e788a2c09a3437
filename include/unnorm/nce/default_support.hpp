// The support of a model that declares none and is given no noise: the reals, or for a column of
// whole numbers or of two values a discrete set, so that a density is never passed off as a mass.
#pragma once

#include <vector>

#include "unnorm/linalg/moments.hpp"
#include "unnorm/linalg/rank.hpp"
#include "unnorm/nce/defined_part.hpp"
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

/// The support that the data suggests. Z leaves out any part of it where ln φ is not defined.
template <Real Scalar>
Support default_support(const AnyModel<Scalar>& model, const DataView& X,
                        const Eigen::VectorXd& weights) {
  constexpr Index kRowsToShowAPair = 16;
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

/// Throws unless the continuous columns of a sample fill their space, as those of a density do.
UNNORM_LAZY void check_has_volume(const Check& check, const Eigen::MatrixXd& sample, double epsilon,
                                  const Support& support) {
  Eigen::MatrixXd continuous(sample.rows(), sample.cols());
  Index count = 0;
  for (Index j = 0; const Domain& domain : domains_of(support)) {
    const auto column = sample.col(j++);
    if (domain.discrete) continue;
    if (column.minCoeff() == column.maxCoeff()) {
      check.fail(sample.rows() == 1 ? "X has one row" : text("column ", j - 1, " of X is constant"),
                 ", which gives default noise no scale; give more varied data, or pass noise");
    }
    continuous.col(count++) = column;
  }
  if (count < 2) return;
  Moments found = moments(DataView(continuous).middle_cols(0, count), 1);
  found.epsilon = epsilon;
  const Index rank = factor_by_rank(found.correlation(), found.standard_deviations(),
                                    rounding_noise(found), found.count - 1)
                         .factor.cols();
  if (rank == count) return;
  check.fail("the ", count, " continuous columns of X have rank ", rank, " after centring (",
             sample.rows(), " rows), so they have no density; drop dependent columns, or give ",
             "more rows");
}

}  // namespace unnorm::detail
