// Connects the tape, the compiler and the evaluator to the members of a Model.
#pragma once

#include <utility>

#include "unnorm/autodiff/compiler.hpp"
#include "unnorm/autodiff/evaluator.hpp"
#include "unnorm/model/autodiff_model.hpp"
#include "unnorm/model/declarations.hpp"

namespace unnorm {

UNNORM_INLINE detail::FormulaArguments::FormulaArguments(Index dimension, Index parameters)
    : tape(std::make_shared<Tape>(dimension, parameters)),
      theta(tape, 0, tape->parameters(), "theta"),
      x(tape, tape->parameters(), tape->dimension(), "x") {}
UNNORM_INLINE detail::FormulaArguments::~FormulaArguments() = default;

template <Real S>
struct AutodiffModel<S>::State {
  std::shared_ptr<const detail::Program> program;
  detail::Rules rules;
  Support support{};
  Eigen::VectorXd start{};
};

template <Real S>
AutodiffModel<S>::AutodiffModel(const detail::FormulaArguments& arguments, const Var& result) {
  detail::Tape& tape = *arguments.tape;
  const int output = detail::Recorder::node(tape, result);
  state_ = std::make_shared<State>(State{
      std::make_shared<detail::Program>(detail::Compiler::compile(tape, output)), tape.rules()});
}

template <Real S>
AutodiffModel<S> AutodiffModel<S>::with_support(const Support& support) const {
  AutodiffModel copy = *this;
  copy.state_ =
      std::make_shared<State>(State{state_->program, state_->rules,
                                    detail::checked_support(support, dimension()), state_->start});
  return copy;
}

template <Real S>
AutodiffModel<S> AutodiffModel<S>::with_start(const DataView& parameters) const {
  AutodiffModel copy = *this;
  copy.state_ =
      std::make_shared<State>(State{state_->program, state_->rules, state_->support,
                                    detail::checked_start(parameters, parameter_count())});
  return copy;
}

template <Real S>
Index AutodiffModel<S>::dimension() const {
  return state_->program->dimension;
}
template <Real S>
Index AutodiffModel<S>::parameter_count() const {
  return state_->program->parameters;
}
template <Real S>
bool AutodiffModel<S>::is_linear() const {
  return state_->program->linear;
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
void AutodiffModel<S>::log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                                   Workspace& workspace) const {
  detail::held<detail::Evaluator<S>>(workspace).forward(state_->program, state_->rules, theta, x,
                                                        out);
}

template <Real S>
void AutodiffModel<S>::add_gradient(const Vector<S>&, const Block<S>& x, const Column<S>& weights,
                                    Vector<S>& gradient, Workspace& workspace) const {
  detail::held<detail::Evaluator<S>>(workspace).add_gradient(x, weights, gradient);
}

template <Real S>
void AutodiffModel<S>::jacobian(const Vector<S>&, const Block<S>& x, Block<S>& out,
                                Workspace& workspace) const {
  detail::held<detail::Evaluator<S>>(workspace).jacobian(x, out);
}

}  // namespace unnorm
