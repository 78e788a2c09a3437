// Chains and grids, whose exact answers come from transfer matrices.
#pragma once

#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include "oracle.hpp"
#include "transfer_matrix.hpp"
#include "unnorm/model/autodiff_model.hpp"
#include "unnorm/models.hpp"

namespace unnorm::test {

/// The edges of a grid that is numbered line by line, in row order. A width of 1 gives a chain.
inline std::vector<Edge> grid_edges(Index width, Index length) {
  std::vector<Edge> edges;
  for (Index k = 0; k < width * length; ++k) {
    if ((k + 1) % width != 0) edges.emplace_back(k, k + 1);
    if (k + width < width * length) edges.emplace_back(k, k + width);
  }
  return edges;
}

/// Spins on a grid, each with a field and each edge with a coupling of its own, which in truth are
/// all alike. Time and memory grow as 2^width.
inline Oracle ising_grid(Index width, Index length, double coupling, double field = 0) {
  const Index spins = width * length;
  const std::vector<Edge> edges = grid_edges(width, length);
  std::vector<Index> places;  // of each parameter among the terms of a GridTransfer
  places.reserve(spins + edges.size());
  for (Index k = 0; k < spins; ++k) places.push_back(3 * k);
  for (const auto& [i, j] : edges) places.push_back(3 * j + (j - i == width ? 2 : 1));

  const auto transfer = [=](const Eigen::VectorXd& theta) {
    Eigen::Matrix3Xd terms = Eigen::Matrix3Xd::Zero(3, spins);
    for (Index p = 0; p < theta.size(); ++p) terms(places[p]) = theta[p];
    return GridTransfer(width, terms);
  };
  const auto normalizer = [=](const Eigen::VectorXd& theta) {
    const GridTransfer grid = transfer(theta);
    const Eigen::Matrix3Xd moments = grid.moments();
    WithGradient result{grid.log_partition(), Eigen::VectorXd(theta.size())};
    for (Index p = 0; p < theta.size(); ++p) result.gradient[p] = moments(places[p]);
    return result;
  };
  const auto sampler = [=](const Eigen::VectorXd& theta, Index rows, Random& random) {
    return transfer(theta).draw(rows, random);
  };
  Eigen::VectorXd truth = Eigen::VectorXd::Constant(std::ssize(places), coupling);
  truth.head(spins).setConstant(field);
  std::ostringstream name;
  name << (width == 1 ? "Ising chain" : "Ising grid") << ", J = " << coupling;
  if (field != 0) name << ", h = " << field;
  return {name.str(), IsingModel<double>(spins, edges), truth, normalizer, sampler};
}

inline Oracle ising_chain(Index length = 100, double coupling = 0.5) {
  return ising_grid(1, length, coupling);
}

/// A cold grid of 10 × 20, whose spins have a positive sum three times out of four.
inline Oracle two_phase_grid() {
  return ising_grid(10, 20, 0.5, 0.0045);
}

/// A chain in which equal neighbours have the weight exp(coupling). Many θ give that distribution,
/// and the truth is the shortest of them, since the prior makes a fit choose the shortest too.
inline Oracle potts_chain(Index sites = 20, Index states = 21, double coupling = 2.5) {
  const auto table = [=](Index i) { return states * (sites + i * states); };
  const auto transfer = [=](const Eigen::VectorXd& theta) {
    const Eigen::VectorXd weights = theta.array().exp();
    const auto part = [&](Index first, Index columns) -> Eigen::MatrixXd {
      return Eigen::MatrixXd::Map(&weights[first], states, columns);
    };
    std::vector<Eigen::MatrixXd> links(sites - 1);
    for (Index i = 0; i + 1 < sites; ++i) links[i] = part(table(i), states).transpose();
    return ChainTransfer(part(0, sites), links);
  };
  const auto normalizer = [=](const Eigen::VectorXd& theta) {
    const ChainTransfer chain = transfer(theta);
    Eigen::VectorXd means(theta.size());
    const Eigen::MatrixXd singles = chain.marginals([&](Index i, const Eigen::MatrixXd& pair) {
      Eigen::MatrixXd::Map(&means[table(i)], states, states) = pair.transpose();
    });
    Eigen::MatrixXd::Map(means.data(), states, sites) = singles;
    return WithGradient{chain.log_partition(), means};
  };
  const auto sampler = [=](const Eigen::VectorXd& theta, Index rows, Random& random) {
    return transfer(theta).draw(rows, random);
  };
  Eigen::VectorXd truth = Eigen::VectorXd::Constant(table(sites - 1), -coupling / states);
  truth.head(table(0)).setZero();
  for (Index i = 0; i + 1 < sites; ++i) {
    for (Index state = 0; state < states; ++state)
      truth[table(i) + state * (states + 1)] += coupling;
  }
  const PottsModel<double> model(sites, states, grid_edges(1, sites));
  return {"Potts chain", model, truth, normalizer, sampler, 1};
}

/// ln φ = −Σ exp(sᵢ) ((xᵢ − mᵢ)² − 1)² − ½ exp(t) Σ (xᵢ − xᵢ₊₁)², for θ = m, s, t: double wells
/// that are joined by springs. The midpoint rule converges faster than any power for such smooth
/// integrands, so 100 cells are exact to rounding while |m| < 2 and |s| < 1.5.
class WellChain {
 public:
  explicit WellChain(const Eigen::VectorXd& theta)
      : theta_(theta),
        sites_(theta.size() / 2),
        stiffness_(std::exp(theta[2 * sites_])),
        nodes_(midpoints(kCells)),
        chain_(wells(nodes_), {log_springs(nodes_).exp()}) {}

  WithGradient normalizer() const {
    WithGradient result{chain_.log_partition() + sites_ * std::log(2 * kReach / kCells),
                        Eigen::VectorXd::Zero(theta_.size())};
    const Eigen::ArrayXXd springs = log_springs(nodes_);
    const Eigen::MatrixXd chances = chain_.marginals([&](Index, const Eigen::MatrixXd& pair) {
      result.gradient[2 * sites_] += (pair.array() * springs).sum();
    });
    for (Index i = 0; i < sites_; ++i) {
      const Eigen::ArrayXd u = nodes_ - theta_[i];
      const Eigen::ArrayXd shares = std::exp(theta_[sites_ + i]) * chances.col(i);
      result.gradient[i] = (shares * 4 * u * (u * u - 1)).sum();
      result.gradient[sites_ + i] = -(shares * (u * u - 1).square()).sum();
    }
    return result;
  }

  /// Proposes xᵢ as if the chain began with it, uniformly within a far finer cell, and accepts it
  /// with the weight of the spring to xᵢ₋₁.
  Eigen::MatrixXd draw(Index rows, Random& random) const {
    const Eigen::ArrayXd points = midpoints(kFineCells);
    const Eigen::MatrixXd springs = log_springs(points).exp();
    const Eigen::MatrixXd weights = wells(points);
    Eigen::MatrixXd x(rows, sites_);
    for (Index i = 0; i < sites_; ++i) {
      Eigen::VectorXd onward = weights.col(i);
      if (i + 1 < sites_) onward.array() *= (springs * chain_.onward(i + 1)).array();
      const Lottery cells(onward);
      for (Index row = 0; row < rows;) {
        x(row, i) = points[cells.draw(random)];
        x(row, i) += (2 * random.uniform() - 1) * kReach / kFineCells;
        const double stretch = i == 0 ? 0 : x(row, i) - x(row, i - 1);
        if (random.exponential() > stiffness_ * stretch * stretch / 2) ++row;
      }
    }
    return x;
  }

 private:
  static constexpr double kReach = 5;
  static constexpr Index kCells = 100;
  static constexpr Index kFineCells = 4000;

  static Eigen::ArrayXd midpoints(Index cells) {
    const double last = kReach - kReach / cells;
    return Eigen::ArrayXd::LinSpaced(cells, -last, last);
  }

  /// The weight of each point in a row, in each well. The floor avoids slow subnormal numbers.
  Eigen::MatrixXd wells(const Eigen::ArrayXd& points) const {
    Eigen::MatrixXd weights(points.size(), sites_);
    for (Index i = 0; i < sites_; ++i) {
      const Eigen::ArrayXd height = ((points - theta_[i]).square() - 1).square();
      weights.col(i) = (-std::exp(theta_[sites_ + i]) * height).max(-100).exp();
    }
    return weights;
  }

  /// From each point in a row to each node.
  Eigen::ArrayXXd log_springs(const Eigen::ArrayXd& points) const {
    Eigen::ArrayXXd logs(points.size(), kCells);
    for (Index j = 0; j < kCells; ++j)
      logs.col(j) = -stiffness_ / 2 * (points - nodes_[j]).square();
    return logs;
  }

  Eigen::VectorXd theta_;
  Index sites_;
  double stiffness_;
  Eigen::ArrayXd nodes_;
  ChainTransfer chain_;
};

/// A WellChain as a formula, which is not linear in θ, and declares neither support nor start.
inline Oracle well_chain(Index sites = 64) {
  const auto formula = [=](const VarVector& theta, const VarVector& x) {
    Var total = 0;
    for (Index i = 0; i < sites; ++i) {
      total -= exp(theta[sites + i]) * square(square(x[i] - theta[i]) - 1);
      if (i > 0) total -= exp(theta[2 * sites]) / 2 * square(x[i - 1] - x[i]);
    }
    return total;
  };
  Eigen::VectorXd truth = Eigen::VectorXd::Constant(2 * sites + 1, std::log(0.7));
  for (Index i = 0; i < sites; ++i) {
    truth[i] = 0.5 * std::sin(0.7 * i);
    truth[sites + i] = 0.3 * std::cos(1.3 * i);
  }
  return {"double wells", autodiff_model(sites, truth.size(), formula), truth,
          [](const Eigen::VectorXd& theta) { return WellChain(theta).normalizer(); },
          [](const Eigen::VectorXd& theta, Index rows, Random& random) {
            return WellChain(theta).draw(rows, random);
          }};
}

}  // namespace unnorm::test
