// Distances between wide rows from 16-bit integers, which take a quarter of the time of doubles.
// Each comes as an interval that holds the true distance, so a search can settle the few close
// calls exactly.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "unnorm/cluster/ranking.hpp"
#include "unnorm/core/large_pages.hpp"

namespace unnorm::detail {

/// From this many columns on, the inner products outweigh the cost of their intervals.
inline constexpr Index kWideColumns = 48;

/// A row x as unit · integers =: x̂. By the triangle inequality, a distance from x is within `slack`
/// of that from x̂.
struct Rounding {
  /// A share of ‖x̂‖² + ‖ŷ‖² that covers the float arithmetic of ‖x̂‖² − 2 x̂·ŷ + ‖ŷ‖².
  static constexpr float kError = 0x1p-20F;

  float unit = 0;
  float square = 0x1p124F;  ///< (1 − kError) ‖x̂‖². The default stands for no row.
  float slack = 0;

  /// A lower bound on the distance to another row, from a rounded square.
  float lower(float rounded_square, float other_slack) const {
    return std::sqrt(std::max(rounded_square, 0.F)) - slack - other_slack;
  }

  /// An upper bound on it.
  float upper(float rounded_square, const Rounding& other) const {
    const float error = 3 * kError * (square + other.square);
    return std::sqrt(std::max(rounded_square + error, 0.F)) + slack + other.slack;
  }
};

/// Rows of 16-bit integers, each contiguous and in a unit of its own.
class RoundedRows {
 public:
  RoundedRows() = default;

  /// Room for so many rows.
  UNNORM_LAZY RoundedRows(Index rows, Index columns)
      : depth_((columns + 1) / 2), roundings_(static_cast<std::size_t>(rows)) {
    allocate_in_large_pages(pairs_, (depth_ + kLanes - 1) / kLanes * kLanes, rows);
  }

  /// The pairs of integers in a row.
  Index depth() const { return depth_; }
  const int* pairs(Index row) const { return &pairs_(0, row); }
  const Rounding& rounding(Index row) const { return roundings_[row]; }

  /// Sets a row to x, which should be measured from the middle of the data.
  UNNORM_LAZY void set(Index row, const Eigen::ArrayXd& x) {
    // At this length the entries fit 16 bits, and the inner products 32.
    constexpr double kIntegerLength = 30000;
    constexpr Index kStrip = 64;
    pairs_.col(row).setZero();
    const double length = x.matrix().norm();
    roundings_[row] = {0, 0, 0x1p120F};
    if (!(length < 0x1p60)) return;
    const auto unit = static_cast<float>(std::max(length / kIntegerLength, 0x1p-60));
    double square = 0;
    double error = 0;
    for (Index first = 0; first < x.size(); first += kStrip) {
      const Index count = std::min(kStrip, x.size() - first);
      Eigen::Array<double, kStrip, 1> scaled = Eigen::Array<double, kStrip, 1>::Zero();
      scaled.head(count) = x.segment(first, count) * (1 / static_cast<double>(unit));
      const Eigen::Array<double, kStrip, 1> whole = scaled.rint();
      square += whole.square().sum();
      error += (scaled - whole).square().sum();
      std::int16_t narrow[kStrip];
      for (Index i = 0; i < kStrip; ++i) narrow[i] = static_cast<std::int16_t>(whole[i]);
      std::memcpy(&pairs_(first / 2, row), narrow, sizeof(int) * ((count + 1) / 2));
    }
    roundings_[row] = {unit, static_cast<float>((1 - Rounding::kError) * square * unit * unit),
                       static_cast<float>(std::sqrt(error) * unit + Rounding::kError * length)};
  }

  /// The rounded square of a row and a row of `others`: at most ‖x̂ − ŷ‖², and nearly that.
  float square(Index row, const RoundedRows& others, Index other) const {
    Ints sum = {};
    for (Index j = 0; j < depth_; j += kLanes) {
      sum = multiply_add(simd::load(pairs(row) + j), simd::load(others.pairs(other) + j), sum);
    }
    const Rounding& x = rounding(row);
    const Rounding& y = others.rounding(other);
    return x.square + y.square - 2 * x.unit * y.unit * static_cast<float>(simd::sum(sum));
  }

 private:
  static constexpr Index kLanes = simd::kLanes<int>;

  Index depth_ = 0;
  Eigen::MatrixXi pairs_;
  std::vector<Rounding> roundings_;
};

/// Rounded rows in tiles that hold each pair of variables contiguously, so that SIMD runs across
/// them. The rows on the other side of a product can then lie anywhere.
class RoundedTiles {
 public:
  static constexpr Index kRows = 16;

  RoundedTiles() = default;

  /// Room for so many rows like these.
  UNNORM_LAZY RoundedTiles(Index rows, const RoundedRows& like)
      : pairs_(Eigen::MatrixXi::Zero(kRows * like.depth(), (rows + kRows - 1) / kRows)),
        units_(Eigen::VectorXf::Zero(kRows * pairs_.cols())),
        squares_(Eigen::VectorXf::Constant(units_.size(), Rounding{}.square)),
        slacks_(units_) {}

  Index tiles() const { return pairs_.cols(); }
  Rounding rounding(Index place) const { return {units_[place], squares_[place], slacks_[place]}; }
  const Eigen::VectorXf& squares() const { return squares_; }
  const Eigen::VectorXf& slacks() const { return slacks_; }

  /// Copies a row to a place.
  void set(Index place, const RoundedRows& rows, Index row) {
    int* out = &pairs_(place % kRows, place / kRows);
    for (Index j = 0; j < rows.depth(); ++j) out[j * kRows] = rows.pairs(row)[j];
    units_[place] = rows.rounding(row).unit;
    squares_[place] = rows.rounding(row).square;
    slacks_[place] = rows.rounding(row).slack;
  }

  /// Sets out(p, i) to the rounded square of the row chosen[i] and place p of the tiles in
  /// [first, last). `out` grows as needed.
  UNNORM_LAZY void measure(const RoundedRows& rows, std::span<const Index> chosen, Index first,
                           Index last, Eigen::MatrixXf& out) const {
    const Index places = (last - first) * kRows;
    if (out.rows() < places || out.cols() < std::ssize(chosen)) {
      out.resize(std::max(out.rows(), places), std::max(out.cols(), std::ssize(chosen)));
    }
    for (Index tile = first; tile < last; ++tile) {
      for_each_tile<10 / kPackets>(0, std::ssize(chosen), [&](Index i, auto size) {
        measure_tile<size>(rows, &chosen[i], tile, &out((tile - first) * kRows, i), out.rows());
      });
    }
  }

 private:
  static constexpr Index kLanes = simd::kLanes<int>;
  static constexpr int kPackets = kRows / kLanes;

  template <int Size>
  [[gnu::noinline]] void measure_tile(const RoundedRows& rows, const Index* chosen, Index tile,
                                      float* out, Index stride) const {
    const int* sources[Size];
    Ints sums[Size][kPackets] = {};
#pragma GCC unroll 16
    for (int i = 0; i < Size; ++i) sources[i] = rows.pairs(chosen[i]);
    const int* pairs = &pairs_(0, tile);
    const Index depth = rows.depth();
    Index j = 0;
    do {
      Ints own[kPackets];
#pragma GCC unroll 4
      for (int p = 0; p < kPackets; ++p) own[p] = simd::load_once(pairs + j * kRows + p * kLanes);
#pragma GCC unroll 16
      for (int i = 0; i < Size; ++i) {
        const Ints factor = simd::broadcast(sources[i][j]);
#pragma GCC unroll 4
        for (int p = 0; p < kPackets; ++p) sums[i][p] = multiply_add(own[p], factor, sums[i][p]);
      }
    } while (++j < depth);
#pragma GCC unroll 16
    for (int i = 0; i < Size; ++i) {
      const Rounding x = rows.rounding(chosen[i]);
#pragma GCC unroll 4
      for (int p = 0; p < kPackets; ++p) {
        const Index place = tile * kRows + p * kLanes;
        const Floats units = 2 * x.unit * simd::load(&units_[place]);
        simd::store(out + i * stride + p * kLanes,
                    x.square + simd::load(&squares_[place]) -
                        units * __builtin_convertvector(sums[i][p], Floats));
      }
    }
  }

  Eigen::MatrixXi pairs_;
  Eigen::VectorXf units_;
  Eigen::VectorXf squares_;
  Eigen::VectorXf slacks_;
};

}  // namespace unnorm::detail
