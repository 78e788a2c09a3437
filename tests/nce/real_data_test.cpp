// Published data sets, against their exact maximum-likelihood fits.
#include "support/catch.hpp"
#include "support/reference_data.hpp"
#include "support/studies.hpp"

namespace unnorm::test::real_data {

TEST_CASE("an Ising model of votes in Congress is that of maximum likelihood", "[nce][slow]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const Eigen::MatrixXd votes = read_reference("models/votes8.csv");
  const Eigen::MatrixXd exact = read_reference("models/votes8.mle.csv");
  const AnyModel<double> model = IsingModel(8);
  // Columns 3, 4 and 5 are never (−1, 1, −1) or (1, −1, 1), so the likelihood rises for ever along
  // a line of their couplings.
  const auto plain = fit_nce(model, votes, {.noise_ratio = 1000});
  CHECK(plain.summary.unbounded == std::vector<Index>{26, 27, 30});
  const Inference inference = infer(plain, votes);
  CHECK(inference.unidentified == std::vector<Index>{26, 27, 30, 36});
  for (Index i = 0; i < exact.rows(); ++i) {
    CHECK(std::abs(plain.parameters[i] - exact(i, 0)) < 0.25 * exact(i, 1));
    if (exact(i, 1) < 1) CHECK(inference.standard_errors[i] == Approx(exact(i, 1)).epsilon(0.5));
  }
  Eigen::MatrixXd states(256, 8);
  for (Index i = 0; i < states.size(); ++i) states(i) = (i % 256 >> i / 256) % 2 == 0 ? -1 : 1;
  CHECK(log_sum_exp(plain.log_density(states)) == Approx(0).margin(0.02));
  CHECK(plain.log_density(votes).mean() == Approx(-3.61619).margin(0.02));

  // The exact fit's ln Z belongs to one point far out on that line, which freezing a coupling
  // picks.
  Eigen::VectorXd start = Eigen::VectorXd::Zero(36);
  start[27] = -(start[26] = start[30] = exact(26, 0));
  const auto fit = fit_nce(model, votes, {.noise_ratio = 1000, .start = start, .frozen = {26}});
  double largest_gap = 0;
  for (Index i = 0; i < exact.rows(); ++i) {
    largest_gap = std::max(largest_gap, std::abs(fit.parameters[i] - exact(i, 0)) / exact(i, 1));
  }
  CHECK(largest_gap < 0.25);
  CHECK(fit.log_partition == Approx(14.6728).margin(0.02).epsilon(0));
}

TEST_CASE("a sine model of a protein's angles is that of maximum likelihood", "[nce][slow]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const Eigen::MatrixXd angles = read_reference("models/protein_angles.csv");
  const AnyModel<double> model = sine_model().with_support(torus());
  const UniformNoise<double> uniform(Eigen::Vector2d::Zero(),
                                     Eigen::Vector2d::Constant(2 * std::numbers::pi));
  const Quadrature rule = midpoint_rule(2, 0, 2 * std::numbers::pi, 64);
  for (const auto& fit :
       {fit_nce(AnyModel<double>(sine_model()), angles, uniform, {.noise_ratio = 1000}),
        fit_nce(model, angles)}) {
    const double log_partition =
        log_sum_exp(log_density(model, fit.parameters, rule.points)) + std::log(rule.volume);
    const double minus_log_likelihood =
        490 * log_partition - log_density(model, fit.parameters, angles).sum();
    CHECK(minus_log_likelihood == Approx(1293.417).margin(1).epsilon(0));
    CHECK(fit.log_partition == Approx(log_partition).margin(0.01).epsilon(0));
    // The noise moves the estimate from that of maximum likelihood by its error times √(T / size).
    const Inference found = infer(fit, angles);
    const double by_noise =
        found.standard_errors.tail(1)[0] * std::sqrt(490 / found.effective_noise_size);
    CHECK(fit.log_partition == Approx(5.9785).margin(3 * by_noise).epsilon(0));
  }
}

TEST_CASE("A Gaussian fits the iris flowers, which are far from Gaussian, from any seed") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const Eigen::MatrixXd x = read_reference("classic/iris.csv");
  const double best = log_density(GaussianNoise<double>::fit(x), x).mean();
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const auto fit = fit_nce(GaussianModel<double>(4), x, {.seed = seed});
    // The 14 parameters cost maximum likelihood itself 14 / (2 · 150) nats on new rows.
    CHECK(std::abs(fit.log_density(x).mean() - best) < 14.0 / 300);
  }
}

}  // namespace unnorm::test::real_data
