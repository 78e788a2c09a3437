// Exact sums over chains and narrow grids. A pass from the last variable to the first gives ln Z,
// and each variable's distribution given those before it. Moments and draws follow from those.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "unnorm/core/random.hpp"

namespace unnorm::test {

/// Draws positions with chances in proportion to some weights.
class Lottery {
 public:
  explicit Lottery(const Eigen::VectorXd& weights) : totals_(weights.begin(), weights.end()) {
    for (std::size_t k = 1; k < totals_.size(); ++k) totals_[k] += totals_[k - 1];
  }

  Index draw(Random& random) const {
    const double ticket = random.uniform() * totals_.back();
    return std::lower_bound(totals_.begin(), totals_.end(), ticket) - totals_.begin();
  }

 private:
  std::vector<double> totals_;
};

/// A chain whose weight is Πᵢ sites(xᵢ, i) · Πᵢ links[i](xᵢ, xᵢ₊₁). A single link serves all pairs.
class ChainTransfer {
 public:
  ChainTransfer(Eigen::MatrixXd sites, std::vector<Eigen::MatrixXd> links)
      : links_(std::move(links)), onward_(std::move(sites)) {
    for (Index i = onward_.cols() - 1; i >= 0; --i) {
      if (i + 1 < onward_.cols()) onward_.col(i).array() *= (link(i) * onward(i + 1)).array();
      const double total = onward_.col(i).sum();
      onward_.col(i) /= total;
      log_partition_ += std::log(total);
    }
  }

  double log_partition() const { return log_partition_; }

  /// The distribution that xᵢ would have if the chain began with it.
  Eigen::VectorXd onward(Index i) const { return onward_.col(i); }

  /// The distribution of xᵢ₊₁ for each xᵢ in a row.
  Eigen::MatrixXd transition(Index i) const {
    Eigen::MatrixXd chances = link(i) * onward(i + 1).asDiagonal();
    const Eigen::ArrayXd totals = chances.rowwise().sum();
    chances.array().colwise() /= totals;
    return chances;
  }

  /// Returns the distribution of each xᵢ in a column, and calls visit(i, that of xᵢ and xᵢ₊₁).
  template <class Visit>
  Eigen::MatrixXd marginals(Visit visit) const {
    Eigen::MatrixXd chances = onward_;
    for (Index i = 0; i + 1 < chances.cols(); ++i) {
      const Eigen::MatrixXd pair = chances.col(i).asDiagonal() * transition(i);
      chances.col(i + 1) = pair.colwise().sum();
      visit(i, pair);
    }
    return chances;
  }

  /// A chain of states 0, 1, … in each row.
  Eigen::MatrixXd draw(Index rows, Random& random) const {
    Eigen::MatrixXd x(rows, onward_.cols());
    const Lottery first(onward(0));
    for (double& state : x.col(0)) state = first.draw(random);
    for (Index i = 0; i + 1 < x.cols(); ++i) {
      const Eigen::MatrixXd chances = transition(i);
      std::vector<Lottery> next;
      next.reserve(chances.rows());
      for (Index state = 0; state < chances.rows(); ++state) next.emplace_back(chances.row(state));
      for (Index row = 0; row < rows; ++row) {
        x(row, i + 1) = next[static_cast<Index>(x(row, i))].draw(random);
      }
    }
    return x;
  }

 private:
  const Eigen::MatrixXd& link(Index i) const { return links_[links_.size() == 1 ? 0 : i]; }

  std::vector<Eigen::MatrixXd> links_;
  Eigen::MatrixXd onward_;
  double log_partition_ = 0;
};

/// Spins of ±1 on a grid with open borders, numbered line by line. Spins are added one at a time,
/// and bit c of a state is the latest spin of column c, so that each costs 2^width operations.
class GridTransfer {
 public:
  /// `terms` has a column for each spin: its field, its coupling with the spin to its left, and
  /// that with the spin above it. Couplings across the border must be 0.
  GridTransfer(Index width, const Eigen::Matrix3Xd& terms)
      : width_(width), chance_of_plus_(Index{1} << width, terms.cols()) {
    Eigen::VectorXd later = Eigen::VectorXd::Ones(states());
    Eigen::VectorXd now(states());
    for (Index k = terms.cols() - 1; k >= 0; --k) {
      std::array<double, 4> plus{};
      std::array<double, 4> minus{};
      for (Index n = 0; n < 4; ++n) {
        plus[n] = std::exp(terms(0, k) + terms(1, k) * spin(n & 1) + terms(2, k) * spin(n & 2));
        minus[n] = 1 / plus[n];
      }
      const Index own = bit(k);
      for (Index state = 0; state < states(); ++state) {
        const Index n = neighbors(state, own);
        const double up = plus[n] * later[state | own];
        now[state] = up + minus[n] * later[state & ~own];
        chance_of_plus_(state, k) = up / now[state];
      }
      log_partition_ += std::log(now[0]);
      later = now / now[0];
    }
  }

  double log_partition() const { return log_partition_; }

  /// The derivative of ln Z by each of the terms.
  Eigen::Matrix3Xd moments() const {
    Eigen::Matrix3Xd means(3, chance_of_plus_.cols());
    Eigen::VectorXd chances = Eigen::VectorXd::Unit(states(), 0);
    Eigen::VectorXd next(states());
    for (Index k = 0; k < means.cols(); ++k) {
      const Index own = bit(k);
      std::array<double, 4> lead{};  // of +1 over −1, for each pair of neighbours
      next.setZero();
      for (Index state = 0; state < states(); ++state) {
        const double up = chances[state] * chance_of_plus_(state, k);
        next[state | own] += up;
        next[state & ~own] += chances[state] - up;
        lead[neighbors(state, own)] += 2 * up - chances[state];
      }
      means(0, k) = lead[3] + lead[2] + lead[1] + lead[0];
      means(1, k) = lead[3] - lead[2] + lead[1] - lead[0];
      means(2, k) = lead[3] + lead[2] - lead[1] - lead[0];
      chances.swap(next);
    }
    return means;
  }

  /// A grid in each row.
  Eigen::MatrixXd draw(Index rows, Random& random) const {
    Eigen::MatrixXd x(rows, chance_of_plus_.cols());
    std::vector<Index> state(rows);
    for (Index k = 0; k < x.cols(); ++k) {
      const Index own = bit(k);
      for (Index row = 0; row < rows; ++row) {
        const bool up = random.uniform() < chance_of_plus_(state[row], k);
        state[row] = up ? state[row] | own : state[row] & ~own;
        x(row, k) = up ? 1 : -1;
      }
    }
    return x;
  }

 private:
  static double spin(Index bits) { return bits != 0 ? 1 : -1; }

  /// 1 if the spin to the left is +1, plus 2 if the spin above is.
  static Index neighbors(Index state, Index own) {
    return ((state & own / 2) != 0 ? 1 : 0) + ((state & own) != 0 ? 2 : 0);
  }

  Index states() const { return chance_of_plus_.rows(); }
  Index bit(Index k) const { return Index{1} << k % width_; }

  Index width_;
  Eigen::MatrixXd chance_of_plus_;  ///< For each state in a row, and each spin in a column.
  double log_partition_ = 0;
};

}  // namespace unnorm::test
