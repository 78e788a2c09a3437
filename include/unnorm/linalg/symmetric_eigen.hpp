// All eigenvalues of a symmetric matrix, and then as many eigenvectors as they call for. The matrix
// is reduced to tridiagonal form, which QL steps diagonalise. Their rotations are recorded, and
// applied only to the wanted vectors. Eigen's solver finds all or none, on one thread.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/linalg/axes.hpp"
#include "unnorm/linalg/tridiagonal.hpp"

namespace unnorm::detail {

/// A rotation of two neighbouring coordinates.
struct PlaneRotation {
  double cosine;
  double sine;
};

/// The rotations of one step. Rotation i turns the coordinates `top` + i and `top` + i + 1.
struct RotationSweep {
  Index top;
  std::vector<PlaneRotation> rotations;

  /// Applies them to the vector in each row. The column between two rotations stays in registers.
  void apply(VectorPanel& panel) const {
    double* column = &panel(0, top);
    simd::Packet<double> carried[kVectorPackets];
    for_each_packet([&](Index p, Index row) { carried[p] = simd::load(column + row); });
    for (const PlaneRotation turn : rotations) {
      for_each_packet([&](Index p, Index row) {
        const auto next = simd::load(column + kPanelVectors + row);
        simd::store(column + row, turn.cosine * carried[p] + turn.sine * next);
        carried[p] = turn.cosine * next - turn.sine * carried[p];
      });
      column += kPanelVectors;
    }
    for_each_packet([&](Index p, Index row) { simd::store(column + row, carried[p]); });
  }
};

/// One implicitly shifted QL step on rows `top` to `bottom` of a tridiagonal matrix with entries of
/// about 1 (Bowdler, Martin, Reinsch and Wilkinson, 1968). off[i] joins rows i and i + 1.
inline RotationSweep ql_step(Eigen::VectorXd& diagonal, Eigen::VectorXd& off, Index top,
                             Index bottom) {
  RotationSweep sweep{top, std::vector<PlaneRotation>(static_cast<std::size_t>(bottom - top))};
  const double slope = (diagonal[top + 1] - diagonal[top]) / (2 * off[top]);
  const double shift =
      diagonal[top] - off[top] / (slope + std::copysign(std::sqrt(slope * slope + 1), slope));
  double lead = diagonal[bottom] - shift;
  double cosine = 1;
  double sine = 1;
  double moved = 0;
  for (Index i = bottom - 1; i >= top; --i) {
    const double bulge = sine * off[i];
    const double coupling = cosine * off[i];
    const double radius = std::sqrt(bulge * bulge + lead * lead);
    off[i + 1] = radius;
    sine = radius > 0 ? bulge / radius : 0;
    cosine = radius > 0 ? lead / radius : 1;
    const double below = diagonal[i + 1] - moved;
    const double mixed = (diagonal[i] - below) * sine + 2 * cosine * coupling;
    moved = sine * mixed;
    diagonal[i + 1] = below + moved;
    lead = cosine * mixed - coupling;
    sweep.rotations[i - top] = {cosine, sine};
  }
  diagonal[top] -= moved;
  off[top] = lead;
  off[bottom] = 0;
  return sweep;
}

/// Replaces `diagonal` by the eigenvalues, and returns the rotations whose product holds the
/// vectors.
inline std::vector<RotationSweep> diagonalize(Eigen::VectorXd& diagonal, Eigen::VectorXd off) {
  constexpr int kMaxSteps = 60;  // convergence is cubic, and takes about two
  constexpr double kNegligible = std::numeric_limits<double>::epsilon() / 2;
  const Index size = diagonal.size();
  std::vector<RotationSweep> sweeps;
  for (Index top = 0; top < size; ++top) {
    for (int step = 0; step < kMaxSteps; ++step) {
      Index bottom = top;
      while (bottom + 1 < size && std::abs(off[bottom]) > kNegligible) ++bottom;
      if (bottom == top) break;
      sweeps.push_back(ql_step(diagonal, off, top, bottom));
    }
  }
  return sweeps;
}

/// The eigenvalues and leading eigenvectors. Errors are a few ε times the largest eigenvalue.
class SymmetricEigen {
 public:
  /// Reads the lower triangle of a positive semidefinite matrix.
  UNNORM_LAZY SymmetricEigen(Eigen::MatrixXd matrix, int threads)
      : threads_(threads),
        unit_(unit_near(matrix.diagonal().cwiseAbs().maxCoeff())),
        reduction_(std::move(matrix), unit_, threads) {
    Eigen::VectorXd diagonal = reduction_.diagonal();
    const Index size = diagonal.size();
    sweeps_ = diagonalize(diagonal, reduction_.off_diagonal());
    std::ranges::reverse(sweeps_);  // the order in which they act on a vector
    order_ = falling_order(diagonal);
    values_.resize(size);
    for (Index k = 0; k < size; ++k) values_[k] = diagonal[order_[k]] * unit_;
  }

  /// The eigenvalues, largest first.
  const Eigen::VectorXd& values() const { return values_; }

  /// The eigenvectors of the first `count`, a column each.
  UNNORM_LAZY Eigen::MatrixXd vectors(Index count) const {
    const Index size = values_.size();
    Eigen::MatrixXd result(size, count);
    parallel_for((count + kPanelVectors - 1) / kPanelVectors, threads_, [&](Index number, int) {
      const Index first = number * kPanelVectors;
      const Index width = std::min(kPanelVectors, count - first);
      VectorPanel panel = VectorPanel::Zero(kPanelVectors, size);
      for (Index k = 0; k < width; ++k) panel(k, order_[first + k]) = 1;
      for (const RotationSweep& sweep : sweeps_) sweep.apply(panel);
      reduction_.reflect(panel);
      for (Index k = 0; k < width; ++k) result.col(first + k) = panel.row(k);
    });
    return result;
  }

 private:
  int threads_;
  double unit_;
  Tridiagonal reduction_;
  std::vector<RotationSweep> sweeps_;
  std::vector<Index> order_;
  Eigen::VectorXd values_;
};

}  // namespace unnorm::detail
