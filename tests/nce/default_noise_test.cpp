// fit_nce(model, X) with nothing else given, on continuous data.
#include <Eigen/Dense>

#include "nce/known_models.hpp"

namespace unnorm::test::default_noise {

using Eigen::MatrixXd;
using Eigen::VectorXd;
constexpr double kPi = std::numbers::pi;

TEST_CASE("default noise fits a gamma, which is undefined below 0", "[nce]") {
  const double shape = GENERATE(0.2, 3.0);
  const MatrixXd data = draws(2000, 1, [&](Random& r) { return draw_gamma(r, shape) / 2; });
  const auto fit = fit_nce(
      model_of(1, 2, [](auto& t, auto& x) { return t[0] * log(x[0]) - t[1] * x[0]; }), data);
  const double a = fit.parameters[0] + 1;
  CHECK(fit.summary.converged());
  CHECK(a == Approx(shape).epsilon(0.1));
  CHECK(a / fit.parameters[1] == Approx(data.mean()).epsilon(0.015));
  CHECK(fit.log_partition == Approx(std::lgamma(a) - a * std::log(fit.parameters[1])).margin(0.01));
  CHECK(fit.log_density(-MatrixXd::Ones(1, 1))[0] == -kInfinity<>);
}

TEST_CASE("default noise fits a beta with a pole", "[nce]") {
  const MatrixXd data = draws(2000, 1, [](Random& r) {
    const double first = draw_gamma(r, 0.5);
    return first / (first + draw_gamma(r, 2));
  });
  const auto fit = fit_nce(
      model_of(1, 2, [](auto& t, auto& x) { return t[0] * log(x[0]) + t[1] * log(1 - x[0]); }),
      data);
  const double a = fit.parameters[0] + 1;
  const double b = fit.parameters[1] + 1;
  CHECK(a == Approx(0.5).epsilon(0.1));
  CHECK(fit.log_partition ==
        Approx(std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b)).margin(0.01));
}

TEST_CASE("default noise fits a wide log-normal", "[nce]") {
  const MatrixXd logs = 3 * normal_draws(1000).array() + 5;
  const auto model = model_of(
      1, 2, [](auto& t, auto& x) { return -log(x[0]) - 0.5 * pow((log(x[0]) - t[0]) / t[1], 2); });
  const auto fit = fit_nce(model, logs.array().exp());
  CHECK(fit.parameters[0] == Approx(logs.mean()).margin(0.03));
  CHECK(fit.parameters[1] == Approx(plain_deviation(logs)).margin(0.03));
  CHECK(fit.log_partition == Approx(kLogRootTwoPi + std::log(fit.parameters[1])).margin(0.01));
}

TEST_CASE("default noise fits Student's t, down to the Cauchy", "[nce]") {
  const double freedom = GENERATE(1.0, 4.0);
  const MatrixXd data = draws(2000, 1, [&](Random& r) {
    const double normal = r.normal();
    return 500 + 0.01 * normal / std::sqrt(2 * draw_gamma(r, freedom / 2) / freedom);
  });
  const auto model = model_of(1, 3, [](auto& t, auto& x) {
    return -(t[2] + 1) / 2 * log1p(pow((x[0] - t[0]) / t[1], 2) / t[2]);
  });
  const auto fit = fit_nce(model, data);
  const double n = fit.parameters[2];
  CHECK(fit.summary.converged());
  CHECK(fit.parameters[0] == Approx(500).margin(0.001).epsilon(0));
  CHECK(n == Approx(freedom).epsilon(0.25));
  CHECK(fit.log_partition == Approx(std::log(fit.parameters[1] * std::sqrt(n * kPi)) +
                                    std::lgamma(n / 2) - std::lgamma(n / 2 + 0.5))
                                 .margin(0.01));
}

TEST_CASE("default noise fits a quartic double well", "[nce]") {
  const auto well = [](double x) { return -2 * (x * x - 2) * (x * x - 2); };
  const MatrixXd data =
      draws(2000, 1, [&](Random& r) { return draw_by_rejection(r, -3, 3, well); });
  const auto model = model_of(1, 4, [](auto& t, auto& x) {
    return x[0] * (t[0] + x[0] * (t[1] + x[0] * (t[2] + x[0] * t[3])));
  });
  const auto fit = fit_nce(model, data);
  CHECK(fit.summary.converged());
  CHECK(fit.parameters[1] == Approx(8).epsilon(0.1));
  CHECK(fit.parameters[3] == Approx(-2).epsilon(0.1));
  CHECK(integral(fit, -5, 5) == Approx(1).margin(0.01));
}

/// Weights 1 and exp(θ₄), means θ₀ and θ₁, and deviations exp(θ₂) and exp(θ₃).
AutodiffModel<double> two_gaussians() {
  return model_of(1, 5, [](auto& t, auto& x) {
    const auto part = [&](Index k) { return -0.5 * pow((x[0] - t[k]) / exp(t[2 + k]), 2); };
    return log_sum_exp({part(0), t[4] + part(1)});
  });
}

TEST_CASE("default noise and start fit modes that are far apart", "[nce]") {
  const double gap = GENERATE(6.0, 1000.0);
  const MatrixXd data = draws(1500, 1, [&](Random& r) {
    const double mean = r.uniform() < 0.3 ? gap : 0;
    return mean + r.normal();
  });
  const auto fit = fit_nce(two_gaussians(), data);
  CHECK(fit.parameters.head(2).minCoeff() == Approx(0).margin(0.15));
  CHECK(fit.parameters.head(2).maxCoeff() == Approx(gap).margin(0.15));
  CHECK(integral(fit, -10, gap + 10) == Approx(1).margin(0.01));
}

TEST_CASE("NCE leaves a symmetric start that is a saddle", "[nce]") {
  MatrixXd data = normal_draws(1000);
  data.topRows(500).array() += 5;
  const auto fit = fit_nce(two_gaussians(), data, {.start = VectorXd::Zero(5)});
  CHECK(std::abs(fit.parameters[0] - fit.parameters[1]) == Approx(5).margin(0.2));
  const auto squared =
      model_of(1, 2, [](auto& t, auto& x) { return t[0] * t[0] * x[0] - t[1] * x[0] * x[0]; });
  const auto other = fit_nce(squared, data, {.start = Eigen::Vector2d(0, 1)});
  CHECK(std::pow(other.parameters[0], 2) / other.parameters[1] / 2 ==
        Approx(data.mean()).margin(0.05));
}

TEST_CASE("default noise covers a wrong model, whose Z is still right", "[nce]") {
  MatrixXd data = normal_draws(4000);
  data.topRows(1500).array() += 40;
  const auto fit = fit_nce(location_scale(), data);
  CHECK(fit.parameters[0] == Approx(data.mean()).margin(0.3));
  CHECK(fit.parameters[1] == Approx(plain_deviation(data)).epsilon(0.02));
  CHECK(integral(fit, -150, 150) == Approx(1).margin(0.005));
}

TEST_CASE("default noise fits a correlated Gaussian in eight variables", "[nce]") {
  constexpr Index kSize = 8;
  MatrixXd data = normal_draws(2000, kSize);
  for (Index j = 1; j < kSize; ++j) data.col(j) = 0.95 * data.col(j - 1) + 0.3 * data.col(j);
  const auto model = model_of(kSize, kSize * (kSize + 1) / 2, [](auto& t, auto& x) {
    Var sum = 0;
    for (Index i = 0, k = 0; i < kSize; ++i) {
      for (Index j = 0; j <= i; ++j) sum -= t[k++] * x[i] * x[j] * (i == j ? 0.5 : 1);
    }
    return sum;
  });
  const auto fit = fit_nce(model, data);
  MatrixXd precision(kSize, kSize);
  for (Index i = 0, k = 0; i < kSize; ++i) {
    for (Index j = 0; j <= i; ++j) precision(i, j) = precision(j, i) = fit.parameters[k++];
  }
  const Eigen::LLT<MatrixXd> cholesky(precision);
  const MatrixXd moments = data.transpose() * data;
  MatrixXd ratio = precision.transpose() * moments;
  ratio /= 2000;
  // Whitened by the fit, the sample's second moments are I, to well within their sampling error.
  ratio -= MatrixXd::Identity(kSize, kSize);
  CHECK(ratio.cwiseProduct(ratio.transpose()).sum() < 0.1 * kSize * (kSize + 1) / 2000);
  CHECK(fit.log_partition ==
        Approx(kSize * kLogRootTwoPi - std::log(cholesky.matrixLLT().diagonal().prod()))
            .margin(0.01));
}

TEST_CASE("the default fit follows the data through a change of units", "[nce]") {
  using Units = std::pair<double, double>;
  const auto [shift, scale] = GENERATE(Units(0, 1e-150), Units(0, 1e-8), Units(0, 1e8),
                                       Units(0, 1e150), Units(1e9, 1), Units(-1e6, 1e-3));
  const MatrixXd plain = normal_draws(500);
  CAPTURE(shift, scale);
  const auto fit = fit_nce(location_scale(), plain.array() * scale + shift, {.noise_ratio = 50});
  CHECK(fit.summary.converged());
  CHECK((fit.parameters[0] - shift) / scale == Approx(plain.mean()).margin(0.02));
  CHECK(fit.parameters[1] / scale == Approx(plain_deviation(plain)).margin(0.02));
  CHECK(fit.log_partition == Approx(kLogRootTwoPi + std::log(fit.parameters[1])).margin(0.01));
}

TEST_CASE("natural parameters take data that is far off, until their digits run out", "[nce]") {
  const MatrixXd plain = normal_draws(1000);
  for (const auto& [shift, scale] : {std::pair(0.0, 1e-8), {0.0, 1e8}, {1e3, 1.0}, {1e6, 1.0}}) {
    CAPTURE(shift, scale);
    const auto fit =
        fit_nce(natural_gaussian(), plain.array() * scale + shift, {.noise_ratio = 50});
    const double variance = -0.5 / fit.parameters[1];
    CHECK(fit.summary.converged());
    CHECK((fit.parameters[0] * variance - shift) / scale == Approx(plain.mean()).margin(0.02));
    CHECK(std::sqrt(variance) / scale == Approx(plain_deviation(plain)).margin(0.02));
  }
  CHECK_THROWS_AS(fit_nce(natural_gaussian(), plain.array() + 1e9), FitError);
}

TEST_CASE("default noise fits von Mises and Fisher on a sphere", "[nce]") {
  constexpr double kConcentration = 30;
  MatrixXd data = draws(1000, 3, [](Random& r) { return r.uniform(); });
  for (auto row : data.rowwise()) {
    const double height = 1 + std::log(row[0]) / kConcentration;
    const double turn = 2 * kPi * row[1];
    const double radius = std::sqrt(1 - height * height);
    row << radius * std::cos(turn), -height, radius * std::sin(turn);
  }
  const auto model =
      model_of(3, 3, [](auto& t, auto& x) { return t[0] * x[0] + t[1] * x[1] + t[2] * x[2]; });
  const auto fit = fit_nce(model.with_support(Sphere(3)), data);
  const double k = fit.parameters.norm();
  CHECK(k == Approx(1 / (1 - data.colwise().mean().norm())).epsilon(0.01));
  CHECK(fit.log_partition == Approx(std::log(2 * kPi / k) + k).margin(0.01));
  CHECK_THROWS_WITH(fit_nce(model, data), ContainsText("with_support"));
}

TEST_CASE("the default fit is the same on any threads, and inside a parallel loop", "[nce]") {
  const MatrixXd data = normal_draws(600);
  const auto estimates = [&](int threads) {
    return fit_nce(location_scale(), data, {.noise_ratio = 30, .threads = threads}).estimates();
  };
  const VectorXd serial = estimates(1);
  CHECK(estimates(3) == serial);
  std::vector<VectorXd> nested(2);
  detail::parallel_for(2, 2, [&](Index item, int) { nested[item] = estimates(0); });
  CHECK(nested[1] == serial);
}

TEST_CASE("data without volume is an error that names the cause", "[nce]") {
  CHECK_THROWS_WITH(fit_nce(location_scale(), normal_draws(1)), ContainsText("one row"));
  MatrixXd data = normal_draws(100, 2);
  data.col(1) = 3 * data.col(0);
  CHECK_THROWS_WITH(fit_nce(coupled_pair(), data), ContainsText("rank 1"));
  CHECK_THROWS_WITH(fit_nce(coupled_pair(), normal_draws(2, 2)), ContainsText("rank 1"));
  data.col(1).setConstant(5);
  CHECK_THROWS_WITH(fit_nce(coupled_pair(), data), ContainsText("column 1 of X is constant"));
  const MatrixXd few = normal_draws(3);
  CHECK(fit_nce(location_scale(), few).parameters[1] == Approx(plain_deviation(few)).epsilon(0.05));
}

}  // namespace unnorm::test::default_noise
