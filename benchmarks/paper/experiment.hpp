// The four-source experiment, and what all methods have in common: start, optimiser and stopping.
#pragma once

#include <Eigen/Dense>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

#include "unnorm/engine/point_set.hpp"
#include "unnorm/ica.hpp"
#include "unnorm/linalg/symmetric_eigen.hpp"
#include "unnorm/nce.hpp"
#include "unnorm/noise/gaussian.hpp"

namespace paper {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Block = unnorm::Block<double>;
using Column = unnorm::Column<double>;
using Model = unnorm::IcaModel<double>;
using Points = unnorm::detail::PointSet<double>;

inline constexpr Index kSources = 4;
inline constexpr Index kEntries = kSources * kSources;

/// B, whose memory is the model's parameter vector.
using Square = Eigen::Matrix<double, kSources, kSources, Eigen::RowMajor>;

/// x = A s for Laplace sources of unit variance.
struct Experiment {
  MatrixXd data;
  MatrixXd unmixing;   ///< A⁻¹.
  std::uint64_t seed;  ///< For a method's own random numbers.
  int starts = 1;      ///< For a method with a loss, by which to choose among them.

  /// The squared distance of an estimate from A⁻¹, whatever the order and signs of its rows.
  double error(const MatrixXd& estimate) const {
    return (unnorm::matched_rows(estimate, unmixing) - unmixing).squaredNorm();
  }
};

/// Standard normal entries, drawn until the condition number is under 10.
inline MatrixXd draw_mixing(unnorm::Random& random) {
  MatrixXd mixing(kSources, kSources);
  while (true) {
    random.fill_normal(mixing);
    const MatrixXd gram = mixing.transpose() * mixing;
    const VectorXd squares = unnorm::detail::SymmetricEigen(gram, 1).values();
    if (squares.maxCoeff() < 100 * squares.minCoeff()) return mixing;
  }
}

/// A seed has one matrix, and independent data for each sample size.
inline Experiment draw_experiment(Index rows, std::uint64_t seed, int starts = 1) {
  unnorm::Random for_mixing(seed, "mixing");
  const MatrixXd mixing = draw_mixing(for_mixing);
  unnorm::Random random(seed, "sources", rows);
  MatrixXd sources(rows, kSources);
  for (double& source : sources.reshaped()) {
    source = (random.uniform() < 0.5 ? -1 : 1) * random.exponential() / std::numbers::sqrt2;
  }
  return {sources * mixing.transpose(), mixing.inverse(), random.bits(), starts};
}

/// The data in coordinates of covariance I, where B is nearly a rotation. Every method works there,
/// and starts from the same rotations, which know nothing of the sources.
struct Whitened {
  Square whitening;
  MatrixXd data;
  std::uint64_t seed;
  int starts;

  explicit Whitened(const Experiment& experiment)
      : whitening(unnorm::GaussianNoise<double>::fit(experiment.data, 1).inverse_root()),
        data(experiment.data.lazyProduct(whitening.transpose())),
        seed(experiment.seed),
        starts(experiment.starts) {}

  /// A random rotation: the Cayley transform of an antisymmetric matrix.
  VectorXd start(int number = 0) const {
    Square random;
    unnorm::Random(seed, "start", number).fill_normal(random);
    const Square turn = random - random.transpose();
    const Square rotation = (Square::Identity() - turn).inverse() * (Square::Identity() + turn);
    return rotation.reshaped<Eigen::RowMajor>();
  }

  /// The unmixing matrix of the original data.
  MatrixXd unmixing(const VectorXd& theta) const { return Square(theta.data()) * whitening; }

  Points points() const { return unnorm::detail::copy_points<double>(data, 1); }

  /// The Gaussian with the mean and covariance of the data.
  unnorm::GaussianNoise<double> noise() const {
    return unnorm::GaussianNoise<double>::fit(data, 1);
  }

  /// The data, and as many points of that noise.
  unnorm::NceObjective<double> against_noise() const {
    return {Model(kSources), data, noise(), {.noise_ratio = 1, .seed = seed, .threads = 1}};
  }

  /// Minimises a mean loss by L-BFGS, until T times what is left to gain is a tenth: sampling error
  /// is worth about 8. The loss may take c after B, and c starts at its value for any rotation.
  VectorXd minimize(const unnorm::Objective& loss, Index size = kEntries) const {
    unnorm::Minimum best;
    for (int k = 0; k < starts; ++k) {
      VectorXd from = VectorXd::Constant(size, -std::log(4.0));
      from.head(kEntries) = start(k);
      unnorm::Minimum found =
          unnorm::minimize(loss, from, {.tolerance = 0.1 / static_cast<double>(data.rows())});
      if (k == 0 || found.summary.loss < best.summary.loss) best = std::move(found);
    }
    return best.x;
  }
};

/// 1 for each sample of a block, and 0 for its padding.
inline Column present(const Points& points, Index block) {
  Column weights = Column::Ones();
  weights.tail(unnorm::kBlockRows - points.rows_in(block)).setZero();
  return weights;
}

}  // namespace paper
