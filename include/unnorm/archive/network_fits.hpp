// The fields of flows, neural densities, autoencoders and nonlinear ICA.
#pragma once

#include "unnorm/archive/models.hpp"
#include "unnorm/autoencoder/fit.hpp"
#include "unnorm/flow/fit.hpp"
#include "unnorm/neural/fit.hpp"
#include "unnorm/nonlinear_ica/fit.hpp"

namespace unnorm::detail {

template <Real S>
struct Fields<FlowFit<S>> {
  static FlowFit<S> blank() { return {detail::blank<FlowNoise<S>>()}; }
  static void list(auto& archive, FlowFit<S>& fit) {
    archive("density", fit.density);
    archive("summary", fit.summary);
    archive("threads", fit.threads);
  }
};

template <Real S>
struct Fields<NeuralDensity<S>> {
  static NeuralDensity<S> blank() {
    return {{}, {}, 0, detail::blank<NeuralEnergy<S>>(), detail::blank<AnyNoise<S>>()};
  }
  static void list(auto& archive, NeuralDensity<S>& fit) {
    archive("mean", fit.mean);
    archive("whitening", fit.whitening);
    archive("log_abs_det", fit.log_abs_det);
    archive("model", fit.model);
    archive("noise", fit.noise);
    archive("parameters", fit.parameters);
    archive("log_partition", fit.log_partition);
    archive.within("summary", [&] {
      Fields<Summary>::list(archive, fit.summary);
      archive("noise", fit.summary.noise);
      archive("log_likelihood", fit.summary.log_likelihood);
      archive("base_log_likelihood", fit.summary.base_log_likelihood);
      archive("log_partition_error", fit.summary.log_partition_error);
    });
    const Index d = fit.mean.size();
    archive.require(has_shape(fit.whitening, d, d) && fit.model.dimension() == d &&
                    fit.noise.dimension() == d &&
                    fit.parameters.size() == fit.model.parameter_count());
  }
};

template <>
struct Fields<Coder> {
  static void list(auto& archive, Coder& coder) {
    archive("mean", coder.mean);
    archive("scale", coder.scale);
    archive("lowest", coder.lowest);
    archive("highest", coder.highest);
    archive("shares", coder.shares);
    archive("steps", coder.steps);
    archive("origins", coder.origins);
    archive("encoder", coder.encoder);
    archive("decoder", coder.decoder);
    archive("parameters", coder.parameters);
    const Index d = coder.dimension();
    for (const Index size : {coder.scale.size(), coder.lowest.size(), coder.highest.size(),
                             coder.shares.size(), coder.steps.size(), coder.origins.size(),
                             coder.encoder.inputs(), coder.decoder.outputs()})
      archive.require(size == d);
    const Index deviations = coder.is_variational() ? 1 : 0;
    archive.require(coder.encoder.outputs() == (1 + deviations) * coder.latent() &&
                    coder.encoder.end() < coder.decoder.end() &&
                    coder.parameters.size() == coder.decoder.end() + deviations * d);
  }
};

template <Real S>
struct Fields<AutoencoderFit<S>> {
  static void list(auto& archive, AutoencoderFit<S>& fit) {
    archive("coder", fit.coder);
    archive.within("summary", [&] {
      Fields<Summary>::list(archive, fit.summary);
      archive("importance", fit.summary.importance);
      archive("active_units", fit.summary.active_units);
    });
    archive("threads", fit.threads);
    archive.require(all_below(fit.summary.active_units, fit.coder.latent()));
  }
};

template <Real S>
struct Fields<VaeFit<S>> {
  static void list(auto& archive, VaeFit<S>& fit) {
    Fields<AutoencoderFit<S>>::list(archive, fit);
    archive.require(fit.coder.is_variational());
  }
};

template <Real S>
struct Fields<NonlinearIcaFit<S>> {
  static void list(auto& archive, NonlinearIcaFit<S>& fit) {
    archive("mean", fit.mean);
    archive("whitening", fit.whitening);
    archive("network", fit.network);
    archive("parameters", fit.parameters);
    archive("unmixing", fit.unmixing);
    archive("offset", fit.offset);
    archive.within("summary", [&] {
      Fields<Summary>::list(archive, fit.summary);
      archive("information", fit.summary.information);
      archive("dependence", fit.summary.dependence);
      archive("unidentified", fit.summary.unidentified);
    });
    archive("threads", fit.threads);
    archive.require(has_shape(fit.whitening, fit.network.inputs(), fit.mean.size()) &&
                    fit.parameters.size() == fit.network.end() &&
                    has_shape(fit.unmixing, fit.offset.size(), fit.network.outputs()));
  }
};

}  // namespace unnorm::detail
