// Density ratios and mutual information against their true values, with and without telescoping.

#include <functional>
#include <string>

#include "../tests/support/pairs.hpp"
#include "support/markdown.hpp"
#include "support/timing.hpp"
#include "unnorm/density_ratio.hpp"

namespace {

using Eigen::Index;
using unnorm::test::Law;

/// The estimate of one bridge alone.
std::string single(const std::function<double()>& estimate) {
  try {
    return bench::fixed(estimate());
  } catch (const unnorm::FitError&) {
    return "no overlap";
  }
}

void report_ratio(const std::string& name, const Law& p, const Law& q, Index columns, Index rows) {
  const Eigen::MatrixXd P = p.sample(rows, columns, 1);
  const Eigen::MatrixXd Q = q.sample(rows, columns, 2);
  unnorm::DensityRatioFit fit;
  const double seconds = bench::seconds([&] { fit = unnorm::fit_density_ratio(P, Q); });
  const Eigen::MatrixXd fresh = p.sample(50'000, columns, 3);
  const Eigen::VectorXd truth = unnorm::test::true_log_ratio(p, q, fresh);
  const auto alone = [&] { return unnorm::fit_density_ratio(P, Q, {.bridges = 1}).divergence; };
  bench::print_row({name, std::to_string(columns), std::to_string(rows), bench::fixed(truth.mean()),
                    bench::fixed(fit.divergence),
                    bench::fixed(unnorm::test::root_mean_square(fit.log_ratio(fresh) - truth)),
                    std::to_string(fit.summary.bridges),
                    fit.summary.bridges > 1 ? single(alone) : "", bench::fixed(seconds, 1)});
}

void report_information(const std::string& name, const Eigen::MatrixXd& X, const Eigen::MatrixXd& Y,
                        double truth) {
  double found = 0;
  const double seconds = bench::seconds([&] { found = unnorm::mutual_information(X, Y); });
  bench::print_row({name, std::to_string(X.cols()), std::to_string(X.rows()), bench::fixed(truth),
                    bench::fixed(found),
                    single([&] { return unnorm::mutual_information(X, Y, {.bridges = 1}); }),
                    bench::fixed(seconds, 1)});
}

void ratios() {
  namespace test = unnorm::test;
  const Law standard = test::normal_law(0, 1);
  bench::print_header({"P against Q", "columns", "rows", "true KL", "found", "RMS error", "bridges",
                       "one bridge", "s"});
  report_ratio("N(0, 10⁻¹²), N(0, 1)", test::normal_law(0, 1e-6), standard, 1, 10'000);
  report_ratio("N(1, 1), N(0, 1)", test::normal_law(1, 1), standard, 40, 5000);
  report_ratio("N(0, 1) twice", standard, standard, 10, 2000);
  report_ratio("two modes, N(0, 4)", test::two_modes_law(0.5), test::normal_law(0, 2), 8, 10'000);
  report_ratio("two spikes, N(0, 4)", test::two_modes_law(1e-3), test::normal_law(0, 2), 1, 10'000);
  report_ratio("Cauchy, 2 apart", test::cauchy_law(2), test::cauchy_law(0), 1, 5000);
  report_ratio("Laplace, 4 apart", test::laplace_law(4), test::laplace_law(0), 4, 10'000);
  report_ratio("exponential, means 0.001 and 1", test::exponential_law(1e-3),
               test::exponential_law(1), 2, 5000);
  report_ratio("coins, 0.8 and 0.3", test::coin_law(0.8), test::coin_law(0.3), 10, 5000);
}

void information() {
  namespace test = unnorm::test;
  bench::print_header({"Pair", "columns of each", "rows", "true", "found", "one bridge", "s"});
  const Eigen::MatrixXd X = test::normal_matrix(100'000, 40, 1);
  const Eigen::MatrixXd Y = test::partner(X, 0.8, 2);
  report_information("Gaussian, correlation 0.8", X, Y, -20 * std::log(0.36));
  const Eigen::MatrixXd x = X.topLeftCorner(5000, 4);
  const Eigen::MatrixXd y = Y.topLeftCorner(5000, 4);
  report_information("the same through exp and tanh", x.array().exp(), y.array().tanh(),
                     -2 * std::log(0.36));
  report_information("y = x² + N(0, 0.01)", x,
                     x.cwiseAbs2() + 0.1 * test::normal_matrix(5000, 4, 3),
                     4 * test::information_of_square(0.1));
  const Eigen::MatrixXd coded = test::drawn(4000, 1, [](unnorm::Random& random) {
    const double code = test::random_code(random, 200);
    return test::Values{code, 5 * test::sign_of_code(code) + random.normal()};
  });
  report_information("200 codes, each for −5 or 5, and that + N(0, 1)", coded.col(0), coded.col(1),
                     std::log(2));
  report_information("independent, stacked twice", x.replicate(2, 1),
                     X.topRightCorner(5000, 4).replicate(2, 1), 0);
}

/// The error of `divergence` over 30 seeds, between N(m, I) and N(0, I) in 10 columns.
void few_rows() {
  namespace test = unnorm::test;
  bench::print_header({"Rows", "true KL", "bias", "deviation"});
  for (const Index rows : {30, 100}) {
    for (const double shift : {0.0, 0.3, 1.0}) {
      const double truth = 5 * shift * shift;
      Eigen::ArrayXd errors(30);
      for (Index k = 0; k < errors.size(); ++k) {
        const Eigen::MatrixXd P = test::normal_matrix(rows, 10, k + 1).array() + shift;
        errors[k] =
            unnorm::fit_density_ratio(P, test::normal_matrix(rows, 10, k + 100)).divergence - truth;
      }
      bench::print_row({std::to_string(rows), bench::fixed(truth), bench::fixed(errors.mean()),
                        bench::fixed(test::root_mean_square(errors - errors.mean()))});
    }
  }
}

/// The two tests of Rhodes, Xu and Gutmann (2020), by one logistic fit of a network.
void plain_classifier() {
  namespace test = unnorm::test;
  const auto report = [](const std::string& name, const Eigen::MatrixXd& P,
                         const Eigen::MatrixXd& Q) {
    const unnorm::Perceptron<float> network(P.cols());
    const auto fit = [&] { return unnorm::fit_density_ratio(network, P, Q, {.bridges = 1}); };
    bench::print_row({name, single([&] { return fit().divergence; })});
  };
  bench::print_header({"Test", "one perceptron"});
  report("peak, 13.32 nats", 1e-6 * test::normal_matrix(10'000, 1, 1),
         test::normal_matrix(10'000, 1, 2));
  Eigen::MatrixXd pairs = test::normal_matrix(100'000, 80, 1);
  pairs.rightCols(40) = test::partner(pairs.leftCols(40), 0.8, 2);
  report("information, 20.43 nats", pairs, test::normal_matrix(100'000, 80, 3));
}

}  // namespace

/// An argument, "ratios", "information", "few" or "plain", picks one table.
int main(int argc, char** argv) try {
  const std::string table = argc > 1 ? argv[1] : "";
  if (table.empty() || table == "ratios") ratios();
  if (table.empty() || table == "information") information();
  if (table.empty() || table == "few") few_rows();
  if (table.empty() || table == "plain") plain_classifier();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
