// The support of a model that declares none and is given no noise: the reals, or for a column of
// whole numbers or of two values a discrete set, so that a density is never passed off as a mass.
// Rankings and shares of a whole get their own sets.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/engine/joint_support.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm::detail {

/// What kind of values a column holds, or several columns together.
struct ColumnKind {
  double least = kInfinity<>;
  double greatest = -kInfinity<>;
  bool whole = true;
  bool two_valued = true;  ///< Or constant.

  /// Beyond `limit`, numbers are whole for lack of digits, which says nothing about the data.
  UNNORM_LAZY ColumnKind(const DataView& X, const std::vector<Index>& rows, double limit) {
    for (auto row = rows.begin(); row != rows.end() && (whole || two_valued); ++row) {
      for (Index j = 0; j < X.cols(); ++j) {
        const double x = X(*row, j);
        whole = whole && x == std::floor(x) && std::abs(x) < limit;
        two_valued = two_valued && (!(least < greatest) || x == least || x == greatest);
        least = std::min(least, x);
        greatest = std::max(greatest, x);
      }
    }
  }

  bool within(double low, double high) const {
    return two_valued && (least == low || least == high) && (greatest == low || greatest == high);
  }
};

/// ln φ at parameters of no special value, which shows where it is defined.
template <Real Scalar>
Probe<Scalar> generic_probe(const AnyModel<Scalar>& model) {
  return {model, Eigen::VectorXd::Constant(model.parameter_count(), 0.5)};
}

/// Makes each kind that of the rows of all ranks.
UNNORM_LAZY void combine_kinds(std::vector<ColumnKind>& kinds, const Ranks& ranks) {
  Eigen::Matrix2Xd ends(2, std::ssize(kinds));
  Eigen::Matrix2Xd flags(2, std::ssize(kinds));
  for (Index j = 0; j < ends.cols(); ++j) ends.col(j) << kinds[j].least, -kinds[j].greatest;
  ranks.reduce(ends, Reduction::min);
  for (Index j = 0; j < ends.cols(); ++j) {
    const bool has_none = kinds[j].least > kinds[j].greatest;
    flags.col(j) << kinds[j].whole, has_none || kinds[j].within(ends(0, j), -ends(1, j));
  }
  ranks.reduce(flags, Reduction::min);
  for (Index j = 0; ColumnKind & kind : kinds) {
    std::tie(kind.least, kind.greatest, kind.whole, kind.two_valued) =
        std::tuple(ends(0, j), -ends(1, j), flags(0, j) > 0, flags(1, j) > 0);
    ++j;
  }
}

/// Those of the variables in which ln φ is defined at 2 but not at −1, like a model of counts.
template <Real Scalar>
std::vector<Index> taking_counts(const AnyModel<Scalar>& model, const Eigen::VectorXd& row,
                                 const std::vector<Index>& variables) {
  constexpr Index kAtOnce = kBlockRows / 2;
  if (variables.empty()) return {};
  Probe<Scalar> probe = generic_probe(model);
  Block<double> points = row.transpose().replicate(kBlockRows, 1);
  std::vector<Index> found;
  for (Index first = 0; first < std::ssize(variables); first += kAtOnce) {
    const Index count = std::min(kAtOnce, std::ssize(variables) - first);
    for (Index k = 0; k < count; ++k) {
      points(2 * k, variables[first + k]) = -1;
      points(2 * k + 1, variables[first + k]) = 2;
    }
    const Column<double> values = probe(points);
    for (Index k = 0; k < count; ++k) {
      const Index j = variables[first + k];
      if (!is_finite(values[2 * k]) && is_finite(values[2 * k + 1])) found.push_back(j);
      points(2 * k, j) = points(2 * k + 1, j) = row[j];
    }
  }
  return found;
}

/// Whether ln φ is defined at a row that is a permutation, but not once an entry of it changes: to
/// a tie, or to an integer just beyond the items.
template <Real Scalar>
bool takes_only_permutations(const AnyModel<Scalar>& model, const Eigen::VectorXd& row,
                             Index first_item) {
  Block<double> points = row.transpose().replicate(kBlockRows, 1);
  Random random(0, "ties");
  for (Index i = 1; i < kBlockRows; ++i) {
    double& entry = points(i, i % row.size());
    const auto other = static_cast<double>(first_item - 1 + random.below(row.size() + 1));
    entry = other < entry ? other : other + 1;
  }
  const Column<double> values = generic_probe(model)(points);
  return is_finite(values[0]) &&
         std::none_of(values.data() + 1, values.data() + kBlockRows, is_finite<double>);
}

/// The declared support, or the permutations within it if the model and the rows keep to those.
template <Real Scalar>
Support narrowed_support(const AnyModel<Scalar>& model, const DataView& X,
                         const Eigen::VectorXd& weights) {
  Support declared = model.support();
  const std::vector<Domain> domains = domains_of(declared);
  if (domains.empty() || !std::ranges::all_of(domains, &Domain::discrete)) return declared;
  Support orders = permutations_of(X, weights);
  if (!support_includes(declared, orders)) return declared;
  const Eigen::VectorXd row = first_present_row(X, weights);
  return takes_only_permutations(model, row, std::get<Permutations>(orders).first) ? orders
                                                                                   : declared;
}

/// The declared support, or else the one that the data suggests. Z leaves out any part of it where
/// ln φ is not defined.
template <Real Scalar>
Support default_support(const AnyModel<Scalar>& model, const DataView& X,
                        const Eigen::VectorXd& weights) {
  constexpr Index kValuesToShowAPair = 16;
  if (is_declared(model.support())) return narrowed_support(model, X, weights);
  if (Support joint = joint_support(X, weights); is_declared(joint)) return joint;
  const std::vector<Index> rows = present_rows(weights, X.rows());
  const double limit = 0.5 / std::max<double>(X.epsilon(), std::numeric_limits<Scalar>::epsilon());
  // A few long rows, such as one image, show little of any one column, so all are judged together.
  const Index count = X.ranks().total(std::ssize(rows));
  const bool few_rows = count < kValuesToShowAPair;
  const bool pooled = few_rows && X.cols() >= kValuesToShowAPair * count;
  std::vector<ColumnKind> kinds;
  if (pooled) kinds.assign(X.cols(), ColumnKind(X, rows, limit));
  for (Index j = 0; !pooled && j < X.cols(); ++j)
    kinds.emplace_back(X.middle_cols(j, 1), rows, limit);
  if (X.part().is_spread()) combine_kinds(kinds, X.ranks());
  const bool has_spins = std::ranges::any_of(
      kinds, [](const ColumnKind& kind) { return kind.within(-1, 1) && kind.least < 0; });
  std::vector<Index> bits;
  std::vector<Domain> domains(X.cols());
  for (Index j = 0; j < X.cols(); ++j) {
    const ColumnKind& kind = kinds[j];
    if (has_spins && kind.within(-1, 1)) {
      domains[j] = Domain::of({-1, 1});
    } else if (kind.within(0, 1)) {
      domains[j] = Domain::of({0, 1});
      bits.push_back(j);
    } else if (kind.two_valued && kind.least < kind.greatest && (pooled || !few_rows)) {
      domains[j] = Domain::of({kind.least, kind.greatest});
    } else if (kind.whole && kind.least < kind.greatest) {
      domains[j] = kind.least == 0 ? Domain::integers(0) : Domain::integers();
    }
  }
  for (const Index j : taking_counts(model, first_present_row(X, weights), bits))
    domains[j] = Domain::integers(0);
  return ProductSet(std::move(domains));
}

}  // namespace unnorm::detail
