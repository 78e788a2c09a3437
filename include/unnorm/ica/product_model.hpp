// The ICA model with a tabulated density for each source, and the Hessian of NCE for it.
#pragma once

#include <memory>
#include <vector>

#include "unnorm/core/products.hpp"
#include "unnorm/engine/point_set.hpp"
#include "unnorm/ica/density_table.hpp"
#include "unnorm/optimize/preconditioner.hpp"

namespace unnorm::detail {

/// ln φ = Σᵢ ln pᵢ(bᵢ x + mᵢ) for fixed densities pᵢ. The parameters are B row by row, then m.
template <Real S>
class ProductModel {
 public:
  using Scalar = S;

  struct Workspace {
    Block<S> slopes;
    Block<S> weighted_slopes;
  };

  explicit ProductModel(const std::vector<SourceDensity>& densities)
      : tables_(
            std::make_shared<std::vector<DensityTable<S>>>(densities.begin(), densities.end())) {}

  Index dimension() const { return std::ssize(*tables_); }
  Index parameter_count() const { return dimension() * (dimension() + 1); }

  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    const Index d = dimension();
    multiply(x, Eigen::Map<const RowMajorMatrix<S>>(theta.data(), d, d), workspace.slopes);
    out.setZero();
    for (Index i = 0; i < d; ++i) {
      S* sources = workspace.slopes.col(i).data();
      (*tables_)[i].add_log_density(sources, theta[d * d + i], out, sources);
    }
  }

  void add_gradient(const Vector<S>& /*theta*/, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    const Index d = dimension();
    workspace.weighted_slopes.resize(Eigen::NoChange, d);
    for (Index i = 0; i < d; ++i) {
      workspace.weighted_slopes.col(i) = workspace.slopes.col(i).array() * weights;
      gradient[d * d + i] += workspace.weighted_slopes.col(i).sum();
    }
    add_inner_products(workspace.weighted_slopes, x,
                       Eigen::Map<RowMajorMatrix<S>>(gradient.data(), d, d));
  }

  /// Σᵢ ln pᵢ(sᵢ): the normalised density of sources that are already unmixed.
  Column<S> log_source_density(const Block<S>& sources) const {
    Column<S> unused;
    Column<S> out = Column<S>::Zero();
    for (Index i = 0; i < dimension(); ++i) {
      (*tables_)[i].add_log_density(sources.col(i).data(), 0, out, unused.data());
    }
    return out;
  }

  /// Makes that density the noise density of a set of sources.
  void set_as_noise(PointSet<S>& set, int threads) const {
    parallel_for(set.blocks(), threads,
                 [&](Index b, int) { set.log_noise[b] = log_source_density(set.points[b]); });
  }

 private:
  std::shared_ptr<const std::vector<DensityTable<S>>> tables_;
};

/// The Hessian at B = I and m = 0, with noise equal to the model, which falls into 2 × 2 blocks.
/// With the score ψ = −(ln p)′, the gradient of ln φ for Bᵢⱼ is −ψᵢ sⱼ. Its variance is E ψᵢ² E
/// sⱼ², and it is correlated with the one for Bⱼᵢ alone, with covariance 1. The diagonal of B is
/// taken to be held.
class PairCurvature {
 public:
  PairCurvature(const std::vector<SourceDensity>& densities, double noise_ratio)
      : squares_(Eigen::VectorXd::Zero(std::ssize(densities))),
        squared_scores_(squares_),
        weight_(noise_ratio / (1 + noise_ratio)) {
    for (Index i = 0; i < squares_.size(); ++i) {
      const SourceDensity& density = densities[i];
      const Column<double> masses = cell_masses(density);
      double right = density.grid.value(0);
      for (Index k = 0; k + 1 < KnotGrid::kKnots; ++k) {
        const double left = std::exchange(right, density.grid.value(k + 1));
        const double score = (density.log_values[k] - density.log_values[k + 1]) / (right - left);
        squares_[i] += masses[k] * (left + right) * (left + right) / 4;
        squared_scores_[i] += masses[k] * score * score;
      }
    }
  }

  /// H⁻¹ · gradient, for B row by row, then m, then c.
  UNNORM_LAZY Eigen::VectorXd operator()(const Eigen::VectorXd& gradient, const Mask& free) const {
    const Index d = squares_.size();
    Eigen::VectorXd step = gradient;
    step.segment(d * d, d).array() /= squared_scores_.array();
    for (Index i = 0; i < d; ++i) {
      for (Index j = 0; j < i; ++j) {
        const Index first = i * d + j;
        const Index second = j * d + i;
        const double a = squared_scores_[i] * squares_[j];
        const double b = squared_scores_[j] * squares_[i];
        // Two Gaussians would make the block singular.
        const double coupling = free[first] ? std::min(1.0, 0.99 * std::sqrt(a * b)) : 0;
        const double determinant = a * b - coupling * coupling;
        step[first] = (b * gradient[first] - coupling * gradient[second]) / determinant;
        step[second] = (a * gradient[second] - coupling * gradient[first]) / determinant;
      }
    }
    return step / weight_;
  }

 private:
  Eigen::VectorXd squares_;
  Eigen::VectorXd squared_scores_;
  double weight_;
};

}  // namespace unnorm::detail
