// Fits of rows that are spread over the ranks of an MPI program. No other header needs MPI.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "unnorm/core/checks.hpp"
#include "unnorm/core/ranks.hpp"

namespace unnorm {
namespace detail {

/// MPI requires that all ranks get identical results from MPI_Allreduce (MPI 3.1, section 5.9.6).
class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm communicator) : communicator_(communicator) {
    MPI_Comm_rank(communicator, &rank_);
    MPI_Comm_size(communicator, &size_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void reduce(std::span<double> values, Reduction how) const override {
    constexpr std::size_t kMostAtOnce = 1 << 24;  // MPI counts in an int, and may copy the values
    const MPI_Op operation = how == Reduction::sum   ? MPI_SUM
                             : how == Reduction::min ? MPI_MIN
                                                     : MPI_MAX;
    for (std::size_t first = 0; first < values.size(); first += kMostAtOnce) {
      const auto count = static_cast<int>(std::min(kMostAtOnce, values.size() - first));
      const int code =
          MPI_Allreduce(MPI_IN_PLACE, &values[first], count, MPI_DOUBLE, operation, communicator_);
      if (code != MPI_SUCCESS)
        throw std::runtime_error(text("unnorm: MPI_Allreduce failed with code ", code));
    }
  }

 private:
  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace detail

/// The ranks of a communicator, for the option `ranks` of a fit. The communicator must stay valid
/// during the fit. Only the thread that calls the fit uses MPI, so MPI_THREAD_FUNNELED is enough.
inline Ranks mpi_ranks(MPI_Comm communicator) {
  const detail::Check check("mpi_ranks");
  int has_begun = 0;
  int has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  if (has_begun == 0 || has_ended != 0)
    check.refuse("MPI is not running; call it between MPI_Init and MPI_Finalize");
  if (communicator == MPI_COMM_NULL) check.refuse("the communicator is MPI_COMM_NULL");
  int joins_two_groups = 0;
  MPI_Comm_test_inter(communicator, &joins_two_groups);
  if (joins_two_groups != 0) check.refuse("the communicator joins two groups, but must be of one");
  return Ranks(std::make_shared<const detail::MpiCommunicator>(communicator));
}

}  // namespace unnorm
