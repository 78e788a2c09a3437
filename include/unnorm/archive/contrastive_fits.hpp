// The fields of fits that hold a model, and of their error bars.
#pragma once

#include "unnorm/archive/models.hpp"
#include "unnorm/contrast/pseudolikelihood.hpp"
#include "unnorm/engine/inference.hpp"
#include "unnorm/nce/result.hpp"

namespace unnorm::detail {

template <>
struct Fields<NceOptions> {
  static void list(auto& archive, NceOptions& options) {
    archive("noise_ratio", options.noise_ratio);
    archive("seed", options.seed);
    archive("threads", options.threads);
    archive("max_iterations", options.max_iterations);
    archive("tolerance", options.tolerance);
    archive("start", options.start);
    archive("weights", options.weights);
    archive("l1", options.l1);
    archive("l2", options.l2);
    archive("penalty_factors", options.penalty_factors);
    archive("lower", options.lower);
    archive("upper", options.upper);
    archive("frozen", options.frozen);
    archive("log_partition", options.log_partition);
    archive("starts", options.starts);
  }
};

template <Real S>
struct Fields<NceFit<AnyModel<S>>> {
  static NceFit<AnyModel<S>> blank() { return {detail::blank<AnyModel<S>>()}; }
  static void list(auto& archive, NceFit<AnyModel<S>>& fit) {
    archive("model", fit.model);
    archive("parameters", fit.parameters);
    archive("log_partition", fit.log_partition);
    archive("summary", fit.summary);
    archive("noise", fit.noise);
    archive("options", fit.options);
    const Index d = fit.model.dimension();
    list_support(archive, fit.support, d);
    archive.require(fit.parameters.size() == fit.model.parameter_count() &&
                    all_below(fit.summary.unbounded, fit.parameters.size() + 1));
    archive.require(
        !fit.noise ||
        std::visit([&](const auto& noise) { return noise.dimension() == d; }, *fit.noise));
  }
};

template <Real S>
struct Fields<UnnormalizedFit<AnyModel<S>>> {
  static UnnormalizedFit<AnyModel<S>> blank() { return {detail::blank<AnyModel<S>>()}; }
  static void list(auto& archive, UnnormalizedFit<AnyModel<S>>& fit) {
    archive("model", fit.model);
    archive("parameters", fit.parameters);
    const Index d = fit.model.dimension();
    archive.within("summary", [&] {
      Fields<Summary>::list(archive, fit.summary);
      archive("noise", fit.summary.noise);
      archive("noise_ratio", fit.summary.noise_ratio);
      archive("noise_scale", fit.summary.noise_scale);
      list_support(archive, fit.summary.support, d);
      archive("unbounded", fit.summary.unbounded);
    });
    archive("method.responses", fit.method.responses);
    archive("method.noise", fit.method.noise);
    archive("method.scale", fit.method.scale);
    archive("method.pseudolikelihood", fit.method.pseudolikelihood);
    archive("options", fit.options);
    const Index responses = fit.method.responses.value_or(d);
    archive.require(fit.parameters.size() == fit.model.parameter_count() &&
                    all_below(fit.summary.unbounded, fit.parameters.size()));
    archive.require(responses > 0 && responses <= d &&
                    (!fit.method.noise || fit.method.noise->dimension() == responses));
  }
};

template <Real S>
struct Fields<PenaltyPath<AnyModel<S>>> {
  static PenaltyPath<AnyModel<S>> blank() { return {{detail::blank<AnyModel<S>>()}}; }
  static void list(auto& archive, PenaltyPath<AnyModel<S>>& path) {
    archive("fit", path.fit);
    archive("penalties", path.penalties);
    archive("parameters", path.parameters);
    archive("held_out_losses", path.held_out_losses);
    archive("best", path.best);
  }
};

template <>
struct Fields<Inference> {
  static void list(auto& archive, Inference& inference) {
    archive("estimates", inference.estimates);
    archive("covariance", inference.covariance);
    archive("standard_errors", inference.standard_errors);
    archive("ncic", inference.ncic);
    archive("robust_ncic", inference.robust_ncic);
    archive("effective_noise_size", inference.effective_noise_size);
    archive("unidentified", inference.unidentified);
    archive("held", inference.held);
    archive("degrees_of_freedom", inference.degrees_of_freedom);
    archive("has_constant", inference.has_constant);
    archive("names", inference.names);
    archive.require(inference.standard_errors.size() == inference.estimates.size());
    for (const Index size : {inference.degrees_of_freedom.size(), std::ssize(inference.names)})
      archive.require(size == 0 || size == inference.estimates.size());
  }
};

}  // namespace unnorm::detail
