// The fields of any noise, and of those that the library builds from others.
#pragma once

#include "unnorm/archive/gaussians.hpp"
#include "unnorm/archive/simple_noise.hpp"
#include "unnorm/default_noise/charted.hpp"
#include "unnorm/default_noise/heavy_tailed.hpp"
#include "unnorm/default_noise/logged.hpp"
#include "unnorm/default_noise/periodic.hpp"
#include "unnorm/default_noise/stereographic.hpp"
#include "unnorm/engine/noise_samples.hpp"
#include "unnorm/engine/point_set.hpp"
#include "unnorm/noise/blend.hpp"

namespace unnorm::detail {

template <Real S>
struct Fields<AnyNoise<S>> {
  static AnyNoise<S> blank() { return SphereNoise<S>(2); }

  static void list(auto& archive, AnyNoise<S>& noise) {
    using Other = AnyNoise<std::conditional_t<std::same_as<S, float>, double, float>>;
    const Other* converted = noise.template target<Other>();
    bool is_converted = converted != nullptr;
    archive("in_other_precision", is_converted);
    if (is_converted) {
      Other inner = archive.loads() ? detail::blank<Other>() : *converted;
      archive("inner", inner);
      if (archive.loads()) noise = inner;
    } else if constexpr (std::same_as<S, double>) {
      list_own<WarpedMixture, HeavyTailedNoise, ProjectedNoise, ChartedNoise, LoggedNoise,
               PeriodicNoise>(archive, noise);
    } else {
      list_own<>(archive, noise);
    }
  }

  template <class... More>
  static void list_own(auto& archive, AnyNoise<S>& noise) {
    const std::string unknown =
        list_choice<GaussianNoise<S>, GaussianMixtureNoise<S>, UniformNoise<S>, ExponentialNoise<S>,
                    SphereNoise<S>, PermutationNoise<S>, CategoricalNoise<S>, BinaryNoise<S>,
                    FlowNoise<S>, BlendedNoise<S>, More...>(
            archive, [&]<class N>(std::type_identity<N>) { return noise.template target<N>(); },
            [&](auto loaded) { noise = std::move(loaded); });
    if (unknown.empty()) return;
    archive.require(unknown == "by hand", "is of an unknown kind");
    Index dimension = noise.dimension();
    archive("dimension", dimension);
    if (!archive.loads()) return;
    const auto* given = archive.template given<AnyNoise<S>>();
    if (given == nullptr || given->dimension() != dimension) {
      archive.check().fail(FileProblem::other_kind,
                           "needs its noise, which was written by hand, in ", dimension,
                           " variables and ", kScalarName<S>, "; pass it to load");
    }
    noise = *given;
  }
};

template <Real S>
struct Fields<BlendedNoise<S>> {
  static constexpr auto kKind = "BlendedNoise";
  static BlendedNoise<S> blank() { return {SphereNoise<S>(2), SphereNoise<S>(2), 0, ""}; }
  static void list(auto& archive, BlendedNoise<S>& noise) {
    archive("main", noise.main_);
    archive("other", noise.other_);
    archive("share", noise.share_);
    archive("name", noise.name_);
    archive.require(noise.main_.dimension() == noise.other_.dimension());
  }
};

template <>
struct Fields<HeavyTailedNoise> {
  static constexpr auto kKind = "HeavyTailedNoise";
  UNNORM_LAZY static HeavyTailedNoise blank() { return {{}, {}, {}}; }
  static void list(auto& archive, HeavyTailedNoise& noise) {
    archive("domains", noise.domains_);
    archive("centres", noise.centres_);
    archive("scales", noise.scales_);
    archive("first", noise.first_);
    archive("masses", noise.masses_);
    for (const Index size : {std::ssize(noise.domains_), noise.scales_.size(), noise.first_.size(),
                             noise.masses_.size()})
      archive.require(size == noise.dimension() && size > 0);
  }
};

template <>
struct Fields<ProjectedNoise> {
  static constexpr auto kKind = "ProjectedNoise";
  UNNORM_LAZY static ProjectedNoise blank() {
    return {Stereographic(Eigen::MatrixXd::Ones(1, 2), 1), SphereNoise<double>(2)};
  }
  static void list(auto& archive, ProjectedNoise& noise) {
    archive("mirror", noise.projection_.mirror_);
    archive("radius", noise.projection_.radius_);
    archive("planar", noise.planar_);
    archive.require(noise.planar_.dimension() == noise.dimension() - 1);
  }
};

template <>
struct Fields<ChartedNoise> {
  static constexpr auto kKind = "ChartedNoise";
  UNNORM_LAZY static ChartedNoise blank() { return {Simplex(3), SphereNoise<double>(2)}; }
  static void list(auto& archive, ChartedNoise& noise) {
    archive("flat", noise.flat_);
    archive("zero", noise.zero_);
    archive("support", noise.support_);
    archive.require(noise.on_simplex() || std::holds_alternative<PositiveDefinite>(noise.support_));
    if (archive.loads()) noise.chart_ = Chart(noise.support_);
    archive.require(noise.chart_.dimension() == noise.flat_.dimension());
  }
};

template <>
struct Fields<LoggedNoise> {
  static constexpr auto kKind = "LoggedNoise";
  UNNORM_LAZY static LoggedNoise blank() { return {SphereNoise<double>(2), {}}; }
  static void list(auto& archive, LoggedNoise& noise) {
    archive("plain", noise.plain_);
    archive("chosen", noise.chosen_);
    archive.require(all_below(noise.chosen_, noise.dimension()));
  }
};

template <>
struct Fields<PeriodicNoise> {
  static constexpr auto kKind = "PeriodicNoise";
  UNNORM_LAZY static PeriodicNoise blank() {
    return {Unwrapping(Eigen::MatrixXd(), {}), SphereNoise<double>(2)};
  }
  static void list(auto& archive, PeriodicNoise& noise) {
    using Link = Unwrapping::Link;
    std::vector<Link>& links = noise.unwrapping_.links_;
    archive("differences", noise.differences_);
    archive("domains", noise.unwrapping_.domains_);
    archive.column("links.variable", links, &Link::variable);
    archive.column("links.parent", links, &Link::parent);
    archive.column("links.sign", links, &Link::sign);
    archive.column("links.offset", links, &Link::offset);
    const Index d = noise.dimension();
    archive.require(std::ssize(noise.unwrapping_.domains_) == d);
    for (const Link& link : links)
      archive.require(link.variable >= 0 && link.variable < d && link.parent < d);
  }
};

/// The points are stored with the rows that fill their last block.
template <Real S>
struct Fields<NoiseSamples<S>> {
  static NoiseSamples<S> blank() { return {shared(PointSet<S>(0)), 0, {}, ""}; }

  static void list(auto& archive, NoiseSamples<S>& noise) {
    PointSet<S> set = *noise.points();
    archive.require(set.redrawn_blocks == 0);
    archive("count", set.count);
    list_blocks(archive, "points", set.points, noise.dimension());
    list_blocks(archive, "log_density_at_points", set.log_noise, 1);
    list_blocks(archive, "weights", set.weights, 1);
    archive("total_weight", set.total_weight);
    archive("in_groups", set.in_groups);
    archive("log_density_at_data", noise.at_data_);
    archive("name", noise.name_);
    archive.require(set.count > 0 && (set.count - 1) / kBlockRows + 1 == set.blocks() &&
                    set.log_noise.size() == set.points.size() &&
                    (set.weights.empty() || set.weights.size() == set.points.size()));
    if (!archive.loads()) return;
    noise.dimension_ = set.points.front().cols();
    noise.points_ = shared(std::move(set));
  }

  /// Blocks or columns, one above the other as a matrix.
  template <class Part>
  static void list_blocks(auto& archive, std::string_view name, std::vector<Part>& parts,
                          Index columns) {
    Matrix<S> all(std::ssize(parts) * kBlockRows, columns);
    for (Index b = 0; b < std::ssize(parts); ++b)
      all.middleRows(b * kBlockRows, kBlockRows) = parts[b].matrix();
    archive(name, all);
    archive.require(all.rows() % kBlockRows == 0 &&
                    (Part::IsVectorAtCompileTime ? all.cols() == 1 : all.cols() > 0));
    for (Index first = 0; archive.loads() && first < all.rows(); first += kBlockRows)
      parts.emplace_back(all.middleRows(first, kBlockRows));
  }
};

/// A distribution has a kind of its own, so only samples are marked.
template <Real S>
struct Fields<NoiseSource<S>> {
  static NoiseSource<S> blank() { return detail::blank<AnyNoise<S>>(); }
  static void list(auto& archive, NoiseSource<S>& noise) {
    bool is_samples = noise.index() == 1;
    archive("is_samples", is_samples);
    if (archive.loads() && is_samples) noise.template emplace<1>(detail::blank<NoiseSamples<S>>());
    std::visit([&](auto& held) { archive("", held); }, noise);
  }
};

}  // namespace unnorm::detail
