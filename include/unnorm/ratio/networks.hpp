// Networks that learn what a first estimate of a log-ratio has missed.
//
// Each is trained with another fold held out, which stops it and measures its gain. Their mean is
// kept only if those gains together are beyond chance.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>
#include <vector>

#include "unnorm/core/map_blocks.hpp"
#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/model/perceptron.hpp"
#include "unnorm/ratio/options.hpp"
#include "unnorm/ratio/scaling.hpp"
#include "unnorm/ratio/side_training.hpp"

namespace unnorm::detail {

/// Perceptrons whose mean f is such that offset + f estimates the log-ratio of two samples.
class ResidualNetworks {
 public:
  /// The samples have their rows in random order, and `offset` gives a Column for a Block.
  template <class Offset>
  ResidualNetworks(const Eigen::MatrixXd& p, const Eigen::MatrixXd& q, const Offset& offset,
                   double distinct_rows, const DensityRatioOptions& options, Monitor& monitor)
      : ResidualNetworks(pooled(p, q), distinct_rows) {
    // A gain of t nats on held-out rows has a chance of at most e⁻ᵗ if there is nothing to learn,
    // and each network gains a little by stopping at its best moment.
    constexpr double kLeastEvidence = 4;
    constexpr double kEvidenceOfStopping = 0.5;
    constexpr Index kFirstFolds = 2;      // if these gain nothing, the others are not trained
    constexpr double kManyRows = 10'000;  // these need no further folds to average over
    constexpr double kCertain = 100;  // a logit beyond which nothing changes, and floats are safe
    const auto side = [&](const DataView& x) -> ContrastSide<float> {
      const auto shown = [this](const Block<double>& z) { return inputs(z); };
      const auto offsets = map_blocks<Eigen::VectorXd, double>(x, 1, options.threads, offset);
      return {map_blocks<RowMajorMatrix<float>, double>(x, 2 * x.cols(), options.threads, shown),
              offsets.cwiseMax(-kCertain).cwiseMin(kCertain)};
    };
    const ContrastSide<float> p_side = side(p);
    const ContrastSide<float> q_side = side(q);
    std::atomic<bool> cancelled = false;  // only the caller's thread may use the monitor
    double evidence = 0;
    const auto train_folds = [&](Index first, Index last) {
      std::vector<Minimum> found(last - first);
      parallel_for(last - first, options.threads, [&](Index k, int thread) {
        const auto goes_on = [&](const Progress& now) {
          if (thread == 0 && !monitor.report(now)) cancelled = true;
          return !cancelled;
        };
        const std::uint64_t seed = Random(options.seed, "bridge network", first + k).bits();
        found[k] = train_between<float>(perceptron(seed), p_side, q_side,
                                        {first + k, distinct_rows, seed, goes_on});
      });
      const double rows = TrainingPlan{.distinct_rows = distinct_rows}.held_out_rows();
      for (const auto& [parameters, summary] : found) {
        evidence += (summary.initial_loss - summary.loss) * rows - kEvidenceOfStopping;
        networks_.push_back({perceptron(0), parameters});
        if (!summary.converged()) status_ = summary.status;
      }
    };
    train_folds(0, kFirstFolds);
    if (evidence > 0 && distinct_rows < kManyRows) train_folds(kFirstFolds, kFolds);
    if (evidence < kLeastEvidence) networks_.clear();
  }

  /// Whether the held-out rows showed no gain.
  bool empty() const { return networks_.empty(); }

  /// The status of a network that did not converge, if there is one.
  Status status() const { return status_; }

  /// f of each sample.
  UNNORM_LAZY Column<double> operator()(const Block<double>& z) const {
    const Block<double> shown = inputs(z);
    Column<double> sum = Column<double>::Zero();
    for (const ModelTerm<float>& network : networks_) sum += network(shown);
    return sum / static_cast<double>(networks_.size());
  }

 private:
  template <class>
  friend struct Fields;
  ResidualNetworks() = default;

  /// Enough rows of both samples for a covariance. Every row weighs the same: whitening shortens
  /// those that weigh more, held out or not, and a network would tell the samples apart by that.
  UNNORM_LAZY static Eigen::MatrixXd pooled(const Eigen::MatrixXd& p, const Eigen::MatrixXd& q) {
    const Index total = p.rows() + q.rows();
    Eigen::MatrixXd both(std::min(total, 8192 + 32 * p.cols()), p.cols());
    const Index of_p = both.rows() * p.rows() / total;
    both << p.topRows(of_p), q.topRows(both.rows() - of_p);
    return both;
  }

  /// Whitens by Cholesky's factor. Unlike principal axes it leaves uncorrelated columns as they
  /// are, and a network learns faster along the columns.
  UNNORM_LAZY ResidualNetworks(const Eigen::MatrixXd& both, double distinct_rows) : scaler_(both) {
    const Moments found = moments(scaler_(both), 1);
    mean_ = found.mean;
    Eigen::MatrixXd covariance = found.covariance();
    covariance.diagonal().array() += 1e-12;  // rounding must not make it singular
    whiten_ = covariance.diagonal().cwiseSqrt().cwiseInverse().asDiagonal();
    // Waymarks repeat rows, which then weigh more. That shows unless there are many.
    if (distinct_rows < std::pow(static_cast<double>(both.cols()), 1.5)) return;
    if (const Cholesky root(covariance); root.succeeded()) whiten_ = root.inverse_lower();
  }

  UNNORM_LAZY Perceptron<float> perceptron(std::uint64_t seed) const {
    return Perceptron<float>(2 * mean_.size(), {.hidden = {64, 32}, .seed = seed});
  }

  /// Each whitened coordinate, and its size. From the coordinates alone a network is slow to find
  /// even effects, such as two modes or a changed spread.
  UNNORM_LAZY Block<double> inputs(const Block<double>& z) const {
    constexpr double kMeanSize = 0.8;  // of a standard normal number, whose size varies by 2/3
    Block<double> white;
    multiply(Block<double>(scaler_(z).rowwise() - mean_.transpose()), whiten_, white);
    for (Index i = 0; i < white.size(); ++i) white(i) = compress_tails(white(i), 3);
    Block<double> both(kBlockRows, 2 * z.cols());
    both << white, 1.5 * (white.array().abs() - kMeanSize).matrix();
    return both;
  }

  RobustScaler scaler_;
  Eigen::VectorXd mean_;
  Eigen::MatrixXd whiten_;
  std::vector<ModelTerm<float>> networks_;
  Status status_ = Status::converged;
};

}  // namespace unnorm::detail
