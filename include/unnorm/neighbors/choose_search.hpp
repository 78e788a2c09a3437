// The choice of a search, and the measuring of its recall.
#pragma once

#include <memory>

#include "unnorm/cluster/fit_kmeans.hpp"
#include "unnorm/core/checks.hpp"
#include "unnorm/core/random.hpp"
#include "unnorm/neighbors/cell_search.hpp"
#include "unnorm/neighbors/options.hpp"
#include "unnorm/neighbors/tree_search.hpp"

namespace unnorm::detail {

/// The rows of an argument, such that Euclidean distances between them follow the metric.
class MetricRows {
 public:
  UNNORM_LAZY MetricRows(const Check& check, std::string_view name, const DataView& x,
                         Metric metric)
      : view_(x) {
    if (metric == Metric::euclidean) return;
    units_.resize(x.rows(), x.cols());
    for (Index i = 0; i < x.rows(); ++i) {
      double largest = 0;
      for (Index j = 0; j < x.cols(); ++j)
        largest = std::max(largest, std::abs(units_(i, j) = x(i, j)));
      if (largest == 0)
        check.refuse("row ", i, " of ", name, " is all zeros, and so has no cosine");
      double square = 0;
      for (double& value : units_.row(i)) square += std::pow(value /= largest, 2);
      units_.row(i) /= std::sqrt(square);
    }
    view_ = units_;
  }
  MetricRows(const MetricRows&) = delete;
  MetricRows& operator=(const MetricRows&) = delete;

  const DataView& operator*() const { return view_; }

 private:
  RowMajorMatrix<double> units_;
  DataView view_;
};

/// Some queries with the distance of their k-th true neighbour, against which recall is measured.
class RecallSample {
 public:
  /// If `are_own`, each query is a row of the search, and finds itself too.
  UNNORM_LAZY RecallSample(const NeighborSearch& search, const DataView& queries, bool are_own,
                           Index k, Random random, int threads)
      : rows_(queries.gather<double>(random.subsample(queries.rows(), kRows))),
        own_(are_own ? 1 : 0),
        k_(k),
        limits_(rows_.rows()) {
    search.find(rows_, k + own_, true, threads,
                [&](Index i, std::span<const Found> found) { limits_[i] = found.back().first; });
  }

  UNNORM_LAZY double recall(const NeighborSearch& search, int threads) const {
    Eigen::VectorXd hits(rows_.rows());
    search.find(rows_, k_ + own_, false, threads, [&](Index i, std::span<const Found> found) {
      const auto is_true = [&](const Found& one) { return one.first <= limits_[i]; };
      hits[i] = static_cast<double>(std::ranges::count_if(found, is_true) - own_);
    });
    return hits.mean() / static_cast<double>(k_);
  }

 private:
  static constexpr Index kRows = 512;  // which measure a recall of 0.99 to about 0.002

  Eigen::MatrixXd rows_;
  Index own_;
  Index k_;
  Eigen::VectorXd limits_;
};

/// A search by cells, whose reach gives the recall that is asked for on `queries`.
template <Real Scalar>
std::shared_ptr<const NeighborSearch> search_by_cells(const DataView& x, const DataView* queries,
                                                      Index k, double scale,
                                                      const NeighborOptions& options) {
  constexpr double kCheap = 1e10;  // products, which take a twentieth of a second
  const auto rows = static_cast<double>(x.rows());
  const auto asked = static_cast<double>(queries != nullptr ? queries->rows() : x.rows());
  const auto many = static_cast<Index>(2 * std::sqrt(rows));
  const bool exact = options.recall == 1 ||
                     rows * asked * static_cast<double>(x.cols() + 16) < kCheap ||
                     asked < 8 * static_cast<double>(many) || x.rows() < 64 * k;
  const Index cells = exact ? 1 : std::min(many, x.rows() / (8 * k));
  Random random(options.seed, "neighbor cells");
  const Matrix<Scalar> sample = x.gather<Scalar>(random.subsample(x.rows(), 31 + 16 * cells));
  Eigen::VectorXd middle(x.cols());
  for (Index j = 0; j < x.cols(); ++j) {
    std::vector<Scalar> values(&sample(0, j), &sample(0, j) + sample.rows());
    middle[j] = middle_value(values);
  }
  Eigen::MatrixXd centers = middle.transpose();
  if (cells > 1) {
    const KMeansOptions rough{
        .seed = options.seed, .threads = options.threads, .max_iterations = 6, .quick = true};
    centers = detail::fit_kmeans<Scalar>(sample, cells, rough).centers.template cast<double>();
  }
  const auto search =
      std::make_shared<CellSearch<Scalar>>(x, scale, centers, middle, options.threads);
  if (cells == 1) return search;
  // It aims a little higher, since the sample may flatter it.
  const RecallSample truth(*search, queries != nullptr ? *queries : x, queries == nullptr, k,
                           random, options.threads);
  for (search->reach = 0.1; search->reach < 10; search->reach *= 1.2) {
    if (truth.recall(*search, options.threads) >= 1 - 0.6 * (1 - options.recall)) break;
  }
  return search;
}

/// The search that is soonest done with these queries, or with the rows themselves if there are
/// none.
UNNORM_LAZY std::shared_ptr<const NeighborSearch> choose_search(const DataView& x,
                                                                const DataView* queries, Index k,
                                                                const NeighborOptions& options) {
  constexpr Index kFewColumns = 8;  // beyond, a tree excludes too little
  const double largest = largest_entry(x);
  if (x.cols() <= kFewColumns) {
    return std::make_shared<TreeSearch>(x, scale_for_squares<double>(largest), options.threads);
  }
  return x.visit([&]<class Scalar>(Strided<const Scalar>) {
    return search_by_cells<Scalar>(x, queries, k, scale_for_squares<Scalar>(largest), options);
  });
}

/// The search that has this plan.
UNNORM_LAZY std::shared_ptr<const NeighborSearch> planned_search(const SearchPlan& plan) {
  const DataView x = plan.rows();
  if (plan.centers.size() == 0) return std::make_shared<TreeSearch>(x, plan.scale, 0);
  return x.visit([&]<class Scalar>(Strided<const Scalar>) -> std::shared_ptr<const NeighborSearch> {
    const auto search =
        std::make_shared<CellSearch<Scalar>>(x, plan.scale, plan.centers, plan.middle, 0);
    search->reach = plan.reach;
    return search;
  });
}

/// Refuses a query so far from the rows that its squared distances overflow.
inline void check_reached(const Check& check, std::string_view name, Index query,
                          std::span<const Found> found) {
  if (is_finite(found.back().first)) return;
  check.refuse("row ", query, " of ", name, " is so large that its distances overflow");
}

}  // namespace unnorm::detail
