#include "support/catch.hpp"
#include "support/conformance.hpp"
#include "support/samples.hpp"
#include "support/shapes.hpp"
#include "unnorm/neural.hpp"

namespace unnorm::test::neural_density {

/// Small enough to run in a blink.
NeuralOptions brief(int threads = 1) {
  return {.threads = threads, .max_iterations = 30, .batch_size = 256, .hidden = {4}};
}

TEST_CASE("A neural energy conforms, starts as its base, and stays within reach of it") {
  const Eigen::MatrixXd X = correlated_matrix(300, 3, 1);
  const auto base = GaussianNoise<double>::fit(X);
  const NeuralEnergy<double> model(base, {.hidden = {7, 5}});
  const Eigen::VectorXd of_base = log_density(base, X);
  CHECK(largest_gap(log_density(model, model.start(X), X), of_base) < 1e-12);
  const Eigen::VectorXd theta = normal_matrix(model.parameter_count(), 1, 2);
  check_model_conforms(model, theta, X);
  const double gap = largest_gap(log_density(model, 1e3 * theta, X), of_base);
  CHECK(gap > 0.9 * model.reach());
  CHECK(gap <= model.reach() + 1e-9);
}

TEST_CASE("A neural density integrates to 1, and comes near the true one", "[slow]") {
  const AnyNoise<double> truth =
      GENERATE(AnyNoise<double>(Spirals{}), AnyNoise<double>(Checkerboard{}));
  const auto fit =
      fit_neural_density(sample(truth, 5000, 1), {.max_iterations = 1500, .base_components = 1});
  const Quadrature rule = midpoint_rule(2, -10, 10, 300);
  const double integral = rule.volume * fit.log_density(rule.points).array().exp().sum();
  CHECK(integral == Approx(1).margin(0.03));
  const Eigen::MatrixXd fresh = sample(truth, 4000, 2);
  const double likelihood = fit.log_density(fresh).mean() - std::log(integral);
  CHECK(likelihood > fit.noise_log_density(fresh).mean());
  CHECK(likelihood > log_density(truth, fresh).mean() - 0.15);
}

TEST_CASE("A neural density follows the data's units, and not the threads") {
  const Eigen::MatrixXd X = correlated_matrix(200, 2, 3);
  const Eigen::VectorXd plain = fit_neural_density(X, brief()).log_density(X);
  CHECK(fit_neural_density(X, brief(3)).log_density(X) == plain);
  const Eigen::MatrixXd moved = 1e-150 * (X.array() + 1e9);
  const Eigen::VectorXd scaled = fit_neural_density(moved, brief()).log_density(moved);
  CHECK(largest_gap(scaled.array() + 2 * std::log(1e-150), plain) < 0.05);
}

TEST_CASE("A neural density learns from a callback, and can be cancelled") {
  std::uint64_t seed = 0;
  NeuralOptions options = brief();
  options.held_out_rows = 500;
  options.base_components = 2;
  options.progress = [](const Progress&) { return false; };
  const auto fit =
      fit_neural_density([&](Index count) { return normal_matrix(count, 1, ++seed); }, options);
  CHECK(fit.summary.status == Status::cancelled);
  CHECK(fit.log_density(Eigen::VectorXd::Zero(1))[0] == Approx(-0.919).margin(0.1));
  CHECK(detail::is_finite(fit.log_density(Eigen::VectorXd::Constant(1, 1e300))[0]));
}

TEST_CASE("A neural density refuses data that has no density") {
  Eigen::MatrixXf X = normal_matrix(400, 3, 4).cast<float>();
  CHECK_THROWS_WITH(fit_neural_density(X.topRows(1)), ContainsText("held out"));
  CHECK_THROWS_WITH(fit_neural_density(X.topRows(10)), ContainsText("at least 20"));
  X.col(2) = X.col(0) + X.col(1);
  CHECK_THROWS_WITH(fit_neural_density(X), ContainsText("rank 2"));
  X.col(2) = (3 * X.col(2)).array().round();
  CHECK_THROWS_WITH(fit_neural_density(X), ContainsText("column 2 of X is discrete"));
  X(7, 1) = kInfinity<float>;
  CHECK_THROWS_WITH(fit_neural_density(X), ContainsText("row 7, column 1"));
}

}  // namespace unnorm::test::neural_density
