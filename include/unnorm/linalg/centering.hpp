// The shift and scale that bring each column near 0 ± 1, so that products of the data neither
// cancel nor overflow.
#pragma once

#include <cmath>

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/floating_point.hpp"
#include "unnorm/core/random.hpp"

namespace unnorm::detail {

/// With these, |x − shift| / unit is at most about 4 throughout each column.
struct Centering {
  /// The mean, to rounding. It is exact for a constant column, and not finite if the column is not.
  Eigen::VectorXd shift{};
  /// A power of two, by which scaling is exact. A constant column has the smallest.
  Eigen::VectorXd unit{};
};

/// A power of two near `size`, and one whose inverse is a normal number too.
inline double unit_near(double size) {
  return std::ldexp(1.0, size > 0 ? std::clamp(std::ilogb(size), -1022, 1022) : -1022);
}

/// Reads the data, which must not be empty, once.
UNNORM_LAZY Centering centering(const DataView& x, int threads) {
  constexpr Index kWindow = 128;  // columns in cache at once
  const Index d = x.cols();
  const Index windows = (d + kWindow - 1) / kWindow;
  const Index chunks = std::clamp<Index>(x.blocks() / 16, 1, 64);
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(d, chunks);
  Eigen::MatrixXd reaches = sums;
  PerThread<Block<double>> blocks(threads);
  parallel_for(chunks * windows, threads, [&](Index item, int thread) {
    const Index chunk = item / windows;
    const Index first = item % windows * kWindow;
    const DataView part = x.middle_cols(first, std::min(kWindow, d - first));
    Block<double>& block = blocks.get(thread);
    for (Index b = x.blocks() * chunk / chunks; b < x.blocks() * (chunk + 1) / chunks; ++b) {
      part.load(b, block);
      for (Index j = 0; j < part.cols(); ++j) {
        Column<double> halves = 0.5 * block.col(j).array() - 0.5 * part(0, j);  // cannot overflow
        halves.tail(kBlockRows - rows_in_block(x.rows(), b)).setZero();
        sums(first + j, chunk) += halves.sum();
        reaches(first + j, chunk) = std::max(reaches(first + j, chunk), halves.abs().maxCoeff());
      }
    }
  });
  Centering result{Eigen::VectorXd(d), Eigen::VectorXd(d)};
  for (Index j = 0; j < d; ++j) {
    result.shift[j] = x(0, j) + sums.row(j).sum() / static_cast<double>(x.rows()) * 2;
    result.unit[j] = unit_near(2 * reaches.row(j).maxCoeff());
  }
  return result;
}

/// The centering of a few rows from all over the data, which may or may not suit the rest.
/// A column that is 0 in all of them gets the unit `of_zeros`.
UNNORM_LAZY Centering guessed_centering(const DataView& x, double of_zeros) {
  constexpr Index kRows = 64;  // the mean is then off by about an eighth of a deviation
  Centering guess =
      centering(x.gather<double>(Random(0, "centering").subsample(x.rows(), kRows)), 1);
  for (Index j = 0; j < x.cols(); ++j) {
    // In a column that seems constant, any other value must show in the squares.
    if (guess.unit[j] != unit_near(0)) continue;
    guess.unit[j] = guess.shift[j] == 0 ? of_zeros : unit_near(std::abs(guess.shift[j]));
  }
  return guess;
}

/// Copies a block of (x − shift) · scale, with zeros for padding, so that it adds nothing to a sum.
template <Real Scalar>
void load_padded_with_zeros(const DataView& x, Index block, const Eigen::VectorXd& shift,
                            const Eigen::VectorXd& scale, Block<Scalar>& out) {
  x.load(block, out, shift, scale);
  out.bottomRows(kBlockRows - rows_in_block(x.rows(), block)).setZero();
}

}  // namespace unnorm::detail
