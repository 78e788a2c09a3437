// A formula is stored as its tape: a row for each input, constant or operation, in the order of
// evaluation. Loading records it again.
#pragma once

#include "unnorm/archive/common.hpp"
#include "unnorm/model/autodiff_state.hpp"

namespace unnorm::detail {

/// The number of operands of an operation.
constexpr int arity(Op op) {
  if (op == Op::none) return 0;
  if (op == Op::where) return 3;
  return op <= Op::min || op == Op::pow || op == Op::atan2 ? 2 : 1;
}

/// An operation's place in this list is its number in a file, so a new one goes last.
inline constexpr std::array kStoredOps{
    Op::none,          Op::add,     Op::subtract, Op::multiply, Op::divide, Op::less,
    Op::less_or_equal, Op::equal,   Op::where,    Op::max,      Op::min,    Op::sign,
    Op::abs,           Op::floor,   Op::shift,    Op::sqrt,     Op::pow,    Op::exp,
    Op::expm1,         Op::log,     Op::log1p,    Op::sin,      Op::cos,    Op::atan2,
    Op::tanh,          Op::sigmoid, Op::softplus, Op::erf,      Op::erfc,   Op::lgamma};
static_assert(kStoredOps.size() == static_cast<std::size_t>(Op::none) + 1);

template <Real S>
struct Fields<AutodiffModel<S>> {
  static constexpr auto kKind = "AutodiffModel";
  static AutodiffModel<S> blank() { return {FormulaArguments(1, 0), Var(0)}; }

  static void list(auto& archive, AutodiffModel<S>& model) {
    auto state = *model.state_;
    list_tape(archive, state.programs);
    const Tape& tape = state.programs->tape_;
    list_support(archive, state.support, tape.dimension());
    archive("start", state.start);
    archive("names", state.names);
    for (const Index size : {state.start.size(), std::ssize(state.names)})
      archive.require(size == 0 || size == tape.parameters());
    if (archive.loads()) model.state_ = std::make_shared<decltype(state)>(std::move(state));
  }

  static void list_tape(auto& archive, std::shared_ptr<const Programs>& programs) {
    const Tape& old = programs->tape_;
    Eigen::VectorXi opcodes(old.size());
    RowMajorMatrix<int> operands(old.size(), kMaxOperands);
    Eigen::VectorXd constants(old.size());
    for (int k = 0; k < old.size(); ++k) {
      opcodes[k] = static_cast<int>(std::ranges::find(kStoredOps, old[k].op) - kStoredOps.begin());
      std::ranges::copy(old[k].operands, &operands(k, 0));
      constants[k] = old[k].constant;
    }
    int variables = old.dimension();
    int parameters = old.parameters();
    int output = programs->output_;
    archive("variables", variables);
    archive("parameters", parameters);
    archive("opcodes", opcodes);
    archive("operands", operands);
    archive("constants", constants);
    archive("output", output);
    if (!archive.loads()) return;
    const Index size = opcodes.size();
    archive.require(
        has_shape(operands, size, kMaxOperands) && constants.size() == size &&
        all_below(opcodes, std::ssize(kStoredOps)) &&
        all_below(std::array<Index, 3>{output, parameters, Index{variables} + parameters - 1},
                  size));
    Tape tape(variables, parameters);
    for (int k = tape.size(); k < size; ++k) {
      const Op op = kStoredOps[opcodes[k]];
      const std::array used{operands(k, 0), operands(k, 1), operands(k, 2)};
      for (int i = 0; i < kMaxOperands; ++i)
        archive.require(i < arity(op) ? 0 <= used[i] && used[i] < k : used[i] == kNone);
      archive.require(k == (op == Op::none ? tape.constant(constants[k])
                                           : tape.operation(rule_by_code(op), used)));
    }
    programs = std::make_shared<Programs>(tape, output);
  }
};

}  // namespace unnorm::detail
