// Models in so few variables that Z is a sum over a grid. That gives draws and maximum likelihood
// which owe nothing to NCE, to measure its accuracy against.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "quadrature.hpp"
#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/model/any_model.hpp"
#include "unnorm/model/autodiff_model.hpp"
#include "unnorm/optimize/lbfgs.hpp"
#include "unnorm/stats/discrete_distribution.hpp"

namespace unnorm::test {

/// Equal cells in u, where each variable is u itself, eᵘ or sinh u, or else a cell's midpoint.
struct Grid {
  enum Kind { plain, positive, heavy, discrete };
  Kind kind = plain;
  double lower = 0;
  double upper = 1;
  Index cells = 2048;

  double at(double u) const {
    return kind == positive ? std::exp(u) : kind == heavy ? std::sinh(u) : u;
  }
  double width() const { return (upper - lower) / static_cast<double>(cells); }
  double volume(double u) const {
    if (kind == discrete) return 1;
    return width() * (kind == positive ? std::exp(u) : kind == heavy ? std::cosh(u) : 1);
  }
};

/// A model with its true parameters.
class Simulation {
 public:
  std::string name;
  AnyModel<double> model;
  Eigen::VectorXd truth;  ///< θ, then c.

  Simulation(std::string title, AnyModel<double> any, const std::vector<double>& theta, Grid grid)
      : name(std::move(title)),
        model(std::move(any)),
        truth(Eigen::Map<const Eigen::VectorXd>(theta.data(), std::ssize(theta))),
        grid_(grid),
        cells_(midpoint_rule(model.dimension(), grid.lower, grid.upper, grid.cells).points),
        points_(cells_),
        log_volumes_(Eigen::VectorXd::Zero(cells_.rows())) {
    for (Index i = 0; i < cells_.size(); ++i) {
      points_(i) = grid.at(cells_(i));
      log_volumes_[i % cells_.rows()] += std::log(grid.volume(cells_(i)));
    }
    chooser_ = detail::DiscreteDistribution(probabilities(truth));
    truth = with_constant(truth);
  }

  double log_partition(const Eigen::VectorXd& theta) const {
    return log_sum_exp(log_masses(theta));
  }

  Eigen::MatrixXd draw(Index rows, std::uint64_t seed) const {
    Random random(seed, name);
    const double width = grid_.kind == Grid::discrete ? 0 : grid_.width();
    Eigen::MatrixXd x(rows, cells_.cols());
    for (Index i = 0; i < rows; ++i) {
      const Index cell = chooser_.draw(random);
      for (Index j = 0; j < x.cols(); ++j) {
        x(i, j) = grid_.at(cells_(cell, j) + width * (random.uniform() - 0.5));
      }
    }
    return x;
  }

  /// θ and c of the maximum nearest to the truth.
  Eigen::VectorXd maximum_likelihood(const Eigen::MatrixXd& x) const {
    const Eigen::VectorXd equal = Eigen::VectorXd::Constant(x.rows(), 1.0 / x.rows());
    const auto loss = [&](const Eigen::VectorXd& theta, Eigen::VectorXd& gradient) {
      gradient = mean_gradient(theta, points_, probabilities(theta));
      gradient -= mean_gradient(theta, x, equal);
      return log_partition(theta) - log_density(model, theta, x, 1).dot(equal);
    };
    return with_constant(minimize(loss, truth.head(truth.size() - 1), {.tolerance = 1e-11}).x);
  }

 private:
  Eigen::VectorXd log_masses(const Eigen::VectorXd& theta) const {
    return log_density(model, theta, points_, 1) + log_volumes_;
  }

  Eigen::VectorXd probabilities(const Eigen::VectorXd& theta) const {
    Eigen::VectorXd masses = log_masses(theta);
    const double total = log_sum_exp(masses);
    for (double& mass : masses) mass = std::exp(std::max(mass - total, -300.0));
    return masses;
  }

  Eigen::VectorXd with_constant(const Eigen::VectorXd& theta) const {
    Eigen::VectorXd all = Eigen::VectorXd::Constant(theta.size() + 1, -log_partition(theta));
    std::copy(theta.begin(), theta.end(), all.begin());
    return all;
  }

  Eigen::VectorXd mean_gradient(const Eigen::VectorXd& theta, const DataView& x,
                                const Eigen::VectorXd& weights) const {
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(theta.size());
    AnyModel<double>::Workspace workspace;
    Block<double> block;
    for (Index b = 0; b < x.blocks(); ++b) {
      Column<double> column;
      x.load(b, block);
      model.log_density(theta, block, column, workspace);
      column.setZero();
      std::copy_n(&weights[b * kBlockRows], detail::rows_in_block(x.rows(), b), column.data());
      model.add_gradient(theta, block, column, gradient, workspace);
    }
    return gradient;
  }

  Grid grid_;
  Eigen::MatrixXd cells_;
  Eigen::MatrixXd points_;
  Eigen::VectorXd log_volumes_;
  detail::DiscreteDistribution chooser_;
};

/// The sine model of two angles: κ₁, κ₂, μ₁, μ₂ and λ.
inline AutodiffModel<double> sine_model() {
  const auto formula = [](const VarVector& t, const VarVector& x) {
    const Var a = x[0] - t[2];
    const Var b = x[1] - t[3];
    return t[0] * cos(a) + t[1] * cos(b) + t[4] * sin(a) * sin(b);
  };
  return autodiff_model(2, 5, +formula);
}

inline ProductSet torus() {
  return {2, Domain::reals(0, 2 * std::numbers::pi)};
}

/// Positive, discrete, multimodal, heavy-tailed and bounded data. Only the last declares a support.
inline std::vector<Simulation> simulations() {
  using Recorded = const VarVector&;
  const auto gamma = [](Recorded t, Recorded x) { return t[0] * log(x[0]) - t[1] * x[0]; };
  const auto counts = [](Recorded t, Recorded x) { return t[0] * x[0] - t[1] * lgamma(x[0] + 1); };
  const auto wells = [](Recorded t, Recorded x) {
    return x[0] * (t[0] + x[0] * (t[1] + x[0] * (t[2] + x[0] * t[3])));
  };
  const auto student = [](Recorded t, Recorded x) {
    return -(t[2] + 1) / 2 * log1p(square((x[0] - t[0]) / t[1]) / t[2]);
  };
  const auto ring = [](Recorded t, Recorded x) {
    Var total = 0;
    for (Index j = 0; j < 6; ++j) total += x[j] * (t[j] + t[6 + j] * x[(j + 1) % 6]);
    return total;
  };
  const auto angles = [](Recorded t, Recorded x) {
    return t[0] * cos(x[0]) + t[1] * cos(x[1]) + t[2] * sin(x[0]) * sin(x[1]);
  };
  const std::vector<double> spins{0.2, 0, -0.3, 0, 0.1, 0, 0.5, -0.4, 0.6, 0.3, 0.5, -0.5};
  return {{"gamma", autodiff_model(1, 2, +gamma), {2, 2}, {Grid::positive, -8, 4}},
          {"double well", autodiff_model(1, 4, +wells), {0.3, 4, 0, -1}, {Grid::plain, -4, 4}},
          {"ring of six spins", autodiff_model(6, 12, +ring), spins, {Grid::discrete, -2, 2, 2}},
          {"Conway–Maxwell",
           autodiff_model(1, 2, +counts),
           {1, 0.6},
           {Grid::discrete, -0.5, 99.5, 100}},
          {"Student t", autodiff_model(1, 3, +student), {1, 2, 3}, {Grid::heavy, -10, 10}},
          {"torus",
           autodiff_model(2, 3, +angles).with_support(torus()),
           {2, 1, -1.5},
           {Grid::plain, 0, 2 * std::numbers::pi, 96}}};
}

}  // namespace unnorm::test
