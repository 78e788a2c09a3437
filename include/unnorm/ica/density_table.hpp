// Normalises a SourceDensity, and evaluates it on blocks.
#pragma once

#include <algorithm>

#include "unnorm/ica/source_density.hpp"

namespace unnorm::detail {

/// The log-density of u, rather than of s, at a knot.
inline double log_warped_density(const SourceDensity& density, Index knot) {
  return density.log_values[knot] + std::abs(density.grid.warped(knot)) +
         std::log(density.grid.scale);
}

/// The probability of each cell. The last entry, which begins no cell, is 0.
inline Column<double> cell_masses(const SourceDensity& density) {
  Column<double> masses = Column<double>::Zero();
  for (Index k = 0; k + 1 < KnotGrid::kKnots; ++k) {
    const double left = log_warped_density(density, k);
    const double right = log_warped_density(density, k + 1);
    const double drop = std::max(std::abs(right - left), 1e-9);
    const bool is_tail = k == 0 || k + 2 == KnotGrid::kKnots;
    masses[k] = density.grid.step * std::exp(std::max(left, right)) *
                (is_tail ? 1 : -std::expm1(-drop)) / drop;
  }
  return masses;
}

/// The density with these logarithms at the knots, up to a constant. Its tails are made to fall at
/// least like |s|⁻⁴, so that it has a variance.
UNNORM_LAZY SourceDensity normalised_density(const KnotGrid& grid,
                                             const Column<double>& log_values) {
  constexpr Index kLast = KnotGrid::kKnots - 1;
  SourceDensity density{grid, log_values - log_values.maxCoeff()};
  Eigen::VectorXd& values = density.log_values;
  values[0] = std::min(values[0], values[1] - 4 * grid.step);
  values[kLast] = std::min(values[kLast], values[kLast - 1] - 4 * grid.step);
  values.array() -= std::log(cell_masses(density).sum());
  return density;
}

/// The density of factor · s + shift.
UNNORM_LAZY SourceDensity transformed(SourceDensity density, double factor, double shift) {
  density.grid.centre = factor * density.grid.centre + shift;
  density.grid.scale *= std::abs(factor);
  density.log_values.array() -= std::log(std::abs(factor));
  if (factor < 0) {
    density.grid.origin = KnotGrid::kKnots - 1 - density.grid.origin;
    density.log_values.reverseInPlace();
  }
  return density;
}

/// A SourceDensity, laid out to evaluate a column at a time.
template <Real Scalar>
class DensityTable {
 public:
  explicit DensityTable(const SourceDensity& density) : grid_(density.grid) {
    for (Index k = 0; k + 1 < KnotGrid::kKnots; ++k) {
      cells_[k] = {static_cast<Scalar>(density.log_values[k]),
                   static_cast<Scalar>(density.log_values[k + 1] - density.log_values[k])};
    }
  }

  /// Adds ln p(s + shift) to `sum` for a column of values s, and writes its derivative to `slopes`,
  /// which may be `values`.
  void add_log_density(const Scalar* values, Scalar shift, Column<Scalar>& sum,
                       Scalar* slopes) const {
    // Only the lookup is scalar, so it has a loop of its own between two vector loops.
    Column<Scalar> fractions;
    typename Format<Scalar>::Bits knots[kBlockRows];
    for (Index i = 0; i < kBlockRows; i += simd::kLanes<Scalar>) {
      simd::Packet<Scalar> derivative;
      const auto position = grid_.position(simd::load(values + i) + shift, derivative);
      const auto cell = KnotGrid::cell(position);
      simd::store(&fractions[i], position - cell.value);
      simd::store(knots + i, cell.low_bits % KnotGrid::kKnots);
      simd::store(slopes + i, derivative);
    }
    Cell found[kBlockRows];
#pragma GCC unroll 8
    for (Index i = 0; i < kBlockRows; ++i) found[i] = cells_[knots[i]];
    combine(found, fractions.data(), sum.data(), slopes);
  }

 private:
  struct Cell {
    Scalar value;
    Scalar rise;
  };

  static void combine(const Cell* __restrict found, const Scalar* __restrict fractions,
                      Scalar* __restrict sum, Scalar* __restrict slopes) {
    for (Index i = 0; i < kBlockRows; ++i) {
      sum[i] += found[i].value + fractions[i] * found[i].rise;
      slopes[i] *= found[i].rise;
    }
  }

  KnotGrid grid_;
  Cell cells_[KnotGrid::kKnots] = {};
};

}  // namespace unnorm::detail
