// Cuts a formula into a small program for each variable, which computes only the terms that involve
// that variable. Sums, and products with a factor that is free of the variable, are opened up, so
// xᵀAx costs each variable one row and one column of A. Any other operation is kept whole.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "unnorm/autodiff/compiler.hpp"
#include "unnorm/autodiff/var.hpp"

namespace unnorm::detail {

/// The terms of one variable, as a program with inputs of its own.
struct Slice {
  std::vector<int> variables;   ///< Of the formula, for each of the program's; that one is first.
  std::vector<int> parameters;  ///< The same for θ.
  std::shared_ptr<const Program> program;
};

/// The slices of a formula.
struct Slices {
  std::vector<Slice> of_variables;  ///< Empty if they would be too long together.
  double cost = 0;  ///< Their operations over the formula's, or else the number of variables.
};

class Slicer {
 public:
  static Slices slice(const Tape& tape, int output) {
    Slicer slicer(tape, output);
    Slices slices;
    for (int j = 0; j < tape.dimension(); ++j) {
      if (slicer.visits_ > 8 * kMaxTapeSize) return {{}, static_cast<double>(tape.dimension())};
      slices.of_variables.push_back(slicer.slice_of(tape.parameters() + j));
    }
    slices.cost = std::min<double>(tape.dimension(), slicer.copied_ / slicer.operations_);
    return slices;
  }

 private:
  /// A node that reads another. A tree of additions counts as one sum of signed leaves, so that a
  /// variable reaches its root in one step, however long the sum is.
  struct Use {
    int node;
    bool negative;
  };

  /// A node, and whether it is needed whole, or only its terms that involve the variable.
  using Need = std::pair<int, bool>;

  Slicer(const Tape& tape, int output) : tape_(tape), output_(output), users_(tape.size()) {
    std::vector<int> uses(tape.size());
    uses[output] = 1;
    for (int node = output; node >= 0; --node) {
      for (const int used : tape[node].operands) {
        if (used != kNone && uses[node] > 0) ++uses[used];
      }
    }
    std::vector<Use> roots(tape.size(), {kNone, false});
    for (int node = output; node >= 0; --node) {
      if (uses[node] == 0 || !tape[node].uses_x || tape[node].op == Op::none) continue;
      ++operations_;
      const Use root = roots[node].node != kNone ? roots[node] : Use{node, false};
      for (int k = 0; k < kMaxOperands; ++k) {
        const int used = tape[node].operands[k];
        if (used == kNone || !tape[used].uses_x) continue;
        const Use use{root.node, root.negative != (tape[node].op == Op::subtract && k == 1)};
        if (is_sum(node) && is_sum(used) && uses[used] == 1) {
          roots[used] = use;
        } else {
          users_[used].push_back(use);
        }
      }
    }
  }

  bool is_sum(int node) const {
    return tape_[node].op == Op::add || tape_[node].op == Op::subtract;
  }

  /// Sets `leaves_` for each node that depends on the variable: its operands that do too.
  void find_dependents(int variable) {
    leaves_ = {{variable, {}}};
    for (std::vector<int> open{variable}; !open.empty(); ++visits_) {
      const int node = open.back();
      open.pop_back();
      for (const Use& use : users_[node]) {
        const auto [entry, is_new] = leaves_.try_emplace(use.node);
        entry->second.push_back({node, use.negative});
        if (is_new) open.push_back(use.node);
      }
    }
  }

  /// A node that depends on the variable, whole unless its other terms can be left out.
  Need terms_of(int node) const {
    const std::vector<Use>& leaves = leaves_.at(node);
    const Op op = tape_[node].op;
    const bool scales =
        leaves.size() == 1 &&
        (op == Op::multiply || (op == Op::divide && leaves[0].node == tape_[node].operands[0]));
    return {node, !is_sum(node) && !scales};
  }

  std::vector<Need> operands_of(Need need) const {
    const auto [node, whole] = need;
    std::vector<Need> needs;
    if (!whole && is_sum(node)) {
      for (const Use& leaf : leaves_.at(node)) needs.push_back(terms_of(leaf.node));
      return needs;
    }
    for (const int used : tape_[node].operands) {
      if (used == kNone) continue;
      needs.push_back(!whole && leaves_.contains(used) ? terms_of(used) : Need{used, true});
    }
    return needs;
  }

  Slice slice_of(int variable) {
    find_dependents(variable);
    std::map<Need, int> copies{{{variable, true}, kNone}};
    std::vector<Need> open;
    if (leaves_.contains(output_)) open.push_back(terms_of(output_));
    for (; !open.empty(); ++visits_) {
      const Need need = open.back();
      open.pop_back();
      if (!copies.try_emplace(need, kNone).second) continue;
      for (const Need& operand : operands_of(need)) open.push_back(operand);
    }
    Slice slice{{variable - tape_.parameters()}, {}, {}};
    for (auto& [need, copy] : copies) {
      const int node = need.first;
      if (node < tape_.parameters()) {
        copy = static_cast<int>(slice.parameters.size());
        slice.parameters.push_back(node);
      } else if (node < tape_.parameters() + tape_.dimension()) {
        copy = static_cast<int>(slice.parameters.size() +
                                (node == variable ? 0 : slice.variables.size()));
        if (node != variable) slice.variables.push_back(node - tape_.parameters());
      }
    }
    Tape own(std::ssize(slice.variables), std::ssize(slice.parameters));
    for (auto& [need, copy] : copies) {
      if (copy == kNone) copy = copy_of(need, copies, own);
    }
    const int result = leaves_.contains(output_) ? copies.at(terms_of(output_)) : own.constant(0);
    slice.program = std::make_shared<Program>(Compiler::compile(own, result));
    return slice;
  }

  int copy_of(Need need, const std::map<Need, int>& copies, Tape& own) {
    const Node& node = tape_[need.first];
    if (node.op == Op::none) return own.constant(node.constant);
    const auto record = [&](const Rule& rule, const std::array<int, kMaxOperands>& operands) {
      copied_ += node.uses_x ? 1 : 0;
      return own.operation(rule, operands);
    };
    std::array<int, kMaxOperands> operands{kNone, kNone, kNone};
    if (need.second || !is_sum(need.first)) {
      for (int k = 0; const Need& operand : operands_of(need)) operands[k++] = copies.at(operand);
      return record(tape_.rules()[node.op], operands);
    }
    int sum = kNone;
    for (const Use& leaf : leaves_.at(need.first)) {
      const int term = copies.at(terms_of(leaf.node));
      if (leaf.negative) {
        sum = record(tape_.rules()[Op::subtract],
                     {sum != kNone ? sum : own.constant(0), term, kNone});
      } else {
        sum = sum != kNone ? record(rule_for<Op::add>(), {sum, term, kNone}) : term;
      }
    }
    return sum;
  }

  const Tape& tape_;
  int output_;
  std::vector<std::vector<Use>> users_;
  std::map<int, std::vector<Use>> leaves_;
  Index visits_ = 0;
  double operations_ = 1;
  double copied_ = 1;
};

}  // namespace unnorm::detail
