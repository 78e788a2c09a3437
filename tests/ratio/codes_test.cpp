// Density ratios of samples with repeated rows, and with columns of codes in random order.
#include "support/catch.hpp"
#include "support/pairs.hpp"
#include "unnorm/density_ratio.hpp"

namespace unnorm::test::ratio_codes {

TEST_CASE("Repeated rows do not tell two samples apart") {
  const Eigen::MatrixXd few = normal_matrix(200, 3, 1);
  const Eigen::MatrixXd fresh = normal_matrix(1000, 3, 2);
  // Two Gaussians of 9 parameters each differ by 9/200 nats through chance.
  CHECK(std::abs(fit_density_ratio(few.replicate(5, 1), fresh).divergence) < 0.1);
  CHECK(std::abs(fit_density_ratio(fresh, few.replicate(20, 1)).divergence) < 0.1);
  CHECK(std::abs(fit_density_ratio(resampled(fresh, 3), normal_matrix(1000, 3, 4)).divergence) <
        0.1);
  CHECK(fit_density_ratio(few.replicate(5, 1).array() + 0.5, fresh).divergence ==
        Approx(0.375).margin(0.2));
}

TEST_CASE("A ratio follows the frequencies of codes in any order", "[slow]") {
  const auto any_code = [](Random& random) {
    return Values{random_code(random, 100), random.normal()};
  };
  const auto positive_code = [&](Random& random) {
    Values row = any_code(random);
    while (sign_of_code(row[0]) < 0) row = any_code(random);
    return row;
  };
  double share = 0;
  for (int code = 0; code < 100; ++code) share += (1 + sign_of_code(code)) / 200;
  const Eigen::MatrixXd Q = drawn(4000, 1, any_code);
  const auto fit = fit_density_ratio(drawn(4000, 2, positive_code), Q);
  // Counts of 80 and 40 for each code leave an error of √(1/80 + 1/40) = 0.19.
  CHECK(fit.divergence == Approx(-std::log(share)).margin(0.1));
  CHECK(root_mean_square(fit.log_ratio(drawn(1000, 3, positive_code)).array() + std::log(share)) <
        0.25);
  CHECK(fit.log_ratio(Eigen::RowVector2d(1234.5, 0)).allFinite());
  CHECK(fit_density_ratio(drawn(4000, 4, any_code), Q).divergence < 0.01);
}

TEST_CASE("A ratio follows a shift that depends on a code", "[slow]") {
  const auto shifted = [](double shift) {
    return [=](Random& random) {
      const double code = random_code(random, 50);
      return Values{code, shift * sign_of_code(code) + random.normal()};
    };
  };
  const auto fit = fit_density_ratio(drawn(4000, 1, shifted(1)), drawn(4000, 2, shifted(0)));
  const Eigen::MatrixXd fresh = drawn(1000, 3, shifted(1));
  const Eigen::ArrayXd truth = fresh.col(0).unaryExpr(&sign_of_code).array() * fresh.col(1).array();
  CHECK(fit.divergence == Approx(0.5).margin(0.1));
  // Ignoring the codes would leave an error of 1.1.
  CHECK(root_mean_square(fit.log_ratio(fresh).array() - truth + 0.5) < 0.4);
}

TEST_CASE("A ratio follows many columns of a few categories", "[slow]") {
  // Category 1 has a chance of 0.1 in P, and each of the other three 0.3. In Q all are alike.
  const Law p{[](Random& random) {
                return random.below(10) == 0 ? 1 : std::fmod(2 + random_code(random, 3), 4);
              },
              [](double code) { return std::log(code == 1 ? 0.1 : 0.3); }};
  const Law q{[](Random& random) { return random_code(random, 4); },
              [](double) { return std::log(0.25); }};
  const auto fit = fit_density_ratio(p.sample(3000, 12, 1), q.sample(3000, 12, 2));
  const Eigen::MatrixXd fresh = p.sample(1000, 12, 3);
  // 36 free frequencies on each side leave an error of √(72/3000) = 0.15.
  CHECK(root_mean_square(fit.log_ratio(fresh) - true_log_ratio(p, q, fresh)) < 0.3);
}

TEST_CASE("The frequencies of codes need no overlap of whole rows") {
  const Law even{[](Random& random) { return 2 * random_code(random, 4); }, {}};
  const Law any{[](Random& random) { return random_code(random, 8); }, {}};
  CHECK(fit_density_ratio(even.sample(2000, 16, 1), any.sample(2000, 16, 2)).divergence ==
        Approx(16 * std::numbers::ln2).margin(0.4));  // the error is √(16/2000) = 0.09
}

TEST_CASE("A ratio says that its networks ran out of iterations", "[slow]") {
  // A network is still learning 20 pairs of codes when its iterations end.
  const auto pair = [](double copied) {
    return [=](Random& random) {
      const double code = random_code(random, 20);
      return Values{code,
                    random.uniform() < copied ? std::fmod(7 * code, 20) : random_code(random, 20)};
    };
  };
  const auto fit = fit_density_ratio(drawn(4000, 1, pair(0.5)), drawn(4000, 2, pair(0)));
  CHECK(fit.summary.status == Status::iteration_limit);
  CHECK(fit.bridges[0].status == Status::iteration_limit);
}

}  // namespace unnorm::test::ratio_codes
