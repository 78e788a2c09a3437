// The C++ side of anomaly.py.
//   anomaly TRAINING TEST SCORES    writes the test rows' scores, and reports the time of the fit
//   anomaly ROWS OUTLIERS           reports the AUC on two spirals, with that of their true density

#include "unnorm/anomaly.hpp"

#include <ctime>
#include <string>

#include "../tests/support/detection.hpp"
#include "support/exchange.hpp"

int main(int argc, char** argv) try {
  namespace test = unnorm::test;
  if (argc == 4) {
    const Eigen::MatrixXd training = bench::read_matrix(argv[1]);
    const std::clock_t start = std::clock();
    const auto detector = unnorm::fit_anomaly_detector(training, {.threads = 1});
    bench::report("seconds", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    bench::write_matrix(argv[3], detector.score(bench::read_matrix(argv[2])));
  } else if (argc == 3) {
    const auto detector = unnorm::fit_anomaly_detector(
        test::spirals_with_outliers(std::stol(argv[1]), std::stol(argv[2]), 1).X);
    const test::Labelled fresh = test::spirals_with_outliers(20'000, 5000, 2);
    const Eigen::VectorXd surprise = -unnorm::log_density(test::Spirals{}, fresh.X);
    bench::report("detector", test::roc_auc(detector.score(fresh.X), fresh.is_anomaly));
    bench::report("truth", test::roc_auc(surprise, fresh.is_anomaly));
  } else {
    return 2;
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
