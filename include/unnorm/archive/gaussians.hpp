// The fields of Gaussian densities, and of the warps that bend them. Numbers that a constructor
// derives are stored too, since another processor might round them differently.
#pragma once

#include "unnorm/archive/common.hpp"
#include "unnorm/default_noise/warped_mixture.hpp"

namespace unnorm::detail {

template <Real S>
struct Fields<GaussianNoise<S>> {
  static constexpr auto kKind = "GaussianNoise";
  static GaussianNoise<S> blank() { return {}; }
  static void list(auto& archive, GaussianNoise<S>& noise) {
    archive("mean", noise.mean_);
    archive("root", noise.root_);
    archive("inverse_root", noise.inverse_root_);
    archive("log_peak", noise.log_peak_);
    const Index d = noise.dimension();
    archive.require(d > 0 && has_shape(noise.root_, d, d) && has_shape(noise.inverse_root_, d, d));
  }
};

template <Real S>
struct Fields<GaussianMixtureNoise<S>> {
  static constexpr auto kKind = "GaussianMixtureNoise";
  static GaussianMixtureNoise<S> blank() { return {}; }
  static void list(auto& archive, GaussianMixtureNoise<S>& noise) {
    archive("weights", noise.weights_);
    archive("components", noise.components_);
    archive.require(noise.size() > 0 && std::ssize(noise.components_) == noise.size());
    for (const auto& component : noise.components_)
      archive.require(component.dimension() == noise.dimension());
    if (archive.loads()) noise.chooser_ = DiscreteDistribution(noise.weights_);
  }
};

template <>
inline constexpr std::array<std::string_view, 6> kNamesOf<Warp::Shape>{
    "linear", "asinh", "log_above", "log_below", "logit", "table"};

template <>
struct Fields<std::vector<Warp>> {
  static void list(auto& archive, std::vector<Warp>& warps) {
    archive.column("shape", warps, &Warp::shape);
    archive.column("centre", warps, &Warp::centre);
    archive.column("unit", warps, &Warp::unit);
    archive.column("lower", warps, &Warp::lower);
    archive.column("upper", warps, &Warp::upper);
    archive.column("shift", warps, &Warp::shift);
    archive.column("gain", warps, &Warp::gain);
    archive.column(
        "table.x", warps, [](Warp & warp) -> auto& { return warp.table.x_; });
    archive.column(
        "table.z", warps, [](Warp & warp) -> auto& { return warp.table.z_; });
    for (const Warp& warp : warps) {
      archive.require(warp.shape != Warp::Shape::table ||
                      (warp.table.x_.size() >= 2 && warp.table.z_.size() == warp.table.x_.size()));
    }
  }
};

template <>
struct Fields<WarpedMixture> {
  static constexpr auto kKind = "WarpedMixture";
  UNNORM_LAZY static WarpedMixture blank() {
    return {{}, {}, detail::blank<GaussianMixtureNoise<double>>()};
  }
  static void list(auto& archive, WarpedMixture& noise) {
    archive("domains", noise.domains_);
    archive("warps", noise.warps_);
    archive("mixture", noise.mixture_);
    archive.require(std::ssize(noise.domains_) == noise.dimension() &&
                    noise.warps_.size() == noise.domains_.size());
    if (archive.loads()) noise.chooser_ = DiscreteDistribution(noise.mixture_.weights());
  }
};

}  // namespace unnorm::detail
