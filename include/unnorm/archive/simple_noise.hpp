// The fields of the noises that callers make, other than Gaussians.
#pragma once

#include "unnorm/archive/common.hpp"
#include "unnorm/nn/mixture_density.hpp"
#include "unnorm/noise/binary.hpp"
#include "unnorm/noise/exponential.hpp"
#include "unnorm/noise/flow.hpp"
#include "unnorm/noise/permutation.hpp"
#include "unnorm/noise/sphere.hpp"
#include "unnorm/noise/uniform.hpp"

namespace unnorm::detail {

template <Real S>
struct Fields<UniformNoise<S>> {
  static constexpr auto kKind = "UniformNoise";
  static UniformNoise<S> blank() { return {Eigen::VectorXd::Zero(1), Eigen::VectorXd::Ones(1)}; }
  static void list(auto& archive, UniformNoise<S>& noise) {
    archive("", noise.box_);
    archive("log_volume", noise.log_volume_);
  }
};

template <Real S>
struct Fields<ExponentialNoise<S>> {
  static constexpr auto kKind = "ExponentialNoise";
  static ExponentialNoise<S> blank() { return ExponentialNoise<S>(Eigen::VectorXd::Ones(1)); }
  static void list(auto& archive, ExponentialNoise<S>& noise) {
    archive("means", noise.means_);
    archive("log_peak", noise.log_peak_);
    archive.require(noise.dimension() > 0);
  }
};

template <Real S>
struct Fields<SphereNoise<S>> {
  static constexpr auto kKind = "SphereNoise";
  static SphereNoise<S> blank() { return SphereNoise<S>(2); }
  static void list(auto& archive, SphereNoise<S>& noise) {
    archive("sphere", noise.sphere_);
    archive("log_area", noise.log_area_);
  }
};

template <Real S>
struct Fields<PermutationNoise<S>> {
  static constexpr auto kKind = "PermutationNoise";
  static PermutationNoise<S> blank() { return PermutationNoise<S>(2); }
  static void list(auto& archive, PermutationNoise<S>& noise) {
    archive("orders", noise.orders_);
    archive("log_count", noise.log_count_);
  }
};

template <Real S>
struct Fields<CategoricalNoise<S>> {
  static constexpr auto kKind = "CategoricalNoise";
  static CategoricalNoise<S> blank() { return BinaryNoise<S>(Eigen::VectorXd::Constant(1, 0.5)); }
  static void list(auto& archive, CategoricalNoise<S>& noise) {
    archive("domains", noise.domains_);
    archive("probabilities", noise.probabilities_);
    archive("log_probabilities", noise.log_probabilities_);
    archive.require(noise.dimension() > 0 && noise.probabilities_.size() == noise.domains_.size() &&
                    noise.log_probabilities_.size() == noise.domains_.size());
    for (Index j = 0; j < noise.dimension(); ++j) {
      const Index size = noise.probabilities_[j].size();
      archive.require(static_cast<double>(size) == noise.domains_[j].size() &&
                      noise.log_probabilities_[j].size() == size);
    }
    if (archive.loads())
      noise.samplers_ = std::vector<DiscreteDistribution>(noise.probabilities_.begin(),
                                                          noise.probabilities_.end());
  }
};

template <Real S>
struct Fields<BinaryNoise<S>> : Fields<CategoricalNoise<S>> {
  static constexpr auto kKind = "BinaryNoise";
  static BinaryNoise<S> blank() { return BinaryNoise<S>(Eigen::VectorXd::Constant(1, 0.5)); }
};

template <Real S>
struct Fields<FlowNoise<S>> {
  static constexpr auto kKind = "FlowNoise";
  static FlowNoise<S> blank() { return FlowNoise<S>(Flow{}); }
  static void list(auto& archive, FlowNoise<S>& noise) {
    Flow flow = noise.flow();
    archive("center", flow.center);
    archive("whitening", flow.whitening);
    archive("network", flow.network);
    archive("parameters", flow.parameters);
    const Index d = flow.dimension();
    archive.require(flow.network.inputs() == d && has_shape(flow.whitening, d, d) &&
                    flow.parameters.size() == flow.network.end());
    archive.require(flow.network.outputs() == 3 * d * flow.components() &&
                    flow.components() <= MixtureDensity<S>::kMostComponents);
    if (archive.loads()) noise = FlowNoise<S>(std::move(flow));
  }
};

}  // namespace unnorm::detail
