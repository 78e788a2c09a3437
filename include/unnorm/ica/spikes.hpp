// Lines sources up with the far points. Rare spikes hardly move a contrast that grows like |s|, but
// they dominate Σ s⁴, whose best angle for a pair has a closed form (quartimax).
#pragma once

#include <cmath>
#include <complex>
#include <utility>
#include <vector>

#include "unnorm/ica/recording.hpp"

namespace unnorm::detail {

/// About how much farther out than the typical one of `count` white points the farthest lies, if
/// the sources have exponential tails.
inline double usual_reach(Index count) {
  return 1 + 0.8 * std::log(count);
}

/// The points that are longer than `limit`, as rows.
UNNORM_LAZY Eigen::MatrixXd points_beyond(const PointSet<float>& set, double limit) {
  std::vector<std::pair<Index, Index>> places;
  for (Index b = 0; b < set.blocks(); ++b) {
    const Column<float> squares = set.points[b].rowwise().squaredNorm();
    for (Index i = 0; i < set.rows_in(b); ++i) {
      if (squares[i] > limit * limit) places.emplace_back(b, i);
    }
  }
  Eigen::MatrixXd distant(std::ssize(places), set.points[0].cols());
  for (Index k = 0; k < distant.rows(); ++k) {
    distant.row(k) = set.points[places[k].first].row(places[k].second).cast<double>();
  }
  return distant;
}

/// The rotation that turns each pair of sources for which Σ s⁴ over these points would grow by at
/// least `worthwhile`.
UNNORM_LAZY Eigen::MatrixXd align_spikes(Eigen::MatrixXd distant, double worthwhile) {
  Eigen::MatrixXd rotation = Eigen::MatrixXd::Identity(distant.cols(), distant.cols());
  bool turned = distant.rows() > 0;
  for (int sweep = 0; turned && sweep < 8; ++sweep) {
    turned = false;
    for (Index i = 0; i < distant.cols(); ++i) {
      for (Index j = 0; j < i; ++j) {
        // With z = sᵢ + i sⱼ, turning by φ makes Σ (sᵢ⁴ + sⱼ⁴) = const + Re(e^(−4iφ) Σ z⁴) / 4.
        const auto real = distant.col(i).array().square() - distant.col(j).array().square();
        const auto imaginary = 2 * distant.col(i).array() * distant.col(j).array();
        const std::complex<double> sum((real.square() - imaginary.square()).sum(),
                                       2 * (real * imaginary).sum());
        if ((std::abs(sum) - sum.real()) / 4 < worthwhile) continue;
        const double angle = std::arg(sum) / 4;
        const Eigen::JacobiRotation<double> turn(std::cos(angle), std::sin(angle));
        rotation.applyOnTheLeft(i, j, turn);
        distant.applyOnTheRight(i, j, turn.transpose());
        turned = true;
      }
    }
  }
  return rotation;
}

}  // namespace unnorm::detail
