// Runs a program on a block: forward for ln φ, backward for its derivatives.
#pragma once

#include <memory>
#include <vector>

#include "unnorm/autodiff/program.hpp"
#include "unnorm/autodiff/term_kernels.hpp"

namespace unnorm::detail {

/// The state of one thread. Each call sets the pointers into its own columns anew, so it may be
/// copied.
template <Real Scalar>
class Evaluator {
 public:
  /// ln φ of each sample.
  void forward(const std::shared_ptr<const Program>& program, const Rules& rules,
               const Vector<Scalar>& theta, const Block<Scalar>& x, Column<Scalar>& out) {
    const bool is_new = program_ != program;
    if (is_new) allocate(program, rules);
    const bool moved = is_new || !std::equal(theta.begin(), theta.end(), scalars_.begin());
    if (moved) compute_scalars(theta);
    x_ = x.data();
    for (const Instruction& instruction : program_->instructions) {
      if (instruction.uses_x || moved) run(instruction);
    }
    std::copy_n(column(program_->output), kBlockRows, out.data());
  }

  /// ln φ once more, after `forward`, when only variable 0 of the same block has changed.
  void forward_again(Scalar* out) {
    for (const Instruction& instruction : program_->instructions) {
      if (instruction.uses_first) run(instruction);
    }
    std::copy_n(column(program_->output), kBlockRows, out);
  }

  /// The derivative by each variable, after `forward` of a program that differentiates by x.
  void input_gradient(const Block<Scalar>& x, Block<Scalar>& out) {
    backward(x, ones(), nullptr);
    for (Index j = 0; const int index : program_->input_adjoints) {
      std::copy_n(index == kNone ? zeros_and_ones_.data() : adjoint(index), kBlockRows,
                  &out(0, j++));
    }
  }

  /// gradient += Σᵢ weightsᵢ ∇ ln φ(xᵢ), after `forward`.
  void add_gradient(const Block<Scalar>& x, const Column<Scalar>& weights,
                    Vector<Scalar>& gradient) {
    scalar_adjoints_.assign(scalars_.size(), 0);
    backward(x, weights.data(), nullptr);
    for (Index s = std::ssize(slopes_) - 1; s >= 0; --s) {
      const ScalarStep& step = program_->scalar_steps[s];
      for (int k = 0; k < kMaxOperands; ++k) {
        scalar_adjoints_[step.operands[k]] += chain(scalar_adjoints_[step.result], slopes_[s][k]);
      }
    }
    for (Index k = 0; k < gradient.size(); ++k) gradient[k] += Scalar(scalar_adjoints_[k]);
  }

  /// ∇ ln φ of each sample in a row, after `forward`.
  void jacobian(const Block<Scalar>& x, Block<Scalar>& out) {
    out.setZero(kBlockRows, program_->parameters);
    scalar_columns_.setZero(kBlockRows, std::ssize(scalars_) - program_->parameters);
    backward(x, ones(), &out);
    for (Index s = std::ssize(slopes_) - 1; s >= 0; --s) {
      const ScalarStep& step = program_->scalar_steps[s];
      for (int k = 0; k < kMaxOperands; ++k) {
        if (slopes_[s][k] == 0) continue;
        Scalar* target = scalar_column(step.operands[k], out);
        add_chained<Scalar>(scalar_column(step.result, out), {Scalar(slopes_[s][k])}, target,
                            target);
      }
    }
  }

 private:
  void allocate(const std::shared_ptr<const Program>& program, const Rules& rules) {
    program_ = program;
    rules_ = rules;
    scalars_ = program->scalars;
    slopes_.resize(program->scalar_steps.size());
    products_.resize(program->terms.size());
    // Storage only grows, since a sweep runs many small programs in turn.
    const Index computed = program->columns - program->dimension;
    columns_.resize(Eigen::NoChange, std::max(columns_.cols(), computed));
    adjoints_.resize(Eigen::NoChange, std::max<Index>(adjoints_.cols(), program->adjoints));
    if (zeros_and_ones_.size() == 0) zeros_and_ones_.setZero(kBlockRows, 2).col(1).setOnes();
  }

  void compute_scalars(const Vector<Scalar>& theta) {
    std::copy(theta.begin(), theta.end(), scalars_.begin());
    for (std::size_t s = 0; s < slopes_.size(); ++s) {
      const ScalarStep& step = program_->scalar_steps[s];
      const auto [a, b, c] = step.operands;
      scalars_[step.result] =
          rules_[step.op].evaluate({scalars_[a], scalars_[b], scalars_[c]}, slopes_[s]);
    }
    for (std::size_t t = 0; t < products_.size(); ++t) {
      const Term& term = program_->terms[t];
      products_[t].coefficient =
          Scalar(term.scalar == kNone ? term.factor : term.factor * scalars_[term.scalar]);
    }
  }

  void run(const Instruction& instruction) {
    Scalar* result = &columns_(0, instruction.result - program_->dimension);
    if (instruction.is_later_twin) return;
    if (instruction.twin != kNone) {
      Scalar* twin = &columns_(0, instruction.twin - program_->dimension);
      if (instruction.op == Op::cos) std::swap(result, twin);
      return sines_and_cosines(column(instruction.operands[0].column), result, twin);
    }
    if (instruction.op != Op::none) {
      rules_[instruction.op].template kernels<Scalar>().forward(point(instruction), result,
                                                                kBlockRows);
      return;
    }
    const auto products =
        std::span(products_).subspan(instruction.first_term, instruction.term_count);
    for (int t = instruction.first_term; ColumnProduct<Scalar> & product : products) {
      product = with_columns(program_->terms[t++], product.coefficient);
    }
    sum_products<Scalar>(products, result);
  }

  /// Propagates adjoints from ln φ to the scalars: as sums, or for each sample if `rows` is given.
  void backward(const Block<Scalar>& x, const Scalar* weights, Block<Scalar>* rows) {
    if (program_->adjoints == 0) return;
    x_ = x.data();
    std::copy_n(weights, kBlockRows, adjoint(0));
    for (Index i = std::ssize(program_->instructions) - 1; i >= 0; --i) {
      const Instruction& instruction = program_->instructions[i];
      if (instruction.adjoint == kNone) continue;
      const Scalar* from = adjoint(instruction.adjoint);
      for (int k = 0; k < kMaxOperands; ++k) {
        const Operand& to = instruction.operands[k];
        if (to.adjoint == kNone) continue;
        if (instruction.twin != kNone) {
          const Scalar sign = instruction.op == Op::sin ? 1 : -1;
          add_chained<Scalar>(from, {sign, column(instruction.twin)}, so_far(to),
                              adjoint(to.adjoint));
          continue;
        }
        rules_[instruction.op].template kernels<Scalar>().backward[k](
            point(instruction), from, so_far(to), adjoint(to.adjoint), kBlockRows);
      }
      for (int t = 0; t < instruction.term_count; ++t) {
        backward_term(instruction.first_term + t, from, rows);
      }
    }
  }

  void backward_term(int index, const Scalar* from, Block<Scalar>* rows) {
    const Term& term = program_->terms[index];
    const auto send = [&](const Operand& to, const Operand& other, Scalar times) {
      if (to.adjoint == kNone) return;
      add_chained<Scalar>(from, {times * products_[index].coefficient, column_or_null(other)},
                          so_far(to), adjoint(to.adjoint));
    };
    const bool is_square = term.left.column == term.right.column;
    send(term.left, term.right, is_square ? 2 : 1);
    if (!is_square) send(term.right, term.left, 1);
    if (!term.scalar_active) return;
    const ColumnProduct<Scalar> slope = with_columns(term, Scalar(term.factor));
    if (rows == nullptr) {
      scalar_adjoints_[term.scalar] += term.factor * chained_sum(from, slope.left, slope.right);
    } else {
      Scalar* target = scalar_column(term.scalar, *rows);
      add_chained(from, slope, target, target);
    }
  }

  const Scalar* ones() const { return zeros_and_ones_.data() + kBlockRows; }
  Scalar* adjoint(int index) { return adjoints_.data() + index * kBlockRows; }
  const Scalar* so_far(const Operand& to) {
    return to.first ? zeros_and_ones_.data() : adjoint(to.adjoint);
  }

  /// A column of values; ones for none.
  const Scalar* column(int index) const {
    if (index == kNone) return ones();
    const int computed = index - program_->dimension;
    return computed < 0 ? x_ + index * kBlockRows : columns_.data() + computed * kBlockRows;
  }

  const Scalar* column_or_null(const Operand& operand) const {
    return operand.column == kNone ? nullptr : column(operand.column);
  }

  /// The adjoint of a scalar for each sample. Those of θ are the Jacobian.
  Scalar* scalar_column(int index, Block<Scalar>& rows) {
    return index < rows.cols() ? &rows(0, index) : &scalar_columns_(0, index - rows.cols());
  }

  PointColumns<Scalar> point(const Instruction& instruction) const {
    const auto& [a, b, c] = instruction.operands;
    return {column(a.column), column(b.column), column(c.column), column(instruction.result)};
  }

  ColumnProduct<Scalar> with_columns(const Term& term, Scalar coefficient) const {
    return {coefficient, column(term.left.column), column_or_null(term.right)};
  }

  std::shared_ptr<const Program> program_;
  Rules rules_;
  const Scalar* x_ = nullptr;
  std::vector<double> scalars_;
  std::vector<double> scalar_adjoints_;
  std::vector<std::array<double, kMaxOperands>> slopes_;  // of each scalar step
  std::vector<ColumnProduct<Scalar>> products_;           // of each term
  Block<Scalar> columns_;
  Block<Scalar> adjoints_;
  Block<Scalar> scalar_columns_;
  Block<Scalar> zeros_and_ones_;
};

}  // namespace unnorm::detail
