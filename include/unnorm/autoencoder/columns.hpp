// How an autoencoder scales its columns, and which distribution a VAE gives each.
#pragma once

#include <cmath>
#include <iterator>
#include <optional>

#include "unnorm/autoencoder/coder.hpp"
#include "unnorm/autoencoder/options.hpp"
#include "unnorm/stats/column_profile.hpp"

namespace unnorm::detail {

/// What two passes over a column find.
struct ColumnExtent {
  double least = kInfinity<>;
  double greatest = -kInfinity<>;
  double mean = 0;
  double deviation = 0;
  Index at_least = 0;  ///< How many rows have the least value.
  Index at_greatest = 0;
};

/// Of every column. Sums are taken in units of the range, where they cannot overflow.
UNNORM_LAZY std::vector<ColumnExtent> column_extents(const DataView& X, int threads) {
  constexpr Index kTogether = 16;  // a cache line of a row
  std::vector<ColumnExtent> columns(X.cols());
  parallel_for((X.cols() - 1) / kTogether + 1, threads, [&](Index group, int) {
    const Index first = group * kTogether;
    const DataView part = X.middle_cols(first, std::min(kTogether, X.cols() - first));
    Block<double> block;
    const auto each_column = [&](const auto& visit) {
      for (Index b = 0; b < X.blocks(); ++b) {
        part.load(b, block);
        for (Index j = 0; j < part.cols(); ++j) {
          visit(columns[first + j], block.col(j).head(rows_in_block(X.rows(), b)).array());
        }
      }
    };
    each_column([](ColumnExtent& column, const auto& values) {
      column.least = std::min(column.least, values.minCoeff());
      column.greatest = std::max(column.greatest, values.maxCoeff());
    });
    each_column([](ColumnExtent& column, const auto& values) {
      if (column.least == column.greatest) return;
      const auto shares = (values - column.least) * (1 / (column.greatest - column.least));
      column.mean += shares.sum();
      column.deviation += shares.square().sum();
      for (const double value : values) {
        column.at_least += static_cast<Index>(value == column.least);
        column.at_greatest += static_cast<Index>(value == column.greatest);
      }
    });
  });
  for (ColumnExtent& column : columns) {
    const auto n = static_cast<double>(X.rows());
    const double share = column.mean / n;
    const double range = column.greatest - column.least;
    column.mean = column.least + range * share;
    column.deviation = range * std::sqrt(std::max(column.deviation / n - share * share, 0.0));
  }
  return columns;
}

/// The step to which a column was rounded, or 0. Copies of its least and greatest value are no sign
/// of rounding, since a sensor or a threshold makes those too.
inline double step_between_bounds(const ColumnProfile& column) {
  if (column.is_integer()) return column.rounding_step();
  std::vector<double> values{column.least(), column.greatest()};
  std::ranges::copy_if(column.sorted(), std::back_inserter(values),
                       [&](double x) { return x > column.least() && x < column.greatest(); });
  return ColumnProfile(std::move(values)).rounding_step();
}

/// A Coder without networks: a VAE's if there is a likelihood. `sample` has some rows of X.
UNNORM_LAZY Coder scaled_columns(const Check& check, const DataView& X,
                                 std::span<const Index> sample,
                                 std::optional<Likelihood> likelihood, int threads) {
  const Index d = X.cols();
  const std::vector<ColumnExtent> columns = column_extents(X, threads);
  Coder coder{Eigen::VectorXd(d),
              Eigen::VectorXd(d),
              Eigen::VectorXf::Constant(d, -kInfinity<float>),
              Eigen::VectorXf::Constant(d, kInfinity<float>),
              Eigen::VectorXf::Constant(d, -1),
              Eigen::VectorXd::Zero(d),
              Eigen::VectorXd::Zero(d)};
  parallel_for(d, threads, [&](Index j, int) {
    const auto& [least, greatest, mean, deviation, at_least, at_greatest] = columns[j];
    const double range = greatest - least;
    if (!is_finite(range))
      check.refuse("the range of column ", j, " of X overflows; scale it down");
    coder.mean[j] = mean;
    coder.origins[j] = likelihood == Likelihood::bernoulli ? 0 : least;
    if (likelihood == Likelihood::bernoulli) {
      if (least < 0 || greatest > 1) {
        check.refuse("column ", j, " of X runs from ", least, " to ", greatest,
                     ", but a Bernoulli likelihood needs values between 0 and 1");
      }
      coder.scale[j] = 0.5;
      coder.shares[j] = static_cast<float>(mean);
    } else if (likelihood == Likelihood::automatic && at_least + at_greatest == X.rows()) {
      coder.scale[j] = range / 2;
      coder.shares[j] = static_cast<float>((mean - least) / range);
    } else if (range > 0) {
      const ColumnProfile profile(X.middle_cols(j, 1).gather<double>(sample), 0);
      const auto is_common = [&](Index count) { return 100 * count > X.rows() + 100; };
      // Quantiles overrule the range and the deviation where a few outliers would set those.
      const auto at_most = [](double size, double limit) {
        return limit > 0 ? std::min(size, limit) : size;
      };
      const double reach = at_most(range, 10 * profile.range(0.005));
      // A column that is nearly always the same would have huge values in standard deviations. Its
      // range then sets the scale, as it does for the other pixels of an image.
      const double scale = coder.scale[j] =
          is_common(std::max(at_least, at_greatest))
              ? std::max(at_most(deviation, profile.range(0.005) / 2), reach / 3)
              : at_most(deviation, profile.range(0.067) / 2);
      if (scale < deviation) coder.mean[j] = profile.median();
      // A bound must have the very bits that `scale_rows` gives it.
      const auto scaled = [&](double x) {
        return static_cast<float>(Coder::squeeze((x - coder.mean[j]) * (1 / scale)));
      };
      if (is_common(at_least)) coder.lowest[j] = scaled(least);
      if (is_common(at_greatest)) coder.highest[j] = scaled(greatest);

      if (likelihood) coder.steps[j] = step_between_bounds(profile);
      if (is_common(at_least)) return;
      coder.origins[j] = is_common(at_greatest) ? greatest : profile.median();
    } else {
      coder.scale[j] = 0;
    }
  });
  if (std::ranges::all_of(columns, [](const auto& c) { return c.least == c.greatest; })) {
    check.fail(Cause::degenerate_data, "all rows of X are equal, so there is nothing to encode");
  }
  return coder;
}

/// Sets v from x. However far out a row lies, no sum of a network then overflows.
UNNORM_LAZY void scale_rows(const Coder& coder, const Strip<double>& x, Strip<float>& v) {
  v.resize(Eigen::NoChange, x.cols());
  for (Index j = 0; j < x.cols(); ++j) {
    if (coder.scale[j] == 0) {
      v.col(j).setZero();
      continue;
    }
    StripColumn<double> z = (x.col(j).array() - coder.mean[j]) * (1 / coder.scale[j]);
    if (z.abs().maxCoeff() > Coder::kBulk) z = z.unaryExpr(&Coder::squeeze);
    v.col(j) = z.cast<float>();
  }
}

/// v for all rows of X.
UNNORM_LAZY RowMajorMatrix<float> scaled_rows(const Coder& coder, const DataView& X, int threads) {
  return map_strips<RowMajorMatrix<float>>(
      X, X.cols(), threads,
      [&, v = Strip<float>()](Strip<double>& x, Index, Index) mutable -> const Strip<float>& {
        scale_rows(coder, x, v);
        return v;
      });
}

}  // namespace unnorm::detail
