// Products of vectors that are rounded to 16-bit integers, each in a unit of its own. They take
// half the time of float. A vector of n entries is off by about √n / 100,000 of its length.
#pragma once

#include <cmath>
#include <cstdint>

#include "unnorm/core/vector_math.hpp"
#include "unnorm/nn/strip.hpp"

namespace unnorm::detail {

/// The length that each vector is scaled to. By Cauchy and Schwarz, no sum then overflows 32 bits.
inline constexpr float kFixedLength = 30000;

/// Sums of squares start here, so that a vector of zeros has a unit too.
inline constexpr float kFixedFloor = 1e-30F;

/// The nearest integers, two to a lane.
[[gnu::always_inline]] inline Ints pairs_of(Floats first, Floats second) {
  return Ints((simd::nearest_whole(first).low_bits & 0xFFFF) | simd::nearest_whole(second).low_bits
                                                                   << 16);
}

/// Vectors of pairs of integers, with any strides: the factors that a product takes one by one.
struct FixedFactors {
  Strided<const int> pairs;  ///< A row for each vector.
  const float* units;
  Index count;
};

/// The columns of a matrix, each stored contiguously.
class FixedColumns {
 public:
  UNNORM_LAZY void resize(Index length, Index columns) {
    length_ = length;
    pairs_.resize((length + 1) / 2, columns);
    units_.resize(columns);
  }

  /// Rounds the columns in [first, last) of the matrix at x.
  UNNORM_LAZY void set(const float* x, Index first, Index last) {
    constexpr Index kLanes = simd::kLanes<float>;
    const Index whole = length_ - length_ % (2 * kLanes);
    for (Index c = first; c < last; ++c) {
      const float* const column = x + c * length_;
      float rest[2 * kLanes] = {};
      std::copy(column + whole, column + length_, rest);
      const auto each = [&](const auto& visit) {
        for (Index j = 0; j < whole; j += 2 * kLanes)
          visit(j / 2, simd::load(column + j), simd::load(column + j + kLanes), kLanes);
        if (whole < length_)
          visit(whole / 2, simd::load(rest), simd::load(rest + kLanes), pairs_.rows() - whole / 2);
      };
      Floats squares = simd::broadcast(kFixedFloor);
      each([&](Index, Floats a, Floats b, Index) { squares += a * a + b * b; });
      units_[c] = std::sqrt(simd::sum(squares)) / kFixedLength;
      each([&, scale = 1 / units_[c]](Index at, Floats a, Floats b, Index count) {
        constexpr std::make_index_sequence<kLanes> kAll;
        const Ints pairs =
            pairs_of(scale * every_other<0>(a, b, kAll), scale * every_other<1>(a, b, kAll));
        std::memcpy(&pairs_(at, c), &pairs, count * sizeof(int));
      });
    }
  }

  FixedFactors factors(Index first, Index last) const {
    return {{&pairs_(0, first), pairs_.rows(), 1}, &units_[first], last - first};
  }

 private:
  Index length_ = 0;
  Eigen::MatrixXi pairs_;
  Eigen::VectorXf units_;
};

/// The rows of a matrix, in panels of kPanelWidth, so that SIMD runs across them.
class FixedPanels {
 public:
  UNNORM_LAZY void resize(Index rows, Index length) {
    length_ = length;
    pairs_.resize(kPanelWidth<float> * depth(), (rows - 1) / kPanelWidth<float> + 1);
    units_.resize(kPanelWidth<float>, pairs_.cols());
  }

  Index panels() const { return pairs_.cols(); }

  /// Rounds the rows at x, whose columns lie `stride` apart. It reads a whole panel.
  UNNORM_LAZY void set(Index panel, const float* x, Index stride) {
    constexpr Index kLanes = simd::kLanes<float>;
    Floats scales[kTilePackets];
    std::fill_n(scales, kTilePackets, simd::broadcast(kFixedFloor));
    const auto at = [&](Index j, int p) { return simd::load(x + j * stride + p * kLanes); };
    for (Index j = 0; j < length_; ++j) {
#pragma GCC unroll 4
      for (int p = 0; p < kTilePackets; ++p) scales[p] += at(j, p) * at(j, p);
    }
    for (int p = 0; p < kTilePackets; ++p) {
      const Floats units = simd::sqrt(scales[p]) / kFixedLength;
      simd::store(&units_(p * kLanes, panel), units);
      scales[p] = 1 / units;
    }
    int* to = &pairs_(0, panel);
    for (Index j = 0, length = length_; j < length; j += 2) {
#pragma GCC unroll 4
      for (int p = 0; p < kTilePackets; ++p, to += kLanes) {
        const Floats second = j + 1 < length ? at(j + 1, p) : Floats{};
        simd::store(to, pairs_of(scales[p] * at(j, p), scales[p] * second));
      }
    }
  }

  /// Rounds the samples of a strip.
  UNNORM_LAZY void set(const Strip<float>& x) {
    resize(kStripRows, x.cols());
    for (Index p = 0; p < panels(); ++p) set(p, &x(p * kPanelWidth<float>, 0), kStripRows);
  }

  /// The first `count` rows of a panel.
  FixedFactors factors(Index panel, Index count) const {
    return {{&pairs_(0, panel), 1, kPanelWidth<float>}, &units_(0, panel), count};
  }

  /// Sets out[i + k · stride] to the inner product of row i of a panel with factor k, or adds that.
  /// Rows from `rows` on may be left out.
  template <bool Adds>
  void multiply(Index panel, const FixedFactors& factors, float* out, Index stride,
                Index rows = kPanelWidth<float>) const {
    constexpr Index kLanes = simd::kLanes<float>;
    const int* const pairs = &pairs_(0, panel);
    const float* const units = &units_(0, panel);
    const Index depth = this->depth();
    for_each_tile<kTilePackets>(0, (rows - 1) / kLanes + 1, [&](Index packet, auto wide) {
      for_each_tile<6>(0, factors.count, [&](Index first, auto size) {
        const Index row = packet * kLanes;
        const auto use = [to = out + first * stride + row, stride, own = units + row,
                          other = factors.units + first](int k, Index at, Ints sum) {
          const Floats product = __builtin_convertvector(sum, Floats) * simd::load(own + at);
          float* const place = to + k * stride + at;
          simd::store(place, Adds ? product * other[k] + simd::load(place) : product * other[k]);
        };
        multiply_tile<decltype(size)::value, decltype(wide)::value, int>(
            pairs + row, kPanelWidth<float>, depth,
            {&factors.pairs(first, 0), factors.pairs.row_stride, factors.pairs.column_stride}, use);
      });
    });
  }

  /// Sets the columns of a strip at `out` to the inner products of its samples with the factors.
  UNNORM_LAZY void multiply(const FixedFactors& factors, float* out) const {
    for (Index p = 0; p < panels(); ++p)
      multiply<false>(p, factors, out + p * kPanelWidth<float>, kStripRows);
  }

 private:
  Index depth() const {
    return (length_ + 1) / 2;
  }

  Index length_ = 0;
  Eigen::MatrixXi pairs_;
  Eigen::MatrixXf units_;
};

}  // namespace unnorm::detail
