// The two matrices of the sandwich covariance H⁻¹ V H⁻¹, for any loss. V is the scatter of the
// terms' scores. H is Σ Gᵀ A G, where G holds the gradients of a term's log-ratios, and A is the
// Hessian of its loss by them, which differences of the slopes give.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "unnorm/engine/limits.hpp"
#include "unnorm/engine/score_differences.hpp"
#include "unnorm/engine/sketch.hpp"
#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/linalg/cross_products.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/optimize/preconditioner.hpp"

namespace unnorm::detail {

/// aᵀ b, where either may be empty.
UNNORM_LAZY Eigen::MatrixXd transposed_times(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b,
                                             int threads = 1) {
  if (a.size() == 0 || b.size() == 0) return Eigen::MatrixXd::Zero(a.cols(), b.cols());
  return inner_products(a, b, threads);
}

/// aᵀ m a.
UNNORM_LAZY Eigen::MatrixXd congruent(const Eigen::MatrixXd& m, const Eigen::MatrixXd& a,
                                      int threads = 1) {
  return transposed_times(transposed_times(m, a, threads), a, threads);
}

/// Directions in θ and c, one in each column. Each moves c and a run of θ, which is short for all
/// but small models, so the zeros around those runs are skipped. The matrix must outlive this.
class Directions {
 public:
  UNNORM_LAZY explicit Directions(const Eigen::MatrixXd& matrix) : matrix_(matrix) {
    for (Index first = 0; first < size(); first += kStrip) {
      const auto strip = matrix.middleCols(first, std::min(kStrip, size() - first));
      Index top = 0;
      Index bottom = matrix.rows() - 1;
      while (top < bottom && strip.row(top).isZero(0)) ++top;
      while (top < bottom && strip.row(bottom - 1).isZero(0)) --bottom;
      runs_.emplace_back(top, bottom);
    }
  }

  Index size() const { return matrix_.cols(); }

  /// Sets `out` to the derivatives of member k's log-ratio along them, and then for c alone, for a
  /// kernel that has applied its loss.
  template <Real Scalar>
  void derivatives(Kernel<Scalar>& kernel, Index k, Block<double>& out) const {
    const Block<double>& jacobian = kernel.jacobian(k).template cast<double>();
    out.resize(Eigen::NoChange, size() + 1);
    for (Index first = 0; const auto& [top, bottom] : runs_) {
      const Index count = std::min(kStrip, size() - first);
      multiply_columns<double>(jacobian.data() + top * kBlockRows, bottom - top,
                               {&matrix_(top, first), matrix_.rows(), 1}, &out(0, first), count);
      for (const Index last = first + count; first < last; ++first) {
        out.col(first).array() += matrix_(matrix_.rows() - 1, first);
      }
    }
    out.col(size()).setOnes();
  }

 private:
  static constexpr Index kStrip = 12;  // whole tiles of the kernel

  const Eigen::MatrixXd& matrix_;
  std::vector<std::pair<Index, Index>> runs_;  // the rows that each strip of directions moves
};

/// out += factors · x, row by row. Tiny factors count as 0, since their squares would be denormal,
/// which is slow.
UNNORM_LAZY void add_scaled(Column<double> factors, const Block<double>& x, Block<double>& out) {
  for (double& factor : factors) factor = std::abs(factor) > 1e-30 ? factor : 0;
  for (Index j = 0; j < x.cols(); ++j) out.col(j).array() += factors * x.col(j).array();
}

/// The derivatives of a block of terms along some directions. In a paired batch they are those of
/// the K differences zₖ − z₀, and otherwise that of z.
template <Real Scalar>
struct TermDerivatives {
  Block<Scalar> log_ratios;
  std::vector<Block<double>> of_members;
  Block<double> scores;  ///< Of each term's loss, times its weight.

  /// For a kernel that has just been loaded.
  TermDerivatives(Kernel<Scalar>& kernel, const Loss<Scalar>& loss, const Directions& directions)
      : log_ratios(kernel.log_ratios()),
        of_members(kernel.members()),
        scores(Block<double>::Zero(kBlockRows, directions.size() + 1)) {
    kernel.apply(loss);
    for (Index k = 0; k < kernel.members(); ++k) {
      directions.derivatives(kernel, k, of_members[k]);
      if (k > 0) of_members[k] -= of_members[0];
      if (k < first()) continue;
      add_scaled(kernel.slopes().col(k).template cast<double>(), of_members[k], scores);
    }
  }

  Index first() const { return log_ratios.cols() > 1 ? 1 : 0; }

  /// Adds the upper triangle of Σ Gᵀ A G to `out`. A is factored as L Lᵀ in all terms at once, and
  /// each column of L gives a block of rows to square.
  void add_curvature(const Terms<Scalar>& terms, const Loss<Scalar>& loss, double* out) const {
    // The error of a central difference is least at this step.
    const Scalar step = std::cbrt(std::numeric_limits<Scalar>::epsilon());
    std::vector<Block<double>> factor;
    for (Index l = first(); l < log_ratios.cols(); ++l) {
      Block<Scalar> moved[2] = {log_ratios, log_ratios};
      moved[0].col(l).array() += step;
      moved[1].col(l).array() -= step;
      for (Block<Scalar>& z : moved) loss(terms, z);
      Block<double> column = moved[0].template cast<double>();
      for (Index i = 0; i < column.size(); ++i) column(i) = (column(i) - moved[1](i)) / (2 * step);
      const Column<double> diagonal = column.col(l);
      for (const Block<double>& before : factor) add_scaled(-before.col(l), before, column);
      Column<double> inverse_root;
      for (Index i = 0; i < kBlockRows; ++i) {
        inverse_root[i] =
            column(i, l) > step * std::abs(diagonal[i]) ? 1 / std::sqrt(column(i, l)) : 0;
      }
      Block<double> rows = Block<double>::Zero(kBlockRows, scores.cols());
      for (Index k = l; k < column.cols(); ++k) {
        column.col(k).array() *= inverse_root;
        add_scaled(column.col(k), of_members[k], rows);
      }
      add_upper_products(rows, out);
      factor.push_back(std::move(column));
    }
  }
};

/// Sums over some terms, along some directions. w is a term's weight, and s its score.
struct ScoreSums {
  Eigen::MatrixXd curvature;  ///< Σ Gᵀ A G.
  Eigen::VectorXd pull;       ///< Its column for c alone.
  Eigen::MatrixXd scatter;    ///< Σ w (s − mean)(s − mean)ᵀ.
  Eigen::VectorXd score;      ///< Σ w s.
};

/// Whether the derivatives along some directions come from differences, and not from Jacobians.
template <Real Scalar>
std::optional<ScoreDifferences<Scalar>> differences_if_needed(const Contrast<Scalar>& contrast,
                                                              const Eigen::VectorXd& x,
                                                              const Eigen::MatrixXd& directions) {
  const bool few = x.size() > kAlwaysDense && 8 * directions.cols() < x.size();
  if (!contrast.batch.local() && !few) return std::nullopt;
  return ScoreDifferences<Scalar>(x, directions);
}

/// Those for the data, or for the noise, which has no terms of its own in a paired batch.
template <Real Scalar>
ScoreSums score_sums(Contrast<Scalar> contrast, const Eigen::VectorXd& x,
                     const Eigen::MatrixXd& directions, bool of_data) {
  contrast.batch.runs = 1;  // a row's score is that of all its variables
  const Index m = directions.cols();
  const Index square = (m + 1) * (m + 1);
  const auto differences = differences_if_needed(contrast, x, directions);
  const Directions sparse(directions);
  const bool in_groups = !of_data && !contrast.batch.paired() && contrast.noise().in_groups;
  // The noise adds 1/ν of the scatter, so for many directions a part of it is precise enough.
  constexpr Index kManyDirections = 100;
  const bool thin = !of_data && !in_groups && !contrast.batch.paired() && m > kManyDirections;
  const Index every =
      thin ? std::max<Index>(1, contrast.noise().total_blocks() /
                                    std::max<Index>(contrast.data().total_blocks(), m / 32))
           : 1;
  const Index middle = contrast.data().blocks();
  const auto add_block = [&](Kernel<Scalar>& kernel, Index block, Totals& totals) {
    Block<double> scores;
    if (differences) {
      scores = differences->scores(kernel, contrast.loss, totals.data() + 2 * square);
    } else {
      TermDerivatives<Scalar> found(kernel, contrast.loss, sparse);
      found.add_curvature(kernel.terms(), contrast.loss, totals.data());
      scores = std::move(found.scores);
    }
    if ((block - middle) % every != 0) return;
    // With √w in the last column, the products of √w s hold Σ w s too.
    Column<double> roots = kernel.terms().weights.template cast<double>();
    Block<double> rows = Block<double>::Zero(kBlockRows, m + 1);
    if (in_groups) {
      for (Index j = 0; j < m; ++j) rows(0, j) = scores.col(j).sum();
      rows(0, m) = roots.sum();
    } else {
      roots = roots.sqrt();
      add_scaled(roots.unaryExpr([](double root) { return root > 0 ? 1 / root : 0; }), scores,
                 rows);
      rows.col(m) = roots;
    }
    add_upper_products(rows, totals.data() + square);
  };
  const Eigen::VectorXd totals =
      contrast.sum(x, of_data ? 0 : middle, of_data ? middle : contrast.batch.blocks(),
                   2 * square + (differences ? x.size() * m : 0), add_block);
  const auto symmetric = [&](Index first) {
    Eigen::MatrixXd all = Eigen::Map<const Eigen::MatrixXd>(&totals[first], m + 1, m + 1);
    for (Index j = 0; j < m; ++j) all.col(j).tail(m - j) = all.row(j).tail(m - j);
    return all;
  };
  const Eigen::MatrixXd curvature = symmetric(0);
  const Eigen::MatrixXd products = symmetric(square);
  ScoreSums sums{curvature.topLeftCorner(m, m), curvature.col(m).head(m),
                 products.topLeftCorner(m, m), products.col(m).head(m)};
  if (differences) {
    const Eigen::MatrixXd images =
        Eigen::Map<const Eigen::MatrixXd>(totals.data() + 2 * square, x.size(), m);
    const Eigen::MatrixXd both = transposed_times(directions, images);
    sums.curvature = (both + both.transpose()) / 2;
    sums.pull = images.row(x.size() - 1);
  }
  const double weight = products(m, m);
  for (Index j = 0; j < m && weight > 0; ++j) {
    sums.scatter.col(j) -= sums.score[j] / weight * sums.score;
  }
  if (every > 1) sums.scatter *= contrast.noise().total_weight / weight;
  return sums;
}

/// Combinations of coordinates, one in each column: those along which a semi-definite H is the
/// identity, and those along which it is lost in rounding.
struct HessianBasis {
  Eigen::MatrixXd unit;
  std::vector<Eigen::VectorXd> null;

  /// By Gram–Schmidt in the inner product H. A curvature up to `floor` counts as none.
  UNNORM_LAZY HessianBasis(const Eigen::MatrixXd& H, double floor) : unit(H.rows(), H.rows()) {
    Eigen::MatrixXd images(H.rows(), H.rows());  // H · unit
    Index rank = 0;
    for (Index j = 0; j < H.rows(); ++j) {
      unit.col(rank).setZero();
      unit(j, rank) = 1;
      images.col(rank) = H.col(j);
      for (Index k = 0; k < rank; ++k) {
        const double share = images.col(k).head(j + 1).dot(unit.col(rank).head(j + 1));
        unit.col(rank).head(j) -= share * unit.col(k).head(j);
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
Eigen::MatrixXd inverse_hessian(const Contrast<Scalar>& contrast, const Limits& limits,
                                const Eigen::VectorXd& parameters,
                                const Eigen::MatrixXd& directions) {
  const Index rank = directions.cols();
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(rank, rank);
  if (contrast.model.is_linear()) return inverse;
  const double standard_error = 1 / std::sqrt(contrast.rows());
  // A step must dwarf the rounding of θ. If that makes it long, it is taken both ways.
  const double least = 30 * rounding_blur(contrast, parameters, limits.free_at(parameters));
  if (!(least < 0.3)) return inverse;
  const bool central = least > 0.1 * standard_error;
  const Eigen::VectorXd gradient = contrast.evaluate(parameters).gradient;
  const auto one_way = [&](Index k, double step) {
    Eigen::VectorXd moved = parameters;
    for (Index j = 0; j < moved.size(); ++j) moved[j] += step * directions(j, k);
    const Eigen::VectorXd there = contrast.evaluate(moved).gradient;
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
