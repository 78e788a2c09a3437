// The first places of a map, which settle its large-scale shape.
#pragma once

#include <cmath>

#include "unnorm/core/random.hpp"
#include "unnorm/embedding/graph.hpp"
#include "unnorm/linalg/projection.hpp"
#include "unnorm/pca/fit_pca.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// A place in each row.
using Places = RowMajorMatrix<float>;

/// The leading principal components, with the first of deviation 1. Far rows have no say in them,
/// and are drawn in. Coordinates beyond the columns are 0.
UNNORM_LAZY Places principal_places(const DataView& x, Index dimension, Random& random,
                                    int threads) {
  constexpr double kFar = 4;  // times the radius that holds nine rows in ten
  Places places = Places::Zero(x.rows(), dimension);
  Eigen::MatrixXd sample = x.gather<double>(random.subsample(x.rows(), 4096));
  Eigen::VectorXd middle(x.cols());
  for (Index j = 0; j < x.cols(); ++j) {
    middle[j] = quantile({sample.col(j).begin(), sample.col(j).end()}, 0.5);
    sample.col(j).array() -= middle[j];
  }
  const Eigen::VectorXd radii = sample.rowwise().stableNorm();
  const double radius = quantile({radii.begin(), radii.end()}, 0.9);
  if (!is_finite(1 / radius) || !is_finite(radius)) return places;
  for (Index i = 0; i < sample.rows(); ++i)
    sample.row(i) *= radii[i] > kFar * radius ? 0 : 1 / radius;
  const Index count = std::min({dimension, sample.rows(), sample.cols()});
  const Pca<double> pca =
      detail::fit_pca<double>(sample, {.components = count, .threads = threads, .tolerance = 1e-3});
  if (!(pca.variances[0] > 0)) return places;
  const Eigen::MatrixXd scores =
      projected<double>(x, middle, Eigen::VectorXd::Constant(x.cols(), 1 / radius), pca.components,
                        Eigen::VectorXd::Zero(count), threads);
  places.leftCols(count) = scores.unaryExpr([&](double score) {
    return static_cast<float>(
        is_nan(score) ? 0 : std::clamp(score, -kFar, kFar) / std::sqrt(pca.variances[0]));
  });
  return places;
}

/// The number of edges between each row and a few pivots, which follows a curved sheet.
class GraphDistances {
 public:
  UNNORM_LAZY GraphDistances(const NeighborGraph& graph, Random& random, int threads)
      : pivots_(random.subsample(graph.size(), 12)),
        hops_(Eigen::MatrixXf::Constant(graph.size(), std::ssize(pivots_), -1)) {
    parallel_for(hops_.cols(), threads, [&](Index p, int) {
      std::vector<int> queue{static_cast<int>(pivots_[p])};
      hops_(pivots_[p], p) = 0;
      for (std::size_t next = 0; next < queue.size(); ++next) {
        for (const NeighborGraph::Link link : graph[queue[next]]) {
          if (hops_(link.row, p) >= 0) continue;
          hops_(link.row, p) = hops_(queue[next], p) + 1;
          queue.push_back(static_cast<int>(link.row));
        }
      }
    });
    sample_ = hops_(Eigen::seq(0, hops_.rows() - 1, spacing()), Eigen::seq(0, hops_.cols() - 1));
    const float apart = hops_.maxCoeff() + 1;
    for (float& hops : hops_.reshaped()) hops = hops < 0 ? apart * apart : hops * hops;
    hops_.colwise() -= Eigen::VectorXf(hops_.rowwise().mean());
  }

  /// Places with about these distances (Brandes and Pich, 2007).
  UNNORM_LAZY Places places(Index dimension, Random& random, int threads) const {
    return principal_places(hops_, dimension, random, threads);
  }

  /// The share of the variance of these distances that those between some places leave unexplained.
  UNNORM_LAZY double misfit(const Places& places) const {
    Eigen::Matrix3d sums = Eigen::Matrix3d::Zero();
    for (Index p = 0; p < hops_.cols(); ++p) {
      for (Index i = 0; i < sample_.rows(); ++i) {
        const float distance = (places.row(i * spacing()) - places.row(pivots_[p])).norm();
        const Eigen::Vector3d terms(1, sample_(i, p), distance);
        if (sample_(i, p) > 0) sums += terms * terms.transpose();
      }
    }
    const Eigen::Matrix3d centred = sums - sums.col(0) * sums.row(0) / sums(0, 0);
    const double explained = centred(1, 2) * centred(1, 2) / (centred(1, 1) * centred(2, 2));
    return is_finite(explained) ? 1 - explained : 1;
  }

 private:
  Index spacing() const { return 1 + hops_.rows() / 2048; }

  std::vector<Index> pivots_;
  Eigen::MatrixXf hops_;    // in the end, their squares less each row's mean
  Eigen::MatrixXf sample_;  // the hops of evenly spaced rows; −1 where no path leads
};

/// The principal components of the data, if there is any, unless they fold the graph onto itself.
UNNORM_LAZY Places first_places(const NeighborGraph& graph, const DataView* x, Index dimension,
                                std::uint64_t seed, int threads) {
  Random random(seed, "embedding");
  const GraphDistances distances(graph, random, threads);
  Places places = distances.places(dimension, random, threads);
  if (x != nullptr) {
    Places straight = principal_places(*x, dimension, random, threads);
    if (distances.misfit(straight) < 4 * distances.misfit(places)) places = std::move(straight);
  }
  // Equal places would never part. The map begins far smaller than its kernel.
  Places jitter(places.rows(), dimension);
  random.fill_normal(jitter);
  return 0.01F * (places + 0.003F * jitter);
}

}  // namespace unnorm::detail
