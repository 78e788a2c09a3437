// Leaves local optima by "breathing" (Fritzke, 2020): add centres where the error is largest, run
// Lloyd's iteration, remove as many where they are least useful, and keep the result if it is
// better. The constants here trade the share of seeds that reach the best known inertia against
// time, on the sets of benchmarks/clustering.py.
#pragma once

#include <utility>
#include <vector>

#include "unnorm/cluster/merge.hpp"
#include "unnorm/cluster/seeding.hpp"
#include "unnorm/cluster/split.hpp"
#include "unnorm/cluster/transfer.hpp"

namespace unnorm::detail {

/// Whether there are gaps between the clusters. Without gaps, a tenth or more of a typical
/// cluster's rows lie within a tenth of the way from a boundary to their centre.
template <Real Scalar>
bool has_gaps(const Lloyd<Scalar>& state, Random& random) {
  const Centers& centers = state.centers();
  const CenterTable table(centers);
  const std::vector<Index> rows = random.subsample(state.points().rows(), 1024);
  Eigen::VectorXd squares;
  double borderline = 0;
  double all = 0;
  for (const Index row : rows) {
    table.squared_distances(state.points().row(row), state.points().stride(), squares);
    const Index own = state.label(row);
    // A row draws its own centre towards it. Half of that is undone, or small clusters seem apart.
    const double others = static_cast<double>(state.sums().count(own)) - 1;
    const double square = std::exchange(squares[own], std::numeric_limits<double>::max()) *
                          (1 + 1 / std::max(others, 0.5));
    const double* next = std::min_element(squares.data(), squares.data() + centers.cols());
    const double spacing = (centers.col(next - squares.data()) - centers.col(own)).squaredNorm();
    // Large clusters have one vote each, or the dense core of skewed data would decide alone.
    const double vote = 1 / std::max(others, 100.0);
    all += vote;
    if (*next - square < 0.1 * spacing) borderline += vote;
  }
  return borderline < 0.06 * all;
}

/// The work that may go into rounds without a clear gain, after a plain run that ended in `state`.
template <Real Scalar>
double breathing_budget(const Lloyd<Scalar>& state, bool gaps) {
  const Points<Scalar>& points = state.points();
  const Index k = state.centers().cols();
  const double seeding = seeding_work(points, k);
  // A few milliseconds more are well spent where the optimum is distinct but may be hard to hit:
  // on up to about 200 rows, and on clusters with gaps between them.
  constexpr double kFewMilliseconds = 1e7;
  const double fewness = std::min(1.0, 200 / static_cast<double>(points.rows()));
  // Among wide rows without gaps, later rounds gain a few parts in 10,000 each.
  const double runs = points.is_wide() && !gaps ? 1 : 2.2;
  const double budget =
      std::max(runs * (state.work() + seeding) - seeding, kFewMilliseconds * std::pow(fewness, 6));
  return gaps ? std::max(budget, std::min(12 * (state.work() + seeding), 4 * kFewMilliseconds))
              : budget;
}

/// One round: splits `depth` clusters, merges as many pairs, and runs Lloyd's iteration. Only a
/// result close to the best is refined by moving single rows.
template <Real Scalar>
void breathe_once(Lloyd<Scalar>& state, Index depth, bool random_splits, bool random_merges,
                  int max_iterations, Random& random) {
  const Index k = state.centers().cols();
  const double cluster_error = state.inertia() / static_cast<double>(k);
  const double promising = state.inertia() + 0.3 * cluster_error;
  const double tolerance = 1e-3 / static_cast<double>(k);
  state.move_to(split_clusters(state, depth, random_splits, random));
  state.run(std::min(max_iterations, 3), 1e-3);
  state.move_to(merge_clusters(state, k, random_merges, random));
  state.run(std::min(max_iterations, 12), tolerance);
  if (state.points().rows() > 256 * k) return;  // one row hardly moves a mean
  for (int pass = 0; pass < 4 && state.inertia() < promising; ++pass) {
    const double before = state.inertia();
    state.move_to(transfer_rows(state));
    if (state.inertia() >= (1 - tolerance / 10) * before) break;
    state.run(std::min(max_iterations, 3), tolerance);
  }
}

/// What the search did.
struct Breathing {
  int rounds = 0;
  int iterations = 0;
  bool cancelled = false;
};

/// Replaces `best` by the best clustering found, which may need a few more Lloyd steps.
template <Real Scalar>
Breathing breathe(Lloyd<Scalar>& best, int max_iterations, Random& random,
                  const ProgressCallback& progress) {
  const Index k = best.centers().cols();
  Breathing result;
  if (k == 1 || best.inertia() == 0) return result;
  const bool gaps = k > 2 && has_gaps(best, random);
  double budget = breathing_budget(best, gaps);
  // Among clusters of a few rows, chance alone leaves gains that would pass for clear ones.
  const bool trust_gains = gaps || best.points().rows() > 16 * k;
  int failures = 0;
  double cost = 0;
  while (budget > cost / 2 && result.rounds < std::min<Index>(25 * k, 200) && !result.cancelled) {
    const bool random_splits = failures % 4 >= 2;
    const bool random_merges = failures % 4 != 0;
    const Index depth =
        random_splits ? 1 + random.below(std::min<Index>(k, 5)) : std::min(k, 3 + k / 12);
    Lloyd<Scalar> trial = best;
    breathe_once(trial, depth, random_splits, random_merges, max_iterations, random);
    ++result.rounds;
    result.iterations += trial.iterations() - best.iterations();

    // Moving a centre to a cluster that had none gains about the error of a whole cluster, far more
    // than shifting centres within a smooth density does. Such rounds use no budget.
    const double gain = (1 - trial.inertia() / best.inertia()) * static_cast<double>(k);
    const bool clear = gain > 0.1 * static_cast<double>(std::max<Index>(depth, 3));
    failures = clear ? 0 : failures + 1;
    cost = clear && trust_gains ? 0 : trial.work() - best.work();
    budget -= cost;
    if (trial.inertia() < best.inertia()) best = std::move(trial);
    const double inertia = best.points().from_squares(best.inertia());
    result.cancelled = progress && !progress({"breathing", result.rounds, inertia});
    if (best.inertia() == 0) break;
  }
  return result;
}

}  // namespace unnorm::detail
