// Exponential families from a feature function. Features need no derivative, so the function is
// plain C++: it may branch, look things up and call other libraries.
#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "unnorm/model/any_model.hpp"
#include "unnorm/model/declarations.hpp"

namespace unnorm {

/// ln φ = a(x) + θ · f(x), whose NCE loss is convex. `feature_model` makes one from a function of
/// one sample. Several threads call f and a at once.
template <Real S = double>
class FeatureModel {
 public:
  using Scalar = S;
  /// Fills a block that has a column for each feature.
  using BlockFeatures = std::function<void(const Block<S>& x, Block<S>& features)>;
  /// The features of the last block.
  struct Workspace {
    Block<S> features;
  };

  /// From a function that computes the features of a whole block.
  FeatureModel(Index dimension, Index parameters, BlockFeatures features)
      : dimension_(dimension), parameters_(parameters), features_(std::move(features)) {
    const detail::Check check("feature_model");
    check.that(dimension > 0, "dimension", dimension, "at least 1");
    check.that(parameters > 0, "parameters", parameters, "at least 1");
    if (!features_) check.refuse("the feature function is empty");
  }

  /// A copy with the term a(x), which is otherwise 0. Where it is −∞, the features do not matter.
  [[nodiscard]] FeatureModel with_base(
      const std::function<double(const Eigen::VectorXd&)>& base) const {
    FeatureModel copy = *this;
    copy.base_ = base;
    return copy;
  }

  /// A copy whose Z is taken over this set.
  [[nodiscard]] FeatureModel with_support(const Support& support) const {
    FeatureModel copy = *this;
    copy.support_ = detail::checked_support(support, dimension_);
    return copy;
  }

  /// A copy whose fits begin at these parameters.
  [[nodiscard]] FeatureModel with_start(const DataView& parameters) const {
    FeatureModel copy = *this;
    copy.start_ = detail::checked_start(parameters, parameters_);
    return copy;
  }

  /// A copy whose parameters have these names in the table of `infer`.
  [[nodiscard]] FeatureModel with_names(std::vector<std::string> names) const {
    FeatureModel copy = *this;
    copy.names_ = detail::checked_names(std::move(names), parameters_);
    return copy;
  }

  /// The number of variables.
  Index dimension() const { return dimension_; }
  /// The number of parameters, one for each feature.
  Index parameter_count() const { return parameters_; }
  /// True: the loss is convex.
  bool is_linear() const { return true; }
  /// What `with_support` declared.
  Support support() const { return support_; }
  /// What `with_names` gave, or "θ[k]".
  std::string parameter_name(Index k) const { return detail::name_among(names_, k); }
  /// What `with_start` gave, or an empty vector.
  Eigen::VectorXd start(const DataView&) const { return start_; }

  /// True: calling f for each sample costs far more than reading its result back.
  bool has_costly_features() const { return true; }

  /// f of each sample in a row.
  void features(const Block<S>& x, Block<S>& out) const {
    out.setZero(kBlockRows, parameters_);
    features_(x, out);
    detail::Check("feature_model").size("the feature vector", out.cols(), parameters_);
  }

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    features(x, workspace.features);
    out.setZero();
    Eigen::VectorXd sample;
    for (Index i = 0; base_ && i < kBlockRows; ++i) {
      sample = x.row(i).template cast<double>();
      out[i] = static_cast<S>(base_(sample));
      if (out[i] == -kInfinity<S>) workspace.features.row(i).setZero();
    }
    for (Index k = 0; k < parameters_; ++k) out += theta[k] * workspace.features.col(k).array();
  }

  /// Adds Σᵢ weightsᵢ f(xᵢ), after `log_density`.
  void add_gradient(const Vector<S>&, const Block<S>&, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    for (Index k = 0; k < parameters_; ++k) {
      gradient[k] += (weights * workspace.features.col(k).array()).sum();
    }
  }

  /// f of each sample in a row, after `log_density`.
  void jacobian(const Vector<S>&, const Block<S>&, Block<S>& out, Workspace& workspace) const {
    out = workspace.features;
  }

 private:
  Index dimension_;
  Index parameters_;
  BlockFeatures features_;
  std::function<double(const Eigen::VectorXd&)> base_;
  Support support_;
  Eigen::VectorXd start_;
  std::vector<std::string> names_;
};

/// The model ln φ = θ · f(x). The function takes one sample as an Eigen::VectorXd. It returns the
/// features, as a std::array, std::vector or Eigen vector, or it writes them to a second argument,
/// an Eigen::VectorXd of zeros. The model keeps the function, and calls it during fits.
///
///     auto gamma = feature_model(1, 2, [](const auto& x) {
///       return std::array{std::log(x[0]), -x[0]};
///     });
template <Real Scalar = double, class Function>
FeatureModel<Scalar> feature_model(Index dimension, Index parameters, Function function) {
  using Sample = const Eigen::VectorXd&;
  const auto each_row = [function = std::move(function)](const Block<Scalar>& x,
                                                         Block<Scalar>& out) {
    Eigen::VectorXd sample;
    Eigen::VectorXd written;
    for (Index i = 0; i < kBlockRows; ++i) {
      [[maybe_unused]] const auto store = [&](const auto& features) {
        const auto count = static_cast<Index>(features.size());
        detail::Check("feature_model").size("the feature vector", count, out.cols());
        for (Index k = 0; k < count; ++k) out(i, k) = static_cast<Scalar>(features[k]);
      };
      sample = x.row(i).template cast<double>();
      if constexpr (std::is_invocable_v<const Function&, Sample, Eigen::VectorXd&>) {
        function(std::as_const(sample), written.setZero(out.cols()));
        store(written);
      } else if constexpr (requires { function(std::as_const(sample)).size(); }) {
        store(function(std::as_const(sample)));
      } else {
        static_assert(sizeof(Function) == 0,
                      "unnorm: write the features as [](const auto& x) { return std::array{...}; } "
                      "or as [](const auto& x, auto& f) { f[0] = ...; }");
      }
    }
  };
  return FeatureModel<Scalar>(dimension, parameters, each_row);
}

}  // namespace unnorm
