// Connects the tape, the compiler and the evaluator to the members of a Model.
#pragma once

#include <utility>

#include "unnorm/autodiff/evaluator.hpp"
#include "unnorm/autodiff/programs.hpp"
#include "unnorm/model/autodiff_model.hpp"
#include "unnorm/model/autodiff_state.hpp"
#include "unnorm/model/declarations.hpp"

namespace unnorm {

UNNORM_INLINE detail::FormulaArguments::FormulaArguments(Index dimension, Index parameters)
    : tape(std::make_shared<Tape>(dimension, parameters)),
      theta(tape, 0, tape->parameters(), "theta"),
      x(tape, tape->parameters(), tape->dimension(), "x") {}
UNNORM_INLINE detail::FormulaArguments::~FormulaArguments() = default;

template <Real S>
struct AutodiffModel<S>::Scratch {
  detail::Evaluator<S> by_theta;
  detail::Evaluator<S> by_x;
  detail::Evaluator<S> of_slice;
  Vector<S> theta;  // these three are those of one slice
  Vector<S> gradient;
  Block<S> x;

  /// Evaluates a slice at each column of values in turn, and calls use(k) after each.
  template <class Use>
  void run(const detail::Slice& slice, const detail::Rules& rules, const Vector<S>& all_theta,
           const Block<S>& all_x, const Block<S>& values, Column<S>& out, const Use& use) {
    theta.resize(std::ssize(slice.parameters));
    for (Index k = 0; k < theta.size(); ++k) theta[k] = all_theta[slice.parameters[k]];
    x.resize(Eigen::NoChange, std::max(x.cols(), std::ssize(slice.variables)));
    for (Index j = 1; j < std::ssize(slice.variables); ++j) {
      x.col(j) = all_x.col(slice.variables[j]);
    }
    for (Index k = 0; k < values.cols(); ++k) {
      x.col(0) = values.col(k);
      if (k == 0) of_slice.forward(slice.program, rules, theta, x, out);
      if (k > 0) of_slice.forward_again(out.data());
      use(k);
    }
  }
};

template <Real S>
AutodiffModel<S>::AutodiffModel(const detail::FormulaArguments& arguments, const Var& result) {
  const int output = detail::Recorder::node(*arguments.tape, result);
  state_ =
      std::make_shared<State>(State{std::make_shared<detail::Programs>(*arguments.tape, output)});
}

template <Real S>
template <class Change>
AutodiffModel<S> AutodiffModel<S>::changed(const Change& change) const {
  const auto state = std::make_shared<State>(*state_);
  change(*state);
  AutodiffModel copy = *this;
  copy.state_ = state;
  return copy;
}

template <Real S>
AutodiffModel<S> AutodiffModel<S>::with_support(const Support& support) const {
  return changed([&](State& to) { to.support = detail::checked_support(support, dimension()); });
}

template <Real S>
AutodiffModel<S> AutodiffModel<S>::with_start(const DataView& parameters) const {
  return changed(
      [&](State& to) { to.start = detail::checked_start(parameters, parameter_count()); });
}

template <Real S>
AutodiffModel<S> AutodiffModel<S>::with_names(const std::vector<std::string>& names) const {
  return changed([&](State& to) { to.names = detail::checked_names(names, parameter_count()); });
}

template <Real S>
Index AutodiffModel<S>::dimension() const {
  return state_->programs->by_theta()->dimension;
}
template <Real S>
Index AutodiffModel<S>::parameter_count() const {
  return state_->programs->by_theta()->parameters;
}
template <Real S>
bool AutodiffModel<S>::is_linear() const {
  return state_->programs->by_theta()->linear;
}
template <Real S>
Support AutodiffModel<S>::support() const {
  return state_->support;
}
template <Real S>
Eigen::VectorXd AutodiffModel<S>::start(const DataView&) const {
  return state_->start;
}
template <Real S>
std::string AutodiffModel<S>::parameter_name(Index k) const {
  return detail::name_among(state_->names, k);
}
template <Real S>
double AutodiffModel<S>::sweep_cost() const {
  return state_->programs->slices().cost;
}

template <Real S>
std::vector<AnyModel<S>> AutodiffModel<S>::guides() const {
  constexpr std::size_t kMost = 32;
  std::vector<AnyModel<S>> models;
  for (const auto& exponent : state_->programs->exponents(kMost)) {
    models.emplace_back(changed([&](State& to) { to.programs = exponent; }));
  }
  return models;
}

template <Real S>
void AutodiffModel<S>::log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                                   Workspace& workspace) const {
  const detail::Programs& programs = *state_->programs;
  detail::held<Scratch>(workspace).by_theta.forward(programs.by_theta(), programs.rules(), theta, x,
                                                    out);
}

template <Real S>
void AutodiffModel<S>::add_gradient(const Vector<S>&, const Block<S>& x, const Column<S>& weights,
                                    Vector<S>& gradient, Workspace& workspace) const {
  detail::held<Scratch>(workspace).by_theta.add_gradient(x, weights, gradient);
}

template <Real S>
void AutodiffModel<S>::jacobian(const Vector<S>&, const Block<S>& x, Block<S>& out,
                                Workspace& workspace) const {
  detail::held<Scratch>(workspace).by_theta.jacobian(x, out);
}

template <Real S>
void AutodiffModel<S>::conditional(const Vector<S>& theta, const Block<S>& x, Index j,
                                   const Block<S>& values, Block<S>& out,
                                   Workspace& workspace) const {
  const detail::Programs& programs = *state_->programs;
  Column<S> terms;
  detail::held<Scratch>(workspace).run(programs.slices().of_variables[j], programs.rules(), theta,
                                       x, values, terms, [&](Index k) { out.col(k) = terms; });
}

template <Real S>
void AutodiffModel<S>::add_conditional_gradient(const Vector<S>& theta, const Block<S>& x, Index j,
                                                const Block<S>& values, const Block<S>& weights,
                                                Vector<S>& gradient, Workspace& workspace) const {
  const detail::Slice& slice = state_->programs->slices().of_variables[j];
  auto& own = detail::held<Scratch>(workspace);
  own.gradient.setZero(std::ssize(slice.parameters));
  Column<S> terms;
  own.run(slice, state_->programs->rules(), theta, x, values, terms, [&](Index k) {
    terms = weights.col(k);
    own.of_slice.add_gradient(own.x, terms, own.gradient);
  });
  for (Index k = 0; k < own.gradient.size(); ++k) gradient[slice.parameters[k]] += own.gradient[k];
}

template <Real S>
void AutodiffModel<S>::input_gradient(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                                      Block<S>& by_x, Workspace& workspace) const {
  detail::Evaluator<S>& evaluator = detail::held<Scratch>(workspace).by_x;
  evaluator.forward(state_->programs->by_x(), state_->programs->rules(), theta, x, out);
  evaluator.input_gradient(x, by_x);
}

}  // namespace unnorm
