#include "support/catch.hpp"
#include "support/conformance.hpp"
#include "support/draws.hpp"
#include "support/samples.hpp"
#include "support/shapes.hpp"
#include "unnorm/flow.hpp"
#include "unnorm/gaussian_mixture.hpp"
#include "unnorm/models.hpp"
#include "unnorm/nce.hpp"
#include "unnorm/neural.hpp"

namespace unnorm::test::flow {

/// Each variable is a sine of the one before, plus Gaussian noise of deviation 0.3.
Eigen::MatrixXd bent_chain(Index rows, Index d, std::uint64_t seed) {
  Eigen::MatrixXd X = normal_matrix(rows, d, seed);
  for (Index j = 1; j < d; ++j)
    X.col(j) = 0.3 * X.col(j).array() + 2 * (2 * X.col(j - 1)).array().sin();
  return X;
}

/// The mean log-density of such rows.
double minus_entropy(Index d) {
  return -0.5 * static_cast<double>(d) * std::log(2 * std::numbers::pi * std::numbers::e) -
         static_cast<double>(d - 1) * std::log(0.3);
}

FlowOptions brief(int threads = 1) {
  return {.hidden = {24, 24}, .components = 4, .threads = threads, .max_epochs = 20};
}

TEMPLATE_TEST_CASE("A flow conforms as noise", "", float, double) {
  const Matrix<TestType> X = bent_chain(2000, 2, 1).cast<TestType>();
  check_noise_conforms(fit_flow(X, brief()).noise(), midpoint_rule(2, -9, 9, 240));
}

TEST_CASE("A flow's inverse is exact, and its density is that of its Jacobian") {
  Eigen::MatrixXd X = bent_chain(1000, 3, 2);
  const auto fit = fit_flow(X, brief());
  X.row(0) << 30, -50, 80;
  X.row(1) << -1e4, 1e6, 3;
  const Eigen::MatrixXd back = fit.inverse_transform(fit.transform(X));
  CHECK(largest_gap(back.bottomRows(998), X.bottomRows(998)) < 1e-11);
  CHECK((back.topRows(2) - X.topRows(2)).norm() < 1e-6 * X.topRows(2).norm());

  // The median of each variable is where the inverse changes from one tail to the other.
  const Eigen::MatrixXd Z{{0, 0, 0}, {1e-300, -1e-17, 0}, {8, -8, 30}};
  CHECK(largest_gap(fit.transform(fit.inverse_transform(Z)), Z) < 1e-9);

  const Eigen::MatrixXd rows = X.bottomRows(20);
  Eigen::ArrayXd expected = -fit.transform(rows).rowwise().squaredNorm().array() / 2 -
                            1.5 * std::log(2 * std::numbers::pi);
  for (Index j = 0; j < 3; ++j) {
    const Eigen::RowVector3d step = 1e-5 * Eigen::RowVector3d::Unit(j);
    const Eigen::MatrixXd rise =
        fit.transform(rows.rowwise() + step) - fit.transform(rows.rowwise() - step);
    expected += (rise.col(j).array() / 2e-5).log();
  }
  CHECK(largest_gap(fit.log_density(rows), expected) < 1e-6);
}

TEMPLATE_TEST_CASE("A flow is finite far outside its data", "", float, double) {
  const auto fit = fit_flow(bent_chain(500, 3, 3).cast<TestType>(), brief());
  const double largest = std::numeric_limits<TestType>::max() / 4;
  const Eigen::MatrixXd X{{1e3, 0, 0}, {0, -1e10, 1e10}, {largest, -largest, largest}};
  CHECK(fit.log_density(X).allFinite());
  CHECK(fit.log_density(X).maxCoeff() < -20);
  CHECK(fit.transform(X).allFinite());

  // Such a row among the training rows leaves the gradient finite, and the fit as it was.
  Eigen::MatrixXd spoilt = bent_chain(2000, 3, 3);
  const Eigen::MatrixXd fresh = bent_chain(1000, 3, 4);
  const double clean = fit_flow(spoilt, brief()).log_density(fresh).mean();
  spoilt.row(5) = X.row(1);
  CHECK(fit_flow(spoilt, brief()).log_density(fresh).mean() > clean - 0.2);
}

TEST_CASE("A flow nears the true density, where a mixture falls short", "[slow]") {
  const Eigen::MatrixXd X = bent_chain(8000, 5, 5);
  const Eigen::MatrixXd fresh = bent_chain(20000, 5, 6);
  const auto fit = fit_flow(X, {.hidden = {64, 64}, .max_epochs = 100});
  const double likelihood = fit.log_density(fresh).mean();
  CHECK(likelihood == Approx(minus_entropy(5)).margin(0.03 * 5));
  CHECK(likelihood > fit_gaussian_mixture(X, 32, {.starts = 1}).log_density(fresh).mean() + 0.5);
  CHECK(gap_from_identity(plain_covariance(fit.transform(fresh))) < 0.1);
}

TEST_CASE("A neural density takes a flow as its adversary, and is no worse for it", "[slow]") {
  const Eigen::MatrixXd X = bent_chain(3000, 4, 7);
  const Eigen::MatrixXd fresh = bent_chain(5000, 4, 8);
  const auto fit = fit_neural_density(X, {.max_iterations = 600, .hidden = {32, 32}});
  CHECK_THAT(fit.summary.noise, ContainsText("flow"));
  const double likelihood = fit.log_density(fresh).mean();
  const double chance = 0.03;  // three standard errors of a difference on these rows
  CHECK(likelihood > fit.noise_log_density(fresh).mean() - chance);
  CHECK(likelihood > fit_gaussian_mixture(X, 32, {.starts = 1}).log_density(fresh).mean());
  CHECK(likelihood < minus_entropy(4) + 0.1);
  const Eigen::MatrixXd draws = fit.sample(2000, 1);
  const Eigen::ArrayXd residuals = draws.col(1).array() - 2 * (2 * draws.col(0)).array().sin();
  CHECK(residuals.abs().mean() == Approx(0.3 * std::sqrt(2 / std::numbers::pi)).margin(0.1));
}

TEST_CASE("Flexible densities put no spikes on the steps of rounded data", "[slow]") {
  const std::uint64_t seed = GENERATE(1, 2, 3);
  const Eigen::MatrixXd X = (4 * bent_chain(2000, 2, seed)).array().round() / 4 + 0.01;
  const Eigen::MatrixXd fresh = bent_chain(2000, 2, 20);
  const auto fit = fit_neural_density(X, {.max_iterations = 300, .hidden = {16}});
  CHECK(fit.log_density(X).mean() < minus_entropy(2) + 0.1);
  CHECK(fit.log_density(fresh).mean() > minus_entropy(2) - 0.3);
}

TEST_CASE("A flow is noise for any model") {
  const Eigen::MatrixXd X = 2 * normal_matrix(4000, 1, 9);
  const auto fit = fit_nce(GaussianModel<double>(1), X, fit_flow(X, brief()).noise());
  CHECK(fit.log_density(Eigen::VectorXd::Zero(1))[0] ==
        Approx(-std::log(8 * std::numbers::pi) / 2).margin(0.05));
}

TEST_CASE("A flow follows the data's units, and not the threads") {
  const Eigen::MatrixXd X = bent_chain(600, 3, 10);
  FlowOptions wide = brief();
  wide.hidden = {64, 64};
  const auto fit = fit_flow(X, wide);
  wide.threads = 3;
  CHECK(fit_flow(X, wide).log_density(X) == fit.log_density(X));
  CHECK(fit_flow(X, wide).sample(300, 1) == fit.sample(300, 1));
  const Eigen::MatrixXd scaled =
      (X.array() + 1e3).matrix() * Eigen::Vector3d(1e-9, 1, 1e9).asDiagonal();
  CHECK(fit_flow(scaled, wide).log_density(scaled).mean() ==
        Approx(fit.log_density(X).mean()).margin(0.02));
}

TEST_CASE("A flow names a column that has no density") {
  Eigen::MatrixXd X = normal_matrix(400, 3, 11);
  X.col(1).setConstant(4);
  CHECK_THROWS_WITH(fit_flow(X), ContainsText("column 1 of X is constant"));
  X.col(1) = (2 * normal_matrix(400, 1, 12)).array().round();
  CHECK_THROWS_WITH(fit_flow(X), ContainsText("column 1 of X is discrete"));
  X.col(1) = X.col(0) - X.col(2);
  CHECK(cause_of_failure([&] { fit_flow(X); }) == Cause::degenerate_data);
}

}  // namespace unnorm::test::flow
