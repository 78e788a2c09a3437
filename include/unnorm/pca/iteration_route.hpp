// A few components of a large matrix, by a block iteration on its covariance or its Gram matrix,
// whichever is smaller.
#pragma once

#include <optional>

#include "unnorm/core/random.hpp"
#include "unnorm/pca/gram_route.hpp"
#include "unnorm/pca/krylov.hpp"

namespace unnorm::detail {

/// The directions in each step: a few more than wanted, and a whole number of the kernels' tiles.
inline Index iteration_width(Index components) {
  return (components + 9) / 6 * 6;
}

/// How many steps over the data cost as much as forming its square of `size` rows. For each entry,
/// the square takes `size` operations, and a step takes 4 for each direction and about 40 to read.
inline double steps_to_form_square(Index size, Index width) {
  return static_cast<double>(size) / static_cast<double>(4 * width + 40);
}

/// The products of the iteration. They come from the data, until it converges so slowly (as in a
/// flat spectrum) that forming the square once is cheaper.
class SquareProducts {
 public:
  SquareProducts(CentredData& data, const PcaOptions& options) : data_(data), options_(options) {}

  UNNORM_LAZY Eigen::MatrixXd operator()(const Eigen::MatrixXd& directions) {
    return square_.size() > 0 ? product(square_, directions, options_.threads)
                              : data_.square_times(directions);
  }

  /// Takes note of the error after a step, and of how many directions the next will have.
  UNNORM_LAZY void observe(int step, double error, Index width) {
    constexpr int kWarmUp = 5;  // until then the rate says little
    const double rate = std::log(std::exchange(error_, error) / error);
    if (step < kWarmUp || square_.size() > 0 || data_.cols() > kMaxSquareSize / 2) return;
    const double budget = steps_to_form_square(data_.cols(), width);
    const double to_go = std::log(error / std::max(options_.tolerance, 1e-15));
    if (to_go > 2 * budget * rate || step > 2 * budget) square_ = data_.square();
  }

 private:
  CentredData& data_;
  const PcaOptions& options_;
  Eigen::MatrixXd square_;
  double error_ = 1;
};

/// Iterates until the wanted pairs have converged, and records in `outcome` how that went.
UNNORM_LAZY RitzPairs iterate_to_eigenpairs(CentredData& data, const PcaOptions& options,
                                            Spectrum& outcome) {
  constexpr double kRounding = 64 * std::numeric_limits<double>::epsilon();
  const Index width = std::min(data.cols(), iteration_width(options.components));
  KrylovSpace space(data.cols(), width, options.threads);
  SquareProducts multiply(data, options);
  Eigen::MatrixXd directions(data.cols(), width);
  Random(options.seed, "pca start").fill_normal(directions);
  directions = space.new_part(std::move(directions));
  while (true) {
    RitzPairs pairs = space.extend(directions, multiply(directions));
    ++outcome.iterations;
    double error = 0;
    Index open = 0;
    for (Index k = 0; k < pairs.residuals.cols(); ++k) {
      const double residual = pairs.residuals.col(k).norm();
      const double value = std::max(pairs.values[k], kRounding * pairs.values[0]);
      if (residual <= options.tolerance * value + kRounding * pairs.values[0]) continue;
      if (k < options.components) error = std::max(error, residual / value);
      pairs.residuals.col(open++) = pairs.residuals.col(k);
    }
    const bool go_on =
        !options.progress || options.progress({"iterating", outcome.iterations, error});
    if (error == 0) return pairs;
    if (!go_on || outcome.iterations >= options.max_iterations) {
      outcome.status = go_on ? Status::iteration_limit : Status::cancelled;
      return pairs;
    }
    directions = space.new_part(pairs.residuals.leftCols(open));
    if (directions.cols() == 0) return pairs;  // the residuals were rounding
    multiply.observe(outcome.iterations, error, directions.cols());
  }
}

/// The rank, if the subspace of these Ritz values holds all the variance, down to well below that
/// of the smallest column.
UNNORM_LAZY std::optional<Index> exhausted_rank(const PcaColumns& columns,
                                                const Eigen::VectorXd& values) {
  const double floor = columns.floor(columns.total());
  const double missing = columns.total() - values.sum();
  if (missing > floor * static_cast<double>(columns.max_rank)) return std::nullopt;
  if (columns.smallest_variance() < 100 * floor) return std::nullopt;
  return columns.count_nonzero(values);
}

/// PCA by block Lanczos, or nothing if the wanted variances are too small to resolve.
UNNORM_LAZY std::optional<Spectrum> iteration_route(const DataView& x, const PcaColumns& columns,
                                                    const PcaOptions& options) {
  const bool wide = x.cols() > x.rows() && !x.part().is_spread();
  CentredData data(x, columns, wide, options.threads);
  Spectrum result{.route = PcaRoute::iteration};
  const RitzPairs pairs = iterate_to_eigenpairs(data, options, result);
  const std::optional<Index> rank = exhausted_rank(columns, pairs.values);
  result.rank = rank.value_or(columns.max_rank);
  result.rank_is_exact = rank.has_value();

  Index count = std::min(options.components, result.rank);
  if (result.status == Status::converged && !columns.resolves(pairs.values, count)) {
    return std::nullopt;
  }
  count = std::min(count, columns.count_nonzero(pairs.values));
  const Eigen::MatrixXd vectors = pairs.vectors.leftCols(count);
  result.axes = wide ? axes_from_scores(data, vectors, pairs.values)
                     : Axes{vectors, pairs.values.head(count).cwiseSqrt()};
  return result;
}

}  // namespace unnorm::detail
