// The rows of training, when each rank has a source of its own.
#pragma once

#include "unnorm/core/on_ranks.hpp"
#include "unnorm/core/random.hpp"
#include "unnorm/engine/row_source.hpp"

namespace unnorm::detail {

/// A matrix becomes this rank's part. Callbacks become one stream that every rank sees: each is
/// asked for an equal share, and the shares are shuffled together. The source must outlive the
/// result.
UNNORM_LAZY RowSource spread_source(const Check& check, const RowSource& source, Index columns,
                                    const Ranks& ranks, std::uint64_t seed) {
  if (ranks.any(source.matrix().has_value()) != source.matrix().has_value())
    check.refuse("X is a callback, but a matrix on another rank");
  if (const auto& X = source.matrix()) return spread_rows(check, *X, ranks);
  auto next = [=, &source, random = Random(seed, "ranks"), received = Index{0},
               ended = false](Index count) mutable {
    Eigen::MatrixXd own(0, columns);
    if (!ended) own = source.callback()((count - 1) / ranks.size() + 1);
    ended = own.rows() == 0;
    if (!ended)
      check.from_row(std::exchange(received, received + own.rows()))
          .data_to_fit("the callback's data", own, columns);
    const Eigen::MatrixXd all = ranks.stacked(std::move(own));
    std::vector<Index> order = random.subsample(all.rows(), all.rows());
    random.shuffle(order);
    return DataView(all).gather<double>(order);
  };
  return next;
}

}  // namespace unnorm::detail
