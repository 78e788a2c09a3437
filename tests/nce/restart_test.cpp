// Optima that a descent from a plausible start does not reach: narrow peaks, waves, and parameters
// that seem to be held by a bound.
#include "nce/known_models.hpp"

namespace unnorm::test::nce_restart {

using Eigen::MatrixXd;
using Eigen::VectorXd;

const ProductSet kMasses(1, Domain::reals(100, 160));

double draw_background(Random& random) {
  return 100 - std::log(1 - random.uniform() * (1 - std::exp(-1.8))) / 0.03;
}

/// `peak` draws of N(place, width²), after the background.
MatrixXd spectrum(Index background, Index peak, double place, double width, int seed) {
  Index row = 0;
  return draws(
      background + peak, 1,
      [&](Random& r) {
        return row++ < background ? draw_background(r) : place + width * r.normal();
      },
      seed);
}

// Margins are four standard errors of the place, width · √(background under the peak) / peak · √2.

TEST_CASE("a peak of one row in a hundred is found", "[nce][slow]") {
  const int seed = GENERATE(0, 1, 2);
  const auto model = model_of(1, 4, [&](auto& t, auto& x) {
    const Var shape = -square((x[0] - t[2]) / t[3]) / 2;
    return seed == 1 ? log_sum_exp(-t[0] * x[0], t[1] + shape)
                     : log(exp(-t[0] * x[0]) + t[1] * exp(shape));
  });
  const auto fit = fit_nce(model.with_support(kMasses), spectrum(50'000, 600, 125, 1.7, seed));
  CHECK(fit.parameters[2] == Approx(125).margin(1.2));
  CHECK(fit.parameters[3] == Approx(1.7).margin(1.2));
  CHECK(fit.summary.converged());
}

TEST_CASE("a narrow peak is found in the last of twelve variables", "[nce][slow]") {
  MatrixXd x = normal_draws(10'150, 12);
  x.col(11) = spectrum(10'000, 150, 143, 0.3, 0);
  ProductSet support(12, Domain::reals());
  support.domains[11] = kMasses.domains[0];
  const auto model = model_of(12, 26, [](auto& t, auto& u) {
    Var total = log(exp(-u[11] / t[22]) + exp(t[23] - square(u[11] - t[24]) / (2 * t[25])));
    for (Index j = 0; j < 11; ++j) total -= square((u[j] - t[j]) / t[11 + j]) / 2;
    return total;
  });
  CHECK(fit_nce(model.with_support(support), x).parameters[24] == Approx(143).margin(0.2));
}

TEST_CASE("a dip and two peaks are found", "[nce][slow]") {
  const auto bump = [](const auto& x, const auto& place, const auto& width) {
    using std::exp;
    return exp(-(x - place) * (x - place) / (2 * width * width));
  };
  const auto sample = [](const std::function<double(double)>& shape) {
    return draws(20'000, 1, [&](Random& r) { return draw_by_rejection(r, 100, 160, shape); });
  };
  const NceOptions options{.noise_ratio = 8};
  const auto dip =
      model_of(1, 3, [&](auto& t, auto& x) { return log(1 - t[0] * bump(x[0], t[1], t[2])); });
  const MatrixXd absorbed =
      sample([&](double x) { return std::log(1 - 0.6 * bump(x, 137.0, 0.4)); });
  CHECK(fit_nce(dip.with_support(kMasses), absorbed, options).parameters[1] ==
        Approx(137).margin(0.25));

  const auto pair = model_of(1, 6, [&](auto& t, auto& x) {
    return log(1 + t[0] * bump(x[0], t[1], t[2]) + t[3] * bump(x[0], t[4], t[5]));
  });
  const MatrixXd lines = sample(
      [&](double x) { return std::log((1 + bump(x, 112.0, 0.3) + bump(x, 151.0, 0.2)) / 2); });
  const VectorXd found = fit_nce(pair.with_support(kMasses), lines, options).parameters;
  CHECK(std::min(found[1], found[4]) == Approx(112).margin(0.2));
  CHECK(std::max(found[1], found[4]) == Approx(151).margin(0.2));
}

// The standard error of a frequency is √(24 / n) / (amplitude · range), or less if the phase is
// known.

TEST_CASE("the frequency of a wave is found", "[nce][slow]") {
  const ProductSet range(1, Domain::reals(0, 10));
  const auto sample = [](double amplitude, double frequency, double phase) {
    return draws(3000, 1, [&](Random& r) {
      return draw_by_rejection(
          r, 0, 10, [&](double x) { return amplitude * (std::cos(frequency * x + phase) - 1); });
    });
  };
  const NceOptions options{.noise_ratio = 20};
  const auto plain = model_of(1, 2, [](auto& t, auto& x) { return t[0] * cos(t[1] * x[0]); });
  const auto fit = fit_nce(plain.with_support(range), sample(1, 12, 0), options);
  CHECK(fit.parameters[0] == Approx(1).margin(0.12));
  CHECK(fit.parameters[1] == Approx(12).margin(0.04));

  const auto shifted =
      model_of(1, 3, [](auto& t, auto& x) { return t[0] * cos(t[1] * x[0] + t[2]); });
  CHECK(
      std::abs(fit_nce(shifted.with_support(range), sample(0.25, 71, 2), options).parameters[1]) ==
      Approx(71).margin(0.15));

  const auto by_period = model_of(1, 3, [](auto& t, auto& x) {
    const Var angle = 2 * std::numbers::pi * x[0] / t[0];
    return t[1] * cos(angle) + t[2] * sin(angle);
  });
  const double period =
      fit_nce(by_period.with_support(range), sample(0.5, 30, 1), options).parameters[0];
  CHECK(2 * std::numbers::pi / std::abs(period) == Approx(30).margin(0.08));

  const auto by_logarithm = model_of(
      1, 2, [](auto& t, auto& x) { return t[0] * cos(2 * std::numbers::pi * x[0] / exp(t[1])); });
  const double log_period =
      fit_nce(by_logarithm.with_support(range), sample(0.4, 60, 0), options).parameters[1];
  CHECK(2 * std::numbers::pi / std::exp(log_period) == Approx(60).margin(0.1));
}

TEST_CASE("a bound holds a parameter only if the loss rises inwards", "[nce]") {
  VectorXd x(1000);
  for (int i = 0; i < 1000; ++i) x[i] = i < 800 ? (i + 0.5) / 800 : 0.42 + 0.16 * (i - 799.5) / 200;
  const double unit = GENERATE(1.0, 1e-9);
  const auto model =
      model_of(1, 1, [&](auto& t, auto& u) {
        return log_sum_exp(log(t[0] / unit) - square((u[0] - 0.5) / 0.05) / 2, Var(0));
      }).with_support(ProductSet(1, Domain::reals(0, 1)));
  NceOptions options{.noise_ratio = 50,
                     .start = VectorXd::Constant(1, GENERATE(0, 10) * unit),
                     .lower = VectorXd::Zero(1)};
  // Maximum likelihood gives 2.05, with a standard error of 0.2.
  CHECK(fit_nce(model, x, options).parameters[0] / unit == Approx(2.05).margin(0.12));
  // Without rows near the peak, the optimum is on the bound.
  VectorXd sides(600);
  sides << x.head(300), x.segment(500, 300);
  CHECK(fit_nce(model, sides, options).parameters[0] / unit == Approx(0).margin(1e-6));
}

}  // namespace unnorm::test::nce_restart
