// Householder's reduction of a symmetric matrix to tridiagonal form. Its time goes into reading the
// matrix, so one pass both applies a reflection and forms the product that the next one needs.
#pragma once

#include <bit>
#include <cmath>
#include <utility>

#include "unnorm/core/parallel.hpp"
#include "unnorm/core/simd.hpp"

namespace unnorm::detail {

/// Several vectors, one in each row, so that SIMD runs across vectors.
inline constexpr Index kVectorPackets = 4;
inline constexpr Index kPanelVectors = kVectorPackets * simd::kLanes<double>;
using VectorPanel = Eigen::Matrix<double, kPanelVectors, Eigen::Dynamic>;

/// Calls visit(number, first row) for each packet of a column of such a panel.
template <class Visit>
[[gnu::always_inline]] inline void for_each_packet(const Visit& visit) {
#pragma GCC unroll 4
  for (Index p = 0; p < kVectorPackets; ++p) visit(p, p * simd::kLanes<double>);
}

/// A = Q T Qᵀ, where Q is the product of a reflection I − h u uᵀ for each column.
class Tridiagonal {
 public:
  /// Reduces the lower triangle of `matrix` / `unit`, whose largest entries must be about 1.
  UNNORM_LAZY Tridiagonal(Eigen::MatrixXd matrix, double unit, int threads) {
    const Index size = matrix.rows();
    const Index padded = (size + kPadding - 1) / kPadding * kPadding;
    a_.setZero(padded, padded);
    for (Index j = 0; j < size; ++j) {
      a_.col(j).segment(j, size - j) = matrix.col(j).tail(size - j) / unit;
    }
    matrix.resize(0, 0);
    diagonal_ = off_ = strengths_ = Eigen::VectorXd::Zero(size);

    // The update A −= v wᵀ + w vᵀ, which is the previous reflection, is still to be made.
    Eigen::VectorXd v = Eigen::VectorXd::Zero(padded);
    Eigen::VectorXd w = v;
    for (Index j = 0; j < size; ++j) {
      a_.col(j) -= v * w[j] + w * v[j];
      diagonal_[j] = a_(j, j);
      a_(j, j) = v[j] = w[j] = 0;
      if (j + 1 == size) break;
      choose_reflection(j);
      w = strengths_[j] * update_and_multiply(j, v, w, threads);
      w.head(j + 1).setZero();
      v = a_.col(j);
      w -= strengths_[j] / 2 * w.dot(v) * v;
    }
  }

  /// The diagonal of T.
  const Eigen::VectorXd& diagonal() const { return diagonal_; }
  /// Entry i joins rows i and i + 1 of T. The last is 0.
  const Eigen::VectorXd& off_diagonal() const { return off_; }

  /// Multiplies the vector in each row of `panel` by Q.
  void reflect(VectorPanel& panel) const {
    const Index size = diagonal_.size();
    simd::Packet<double> along[kVectorPackets] = {};
    // One pass reflects in column j, and forms the products with column j − 1.
    for (Index j = size - 1; j >= 0; --j) {
      const Index next = std::max<Index>(j - 1, 0);
      simd::Packet<double> sums[kVectorPackets] = {};
      for (Index i = j; i < size; ++i) {
        const double u = a_(i, j);
        const double next_u = a_(i, next);
        double* const column = &panel(0, i);
        for_each_packet([&](Index p, Index row) {
          const auto entries = simd::load(column + row) - u * along[p];
          simd::store(column + row, entries);
          sums[p] += next_u * entries;
        });
      }
      for_each_packet([&](Index p, Index) { along[p] = strengths_[next] * sums[p]; });
    }
  }

 private:
  static constexpr Index kLanes = simd::kLanes<double>;
  static constexpr Index kGroup = 4;  // columns that share each load of a vector
  static constexpr Index kPadding = std::max(kLanes, kGroup);
  static constexpr double kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7};

  /// Replaces column j by the u that clears it from row j + 2 on, scaled to start with 1.
  UNNORM_LAZY void choose_reflection(Index j) {
    constexpr double kNegligibleSquare = 1e-60;  // far below ε², and far above underflow
    const double head = std::exchange(a_(j + 1, j), 0);
    const double square = a_.col(j).squaredNorm();
    off_[j] = head;
    if (square > kNegligibleSquare) {
      off_[j] = -std::copysign(std::sqrt(head * head + square), head);
      strengths_[j] = (off_[j] - head) / off_[j];
      a_.col(j) /= head - off_[j];
    }
    a_(j + 1, j) = 1;
  }

  /// Updates the columns after j, and returns their product with column j.
  UNNORM_LAZY Eigen::VectorXd update_and_multiply(Index j, const Eigen::VectorXd& v,
                                                  const Eigen::VectorXd& w, int threads) {
    constexpr Index kColumnsWorthAThread = 500;  // with fewer, waking it costs more
    const Index shares =
        static_cast<Index>(std::bit_floor<std::size_t>(1 + (a_.cols() - j) / kColumnsWorthAThread));
    const Eigen::VectorXd u = a_.col(j);
    return parallel_sum(shares, a_.rows(), threads, [&](Index share, int, Totals& product) {
      for (Index group = (j + 1) / kGroup + share; group < a_.cols() / kGroup; group += shares) {
        pass_over_group(group * kGroup, v.data(), w.data(), u.data(), product.data());
      }
    });
  }

  /// Columns that are done stay as they are, since their entries of v, w and u are 0.
  void pass_over_group(Index first, const double* v, const double* w, const double* u,
                       double* product) {
    using Packet = simd::Packet<double>;
    double* const columns = &a_(0, first);
    const Index rows = a_.rows();
    Packet vs[kGroup], ws[kGroup], us[kGroup];
    Packet dots[kGroup] = {};
#pragma GCC unroll 4
    for (Index c = 0; c < kGroup; ++c) {
      vs[c] = simd::broadcast(v[first + c]);
      ws[c] = simd::broadcast(w[first + c]);
      us[c] = simd::broadcast(u[first + c]);
    }
    const auto pass = [&](Index row, auto crosses_diagonal) {
      const Packet v_row = simd::load(v + row);
      const Packet w_row = simd::load(w + row);
      const Packet u_row = simd::load(u + row);
      Packet sum = simd::load(product + row);
#pragma GCC unroll 4
      for (Index c = 0; c < kGroup; ++c) {
        Packet entries = simd::load(columns + c * rows + row) - v_row * ws[c] - w_row * vs[c];
        if constexpr (crosses_diagonal) {
          const Packet positions = simd::load(kLaneNumbers);
          entries = positions < static_cast<double>(first + c - row) ? Packet{} : entries;
        }
        simd::store(columns + c * rows + row, entries);
        dots[c] += entries * u_row;
        sum += entries * us[c];
      }
      simd::store(product + row, sum);
    };
    Index row = first / kLanes * kLanes;
    for (; row < first + kGroup; row += kLanes) pass(row, std::true_type{});
    for (; row < rows; row += kLanes) pass(row, std::false_type{});
#pragma GCC unroll 4
    for (Index c = 0; c < kGroup; ++c) {
      // The diagonal has counted in both its row and its column.
      product[first + c] += simd::sum(dots[c]) - a_(first + c, first + c) * u[first + c];
    }
  }

  Eigen::MatrixXd a_;  // 0 above the diagonal, and u in each column that is done
  Eigen::VectorXd diagonal_;
  Eigen::VectorXd off_;
  Eigen::VectorXd strengths_;  // h
};

}  // namespace unnorm::detail
