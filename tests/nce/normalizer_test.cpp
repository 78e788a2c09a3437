// ln Z on periodic data, and where the noise misses a part of the model.
#include "nce/known_models.hpp"
#include "support/conformance.hpp"
#include "unnorm/default_noise/noise_like.hpp"

namespace unnorm::test::nce_normalizer {

using Eigen::MatrixXd;
constexpr double kPi = std::numbers::pi;

/// ln ∫ exp(κ cos x) dx over one turn. The midpoint rule converges geometrically on a circle.
double log_von_mises_constant(double concentration) {
  double sum = 0;
  for (int k = 0; k < 200; ++k) sum += std::exp(concentration * std::cos(kPi * (k + 0.5) / 100));
  return std::log(sum * kPi / 100);
}

/// Angles in [lower, lower + period), each `sign` times the last plus a von Mises step.
MatrixXd chain(Index rows, Index d, double concentration, double lower, double period,
               double sign) {
  Random random(1, "chain");
  MatrixXd x(rows, d);
  for (Index i = 0; i < rows; ++i) {
    double turns = random.uniform();
    for (Index j = 0; j < d; ++j) {
      turns = sign * turns + draw_von_mises(random, concentration) / (2 * kPi);
      x(i, j) = lower + period * (turns - lower / period - std::floor(turns - lower / period));
    }
  }
  return x;
}

AutodiffModel<double> chain_model(Index d, double lower, double period, double sign) {
  return model_of(d, 1,
                  [=](auto& t, auto& x) {
                    Var total = 0;
                    for (Index j = 1; j < d; ++j)
                      total += cos((x[j] - sign * x[j - 1]) * (2 * kPi / period));
                    return t[0] * total;
                  })
      .with_support(ProductSet(d, Domain::reals(lower, lower + period)));
}

TEST_CASE("default noise covers chains of angles", "[nce][slow]") {
  struct Case {
    Index d;
    double concentration, lower, period, sign;
  };
  const Case own = GENERATE(Case{10, 10, -kPi, 2 * kPi, 1}, Case{30, 3, -kPi, 2 * kPi, 1},
                            Case{15, 6, 0, 360, -1}, Case{20, 1, 0, 24, 1});
  CAPTURE(own.d);
  const MatrixXd x = chain(1000, own.d, own.concentration, own.lower, own.period, own.sign);
  const auto fit = fit_nce(chain_model(own.d, own.lower, own.period, own.sign), x);
  const auto d = static_cast<double>(own.d);
  const double exact = d * std::log(own.period) +
                       (d - 1) * (log_von_mises_constant(fit.parameters[0]) - std::log(2 * kPi));
  // One tenth of a nat is far below the standard error of c, which θ dominates.
  CHECK(fit.log_partition == Approx(exact).margin(0.05).epsilon(0));
  CHECK(std::abs(fit.log_partition - exact) < 4 * fit.summary.log_partition_error + 0.01);
  const NormalizerCheck again = check_normalizer(fit, x, 50'000);
  CHECK(std::abs(again.log_partition - exact) < 4 * again.standard_error);
}

TEST_CASE("default noise covers angles that gather where their interval is cut", "[nce]") {
  const MatrixXd x = draws(1000, 12, [](Random& r) {
    const double angle = draw_von_mises(r, 8);
    return angle < 0 ? angle + 2 * kPi : angle;
  });
  const auto model = model_of(12, 1, [](auto& t, auto& angles) {
                       Var total = 0;
                       for (Index j = 0; j < 12; ++j) total += cos(angles[j]);
                       return t[0] * total;
                     }).with_support(ProductSet(12, Domain::reals(0, 2 * kPi)));
  const auto fit = fit_nce(model, x, {.noise_ratio = 20});
  CHECK(fit.log_partition ==
        Approx(12 * log_von_mises_constant(fit.parameters[0])).margin(0.03).epsilon(0));
}

TEST_CASE("the check of ln Z sees mass that the noise misses", "[nce]") {
  // A quarter of the density lies near 12, where a standard normal never falls.
  const MatrixXd x =
      draws(2000, 1, [](Random& r) { return r.normal() + (r.uniform() < 0.25 ? 12 : 0); });
  const auto model = model_of(1, 1, [](auto& t, auto& u) {
    return log(0.75 * exp(-square(u[0] - t[0]) / 2) + 0.25 * exp(-square(u[0] - 12) / 2));
  });
  const GaussianNoise<double> noise(Eigen::VectorXd::Zero(1), MatrixXd::Identity(1, 1));
  const auto fit = fit_nce(model, x, noise, {.noise_ratio = 20, .start = Eigen::VectorXd::Zero(1)});
  CHECK(fit.log_partition == Approx(kLogRootTwoPi).margin(0.05));
  CHECK(fit.summary.log_partition_error == Approx(-std::log(0.75)).margin(0.05));
  const NormalizerCheck again = check_normalizer(fit, x, 20'000);
  CHECK(again.log_partition == Approx(kLogRootTwoPi).margin(0.05));
  CHECK(again.standard_error < 0.02);  // from annealing, which finds that mass
}

TEST_CASE("a ln Z that default noise cannot vouch for comes from annealing", "[nce][slow]") {
  // Each angle follows twice the last, which neither a Gaussian nor a difference of angles does.
  const MatrixXd x = chain(1000, 12, 20, 0, 2 * kPi, 2);
  const auto fit = fit_nce(chain_model(12, 0, 2 * kPi, 2), x, {.noise_ratio = 20});
  CHECK(fit.log_partition ==
        Approx(std::log(2 * kPi) + 11 * log_von_mises_constant(fit.parameters[0]))
            .margin(0.05)
            .epsilon(0));
}

TEST_CASE("default noise conforms", "[nce]") {
  const auto conforms = [](const MatrixXd& x, const Support& support, const Quadrature& rule,
                           const std::string& name) {
    const AnyNoise<double> noise = detail::noise_like(x, support, 1);
    CAPTURE(name);
    CHECK_THAT(noise.name(), ContainsText(name));
    check_noise_conforms(noise, rule, 0.01);
  };
  // Draws may stray a little outside a box, so the rules reach beyond it.
  conforms(chain(500, 2, 10, 0, 1, 1), ProductSet(2, Domain::reals(0, 1)),
           midpoint_rule(2, -1, 2, 450), "wrapped");
  const MatrixXd skewed = draws(500, 1, [](Random& r) { return std::exp(0.7 * r.normal()) / 10; });
  conforms(skewed / 2, ProductSet(1, Domain::reals(0, 1)), midpoint_rule(1, -1, 2, 300'000),
           "warped");
  conforms(draws(500, 2, [](Random& r) { return draw_poisson(r, 3); }),
           ProductSet(2, Domain::integers(0, 20)),
           all_states(2, Eigen::VectorXd::LinSpaced(21, 0, 20)), "discrete");
  conforms((normal_draws(500, 3).array() + 1).matrix().rowwise().normalized(), Sphere(3),
           sphere_rule(1, 200), "sphere");
}

}  // namespace unnorm::test::nce_normalizer
