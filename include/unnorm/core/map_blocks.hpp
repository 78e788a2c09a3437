// Results for each row of a matrix, computed a block at a time.
#pragma once

#include "unnorm/core/data_view.hpp"
#include "unnorm/core/large_pages.hpp"
#include "unnorm/core/parallel.hpp"

namespace unnorm::detail {

/// A Result with `columns` entries for each row of X. function(block) takes a Block<Scalar> of
/// rows, which it may change, and returns their Column or Block of results. Each thread calls its
/// own copy of the function, which can so keep scratch space. If it takes a second argument, that
/// is how many leading rows it need compute: few for a single row, but always whole packets.
template <class Result, Real Scalar, class Function>
Result map_blocks(const DataView& X, Index columns, int threads, const Function& function) {
  Result result;
  allocate_in_large_pages(result, X.rows(), columns);
  PerThread<std::pair<Function, Block<Scalar>>> scratch(threads);
  const Block<Scalar> empty;
  parallel_for(X.blocks(), threads, [&](Index b, int thread) {
    auto& [own, rows] = scratch.get(thread, function, empty);
    X.load(b, rows);
    if constexpr (std::is_invocable_v<Function&, Block<Scalar>&, Index>) {
      constexpr Index kWidestPacket = 16;
      const Index packets = (rows_in_block(X.rows(), b) - 1) / kWidestPacket + 1;
      store_block(own(rows, packets * kWidestPacket), b, result);
    } else {
      store_block(own(rows), b, result);
    }
  });
  return result;
}

}  // namespace unnorm::detail
