// Draws and ln Z of models at given parameters, against exact answers.

#include "unnorm/sample.hpp"

#include <cmath>
#include <numbers>

#include "support/draws.hpp"
#include "unnorm/autodiff.hpp"
#include "unnorm/models.hpp"

namespace unnorm::test {
namespace {

constexpr double kTwoPi = 2 * std::numbers::pi;

/// A formula without parameters to speak of: θ = 1.
template <class Formula>
AutodiffModel<double> fixed_density(Index dimension, Formula formula) {
  return autodiff_model(dimension, 1, [=](const VarVector& theta, const VarVector& x) -> Var {
    return theta[0] * formula(x);
  });
}

/// Checks ln Z by its own standard error, and returns the points.
Eigen::MatrixXd checked_draws(const AnyModel<double>& model, const Eigen::VectorXd& theta,
                              double log_partition, double tolerance = 0.03) {
  const Draws<double> draws = sample(model, theta, 2000, {.tolerance = tolerance});
  CHECK(draws.log_partition_error <= tolerance);
  CHECK(std::abs(draws.log_partition - log_partition) <= 4 * draws.log_partition_error + 1e-9);
  CHECK(draws.effective_size >= 2000);
  REQUIRE(draws.points.rows() == 2000);
  return draws.points;
}

Eigen::MatrixXd checked_draws(const AnyModel<double>& model, double log_partition) {
  return checked_draws(model, Eigen::VectorXd::Ones(1), log_partition);
}

/// Within four standard errors of a share of 2,000, doubled for the chains behind them.
void check_share(Index count, double share) {
  CHECK(static_cast<double>(count) / 2000 ==
        Approx(share).margin(4 * std::sqrt(2 * share * (1 - share) / 2000)));
}

TEST_CASE("draws and ln Z are exact on every kind of support") {
  for (const Oracle& oracle : {ising_grid(4, 6, 0.44), potts_chain(6, 5), angle_chain(8),
                               well_chain(6), dirichlet(8), wishart(3), mallows(7)}) {
    INFO(oracle.name);
    const double exact = oracle.log_partition(oracle.truth);
    check_moments(oracle, oracle.truth, checked_draws(oracle.model, oracle.truth, exact));
    check_moments(oracle, oracle.truth, checked_draws(by_hand(oracle.model), oracle.truth, exact));
  }
}

TEST_CASE("the two phases of a cold grid get their unequal weights", "[slow]") {
  const Oracle grid = two_phase_grid();
  const Eigen::MatrixXd X = checked_draws(grid.model, grid.truth, grid.log_partition(grid.truth));
  check_moments(grid, grid.truth, X);
  const Eigen::MatrixXd exact = grid.draw(grid.truth, 20'000, 1);
  check_share((X.rowwise().sum().array() > 0).count(),
              static_cast<double>((exact.rowwise().sum().array() > 0).count()) / 20'000);
}

TEST_CASE("well-separated modes get their weights, whatever their widths") {
  const Index d = GENERATE(1, 10);
  const double distance = GENERATE(10.0, 1000.0);
  const double width = GENERATE(1.0, 0.3);
  const auto model = fixed_density(d, [=](const VarVector& x) {
    Var a = std::log(0.3), b = std::log(0.7) - static_cast<double>(d) * std::log(width);
    for (Index j = 0; j < d; ++j) {
      a -= square(x[j] - distance) / 2;
      b -= square((x[j] + distance) / width) / 2;
    }
    return max(a, b) + log1p(exp(-abs(a - b)));
  });
  const Eigen::MatrixXd X = checked_draws(model, static_cast<double>(d) / 2 * std::log(kTwoPi));
  check_share((X.col(0).array() > 0).count(), 0.3);
}

TEST_CASE("the components of a formula's mixture are found off the diagonal") {
  constexpr Index kDimension = 10;
  const auto model = fixed_density(kDimension, [](const VarVector& x) {
    Var wide = 0, narrow = 0;
    for (Index j = 0; j < kDimension; ++j) {
      wide -= square(x[j] / 5) / 2 + std::log(5);
      narrow -= square(x[j] - (j % 2 == 0 ? 50 : -50)) / 2;
    }
    return log_sum_exp(wide, narrow);
  });
  const Eigen::MatrixXd X = checked_draws(model, std::log(2) + kDimension * std::log(kTwoPi) / 2);
  check_share((X.col(0).array() > 30).count(), 0.5);
}

TEST_CASE("a narrow component of a mixture is found wherever it lies") {
  constexpr Index kDimension = 12;
  const GaussianModel<double> part(kDimension, {.edges = Graph::empty()});
  Eigen::VectorXd mean(kDimension);
  Random(3).fill_normal(mean);
  Eigen::VectorXd theta(4 * kDimension + 1);
  // N(0, I) and N(10 mean, I / 100), with the same mass.
  theta << Eigen::VectorXd::Zero(kDimension), Eigen::VectorXd::Ones(kDimension), 1000 * mean,
      Eigen::VectorXd::Constant(kDimension, 100),
      kDimension * std::log(10) - 5000 * mean.squaredNorm();
  const Eigen::MatrixXd X =
      checked_draws(MixtureModel(part, 2), theta, std::log(2) + kDimension * std::log(kTwoPi) / 2);
  check_share((X.rowwise().norm().array() > 5 * mean.norm()).count(), 0.5);
}

TEST_CASE("the sampler needs no units, axes or declared bounds") {
  SECTION("units") {
    const auto model = fixed_density(3, [](const VarVector& x) {
      return -(square(x[0] * 1e7) + square(x[1] / 1e7) + square(x[2] - 1e6)) / 2;
    });
    check_share((checked_draws(model, 1.5 * std::log(kTwoPi)).col(0).array() > 1e-7).count(),
                0.1587);
  }
  SECTION("a thin ridge") {
    const auto model = fixed_density(2, [](const VarVector& x) {
      return -(square(x[0] + x[1]) + square((x[0] - x[1]) / 1e-4)) / 2;
    });
    const Eigen::MatrixXd X = checked_draws(by_hand(model), std::log(kTwoPi * 0.5e-4));
    check_share((X.col(0).array() > 0.5).count(), 0.1587);
  }
  SECTION("heavy tails") {
    const auto model = fixed_density(1, [](const VarVector& x) { return -log1p(square(x[0])); });
    const Eigen::MatrixXd X = checked_draws(model, std::log(std::numbers::pi));
    check_share((X.array().abs() > 10).count(), 4 * std::atan(0.1) / kTwoPi);
  }
  SECTION("heavy tails that the variables share") {
    const auto model =
        fixed_density(6, [](const VarVector& x) { return -4.5 * log1p(x.squaredNorm()); });
    checked_draws(model, 3 * std::log(std::numbers::pi) + std::lgamma(1.5) - std::lgamma(4.5));
  }
  SECTION("poles at 0, which is not declared") {
    const auto model =
        fixed_density(20, [](const VarVector& x) { return -(log(x) / 2 + x).sum(); });
    const Eigen::MatrixXd X = checked_draws(model, 20 * std::lgamma(0.5));
    check_share((X.col(7).array() < 0.01).count(), std::erf(0.1));
  }
  SECTION("counts") {
    const auto model = fixed_density(2, [](const VarVector& x) {
      return x[0] * std::log(0.3) + x[1] * std::log(1000) - lgamma(x[0] + 1) - lgamma(x[1] + 1);
    });
    const Eigen::MatrixXd X =
        checked_draws(model.with_support(ProductSet(2, Domain::integers(0))), 1000.3);
    check_share((X.col(0).array() == 0).count(), std::exp(-0.3));
  }
  SECTION("a sphere") {
    const auto model = fixed_density(3, [](const VarVector& x) { return 50 * x[2]; });
    const Eigen::MatrixXd X =
        checked_draws(model.with_support(Sphere(3)), 50 + std::log(kTwoPi / 50));
    check_share((X.col(2).array() < 0.98).count(), std::exp(-1));
  }
}

TEST_CASE("a model in float is sampled too") {
  const Oracle chain = ising_chain(30);
  const auto draws = sample(IsingModel<float>(30, grid_edges(1, 30)), chain.truth, 2000);
  CHECK(draws.log_partition == Approx(chain.log_partition(chain.truth)).margin(0.06));
  check_moments(chain, chain.truth, draws.points);
  const auto normal = sample(GaussianModel<float>(1), Eigen::Vector2d(3, 1), 10);
  CHECK(normal.log_partition == Approx(4.5 + std::log(kTwoPi) / 2).margin(0.06));
}

TEST_CASE("draws have the same bits at any thread count") {
  const Oracle chain = well_chain(5);
  const auto with = [&](int threads, std::uint64_t seed) {
    return sample(chain.model, chain.truth, 300,
                  {.seed = seed, .threads = threads, .tolerance = 0.05});
  };
  const Draws<double> one = with(1, 0);
  const Draws<double> three = with(3, 0);
  CHECK((one.points == three.points));
  CHECK(one.log_partition == three.log_partition);
  CHECK((one.points != with(1, 1).points));
}

TEST_CASE("a model that cannot be sampled gets an error, not a number") {
  const auto cause = [](const AnyModel<double>& model) {
    return cause_of_failure([&] { sample(model, Eigen::VectorXd::Ones(1), 100); });
  };
  CHECK(cause(fixed_density(2, [](const VarVector& x) { return -square(x[0] - x[1]); })) ==
        Cause::not_integrable);
  CHECK(cause(fixed_density(1, [](const VarVector& x) { return cos(x[0]); })) ==
        Cause::not_integrable);
  CHECK(cause(fixed_density(1, [](const VarVector& x) { return -log(x[0]) - x[0]; })) ==
        Cause::not_integrable);
  CHECK(cause(fixed_density(1, [](const VarVector& x) { return log(-1 - square(x[0])); })) ==
        Cause::no_start);

  // The state with all spins up has the weight exp(40 J), and hardly any other notices it.
  const auto needle = [](double coupling) {
    return fixed_density(
               40,
               [=](const VarVector& x) { return 40 * coupling * pow((x.sum() / 40 + 1) / 2, 30); })
        .with_support(ProductSet(40, Domain::of({-1, 1})));
  };
  CHECK(cause(needle(0.8)) == Cause::not_mixed);
  CHECK(cause(needle(0.4)) == Cause::other);  // here 2⁴⁰ other states outweigh it
}

TEST_CASE("sample refuses bad arguments, and can be cancelled") {
  const IsingModel<double> model(3);
  const Eigen::VectorXd theta = Eigen::VectorXd::Zero(6);
  CHECK_THROWS_WITH(sample(model, theta.head(5), 10), ContainsText("parameters has 5 entries"));
  CHECK_THROWS_WITH(sample(model, theta, -1), ContainsText("rows is -1"));
  CHECK_THROWS_WITH(sample(model, theta, 1, {.tolerance = 0}), ContainsText("options.tolerance"));
  CHECK(sample(model, theta, 0).log_partition == Approx(std::log(8)));
  CHECK(
      sample(model, theta, 10, {.progress = [](const Progress&) { return false; }}).points.rows() ==
      0);
}

}  // namespace
}  // namespace unnorm::test
