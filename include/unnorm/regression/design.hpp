// The rows of a regression, in units in which neither offsets nor outliers cost digits.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "unnorm/linalg/cross_products.hpp"
#include "unnorm/linalg/semidefinite_solver.hpp"
#include "unnorm/stats/quantile.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm::detail {

/// Rows u = ((x − shift) · scale, 1), where the last entry belongs to the intercept. Shift and
/// scale come from medians, since an outlier that is classified correctly has no bearing on the
/// fit.
class Design {
 public:
  Design(const DataView& x, int threads)
      : x_(x),
        threads_(threads),
        shift_(x.cols()),
        scale_(x.cols()),
        ranges_(Eigen::VectorXd::Zero(x.cols())) {
    constexpr Index kSampleRows = 255;  // the medians need only be rough
    Random random(0, "design");
    const Eigen::MatrixXd rows =
        x.gather_all(resample({}, x.rows(), kSampleRows, random, Part::of(x.ranks(), x.rows())));
    if (x.rows() > 0) ranges_ = centering(x, threads).unit;
    for (Index j = 0; x.part().is_spread() && x.rows() > 0 && j < x.cols(); ++j) {
      ranges_[j] = std::max(ranges_[j], unit_near(std::abs(x(0, j) - rows(0, j))));
    }
    x.ranks().reduce(ranges_, Reduction::max);
    std::vector<double> values;
    for (Index j = 0; j < x.cols(); ++j) {
      values.assign(&rows(0, j), &rows(0, j) + rows.rows());
      shift_[j] = middle_value(values);
      for (double& value : values) value = std::abs(value - shift_[j]);
      std::erase(values, 0.0);
      // The floor keeps the squares of outliers finite.
      const double spread =
          std::max(values.empty() ? ranges_[j] : middle_value(values), ranges_[j] * 1e-100);
      const bool varies = input_noise(shift_[j], ranges_[j], x.epsilon(), 0) < 1;
      scale_[j] = varies ? 1 / unit_near(spread) : 0;
    }
  }

  const DataView& data() const { return x_; }
  int threads() const { return threads_; }
  const Eigen::VectorXd& shift() const { return shift_; }
  /// 0 for a column that is left out.
  const Eigen::VectorXd& scale() const { return scale_; }

  /// Lowers each scale that is larger than this.
  UNNORM_LAZY void limit_scale(double largest) { scale_ = scale_.cwiseMin(largest); }

  /// Leaves out all columns but these.
  void keep_only(const std::vector<Index>& columns) {
    const Eigen::VectorXd scale = std::exchange(scale_, Eigen::VectorXd::Zero(x_.cols()));
    for (const Index j : columns) {
      if (j < x_.cols()) scale_[j] = scale[j];
    }
  }

  /// A largest set of entries of u that are linearly independent, with the intercept's among them.
  UNNORM_LAZY std::vector<Index> independent_columns() const {
    // Shrinking a row changes no dependence, and stops one huge row from looking like one.
    const Eigen::MatrixXd square = weighted_square([](Index, const Block<double>& block) {
      Column<double> sizes = Column<double>::Constant(8);
      for (Index j = 0; j < block.cols(); ++j) sizes = sizes.max(block.col(j).array().abs());
      return Column<double>(8 / sizes);
    });
    // The margin leaves room for the Hessian, which weights the rows less evenly.
    const Index d = x_.cols();
    Eigen::VectorXd noise =
        Eigen::VectorXd::Constant(d + 1, 100 * arithmetic_noise(x_.total_rows(), d));
    for (Index j = 0; j < d; ++j) {
      noise[j] += input_noise(shift_[j] * scale_[j], std::sqrt(square(j, j) / square(d, d)),
                              x_.epsilon(), d);
    }
    return SemidefiniteSolver(square, noise).independent();
  }

  /// Whether any row is an outlier: `kOutlying` times as far out as a usual one.
  UNNORM_LAZY bool has_outliers() const {
    return (ranges_.array() * scale_.array() > kOutlying).any();
  }

  /// The weights, with 0 for each outlier.
  UNNORM_LAZY Eigen::VectorXd without_outliers(Eigen::VectorXd weights) const {
    for (Index j = 0; j < x_.cols(); ++j) {
      for (Index i = 0; i < x_.rows(); ++i) {
        if (std::abs(x_(i, j) - shift_[j]) * scale_[j] > kOutlying) weights[i] = 0;
      }
    }
    return weights;
  }

  /// A block of u without its last entry.
  void load(Index number, Block<double>& out) const { x_.load(number, out, shift_, scale_); }

  /// Σ fᵢ² uᵢuᵢᵀ, where factors(number, block) gives f for a block from `load`.
  UNNORM_LAZY Eigen::MatrixXd weighted_square(
      const std::function<Column<double>(Index, const Block<double>&)>& factors) const {
    const auto source = [&](Index number, Block<double>& out) {
      Block<double> block;
      load(number, block);
      Column<double> f = factors(number, block);
      f.tail(kBlockRows - rows_in_block(x_.rows(), number)).setZero();
      out.resize(Eigen::NoChange, x_.cols() + 1);
      for (Index j = 0; j < x_.cols(); ++j) out.col(j) = block.col(j).array() * f;
      out.col(x_.cols()) = f;
    };
    Eigen::MatrixXd square = cross_products(x_.blocks(), x_.cols() + 1, source, threads_).products;
    x_.ranks().reduce(square);
    return square;
  }

 private:
  static constexpr double kOutlying = 1e5;  // its square leaves the other rows six digits

  DataView x_;
  int threads_;
  Eigen::VectorXd shift_;
  Eigen::VectorXd scale_;
  Eigen::VectorXd ranges_;
};

}  // namespace unnorm::detail
