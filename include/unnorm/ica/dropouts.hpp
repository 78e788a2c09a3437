// Finds dropouts: runs of rows in which a channel is stuck at one value, or reads only faint noise.
// Their rows need not be far from the others, so only the steps from row to row show them.
#pragma once

#include "unnorm/ica/row_list.hpp"
#include "unnorm/ica/value_runs.hpp"
#include "unnorm/stats/quantile.hpp"
#include "unnorm/stats/resample.hpp"

namespace unnorm::detail {

/// Whether a run has more repeats than the runs around it make plausible. Discrete and coarsely
/// rounded channels repeat by nature, so the chance of a repeat is learned from the neighbours, by
/// Laplace's rule of succession.
inline bool is_stuck(const ValueRuns& runs, Index run, double least_chance) {
  constexpr Index kNeighbours = ValueRuns::kNeighbours;
  const Index first = std::max<Index>(run - kNeighbours, 0);
  const Index last = std::min(run + 1 + kNeighbours, runs.size());
  const Index length = runs.length(run);
  double changes = 0;
  double repeats = 0;
  // A common value repeats more often than the others, so it is judged by its own runs if they are
  // too many to be dropouts themselves.
  for (const bool own_value : {true, false}) {
    changes = repeats = 0;
    for (Index other = first; other < last; ++other) {
      if (other == run || (own_value && runs.values[other] != runs.values[run])) continue;
      changes += 1;
      repeats += static_cast<double>(runs.length(other) - 1);
    }
    if (4 * changes >= kNeighbours) break;
  }
  double chance = 1;
  for (Index row = 1; row < length && chance >= least_chance; ++row) {
    repeats += 1;
    chance *= repeats / (repeats + changes + 1);
  }
  return chance < least_chance;
}

/// The rows in which a column is stuck. Among ranks it is a collective step.
UNNORM_LAZY RowList stuck_rows(const DataView& X, Index column) {
  const Ranks& ranks = X.ranks();
  ValueRuns runs;
  bool repeats = false;
  X.visit([&](auto x) {
    // No run of under 6 rows is ever unlikely enough, and a longer one holds such a pair of rows.
    for (Index row = 3; row < X.rows(); row += 3) repeats |= x(row, column) == x(row - 3, column);
    repeats = ranks.any(repeats);
    for (Index row = 0; repeats && row < X.rows(); ++row) runs.append(x(row, column), 1);
  });
  if (!repeats) return {};
  if (ranks.is_spread()) runs = runs.among(ranks);
  // About one faultless recording in a thousand has a run this unlikely.
  const double least_chance = 1e-3 / static_cast<double>(X.total_rows() * X.cols());
  RowList stuck;
  for (Index run = 0; run < runs.size(); ++run) {
    const Index first = std::max<Index>(runs.starts[run], 0);
    const Index last = std::min(runs.starts[run + 1], X.rows());
    if (first >= last || runs.length(run) < 6 || !is_stuck(runs, run, least_chance)) continue;
    for (Index row = first; row < last; ++row) stuck.push_back(row);
  }
  // A channel that is still in three quarters of the rows is at rest between events.
  return 4 * ranks.total(std::ssize(stuck)) < 3 * X.total_rows() ? stuck : RowList{};
}

/// The steps in a window. Their mean size scatters by about a quarter in a steady channel.
inline constexpr Index kStepWindow = 16;

/// The mean size of a column's steps from row to row, in each whole window.
inline std::vector<double> step_levels(const DataView& X, Index column) {
  std::vector<double> levels(static_cast<std::size_t>((X.rows() - 1) / kStepWindow));
  X.visit([&](auto x) {
    for (Index k = 0; k < std::ssize(levels); ++k) {
      double sum = 0;
      for (Index row = k * kStepWindow; row < (k + 1) * kStepWindow; ++row)
        sum += std::abs(x(row + 1, column) - x(row, column));
      levels[k] = sum / kStepWindow;
    }
  });
  return levels;
}

/// The rows in which a column reads only faint noise: its steps shrink abruptly, and grow again
/// abruptly, while another column stays active. Speech fades, and a pause of all sources quiets all
/// columns. `levels` holds each column's step_levels, and `usual` their medians.
inline RowList faint_rows(const DataView& X, Index column,
                          const std::vector<std::vector<double>>& levels,
                          const std::vector<double>& usual) {
  constexpr double kDrop = 4;  // A steady channel's level does not fall this much by chance.
  const std::vector<double>& own = levels[column];
  const auto step = [&](Index row) { return std::abs(X(row + 1, column) - X(row, column)); };
  const auto is_quiet = [&](Index k) { return kDrop * own[k] < usual[column]; };
  RowList faint;
  for (const RowList& run : runs_of(rows_where(first_rows(std::ssize(own)), is_quiet))) {
    if (run.size() < 3) continue;  // The two outer windows may hold sound rows too.
    const double noise = *std::max_element(&own[run.front() + 1], &own[run.back()]);
    Index first = (run.front() + 1) * kStepWindow;
    Index last = run.back() * kStepWindow;
    // A step of Gaussian noise is hardly ever over four times the mean one.
    while (first > 0 && step(first - 1) <= kDrop * noise) --first;
    while (last + 1 < X.rows() && step(last) <= kDrop * noise) ++last;
    // The median ignores the spikes of a sparse source, which is at rest between them.
    const auto is_loud = [&](Index from) {
      std::vector<double> steps;
      for (Index row = std::max<Index>(from, 0);
           row < std::min(from + 2 * kStepWindow, X.rows() - 1); ++row)
        steps.push_back(step(row));
      return steps.empty() || middle_value(steps) > kDrop * noise;
    };
    if (!is_loud(first - 2 * kStepWindow) || !is_loud(last)) continue;
    const auto is_active = [&](Index j) {
      return std::ssize(run) < 2 * std::ranges::count_if(
                                       run, [&](Index k) { return 2 * levels[j][k] > usual[j]; });
    };
    if (std::ranges::none_of(first_rows(X.cols()), is_active)) continue;
    if (!faint.empty()) first = std::max(first, faint.back() + 1);
    for (Index row = first; row <= last; ++row) faint.push_back(row);
  }
  return faint;
}

/// The median of each column's step_levels on all ranks, from a sample of the windows.
UNNORM_LAZY std::vector<double> usual_on_ranks(const std::vector<std::vector<double>>& levels,
                                               const Ranks& ranks) {
  const Index windows = std::ssize(levels[0]);
  Random random(0, "levels");
  const RowList chosen = resample({}, windows, 1024, random, Part::of(ranks, windows));
  Eigen::MatrixXd sample(std::ssize(chosen), std::ssize(levels));
  for (Index j = 0; j < sample.cols(); ++j) {
    for (Index k = 0; k < sample.rows(); ++k) sample(k, j) = levels[j][chosen[k]];
  }
  sample = ranks.stacked(std::move(sample));
  std::vector<double> usual(levels.size());
  for (Index j = 0; j < sample.cols() && sample.rows() > 0; ++j)
    usual[j] = middle_value(std::vector(&sample(0, j), &sample(0, j) + sample.rows()));
  return usual;
}

/// The rows in which no column is stuck or faint.
UNNORM_LAZY RowList rows_outside_dropouts(const DataView& X, int threads) {
  const bool is_spread = X.part().is_spread();
  std::vector<RowList> stuck(static_cast<std::size_t>(X.cols()));
  std::vector<std::vector<double>> levels(stuck.size());
  std::vector<double> usual(stuck.size());
  parallel_for(X.cols(), threads, [&](Index j, int) {
    levels[j] = step_levels(X, j);
    if (is_spread) return;
    stuck[j] = stuck_rows(X, j);
    if (!levels[j].empty()) usual[j] = middle_value(levels[j]);
  });
  for (Index j = 0; is_spread && j < X.cols(); ++j) stuck[j] = stuck_rows(X, j);
  if (is_spread) usual = usual_on_ranks(levels, X.ranks());
  RowList rows = first_rows(X.rows());
  for (Index j = 0; j < X.cols(); ++j) {
    for (const RowList& removed : {stuck[j], faint_rows(X, j, levels, usual)}) {
      if (!removed.empty()) rows = without(rows, removed);
    }
  }
  return rows;
}

}  // namespace unnorm::detail
