// Error bars under sampling weights and for groups of dependent rows.
#include "nce/known_models.hpp"
#include "support/studies.hpp"
#include "unnorm/stats/normal_quantile.hpp"

namespace unnorm::test::nce_design {

using Eigen::MatrixXd;
using Eigen::VectorXd;

TEST_CASE("Student's range matches the published table", "[infer]") {
  CHECK(detail::student_range(0.95, 1) == Approx(12.706).margin(1e-3));
  CHECK(detail::student_range(0.95, 4) == Approx(2.776).margin(1e-3));
  CHECK(detail::student_range(0.99, 30) == Approx(2.750).margin(1e-3));
  CHECK(detail::student_range(0.95, 1e7) == Approx(1.960).margin(1e-3));
}

TEST_CASE("copies of a row that share a group count as that one row", "[infer]") {
  const MatrixXd x = normal_draws(400);
  const MatrixXd copies = x.replicate(5, 1);
  const VectorXd groups = VectorXd::LinSpaced(400, 7, 406).replicate(5, 1);
  const Inference found =
      infer(fit_nce(location_scale(), copies, {.noise_ratio = 30}), copies, {.groups = groups});
  CHECK(found.standard_errors[0] == Approx(plain_deviation(x) / 20).epsilon(0.03));
  CHECK(found.degrees_of_freedom.maxCoeff() <= 399);
}

TEST_CASE("sampling weights give the error of a weighted mean, at any scale", "[infer]") {
  const MatrixXd x = normal_draws(1000);
  const VectorXd weights = GENERATE(1e-3, 50) * draws(1000, 1, &Random::exponential, 1);
  const auto fit = fit_nce(location_scale(), x, {.noise_ratio = 30, .weights = weights});
  const double mean = weights.dot(x.col(0)) / weights.sum();
  const double error = (weights.array() * (x.array() - mean)).matrix().norm() / weights.sum();
  CHECK(infer(fit, x, {.sampling_weights = true}).standard_errors[0] ==
        Approx(error).epsilon(0.05));
}

TEST_CASE("infer refuses groups that do not fit the rows", "[infer]") {
  const MatrixXd x = normal_draws(100);
  const auto fit = fit_nce(natural_gaussian(), x, {.noise_ratio = 10});
  CHECK_THROWS_WITH(infer(fit, x, {.groups = VectorXd::Ones(99)}), ContainsText("options.groups"));
  CHECK_THROWS_WITH(infer(fit, x, {.groups = VectorXd::Ones(100)}), ContainsText("at least 2"));
}

TEST_CASE("intervals cover the truth under weights and in a time series", "[infer][slow]") {
  // Three binomial deviations below 92%, for 60 sets.
  CHECK(weighted_coverage(60, 500, 1) > 0.81);
  CHECK(grouped_coverage(60, 1000, 100) > 0.81);
}

}  // namespace unnorm::test::nce_design
