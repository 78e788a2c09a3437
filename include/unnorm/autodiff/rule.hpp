// Turns the formula of an operation, and those of its derivatives, into loops over columns.
#pragma once

#include <array>

#include "unnorm/autodiff/opcode.hpp"
#include "unnorm/core/simd.hpp"

namespace unnorm::detail {

/// The most operands that an operation has: those of `where`.
inline constexpr int kMaxOperands = 3;

/// a · b, but 0 if either is 0, even where the other is infinite or NaN. The chain rule multiplies
/// this way, which keeps discarded branches and samples of weight 0 out of the gradient.
template <class T>
[[gnu::always_inline]] inline T chain(T a, T b) {
  const T product = a != 0 ? a * b : T{};
  return b != 0 ? product : T{};
}

/// What a formula sees: its operands a, b and c and, for a derivative, its result y.
template <class P>
struct Point {
  P a, b, c, y;
};

/// The same as columns. Operands that an operation lacks point at any valid column.
template <class Scalar>
using PointColumns = Point<const Scalar*>;

/// The loops of one operation over `count` rows, a whole number of packets.
template <class Scalar>
struct Kernels {
  /// y = f(a, b, c)
  void (*forward)(PointColumns<Scalar> at, Scalar* y, Index count);
  /// after = before + adjoint · ∂f/∂operand; null for an operand without a derivative.
  using Backward = void (*)(PointColumns<Scalar> at, const Scalar* adjoint, const Scalar* before,
                            Scalar* after, Index count);
  std::array<Backward, kMaxOperands> backward;
};

template <class Formula, class Scalar>
[[gnu::flatten]] void forward_kernel(PointColumns<Scalar> at, Scalar* y, Index count) {
  for (Index i = 0; i < count; i += simd::kLanes<Scalar>) {
    const Point<simd::Packet<Scalar>> point{
        simd::load(at.a + i), simd::load(at.b + i), simd::load(at.c + i), {}};
    simd::store(y + i, Formula::value(point));
  }
}

template <class Formula, int Operand, class Scalar>
[[gnu::flatten]] void backward_kernel(PointColumns<Scalar> at, const Scalar* adjoint,
                                      const Scalar* before, Scalar* after, Index count) {
  for (Index i = 0; i < count; i += simd::kLanes<Scalar>) {
    const Point<simd::Packet<Scalar>> point{simd::load(at.a + i), simd::load(at.b + i),
                                            simd::load(at.c + i), simd::load(at.y + i)};
    simd::Packet<Scalar> slope;
    if constexpr (Operand == 0) slope = Formula::by_a(point);
    if constexpr (Operand == 1) slope = Formula::by_b(point);
    if constexpr (Operand == 2) slope = Formula::by_c(point);
    simd::store(after + i, simd::load(before + i) + chain(simd::load(adjoint + i), slope));
  }
}

/// The loops for a struct with `value(at)` and any of `by_a(at)`, `by_b(at)` and `by_c(at)`.
template <class Formula, class Scalar>
constexpr Kernels<Scalar> kernels_of() {
  using At = Point<simd::Packet<Scalar>>;
  Kernels<Scalar> kernels{forward_kernel<Formula, Scalar>, {}};
  if constexpr (requires(At at) { Formula::by_a(at); }) {
    kernels.backward[0] = backward_kernel<Formula, 0, Scalar>;
  }
  if constexpr (requires(At at) { Formula::by_b(at); }) {
    kernels.backward[1] = backward_kernel<Formula, 1, Scalar>;
  }
  if constexpr (requires(At at) { Formula::by_c(at); }) {
    kernels.backward[2] = backward_kernel<Formula, 2, Scalar>;
  }
  return kernels;
}

/// The loops of an operation. A formula is recorded without a precision, so both are here.
struct Rule {
  Op op;
  Kernels<float> in_float;
  Kernels<double> in_double;

  template <Real Scalar>
  const Kernels<Scalar>& kernels() const {
    if constexpr (std::same_as<Scalar, float>) {
      return in_float;
    } else {
      return in_double;
    }
  }

  bool has_derivative(int operand) const { return in_double.backward[operand] != nullptr; }

  /// The result for single numbers, and its derivative by each operand.
  double evaluate(const std::array<double, kMaxOperands>& operands,
                  std::array<double, kMaxOperands>& slopes) const {
    constexpr Index kLanes = simd::kLanes<double>;
    std::array<double, kLanes> a, b, c, one, y;
    a.fill(operands[0]);
    b.fill(operands[1]);
    c.fill(operands[2]);
    one.fill(1);
    const PointColumns<double> at{a.data(), b.data(), c.data(), y.data()};
    in_double.forward(at, y.data(), kLanes);
    for (int k = 0; k < kMaxOperands; ++k) {
      std::array<double, kLanes> slope{};
      if (has_derivative(k))
        in_double.backward[k](at, one.data(), slope.data(), slope.data(), kLanes);
      slopes[k] = slope[0];
    }
    return y[0];
  }
};

/// The rule of each opcode that one formula uses, so that the others need not be compiled.
class Rules {
 public:
  void add(const Rule& rule) { rules_[static_cast<int>(rule.op)] = &rule; }
  const Rule& operator[](Op op) const { return *rules_[static_cast<int>(op)]; }

 private:
  std::array<const Rule*, static_cast<int>(Op::none)> rules_{};
};

}  // namespace unnorm::detail
