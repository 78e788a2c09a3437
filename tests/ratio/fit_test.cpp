#include "support/catch.hpp"
#include "support/pairs.hpp"
#include "unnorm/density_ratio.hpp"
#include "unnorm/nce.hpp"
#include "unnorm/stats/normal_quantile.hpp"

namespace unnorm::test::ratio_fit {

/// Ends the training at its first check, which leaves the fitted densities.
DensityRatioOptions brief(Index bridges = 0) {
  return {.bridges = bridges, .progress = [](const Progress&) { return false; }};
}

/// ln φ = θ f(x), for one variable.
struct OneFeature {
  using Scalar = double;
  double (*f)(double);

  static Index dimension() { return 1; }
  static Index parameter_count() { return 1; }
  static bool is_linear() { return true; }
  void log_density(const Eigen::VectorXd& theta, const Block<double>& x,
                   Column<double>& out) const {
    for (Index i = 0; i < kBlockRows; ++i) out[i] = theta[0] * f(x(i));
  }
  void add_gradient(const Eigen::VectorXd& /*theta*/, const Block<double>& x,
                    const Column<double>& weights, Eigen::VectorXd& gradient) const {
    for (Index i = 0; i < kBlockRows; ++i) gradient[0] += weights[i] * f(x(i));
  }
};

TEST_CASE("A density ratio has the same bits on any number of threads", "[slow]") {
  const Eigen::MatrixXd P = two_modes_law(0.4).sample(150, 1, 1);
  const Eigen::MatrixXd Q = normal_law(0, 2).sample(200, 1, 2);
  const auto fit = fit_density_ratio(P, Q, {.threads = 1});
  CHECK(fit.summary.converged());
  CHECK(fit.divergence == Approx(0.95).margin(0.4));
  CHECK(fit_density_ratio(P, Q, {.threads = 3}).log_ratio(Q) == fit.log_ratio(Q));
}

TEST_CASE("A density ratio ignores units, and constant and dependent columns") {
  const Eigen::MatrixXd P = 0.5 * correlated_matrix(100, 2, 1).array() + 1;
  const Eigen::MatrixXd Q = correlated_matrix(120, 2, 2);
  const auto fit = fit_density_ratio(P, Q, brief(2));
  CHECK(fit.summary.status == Status::cancelled);
  CHECK(fit.summary.bridges == 2);
  CHECK(fit.divergence > 1);
  for (const double unit : {1e-150, 1e150}) {
    const auto changed = [&](const Eigen::MatrixXd& x) {
      Eigen::MatrixXd wide(x.rows(), 4);
      wide << x, x.col(0) + x.col(1), Eigen::VectorXd::Ones(x.rows());
      return Eigen::MatrixXd(unit * (wide.array() + 1e9));
    };
    const auto other = fit_density_ratio(changed(P), changed(Q), brief(2));
    CHECK(largest_gap(other.log_ratio(changed(P)), fit.log_ratio(P)) < 1e-3);
  }
  const auto in_float = fit_density_ratio(P.cast<float>(), Q.cast<float>(), brief(2));
  CHECK(largest_gap(in_float.log_ratio(P), fit.log_ratio(P)) < 1e-3);
  CHECK(fit.log_ratio(1e300 * P).allFinite());
  CHECK(fit.log_ratio(P.topRows(0)).size() == 0);
  const Eigen::MatrixXd constant = Eigen::MatrixXd::Ones(20, 2);
  CHECK(fit_density_ratio(constant, constant).divergence == 0);
  CHECK(fit_density_ratio(normal_matrix(15, 20, 1), normal_matrix(15, 20, 2), brief()).divergence <
        3);
}

TEST_CASE("A ratio model of the caller's is telescoped too") {
  const OneFeature square{[](double x) { return x * x; }};
  const Eigen::MatrixXd P = normal_law(0, 1e-6).sample(3000, 1, 1);
  const Eigen::MatrixXd Q = normal_law(0, 1).sample(3000, 1, 2);
  const auto fit = fit_density_ratio(square, P, Q);
  CHECK(fit.summary.converged());
  CHECK(fit.divergence == Approx(std::log(1e6) - 0.5).epsilon(0.1));
  double theta = 0;
  for (const Bridge& bridge : fit.bridges) theta += bridge.parameters[0];
  CHECK(theta == Approx(-0.5e12).epsilon(0.25));
}

TEST_CASE("NCE against a second sample is a ratio with standard errors") {
  // Between N(1, 1) and N(0, 1), ln p/q = x − ½.
  const OneFeature line{[](double x) { return x; }};
  const Eigen::MatrixXd P = normal_law(1, 1).sample(4000, 1, 1);
  const Eigen::MatrixXd Q = normal_law(0, 1).sample(4000, 1, 2);
  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(4000);
  const auto fit = fit_nce(line, P, NoiseSamples(Q, zeros, zeros));
  // The slope's variance is 1 / (n ∫ (x − ½)² pq/(p + q) dx), and that integral is 0.33.
  const double error = 1 / std::sqrt(4000 * 0.33);
  CHECK(fit.parameters[0] == Approx(1).margin(3 * error));
  CHECK(root_mean_square(fit.log_density(P).array() - P.array() + 0.5) < 4 * error);
  CHECK(infer(fit, P).standard_errors[0] == Approx(error).epsilon(0.1));
  const auto one_bridge = fit_density_ratio(line, P, Q, {.bridges = 1});
  CHECK(largest_gap(fit.log_density(P), one_bridge.log_ratio(P)) < 0.02);
}

TEST_CASE("Waymarks stay where the caller's model is defined") {
  // ln p/q is linear in ln x for two log-normal distributions of one width.
  const OneFeature logarithm{[](double x) { return std::log(x); }};
  const Eigen::MatrixXd P = normal_law(2, 1).sample(2000, 1, 1).array().exp();
  const Eigen::MatrixXd Q = normal_law(0, 1).sample(2000, 1, 2).array().exp();
  CHECK(fit_density_ratio(logarithm, P, Q).bridges[0].parameters[0] == Approx(2).epsilon(0.1));
  const auto fit = fit_density_ratio(logarithm, P, Q, {.bridges = 2});
  CHECK(fit.divergence == Approx(2).epsilon(0.3));
  CHECK_THROWS_WITH(fit.log_ratio(-P), ContainsText("undefined at row 0"));
}

TEST_CASE("A network of the caller's is stopped by held-out rows") {
  const Law p = normal_law(1, 1);
  const Law q = normal_law(0, 1);
  const Eigen::MatrixXd P = p.sample(400, 1, 1);
  const auto fit =
      fit_density_ratio(Perceptron<float>(1, {.hidden = {16}}), P, q.sample(800, 1, 2));
  CHECK(root_mean_square(fit.log_ratio(P) - true_log_ratio(p, q, P)) < 0.4);
  const AnyModel<float> erased(Perceptron<float>(1, {.hidden = {16}}));
  CHECK(fit_density_ratio(erased, P, q.sample(800, 1, 2)).log_ratio(P) == fit.log_ratio(P));
}

TEST_CASE("Mutual information of a small sample is near the Gaussian formula") {
  const Eigen::MatrixXd x = normal_matrix(200, 1, 1);
  CHECK(mutual_information(x.array().cube(), partner(x, 0.9, 2), brief()) ==
        Approx(-std::log(0.19) / 2).margin(0.2));
}

TEST_CASE("Samples with few rows for their columns are not told apart by chance") {
  const auto fit = fit_density_ratio(normal_matrix(26, 50, 1), normal_matrix(300, 50, 2));
  CHECK(fit.summary.bridges == 1);
  CHECK(fit.divergence < 1.5);
  CHECK_THROWS_WITH(fit_density_ratio(normal_matrix(25, 50, 1), normal_matrix(300, 50, 2)),
                    ContainsText("too few rows for 50 columns"));
}

TEST_CASE("Mutual information is unbiased down to two rows for each column") {
  const Eigen::MatrixXd X = normal_matrix(80, 20, 1);
  CHECK(mutual_information(X, partner(X, 0.8, 2), brief()) ==
        Approx(-10 * std::log(0.36)).epsilon(0.2));
  CHECK(mutual_information(X, normal_matrix(80, 20, 3), brief()) < 0.5);
  CHECK_THROWS_WITH(mutual_information(X, normal_matrix(80, 21, 3)), ContainsText("too few rows"));
}

TEST_CASE("A density ratio is found through skewed columns") {
  const Law p = normal_law(2, 2);
  const Law q = normal_law(0, 2);
  const Eigen::MatrixXd fresh = p.sample(500, 2, 3);
  for (const double sign : {1, -1}) {
    const auto skewed = [&](const Eigen::MatrixXd& z) {
      Eigen::MatrixXd x(z.rows(), 3);
      x << 5 + sign * z.array().exp(), z.array().exp().rowwise().sum();
      return x;
    };
    const auto fit =
        fit_density_ratio(skewed(p.sample(600, 2, 1)), skewed(q.sample(600, 2, 2)), brief());
    CHECK(fit.divergence == Approx(1).margin(0.25));
    CHECK(root_mean_square(fit.log_ratio(skewed(fresh)) - true_log_ratio(p, q, fresh)) < 0.3);
    CHECK(fit.log_ratio(-1e300 * skewed(fresh)).allFinite());
  }
}

TEST_CASE("The mutual information of codes does not depend on their order") {
  Random random(1);
  Eigen::MatrixXd x(3000, 1);
  Eigen::MatrixXd half_copied(3000, 1);
  for (Index i = 0; i < x.rows(); ++i) {
    x(i) = static_cast<double>(random.below(50));
    half_copied(i) = i % 2 == 0 ? std::fmod(17 * x(i), 50) : static_cast<double>(random.below(50));
  }
  const Eigen::MatrixXd parity = x.unaryExpr([](double code) { return std::fmod(code, 2); });
  CHECK(mutual_information(x, x) == Approx(std::log(50)).margin(0.02));
  CHECK(mutual_information(x, parity) == Approx(std::numbers::ln2).margin(0.01));
  CHECK(mutual_information(x, half_copied) ==
        Approx(std::log(50) + 0.51 * std::log(0.51) + 0.49 * std::log(0.01)).margin(0.1));
  CHECK(mutual_information(x.topRows(500), x.bottomRows(500), brief()) < 0.03);
}

TEST_CASE("Normal quantiles invert the distribution function to rounding") {
  for (const double p : {1e-200, 1e-12, 0.001, 0.3, 0.5, 0.9, 0.999}) {
    CHECK(std::erfc(-detail::normal_quantile(p) / std::numbers::sqrt2) / 2 / p ==
          Approx(1).epsilon(1e-12));
  }
}

TEST_CASE("Density ratios refuse what has no answer") {
  const Eigen::MatrixXd P = normal_matrix(50, 2, 1);
  Eigen::MatrixXd Q = normal_matrix(50, 2, 2);
  CHECK_THROWS_WITH(fit_density_ratio(P, Q.leftCols(1)), ContainsText("Q has 1 columns"));
  CHECK_THROWS_WITH(fit_density_ratio(P.topRows(0), Q), ContainsText("P is empty"));
  CHECK_THROWS_WITH(fit_density_ratio(P.topRows(1), Q), ContainsText("at least 10"));
  CHECK_THROWS_WITH(fit_density_ratio(P, Q, {.bridges = -1}), ContainsText("options.bridges"));
  CHECK_THROWS_WITH(mutual_information(P, Q.topRows(49)), ContainsText("rows of Y is 49"));
  CHECK_THROWS_AS(mutual_information(P, 2 * P), FitError);
  const auto interrupt = [](const Progress&) -> bool { throw std::range_error("mine"); };
  CHECK_THROWS_AS(fit_density_ratio(P, Q, {.threads = 1, .progress = interrupt}), std::range_error);
  Q.col(1) = Q.col(0);
  CHECK_THROWS_WITH(fit_density_ratio(P, Q), ContainsText("in Q but not in P"));
  Q(7, 1) = kInfinity<>;
  CHECK_THROWS_WITH(fit_density_ratio(P, Q), ContainsText("row 7, column 1"));
}

}  // namespace unnorm::test::ratio_fit
