// Sums and products of vectors and matrices in a formula. Operands may hold Vars or constants.
#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "unnorm/autodiff/var_vector.hpp"

namespace unnorm {
namespace detail {

/// An Eigen vector, matrix, array or expression.
template <class T>
concept Dense = requires(const T& operand) {
  typename T::Scalar;
  operand.derived().matrix();
};

/// One that holds Vars.
template <class T>
concept Recorded = std::same_as<std::remove_const_t<typename T::Scalar>, Var> && Dense<T>;

/// One for which `*` is the matrix product.
template <class T>
concept MatrixLike = Dense<T> && std::same_as<typename T::PlainObject, typename T::PlainMatrix>;

/// Two vectors or matrices in a formula. Plain matrices fail the first, cheap test.
template <class A, class B>
concept RecordedPair = (Recorded<A> || Recorded<B>)&&MatrixLike<A>&& MatrixLike<B>;

/// The entries of an operand. Callers take them as `auto`, since naming Matrix<Var> in a template
/// would instantiate it in every program.
template <Dense T>
auto entries(const T& operand) {
  return Matrix<Var>(operand.matrix().template cast<Var>());
}

/// An expression that owns its entries. Eigen's expressions keep a plain matrix by reference, so
/// with one `auto r = A * x - b` would dangle.
template <int Rows, int Columns, class Entry>
auto owning_expression(Matrix<Entry> values) {
  const auto held = std::make_shared<const Matrix<Entry>>(std::move(values));
  return Eigen::Matrix<Var, Rows, Columns>::NullaryExpr(
      held->rows(), held->cols(), [held](Index i, Index j) { return (*held)(i, j); });
}

/// The matrix product.
template <class Entry>
Matrix<Entry> product(const Matrix<Entry>& a, const Matrix<Entry>& b) {
  if (a.cols() != b.rows()) {
    kFormulaCheck.refuse("the formula multiplies a ", a.rows(), " × ", a.cols(), " matrix by a ",
                         b.rows(), " × ", b.cols(), " one, but the inner sizes must agree");
  }
  Matrix<Entry> result(a.rows(), b.cols());
  for (Index j = 0; j < b.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index k = 0; k < a.cols(); ++k) result(i, j) += a(i, k) * b(k, j);
    }
  }
  return result;
}

/// A row times a column: a Var that can also be read as Eigen's 1 × 1 product is.
struct InnerProduct : Var {
  InnerProduct(const Var& product) : Var(product) {}
  Var value() const { return *this; }
  Var sum() const { return *this; }
  Var operator()(Index, Index = 0) const { return *this; }
};

}  // namespace detail

/// The matrix product. It replaces Eigen's, whose kernels branch on values.
template <class A, class B>
requires detail::RecordedPair<A, B>
auto operator*(const A& a, const B& b) {
  auto result = detail::product(detail::entries(a), detail::entries(b));
  if constexpr (A::RowsAtCompileTime == 1 && B::ColsAtCompileTime == 1) {
    return detail::InnerProduct{result(0, 0)};
  } else {
    return detail::owning_expression<A::RowsAtCompileTime, B::ColsAtCompileTime>(std::move(result));
  }
}

/// The entries of a vector as a matrix, row by row, as matrices inside a parameter vector are.
template <detail::Recorded V>
auto as_matrix(const V& vector, Index rows, Index columns) {
  using Entry = std::remove_const_t<typename V::Scalar>;
  const detail::Check check("as_matrix");
  check.between("rows", rows, 0, kMaxTapeSize);
  check.between("columns", columns, 0, kMaxTapeSize);
  check.size("the vector", vector.size(), rows * columns);
  return detail::owning_expression<Eigen::Dynamic, Eigen::Dynamic, Entry>(
      Eigen::Map<const RowMajorMatrix<Entry>>(detail::entries(vector).data(), rows, columns));
}

/// Σᵢ vᵢ
template <detail::Recorded V>
Var sum(const V& v) {
  return v.sum();
}

/// Σᵢ aᵢ bᵢ
template <detail::Dense A, detail::Dense B>
requires(detail::Recorded<A> || detail::Recorded<B>) Var dot(const A& a, const B& b) {
  detail::Check("dot").size("the second vector", b.size(), a.size());
  const auto left = detail::entries(a);
  const auto right = detail::entries(b);
  Var result;
  for (Index i = 0; i < left.size(); ++i) result += left(i) * right(i);
  return result;
}

/// Σᵢ vᵢ²
template <detail::Recorded V>
Var squared_norm(const V& v) {
  return dot(v, v);
}

/// vᵀ A v
template <detail::Dense M, detail::Dense V>
requires(detail::Recorded<M> || detail::Recorded<V>) Var quadratic_form(const M& A, const V& v) {
  return dot(v, detail::product(detail::entries(A), detail::entries(v)));
}

/// ln Σᵢ exp(termsᵢ), without overflow. It is −∞ if all terms are.
UNNORM_LAZY Var log_sum_exp(const std::vector<Var>& terms) {
  if (terms.empty()) return -kInfinity<>;
  Var largest = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) largest = max(largest, terms[i]);
  const Var shift = detail::record<detail::Op::shift>(largest);
  Var total;
  for (const Var& term : terms) total += exp(term - shift);
  return shift + log(total);
}

/// The same of a list, as in log_sum_exp({a, b, c}).
UNNORM_LAZY Var log_sum_exp(std::initializer_list<Var> terms) {
  return log_sum_exp(std::vector<Var>(terms));
}

/// The same of two or more arguments.
template <std::convertible_to<Var>... Rest>
Var log_sum_exp(const Var& a, const Var& b, const Rest&... rest) {
  return log_sum_exp(std::vector<Var>{a, b, Var(rest)...});
}

/// The same of an Eigen vector.
template <detail::Recorded V>
Var log_sum_exp(const V& terms) {
  const auto values = detail::entries(terms);
  return log_sum_exp(std::vector<Var>(values.data(), values.data() + values.size()));
}

}  // namespace unnorm
