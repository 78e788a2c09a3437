// Labels rows as faults or not, by Viterbi's algorithm on a Markov chain of those two states. So a
// burst is labelled as a whole, with those of its rows that happen to look ordinary.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "unnorm/ica/recording.hpp"

namespace unnorm::detail {

/// The likeliest faults among T rows, given each row's log-likelihood ratio for a fault. A run of
/// faults begins with the chance 1 / T, and lasts about as long as those of `previous` do.
inline RowList likeliest_faults(const RowList& rows, const std::vector<float>& log_ratios,
                                const RowList& previous) {
  const double ends =
      static_cast<double>(runs_of(previous).size() + 1) / static_cast<double>(previous.size() + 2);
  const double enter = -std::log(rows.size());
  const double leave = std::log(ends);
  const double stay = std::log1p(-ends);
  // For each row and state, whether the best path to it comes from a fault.
  std::vector<std::array<bool, 2>> after_fault(rows.size());
  double lead = enter;  // of the best path that ends in a fault, over the best that does not
  for (std::size_t k = 0; k < rows.size(); ++k) {
    after_fault[k] = {lead + leave > 0, lead + stay > enter};
    lead = std::max(lead + stay, enter) + log_ratios[k] - std::max(lead + leave, 0.0);
  }
  RowList faults;
  bool fault = lead > 0;
  for (std::size_t k = rows.size(); k-- > 0; fault = after_fault[k][fault ? 1 : 0]) {
    if (fault) faults.push_back(rows[k]);
  }
  std::reverse(faults.begin(), faults.end());
  return faults;
}

}  // namespace unnorm::detail
