// The current densities of all the sources.
#pragma once

#include <algorithm>
#include <numbers>
#include <numeric>
#include <vector>

#include "unnorm/ica/density_search.hpp"
#include "unnorm/ica/options.hpp"

namespace unnorm::detail {

/// ln p at the knots for a fixed family, with the histogram's median and mean distance from it.
UNNORM_LAZY Column<double> fixed_log_values(const Histogram& data, IcaDensity family) {
  Index median = 0;
  for (double below = data.shares[0]; below < 0.5;) below += data.shares[++median];
  const double spread = (data.shares * (data.knots - data.knots[median]).abs()).sum();
  // The logistic density is 1 / cosh²(t / w), and its mean distance is w ln 2.
  const bool laplace = family == IcaDensity::laplace;
  const ShapeTerm term{ShapeTerm::Kind::log_cosh, 1, data.knots[median],
                       laplace ? 1e-9 : spread / std::numbers::ln2};
  Column<double> value;
  Column<double> unused;
  term.evaluate(data.knots, value, unused);
  return -value * (laplace ? 1 / spread : 2 / term.width);
}

/// The most log-likelihood over a Gaussian's that a search among this many Gaussian sources finds
/// for one of them by chance. The bound is from simulation.
inline double nats_by_chance(Index sources) {
  return 8 + 2.5 * static_cast<double>(sources);
}

/// The fitted density of each source.
struct Marginals {
  std::vector<SourceDensity> densities;
  std::vector<LearnedDensity> learned;  ///< Also for a fixed family, to tell what is Gaussian.

  /// Fits each column of the sources, starting from the last fit.
  UNNORM_LAZY void fit(const PointSet<float>& sources, IcaDensity family, int threads) {
    const bool first = learned.empty();
    const Index size = columns_of(sources);
    const std::vector<KnotGrid> grids = grids_over(sources, size, threads);
    Block<double> shares(kBlockRows, size);
    parallel_for(size, threads,
                 [&](Index i, int) { shares.col(i) = linear_binning(sources, i, grids[i]); });
    sources.ranks().reduce(shares);
    densities.resize(static_cast<std::size_t>(size));
    learned.resize(static_cast<std::size_t>(size));
    parallel_for(size, threads, [&](Index i, int) {
      const Histogram data = histogram(shares.col(i), sources.total(), grids[i]);
      learned[i] = learn_density(data, first ? nullptr : &learned[i]);
      densities[i] =
          normalised_density(data.grid, family == IcaDensity::learned
                                            ? ShapeLikelihood(data, learned[i].shape).log_values
                                            : fixed_log_values(data, family));
    });
  }

  /// Moves the density of source i to the right.
  void shift(Index i, double distance) {
    densities[i].grid.centre += distance;
    learned[i].grid.centre += distance;
  }

  /// Flags the largest set of sources that are all no further from Gaussian than a search among
  /// that many Gaussian ones would find by chance.
  std::vector<bool> near_gaussian(Index rows) const {
    std::vector<double> nats;
    for (const LearnedDensity& source : learned) {
      nats.push_back(source.negentropy * static_cast<double>(rows));
    }
    std::vector<double> rising = nats;
    std::sort(rising.begin(), rising.end());
    Index count = std::ssize(rising);
    while (count > 0 && rising[count - 1] > nats_by_chance(count)) --count;
    std::vector<bool> flags;
    flags.reserve(nats.size());
    for (const double value : nats) flags.push_back(count > 0 && value <= rising[count - 1]);
    return flags;
  }
};

}  // namespace unnorm::detail
