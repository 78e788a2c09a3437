// Under mpirun, every process runs each test.
#include "ranks/world.hpp"

#include <cstdlib>

#include "unnorm/mpi.hpp"

namespace unnorm::test {

std::vector<RankOutcome> on_all_ranks(const RankWork& work) {
  static const Ranks kWorld = [] {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
    std::atexit([] { MPI_Finalize(); });
    return mpi_ranks(MPI_COMM_WORLD);
  }();
  const RankOutcome own = outcome_of(work, kWorld);
  std::vector<RankOutcome> outcomes;
  for (int rank = 0; rank < kWorld.size(); ++rank) {
    const RankOutcome sent = rank == kWorld.rank() ? own : RankOutcome{};
    outcomes.push_back({kWorld.first(sent.values), kWorld.first_text(sent.error)});
  }
  return outcomes;
}

}  // namespace unnorm::test
