// A formula in the form in which it runs. What depends on θ alone is a scalar, computed once for
// each θ. The rest is a column, with a number for each sample of a block.
#pragma once

#include <vector>

#include "unnorm/autodiff/rule.hpp"

namespace unnorm::detail {

/// An operation on scalars. Its operands and result are places in the list of scalars.
struct ScalarStep {
  Op op = Op::none;
  std::array<int, kMaxOperands> operands{};
  int result = kNone;
};

/// A column that an instruction reads, and where the instruction sends that column's adjoint.
struct Operand {
  int column = kNone;
  int adjoint = kNone;  ///< none if the column has no derivative
  bool first = false;   ///< the adjoint is overwritten, not added to, which spares clearing it
};

/// factor · scalar · left · right, where any but the factor may be absent.
struct Term {
  double factor = 1;
  int scalar = kNone;
  bool scalar_active = false;
  Operand left{};
  Operand right{};
};

/// Computes one column, by an operation or, with Op::none, as a sum of terms.
struct Instruction {
  Op op = Op::none;
  std::array<Operand, kMaxOperands> operands{};
  int first_term = 0;
  int term_count = 0;
  int result = kNone;
  int adjoint = kNone;
  bool uses_x = true;  ///< false for a scalar that is spread over a column
  /// A sine and a cosine come together, and each is the other's derivative. This is the other's
  /// column, and the later of two such instructions has nothing left to compute.
  int twin = kNone;
  bool is_later_twin = false;
  bool uses_first = false;  ///< whether the result depends on variable 0
};

/// Plain data, without an address in it. Scalars begin with θ, and columns with x.
struct Program {
  int dimension = 0;
  int parameters = 0;
  bool linear = false;
  std::vector<double> scalars;  ///< the constants, with room for the others
  std::vector<ScalarStep> scalar_steps;
  std::vector<Term> terms;
  std::vector<Instruction> instructions;
  int columns = 0;
  int adjoints = 0;
  int output = kNone;  ///< the column of ln φ, whose adjoint is number 0
  /// If the program differentiates by x, not by θ: the adjoint of each variable, if it has one.
  std::vector<int> input_adjoints;
};

}  // namespace unnorm::detail
