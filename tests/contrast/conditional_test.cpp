#include "contrast/models.hpp"
#include "support/catch.hpp"
#include "support/shapes.hpp"
#include "unnorm/contrast.hpp"

namespace unnorm::test::conditional {

template <class Fit>
concept ClaimsDensity = requires(Fit fit) {
  fit.log_partition;
}
|| requires(Fit fit) {
  &Fit::log_density;
};
static_assert(ClaimsDensity<NceFit<AutodiffModel<double>>>);
static_assert(!ClaimsDensity<UnnormalizedFit<AutodiffModel<double>>>);

TEST_CASE("Conditional NCE recovers a thin ring of any size", "[slow]") {
  struct Case {
    Index dimension;
    double radius;
    double width;
  };
  const Case ring_of = GENERATE(Case{5, 1, 0.01}, Case{2, 1e8, 1e3}, Case{12, 1e-8, 1e-12});
  const Eigen::MatrixXd X = ring(5000, ring_of.dimension, ring_of.radius, ring_of.width, 1);
  const auto fit = fit_conditional_nce(ring_model(ring_of.dimension), X);
  CHECK(fit.summary.converged());
  CHECK(fit.parameters[0] == Approx(ring_of.radius).epsilon(0).margin(0.1 * ring_of.width));
  CHECK(fit.parameters[1] / ring_of.width == Approx(1).margin(0.05));
  CHECK(fit.summary.noise_scale[0] / ring_of.width == Approx(2).margin(1.2));
}

TEST_CASE("Conditional NCE keeps to a half-line, an interval, a sphere and a set of spins") {
  const auto gamma = fit_conditional_nce(gamma_model(), gamma_sample(4000, 1));
  CHECK(largest_gap(gamma.parameters, Eigen::Vector2d(2, 1)) < 0.2);
  const Eigen::VectorXd at = gamma.unnormalized_log_density(Eigen::Vector2d(-1, 1));
  CHECK(at == Eigen::Vector2d(-kInfinity<>, -gamma.parameters[1]));

  const Eigen::VectorXd angles = angle_sample(4000, 2);
  const auto circle =
      angle_model().with_support(ProductSet(1, Domain::reals(0, 2 * std::numbers::pi)));
  CHECK(fit_conditional_nce(circle, angles).parameters[0] == Approx(1).margin(0.1));

  const auto product =
      autodiff_model(2, 1, [](const auto& t, const auto& x) { return t[0] * x[0] * (1 + x[1]); });
  Eigen::MatrixXd spins(4000, 2);
  // For θ = ½: (1, 1) has odds e, (−1, 1) has 1 / e, and both others have 1.
  const detail::DiscreteDistribution lottery(Eigen::Vector4d(1, 1, std::exp(-1.0), std::exp(1.0)));
  Random random(3);
  for (auto row : spins.rowwise()) {
    const Index state = lottery.draw(random);
    row << (state % 2 == 0 ? -1 : 1), (state < 2 ? -1 : 1);
  }
  CHECK(fit_conditional_nce(product, spins).parameters[0] == Approx(0.5).margin(0.06));

  Eigen::MatrixXd points(4000, 2);
  points << angles.array().cos(), angles.array().sin();
  const auto linear = autodiff_model(2, 2, [](const auto& t, const auto& x) { return dot(t, x); });
  const auto sphere = fit_conditional_nce(linear.with_support(Sphere(2)), points);
  CHECK(largest_gap(sphere.parameters, Eigen::Vector2d(1, 0)) < 0.1);
}

TEST_CASE("Conditional NCE weighs modes that lie far apart, at any offset", "[slow]") {
  Eigen::VectorXd x = normal_matrix(4000, 1, 4);
  x.head(1000).array() += 20;
  const double offset = GENERATE(0.0, 1e9);
  const auto model = autodiff_model(1, 4, [](const auto& t, const auto& y) {
    return log_sum_exp(-square(y[0] - t[0]) / 2, t[2] - square(y[0] - t[1]) / 2) + t[3];
  });
  const auto fit = fit_conditional_nce(model, x.array() + offset);
  const Eigen::VectorXd peaks = fit.unnormalized_log_density(Eigen::Vector2d(offset, offset + 20));
  CHECK(peaks[0] - peaks[1] == Approx(std::log(3.0)).margin(0.3));
}

TEST_CASE("Conditional NCE obeys the options of fit_nce, and a given scale") {
  Eigen::VectorXd x = gamma_sample(3000, 5);
  const auto plain = fit_conditional_nce(gamma_model(), x, NoiseScale(1.5), {.threads = 1});
  CHECK(plain.summary.noise_scale[0] == 1.5);
  CHECK(largest_gap(plain.parameters, Eigen::Vector2d(2, 1)) < 0.25);
  CHECK(fit_conditional_nce(gamma_model(), x, NoiseScale(1.5), {.threads = 3}).parameters ==
        plain.parameters);
  const auto frozen =
      fit_conditional_nce(gamma_model(), x, {.start = Eigen::Vector2d(2, 3), .frozen = {0}});
  CHECK(frozen.parameters[0] == 2);
  CHECK(frozen.parameters[1] == Approx(1).margin(0.05));
  const auto cancelled =
      fit_conditional_nce(gamma_model(), x, {.progress = [](const Progress&) { return false; }});
  CHECK(cancelled.summary.status == Status::cancelled);

  Eigen::VectorXd weights = Eigen::VectorXd::Ones(3000);
  x.head(500).setConstant(-1);
  weights.head(500).setZero();
  CHECK(largest_gap(fit_conditional_nce(gamma_model(), x, {.weights = weights}).parameters,
                    Eigen::Vector2d(2, 1)) < 0.25);
}

TEST_CASE("Conditional NCE refuses what would mean nothing") {
  Eigen::MatrixXd X = ring(300, 2, 1, 0.01, 6);
  const auto model = ring_model(2);
  CHECK_THROWS_WITH(fit_conditional_nce(model, X.rowwise().normalized()),
                    ContainsText("no finite optimum"));
  CHECK_THROWS_WITH(fit_conditional_nce(angle_model(), angle_sample(300, 7)),
                    ContainsText("with_support"));
  CHECK_THROWS_WITH(fit_conditional_nce(model, X, NoiseScale(1e5)), ContainsText("no overlap"));
  CHECK_THROWS_WITH(fit_conditional_nce(model, X, NoiseScale(1e-20)), ContainsText("rounding"));
  CHECK_THROWS_WITH(fit_conditional_nce(model, X, {.noise_ratio = 0.5}),
                    ContainsText("whole number"));
  CHECK_THROWS_WITH(fit_conditional_nce(model, X, {.log_partition = 0}), ContainsText("no Z"));
  CHECK_THROWS_WITH(fit_conditional_nce(model, X.topRows(1)), ContainsText("one row"));
  CHECK_THROWS_WITH(fit_conditional_nce(model, X.topRows(0)), ContainsText("empty"));
  CHECK_THROWS_WITH(fit_conditional_nce(gamma_model(), X.col(0)),
                    ContainsText("not finite at row"));
  X.col(1) = 2 * X.col(0);
  CHECK_THROWS_WITH(fit_conditional_nce(model, X), ContainsText("rank 1"));
  X(4, 1) = kInfinity<>;
  CHECK_THROWS_WITH(fit_conditional_nce(model, X), ContainsText("row 4, column 1"));
}

}  // namespace unnorm::test::conditional
