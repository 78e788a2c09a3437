// The units in which a Gaussian mixture is fitted, which outliers do not move.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/linalg/moments.hpp"
#include "unnorm/mixture/em.hpp"
#include "unnorm/stats/column_profile.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm::detail {

/// The units in which a mixture is fitted, and the squared spread of each column in them.
struct MixtureUnits {
  Eigen::VectorXd shift;
  Eigen::VectorXd scale;
  Eigen::VectorXd squared_spread;
  Eigen::VectorXd reach;  ///< A value farther than this from the shift is an outlier.

  UNNORM_LAZY MixtureUnits(const DataView& x, const std::vector<Index>& present,
                           const Eigen::MatrixXd& sample)
      : shift(x.cols()), scale(x.cols()), squared_spread(x.cols()), reach(x.cols()) {
    for (Index j = 0; j < x.cols(); ++j) {
      ColumnProfile profile(sample, j);
      if (profile.range() == 0) profile = with_rare_values(x.middle_cols(j, 1), present, profile);
      shift[j] = profile.median();
      const double bulk = profile.range(0.05);
      // The second bound keeps the squares of outliers finite in these units.
      reach[j] = bulk > 0 ? std::max(4 * bulk, 1e-100 * profile.range()) : kInfinity<>;
      std::vector<double> values = profile.sorted();
      for (double& value : values)
        value = std::clamp(value, shift[j] - reach[j], shift[j] + reach[j]);
      const Eigen::Map<const Eigen::VectorXd> column(values.data(), std::ssize(values));
      const double deviation = moments(column, 1).standard_deviations()[0];
      scale[j] = deviation > 0 ? deviation : shift[j] != 0 ? std::abs(shift[j]) : 1;
      values.erase(std::unique(values.begin(), values.end()), values.end());
      squared_spread[j] = std::pow(std::clamp(densest_spread(values) / scale[j], 1e-12, 1.0), 2);
    }
  }

  /// The values of a sample that is constant, and as many of the others that it missed.
  UNNORM_LAZY static ColumnProfile with_rare_values(const DataView& column, std::vector<Index> rows,
                                                    const ColumnProfile& sample) {
    std::erase_if(rows, [&](Index i) { return column(i, 0) == sample.least(); });
    const Eigen::MatrixXd rare =
        column.gather_all(thinned_list(rows, sample.size(), column.ranks()));
    std::vector<double> values = sample.sorted();
    values.insert(values.end(), rare.data(), rare.data() + rare.size());
    return ColumnProfile(std::move(values));
  }

  /// Every so many of the rows, such that those of all ranks are at most `most`.
  static std::vector<Index> thinned_list(const std::vector<Index>& rows, Index most,
                                         const Ranks& ranks) {
    const Part part = Part::of(ranks, std::ssize(rows));
    const Index stride = 1 + part.all(std::ssize(rows)) / most;
    std::vector<Index> some;
    for (Index k = (stride - part.first % stride) % stride; k < std::ssize(rows); k += stride)
      some.push_back(rows[k]);
    return some;
  }

  /// The range of sorted values, if all were as close as in their densest tenth. Unlike the
  /// deviation, it does not grow with the distance between clusters or to an outlier.
  static double densest_spread(const std::vector<double>& values) {
    const std::size_t window = std::max<std::size_t>(8, values.size() / 10);
    double width = kInfinity<>;
    for (std::size_t i = window; i < values.size(); ++i) {
      width = std::min(width, values[i] - values[i - window]);
    }
    return width * static_cast<double>(values.size()) / static_cast<double>(window);
  }

  /// The sampled rows, and outliers among the others: one that a search did not see would ruin
  /// whichever component it fell to afterwards.
  UNNORM_LAZY std::vector<Index> with_outliers(const DataView& x, const std::vector<Index>& present,
                                               std::vector<Index> sampled) const {
    constexpr Index kMostAdded = 128;  // few beside the sample, which has 8192 rows or more
    std::vector<bool> seen(x.rows());
    for (const Index i : sampled) seen[i] = true;
    std::vector<Index> outliers;
    for (const Index i : present) {
      bool distant = false;
      for (Index j = 0; j < x.cols(); ++j)
        distant = distant || std::abs(x(i, j) - shift[j]) > reach[j];
      if (distant && !seen[i]) outliers.push_back(i);
    }
    for (const Index i : thinned_list(outliers, kMostAdded, x.ranks())) sampled.push_back(i);
    return sampled;
  }

  /// The chosen rows in these units. `weights` is empty, or has an entry for each row of x.
  WeightedRows rows(const DataView& x, const std::vector<Index>& chosen,
                    const Eigen::VectorXd& weights, double weight_unit) const {
    WeightedRows own{
        std::ssize(chosen), x.cols(),
        [&](Index i, Index j) { return (x(chosen[i], j) - shift[j]) / scale[j]; },
        [&](Index i) { return weights.size() == 0 ? 1 : weights[chosen[i]] / weight_unit; }};
    own.ranks = x.ranks();
    own.total_weight = x.ranks().reduced(own.total_weight);
    return own;
  }

  /// The same with the rows that the other ranks choose, for a search that each rank runs alike.
  UNNORM_LAZY WeightedRows all_rows(const DataView& x, const std::vector<Index>& chosen,
                                    const Eigen::VectorXd& weights, double weight_unit) const {
    const Eigen::MatrixXd values = x.gather_all(chosen);
    const Eigen::VectorXd shares = x.ranks().stacked(
        DataView(weights).gather<double>(weights.size() > 0 ? chosen : std::vector<Index>()));
    return rows(values, present_rows({}, values.rows()), shares, weight_unit);
  }
};

}  // namespace unnorm::detail
