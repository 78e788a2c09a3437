// The mean and covariance of data, whatever its offsets and units.
#pragma once

#include <cmath>

#include "unnorm/linalg/centering.hpp"
#include "unnorm/linalg/cross_products.hpp"

namespace unnorm::detail {

/// The first two moments of some rows. Each column is held in a unit of its own, so nothing
/// overflows or underflows. Variances have the divisor n − 1, and are 0 for a single row.
struct Moments {
  Index count = 0;              ///< The number of rows.
  Eigen::VectorXd mean{};       ///< The mean of each column.
  Eigen::VectorXd remainder{};  ///< The rounding error of the mean, which merging needs.
  Eigen::VectorXd unit{};       ///< A power of two for each column.
  Eigen::MatrixXd scatter{};    ///< Σ u uᵀ, with u = (x − mean) / unit.
  double epsilon = 0;           ///< The machine epsilon of the type that the data came in.

  /// n − 1, or 1 for a single row.
  double divisor() const { return static_cast<double>(std::max<Index>(count - 1, 1)); }

  /// The standard deviation of each column: exactly 0 for a constant one.
  UNNORM_LAZY Eigen::VectorXd standard_deviations() const {
    return (scatter.diagonal() / divisor()).cwiseSqrt().cwiseProduct(unit);
  }

  /// The covariance in the data's own units, where it may overflow.
  UNNORM_LAZY Eigen::MatrixXd covariance() const {
    return unit.asDiagonal() * (scatter / divisor()) * unit.asDiagonal();
  }

  /// The correlation matrix, with zeros in the row and column of a constant.
  UNNORM_LAZY Eigen::MatrixXd correlation() const {
    const Eigen::VectorXd inverse = scatter.diagonal().unaryExpr(
        [](double square) { return square > 0 ? 1 / std::sqrt(square) : 0; });
    return inverse.asDiagonal() * scatter * inverse.asDiagonal();
  }

  /// Moves the mean of a column, and keeps its rounding error.
  void move_mean(Index column, double step) {
    const double before = mean[column];
    step += remainder[column];
    mean[column] += step;
    remainder[column] = step - (mean[column] - before);
  }

  /// Takes in other rows of the same columns (Chan, Golub and LeVeque, 1979).
  UNNORM_LAZY void merge(const Moments& other) {
    if (other.count == 0) return;
    if (count == 0) {
      *this = other;
      return;
    }
    const Eigen::VectorXd gap = (other.mean - mean) + (other.remainder - remainder);
    const Eigen::VectorXd common =
        gap.cwiseAbs().unaryExpr(&unit_near).cwiseMax(unit).cwiseMax(other.unit);
    const Eigen::VectorXd ours = unit.cwiseQuotient(common);
    const Eigen::VectorXd theirs = other.unit.cwiseQuotient(common);
    const Eigen::VectorXd step = gap.cwiseQuotient(common);
    const double share =
        static_cast<double>(other.count) / static_cast<double>(count + other.count);
    const double weight = share * static_cast<double>(count);
    for (Index j = 0; j < mean.size(); ++j) {
      scatter.col(j) = (ours * ours[j]).cwiseProduct(scatter.col(j)) +
                       (theirs * theirs[j]).cwiseProduct(other.scatter.col(j)) +
                       (step * step[j]) * weight;
      move_mean(j, share * gap[j]);
    }
    count += other.count;
    unit = common;
    epsilon = std::max(epsilon, other.epsilon);
  }
};

/// The sums of (x − shift) / unit, from products in Scalar. Those of floats take half the time, but
/// cannot tell a dependent column from a strongly correlated one.
template <Real Scalar = double>
CrossProducts sums_about(const DataView& x, const Centering& center, int threads) {
  const Eigen::VectorXd scale = center.unit.cwiseInverse();
  const auto load = [&](Index block, Block<Scalar>& out) {
    load_padded_with_zeros(x, block, center.shift, scale, out);
  };
  if constexpr (std::same_as<Scalar, float>) {
    return cross_products_by_strips<float>(x.blocks(), x.cols(), load, threads);
  } else {
    return cross_products(x.blocks(), x.cols(), load, threads);
  }
}

/// Moves the result of `sums_about` from the shift to the mean, and to units near each column's
/// deviation.
UNNORM_LAZY Moments moments_from(CrossProducts total, const Centering& center, const DataView& x) {
  const Index d = x.cols();
  const auto n = static_cast<double>(x.rows());
  Moments result{
      x.rows(),   center.shift, Eigen::VectorXd::Zero(d), center.unit, std::move(total.products),
      x.epsilon()};
  for (Index j = 0; j < d; ++j) {
    result.scatter.col(j) -= (total.sums * total.sums[j]) / n;
    result.scatter(j, j) = std::max(result.scatter(j, j), 0.0);
    result.move_mean(j, total.sums[j] / n * center.unit[j]);
    result.unit[j] = unit_near(std::sqrt(result.scatter(j, j) / n) * center.unit[j]);
  }
  const Eigen::VectorXd change = center.unit.cwiseQuotient(result.unit).cwiseMin(0x1p1000);
  result.scatter = change.asDiagonal() * (result.scatter * change.asDiagonal());
  return result;
}

/// The moments of data with at least one row. A column that is not finite gives a mean that is not.
/// One pass suffices if the centering guessed from a few rows cancels at most two bits.
template <Real Scalar = double>
Moments moments(const DataView& x, int threads) {
  constexpr bool kInFloat = std::same_as<Scalar, float>;
  if (x.rows() > 4 * kBlockRows) {
    const Centering guess = guessed_centering(x, kInFloat ? 0x1p-20 : 0x1p-460);
    CrossProducts total = sums_about<Scalar>(x, guess, threads);
    const auto squares = total.products.diagonal().array();
    const auto cancelling = total.sums.array().square() / static_cast<double>(x.rows());
    if (all_finite(total.products) && (cancelling <= 0.75 * squares).all() &&
        (squares == 0 || (squares > (kInFloat ? 0x1p-70 : 0x1p-900) && squares < 0x1p960)).all()) {
      return moments_from(std::move(total), guess, x);
    }
  }
  const Centering center = centering(x, threads);
  return moments_from(sums_about<Scalar>(x, center, threads), center, x);
}

/// The moments of the rows of all ranks, in d columns, from those of each rank's own. They are
/// taken about one rank's mean, so that a large offset costs no digits.
UNNORM_LAZY Moments combined(Moments own, Index d, const Ranks& ranks) {
  if (!ranks.is_spread()) return own;
  Moments all{ranks.total(own.count), ranks.first(own.mean), Eigen::VectorXd::Zero(d)};
  all.epsilon = ranks.reduced(own.epsilon, Reduction::max);
  if (own.count == 0)
    own = {0, all.mean, all.remainder, Eigen::VectorXd::Constant(d, unit_near(0)),
           Eigen::MatrixXd::Zero(d, d)};
  const Eigen::VectorXd gap = (own.mean - all.mean) + own.remainder;
  all.unit = gap.cwiseAbs().unaryExpr(&unit_near).cwiseMax(own.unit);
  ranks.reduce(all.unit, Reduction::max);
  const auto count = static_cast<double>(own.count);
  Eigen::VectorXd shift = gap.cwiseQuotient(all.unit) * (count / static_cast<double>(all.count));
  ranks.reduce(shift);
  const Eigen::VectorXd step = gap.cwiseQuotient(all.unit) - shift;
  const Eigen::VectorXd change = own.unit.cwiseQuotient(all.unit);
  all.scatter = std::move(own.scatter);
  for (Index j = 0; j < d; ++j) {
    all.scatter.col(j) =
        (change * change[j]).cwiseProduct(all.scatter.col(j)) + (step * step[j]) * count;
    all.move_mean(j, shift[j] * all.unit[j]);
  }
  ranks.reduce(all.scatter);
  return all;
}

}  // namespace unnorm::detail
