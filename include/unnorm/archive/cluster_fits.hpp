// The fields of clusterings, neighbours and maps.
#pragma once

#include "unnorm/archive/common.hpp"
#include "unnorm/cluster/fit_dbscan.hpp"
#include "unnorm/cluster/fit_kmeans.hpp"
#include "unnorm/embedding/embedded_rows.hpp"
#include "unnorm/embedding/fit.hpp"
#include "unnorm/mixture/factored.hpp"
#include "unnorm/mixture/fit.hpp"

namespace unnorm::detail {

template <Real S>
struct Fields<KMeansFit<S>> {
  static void list(auto& archive, KMeansFit<S>& fit) {
    archive("centers", fit.centers);
    archive("labels", fit.labels);
    archive("inertia", fit.inertia);
    archive("summary.status", fit.summary.status);
    archive("summary.iterations", fit.summary.iterations);
    archive("summary.rounds", fit.summary.rounds);
    archive("summary.distinct_centers", fit.summary.distinct_centers);
    archive.require(fit.centers.size() > 0 && all_finite(fit.centers));
  }
};

template <>
struct Fields<DbscanFit> {
  static void list(auto& archive, DbscanFit& fit) {
    archive("labels", fit.labels);
    archive("core", fit.core);
    archive("clusters", fit.clusters);
  }
};

template <>
struct Fields<GaussianMixtureFit> {
  static void list(auto& archive, GaussianMixtureFit& fit) {
    archive("weights", fit.weights);
    archive("means", fit.means);
    archive.within("covariances", [&] {
      list_covariances(archive, fit.covariances, fit.means.rows(), fit.means.cols());
    });
    archive("labels", fit.labels);
    archive("log_likelihood", fit.log_likelihood);
    archive("bic", fit.bic);
    archive("summary.status", fit.summary.status);
    archive("summary.iterations", fit.summary.iterations);
    archive("summary.components", fit.summary.components);
    if (archive.loads()) fit.factored = FactoredMixture::of(fit);
  }

  /// As one array of k × d × d.
  static void list_covariances(auto& archive, std::vector<Eigen::MatrixXd>& covariances, Index k,
                               Index d) {
    RowMajorMatrix<double> stacked(std::ssize(covariances) * d, d);
    for (Index c = 0; c < std::ssize(covariances); ++c) {
      archive.require(has_shape(covariances[c], d, d));
      stacked.middleRows(c * d, d) = covariances[c];
    }
    archive.template entries<double>({std::ssize(covariances), d, d}, false,
                                     [&](const std::vector<Index>& shape) {
                                       archive.require(shape == std::vector{k, d, d});
                                       stacked.resize(k * d, d);
                                       return stacked.data();
                                     });
    for (Index c = 0; archive.loads() && c < k; ++c)
      covariances.emplace_back(stacked.middleRows(c * d, d));
  }
};

template <>
struct Fields<Neighbors> {
  static void list(auto& archive, Neighbors& neighbors) {
    archive("indices", neighbors.indices);
    archive("distances", neighbors.distances);
    archive("exact", neighbors.exact);
    archive("recall", neighbors.recall);
  }
};

template <>
inline constexpr std::array<std::string_view, 2> kNamesOf<Metric>{"euclidean", "cosine"};

/// The search is stored as what it is built from, since its layout depends on the processor.
template <>
struct Fields<EmbeddedRows> {
  static void list(auto& archive, EmbeddedRows& rows) {
    SearchPlan plan = archive.loads() ? SearchPlan{} : rows.search->plan();
    archive("metric", rows.metric);
    archive("neighbors", rows.neighbors);
    archive("firsts", rows.firsts);
    archive("floats", plan.floats);
    archive("doubles", plan.doubles);
    archive("scale", plan.scale);
    archive("centers", plan.centers);
    archive("middle", plan.middle);
    archive("reach", plan.reach);
    if (!archive.loads()) return;
    const DataView x = plan.rows();
    const Check check("load");
    check.data("rows", x);
    check.finite("centers", plan.centers);
    check.finite("middle", plan.middle);
    check.positive("scale", plan.scale);
    archive.require(std::ssize(rows.firsts) == x.rows() && rows.neighbors > 0 &&
                    rows.neighbors <= x.rows() && plan.reach >= 0);
    archive.require(plan.centers.size() == 0 ||
                    (plan.centers.cols() == x.cols() && plan.middle.size() == x.cols()));
    rows.columns = x.cols();
    rows.search = planned_search(plan);
  }
};

template <>
struct Fields<Embedding> {
  static void list(auto& archive, Embedding& map) {
    archive("points", map.points);
    archive("summary.status", map.summary.status);
    archive("summary.iterations", map.summary.iterations);
    archive("summary.neighbors_kept", map.summary.neighbors_kept);
    archive("summary.graph_recall", map.summary.graph_recall);
    archive("threads", map.threads);
    archive("rows", map.rows);
    archive.require(!map.rows || all_below(map.rows->firsts, map.points.rows()));
  }
};

}  // namespace unnorm::detail
