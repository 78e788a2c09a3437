// The record of a formula: each operation once, after its operands.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "unnorm/autodiff/rule.hpp"

namespace unnorm::detail {

/// An input, a constant or an operation.
struct Node {
  Op op = Op::none;  ///< none for inputs and constants
  std::array<int, kMaxOperands> operands{kNone, kNone, kNone};
  double constant = 0;
  bool uses_x = false;
  bool uses_theta = false;
  bool active = false;  ///< has a derivative by θ
  bool smooth = false;  ///< has a derivative by x
  bool linear = true;   ///< is of the form a(x) + θ · b(x)

  bool is_constant() const { return !uses_x && !uses_theta; }
};

/// Nodes in the order of evaluation. The parameters come first, then the variables.
class Tape {
 public:
  Tape(Index dimension, Index parameters) {
    kFormulaCheck.between("dimension", dimension, 1, kMaxTapeSize);
    kFormulaCheck.between("parameters", parameters, 0, kMaxTapeSize);
    dimension_ = static_cast<int>(dimension);
    parameters_ = static_cast<int>(parameters);
    for (Index k = 0; k < parameters; ++k) append({.uses_theta = true, .active = true});
    for (Index j = 0; j < dimension; ++j) append({.uses_x = true, .smooth = true});
  }

  int dimension() const { return dimension_; }
  int parameters() const { return parameters_; }
  int size() const { return static_cast<int>(nodes_.size()); }
  const Node& operator[](int node) const { return nodes_[node]; }
  const Rules& rules() const { return rules_; }

  /// The node of a number.
  int constant(double value) { return find_or_append({.constant = value}); }

  /// The node of an operation. One that was recorded before is not computed twice.
  int operation(const Rule& rule, const std::array<int, kMaxOperands>& operands) {
    rules_.add(rule);
    Node node{.op = rule.op, .operands = operands};
    std::array<bool, kMaxOperands> varies{};
    for (int k = 0; k < kMaxOperands && operands[k] != kNone; ++k) {
      const Node& operand = nodes_[operands[k]];
      varies[k] = operand.uses_theta;
      node.uses_x |= operand.uses_x;
      node.uses_theta |= operand.uses_theta;
      node.active |= operand.active && rule.has_derivative(k);
      node.smooth |= operand.smooth && rule.has_derivative(k);
      node.linear &= operand.linear;
    }
    node.linear &= !node.uses_theta || keeps_linear(node, varies);
    return find_or_append(node);
  }

  /// A copy to read, without the index that recording needs.
  Tape finished() const {
    Tape copy(dimension_, parameters_);
    copy.rules_ = rules_;
    copy.nodes_ = nodes_;
    return copy;
  }

 private:
  static bool keeps_linear(const Node& node, const std::array<bool, kMaxOperands>& varies) {
    if (node.op == Op::multiply) return !(varies[0] && varies[1]);
    if (node.op == Op::divide) return !varies[1];
    if (node.op == Op::where) return !varies[0];
    return node.op == Op::add || node.op == Op::subtract;
  }

  int find_or_append(const Node& node) {
    const Key key{node.operands, node.op, std::bit_cast<std::uint64_t>(node.constant)};
    const auto [entry, is_new] = known_.try_emplace(key, size());
    if (is_new) append(node);
    return entry->second;
  }

  void append(const Node& node) {
    if (size() == kMaxTapeSize) {
      kFormulaCheck.refuse("the formula has more than ", kMaxTapeSize,
                           " operations, which is the limit; write a model of this size by hand");
    }
    nodes_.push_back(node);
  }

  using Key = std::tuple<std::array<int, kMaxOperands>, Op, std::uint64_t>;

  Rules rules_;
  int dimension_ = 0;
  int parameters_ = 0;
  std::vector<Node> nodes_;
  std::map<Key, int> known_;
};

}  // namespace unnorm::detail
