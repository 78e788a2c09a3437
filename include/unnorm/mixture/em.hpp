// Expectation–maximisation for a mixture of Gaussians with full covariances. One pass over the rows
// finds each component's responsibility for each row, and sums the moments that those weight.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "unnorm/core/progress.hpp"
#include "unnorm/linalg/cross_products.hpp"
#include "unnorm/noise/gaussian_mixture.hpp"

namespace unnorm::detail {

/// Weighted rows in blocks. Padding repeats the last row, with weight 0.
struct WeightedRows {
  Index count = 0;
  double total_weight = 0;
  std::vector<Block<double>> blocks;
  std::vector<Column<double>> weights;
  Index columns = 0;
  Ranks ranks{};  ///< Those that hold further rows, whose weight `total_weight` then includes.

  /// From entry(row, column) and weight(row).
  template <class Entry, class Weight>
  WeightedRows(Index rows, Index width, const Entry& entry, const Weight& weight)
      : count(rows),
        blocks(block_count(rows), Block<double>(kBlockRows, width)),
        weights(block_count(rows), Column<double>::Zero()),
        columns(width) {
    for (Index i = 0; i < std::ssize(blocks) * kBlockRows; ++i) {
      for (Index j = 0; j < columns; ++j) {
        blocks[i / kBlockRows](i % kBlockRows, j) = entry(std::min(i, rows - 1), j);
      }
      if (i < rows) total_weight += weights[i / kBlockRows][i % kBlockRows] = weight(i);
    }
  }

  /// A copy of some rows, of which there must be one at least.
  UNNORM_LAZY WeightedRows subset(const std::vector<Index>& chosen) const {
    return {std::ssize(chosen), cols(), [&](Index i, Index j) { return (*this)(chosen[i], j); },
            [&](Index i) { return weight(chosen[i]); }};
  }

  Index cols() const { return columns; }
  double operator()(Index row, Index j) const {
    return blocks[row / kBlockRows](row % kBlockRows, j);
  }
  double weight(Index row) const { return weights[row / kBlockRows][row % kBlockRows]; }
};

/// A mixture, and how EM came to it.
struct EmState {
  GaussianMixtureNoise<double> mixture;
  double log_likelihood = -kInfinity<>;  ///< Σ w ln p(x).
  Status status = Status::iteration_limit;
  int iterations = 0;
};

/// The Bayesian information criterion, −2 ln L + parameters · ln n: smaller is better.
inline double mixture_bic(const EmState& state, double samples) {
  const Index d = state.mixture.dimension();
  const Index parameters = state.mixture.size() * ((d + 1) * (d + 2) / 2) - 1;
  return -2 * state.log_likelihood + static_cast<double>(parameters) * std::log(samples);
}

/// EM on one set of rows, which must outlive it. A component that loses all its rows is dropped.
class Em {
 public:
  using Mixture = GaussianMixtureNoise<double>;

  /// `floor` is added to the diagonal of every covariance. With `isolates_outliers`, a few remote
  /// rows may have a component to themselves.
  Em(const WeightedRows& rows, Eigen::VectorXd floor, int threads, bool isolates_outliers = false)
      : rows_(rows),
        floor_(std::move(floor)),
        threads_(threads),
        isolates_outliers_(isolates_outliers) {}

  const WeightedRows& rows() const { return rows_; }
  const Eigen::VectorXd& floor() const { return floor_; }
  bool isolates_outliers() const { return isolates_outliers_; }

  /// The mixture whose k components are the groups of rows with each label.
  UNNORM_LAZY Mixture from_labels(const std::vector<int>& labels, Index k) const {
    // Any member of a group is close enough to its mean to take moments about.
    std::vector<Eigen::VectorXd> origins(k, Eigen::VectorXd::Zero(rows_.cols()));
    for (Index i = 0; i < rows_.count; ++i) {
      for (Index j = 0; j < rows_.cols(); ++j) origins[labels[i]][j] = rows_(i, j);
    }
    const auto indicators = [&](Index b, Block<double>& shares) {
      shares.setZero(kBlockRows, k);
      for (Index i = 0; i < rows_in_block(rows_.count, b); ++i) {
        shares(i, labels[b * kBlockRows + i]) = 1;
      }
      return 0.0;
    };
    return maximize(origins, indicators).mixture;
  }

  /// The one Gaussian that fits all rows.
  UNNORM_LAZY EmState single() const {
    return run(from_labels(std::vector<int>(rows_.count), 1), 0, 0);
  }

  /// Steps until one gains at most `tolerance` in mean log-likelihood.
  UNNORM_LAZY EmState run(Mixture start, int max_iterations, double tolerance,
                          const ProgressCallback& progress = {}) const {
    EmState state{std::move(start)};
    for (;; ++state.iterations) {
      EmState next = step(state.mixture);
      const double gain = (next.log_likelihood - state.log_likelihood) / rows_.total_weight;
      state.log_likelihood = next.log_likelihood;
      if (gain <= tolerance) state.status = Status::converged;
      const double loss = -state.log_likelihood / rows_.total_weight;
      if (progress && !progress({"EM", state.iterations, loss})) state.status = Status::cancelled;
      if (state.status != Status::iteration_limit || state.iterations >= max_iterations) break;
      state.mixture = std::move(next.mixture);
    }
    return state;
  }

 private:
  /// Sets the responsibility of each component for each row of a block, and returns its
  /// log-likelihood.
  using Shares = std::function<double(Index block, Block<double>& shares)>;

  /// The next mixture, with the log-likelihood of this one.
  UNNORM_LAZY EmState step(const Mixture& mixture) const {
    std::vector<Eigen::VectorXd> origins;
    for (const auto& component : mixture.components()) origins.push_back(component.mean());
    return maximize(origins, [&](Index b, Block<double>& shares) {
      Column<double> log_densities;
      mixture.responsibilities(rows_.blocks[b], shares, log_densities);
      return (log_densities * rows_.weights[b]).sum();
    });
  }

  /// The M step. Moments are taken about a point near each mean, so that nothing cancels.
  UNNORM_LAZY EmState maximize(const std::vector<Eigen::VectorXd>& origins,
                               const Shares& find_shares) const {
    const Index d = rows_.cols();
    const Index k = std::ssize(origins);
    const Index stride = (d + 1) * (d + 1);
    PerThread<std::pair<Block<double>, Block<double>>> scratch(threads_);
    const auto add_block = [&](Index b, int thread, Totals& totals) {
      auto& [shares, terms] = scratch.get(thread);
      totals[k * stride] += find_shares(b, shares);
      terms.resize(Eigen::NoChange, d + 1);
      for (Index c = 0; c < k; ++c) {
        // The cross products of √r (x − origin, 1) hold all three moments. Shares too small to
        // change any of them are cut, as their products would be subnormal and slow.
        const auto cut = [](auto r, auto w) { return r > 1e-30 ? r * w : decltype(r){}; };
        simd::transform(&terms(0, d), cut, &shares(0, c), rows_.weights[b].data());
        terms.col(d) = terms.col(d).cwiseSqrt();
        for (Index j = 0; j < d; ++j) {
          const auto term = [at = origins[c][j]](auto x, auto root) { return (x - at) * root; };
          simd::transform(&terms(0, j), term, &rows_.blocks[b](0, j), &terms(0, d));
        }
        add_upper_products(terms, &totals[c * stride]);
      }
    };
    Eigen::VectorXd sums = parallel_sum(std::ssize(rows_.blocks), k * stride + 1, threads_,
                                        add_block, 1 + 512 / (k * (d + 2)));
    rows_.ranks.reduce(sums);
    std::vector<double> weights;
    std::vector<GaussianNoise<double>> components;
    for (Index c = 0; c < k; ++c) {
      const double weight = sums[(c + 1) * stride - 1];
      if (!(weight > 1e-14 * rows_.total_weight)) continue;
      weights.push_back(weight);
      components.push_back(from_moments(origins[c], &sums[c * stride], weight));
    }
    return {{Eigen::Map<Eigen::VectorXd>(weights.data(), std::ssize(weights)), components},
            sums[k * stride]};
  }

  UNNORM_LAZY GaussianNoise<double> from_moments(Eigen::VectorXd mean, const double* sums,
                                                 double weight) const {
    constexpr double kRounding = 1e-12;  // keeps a singular covariance positive, whatever the floor
    const Index d = mean.size();
    const auto moment = [&](Index i, Index j) { return sums[j * (d + 1) + i] / weight; };
    Eigen::MatrixXd covariance(d, d);
    for (Index j = 0; j < d; ++j) {
      for (Index i = 0; i <= j; ++i) {
        covariance(i, j) = covariance(j, i) = moment(i, j) - moment(i, d) * moment(j, d);
      }
      covariance(j, j) += floor_[j] + kRounding * moment(j, j);
      mean[j] += moment(j, d);
    }
    return {mean, covariance};
  }

  const WeightedRows& rows_;
  Eigen::VectorXd floor_;
  int threads_;
  bool isolates_outliers_;
};

}  // namespace unnorm::detail
