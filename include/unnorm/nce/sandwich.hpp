// The two matrices of the sandwich covariance H⁻¹ V H⁻¹, in coordinates in which H is the identity.
#pragma once

#include <utility>
#include <vector>

#include "unnorm/linalg/cross_products.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/nce/curvature.hpp"
#include "unnorm/nce/limits.hpp"

namespace unnorm::detail {

/// aᵀ b, where either may be empty.
UNNORM_LAZY Eigen::MatrixXd transposed_times(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  if (a.size() == 0 || b.size() == 0) return Eigen::MatrixXd::Zero(a.cols(), b.cols());
  return inner_products(a, b, 1);
}

/// aᵀ m a.
UNNORM_LAZY Eigen::MatrixXd congruent(const Eigen::MatrixXd& m, const Eigen::MatrixXd& a) {
  return transposed_times(transposed_times(m, a), a);
}

/// Sums over the points of one side. g = ∇G along some directions, w is a point's weight, and e its
/// probability of the wrong class, so that ±e g is its score.
struct SideSums {
  Eigen::MatrixXd curvature;  ///< Σ w e (1 − e) g gᵀ.
  Eigen::VectorXd pull;       ///< Σ w e (1 − e) g.
  Eigen::MatrixXd scatter;    ///< Σ w (e g − mean)(e g − mean)ᵀ.
  Eigen::VectorXd score;      ///< Σ w e g.
};

/// Sets a column of `out` to g for each direction, at the points of the kernel's last block, and a
/// further one to 1.
template <Real Scalar>
void directional_derivatives(BlockLoss<Scalar>& kernel, const Eigen::MatrixXd& directions,
                             Block<double>& out) {
  const Index size = directions.rows();
  Block<double> gradients(kBlockRows, size);
  const Block<Scalar>& jacobian = kernel.jacobian();
  std::copy_n(jacobian.data(), jacobian.size(), gradients.data());
  gradients.col(size - 1).setOnes();
  out.resize(Eigen::NoChange, directions.cols() + 1);
  multiply_columns<double>(gradients.data(), size, {directions.data(), size, 1}, out.data(),
                           directions.cols());
  out.col(directions.cols()).setOnes();
}

/// `directions` has a direction in θ and c in each column.
template <Real Scalar>
SideSums side_sums(const NceObjective<Scalar>& objective, const Eigen::VectorXd& parameters,
                   const Eigen::MatrixXd& directions, Side side) {
  const Index count = objective.size() - 1;
  const Index m = directions.cols();
  const Vector<Scalar> theta = parameters.head(count).cast<Scalar>();
  const double shift = parameters[count] - std::log(objective.noise_ratio());
  const PointSet<Scalar>& set = objective.points(side);
  PerThread<BlockLoss<Scalar>> kernels(objective.threads());
  const auto add_block = [&](Index b, int thread, Totals& totals) {
    auto& kernel = kernels.get(thread, objective.model(), theta, shift);
    kernel.loss(set, b, side);
    Block<double> terms;
    directional_derivatives(kernel, directions, terms);
    Column<double> factors[2];
    for (Index i = 0; i < kBlockRows; ++i) {
      const double weighted = kernel.errors()[i];
      const double e =
          weighted > 0 && !set.weights.empty() ? weighted / set.weights[b][i] : weighted;
      factors[0][i] = std::sqrt(weighted * std::max(0.0, 1 - e));
      factors[1][i] = e > 1e-30 ? std::sqrt(weighted * e) : 0;
    }
    Block<double> gradients(kBlockRows, m + 1);
    for (Index k = 0; k < 2; ++k) {
      // Where a point counts for nothing, its gradient may be NaN.
      const auto weigh = [](auto g, auto factor) {
        return factor > 1e-30 ? g * factor : decltype(g){};
      };
      for (Index j = 0; j <= m; ++j)
        simd::transform(&gradients(0, j), weigh, &terms(0, j), factors[k].data());
      // With √w in the last column, the second products hold Σ w e g too.
      for (Index i = 0; k == 1 && i < kBlockRows; ++i) {
        gradients(i, m) = set.weights.empty() ? 1 : std::sqrt(set.weights[b][i]);
      }
      add_upper_products(gradients, &totals[k * (m + 1) * (m + 1)]);
    }
  };
  const Eigen::VectorXd totals =
      parallel_sum(set.blocks(), 2 * (m + 1) * (m + 1), objective.threads(), add_block, 4);
  const auto sum = [&](Index k, Index i, Index j) {
    return totals[(k * (m + 1) + std::max(i, j)) * (m + 1) + std::min(i, j)];
  };
  SideSums sums{Eigen::MatrixXd(m, m), Eigen::VectorXd(m), Eigen::MatrixXd(m, m),
                Eigen::VectorXd(m)};
  for (Index j = 0; j < m; ++j) {
    sums.pull[j] = sum(0, j, m);
    sums.score[j] = sum(1, j, m);
    for (Index i = 0; i < m; ++i) {
      sums.curvature(i, j) = sum(0, i, j);
      sums.scatter(i, j) = sum(1, i, j) - sum(1, i, m) * sum(1, j, m) / set.total_weight;
    }
  }
  return sums;
}

/// Combinations of coordinates, one in each column: those along which a semi-definite H is the
/// identity, and those along which it is lost in rounding.
struct Conjugates {
  Eigen::MatrixXd unit;
  std::vector<Eigen::VectorXd> null;

  /// By Gram–Schmidt in the inner product H. A curvature up to `floor` counts as none.
  UNNORM_LAZY Conjugates(const Eigen::MatrixXd& H, double floor) : unit(H.rows(), H.rows()) {
    Eigen::MatrixXd images(H.rows(), H.rows());  // H · unit
    Index rank = 0;
    for (Index j = 0; j < H.rows(); ++j) {
      unit.col(rank).setZero();
      unit(j, rank) = 1;
      images.col(rank) = H.col(j);
      for (Index k = 0; k < rank; ++k) {
        const double share = images.col(k).dot(unit.col(rank));
        unit.col(rank) -= share * unit.col(k);
        images.col(rank) -= share * images.col(k);
      }
      const double curvature = images.col(rank).dot(unit.col(rank));
      if (!(curvature > floor + 1e-11 * H(j, j))) {
        null.emplace_back(unit.col(rank));
        continue;
      }
      unit.col(rank) /= std::sqrt(curvature);
      images.col(rank++) /= std::sqrt(curvature);
    }
    unit.conservativeResize(Eigen::NoChange, rank);
  }
};

/// The inverse of the Hessian along directions in which its expected value is the identity. The two
/// differ if the model is both wrong and not linear, which differences of the gradient show. At a
/// kink, as of |x − μ|, they depend on their step and show nothing, and the identity is kept.
template <Real Scalar>
Eigen::MatrixXd inverse_hessian(const NceObjective<Scalar>& objective, const Limits& limits,
                                const Eigen::VectorXd& parameters,
                                const Eigen::MatrixXd& directions) {
  const Index rank = directions.cols();
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(rank, rank);
  if (objective.model().is_linear()) return inverse;
  const double standard_error = 1 / std::sqrt(objective.points(Side::data).total_weight);
  // A step must dwarf the rounding of θ. If that makes it long, it is taken both ways.
  const double least = 30 * rounding_blur(objective, parameters, limits.free_at(parameters));
  if (!(least < 0.3)) return inverse;
  const bool central = least > 0.1 * standard_error;
  const Eigen::VectorXd gradient = objective.evaluate(parameters).gradient;
  const auto one_way = [&](Index k, double step) {
    Eigen::VectorXd moved = parameters;
    for (Index j = 0; j < moved.size(); ++j) moved[j] += step * directions(j, k);
    const Eigen::VectorXd there = objective.evaluate(moved).gradient;
    Eigen::VectorXd result = Eigen::VectorXd::Zero(rank);
    for (Index j = 0; j < moved.size(); ++j) {
      const double slope = (there[j] - gradient[j]) / step + limits.l2[j] * directions(j, k);
      for (Index i = 0; i < rank; ++i) result[i] += directions(j, i) * slope;
    }
    return result;
  };
  const auto column = [&](Index k, double step) {
    Eigen::VectorXd result = one_way(k, step);
    if (!central) return result;
    const Eigen::VectorXd back = one_way(k, -step);
    for (Index i = 0; i < rank; ++i) result[i] = (result[i] + back[i]) / 2;
    return result;
  };
  Eigen::MatrixXd hessian(rank, rank);
  for (Index k = 0; k < rank; ++k) {
    const Eigen::VectorXd fine = column(k, std::max(0.02 * standard_error, least));
    const Eigen::VectorXd coarse = column(k, std::max(0.2 * standard_error, 2 * least));
    if (!(Eigen::VectorXd(fine - coarse).norm() < 0.1)) return inverse;
    std::copy_n(fine.data(), rank, &hessian(0, k));
  }
  const Cholesky cholesky(hessian);
  for (Index k = 0; k < rank && cholesky.succeeded(); ++k) cholesky.solve(&inverse(0, k));
  return inverse;
}

}  // namespace unnorm::detail
