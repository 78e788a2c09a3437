// The ranks that these tests run on: threads in the ordinary tests, or the processes of mpirun.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "unnorm/core/ranks.hpp"

namespace unnorm::test {

/// What a rank returned, or else the message that it threw.
struct RankOutcome {
  Eigen::VectorXd values{};
  std::string error{};
};

using RankWork = std::function<Eigen::VectorXd(const Ranks&)>;

inline RankOutcome outcome_of(const RankWork& work, const Ranks& ranks) {
  try {
    return {work(ranks)};
  } catch (const std::exception& error) {
    return {{}, error.what()};
  }
}

/// Runs the work on every rank, and gives the outcomes of all.
std::vector<RankOutcome> on_all_ranks(const RankWork& work);

}  // namespace unnorm::test
