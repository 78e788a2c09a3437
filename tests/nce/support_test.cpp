// The set over which Z is taken: declared, that of the noise, or suggested by the data.
#include "nce/known_models.hpp"
#include "unnorm/contrast.hpp"
#include "unnorm/engine/default_support.hpp"
#include "unnorm/noise/permutation.hpp"

namespace unnorm::test::nce_support {

using Eigen::MatrixXd;
using Eigen::Vector2d;
using Eigen::VectorXd;
constexpr double kTurn = 2 * std::numbers::pi;

VectorXd one(double value) {
  return VectorXd::Constant(1, value);
}

AutodiffModel<double> slope() {
  return model_of(1, 1, [](auto& t, auto& x) { return -t[0] * x[0]; });
}

MatrixXd angles(Index columns) {
  const auto shape = [](double x) { return 2 * (std::cos(x - 0.5) - 1); };
  return draws(1000, columns, [&](Random& r) { return draw_by_rejection(r, 0, kTurn, shape); });
}

TEST_CASE("a periodic model needs its box", "[nce]") {
  const auto model = model_of(1, 2, [](auto& t, auto& x) { return t[0] * cos(x[0] - t[1]); });
  const auto fit = fit_nce(model.with_support(Box(one(0), one(kTurn))), angles(1));
  CHECK(fit.parameters[0] == Approx(2).margin(0.25));
  CHECK(fit.parameters[1] == Approx(0.5).margin(0.1));
  CHECK(integral(fit, -5, 10) == Approx(1).margin(0.01));
  CHECK(fit.summary.support == "[0, 6.28319]");
  CHECK_THROWS_AS(fit_nce(model, angles(1)), FitError);

  const auto torus = model_of(2, 3, [](auto& t, auto& x) {
    return t[0] * cos(x[0]) + t[1] * cos(x[1]) + t[2] * sin(x[0]) * sin(x[1]);
  });
  CHECK_THROWS_WITH(fit_nce(torus, angles(2)), ContainsText("with_support"));
  const auto boxed =
      fit_nce(torus.with_support(Box(Vector2d(0, 0), Vector2d(kTurn, kTurn))), angles(2));
  const auto uniform =
      fit_nce(torus, angles(2), UniformNoise<>(Vector2d(0, 0), Vector2d(kTurn, kTurn)));
  CHECK((boxed.estimates() - uniform.estimates()).cwiseAbs().maxCoeff() < 0.05);
  CHECK(uniform.log_density(Eigen::RowVector2d(1, 7))[0] == -kInfinity<>);
}

/// Von Mises's distribution, for a concentration of 50 or more, on [0, 2π].
MatrixXd sharp_angles(double mean, double concentration) {
  const auto shape = [&](double x) { return concentration * (std::cos(x) - 1); };
  return draws(1000, 1, [&](Random& r) {
    return std::fmod(mean + kTurn + draw_by_rejection(r, -1, 1, shape), kTurn);
  });
}

TEST_CASE("a sharp peak may wrap around the ends of its box, but needs the box", "[nce]") {
  const double concentration = GENERATE(100.0, 400.0);
  const auto model = model_of(1, 2, [](auto& t, auto& x) { return t[0] * cos(x[0] - t[1]); });
  const MatrixXd data = sharp_angles(0, concentration);
  const auto fit = fit_nce(model.with_support(Box(one(0), one(kTurn))), data);
  double shortfall = 0;
  for (const double x : data.reshaped()) shortfall += (1 - std::cos(x)) / 1000;
  CHECK(fit.parameters[0] * std::cos(fit.parameters[1]) == Approx(0.5 / shortfall).epsilon(0.02));
  CHECK(integral(fit, 0, kTurn) == Approx(1).margin(0.01));
  CHECK_THROWS_WITH(fit_nce(model, sharp_angles(3, concentration)), ContainsText("with_support"));
}

TEST_CASE("a power law needs its lower end", "[nce]") {
  const double index = GENERATE(0.3, 3.0);
  const MatrixXd data =
      draws(1000, 1, [&](Random& r) { return std::exp(r.exponential() / index); });
  const auto model = model_of(1, 1, [](auto& t, auto& x) { return -t[0] * log(x[0]); });
  CHECK_THROWS_WITH(fit_nce(model, data, {.noise_ratio = 30}), ContainsText("with_support"));
  const auto fit =
      fit_nce(model.with_support(ProductSet(1, Domain::reals(1))), data, {.noise_ratio = 30});
  CHECK(fit.parameters[0] - 1 == Approx(index).epsilon(0.1));
}

TEST_CASE("a normaliser that rests on a few noise points is an error", "[nce]") {
  // The pole at 0 lies inside the support, where only the noise can find it.
  const auto model = model_of(1, 1, [](auto& t, auto& x) { return -t[0] * log(abs(x[0])); });
  const MatrixXd data = draws(1000, 1, [](Random& r) { return std::exp(r.exponential() / 1.5); });
  CHECK_THROWS_WITH(fit_nce(model, data), ContainsText("rests on") && ContainsText("with_support"));
}

TEST_CASE("a bound that changes nothing leaves NCIC and held-out loss as they are", "[nce]") {
  const auto compare = [](const AutodiffModel<double>& model, const Domain& bounded,
                          const MatrixXd& data) {
    const auto plain = fit_nce(model, data);
    const auto declared = fit_nce(model.with_support(ProductSet(1, bounded)), data);
    CHECK(std::abs(infer(plain, data).ncic - infer(declared, data).ncic) < 0.3);
    CHECK(std::abs(held_out_loss(plain, data) - held_out_loss(declared, data)) < 3e-4);
  };
  compare(model_of(1, 2, [](auto& t, auto& x) { return t[0] * log(x[0]) - t[1] * x[0]; }),
          Domain::reals(0), draws(1000, 1, [](Random& r) { return draw_gamma(r, 3); }));
  compare(model_of(1, 1, [](auto& t, auto& x) { return t[0] * x[0] - lgamma(x[0] + 1); }),
          Domain::integers(0, 30), draws(1000, 1, [](Random& r) { return draw_poisson(r, 3); }));
}

TEST_CASE("a model that is flat along an axis or a slanted ridge does not integrate", "[nce]") {
  const auto cylinder =
      model_of(2, 2, [](auto& t, auto& x) { return t[0] * cos(x[0]) - t[1] * x[1] * x[1]; });
  CHECK_THROWS_WITH(fit_nce(cylinder, angles(2)), ContainsText("with_support"));
  const auto chain = model_of(5, 1, [](auto& t, auto& x) {
    Var sum = 0;
    for (Index j = 1; j < 5; ++j) sum -= t[0] * pow(x[j] - x[j - 1], 2);
    return sum;
  });
  CHECK_THROWS_WITH(fit_nce(chain, normal_draws(500, 5)), ContainsText("with_support"));
}

TEST_CASE("the exponential needs a half line, and noise that covers it", "[nce]") {
  const MatrixXd data = draws(1000, 1, [](Random& r) { return r.exponential() / 2; });
  const GaussianNoise<> wider(one(0.5), MatrixXd::Constant(1, 1, 2));
  CHECK_THROWS_WITH(fit_nce(slope(), data), ContainsText("with_support"));
  CHECK_THROWS_WITH(fit_nce(slope(), data, wider), ContainsText("with_support"));

  const auto declared = slope().with_support(Box(one(0), one(kInfinity<>)));
  for (const auto& fit : {fit_nce(declared, data), fit_nce(declared, data, wider),
                          fit_nce(slope(), data, ExponentialNoise<>::fit(data))}) {
    CHECK(fit.parameters[0] == Approx(1 / data.mean()).epsilon(0.015));
    CHECK(fit.log_partition == Approx(-std::log(fit.parameters[0])).margin(0.015));
    CHECK(fit.log_density(one(-1))[0] == -kInfinity<>);
  }
  CHECK_THROWS_WITH(fit_nce(declared, data, UniformNoise<>(one(0), one(50))),
                    ContainsText("does not cover"));
  CHECK_THROWS_WITH(fit_nce(declared, normal_draws(9).array() - 9),
                    ContainsText("row 0, column 0"));
  CHECK_THROWS_WITH(fit_nce(slope(), data, UniformNoise<>(one(0), one(1))), ContainsText("at row"));
}

TEST_CASE("counts get a probability mass", "[nce]") {
  const double mean = GENERATE(0.02, 3.0, 500.0);
  const MatrixXd data = draws(1000, 1, [&](Random& r) { return draw_poisson(r, mean); });
  const auto fit = fit_nce(
      model_of(1, 1, [](auto& t, auto& x) { return t[0] * x[0] - lgamma(x[0] + 1); }), data);
  CHECK(std::exp(fit.parameters[0]) == Approx(data.mean()).margin(0.3 * std::sqrt(mean / 1000)));
  CHECK(fit.log_partition == Approx(std::exp(fit.parameters[0])).margin(0.01).epsilon(0));
  CHECK_THAT(fit.summary.support, ContainsText("integers"));
  CHECK(fit.log_density(one(2.5))[0] == -kInfinity<>);
}

TEST_CASE("geometric counts begin at 0 only if the data shows it", "[nce]") {
  const MatrixXd data = draws(1000, 1, [](Random& r) { return std::floor(3 * r.exponential()); });
  const auto fit = fit_nce(slope(), data);
  CHECK(fit.parameters[0] == Approx(std::log1p(1 / data.mean())).epsilon(0.01));
  CHECK(integral(fit, -10.5, 199.5, 210) == Approx(1).margin(0.01));
  CHECK_THROWS_WITH(fit_nce(slope(), data.array() + 1), ContainsText("with_support"));
  const auto counts = slope().with_support(ProductSet(1, Domain::integers(0)));
  CHECK_THROWS_WITH(fit_nce(counts, data, ExponentialNoise<>::fit(data)),
                    ContainsText("another kind"));
}

TEST_CASE("spins and bits get their own frequencies, declared or not", "[nce]") {
  const double low = GENERATE(-1.0, 0.0);
  const MatrixXd states{{low, low}, {low, 1}, {1, low}, {1, 1}};
  const Eigen::Vector4d counts(400, 50, 150, 400);
  for (const auto& model :
       {coupled_pair(), coupled_pair().with_support(ProductSet(2, Domain::of({low, 1})))}) {
    const VectorXd fitted = fit_nce(model, states, {.weights = counts}).log_density(states);
    for (Index i = 0; i < 4; ++i)
      CHECK(fitted[i] == Approx(std::log(counts[i] / 1000)).margin(0.04));
  }
}

TEST_CASE("a count and a real number are fitted together", "[nce]") {
  MatrixXd data = normal_draws(2000, 2);
  data.col(0) = draws(
      2000, 1, [](Random& r) { return draw_poisson(r, 4); }, 1);
  data.col(1) += 2 * data.col(0);
  const auto model = model_of(2, 3, [](auto& t, auto& x) {
    return t[0] * x[0] - lgamma(x[0] + 1) - 0.5 * t[2] * pow(x[1] - t[1] * x[0], 2);
  });
  const auto fit = fit_nce(model, data);
  CHECK(fit.summary.support == "integers in [0, ∞) × (−∞, ∞)");
  CHECK(fit.parameters[1] == Approx(2).margin(0.02));
  CHECK(fit.log_partition ==
        Approx(std::exp(fit.parameters[0]) + kLogRootTwoPi - 0.5 * std::log(fit.parameters[2]))
            .margin(0.01));
}

TEST_CASE("a parameter that runs off to infinity is an error", "[nce]") {
  const MatrixXd states{{-1, -1}, {1, 1}, {-1, 1}};
  const auto fit_to = [&](const Eigen::Vector3d& counts, double l2) {
    return fit_nce(coupled_pair(), states, {.weights = counts, .l2 = l2});
  };
  CHECK_THROWS_WITH(fit_to({60, 40, 0}, 0),
                    ContainsText("no finite optimum") && ContainsText("θ[2]"));
  CHECK_THROWS_WITH(fit_to({0, 60, 40}, 0),
                    ContainsText("no finite optimum") && ContainsText("θ[1]"));
  CHECK_THROWS_WITH(fit_to({60, 40, 30}, 0), ContainsText("no finite optimum"));
  CHECK(fit_to({60, 40, 0}, 0.01).summary.converged());
  const auto poisson =
      model_of(1, 1, [](auto& t, auto& x) { return t[0] * x[0] - lgamma(x[0] + 1); });
  CHECK_THROWS_WITH(fit_nce(poisson, MatrixXd::Zero(50, 1)), ContainsText("no finite optimum"));
}

AutodiffModel<double> dirichlet(Index parts) {
  return model_of(parts, parts, [parts](auto& t, auto& x) {
    Var sum = 0;
    for (Index j = 0; j < parts; ++j) sum += (t[j] - 1) * log(x[j]);
    return sum;
  });
}

MatrixXd dirichlet_draws(const VectorXd& alpha, Index rows) {
  Random random(1);
  MatrixXd x(rows, alpha.size());
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < x.cols(); ++j) x(i, j) = draw_gamma(random, alpha[j]);
    x.row(i) /= x.row(i).sum();
  }
  return x;
}

double dirichlet_log_partition(const VectorXd& alpha) {
  double sum = -std::lgamma(alpha.sum());
  for (const double each : alpha) sum += std::lgamma(each);
  return sum;
}

TEST_CASE("shares of a whole get the normaliser of a Dirichlet", "[nce]") {
  const Eigen::Vector3d alpha(0.3, 2, 5);
  const MatrixXd data = dirichlet_draws(alpha, 2000);
  const auto fit = fit_nce(dirichlet(3), data, {.noise_ratio = 10});
  CHECK_THAT(fit.summary.support, ContainsText("simplex"));
  CHECK((fit.parameters.array() / alpha.array()).isApproxToConstant(1, 0.1));
  CHECK(fit.log_partition == Approx(dirichlet_log_partition(fit.parameters)).margin(0.02));
  CHECK_THROWS_WITH(fit_conditional_nce(dirichlet(3), data), ContainsText("use fit_nce"));
  CHECK_THROWS_WITH(fit_nce(dirichlet(3).with_support(Simplex(3)), 2 * data),
                    ContainsText("sum to 1"));
  CHECK_THROWS_WITH(fit_nce(dirichlet(3).with_support(Simplex(3)), data,
                            GaussianNoise<>(alpha, Eigen::Matrix3d::Identity())),
                    ContainsText("another kind"));
}

TEST_CASE("scatter matrices get the normaliser of a Wishart", "[nce]") {
  MatrixXd data(2000, 3);
  for (Index i = 0; i < data.rows(); ++i) {
    const MatrixXd z = normal_draws(5, 2, i);
    data.row(i) << z.col(0).squaredNorm(), z.col(0).dot(z.col(1)), z.col(1).squaredNorm();
  }
  const auto model = model_of(3, 4, [](auto& t, auto& x) {
                       return t[3] * log(x[0] * x[2] - x[1] * x[1]) -
                              0.5 * (t[0] * x[0] + t[2] * x[2]) - t[1] * x[1];
                     }).with_support(PositiveDefinite(2));
  const auto fit = fit_nce(model, data, {.noise_ratio = 10});
  const VectorXd& t = fit.parameters;
  CHECK((t - Eigen::Vector4d(1, 0, 1, 1)).cwiseAbs().maxCoeff() < 0.15);
  const double half = t[3] + 1.5;  // of the degrees of freedom
  CHECK(fit.log_partition ==
        Approx(half * std::log(4 / (t[0] * t[2] - t[1] * t[1])) + 0.5 * std::log(std::numbers::pi) +
               std::lgamma(half) + std::lgamma(half - 0.5))
            .margin(0.02));
  CHECK((fit_ranking_nce(model, data.topRows(500)).parameters - t).cwiseAbs().maxCoeff() < 0.25);
  CHECK_THROWS_WITH(fit_conditional_nce(model, data), ContainsText("use fit_nce"));
  CHECK_THROWS_WITH(fit_ranking_nce(model, data.leftCols(1), data.rightCols(2)),
                    ContainsText("fit_nce"));
}

/// −θ times the number of inversions among five items, plus `at_tie` for each tie.
AutodiffModel<double> mallows(double at_tie = 0) {
  return model_of(5, 1, [at_tie](auto& t, auto& x) {
    Var sum = 0;
    for (Index j = 0; j < 5; ++j) {
      for (Index i = 0; i < j; ++i)
        sum += where(x[i] > x[j], -t[0], where(x[i] == x[j], at_tie, 0.0));
    }
    return sum;
  });
}

/// By repeated insertion: each item goes ahead of a geometric number of the earlier ones.
MatrixXd mallows_draws(double theta, Index rows) {
  Random random(2);
  MatrixXd x(rows, 5);
  for (Index i = 0; i < rows; ++i) {
    std::vector<double> order;
    for (Index j = 0; j < 5; ++j) {
      order.insert(order.end() - static_cast<Index>(random.exponential() / theta) % (j + 1),
                   static_cast<double>(j));
    }
    for (Index j = 0; j < 5; ++j) x(i, j) = order[j];
  }
  return x;
}

double mallows_log_partition(double theta) {
  double sum = 0;
  for (int j = 1; j <= 5; ++j) sum += std::log(std::expm1(-j * theta) / std::expm1(-theta));
  return sum;
}

TEST_CASE("rankings get a sum over the permutations", "[nce]") {
  const MatrixXd data = mallows_draws(0.7, 2000);
  const NceOptions options{.noise_ratio = 10};
  const auto without_ties =
      mallows(-kInfinity<>).with_support(ProductSet(5, Domain::integers(0, 4)));
  for (const auto& fit :
       {fit_nce(mallows(), data.array() + 1, options), fit_nce(without_ties, data, options),
        fit_nce(mallows(), data, PermutationNoise<>(5), options)}) {
    CHECK_THAT(fit.summary.support, ContainsText("permutations"));
    CHECK(fit.parameters[0] == Approx(0.7).margin(0.05));
    CHECK(fit.log_partition == Approx(mallows_log_partition(fit.parameters[0])).margin(0.04));
  }
  CHECK(fit_ranking_nce(mallows(), data.topRows(500)).parameters[0] == Approx(0.7).margin(0.1));
  CHECK_THROWS_WITH(fit_conditional_nce(mallows(), data), ContainsText("use fit_nce"));
}

std::string suggested(const AutodiffModel<double>& model, const MatrixXd& data) {
  return describe(detail::default_support<double>(model, data, {}));
}

TEST_CASE("joint supports are not read into rows by chance", "[nce]") {
  const MatrixXd rankings = mallows_draws(0.7, 50);
  CHECK(suggested(mallows().with_support(ProductSet(5, Domain::integers(0, 4))), rankings) ==
        "integers in [0, 4]^5");
  CHECK(suggested(mallows(-kInfinity<>).with_support(ProductSet(5, Domain::integers(0))),
                  rankings) == "integers in [0, ∞)^5");
  CHECK_THAT(suggested(mallows(), rankings.topRows(2)), !ContainsText("permutations"));
  CHECK(suggested(mallows(), MatrixXd::Identity(5, 5)) == "{0, 1}^5");
  CHECK(suggested(mallows(), 0.2 + 1e-4 * normal_draws(50, 5).array()) == "(−∞, ∞)^5");
  const MatrixXd rounded = (1000 * dirichlet_draws(VectorXd::Ones(5), 200)).array().round() / 1000;
  CHECK_THAT(suggested(mallows(), rounded), ContainsText("simplex"));
}

TEST_CASE("the columns of one long row are judged together", "[nce]") {
  const auto model =
      model_of(300, 1, [](auto& t, auto& x) { return t[0] * x[0] - lgamma(x[200] + 1); });
  const auto image = [](Index states) {
    return draws(1, 300, [&](Random& r) { return static_cast<double>(r.below(states)); });
  };
  CHECK(suggested(model, image(2)) == "{0, 1}^200 × integers in [0, ∞) × {0, 1}^99");
  CHECK(suggested(model, image(3)) == "integers in [0, ∞)^300");
  CHECK(suggested(model, 255 * image(2)) == "{0, 255}^300");
}

TEST_CASE("angles may be declared as a circle", "[nce]") {
  const auto model = model_of(1, 2, [](auto& t, auto& x) { return t[0] * cos(x[0] - t[1]); });
  const auto fit = fit_nce(model.with_support(ProductSet(1, Domain::circle(0))), angles(1),
                           UniformNoise<>(one(0), one(kTurn)), {.noise_ratio = 10});
  CHECK(integral(fit, 0, kTurn) == Approx(1).margin(0.03));
  CHECK_THROWS_WITH(fit_nce(model.with_support(ProductSet(1, Domain::circle())), angles(1)),
                    ContainsText("Domain::circle(0)"));
}

}  // namespace unnorm::test::nce_support
