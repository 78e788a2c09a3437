#include "unnorm/core/parallel.hpp"

#include <stdexcept>
#include <string>
#include <thread>

#include "support/catch.hpp"

namespace unnorm::test::parallel {

Eigen::VectorXd harmonic_sum(int threads) {
  return detail::parallel_sum(10007, 2, threads, [](Index item, int, detail::Totals& totals) {
    totals[0] += 1 / static_cast<double>(item + 1);
    totals[1] += 1;
  });
}

TEST_CASE("a parallel sum has the same bits at any thread count", "[core]") {
  const Eigen::VectorXd serial = harmonic_sum(1);
  CHECK(serial[0] == Approx(std::log(10007.5) + 0.5772156649).epsilon(1e-9));
  CHECK(serial[1] == 10007);
  for (const int threads : {0, 2, 7}) CHECK(harmonic_sum(threads) == serial);

  std::vector<Eigen::VectorXd> nested(4);
  detail::parallel_for(4, 2, [&](Index item, int) { nested[item] = harmonic_sum(3); });
  for (const auto& sum : nested) CHECK(sum == serial);
}

TEST_CASE("a sum of very many totals has chunks for many threads, and the same bits", "[core]") {
  constexpr Index kSize = 400'000;
  std::atomic<int> chunks = 0;
  const auto sum_on = [&](int threads) {
    return detail::parallel_sum(70, kSize, threads, [&](Index item, int, detail::Totals& totals) {
      if (totals[0]++ == 0) ++chunks;
      totals[kSize - 1] += 1 / static_cast<double>((item + 1) * (item + 2));
    });
  };
  const Eigen::VectorXd serial = sum_on(1);
  CHECK(chunks >= 16);
  CHECK(serial[0] == 70);
  CHECK(serial[kSize - 1] == Approx(70.0 / 71).epsilon(1e-14));
  CHECK((sum_on(3) == serial));
}

TEST_CASE("no more threads start than the machine can use", "[core]") {
  const int processors = static_cast<int>(std::thread::hardware_concurrency());
  CHECK(detail::thread_count(4096) <= std::max({processors, detail::thread_count(0), 4}));
}

TEST_CASE("the first exception of a parallel loop reaches the caller", "[core]") {
  for (const int threads : {1, 4}) {
    const auto body = [](Index item, int) {
      if (item >= 37) throw std::domain_error("item " + std::to_string(item));
    };
    CHECK_THROWS_WITH(detail::parallel_for(500, threads, body), "item 37");
  }
}

TEST_CASE("keeping Eigen serial takes no threads from the library or the caller", "[core]") {
  const int offered = detail::thread_count(0);
  {
    const detail::SerialEigen outer;
    const detail::SerialEigen inner;
    CHECK(Eigen::nbThreads() == 1);
    CHECK(detail::thread_count(0) == offered);
  }
  CHECK(Eigen::nbThreads() == offered);
}

}  // namespace unnorm::test::parallel
