// Runs islands on a schedule until they give what was asked. Their mean weights are independent,
// unbiased estimates of Z, so their scatter gives its error, and that of their means shows how many
// independent draws they are worth. If they disagree, or a run back from the model disagrees with
// them, the schedule is slowed down. If that does not help, no number is returned.
#pragma once

#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "unnorm/mcmc/population.hpp"
#include "unnorm/mcmc/return_check.hpp"

namespace unnorm::detail {

/// The target and the options must outlive it.
template <Real Scalar>
class Islands {
 public:
  /// `known` has points where the model should have mass.
  Islands(const Check& check, const Target<Scalar>& target, Block<Scalar> known,
          const AnnealingOptions& options)
      : check_(check),
        target_(target),
        known_(std::move(known)),
        options_(options),
        monitor_(options.progress),
        schedule_(check, target, options.seed) {
    for (Index j = 0; j < target.dimension(); ++j) {
      squashings_.emplace_back(schedule_.end().col(j).template cast<double>());
    }
  }

  Population<Scalar> run() {
    constexpr int kAttempts = 4;
    std::string fault = "the way to the model is too long";
    for (; attempt_ < kAttempts && schedule_.rounds() <= AnnealingSchedule<Scalar>::kMostRounds;
         ++attempt_) {
      fault = try_schedule();
      if (fault.empty()) {
        for (Island& island : islands_) population_.islands.push_back(std::move(island.points));
        return std::move(population_);
      }
      schedule_.slow_down(4);
    }
    check_.fail(Cause::not_mixed, "the chains have not mixed: ", fault,
                ". The model may have a first-order transition, heavy tails, or narrow modes that "
                "no gradual ",
                "cooling finds; fit_pseudolikelihood needs no draws");
  }

 private:
  /// The fewest islands, whose scatter is then known to 18%.
  static constexpr Index kLeastIslands = 16;

  struct Island {
    double log_partition = -kInfinity<>;
    double log_at_first = -kInfinity<>;  // at the schedule's first knot
    Eigen::VectorXd means;               // of each squashed variable
    Eigen::VectorXd squares;
    Matrix<Scalar> points;
  };

  /// Returns what is wrong, or nothing.
  std::string try_schedule() {
    // A schedule aims at an eighth of these: the variance of an island's weight, and the number of
    // chains that are worth one draw.
    constexpr double kMostVariance = 0.25;
    constexpr double kMostChainsPerDraw = 100;
    islands_.clear();
    const Index least =
        std::max(kLeastIslands, block_count(std::max(options_.chains, options_.draws)));
    for (Index count = kLeastIslands; count > std::ssize(islands_);
         count = std::max(least, needed())) {
      const bool first = islands_.empty();
      add_islands(count);
      summarize();
      if (population_.cancelled) return {};
      const double variance = std::pow(population_.log_partition_error, 2) * count;
      if (!(variance <= kMostVariance && log_spread() <= 2 * std::sqrt(kMostVariance))) {
        return text("independent runs differ in ln Z by about ", log_spread());
      }
      if (population_.effective_size * kMostChainsPerDraw <
          static_cast<double>(count * kBlockRows)) {
        return "independent runs end in different places";
      }
      if (first) check_digits();
      if (!first || !options_.checked) continue;
      const double gap =
          ReturnCheck<Scalar>(target_, schedule_, options_.seed + attempt_, options_.threads)
              .unexplained_gap({known_, ends_[0], ends_[1]}, population_.log_partition,
                               log_sum_exp(logs(&Island::log_at_first)) - std::log(count),
                               log_spread());
      if (gap > 0) {
        return text("ln Z is higher by ", gap, " on the way back than on the way there");
      }
    }
    return {};
  }

  /// The number of islands that the present ones show to be enough, for the same again if it is.
  Index needed() const {
    constexpr double kAffordable = 2e10;  // moves of one variable, which take a minute or so
    const auto count = static_cast<double>(islands_.size());
    const double work = kBlockRows * schedule_.rounds() * static_cast<double>(target_.dimension());
    const double for_error =
        std::min(count * std::pow(population_.log_partition_error / options_.tolerance, 2),
                 kAffordable / work);
    const double for_draws =
        count * static_cast<double>(options_.draws) / population_.effective_size;
    const double wanted = std::max(for_error, for_draws);
    // An estimate from few islands is rough, so their number at most triples before the next.
    return wanted <= count ? std::ssize(islands_) : std::lround(std::min(3 * count, wanted + 2));
  }

  void add_islands(Index count) {
    const Index kept =
        options_.chains > 0 ? kBlockRows : std::min(kBlockRows, 4 + 4 * options_.draws / count);
    for (Island& island : islands_) {
      island.points.conservativeResize(std::min(kept, island.points.rows()), Eigen::NoChange);
    }
    const Index at_once = std::max<Index>(kLeastIslands, 8 * thread_count(options_.threads));
    for (Index done = std::ssize(islands_); done < count; done = std::ssize(islands_)) {
      islands_.resize(std::min(count, done + at_once));
      parallel_for(std::ssize(islands_) - done, options_.threads,
                   [&](Index k, int) { islands_[done + k] = anneal_island(done + k, kept); });
      const Progress now{"annealing", static_cast<int>(islands_.size()),
                         -islands_.back().log_partition};
      population_.cancelled = !monitor_.report(now);
      if (population_.cancelled) return;
    }
  }

  Island anneal_island(Index index, Index kept) {
    Chains<Scalar> chains(target_, Random(options_.seed + attempt_, "island", index));
    Island island;
    island.log_at_first = schedule_.run(chains);
    island.log_partition = chains.log_mean_weight();
    const Block<Scalar>& x = chains.position.x;
    if (index < std::ssize(ends_)) ends_[index] = x;
    std::vector<Index> order(kBlockRows);
    std::iota(order.begin(), order.end(), 0);
    chains.random.shuffle(order);
    island.means.resize(x.cols());
    island.squares.resize(x.cols());
    island.points.resize(kept, x.cols());
    for (Index j = 0; j < x.cols(); ++j) {
      const Column<double> squashed = squashings_[j](x.col(j).template cast<double>());
      island.means[j] = squashed.mean();
      island.squares[j] = squashed.square().mean();
      for (Index i = 0; i < kept; ++i) island.points(i, j) = x(order[i], j);
    }
    return island;
  }

  void summarize() {
    constexpr double kLeastVariance = 0.01;  // a variable that hardly varies shows nothing
    const auto count = static_cast<double>(islands_.size());
    Eigen::VectorXd& weights = population_.weights = logs(&Island::log_partition);
    const double log_sum = log_sum_exp(weights);
    for (double& weight : weights) weight = std::exp(weight - log_sum);
    population_.log_partition = log_sum - std::log(count);
    population_.log_partition_error =
        std::sqrt((weights.array() - 1 / count).square().sum() * count / (count - 1));
    Eigen::VectorXd mean = Eigen::VectorXd::Zero(target_.dimension());
    Eigen::VectorXd square = mean;
    Eigen::VectorXd of_mean = mean;
    for (Index b = 0; const Island& island : islands_) {
      mean += weights[b] * island.means;
      square += weights[b++] * island.squares;
    }
    for (Index b = 0; const Island& island : islands_) {
      of_mean += (weights[b++] * (island.means - mean)).cwiseAbs2();
    }
    population_.effective_size = count * kBlockRows;
    for (Index j = 0; j < mean.size(); ++j) {
      const double variance = std::max(square[j] - mean[j] * mean[j], kLeastVariance);
      population_.effective_size = std::min(population_.effective_size, variance / of_mean[j]);
    }
  }

  Eigen::VectorXd logs(double Island::*member) const {
    Eigen::VectorXd all(islands_.size());
    for (Index b = 0; const Island& island : islands_) all[b++] = island.*member;
    return all;
  }

  double log_spread() const {
    const Eigen::VectorXd all = logs(&Island::log_partition);
    return std::sqrt((all.array() - all.mean()).square().mean());
  }

  /// Mass that piles up where the numbers end belongs beyond them.
  void check_digits() const {
    for (Index j = 0; j < std::ssize(target_.marginals); ++j) {
      const auto at_limit = [&](Scalar x) { return target_.marginals[j].is_at_limit(x); };
      const Index count = std::ranges::count_if(ends_[0].col(j), at_limit) +
                          std::ranges::count_if(ends_[1].col(j), at_limit);
      if (100 * count < 2 * kBlockRows) continue;
      check_.fail(Cause::not_integrable, "over 1% of the mass of variable ", j, " lies where its ",
                  "digits end, so φ has a pole or a tail that does not integrate, or only just");
    }
  }

  Check check_;
  const Target<Scalar>& target_;
  Block<Scalar> known_;
  const AnnealingOptions& options_;
  Monitor monitor_;
  AnnealingSchedule<Scalar> schedule_;
  std::vector<Squashing> squashings_;
  std::vector<Island> islands_;
  Block<Scalar> ends_[2];  // of the first islands
  Population<Scalar> population_;
  int attempt_ = 0;
};

}  // namespace unnorm::detail
