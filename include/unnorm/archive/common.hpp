// The fields of what many fits hold: summaries, supports and networks.
#pragma once

#include "unnorm/archive/containers.hpp"
#include "unnorm/core/support.hpp"
#include "unnorm/nce/summary.hpp"
#include "unnorm/nn/network.hpp"

namespace unnorm::detail {

template <>
inline constexpr std::array<std::string_view, 5> kNamesOf<Status>{
    "converged", "iteration_limit", "stalled", "cancelled", "data_ended"};

template <>
struct Fields<Summary> {
  static void list(auto& archive, Summary& summary) {
    archive("status", summary.status);
    archive("iterations", summary.iterations);
    archive("evaluations", summary.evaluations);
    archive("initial_loss", summary.initial_loss);
    archive("loss", summary.loss);
    archive("gradient_norm", summary.gradient_norm);
  }
};

template <>
struct Fields<NceSummary> {
  static void list(auto& archive, NceSummary& summary) {
    Fields<Summary>::list(archive, summary);
    archive("noise", summary.noise);
    archive("noise_ratio", summary.noise_ratio);
    archive("overlap", summary.overlap);
    archive("support", summary.support);
    archive("default_noise", summary.default_noise);
    archive("unbounded", summary.unbounded);
    archive("log_partition_error", summary.log_partition_error);
  }
};

template <>
struct Fields<std::vector<Domain>> {
  static void list(auto& archive, std::vector<Domain>& domains) {
    if (archive.loads()) domains.clear();
    archive.column("lower", domains, &Domain::lower);
    archive.column("upper", domains, &Domain::upper);
    archive.column("discrete", domains, &Domain::discrete);
    archive.column("values", domains, &Domain::values);
    archive.column("periodic", domains, &Domain::periodic);
    for (const Domain& domain : domains) {
      archive.require(
          domain.lower <= domain.upper &&
          (domain.values.empty()
               ? !domain.discrete || domain == Domain::integers(domain.lower, domain.upper)
               : domain == Domain::of(domain.values)));
    }
  }
};

template <>
struct Fields<std::monostate> {
  static constexpr auto kKind = "none";
  static void list(auto&, std::monostate&) {}
};

template <>
struct Fields<Box> {
  static constexpr auto kKind = "Box";
  UNNORM_LAZY static Box blank() { return {Eigen::VectorXd::Zero(1), Eigen::VectorXd::Ones(1)}; }
  static void list(auto& archive, Box& box) {
    archive("lower", box.lower);
    archive("upper", box.upper);
    if (archive.loads()) box = Box(box.lower, box.upper);
  }
};

template <>
struct Fields<ProductSet> {
  static constexpr auto kKind = "ProductSet";
  static ProductSet blank() { return {1, Domain{}}; }
  static void list(auto& archive, ProductSet& set) {
    archive("domains", set.domains);
    archive.require(!set.domains.empty());
  }
};

template <>
struct Fields<Sphere> {
  static constexpr auto kKind = "Sphere";
  static Sphere blank() { return Sphere(2); }
  static void list(auto& archive, Sphere& sphere) {
    archive("dimension", sphere.dimension);
    archive("radius", sphere.radius);
    if (archive.loads()) sphere = Sphere(sphere.dimension, sphere.radius);
  }
};

template <>
struct Fields<Simplex> {
  static constexpr auto kKind = "Simplex";
  static Simplex blank() { return Simplex(2); }
  static void list(auto& archive, Simplex& simplex) {
    archive("dimension", simplex.dimension);
    if (archive.loads()) simplex = Simplex(simplex.dimension);
  }
};

template <>
struct Fields<PositiveDefinite> {
  static constexpr auto kKind = "PositiveDefinite";
  static PositiveDefinite blank() { return PositiveDefinite(1); }
  static void list(auto& archive, PositiveDefinite& cone) {
    archive("order", cone.order);
    if (archive.loads()) cone = PositiveDefinite(cone.order);
  }
};

template <>
struct Fields<Permutations> {
  static constexpr auto kKind = "Permutations";
  static Permutations blank() { return Permutations(2); }
  static void list(auto& archive, Permutations& orders) {
    archive("dimension", orders.dimension);
    archive("first", orders.first);
    archive.require(orders.dimension >= 2 && std::abs(static_cast<double>(orders.first)) < 0x1p53);
  }
};

/// Visits the support of a model in so many variables.
void list_support(auto& archive, Support& support, Index dimension) {
  archive("support", support);
  check_support_size(Check("save"), support, dimension);
}

template <>
inline constexpr std::array<std::string_view, 4> kNamesOf<Activation>{"silu", "relu", "none",
                                                                      "square"};

template <>
struct Fields<Network> {
  static void list(auto& archive, Network& network) {
    archive.column("first", network.layers, &Layer::first);
    archive.column("inputs", network.layers, &Layer::inputs);
    archive.column("units", network.layers, &Layer::units);
    archive.column("activation", network.layers, &Layer::activation);
    archive.column("reaches", network.layers, &Layer::reaches);
    archive.require(!network.layers.empty());
    for (const Layer* before = nullptr; const Layer& layer : network.layers) {
      archive.require(all_below(std::array{layer.first, layer.inputs, layer.units}, 1 << 30) &&
                      layer.inputs > 0 && layer.units > 0);
      archive.require(before == nullptr || (layer.inputs == before->units &&
                                            layer.first == before->bias(before->units)));
      archive.require(layer.reaches.empty() || (std::ssize(layer.reaches) == layer.units &&
                                                std::ranges::is_sorted(layer.reaches) &&
                                                all_below(layer.reaches, layer.inputs + 1)));
      before = &layer;
    }
  }
};

}  // namespace unnorm::detail
