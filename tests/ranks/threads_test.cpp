// Three threads stand in for ranks, so that the tests of ranks also run without MPI, and under the
// sanitizers.
#include <barrier>
#include <thread>

#include "ranks/world.hpp"
#include "support/catch.hpp"
#include "support/samples.hpp"
#include "unnorm/models.hpp"
#include "unnorm/nce.hpp"

namespace unnorm::test {
namespace threads {

constexpr int kRanks = 3;

struct Board {
  std::barrier<> all{kRanks};
  std::array<std::span<double>, kRanks> values;
};

class ThreadCommunicator final : public Communicator {
 public:
  mutable Index numbers_sent = 0;

  ThreadCommunicator(Board& board, int rank) : board_(board), rank_(rank) {}
  int rank() const override { return rank_; }
  int size() const override { return kRanks; }

  void reduce(std::span<double> values, Reduction how) const override {
    numbers_sent += std::ssize(values);
    board_.values[rank_] = values;
    board_.all.arrive_and_wait();
    std::vector<double> result(board_.values[0].begin(), board_.values[0].end());
    for (const std::span<double> other : std::span(board_.values).subspan(1)) {
      if (other.size() != result.size()) std::abort();  // MPI would hang, or overrun
      std::ranges::transform(result, other, result.begin(), [&](double a, double b) {
        return how == Reduction::sum   ? a + b
               : how == Reduction::min ? std::min(a, b)
                                       : std::max(a, b);
      });
    }
    board_.all.arrive_and_wait();
    std::ranges::copy(result, values.begin());
  }

 private:
  Board& board_;
  int rank_;
};

void run(const std::function<void(std::shared_ptr<const ThreadCommunicator>)>& work) {
  Board board;
  std::vector<std::thread> running;
  running.reserve(kRanks);
  for (int rank = 0; rank < kRanks; ++rank)
    running.emplace_back(work, std::make_shared<const ThreadCommunicator>(board, rank));
  for (std::thread& thread : running) thread.join();
}

TEST_CASE("What a rank sends in a step of fit_nce does not depend on the rows") {
  const Index rows = GENERATE(1000, 20000);
  Index least = std::numeric_limits<Index>::max();
  run([&](const auto& communicator) {
    Index before = 0;
    const auto count = [&](const Progress& now) {
      const Index sent =
          communicator->numbers_sent - std::exchange(before, communicator->numbers_sent);
      if (now.stage == "fitting" && communicator->rank() == 0) least = std::min(least, sent);
      return true;
    };
    const GaussianNoise<double> noise(Eigen::Vector2d(0, 0), 2 * Eigen::Matrix2d::Identity());
    fit_nce(GaussianModel<double>(2), normal_matrix(rows, 2, communicator->rank()), noise,
            {.noise_ratio = 1, .threads = 1, .progress = count, .ranks = Ranks(communicator)});
  });
  // P + 3 sums and the vote on cancelling, each after a meeting of 3.
  CHECK(least == (3 + 5 + 3) + (3 + 1));
}

}  // namespace threads

std::vector<RankOutcome> on_all_ranks(const RankWork& work) {
  std::vector<RankOutcome> outcomes(threads::kRanks);
  threads::run([&](const auto& communicator) {
    outcomes[communicator->rank()] = outcome_of(work, Ranks(communicator));
  });
  return outcomes;
}

}  // namespace unnorm::test
