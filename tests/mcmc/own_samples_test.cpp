// fit_nce with the model as its own noise, and draws from fits.

#include <cmath>

#include "support/draws.hpp"
#include "unnorm/contrast.hpp"
#include "unnorm/neural.hpp"
#include "unnorm/pseudolikelihood.hpp"

namespace unnorm::test {
namespace {

constexpr const char* kOwnNoise = "draws from the model";

TEST_CASE("where a mixture is poor noise, fit_nce comes close to maximum likelihood", "[slow]") {
  for (const Oracle& oracle :
       {ising_grid(6, 10, 0.44), potts_chain(16, 5), well_chain(40), mallows(12)}) {
    INFO(oracle.name);
    const Eigen::MatrixXd X = oracle.draw(oracle.truth, 1000, 1);
    const auto fit = fit_nce(oracle.model, X);
    CHECK(fit.summary.converged());
    CHECK(fit.summary.noise == kOwnNoise);
    // Theory gives about 1/ν = 0.08, and the excess of 11 parameters scatters by 0.04.
    CHECK(excess(oracle, fit.parameters, X) < 0.25);
    const double exact = oracle.log_partition(fit.parameters);
    CHECK(fit.summary.log_partition_error <= 0.015);
    CHECK(fit.log_partition == Approx(exact).margin(4 * fit.summary.log_partition_error));
  }
}

TEST_CASE("a fit to its own samples has error bars, a check of ln Z, and draws") {
  const Oracle chain = ising_chain(60, 0.8);
  const Eigen::MatrixXd X = chain.draw(chain.truth, 500, 2);
  const auto fit = fit_nce(chain.model, X, {.threads = 1});
  REQUIRE(fit.summary.noise == kOwnNoise);
  CHECK((fit_nce(chain.model, X, {.threads = 3}).estimates() == fit.estimates()));
  check_moments(chain, fit.parameters, fit.sample(2000, 1));

  const NormalizerCheck check = check_normalizer(fit, X);
  CHECK(check.log_partition != fit.log_partition);
  CHECK(check.log_partition ==
        Approx(chain.log_partition(fit.parameters)).margin(4 * check.standard_error));

  // Without fields the bonds are independent, and each J has the variance cosh² J / T.
  const Inference inference = infer(fit, X);
  CHECK(inference.names[60] == "J(0, 1)");
  CHECK(inference.standard_errors.segment(60, 59).mean() ==
        Approx(std::cosh(0.8) * std::sqrt((1 + 1 / fit.summary.noise_ratio) / 500)).epsilon(0.1));
  auto exact_normalizer = fit;
  exact_normalizer.summary.log_partition_error = 0;
  CHECK(inference.covariance(119, 119) - infer(exact_normalizer, X).covariance(119, 119) ==
        Approx(std::pow(fit.summary.log_partition_error, 2)));
}

TEST_CASE("the draws of a wrong model come to have the data's moments", "[slow]") {
  Random random(1);
  Eigen::MatrixXd X(1000, 40);
  for (Index i = 0; i < X.rows(); ++i) {
    const double cause = random.exponential();
    for (Index j = 0; j < X.cols(); ++j) X(i, j) = cause * (j % 3) + random.normal() > 1 ? 1 : -1;
  }
  const auto fit = fit_nce(IsingModel<double>(40), X);
  REQUIRE(fit.summary.noise == kOwnNoise);
  const Eigen::MatrixXd Y = fit.sample(10'000);
  const Eigen::MatrixXd gap =
      X.transpose().lazyProduct(X) / 1000 - Y.transpose().lazyProduct(Y) / 10'000;
  // The noise and the draws each leave a variance of at most 1 / 10,000, here doubled.
  CHECK(gap.norm() / 40 < std::sqrt(4e-4));
}

TEST_CASE("a fit to its own samples can be cancelled at each stage") {
  const Oracle chain = ising_chain(60, 0.8);
  const Eigen::MatrixXd X = chain.draw(chain.truth, 500, 2);
  const std::string_view stage = GENERATE("fitting", "annealing");
  bool stopped = false;
  const auto progress = [&](const Progress& now) {
    CHECK_FALSE(stopped);
    return !(stopped = now.stage == stage);
  };
  const auto fit = fit_nce(chain.model, X, {.progress = progress});
  CHECK(fit.summary.status == Status::cancelled);
  CHECK(fit.parameters.size() == chain.truth.size());
}

TEST_CASE("every fit with a density can be sampled") {
  const Oracle wells = well_chain(2);
  const Eigen::MatrixXd X = wells.draw(wells.truth, 2000, 1);
  const NceOptions near{.start = wells.truth};
  const auto fit = fit_nce(wells.model, X, near);
  check_moments(wells, fit.parameters, fit.sample(2000));
  CHECK((fit.sample(300, 1) == fit.sample(300, 1)));
  CHECK((fit.sample(300, 1) != fit.sample(300, 2)));
  CHECK(fit.sample(0).cols() == 2);
  const NceFit<AnyModel<double>> rebuilt{wells.model, fit.parameters, fit.log_partition};
  check_moments(wells, fit.parameters, rebuilt.sample(2000));
  for (const auto& other :
       {fit_pseudolikelihood(wells.model, X, near), fit_conditional_nce(wells.model, X, near)}) {
    check_moments(wells, other.parameters, other.sample(2000));
  }
  CHECK_THROWS_WITH(
      fit_ranking_nce(wells.model, X.col(0), X.col(1), {.max_iterations = 1, .start = wells.truth})
          .sample(1),
      ContainsText("covariates"));
}

TEST_CASE("draws of a neural density have its mean and variance") {
  Random random(1);
  Eigen::VectorXd X(2000);
  for (double& x : X) x = 100 + 5 * (random.exponential() + random.exponential());
  const auto fit =
      fit_neural_density(X, {.max_iterations = 100, .hidden = {8}, .base_components = 1});
  const Eigen::ArrayXd grid = Eigen::ArrayXd::LinSpaced(4000, 50, 250);
  Eigen::ArrayXd mass = fit.log_density(grid).array().exp();
  mass /= mass.sum();
  const double mean = (mass * grid).sum();
  const double variance = (mass * (grid - mean).square()).sum();
  const Eigen::ArrayXd drawn = fit.sample(10'000);
  CHECK(drawn.mean() == Approx(mean).margin(4 * std::sqrt(variance / 10'000)));
  CHECK((drawn - mean).square().mean() == Approx(variance).epsilon(4 * std::sqrt(5.0 / 10'000)));
}

}  // namespace
}  // namespace unnorm::test
