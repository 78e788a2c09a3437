// The fields of any model. Most built-in ones are the arguments of their constructors, which check
// them again.
#pragma once

#include "unnorm/archive/formula.hpp"
#include "unnorm/archive/noise.hpp"
#include "unnorm/filters/one_layer.hpp"
#include "unnorm/filters/two_layer.hpp"
#include "unnorm/ica/laplace_model.hpp"
#include "unnorm/model/gaussian.hpp"
#include "unnorm/model/ising.hpp"
#include "unnorm/model/mixture.hpp"
#include "unnorm/model/neural_energy.hpp"
#include "unnorm/model/potts.hpp"
#include "unnorm/model/softmax.hpp"

namespace unnorm::detail {

template <Real S>
struct Fields<AnyModel<S>> {
  static AnyModel<S> blank() { return SoftmaxModel<S>(1, 2); }

  static void list(auto& archive, AnyModel<S>& model) {
    Index dimension = model.dimension();
    Index count = model.parameter_count();
    archive("dimension", dimension);
    archive.count("parameter_count", count);
    if (const auto* given = archive.template given<AnyModel<S>>()) {
      model = *given;
      if (model.dimension() == dimension && model.parameter_count() == count) return;
      archive.check().fail(FileProblem::other_kind, "holds a model of ", dimension,
                           " variables and ", count, " parameters, but the one passed in has ",
                           model.dimension(), " and ", model.parameter_count());
    }
    const std::string unknown =
        list_choice<AutodiffModel<S>, GaussianModel<S>, IsingModel<S>, PottsModel<S>,
                    SoftmaxModel<S>, MixtureModel<S>, Perceptron<S>, NeuralEnergy<S>, IcaModel<S>,
                    OneLayerModel<S>, TwoLayerModel<S>>(
            archive, [&]<class M>(std::type_identity<M>) { return model.template target<M>(); },
            [&](auto loaded) { model = std::move(loaded); });
    if (unknown == "by hand" && archive.loads()) {
      archive.check().fail(FileProblem::other_kind, "needs its model, since ", archive.path(),
                           " was written by hand, in ", kScalarName<S>,
                           "; pass the whole model to load");
    }
    archive.require(unknown.empty() || unknown == "by hand", "is of an unknown kind");
    archive.require(model.dimension() == dimension && model.parameter_count() == count);
  }
};

/// A row for each edge.
template <>
struct Fields<std::vector<Edge>> {
  static void list(auto& archive, std::vector<Edge>& edges) {
    RowMajorMatrix<Index> ends(edges.size(), 2);
    for (Index k = 0; k < ends.rows(); ++k) std::tie(ends(k, 0), ends(k, 1)) = edges[k];
    archive("", ends);
    archive.require(ends.cols() == 2);
    if (!archive.loads()) return;
    edges.resize(ends.rows());
    for (Index k = 0; k < ends.rows(); ++k) edges[k] = {ends(k, 0), ends(k, 1)};
  }
};

template <Real S>
struct Fields<GaussianModel<S>> {
  static constexpr auto kKind = "GaussianModel";
  static GaussianModel<S> blank() { return GaussianModel<S>(1); }
  static void list(auto& archive, GaussianModel<S>& model) {
    std::vector<Edge> edges = model.terms_.pairs();
    std::erase_if(edges, [](const Edge& edge) { return edge.first == edge.second; });
    bool linear_terms = model.terms_.linear() > 0;
    archive("edges", edges);
    archive("linear_terms", linear_terms);
    archive("origin", model.origin_);
    if (archive.loads())
      model = GaussianModel<S>(model.origin_.size(), {edges, linear_terms, model.origin_});
    list_support(archive, model.support_, model.dimension());
  }
};

template <Real S>
struct Fields<IsingModel<S>> {
  static constexpr auto kKind = "IsingModel";
  static IsingModel<S> blank() { return IsingModel<S>(1); }
  static void list(auto& archive, IsingModel<S>& model) {
    Index spins = model.dimension();
    std::vector<Edge> edges = model.edges();
    archive.count("spins", spins);
    archive("edges", edges);
    if (archive.loads()) model = IsingModel<S>(spins, edges);
  }
};

template <Real S>
struct Fields<PottsModel<S>> {
  static constexpr auto kKind = "PottsModel";
  static PottsModel<S> blank() { return {1, 2}; }
  static void list(auto& archive, PottsModel<S>& model) {
    archive.count("sites", model.dimension_);
    archive("states", model.states_);
    archive("edges", model.edges_);
    if (archive.loads()) model = PottsModel<S>(model.dimension_, model.states_, model.edges_);
  }
};

template <Real S>
struct Fields<SoftmaxModel<S>> {
  static constexpr auto kKind = "SoftmaxModel";
  static SoftmaxModel<S> blank() { return {1, 2}; }
  static void list(auto& archive, SoftmaxModel<S>& model) {
    archive("features", model.features_);
    archive("classes", model.classes_);
    if (archive.loads()) model = SoftmaxModel<S>(model.features_, model.classes_);
  }
};

template <Real S>
struct Fields<MixtureModel<S>> {
  static constexpr auto kKind = "MixtureModel";
  static MixtureModel<S> blank() { return {SoftmaxModel<S>(1, 2), 1}; }
  static void list(auto& archive, MixtureModel<S>& model) {
    archive("components", model.given_);
    if (archive.loads()) model = MixtureModel<S>(model.given_);
    archive("alike", model.alike_);
    list_support(archive, model.support_, model.dimension());
    if (archive.loads()) model.declare(model.support_);
  }
};

template <Real S>
struct Fields<Perceptron<S>> {
  static constexpr auto kKind = "Perceptron";
  static Perceptron<S> blank() { return Perceptron<S>(1); }
  static void list(auto& archive, Perceptron<S>& model) {
    Index inputs = model.dimension();
    archive("inputs", inputs);
    archive("hidden", model.options_.hidden);
    archive("activation", model.options_.activation);
    archive("sharpness", model.options_.sharpness);
    archive("seed", model.options_.seed);
    if (archive.loads()) model = Perceptron<S>(inputs, model.options_);
  }
};

template <Real S>
struct Fields<NeuralEnergy<S>> {
  static constexpr auto kKind = "NeuralEnergy";
  static NeuralEnergy<S> blank() { return NeuralEnergy<S>(SphereNoise<S>(2)); }
  static void list(auto& archive, NeuralEnergy<S>& model) {
    archive("base", model.base_);
    archive("network", model.network_);
    archive("shift", model.shift_);
    archive("scale", model.scale_);
    for (const Index size : {model.network_.dimension(), model.shift_.size(), model.scale_.size()})
      archive.require(size - 1 == model.dimension());
  }
};

template <Real S>
struct Fields<IcaModel<S>> {
  static constexpr auto kKind = "IcaModel";
  static IcaModel<S> blank() { return IcaModel<S>(1); }
  static void list(auto& archive, IcaModel<S>& model) {
    Index sources = model.dimension();
    archive("sources", sources);
    if (archive.loads()) model = IcaModel<S>(sources);
  }
};

template <>
struct Fields<FilterBank> {
  static void list(auto& archive, FilterBank& bank) {
    Index inputs = bank.dimension();
    Index filters = bank.filters();
    archive("inputs", inputs);
    archive("filters", filters);
    if (archive.loads()) bank = FilterBank(Check("load"), inputs, filters);
  }
};

template <Real S>
struct Fields<OneLayerModel<S>> {
  static constexpr auto kKind = "OneLayerModel";
  static OneLayerModel<S> blank() { return OneLayerModel<S>(1); }
  static void list(auto& archive, OneLayerModel<S>& model) {
    archive("", model.bank_);
    archive("learned", model.learned_);
    archive("seed", model.seed_);
  }
};

template <Real S>
struct Fields<TwoLayerModel<S>> {
  static constexpr auto kKind = "TwoLayerModel";
  static TwoLayerModel<S> blank() { return TwoLayerModel<S>(1); }
  static void list(auto& archive, TwoLayerModel<S>& model) {
    archive("", model.bank_);
    archive("pools", model.pools_);
    archive("seed", model.seed_);
    archive.require(model.pools_ > 0 && model.pools_ <= FilterBank::kMaxSize);
  }
};

}  // namespace unnorm::detail
