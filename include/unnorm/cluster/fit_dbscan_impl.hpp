// DBSCAN (Ester, Kriegel, Sander and Xu, 1996) in three searches of one k-d tree. The first finds
// the core rows, the second joins neighbouring core rows by union–find, and the third gives each
// other row to its nearest core row. No list of neighbours is stored.
#pragma once

#include <cmath>
#include <vector>

#include "unnorm/cluster/core_links.hpp"
#include "unnorm/cluster/fit_dbscan.hpp"
#include "unnorm/cluster/nearest_core.hpp"
#include "unnorm/core/checks.hpp"

namespace unnorm {
namespace detail {

/// The power of two that takes eps near 1, or as near as the data allows without overflow.
UNNORM_LAZY double dbscan_scale(const Check& check, const DataView& x, double eps) {
  const double largest = std::max(eps, largest_entry(x));
  const int exponent = std::min({-std::ilogb(eps), 1020 - std::ilogb(largest), 1020});
  check.that(exponent + std::ilogb(eps) > -480, "eps", eps,
             "at least 1e-450 times the largest entry of X, ", largest);
  return std::ldexp(1.0, exponent);
}

/// The largest number whose rounded square root is within eps. So √3 reaches across a unit cube,
/// although its rounded square is less than 3.
inline double squared_limit(double eps) {
  const double square = eps * eps;
  const double next = std::nextafter(square, std::numeric_limits<double>::max());
  return std::sqrt(next) <= eps ? next : square;
}

/// Replaces the labels, which are positions in the tree, by 0, 1, … in the order of core rows.
inline void number_clusters(DbscanFit& fit) {
  std::vector<int> numbers(static_cast<std::size_t>(fit.labels.size()), DbscanFit::kNoise);
  for (Index i = 0; i < fit.labels.size(); ++i) {
    if (!fit.core[i] || numbers[fit.labels[i]] != DbscanFit::kNoise) continue;
    numbers[fit.labels[i]] = static_cast<int>(fit.clusters++);
  }
  for (int& label : fit.labels) {
    if (label != DbscanFit::kNoise) label = numbers[label];
  }
}

}  // namespace detail

template <class>
DbscanFit fit_dbscan(const DataView& x, double eps, Index min_points,
                     const DbscanOptions& options) {
  using namespace detail;
  const Check check("fit_dbscan");
  check.that(x.rows() <= 2'000'000'000, "the number of rows of X", x.rows(), "at most 2e9");
  check.data("X", x, options.threads);
  check.positive("eps", eps);
  check.that(min_points >= 1, "min_points", min_points, "at least 1");
  const int threads = x.rows() * x.cols() < 2048 ? 1 : options.threads;

  const double scale = dbscan_scale(check, x, eps);
  const double limit = squared_limit(eps * scale);
  const KdTree tree(x, scale, threads);
  const CorePoints cores(tree, limit, min_points, threads);
  CoreLinks links(tree, cores, limit, threads);

  DbscanFit fit{Eigen::VectorXi(x.rows()), Eigen::ArrayX<bool>(x.rows())};
  parallel_for(tree.leaves(), threads, [&](Index leaf, int) {
    const NearestCore nearest(tree, cores, leaf, limit);
    for_each_row(tree.rows_of(leaf), [&](Index i) {
      const Index position = leaf * kPanelRows + i;
      const Index row = tree.source_row(position);
      fit.core[row] = (cores.in(leaf)&only_row(i)) != 0;
      const Index core = fit.core[row] ? position : nearest.of(i);
      fit.labels[row] = core == NearestCore::kNone ? DbscanFit::kNoise : links.component(core);
    });
  });
  number_clusters(fit);
  return fit;
}

}  // namespace unnorm
