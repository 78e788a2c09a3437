// The gradient of a map's loss. With q = 1 / (1 + ‖yᵢ − yⱼ‖²) as the model of a pair, c as its
// normaliser and every pair as noise, the loss of NCE is
//
//   Σᵢⱼ pᵢⱼ ln(1 + c / qᵢⱼ) + Σᵢⱼ ln(1 + qᵢⱼ / c).
//
// Each point's part of the gradient is found by the one task that moves it, so no two threads write
// one row.
#pragma once

#include "unnorm/embedding/noise_tree.hpp"

namespace unnorm::detail {

/// The most coordinates of a map.
inline constexpr Index kMaxMapDimension = 32;

/// Sums over some points.
struct ForceSums {
  double similarity = 0;  ///< Σ q over their pairs with all others.
  double loss = 0;        ///< Σ p ln(1 + c / q), if it is asked for.
};

/// A quarter of the gradient for the points of a leaf. `Dimension` is 0 for any that has no code of
/// its own.
template <int Dimension>
class LeafForces {
 public:
  static constexpr Index kLeaf = NoiseTree::kLeaf;
  static constexpr Index kRoom = Dimension > 0 ? Dimension : kMaxMapDimension;

  float gradient[kRoom][kLeaf];  ///< By each coordinate of each point.
  float degrees[kLeaf] = {};     ///< Σⱼ pᵢⱼ, which bounds the curvature.

  /// For the normaliser c.
  ForceSums find(const NeighborGraph& graph, const Places& places, const NoiseTree& tree,
                 Index leaf, const NoiseTree::View& view, float c, bool with_loss) {
    const Index d = Dimension > 0 ? Dimension : places.cols();
    for (Index i = 0; i < tree.rows_in(leaf); ++i) {
      const auto links = graph[tree.row(leaf, i)];
      for (std::size_t e = 0; e < links.size(); e += 12) simd::prefetch(&links[e]);
    }
    float similarities[kLeaf];
    for (Index i = 0; i < kLeaf; i += kPackets * kLanes)
      repel(tree, view, leaf, i, d, c, similarities);
    ForceSums sums;
    for (Index i = 0; i < tree.rows_in(leaf); ++i) {
      sums.similarity += similarities[i] - 1;  // the point itself was among the noise
      const Index row = tree.row(leaf, i);
      attract(graph, places, row, i, d, c);
      for (Index e = 0; with_loss && e < std::ssize(graph[row]); ++e) {
        const float square = (places.row(row) - places.row(graph[row][e].row)).squaredNorm();
        sums.loss += graph.weight(graph[row][e]) * std::log(1 + c * (1 + square));
      }
    }
    return sums;
  }

 private:
  using Floats = simd::Packet<float>;
  static constexpr Index kLanes = simd::kLanes<float>;
  static constexpr Index kPackets = 2;

  /// Sets the gradient to −Σ w q Δ / (1 + c / q), for a few packets of points.
  void repel(const NoiseTree& tree, const NoiseTree::View& view, Index leaf, Index first, Index d,
             float c, float* similarities) {
    Floats forces[kPackets][kRoom] = {};
    Floats sums[kPackets] = {};
    const float* panel = tree.panel(leaf);
    tree.for_each_point(
        view, [&](const float* other, Index stride, float weight) __attribute__((always_inline)) {
#pragma GCC unroll 2
          for (Index p = 0; p < kPackets; ++p) {
            Floats steps[kRoom];
            Floats spread = simd::broadcast(1.F);  // 1 / q
#pragma GCC unroll 3
            for (Index j = 0; j < d; ++j) {
              steps[j] = simd::load(panel + j * kLeaf + first + p * kLanes) - other[j * stride];
              spread += steps[j] * steps[j];
            }
            const Floats odds = 1 + c * spread;
            const Floats strength = weight / (spread * odds);
            sums[p] += strength * odds;
#pragma GCC unroll 3
            for (Index j = 0; j < d; ++j) forces[p][j] -= strength * steps[j];
          }
        });
    for (Index p = 0; p < kPackets; ++p) {
      simd::store(similarities + first + p * kLanes, sums[p]);
      for (Index j = 0; j < d; ++j) simd::store(&gradient[j][first + p * kLanes], forces[p][j]);
    }
  }

  /// Adds Σ p c Δ / (1 + c / q) for point i of the leaf.
  void attract(const NeighborGraph& graph, const Places& places, Index row, Index i, Index d,
               float c) {
    const float* own = places.data() + row * d;
    float force[kRoom] = {};
    float degree = 0;
    for (const NeighborGraph::Link link : graph[row]) {
      const float* other = places.data() + link.row * d;
      float spread = 1;
#pragma GCC unroll 3
      for (Index j = 0; j < d; ++j) spread += (own[j] - other[j]) * (own[j] - other[j]);
      const float strength = graph.weight(link) / (1 / c + spread);
#pragma GCC unroll 3
      for (Index j = 0; j < d; ++j) force[j] += strength * (own[j] - other[j]);
      degree += graph.weight(link);
    }
    degrees[i] = degree;
    for (Index j = 0; j < d; ++j) gradient[j][i] += force[j];
  }
};

}  // namespace unnorm::detail
