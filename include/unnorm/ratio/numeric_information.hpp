// The mutual information of numeric columns: the divergence of pairs (x, y) from pairs whose y
// belongs to another row.
#pragma once

#include <algorithm>
#include <utility>

#include "unnorm/ratio/default_fitter.hpp"
#include "unnorm/ratio/neighbor_information.hpp"

namespace unnorm::detail {

/// The information between the first `left` columns and the others, were they Gaussian.
UNNORM_LAZY double gaussian_information(const Eigen::MatrixXd& x, Index left) {
  Eigen::MatrixXd correlation = moments(x, 1).correlation();
  correlation.diagonal().array() += 1e-9;  // for constant and dependent columns
  const auto volume = [&](Index first, Index count) {
    return Cholesky(correlation.block(first, first, count, count)).log_determinant();
  };
  return (volume(0, left) + volume(left, x.cols() - left) - volume(0, x.cols())) / 2;
}

/// Rows with the same first `kept` columns, and the others from another row of the same fold. A
/// small sample is paired up several times over. Rows `stride` apart are not copies of each other.
UNNORM_LAZY Eigen::MatrixXd mismatched(const Eigen::MatrixXd& pairs, Index kept, Index stride) {
  const Index copies = std::clamp<Index>(50'000 / pairs.rows(), 1, 8);
  const Index moved = pairs.cols() - kept;
  Eigen::MatrixXd result(copies * pairs.rows(), pairs.cols());
  for (Index f = 0; f < kFolds; ++f) {
    const Fold fold(pairs.rows(), f);
    for (Index k = 0; k < copies * fold.size; ++k) {
      const Index own = k / copies;
      const Index shifts = std::max<Index>(fold.size - 2 * stride + 1, 1);
      const Index other = (own + stride + k % copies * stride % shifts) % fold.size;
      result.row(copies * fold.first + k) << pairs.row(fold.first + own).head(kept),
          pairs.row(fold.first + other).tail(moved);
    }
  }
  return result;
}

/// With few rows the two Gaussians of a ratio are shrunk so far that it understates the
/// information. This is their information without bias, from the mean log-determinant of a Wishart
/// matrix. It is 0 if chance explains it, if a column is not Gaussian, or if there are many rows.
UNNORM_LAZY double small_sample_information(const Check& check, const TwoSamples& samples,
                                            Index x_columns, int threads) {
  constexpr double kNearlyGaussian = 0.06;  // a misfit just above that of a uniform column
  const Index rows = samples.fewer_rows();
  if (rows >= rows_for_mixture(samples.p.cols())) return 0;
  const CommonFrame frame(check, samples, /*warp=*/false, threads);
  Index left = 0;
  for (Index k = 0; k < frame.size(); ++k) {
    const double misfit = normal_misfit(ColumnProfile(samples.p, frame.column(k)));
    if (samples.discrete[frame.column(k)] || misfit > kNearlyGaussian + 4.0 / rows) return 0;
    if (frame.column(k) < x_columns) ++left;
  }
  if (left == 0 || left == frame.size()) return 0;
  double bias = 0;
  double variance = 0;  // if X and Y are independent
  for (Index k = 0; k < frame.size() - left; ++k) {
    const auto alone = static_cast<double>(rows - k - 2);  // ψ(m / 2) is about ln (m − 1) / 2
    const double given_x = alone - static_cast<double>(left);
    bias += std::log(alone / given_x) / 2;
    variance += (1 / given_x - 1 / alone) / 2;
  }
  const double found = gaussian_information(frame(samples.p), left) - bias;
  return found > 3 * std::sqrt(variance) ? found : 0;
}

/// The rows of `pairs`, which are in the order of `sample`, against mismatched ones.
UNNORM_LAZY TwoSamples matched_and_mismatched(const Eigen::MatrixXd& pairs, Index left,
                                              const ShuffledSample& sample, int threads) {
  TwoSamples samples(pairs, mismatched(pairs, left, sample.longest), sample.epsilon, threads);
  samples.p_repeats = sample.repeats;
  samples.q_repeats = sample.repeats * static_cast<double>(samples.q.rows()) / pairs.rows();
  samples.p_name = "the rows of [X Y]";
  samples.q_name = "mismatched rows";
  std::fill_n(samples.mixing.begin(), left, Mixing::keep);
  return samples;
}

/// A strong dependence of few columns may have finer detail than the ratio model follows, such as a
/// thin curve or tight clusters. This returns the estimate of nearest neighbours if it is clearly
/// above `found`, or clearly below although the rows resolve all detail, and otherwise `found`.
UNNORM_LAZY double checked_by_neighbors(double found, const ShuffledSample& sample,
                                        const Indices& columns, Index left, int threads) {
  constexpr double kStrong = 1.5;  // nats; below it the ratio model has the smaller error
  constexpr Index kFewColumns = 4;
  if (found < kStrong || std::ssize(columns) > kFewColumns) return found;
  const Eigen::MatrixXd z = standardized(submatrix(sample.x, sample.originals, columns));
  for (Index j = 0; j < z.cols(); ++j) {
    if (Codes(z, {j}).singleton_share() < 0.5) return found;  // ties would pass for close rows
  }
  const Eigen::MatrixXd x = z.leftCols(left);
  const Eigen::MatrixXd y = z.rightCols(z.cols() - left);
  const Estimate fine = neighbor_information(x, y, kNeighbors, threads);
  if (fine.mean > found + 3 * fine.error) return fine.mean;
  if (fine.mean > found - 6 * fine.error || z.rows() <= 2 * kNeighbors) return found;
  // Where detail is unresolved, twice the neighbours find up to ln 2 less. Where it is resolved,
  // the bias is at most a few times that loss.
  const double loss = fine.mean - neighbor_information(x, y, 2 * kNeighbors, threads).mean;
  return loss < std::min(3 * fine.error, (found - fine.mean) / 8) ? fine.mean : found;
}

/// The information between two lists of columns of a sample.
UNNORM_LAZY double numeric_information(const Check& check, const ShuffledSample& sample,
                                       const Indices& of_x, const Indices& of_y,
                                       const DensityRatioOptions& options) {
  if (of_x.empty() || of_y.empty()) return 0;
  const Index left = std::ssize(of_x);
  const Indices columns = joined(of_x, of_y);
  Eigen::MatrixXd pairs = with_light_tails(columns_of(sample.x, columns), options.threads);
  // All columns get normal scores if that makes the dependence more linear in the first rows.
  const Eigen::MatrixXd first = pairs.topRows(std::min<Index>(pairs.rows(), 5000));
  if (gaussian_information(normal_scores(first), left) >
      1.01 * gaussian_information(first, left) + 0.01) {
    pairs = normal_scores(std::move(pairs), options.threads);
  }
  TwoSamples samples = matched_and_mismatched(pairs, left, sample, options.threads);
  const double least = small_sample_information(check, samples, left, options.threads);
  const DensityRatioFit fit =
      fit_default_bridges(check, std::move(samples), /*warp=*/false, options);
  return checked_by_neighbors(std::max(least, fit.divergence), sample, columns, left,
                              options.threads);
}

}  // namespace unnorm::detail
