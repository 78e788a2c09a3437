// The Problem of plain NCE, given to the trainer.
#pragma once

#include <optional>
#include <utility>

#include "unnorm/engine/spread_source.hpp"
#include "unnorm/engine/train.hpp"
#include "unnorm/nce/plain.hpp"
#include "unnorm/nce/train.hpp"

namespace unnorm::detail {

template <Real Scalar>
NceFit<AnyModel<Scalar>> train_nce(const AnyModel<Scalar>& model, const RowSource& X,
                                   const AnyNoise<Scalar>* noise, const TrainingOptions& options) {
  const Check check("train_nce");
  return on_ranks(options, [&](const TrainingOptions& own, const Ranks& ranks) {
    std::optional<RowSource> spread;
    if (ranks.is_spread()) spread = spread_source(check, X, model.dimension(), ranks, own.seed);
    RowStream stream(check, spread ? *spread : X, model.dimension(), own, false, ranks);
    check_inside(check, stream.seen(), {}, model.support());
    std::optional<NoiseSource<Scalar>> given;
    if (noise != nullptr) given = *noise;
    // ln Z needs some 30,000 noise points, however few the rows are.
    const double ratio =
        suits_one_batch(model, stream, own)
            ? std::max(8.0, std::round(0x1p15 / static_cast<double>(stream.rows())))
        : model.is_network() ? 1
                             : 8;
    const PlainNce<Scalar> method(check, model, stream.seen(), X.epsilon(),
                                  given ? &*given : nullptr,
                                  trained_options(own, model.parameter_count(), ratio));
    Solution<Scalar> found = train(method.problem(), stream, own);
    return method.result(std::move(found));
  });
}

}  // namespace unnorm::detail
