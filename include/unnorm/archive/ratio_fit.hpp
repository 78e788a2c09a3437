// The fields of a density ratio.
#pragma once

#include "unnorm/archive/models.hpp"
#include "unnorm/ratio/result_impl.hpp"

namespace unnorm::detail {

template <>
struct Fields<RobustScaler> {
  static void list(auto& archive, RobustScaler& scaler) {
    archive("centres", scaler.centres_);
    archive("scales", scaler.scales_);
    archive.require(scaler.scales_.size() == scaler.centres_.size());
  }
};

template <Real S>
struct Fields<ModelTerm<S>> {
  static constexpr auto kKind = std::same_as<S, float> ? "ModelTerm<float>" : "ModelTerm<double>";
  static ModelTerm<S> blank() { return {detail::blank<AnyModel<S>>(), {}}; }
  static void list(auto& archive, ModelTerm<S>& term) {
    archive("model", term.model);
    archive("parameters", term.parameters);
    archive.require(term.parameters.size() == term.model.parameter_count() + 1);
  }
  static bool takes(const ModelTerm<S>& term, Index d) { return term.model.dimension() == d; }
};

template <>
struct Fields<ResidualNetworks> {
  UNNORM_LAZY static ResidualNetworks blank() { return {}; }
  static void list(auto& archive, ResidualNetworks& residual) {
    archive("scaler", residual.scaler_);
    archive("mean", residual.mean_);
    archive("whitening", residual.whiten_);
    archive("folds", residual.networks_);
    const Index d = residual.mean_.size();
    archive.require(std::ssize(residual.scaler_.centres_) == d &&
                    has_shape(residual.whiten_, d, d));
    for (const auto& network : residual.networks_)
      archive.require(network.model.dimension() == 2 * d);
  }
};

template <>
struct Fields<DefaultBridge> {
  static constexpr auto kKind = "DefaultBridge";
  UNNORM_LAZY static DefaultBridge blank() {
    return {detail::blank<Density>(), detail::blank<Density>()};
  }
  static void list(auto& archive, DefaultBridge& bridge) {
    archive("numerator", bridge.a);
    archive("denominator", bridge.b);
    archive("line", bridge.line);
    archive("networks", bridge.networks);
    archive.require(bridge.line.size() == 2);
  }
  UNNORM_LAZY static bool takes(const DefaultBridge& bridge, Index d) {
    const auto suits = [&](const auto& density) { return density.dimension() == d; };
    return std::visit(suits, bridge.a) && std::visit(suits, bridge.b) &&
           (!bridge.networks || bridge.networks->mean_.size() == d);
  }
};

template <>
struct Fields<BridgeTerm> {
  UNNORM_LAZY static BridgeTerm blank() { return {detail::blank<DefaultBridge>()}; }
  static void list(auto& archive, BridgeTerm& term) { archive("", term.function); }
};

template <>
struct Fields<Bridge> {
  static void list(auto& archive, Bridge& bridge) {
    archive("term", bridge.term);
    archive("overlap", bridge.overlap);
    archive("parameters", bridge.parameters);
    archive("has_network", bridge.has_network);
    archive("status", bridge.status);
  }
};

template <>
struct Fields<CommonFrame> {
  UNNORM_LAZY static CommonFrame blank() { return {}; }
  static void list(auto& archive, CommonFrame& frame) {
    archive("warps", frame.warps_);
    archive("columns", frame.columns_);
    archive("shift", frame.shift_);
    archive("scale", frame.scale_);
    archive.require(all_below(frame.columns_, std::ssize(frame.warps_)) &&
                    frame.shift_.size() == frame.columns_.size() &&
                    frame.scale_.size() == frame.columns_.size());
  }
};

template <>
struct Fields<CodeTerms> {
  UNNORM_LAZY static CodeTerms blank() { return {}; }
  static void list(auto& archive, CodeTerms& all) {
    archive("scaler", all.scaler_);
    const Index d = std::ssize(all.scaler_.centres_);
    archive.each(all.terms_, [&](CodeTerms::Term& term) {
      std::vector<std::vector<double>> codes(term.codes.size());
      for (const auto& [code, k] : term.codes) codes[k] = code;
      archive("columns", term.columns);
      archive("codes", codes);
      archive("centres", term.centres);
      archive("scales", term.scales);
      archive("chosen", term.chosen);
      archive("coefficients", term.coefficients);
      const Index count = std::ssize(codes);
      archive.require(all_below(term.columns, d) && has_shape(term.centres, d, count) &&
                      term.scales.size() == d && all_below(term.chosen, 2 + 2 * d) &&
                      has_shape(term.coefficients, std::ssize(term.chosen), count));
      for (Index k = 0; archive.loads() && k < count; ++k) term.codes[codes[k]] = k;
    });
  }
};

template <>
struct Fields<DensityRatioFit> {
  static void list(auto& archive, DensityRatioFit& fit) {
    archive("dimension", fit.dimension);
    archive("bridges", fit.bridges);
    archive("divergence", fit.divergence);
    archive("summary.status", fit.summary.status);
    archive("summary.bridges", fit.summary.bridges);
    archive("summary.networks", fit.summary.networks);
    archive("summary.overlap", fit.summary.overlap);
    archive("threads", fit.threads);
    archive("frame", fit.frame);
    archive("code_terms", fit.code_terms);
    archive.require(!fit.frame || std::ssize(fit.frame->warps_) == fit.dimension);
    archive.require(!fit.code_terms ||
                    std::ssize(fit.code_terms->scaler_.centres_) == fit.dimension);
    const auto suits = [d = fit.frame ? fit.frame->size() : fit.dimension]<class Term>(
                           const Term& term) { return Fields<Term>::takes(term, d); };
    for (const Bridge& bridge : fit.bridges)
      archive.require(!bridge.term || std::visit(suits, bridge.term->function));
  }
};

}  // namespace unnorm::detail
