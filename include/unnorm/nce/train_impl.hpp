// The Problem of plain NCE, given to the trainer.
#pragma once

#include <optional>
#include <utility>

#include "unnorm/engine/train.hpp"
#include "unnorm/nce/plain.hpp"
#include "unnorm/nce/train.hpp"

namespace unnorm::detail {

template <Real Scalar>
NceFit<AnyModel<Scalar>> train_nce(const AnyModel<Scalar>& model, const RowSource& X,
                                   const AnyNoise<Scalar>* noise, const TrainingOptions& options) {
  const Check check("train_nce");
  RowStream stream(check, X, model.dimension(), options);
  check_inside(check, stream.seen(), {}, model.support());
  std::optional<NoiseSource<Scalar>> given;
  if (noise != nullptr) given = *noise;
  const PlainNce<Scalar> method(
      check, model, stream.seen(), X.epsilon(), given ? &*given : nullptr,
      trained_options(options, model.parameter_count(), model.is_network() ? 1 : 8));
  Solution<Scalar> found = train(method.problem(), stream, options);
  return method.result(std::move(found));
}

}  // namespace unnorm::detail
