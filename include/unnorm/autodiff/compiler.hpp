// Turns a tape into a program. The cost of a column is its memory traffic, so a sum of products,
// such as a dot product or a quadratic form, becomes one instruction. Sums keep the order in which
// they were written, and nothing is multiplied out, so x − μ loses no digits.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "unnorm/autodiff/program.hpp"
#include "unnorm/autodiff/tape.hpp"

namespace unnorm::detail {

class Compiler {
 public:
  /// The program that computes the node `output`, and differentiates it by θ, or else by x.
  static Program compile(const Tape& tape, int output, bool by_x = false) {
    Compiler compiler(tape, by_x);
    compiler.count_uses(output);
    compiler.program_.linear = tape[output].linear;
    compiler.program_.output = compiler.operand(output, true).column;
    // Going backwards visits only the nodes that the output needs, in the order of their adjoints.
    for (int node = output; node >= 0; --node) compiler.translate(node);
    std::reverse(compiler.program_.instructions.begin(), compiler.program_.instructions.end());
    std::reverse(compiler.program_.scalar_steps.begin(), compiler.program_.scalar_steps.end());
    compiler.pair_sines_with_cosines();
    compiler.mark_uses_of_first();
    for (int j = 0; by_x && j < tape.dimension(); ++j) {
      compiler.program_.input_adjoints.push_back(compiler.places_[tape.parameters() + j].adjoint);
    }
    return std::move(compiler.program_);
  }

 private:
  /// Where a node's results are kept.
  struct Places {
    int uses = 0;
    int scalar = kNone;
    int column = kNone;
    int adjoint = kNone;
  };

  /// A term, with nodes in place of its scalar and columns.
  struct Factors {
    double constant = 1;
    int scalar = kNone;
    std::array<int, 2> columns{kNone, kNone};
  };

  Compiler(const Tape& tape, bool by_x) : tape_(tape), by_x_(by_x), places_(tape.size()) {
    program_.dimension = program_.columns = tape.dimension();
    program_.parameters = tape.parameters();
    for (int k = 0; k < tape.parameters(); ++k) scalar(k);
    for (int j = 0; j < tape.dimension(); ++j) places_[tape.parameters() + j].column = j;
  }

  void count_uses(int output) {
    places_[output].uses = 1;
    for (int node = output; node >= 0; --node) {
      for (const int used : tape_[node].operands) {
        if (used != kNone && places_[node].uses > 0) ++places_[used].uses;
      }
    }
  }

  void pair_sines_with_cosines() {
    std::vector<Instruction*> first_of(program_.columns);
    for (Instruction& instruction : program_.instructions) {
      if (instruction.op != Op::sin && instruction.op != Op::cos) continue;
      Instruction* first = std::exchange(first_of[instruction.operands[0].column], &instruction);
      instruction.is_later_twin = first != nullptr;
      instruction.twin = first != nullptr ? first->result : kNone;
      if (first != nullptr) first->twin = instruction.result;
    }
    for (Instruction* last : first_of) {
      if (last != nullptr && last->twin == kNone) last->twin = program_.columns++;
    }
  }

  void mark_uses_of_first() {
    std::vector<bool> marked(program_.columns);
    marked[0] = true;
    for (Instruction& instruction : program_.instructions) {
      const auto read = [&](const Operand& operand) {
        instruction.uses_first |= operand.column != kNone && marked[operand.column];
      };
      for (const Operand& operand : instruction.operands) read(operand);
      for (int t = 0; t < instruction.term_count; ++t) {
        read(program_.terms[instruction.first_term + t].left);
        read(program_.terms[instruction.first_term + t].right);
      }
      marked[instruction.result] = instruction.uses_first;
    }
  }

  bool is_active(int node) const { return by_x_ ? tape_[node].smooth : tape_[node].active; }

  int scalar(int node) {
    if (places_[node].scalar == kNone) {
      places_[node].scalar = static_cast<int>(program_.scalars.size());
      program_.scalars.push_back(tape_[node].constant);
    }
    return places_[node].scalar;
  }

  /// Gives a node a column and, if a derivative flows to it, an adjoint.
  Operand operand(int node, bool flows) {
    if (node == kNone) return {};
    Places& places = places_[node];
    if (places.column == kNone) places.column = program_.columns++;
    if (!flows || !is_active(node)) return {.column = places.column};
    const bool first = places.adjoint == kNone;
    if (first) {
      if (spare_adjoints_.empty()) spare_adjoints_.push_back(program_.adjoints++);
      places.adjoint = spare_adjoints_.back();
      spare_adjoints_.pop_back();
    }
    return {places.column, places.adjoint, first};
  }

  void translate(int index) {
    const Node& node = tape_[index];
    const Places& places = places_[index];
    const bool is_variable = node.uses_x && node.op == Op::none;
    if (places.column != kNone && !is_variable) add_instruction(index);
    if (places.scalar == kNone || node.op == Op::none) return;
    ScalarStep step{.op = node.op, .result = places.scalar};
    for (int k = 0; k < kMaxOperands; ++k) {
      step.operands[k] = scalar(node.operands[node.operands[k] == kNone ? 0 : k]);
    }
    program_.scalar_steps.push_back(step);
  }

  void add_instruction(int index) {
    const Node& node = tape_[index];
    Instruction instruction{.first_term = static_cast<int>(program_.terms.size()),
                            .result = places_[index].column,
                            .adjoint = places_[index].adjoint,
                            .uses_x = node.uses_x};
    const bool flows = instruction.adjoint != kNone;
    if (!node.uses_x || is_sum(node) || node.op == Op::multiply) {
      for (const Factors& factors : terms_of(index)) add_term(factors, flows);
      instruction.term_count = static_cast<int>(program_.terms.size()) - instruction.first_term;
    } else {
      instruction.op = node.op;
      for (int k = 0; k < kMaxOperands; ++k) {
        instruction.operands[k] =
            operand(node.operands[k], flows && tape_.rules()[node.op].has_derivative(k));
      }
    }
    if (flows) spare_adjoints_.push_back(instruction.adjoint);
    program_.instructions.push_back(instruction);
  }

  void add_term(const Factors& factors, bool flows) {
    const bool has_scalar = factors.scalar != kNone;
    program_.terms.push_back({factors.constant, has_scalar ? scalar(factors.scalar) : kNone,
                              has_scalar && flows && is_active(factors.scalar),
                              operand(factors.columns[0], flows),
                              operand(factors.columns[1], flows)});
  }

  static bool is_sum(const Node& node) { return node.op == Op::add || node.op == Op::subtract; }

  /// Whether a node can be computed inside the instruction for `root`, with no column of its own.
  bool is_private(int node, int root) const {
    return node != kNone && tape_[node].uses_x && (node == root || places_[node].uses == 1);
  }

  /// The terms of ((a + b) − c) + …, from the left.
  std::vector<Factors> terms_of(int root) const {
    std::vector<Factors> terms;
    int node = root;
    for (; is_private(node, root) && is_sum(tape_[node]); node = tape_[node].operands[0]) {
      const double sign = tape_[node].op == Op::add ? 1 : -1;
      terms.push_back(factors_of(tape_[node].operands[1], sign, root));
    }
    terms.push_back(factors_of(node, 1, root));
    std::reverse(terms.begin(), terms.end());
    return terms;
  }

  /// Splits products into their factors for as long as a term has room for them.
  Factors factors_of(int node, double sign, int root) const {
    Factors factors{.constant = sign};
    add_factor(factors, node);
    for (int k = 0; k < 2;) {
      const int column = factors.columns[k];
      Factors split = factors;
      split.columns = {factors.columns[1 - k], kNone};
      if (is_private(column, root) && tape_[column].op == Op::multiply &&
          add_factor(split, tape_[column].operands[0]) &&
          add_factor(split, tape_[column].operands[1])) {
        factors = split;
        k = 0;
      } else {
        ++k;
      }
    }
    return factors;
  }

  /// Multiplies the term by a node, if it has room: it holds one scalar and two columns.
  bool add_factor(Factors& factors, int node) const {
    if (tape_[node].is_constant()) {
      factors.constant *= tape_[node].constant;
      return true;
    }
    int& place =
        tape_[node].uses_x ? factors.columns[factors.columns[0] == kNone ? 0 : 1] : factors.scalar;
    if (place != kNone) return false;
    place = node;
    return true;
  }

  const Tape& tape_;
  bool by_x_;
  std::vector<Places> places_;
  std::vector<int> spare_adjoints_;
  Program program_;
};

}  // namespace unnorm::detail
