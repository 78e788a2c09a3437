// The printing of an NceSummary.
#pragma once

#include <ostream>

#include "unnorm/nce/summary.hpp"

namespace unnorm {

UNNORM_INLINE std::ostream& operator<<(std::ostream& stream, const NceSummary& summary) {
  stream << static_cast<const Summary&>(summary);
  if (!summary.support.empty()) stream << "support        " << summary.support << '\n';
  stream << "noise          " << summary.noise << ", ν = " << summary.noise_ratio << '\n'
         << "overlap        " << summary.overlap << '\n'
         << "error of ln Z  " << summary.log_partition_error << '\n';
  if (summary.unbounded.empty()) return stream;
  stream << "unbounded     ";
  for (const Index i : summary.unbounded) stream << " θ[" << i << ']';
  return stream << ": some combination of values never occurs\n";
}

}  // namespace unnorm
