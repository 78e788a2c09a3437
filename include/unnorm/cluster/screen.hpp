// Finds nearest centres quickly from the expanded form ‖x‖² − 2 x·c + ‖c‖², in low precision, with
// a bound on its error that says which rows it has settled for certain.
#pragma once

#include <cmath>

#include "unnorm/cluster/points.hpp"
#include "unnorm/cluster/ranking.hpp"
#include "unnorm/core/floating_point.hpp"

namespace unnorm::detail {

/// Rows to be screened, as floats measured from the middle of the data, and what was found.
struct ScreenPanel {
  explicit ScreenPanel(Index columns) : x(Panels<float>::Zero(kPanelRows, columns + 1)) {}

  Panels<float> x;  ///< With a last column of zeros, to pair an odd variable with.
  Panels<int> pairs;
  PanelColumn<int> label;
  /// A lower bound on how much farther every other centre is. Unless positive, `label` is a guess.
  PanelColumn<float> margin;
};

/// The numbers that a screen multiplies.
enum class Precision { int16, float32 };

/// The centres, laid out for screening.
class Screen {
 public:
  /// Takes new centres, for this precision or a higher one.
  template <Real Scalar>
  void set(const Centers& centers, const Vector<Scalar>& middle, Precision lowest) {
    slopes_.resize(centers.rows(), centers.cols());
    offsets_.resize(centers.cols());
    double largest = 0;
    for (Index c = 0; c < centers.cols(); ++c) {
      double square = 0;
      for (Index j = 0; j < centers.rows(); ++j) {
        const double coordinate = std::clamp(centers(j, c) - middle[j], -0x1p60, 0x1p60);
        slopes_(j, c) = static_cast<float>(-2 * coordinate);
        square += coordinate * coordinate;
      }
      largest = std::max(largest, square);
      offsets_[c] = static_cast<float>(std::min(square, kLargestSquare));
    }
    // Beyond 2²⁰ variables, rounding errors could add up to more than the distances.
    usable_ = largest < kLargestSquare && centers.rows() < (1 << 20);
    if (usable_ && lowest == Precision::int16) quantize_slopes(2 * std::sqrt(largest));
  }

  /// Sets the labels and margins of a panel.
  UNNORM_LAZY void run(ScreenPanel& panel, Precision precision) const {
    if (!usable_) {
      panel.label.setZero();
      panel.margin.setZero();
      return;
    }
    PanelColumn<float> squares = PanelColumn<float>::Zero();
    for (Index j = 0; j < slopes_.rows(); ++j) squares += panel.x.col(j).square();

    // Rounding the inputs and the sums to float changes a squared distance D² by at most
    // (d + 5) u (‖x‖ + ‖c‖)², with u = 2⁻²⁴. As ‖c‖ ≤ ‖x‖ + D, that is within
    // (d + 5) u (6 ‖x‖² + 3 D²). The surplus covers the arithmetic below.
    const float error = static_cast<float>(slopes_.rows() + 12) * 0x1p-24F * 3.5F;
    PanelColumn<float> error_bounds = 2 * error * squares + 0x1p-100F;
    Ranking rankings[kPanelRows / kLanes];
    if (precision == Precision::int16) {
      rank_in_int16(panel, squares, error_bounds, rankings);
    } else {
      rank_centers(panel.x, /*units, not read*/ squares, slopes_, offsets_, rankings);
    }
    PanelColumn<float> upper;
    PanelColumn<float> lower;
    for (Index i = 0; i < kPanelRows; i += kLanes) {
      const Ranking& ranking = rankings[i / kLanes];
      const Floats square = simd::load(&squares[i]);
      const Floats error_bound = simd::load(&error_bounds[i]);
      simd::store(&upper[i],
                  simd::max(ranking.best + square + error_bound, error_bound) * (1 + 2 * error));
      simd::store(&lower[i],
                  simd::max(ranking.second + square - error_bound, Floats{}) * (1 - error));
      simd::store(&panel.label[i], ranking.label);
    }
    panel.margin = lower.sqrt() - upper.sqrt();
  }

 private:
  static constexpr Index kLanes = simd::kLanes<float>;
  static constexpr double kLargestSquare = 0x1p118;
  /// Vectors are scaled to at most this length before rounding, so that their entries fit 16 bits
  /// and their inner products 32.
  static constexpr float kIntegerLength = 30000;

  /// Rounds two packets to the nearest integers, and puts those side by side in each lane.
  static Ints pair_up(Floats low, Floats high) {
    return Ints((simd::nearest_whole(low).low_bits & 0xffff) | simd::nearest_whole(high).low_bits
                                                                   << 16);
  }

  void quantize_slopes(double longest) {
    slope_unit_ = static_cast<float>(longest / kIntegerLength) + 0x1p-50F;
    slope_pairs_.setZero((slopes_.rows() + 1) / 2, slopes_.cols());
    for (Index c = 0; c < slopes_.cols(); ++c) {
      for (Index j = 0; j < slopes_.rows(); ++j) {
        const auto whole = static_cast<int>(std::rint(slopes_(j, c) / slope_unit_));
        slope_pairs_(j / 2, c) |= (whole & 0xffff) << (j % 2 * 16);
      }
    }
  }

  UNNORM_LAZY void rank_in_int16(ScreenPanel& panel, const PanelColumn<float>& squares,
                                 PanelColumn<float>& error_bounds, Ranking* rankings) const {
    PanelColumn<float> units = (squares + 0x1p-80F).sqrt() / kIntegerLength;
    const PanelColumn<float> factors = units.inverse();
    panel.pairs.resize(Eigen::NoChange, slope_pairs_.rows());
    for (Index j = 0; j < panel.pairs.cols(); ++j) {
      for (Index i = 0; i < kPanelRows; i += kLanes) {
        const Floats factor = simd::load(&factors[i]);
        simd::store(&panel.pairs(i, j), pair_up(factor * simd::load(&panel.x(i, 2 * j)),
                                                factor * simd::load(&panel.x(i, 2 * j + 1))));
      }
    }
    // Rounding moves each of two vectors of length L by at most √d / 2, and so their inner product
    // by little more than L √d.
    units *= slope_unit_;
    error_bounds += units * (1.1F * kIntegerLength * std::sqrt(static_cast<float>(slopes_.rows())));
    rank_centers(panel.pairs, units, slope_pairs_, offsets_, rankings);
  }

  bool usable_ = false;
  Eigen::VectorXf offsets_;  // ‖c‖²
  Eigen::MatrixXf slopes_;   // −2 c
  Eigen::MatrixXi slope_pairs_;
  float slope_unit_ = 0;
};

}  // namespace unnorm::detail
