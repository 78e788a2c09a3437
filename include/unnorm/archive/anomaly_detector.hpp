// The fields of an anomaly detector.
#pragma once

#include "unnorm/anomaly/fit.hpp"
#include "unnorm/anomaly/scorer.hpp"
#include "unnorm/archive/gaussians.hpp"

namespace unnorm::detail {

/// Its parts are checked against the number of columns that they read.
template <>
struct Fields<AnomalyDetector> {
  UNNORM_LAZY static AnomalyDetector blank() { return {}; }

  static void list(auto& archive, AnomalyDetector& detector) {
    archive("summary.status", detector.summary.status);
    archive("summary.training_rows", detector.summary.training_rows);
    archive("summary.held_out_rows", detector.summary.held_out_rows);
    archive("summary.constant_columns", detector.summary.constant_columns);
    archive("summary.components", detector.summary.components);
    archive("dimension", detector.dimension_);
    archive("threads", detector.threads_);
    archive("held_out_scores", detector.held_out_scores_);
    if (archive.loads()) detector.scorer_ = std::make_shared<AnomalyScorer>(AnomalyScorer());
    auto& scorer = const_cast<AnomalyScorer&>(*detector.scorer_);
    archive("epsilon", scorer.columns_.epsilon_);
    archive.within("varying",
                   [&] { list_columns(archive, scorer.columns_.varying_, detector.dimension_); });
    archive.within("constant",
                   [&] { list_columns(archive, scorer.columns_.constant_, detector.dimension_); });
    const Index d = scorer.columns_.size();
    if (d == 0) return;
    archive.within("limits", [&] { list_limits(archive, scorer.limits_, d); });
    archive.within("distance", [&] { list_distance(archive, scorer.distance_, d); });
    archive.within("surprisal", [&] { list_surprisal(archive, scorer.surprisal_, d); });
    archive("distance.median", scorer.distance_units_.median);
    archive("distance.spread", scorer.distance_units_.spread);
    archive("radius.median", scorer.radius_units_.median);
    archive("radius.spread", scorer.radius_units_.spread);
    archive("radius.weight", scorer.radius_weight_);
    archive("surprisal.median", scorer.surprisal_units_.median);
    archive("surprisal.spread", scorer.surprisal_units_.spread);
    archive("surprisal.weight", scorer.surprisal_weight_);
    archive("score_at_limit", scorer.score_at_limit_);
  }

  template <class Scaling>
  static void list_columns(auto& archive, std::vector<Scaling>& columns, Index d) {
    archive.column("index", columns, &Scaling::index);
    archive.column("median", columns, &Scaling::median);
    archive.column("unit", columns, &Scaling::unit);
    archive.column("range", columns, &Scaling::range);
    for (const Scaling& column : columns) archive.require(column.index >= 0 && column.index < d);
  }

  static void list_limits(auto& archive, ToleranceLimits& all, Index d) {
    using Limit = ToleranceLimits::Limit;
    using Codes = ToleranceLimits::Codes;
    std::vector<std::vector<double>> atoms;
    for (const Limit& limit : all.limits_)
      atoms.emplace_back(limit.atom ? 1 : 0, limit.atom.value_or(0));
    archive("rows", all.rows_);
    archive.column("column", all.limits_, &Limit::column);
    archive.column("sign", all.limits_, &Limit::sign);
    archive.column("median", all.limits_, &Limit::median);
    archive.column("record", all.limits_, &Limit::record);
    archive.column("scale", all.limits_, &Limit::scale);
    archive("atom", atoms);
    archive.column("codes.column", all.codes_, &Codes::column);
    archive.column("codes.values", all.codes_, &Codes::values);
    archive.require(atoms.size() == all.limits_.size());
    for (std::size_t k = 0; k < atoms.size(); ++k) {
      archive.require(all.limits_[k].column >= 0 && all.limits_[k].column < d);
      if (archive.loads() && !atoms[k].empty()) all.limits_[k].atom = atoms[k][0];
    }
    for (const Codes& codes : all.codes_) archive.require(codes.column >= 0 && codes.column < d);
  }

  static void list_distance(auto& archive, NeighborDistance& distance, Index d) {
    archive("references", distance.references_);
    archive("squared_norms", distance.squared_norms_);
    archive("groups", distance.all_rows_);
    archive("inlier_groups", distance.inliers_);
    const Index count = distance.squared_norms_.size();
    archive.require(has_shape(distance.references_, count, d));
    for (const auto* groups : {&distance.all_rows_, &distance.inliers_})
      archive.require(groups->rows() > 0 && groups->cols() == NeighborDistance::kGroups &&
                      all_below(*groups, count));
  }

  static void list_surprisal(auto& archive, MixtureSurprisal& surprisal, Index d) {
    archive("columns", surprisal.columns_);
    archive("uses_radius", surprisal.uses_radius_);
    archive("central", surprisal.central_);
    archive("log_peak", surprisal.log_peak_);
    archive("mixtures", surprisal.mixtures_);
    const Index features = std::ssize(surprisal.columns_) + (surprisal.uses_radius_ ? 1 : 0);
    archive.require(all_below(surprisal.columns_, d) && surprisal.central_ &&
                    surprisal.central_->dimension() == features);
    for (const auto& mixture : surprisal.mixtures_)
      archive.require(mixture.dimension() == features);
  }
};

}  // namespace unnorm::detail
