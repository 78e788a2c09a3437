// A model from its formula alone. The formula runs once on Vars, which record each operation on a
// tape. The tape is compiled to a program of instructions on columns of 256 samples. Running the
// program forwards gives ln φ, and backwards its gradient, by reverse-mode differentiation.
#pragma once

#include <any>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "unnorm/autodiff/elementwise.hpp"
#include "unnorm/model/any_model.hpp"

namespace unnorm {
namespace detail {

/// Declared only, to read the scalar type of a function's first argument.
template <class Result, class Theta, class X>
typename std::remove_cvref_t<Theta>::Scalar first_scalar(std::function<Result(Theta, X)>);

/// A formula declared for vectors of plain numbers, to which Eigen would try to convert θ.
template <class Formula>
concept TakesPlainVectors = requires(Formula formula) {
  { first_scalar(std::function(formula)) } -> Number;
};

/// A new tape, with the arguments of the formula that it will record.
struct FormulaArguments {
  FormulaArguments(Index dimension, Index parameters);
  ~FormulaArguments();

  std::shared_ptr<Tape> tape;
  VarVector theta;
  VarVector x;
};

}  // namespace detail

/// The Model that `autodiff_model` records. Its type does not depend on the formula, and copies
/// are cheap.
template <Real S>
class AutodiffModel {
 public:
  using Scalar = S;
  /// Scratch space for one thread.
  using Workspace = std::any;

  /// Compiles the formula that gave `result` from these arguments.
  AutodiffModel(const detail::FormulaArguments& arguments, const Var& result);

  /// A copy whose Z is taken over this set.
  [[nodiscard]] AutodiffModel with_support(const Support& support) const;

  /// A copy whose fits begin at these parameters.
  [[nodiscard]] AutodiffModel with_start(const DataView& parameters) const;

  /// A copy whose parameters have these names in the table of `infer`.
  [[nodiscard]] AutodiffModel with_names(const std::vector<std::string>& names) const;

  /// The number of variables.
  Index dimension() const;
  /// The number of parameters.
  Index parameter_count() const;
  /// Whether the formula was written as a(x) + θ · b(x), in any arrangement.
  bool is_linear() const;
  /// What `with_support` declared.
  Support support() const;
  /// What `with_start` gave, or an empty vector.
  Eigen::VectorXd start(const DataView&) const;
  /// What `with_names` gave, or "θ[k]".
  std::string parameter_name(Index k) const;
  /// The length of all the variables' own terms together, over that of the formula.
  double sweep_cost() const;
  /// The exponents of the mixtures in the formula, if they are few.
  std::vector<AnyModel<S>> guides() const;

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const;

  /// Adds Σᵢ weightsᵢ ∇ ln φ(xᵢ), after `log_density`. A sample of weight 0 is absent.
  void add_gradient(const Vector<S>&, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const;

  /// ∇ ln φ of each sample in a row, after `log_density`.
  void jacobian(const Vector<S>&, const Block<S>& x, Block<S>& out, Workspace& workspace) const;

  /// The terms that involve variable j, at other values of it.
  void conditional(const Vector<S>& theta, const Block<S>& x, Index j, const Block<S>& values,
                   Block<S>& out, Workspace& workspace) const;

  /// Adds their weighted gradients.
  void add_conditional_gradient(const Vector<S>& theta, const Block<S>& x, Index j,
                                const Block<S>& values, const Block<S>& weights,
                                Vector<S>& gradient, Workspace& workspace) const;

  /// ln φ of each sample, and its gradient by x.
  void input_gradient(const Vector<S>& theta, const Block<S>& x, Column<S>& out, Block<S>& by_x,
                      Workspace& workspace) const;

 private:
  template <class>
  friend struct detail::Fields;

  struct State;
  struct Scratch;

  /// A copy whose state change(state) has altered.
  template <class Change>
  AutodiffModel changed(const Change& change) const;

  std::shared_ptr<const State> state_;
};

/// The model whose ln φ, up to a constant, is formula(theta, x). The formula is called once, here,
/// with two VarVectors, and what it captures is read then. It may record up to kMaxTapeSize
/// operations.
///
///     auto gamma = autodiff_model(1, 2, [](const auto& theta, const auto& x) {
///       return theta[0] * log(x[0]) - theta[1] * x[0];
///     });
template <Real Scalar = double, class Formula>
AutodiffModel<Scalar> autodiff_model(Index dimension, Index parameters, Formula formula) {
  const detail::FormulaArguments arguments(dimension, parameters);
  const VarVector& theta = arguments.theta;
  const VarVector& x = arguments.x;
  Var result;
  if constexpr (detail::TakesPlainVectors<Formula> || !requires { formula(theta, x); }) {
    static_assert(sizeof(Formula) == 0,
                  "unnorm: write the formula as [](const auto& theta, const auto& x) { ... }");
  } else if constexpr (!std::is_convertible_v<decltype(formula(theta, x)), Var>) {
    static_assert(sizeof(Formula) == 0,
                  "unnorm: the formula must return one number, ln phi. For a vector, return its "
                  ".sum()");
  } else {
    result = formula(theta, x);
  }
  return AutodiffModel<Scalar>(arguments, result);
}

UNNORM_HELD_IN_LIBRARY(AnyModel, AutodiffModel)

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/model/autodiff_model_impl.hpp"
#endif
