// θ and x as a formula sees them: Eigen vectors of Var.
#pragma once

#include <string_view>

#include "unnorm/autodiff/functions.hpp"

/// Makes Var a scalar type of Eigen.
template <>
struct Eigen::NumTraits<unnorm::Var> : Eigen::NumTraits<double> {
  using Real = unnorm::Var;
  using NonInteger = unnorm::Var;
  using Nested = unnorm::Var;
  using Literal = unnorm::Var;
  enum { RequireInitialization = 1 };
};

/// Lets Eigen's expressions mix Var with float and double.
template <unnorm::Real Constant, class Operation>
struct Eigen::ScalarBinaryOpTraits<unnorm::Var, Constant, Operation> {
  using ReturnType = unnorm::Var;
};
template <unnorm::Real Constant, class Operation>
struct Eigen::ScalarBinaryOpTraits<Constant, unnorm::Var, Operation> {
  using ReturnType = unnorm::Var;
};

namespace unnorm {

/// The type of a formula's arguments: an Eigen vector that throws if an entry, a segment or a shape
/// does not fit its size.
class VarVector : public Vector<Var> {
  using Base = Vector<Var>;

 public:
  /// The `count` inputs of a tape from node `first` on, called `name` in messages.
  VarVector(const std::shared_ptr<detail::Tape>& tape, int first, int count, std::string_view name);

  /// Entry i, counted from 0.
  const Var& operator[](Index i) const { return coeff(checked(i, 1)); }
  /// Entry i of a copy, to change.
  Var& operator[](Index i) { return coeffRef(checked(i, 1)); }
  using Base::operator();
  using Base::operator=;
  /// Entry i, counted from 0.
  const Var& operator()(Index i) const { return (*this)[i]; }

  /// `count` entries from `first` on.
  Eigen::VectorBlock<const Base> segment(Index first, Index count) const;
  /// The first `count` entries.
  Eigen::VectorBlock<const Base> head(Index count) const;
  /// The last `count` entries.
  Eigen::VectorBlock<const Base> tail(Index count) const;
  /// `Count` entries from `first` on.
  template <int Count>
  auto segment(Index first) const {
    return Base::segment<Count>(checked(first, Count));
  }
  /// The first `Count` entries.
  template <int Count>
  auto head() const {
    return segment<Count>(0);
  }
  /// The last `Count` entries.
  template <int Count>
  auto tail() const {
    return segment<Count>(size() - Count);
  }

  /// The inner product with a vector of Var or of constants.
  template <class Other>
  Var dot(const Eigen::MatrixBase<Other>& other) const {
    detail::kFormulaCheck.size(detail::text("the vector in ", name_, ".dot()"), other.size(),
                               size());
    return Base::dot(other);
  }

 private:
  Index checked(Index first, Index count) const;

  std::string_view name_;
};

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/autodiff/var_vector_impl.hpp"
#endif
