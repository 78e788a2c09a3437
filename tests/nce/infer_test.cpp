#include <sstream>

#include "nce/known_models.hpp"

namespace unnorm::test::nce_infer {

using Eigen::MatrixXd;
using Eigen::VectorXd;

GaussianNoise<> standard_noise() {
  return {VectorXd::Zero(1), MatrixXd::Ones(1, 1)};
}

TEST_CASE("the sandwich has the variance of the theory", "[infer]") {
  // With noise equal to the data's density, T Cov(μ, σ) = (1 + 1/ν) diag(1, ½), and c = −ln σ.
  const MatrixXd data = normal_draws(20'000);
  const auto fit = fit_nce(location_scale(), data, standard_noise(), {.noise_ratio = 1});
  const Inference inference = infer(fit, data);
  const MatrixXd expected{{2, 0, 0}, {0, 1, -1}, {0, -1, 1}};
  CHECK((20'000 * inference.covariance - expected).cwiseAbs().maxCoeff() < 0.1);
  CHECK(inference.intervals()(0, 1) - fit.parameters[0] ==
        Approx(1.959964 * inference.standard_errors[0]));
  CHECK(inference.ncic - 20'000 * fit.summary.loss == Approx(2).margin(0.01));
  CHECK(inference.robust_ncic == Approx(inference.ncic).margin(0.1).epsilon(0));
  CHECK(inference.effective_noise_size == Approx(20'000).epsilon(0.01));
  CHECK(inference.unidentified.empty());
}

TEST_CASE("the sandwich holds for a wrong model that is not linear, and at a kink",
          "[infer][slow]") {
  const MatrixXd data = 3 * normal_draws(3000);
  const auto cauchy = model_of(1, 1, [](auto& t, auto& x) { return -log1p(pow(x[0] - t[0], 2)); });
  const auto fit = fit_nce(cauchy, data);
  const Eigen::ArrayXd u = data.array() - fit.parameters[0];
  const double score = (2 * u / (1 + u * u)).square().sum();
  const double curvature = (2 * (1 - u * u) / (1 + u * u).square()).sum();
  CHECK(infer(fit, data).standard_errors[0] == Approx(std::sqrt(score) / curvature).epsilon(0.15));

  const MatrixXd laplace =
      draws(1000, 1, &Random::exponential, 1) - draws(1000, 1, &Random::exponential, 2);
  const auto kinked =
      fit_nce(model_of(1, 2, [](auto& t, auto& x) { return -t[1] * abs(x[0] - t[0]); }), laplace);
  CHECK(infer(kinked, laplace).standard_errors[0] ==
        Approx(1 / (kinked.parameters[1] * std::sqrt(1000))).epsilon(0.1));
}

TEST_CASE("standard errors follow the data through a change of units", "[infer]") {
  const MatrixXd plain = normal_draws(1000);
  for (const double scale : {1e-150, 1e150}) {
    const auto fit = fit_nce(location_scale(), plain * scale, {.noise_ratio = 30});
    CHECK(infer(fit, plain * scale).standard_errors[0] / scale ==
          Approx(1 / std::sqrt(1000)).epsilon(0.1));
  }
  const MatrixXd distant = plain.array() + 1e5;
  const Inference inference =
      infer(fit_nce(natural_gaussian(), distant, {.noise_ratio = 30}), distant);
  CHECK(inference.unidentified.empty());
  CHECK(inference.standard_errors[1] == Approx(1 / std::sqrt(2000)).epsilon(0.15));
}

TEST_CASE("infer names the parameters that are not identified", "[infer]") {
  const MatrixXd data = normal_draws(1000);
  const auto unidentified = [&](Index count, const Formula& formula) {
    const auto fit = fit_nce(model_of(1, count, formula), data, {.noise_ratio = 30});
    const Inference inference = infer(fit, data);
    CHECK(integral(fit, -8, 8) == Approx(1).margin(0.01));
    CHECK(inference.standard_errors[0] == Approx(1 / std::sqrt(1000)).epsilon(0.15));
    CHECK(inference.standard_errors[1] == kInfinity<>);
    std::ostringstream printed;
    printed << inference;
    CHECK_THAT(printed.str(), ContainsText("unidentified"));
    return inference.unidentified;
  };
  using Positions = std::vector<Index>;
  CHECK(unidentified(3, [](auto& t, auto& x) { return t[0] * x[0] + t[1] - t[2] * x[0] * x[0]; }) ==
        Positions{1, 3});
  CHECK(unidentified(3, [](auto& t, auto& x) {
          return t[0] * x[0] - (t[1] + t[2]) * x[0] * x[0];
        }) == Positions{1, 2});
  CHECK(unidentified(3, [](auto& t, auto& x) { return t[0] * x[0] - t[1] * t[2] * x[0] * x[0]; }) ==
        Positions{1, 2});
  CHECK(unidentified(2, [](auto& t, auto& x) { return t[0] * x[0] - 0.5 * x[0] * x[0]; }) ==
        Positions{1});
}

TEST_CASE("a constant or repeated spin leaves its couplings unidentified", "[infer]") {
  const double l2 = GENERATE(0.0, 0.01);
  const auto model = model_of(3, 6, [](auto& t, auto& x) {
    return t[0] * x[0] + t[1] * x[1] + t[2] * x[2] + t[3] * x[0] * x[1] + t[4] * x[0] * x[2] +
           t[5] * x[1] * x[2];
  });
  MatrixXd data = draws(500, 3, [](Random& r) { return r.uniform() < 0.3 ? 1.0 : -1.0; });
  const auto inferred = [&] {
    return infer(fit_nce(model, data, {.noise_ratio = 30, .l2 = l2}), data);
  };
  CHECK(inferred().unidentified.empty());
  data.col(2) = data.col(1);
  CHECK(inferred().unidentified == std::vector<Index>{1, 2, 3, 4, 5, 6});
  data.col(2).setOnes();
  const Inference constant = inferred();
  CHECK(constant.unidentified == std::vector<Index>{0, 1, 2, 4, 5, 6});
  CHECK(constant.standard_errors[3] == Approx(1 / (0.84 * std::sqrt(500))).epsilon(0.15));
}

TEST_CASE("standard errors in float hold far from 0, until θ has no digits left", "[infer]") {
  const auto model = autodiff_model<float>(
      1, 2, Formula([](auto& t, auto& x) { return -0.5 * square((x[0] - t[0]) / t[1]); }));
  const MatrixXd plain = normal_draws(1000);
  for (const double shift : {1e3, 1e4, 1e5}) {
    const MatrixXd data = plain.array() + shift;
    const Inference inference = infer(fit_nce(model, data, {.noise_ratio = 50}), data);
    CHECK(inference.estimates[0] - shift == Approx(plain.mean()).margin(0.02));
    CHECK(inference.standard_errors[0] == Approx(1 / std::sqrt(1000)).epsilon(0.08));
  }
  CHECK_THROWS_WITH(fit_nce(model, plain.array() + 1e6, {.noise_ratio = 50}),
                    ContainsText("no digits left"));
}

TEST_CASE("intervals cover the truth", "[infer]") {
  constexpr int kReplicates = 100;
  const Eigen::Vector3d truth(0, -0.5, -kLogRootTwoPi);
  const GaussianNoise<> noise(VectorXd::Ones(1), MatrixXd::Constant(1, 1, 4));
  Eigen::Array3d squares = Eigen::Array3d::Zero();
  for (std::uint64_t seed = 0; seed < kReplicates; ++seed) {
    const MatrixXd data = normal_draws(500, 1, seed);
    const Inference inference =
        infer(fit_nce(natural_gaussian(), data, noise, {.noise_ratio = 1, .seed = seed}), data);
    squares += ((inference.estimates - truth).array() / inference.standard_errors.array()).square();
  }
  CHECK((squares / kReplicates - 1).abs().maxCoeff() < 0.4);
}

TEST_CASE("NCIC and held-out loss compare fits that each chose their noise", "[infer]") {
  MatrixXd data = normal_draws(1000);
  const auto centred = model_of(1, 1, [](auto& t, auto& x) { return -t[0] * x[0] * x[0]; });
  data.array() += 0.2 - data.mean();
  const auto nested = fit_nce(centred, data);
  const auto large = fit_nce(location_scale(), data);
  const double gain =
      500 * std::log(data.squaredNorm() / 1000 / std::pow(plain_deviation(data), 2));
  CHECK(infer(nested, data).ncic - infer(large, data).ncic == Approx(gain - 1).margin(1.5));
  const MatrixXd others = normal_draws(4000, 1, 1).array() + 0.2;
  const double exact = (large.log_density(others) - nested.log_density(others)).mean();
  CHECK(held_out_loss(nested, others) - held_out_loss(large, others) ==
        Approx(exact).margin(0.004));
}

TEST_CASE("a fit rebuilt from its numbers has the same density and error bars", "[infer]") {
  const MatrixXd data = normal_draws(1000);
  const auto fit = fit_nce(location_scale(), data);
  NceFit<AutodiffModel<double>> rebuilt{location_scale(), fit.parameters, fit.log_partition};
  CHECK(rebuilt.log_density(data) == fit.log_density(data));
  CHECK(infer(rebuilt, data).standard_errors.isApprox(infer(fit, data).standard_errors, 0.02));

  const double exact = kLogRootTwoPi + std::log(fit.parameters[1]);
  rebuilt.log_partition += 900;
  for (const NormalizerCheck& check :
       {check_normalizer(fit, data), check_normalizer(rebuilt, data)}) {
    CHECK(std::abs(check.log_partition - exact) < 4 * check.standard_error);
    CHECK(check.standard_error < 0.002);
  }
  rebuilt.parameters.resize(1);
  CHECK_THROWS_WITH(infer(rebuilt, data), ContainsText("fit.parameters has 1"));
}

}  // namespace unnorm::test::nce_infer
