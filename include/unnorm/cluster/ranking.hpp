// The inner loop of k-means: the two best-scoring centres of each row, from inner products that
// never leave the registers.
#pragma once

#include "unnorm/cluster/panel.hpp"
#include "unnorm/core/products.hpp"

namespace unnorm::detail {

/// The two lowest scores so far for a packet of rows, and a centre with the lowest.
struct Ranking {
  Floats best = simd::broadcast(0x1p124F);
  Floats second = simd::broadcast(0x1p124F);
  Ints label = {};
};

/// Ranks `Size` centres from `first` on.
template <int Size, class Lane>
[[gnu::always_inline]] inline void rank_tile(const Lane* x, const float* units,
                                             const Matrix<Lane>& slopes, const float* offsets,
                                             Index first, Ranking* ranking) {
  constexpr bool kInFloat = std::same_as<Lane, float>;
  const Index depth = slopes.rows();
  const Lane* slope = &slopes(0, first);
  simd::Packet<Lane> sums[Size][kTilePackets];
#pragma GCC unroll 8
  for (int c = 0; c < Size; ++c) {
#pragma GCC unroll 8
    for (auto& sum : sums[c]) sum = simd::broadcast<Lane>(kInFloat ? offsets[first + c] : 0);
  }
  Index j = 0;
  do {
#pragma GCC unroll 8
    for (int c = 0; c < Size; ++c) {
      const auto factor = simd::broadcast(slope[c * depth + j]);
#pragma GCC unroll 8
      for (int p = 0; p < kTilePackets; ++p) {
        const auto values = simd::load(x + j * kPanelRows + p * simd::kLanes<Lane>);
        sums[c][p] = multiply_add(factor, values, sums[c][p]);
      }
    }
  } while (++j < depth);
#pragma GCC unroll 8
  for (int p = 0; p < kTilePackets; ++p) {
    Ranking r = ranking[p];
#pragma GCC unroll 8
    for (int c = 0; c < Size; ++c) {
      Floats score = __builtin_convertvector(sums[c][p], Floats);
      if constexpr (!kInFloat)
        score = score * simd::load(units + p * simd::kLanes<float>) + offsets[first + c];
      r.label = score <= r.best ? simd::broadcast(static_cast<int>(first) + c) : r.label;
      r.second = simd::min(r.second, simd::max(score, r.best));
      r.best = simd::min(score, r.best);
    }
    ranking[p] = r;
  }
}

/// Ranks all centres for the rows of a panel, into a Ranking for each packet. Centre c scores
/// x · slopes.col(c) + offsets[c]. An inner product of integers counts in the row's own unit.
template <class Lane>
void rank_centers(const Panels<Lane>& x, const PanelColumn<float>& units,
                  const Matrix<Lane>& slopes, const Eigen::VectorXf& offsets, Ranking* rankings) {
  constexpr int kCenters = std::same_as<Lane, float> ? 6 : 5;  // as many as the registers hold
  for (Index row = 0; row < kPanelRows; row += kTilePackets * simd::kLanes<float>) {
    Ranking ranking[kTilePackets];
    for_each_tile<kCenters>(0, slopes.cols(), [&](Index c, auto size) {
      rank_tile<size>(&x(row, 0), &units[row], slopes, offsets.data(), c, ranking);
    });
    std::copy_n(ranking, kTilePackets, rankings + row / simd::kLanes<float>);
  }
}

}  // namespace unnorm::detail
