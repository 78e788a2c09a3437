#include "support/catch.hpp"
#include "support/pairs.hpp"
#include "unnorm/density_ratio.hpp"

namespace unnorm::test::ratio_accuracy {

/// The error of a fit's log-ratio on fresh rows of P.
double error(const DensityRatioFit& fit, const Law& p, const Law& q) {
  const Eigen::MatrixXd fresh = p.sample(2000, fit.dimension, 3);
  return root_mean_square(fit.log_ratio(fresh) - true_log_ratio(p, q, fresh));
}

double error(const Law& p, const Law& q, Index columns, Index p_rows, Index q_rows) {
  return error(fit_density_ratio(p.sample(p_rows, columns, 1), q.sample(q_rows, columns, 2)), p, q);
}

TEST_CASE("Telescoping finds 13 nats between a peak and a Gaussian", "[slow]") {
  const Law p = normal_law(0, 1e-6);
  const Law q = normal_law(0, 1);
  const auto fit = fit_density_ratio(p.sample(2000, 1, 1), q.sample(2000, 1, 2));
  CHECK(fit.divergence == Approx(std::log(1e6) - 0.5).epsilon(0.02));
  CHECK(error(fit, p, q) < 0.3);
  CHECK(fit.summary.bridges > 3);
  CHECK(fit.summary.overlap > 0.15);
  CHECK_THROWS_WITH(fit_density_ratio(p.sample(2000, 1, 1), q.sample(2000, 1, 2), {.bridges = 1}),
                    ContainsText("no overlap"));
}

TEST_CASE("Telescoping crosses wide gaps between samples that are not Gaussian", "[slow]") {
  CHECK(error(two_modes_law(1e-3), normal_law(0, 2), 1, 3000, 3000) < 0.6);  // of 6.9 nats
  CHECK(error(laplace_law(4), laplace_law(0), 3, 3000, 3000) < 1.8);         // of 9.1 nats
}

TEST_CASE("The default ratio model follows modes, tails and discrete columns", "[slow]") {
  // Gaussians alone would be out by about 1 in the first two.
  CHECK(error(two_modes_law(0.5), normal_law(0, 2), 1, 2000, 2000) < 0.25);
  CHECK(error(cauchy_law(2), cauchy_law(0), 1, 2000, 2000) < 0.35);
  CHECK(error(coin_law(0.8), coin_law(0.3), 4, 2000, 2000) < 0.3);
}

TEST_CASE("The log-ratio of counts is linear although their variances differ") {
  const auto poisson = [](double mean) {
    return Law{
        [=](Random& random) {
          double count = 0;
          for (double time = random.exponential(); time < mean; time += random.exponential())
            ++count;
          return count;
        },
        [=](double count) { return count * std::log(mean) - mean - std::lgamma(count + 1); }};
  };
  // A slope that is 10% off would leave an error of 0.45.
  CHECK(error(poisson(6), poisson(3), 3, 2000, 2000) < 0.4);
}

TEST_CASE("A skewed column may be zero in many rows") {
  const auto log_normal_or_zero = [](double zeros, double centre) {
    const Law normal = normal_law(centre, 1);
    return Law{[=](Random& random) {
                 return random.uniform() < zeros ? 0 : std::exp(normal.draw(random));
               },
               [=](double x) {
                 return x == 0 ? std::log(zeros)
                               : std::log((1 - zeros) / x) + normal.log_density(std::log(x));
               }};
  };
  // Ignoring the sizes of the values would leave an error of 1.2.
  CHECK(error(log_normal_or_zero(0.3, 1), log_normal_or_zero(0.5, 0), 2, 2000, 2000) < 0.5);
}

TEST_CASE("A ratio does not depend on the sizes of the samples", "[slow]") {
  CHECK(error(normal_law(1, 1), normal_law(0, 1), 2, 300, 6000) < 0.3);
  CHECK(error(normal_law(1, 1), normal_law(0, 1), 2, 6000, 300) < 0.3);
  CHECK(error(normal_law(1, 1), normal_law(0, 1), 1, 60, 60) < 0.7);
}

TEST_CASE("A chain between few rows of many columns stays short", "[slow]") {
  const auto fit =
      fit_density_ratio(normal_law(0.6, 1).sample(26, 50, 1), normal_matrix(500, 50, 2));
  CHECK(fit.divergence == Approx(9).epsilon(0.4));
  CHECK(fit.summary.bridges < 8);
}

TEST_CASE("Two samples of one distribution have a log-ratio near 0", "[slow]") {
  CHECK(error(normal_law(0, 1), normal_law(0, 1), 10, 500, 500) < 0.15);
  CHECK(error(two_modes_law(0.5), two_modes_law(0.5), 2, 1000, 1000) < 0.15);
}

TEST_CASE("Mutual information is found whatever the marginals", "[slow]") {
  const Eigen::MatrixXd X = normal_matrix(2000, 10, 1);
  const Eigen::MatrixXd Y = partner(X, 0.8, 2);
  const double truth = -5 * std::log(0.36);
  CHECK(mutual_information(X, Y) == Approx(truth).epsilon(0.05));
  CHECK(mutual_information(X.array().exp(), Y.array().tanh()) == Approx(truth).epsilon(0.05));
  CHECK(mutual_information(X, normal_matrix(2000, 3, 3)) < 0.03);
}

TEST_CASE("Mutual information sees dependence without correlation", "[slow]") {
  const Eigen::MatrixXd x = normal_matrix(2000, 1, 1);
  const Eigen::MatrixXd y = x.cwiseAbs2() + 0.3 * normal_matrix(2000, 1, 2);
  CHECK(mutual_information(x, y) == Approx(information_of_square(0.3)).epsilon(0.15));
  const Eigen::MatrixXd coins = coin_law(0.5).sample(1000, 1, 1);
  CHECK(mutual_information(coins, coins) == Approx(std::numbers::ln2).epsilon(0.05));
}

}  // namespace unnorm::test::ratio_accuracy
