// The loops of a sum of products of columns, forward and backward.
#pragma once

#include <span>

#include "unnorm/autodiff/rule.hpp"
#include "unnorm/core/vector_math.hpp"

namespace unnorm::detail {

/// Enough independent sums to hide the latency of an addition.
inline constexpr int kRunningSums = 8;

/// coefficient · left · right. `right` may be null, and in `add_chained` both may be.
template <class Scalar>
struct ColumnProduct {
  Scalar coefficient = 0;
  const Scalar* left = nullptr;
  const Scalar* right = nullptr;
};

/// out = the sum of the products, in their order.
template <class Scalar>
void sum_products(std::span<const ColumnProduct<Scalar>> products, Scalar* out) {
  constexpr Index kLanes = simd::kLanes<Scalar>;
  for (Index row = 0; row < kBlockRows; row += kRunningSums * kLanes) {
    simd::Packet<Scalar> sums[kRunningSums] = {};
    for (const auto& product : products) {
      const auto coefficient = simd::broadcast(product.coefficient);
      const Scalar* left = product.left + row;
      if (product.right == nullptr) {
#pragma GCC unroll 8
        for (int p = 0; p < kRunningSums; ++p)
          sums[p] += coefficient * simd::load(left + p * kLanes);
      } else {
        const Scalar* right = product.right + row;
#pragma GCC unroll 8
        for (int p = 0; p < kRunningSums; ++p) {
          sums[p] += coefficient * simd::load(left + p * kLanes) * simd::load(right + p * kLanes);
        }
      }
    }
#pragma GCC unroll 8
    for (int p = 0; p < kRunningSums; ++p) simd::store(out + row + p * kLanes, sums[p]);
  }
}

/// Both functions of a column, which cost no more than one.
template <class Scalar>
void sines_and_cosines(const Scalar* angles, Scalar* sines, Scalar* cosines) {
  simd::Packet<Scalar> largest{};
  for (Index i = 0; i < kBlockRows; i += simd::kLanes<Scalar>) {
    const auto angle = simd::load(angles + i);
    simd::Packet<Scalar> sine, cosine;
    simd::sin_cos_of_moderate(angle, sine, cosine);
    simd::store(sines + i, sine);
    simd::store(cosines + i, cosine);
    largest = simd::max(largest, simd::abs(angle));
  }
  for (Index i = 0; simd::sum(largest) >= simd::kModerateAngle<Scalar> && i < kBlockRows; ++i) {
    if (std::abs(angles[i]) < simd::kModerateAngle<Scalar>) continue;
    sines[i] = std::sin(angles[i]);
    cosines[i] = std::cos(angles[i]);
  }
}

/// after = before + adjoint · product, by the chain rule's multiplication.
template <class Scalar>
void add_chained(const Scalar* adjoint, ColumnProduct<Scalar> product, const Scalar* before,
                 Scalar* after) {
  using Packet = simd::Packet<Scalar>;
  const Packet coefficient = simd::broadcast(product.coefficient);
  const auto add_with = [=](const auto*... columns) {
    const auto add = [=](Packet sum, Packet weight, auto... factors) {
      return sum + chain(weight, (coefficient * ... * factors));
    };
    simd::transform(after, add, before, adjoint, columns...);
  };
  if (product.right != nullptr) return add_with(product.left, product.right);
  if (product.left != nullptr) return add_with(product.left);
  if (product.coefficient == 0 || !is_finite(product.coefficient)) return add_with();
  const auto add = [=](Packet sum, Packet weight) { return sum + weight * coefficient; };
  simd::transform(after, add, before, adjoint);
}

/// Σᵢ of the product of the columns.
template <class Scalar, class... Others>
Scalar sum_over_rows(const Scalar* first, const Others*... others) {
  constexpr int kSums = kRunningSums / 2;
  simd::Packet<Scalar> sums[kSums] = {};
  for (Index row = 0; row < kBlockRows; row += kSums * simd::kLanes<Scalar>) {
#pragma GCC unroll 8
    for (int p = 0; p < kSums; ++p) {
      const Index i = row + p * simd::kLanes<Scalar>;
      sums[p] += (simd::load(first + i) * ... * simd::load(others + i));
    }
  }
  return simd::sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/// Σᵢ adjointᵢ leftᵢ rightᵢ, by the chain rule's multiplication. `right` may be null.
template <class Scalar>
Scalar chained_sum(const Scalar* adjoint, const Scalar* left, const Scalar* right = nullptr) {
  const Scalar plain =
      right == nullptr ? sum_over_rows(adjoint, left) : sum_over_rows(adjoint, left, right);
  if (is_finite(plain)) [[likely]] {
    return plain;
  }
  Column<Scalar> terms = Column<Scalar>::Zero();
  add_chained<Scalar>(adjoint, {1, left, right}, terms.data(), terms.data());
  return sum_over_rows(terms.data());
}

}  // namespace unnorm::detail
