// The fields of linear maps: PCA, ICA, sphering and logistic regression.
#pragma once

#include "unnorm/archive/common.hpp"
#include "unnorm/filters/sphering.hpp"
#include "unnorm/ica/fit.hpp"
#include "unnorm/linalg/moments.hpp"
#include "unnorm/pca/fit_pca.hpp"
#include "unnorm/regression/fit_logistic.hpp"

namespace unnorm::detail {

template <>
inline constexpr std::array<std::string_view, 4> kNamesOf<PcaRoute>{"automatic", "covariance",
                                                                    "gram", "iteration"};

template <Real S>
struct Fields<Pca<S>> {
  static void list(auto& archive, Pca<S>& pca) {
    archive("components", pca.components);
    archive("variances", pca.variances);
    archive("mean", pca.mean);
    archive("rank", pca.rank);
    archive("rank_is_exact", pca.rank_is_exact);
    archive("variance_ratios", pca.variance_ratios);
    archive("scale", pca.scale);
    archive("whiten", pca.whiten);
    archive("route", pca.route);
    archive("status", pca.status);
    archive("iterations", pca.iterations);
    archive("threads", pca.threads);
    archive.require(has_shape(pca.components, pca.variances.size(), pca.mean.size()) &&
                    pca.components.size() > 0 && pca.scale.size() == pca.mean.size() &&
                    pca.rank >= 0 && all_finite(pca.mean) && (pca.scale.array() > 0).all());
  }
};

template <>
struct Fields<Moments> {
  static void list(auto& archive, Moments& moments) {
    archive("count", moments.count);
    archive("mean", moments.mean);
    archive("remainder", moments.remainder);
    archive("unit", moments.unit);
    archive("scatter", moments.scatter);
    archive("epsilon", moments.epsilon);
    const Index d = moments.mean.size();
    archive.require(moments.count > 0 && d > 0 && moments.remainder.size() == d &&
                    moments.unit.size() == d && has_shape(moments.scatter, d, d));
  }
};

template <>
struct Fields<PcaAccumulator> {
  static void list(auto& archive, PcaAccumulator& accumulator) {
    archive("moments", accumulator.moments_);
    if (!archive.loads() || !accumulator.moments_) return;
    accumulator.rows_ = accumulator.moments_->count;
    accumulator.mean_ = accumulator.moments_->mean;
  }
};

template <Real S>
struct Fields<IcaFit<S>> {
  static void list(auto& archive, IcaFit<S>& fit) {
    archive("unmixing", fit.unmixing);
    archive("mixing", fit.mixing);
    archive("mean", fit.mean);
    archive.within("densities", [&] {
      archive.column(
          "grid.centre", fit.densities, [](SourceDensity & of) -> auto& { return of.grid.centre; });
      archive.column(
          "grid.scale", fit.densities, [](SourceDensity & of) -> auto& { return of.grid.scale; });
      archive.column(
          "grid.step", fit.densities, [](SourceDensity & of) -> auto& { return of.grid.step; });
      archive.column(
          "grid.origin", fit.densities, [](SourceDensity & of) -> auto& { return of.grid.origin; });
      archive.column("log_values", fit.densities, &SourceDensity::log_values);
      for (const auto& [grid, log_values] : fit.densities)
        archive.require(log_values.size() == KnotGrid::kKnots && grid.origin >= 0 &&
                        grid.origin < KnotGrid::kKnots);
    });
    archive("log_abs_det", fit.log_abs_det);
    archive.within("summary", [&] {
      Fields<NceSummary>::list(archive, fit.summary);
      archive("rounds", fit.summary.rounds);
      archive("near_gaussian", fit.summary.near_gaussian);
      archive("outliers", fit.summary.outliers);
      archive("reliability", fit.summary.reliability);
    });
    archive("threads", fit.threads);
    const Index k = std::ssize(fit.densities);
    archive.require(k > 0 && has_shape(fit.unmixing, k, fit.mean.size()) &&
                    has_shape(fit.mixing, fit.mean.size(), k));
  }
};

template <>
struct Fields<Sphering> {
  static void list(auto& archive, Sphering& sphering) {
    archive("whitening", sphering.whitening);
    archive("threads", sphering.threads);
    archive.require(sphering.whitening.size() > 0);
  }
};

template <>
struct Fields<LogisticFit> {
  static void list(auto& archive, LogisticFit& fit) {
    archive("intercept", fit.intercept);
    archive("weights", fit.weights);
    archive("summary", fit.summary);
    archive("redundant_columns", fit.redundant_columns);
    archive("threads", fit.threads);
  }
};

}  // namespace unnorm::detail
