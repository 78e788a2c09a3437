// Weights, penalties, bounds, fixed values and starts.
#include "nce/known_models.hpp"
#include "unnorm/nce/objective_impl.hpp"

namespace unnorm::test::nce_options {

using Eigen::MatrixXd;
using Eigen::Vector2d;
using Eigen::VectorXd;

const MatrixXd& data() {
  static const MatrixXd kData = normal_draws(600).array() + 0.3;
  return kData;
}

GaussianNoise<> noise() {
  return {VectorXd::Zero(1), MatrixXd::Constant(1, 1, 3)};
}

NceFit<AutodiffModel<double>> fit_with(NceOptions options) {
  options.noise_ratio = 10;
  return fit_nce(natural_gaussian(), data(), noise(), options);
}

/// The gradient of the loss without penalties at a fit.
VectorXd slope_at(const NceFit<AutodiffModel<double>>& fit) {
  return NceObjective(fit.model, data(), noise(), fit.options).evaluate(fit.estimates()).gradient;
}

TEST_CASE("in NCE, a weight is a repetition and zero is absence", "[nce]") {
  MatrixXd repeated(800, 1);
  for (Index i = 0; i < 800; ++i) repeated(i) = data()(i < 400 ? i / 2 : i - 200);
  MatrixXd with_outlier(601, 1);
  with_outlier << data(), 1e300;
  VectorXd weights = VectorXd::Ones(601);
  weights.head(200).setConstant(2);
  weights[600] = 0;
  const auto weighted =
      fit_nce(location_scale(), with_outlier, {.noise_ratio = 10, .weights = weights});
  const auto plain = fit_nce(location_scale(), repeated, {.noise_ratio = 10});
  CHECK(weighted.estimates().isApprox(plain.estimates(), 1e-5));
  CHECK(infer(weighted, with_outlier).covariance.isApprox(infer(plain, repeated).covariance, 1e-3));
  CHECK(fit_with({.weights = VectorXd::Constant(600, 1e-9)})
            .estimates()
            .isApprox(fit_with({}).estimates(), 1e-4));
}

TEST_CASE("penalised NCE meets its optimality conditions", "[nce]") {
  const auto ridge = fit_with({.l2 = 0.5, .penalty_factors = Vector2d(2, 0)});
  CHECK(slope_at(ridge)[0] == Approx(-ridge.parameters[0]).margin(1e-4));
  CHECK(slope_at(ridge).tail(2).norm() < 1e-4);
  CHECK(slope_at(fit_with({.l1 = 0.05})).isApprox(Eigen::Vector3d(-0.05, 0.05, 0), 1e-3));
  const auto sparse = fit_with({.l1 = 0.5, .penalty_factors = Vector2d(1, 0)});
  CHECK(sparse.parameters[0] == 0);
  CHECK(std::abs(slope_at(sparse)[0]) < 0.5);
}

TEST_CASE("NCE keeps bounds, frozen parameters and a fixed c", "[nce]") {
  const auto bounded = fit_with({.upper = Vector2d(0.1, kInfinity<>)});
  CHECK(bounded.parameters[0] == 0.1);
  CHECK(slope_at(bounded).tail(2).norm() < 1e-4);
  const auto frozen = fit_with({.start = Vector2d(0, -0.5), .frozen = {1}});
  CHECK(frozen.parameters[1] == -0.5);
  CHECK(frozen.parameters[0] == Approx(data().mean()).margin(0.03));
  const auto inference = infer(frozen, data());
  CHECK(inference.held == std::vector<Index>{1});
  CHECK(inference.standard_errors[1] == 0);

  const auto normalised = model_of(1, 2, [](auto& t, auto& x) {
    return -0.5 * pow((x[0] - t[0]) / t[1], 2) - log(t[1]) - kLogRootTwoPi;
  });
  const auto fit = fit_nce(normalised, data(), {.log_partition = 0});
  CHECK(fit.log_partition == 0);
  CHECK(fit.parameters[1] == Approx(plain_deviation(data())).margin(0.01));
}

TEST_CASE("a warm start takes no steps, and more starts leave a local optimum", "[nce]") {
  CHECK(fit_with({.start = fit_with({}).estimates()}).summary.iterations <= 1);
  MatrixXd lumps = normal_draws(600);
  lumps.topRows(450).array() += 40;
  const auto cauchy = model_of(1, 1, [](auto& t, auto& x) { return -log1p(pow(x[0] - t[0], 2)); });
  const auto location = [&](int starts) {
    const UniformNoise<> wide(VectorXd::Constant(1, -10), VectorXd::Constant(1, 50));
    return fit_nce(cauchy, lumps, wide,
                   {.noise_ratio = 10, .start = VectorXd::Zero(1), .starts = starts})
        .parameters[0];
  };
  CHECK(location(1) < 5);
  CHECK(location(3) == Approx(40).margin(0.5));
}

TEST_CASE("noise that is drawn anew in each pass gives the same bits as stored noise", "[nce]") {
  const auto model = natural_gaussian().with_support(ProductSet(1, Domain::reals(-4)));
  const auto evaluate = [&](Index stored) {
    const auto objective = detail::against_noise<double>(detail::Check("test"), model, data(),
                                                         noise(), {.noise_ratio = 7.3}, stored);
    CHECK((objective.noise().redrawn_blocks > 0) == (stored == 0));
    return objective.evaluate(Eigen::Vector3d(0.1, -0.4, -1));
  };
  CHECK(evaluate(0).gradient == evaluate(1 << 20).gradient);
}

TEST_CASE("the noise of a heavy histogram is drawn only once", "[nce][slow]") {
  const MatrixXd values{{0}, {1}, {2}};
  const auto objective = detail::against_noise<double>(
      detail::Check("test"), location_scale(), values, GaussianNoise<>::fit(values),
      {.noise_ratio = 8, .weights = VectorXd::Constant(3, 1e5)}, detail::kStoredAutomaticNoise);
  CHECK(objective.noise().count == 2'400'000);
  CHECK(objective.noise().redrawn_blocks == 0);
}

TEST_CASE("NCE refuses options that make no sense", "[nce]") {
  CHECK_THROWS_WITH(fit_with({.weights = -VectorXd::Ones(600)}), ContainsText("options.weights"));
  CHECK_THROWS_WITH(fit_with({.l1 = -1}), ContainsText("options.l1"));
  CHECK_THROWS_WITH(fit_with({.lower = VectorXd::Zero(3)}), ContainsText("options.lower has 3"));
  CHECK_THROWS_WITH(fit_with({.lower = Vector2d(0, 1), .upper = Vector2d(0, 0)}),
                    ContainsText("parameter 1"));
  CHECK_THROWS_WITH(fit_with({.frozen = {0}}), ContainsText("needs options.start"));
  CHECK_THROWS_WITH(fit_with({.start = Vector2d(0, -1), .frozen = {2}}), ContainsText("is 2"));
  CHECK_THROWS_WITH(fit_nce(location_scale(), data(), {.start = Vector2d(0, 0)}),
                    ContainsText("not finite at row 0"));
}

}  // namespace unnorm::test::nce_options
