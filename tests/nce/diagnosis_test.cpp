// Fits that must be refused or flagged, at any number of parameters, and those that must not be.
#include "nce/known_models.hpp"
#include "unnorm/models.hpp"

namespace unnorm::test::nce_diagnosis {

using Eigen::MatrixXd;
using Eigen::VectorXd;

bool holds(const std::vector<Index>& list, Index position) {
  return std::ranges::find(list, position) != list.end();
}

/// The position in θ of the coupling of two spins, by the term that it multiplies.
Index coupling(const IsingModel<double>& model, Index a, Index b) {
  MatrixXd corners = MatrixXd::Ones(4, model.dimension());
  corners(1, a) = corners(2, b) = corners(3, a) = corners(3, b) = -1;
  for (Index k = 0;; ++k) {
    const VectorXd values =
        log_density(model, VectorXd::Unit(model.parameter_count(), k), corners, 1);
    if (values[0] - values[1] - values[2] + values[3] != 0) return k;
  }
}

TEST_CASE("a support or a threshold that moves with θ is refused", "[nce]") {
  const auto refused = [](const Formula& formula, Index parameters,
                          const std::function<double(Random&)>& draw) {
    CHECK_THROWS_WITH(
        fit_nce(model_of(1, parameters, formula), draws(1000, 1, draw), {.noise_ratio = 20}),
        ContainsText("jumps as θ["));
  };
  const auto pareto = [](auto& t, auto& x) {
    return where(x[0] >= t[1], -(t[0] + 1) * log(x[0]), -kInfinity<>);
  };
  const auto draw_pareto = [](Random& r) { return 2 * std::exp(r.exponential() / 2.5); };
  refused(pareto, 2, draw_pareto);
  refused([](auto& t, auto& x) { return where(x[0] >= t[1], -t[0] * (x[0] - t[1]), -kInfinity<>); },
          2, [](Random& r) { return 3 + r.exponential(); });
  refused(
      [](auto& t, auto& x) { return where(x[0] >= 0 && x[0] <= t[0], -log(t[0]), -kInfinity<>); },
      1, [](Random& r) { return 7 * r.uniform(); });
  refused([](auto& t, auto& x) { return where(x[0] < t[0], t[1], 0) - square(x[0]) / 2; }, 2,
          [](Random& r) {
            return draw_by_rejection(r, -5, 5,
                                     [](double x) { return (x < 0.4 ? -1 : 0) - x * x / 2; });
          });

  const MatrixXd x = draws(1000, 1, draw_pareto);
  const auto fit = fit_nce(model_of(1, 2, pareto), x,
                           {.start = Eigen::Vector2d(1, x.minCoeff()), .frozen = {1}});
  CHECK(fit.parameters[0] == Approx(1 / (x.array() / x.minCoeff()).log().mean()).margin(0.02));
}

TEST_CASE("an edge at which φ dies away may move with θ", "[nce]") {
  const MatrixXd x = draws(2000, 1, [](Random& r) { return 3 + draw_gamma(r, 4); });
  const auto model =
      model_of(1, 3, [](auto& t, auto& u) { return t[0] * log(u[0] - t[2]) - t[1] * u[0]; });
  const auto fit = fit_nce(model, x, {.noise_ratio = 20});
  CHECK(std::abs(fit.parameters[2] - 3) < 4 * infer(fit, x).standard_errors[2]);
}

TEST_CASE("a Dirichlet needs no declared support", "[nce][slow]") {
  const int seed = GENERATE(0, 1, 2, 3);
  const Index parts = seed < 3 ? 3 : 5;
  MatrixXd x = draws(
      1000, parts, [](Random& r) { return draw_gamma(r, 2); }, seed);
  x = (x.array().colwise() / x.rowwise().sum().array()).leftCols(parts - 1).eval();
  const auto model = model_of(parts - 1, parts, [&](auto& t, auto& u) {
    Var total = (t[parts - 1] - 1) * log(1 - u.sum());
    for (Index j = 0; j + 1 < parts; ++j) total += (t[j] - 1) * log(u[j]);
    return total;
  });
  const auto fit = fit_nce(model, x, {.noise_ratio = 30});
  double exact = -std::lgamma(fit.parameters.sum());
  for (const double shape : fit.parameters) {
    CHECK(shape == Approx(2).margin(0.3));
    exact += std::lgamma(shape);
  }
  CHECK(fit.log_partition == Approx(exact).margin(0.02).epsilon(0));
}

TEST_CASE("pairs of 40 spins that never fire together are unidentified", "[infer][slow]") {
  const MatrixXd x = draws(2000, 40, [](Random& r) { return r.uniform() < 0.05 ? 1 : -1; });
  const IsingModel<double> model(40);
  const auto fit = fit_nce(model, x);
  const Inference found = infer(fit, x);
  Index never = 0;
  for (Index a = 0; a < 40; ++a) {
    for (Index b = 0; b < a; ++b) {
      if ((x.col(a) + x.col(b)).maxCoeff() == 2) continue;
      CHECK(holds(found.unidentified, coupling(model, a, b)));
      ++never;
    }
  }
  CHECK(never > 0);
  CHECK(std::ssize(found.unidentified) <= 3 * never + 1);  // a coupling and two fields each, and c
}

TEST_CASE("a spin that implies another has an unbounded coupling among 666", "[nce][slow]") {
  MatrixXd x = draws(2000, 36, [](Random& r) { return r.uniform() < 0.5 ? 1 : -1; });
  x.col(1) = x.col(1).cwiseMax(x.col(0));
  const IsingModel<double> model(36);
  const auto fit = fit_nce(model, x, {.noise_ratio = 8});
  CHECK(holds(fit.summary.unbounded, coupling(model, 0, 1)));
  CHECK(fit.summary.unbounded.size() == 3);
}

TEST_CASE("infer refuses rows at which the fit is no optimum", "[infer]") {
  const MatrixXd x = normal_draws(1000);
  const auto fit = fit_nce(natural_gaussian(), x, {.noise_ratio = 20});
  CHECK_THROWS_AS(infer(fit, 3 * x.array() + 5), std::invalid_argument);
  CHECK_THROWS_WITH(infer(fit, x.array() + 0.05), ContainsText("from an optimum"));
  CHECK_THROWS_WITH(infer(fit, normal_draws(1000, 1, 1)), ContainsText("from an optimum"));
  CHECK_NOTHROW(infer(fit, x.colwise().reverse()));
  const NceFit<AutodiffModel<double>> rebuilt{fit.model, fit.parameters, fit.log_partition};
  CHECK_THROWS_WITH(infer(rebuilt, 1.2 * x), ContainsText("from an optimum"));
}

TEST_CASE("whether a fit is checked depends on its status alone", "[nce]") {
  const MatrixXd x = draws(500, 1, [](Random& r) { return draw_von_mises(r, 1); });
  const auto periodic = model_of(1, 1, [](auto& t, auto& u) { return t[0] * cos(u[0]); });
  CHECK_THROWS_WITH(fit_nce(periodic, x, {.noise_ratio = 10, .max_iterations = 999}),
                    ContainsText("does not integrate"));
  const auto early = fit_nce(periodic, x, {.noise_ratio = 10, .max_iterations = 0});
  CHECK(early.summary.status == Status::iteration_limit);
  CHECK(early.summary.log_partition_error == kInfinity<>);
}

}  // namespace unnorm::test::nce_diagnosis
