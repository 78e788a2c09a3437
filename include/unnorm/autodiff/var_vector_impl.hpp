// The members of VarVector that a formula need not compile.
#pragma once

#include "unnorm/autodiff/var_vector.hpp"

namespace unnorm {

UNNORM_INLINE VarVector::VarVector(const std::shared_ptr<detail::Tape>& tape, int first, int count,
                                   std::string_view name)
    : Base(count), name_(name) {
  for (int i = 0; i < count; ++i) coeffRef(i) = detail::Recorder::variable(tape, first + i);
}

UNNORM_INLINE Index VarVector::checked(Index first, Index count) const {
  if (first >= 0 && count >= 0 && first + count <= size()) return first;
  detail::kFormulaCheck.refuse("the formula reads ", name_, "[",
                               first < 0 ? first : first + count - 1, "], but ", name_, " has ",
                               size(), " entries, counted from 0");
}

UNNORM_INLINE Eigen::VectorBlock<const Vector<Var>> VarVector::segment(Index first,
                                                                       Index count) const {
  return Base::segment(checked(first, count), count);
}
UNNORM_INLINE Eigen::VectorBlock<const Vector<Var>> VarVector::head(Index count) const {
  return segment(0, count);
}
UNNORM_INLINE Eigen::VectorBlock<const Vector<Var>> VarVector::tail(Index count) const {
  return segment(size() - count, count);
}

}  // namespace unnorm
