// Inputs on which conditional, ranking and mini-batch NCE must be right, or say why they cannot be.
#include "contrast/models.hpp"
#include "nce/known_models.hpp"
#include "unnorm/contrast.hpp"
#include "unnorm/models.hpp"
#include "unnorm/neural.hpp"

namespace unnorm::test::contrast_hard_inputs {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Points near the unit sphere in the first `curved` columns, with density ∝ exp(x₀) on it, and
/// near a paraboloid over it in any other column.
MatrixXd thin_surface(Index rows, Index d, Index curved, double width) {
  Random random(0, "surface");
  MatrixXd x(rows, d);
  VectorXd point(curved);
  for (Index i = 0; i < rows; ++i) {
    do {
      random.fill_normal(point);
      point.normalize();
    } while (random.exponential() < 1 - point[0]);
    x.row(i).head(curved) = point * (1 + width * random.normal());
    if (d > curved) x(i, curved) = x(i, 1) * x(i, 1) + width * random.normal();
  }
  return x;
}

TEST_CASE("conditional NCE finds a parameter that acts along a thin surface", "[contrast][slow]") {
  const auto [d, curved, width] =
      GENERATE(std::tuple{2, 2, 1e-4}, std::tuple{5, 5, 1e-5}, std::tuple{3, 2, 1e-3});
  CAPTURE(d);
  const auto model = model_of(d, 3, [d = d, curved = curved](auto& t, auto& x) {
    const Var radius = x.head(curved).norm();
    const Var across = d > curved ? square(x[curved] - square(x[1])) : Var(0);
    return t[2] * x[0] / radius - (square(radius - t[0]) + across) / (2 * square(t[1]));
  });
  const auto fit = fit_conditional_nce(model, thin_surface(5000, d, curved, width));
  // Maximum likelihood has a standard error near √(curved / n), and one pair a row about twice
  // that.
  CHECK(fit.parameters[2] == Approx(1).margin(8 * std::sqrt(curved / 5000.0)));
  CHECK(std::abs(fit.parameters[1]) == Approx(width).epsilon(0.06));
}

TEST_CASE("a refusal names a wild value", "[contrast]") {
  MatrixXd x = normal_draws(300, 3);
  x(123, 1) = -9999;
  const auto model = model_of(3, 6, [](auto& t, auto& u) {
    Var total = 0;
    for (Index j = 0; j < 3; ++j) total -= square((u[j] - t[j]) / t[3 + j]) / 2;
    return total;
  });
  CHECK_THROWS_WITH(fit_conditional_nce(model, x), ContainsText("row 123, column 1"));
}

TEST_CASE("paired losses refuse a pole as plain NCE does", "[contrast]") {
  const MatrixXd x = draws(1000, 1, [](Random& r) { return std::exp(r.exponential() / 1.5); });
  const auto power = model_of(1, 1, [](auto& t, auto& u) { return -t[0] * log(u[0]); });
  const auto noise = ExponentialNoise<double>::fit(x);
  const NceOptions steep{.start = VectorXd::Constant(1, 2), .lower = VectorXd::Constant(1, 1.5)};
  CHECK_THROWS_WITH(fit_ranking_nce(power, x, noise, steep), ContainsText("does not integrate"));
}

TEMPLATE_TEST_CASE("class probabilities do not depend on a feature's offset", "[contrast][slow]",
                   float, double) {
  MatrixXd x = normal_draws(2000, 3);
  VectorXd y(2000);
  Random random(0, "classes");
  for (Index i = 0; i < 2000; ++i) {
    Index best = 0;
    const VectorXd gumbel = -draws(3, 1, &Random::exponential, random.bits()).array().log();
    VectorXd(x.row(i).transpose() + gumbel).maxCoeff(&best);
    y[i] = static_cast<double>(best);
  }
  const SoftmaxModel<TestType> model(3, 3);
  const MatrixXd expected = model.probabilities(fit_ranking_nce(model, x, y).parameters, x);
  const bool wide = std::same_as<TestType, double>;
  const auto shifted = [&](double offset) {
    MatrixXd moved = x;
    moved.col(1).array() += offset;
    return model.probabilities(fit_ranking_nce(model, moved, y).parameters, moved);
  };
  // The standard error of a probability is about 0.02.
  for (const double offset : {wide ? 1e9 : 1e2, wide ? 1e10 : 1e3, wide ? 1e11 : 1e4}) {
    CAPTURE(offset);
    CHECK((shifted(offset) - expected).cwiseAbs().maxCoeff() < 0.004);
  }
  for (const double offset : {wide ? 1e13 : 1e5, wide ? 1e15 : 1e6}) {
    CAPTURE(offset);
    CHECK_THROWS_WITH(shifted(offset), ContainsText("no digits left"));
  }
}

TEST_CASE("softmax scores no rows, and refuses a row that overflows", "[contrast]") {
  const SoftmaxModel<double> model(1, 2);
  const Eigen::Vector4d theta(3, 0, -3, 0);
  CHECK(model.probabilities(theta, MatrixXd(0, 1)).rows() == 0);
  CHECK(model.probabilities(theta, Eigen::Vector2d(0, 1e300))(1, 0) == 1);
  CHECK_THROWS_WITH(model.probabilities(theta, Eigen::Vector2d(0, 1e308)), ContainsText("row 1"));
}

/// A callback that gives the rows of x in order.
auto reading(const MatrixXd& x) {
  return [&x, next = Index{0}](Index count) mutable -> MatrixXd {
    count = std::min(count, x.rows() - next);
    return x.middleRows(std::exchange(next, next + count), count);
  };
}

TEST_CASE("a callback whose rows drift is refused", "[contrast][slow]") {
  MatrixXd x = normal_draws(200'000);
  const int order = GENERATE(0, 1, 2);
  const auto by_size = [](double a, double b) { return std::abs(a) < std::abs(b); };
  if (order == 0) std::sort(x.data(), x.data() + x.size());
  if (order == 1) std::sort(x.data(), x.data() + x.size(), by_size);
  if (order == 2) x.bottomRows(120'000).array() += 1;
  CHECK_THROWS_WITH(train_nce(natural_gaussian(), reading(x)), ContainsText("not in random order"));
}

TEST_CASE("a bad value in a callback is named by its row", "[contrast][slow]") {
  MatrixXd x = gamma_sample(120'000, 0);
  x(100'000, 0) = GENERATE(std::numeric_limits<double>::quiet_NaN(), -1.0);
  const auto model = gamma_model().with_support(ProductSet(1, Domain::reals(0)));
  CHECK_THROWS_WITH(train_nce(model, reading(x), {.noise_ratio = 1}), ContainsText("row 100000,"));
}

TEST_CASE("a batch is no larger than the rows can fill", "[contrast]") {
  const MatrixXd x = normal_draws(300);
  const auto train = [&](Index size) {
    return train_nce(natural_gaussian(), x, {.max_iterations = 20, .batch_size = size}).parameters;
  };
  CHECK(train(Index{1} << 24) == train(4096));
}

TEST_CASE("AnyModel trains as the network that it holds", "[contrast]") {
  const MatrixXd x = normal_draws(500);
  const auto base = GaussianNoise<double>::fit(x);
  const NeuralEnergy<double> model(base, {.hidden = {4}});
  const TrainingOptions options{.max_iterations = 20, .weight_decay = 0.1};
  const auto erased = train_nce(AnyModel(model), x, base, options);
  CHECK(erased.summary.noise_ratio == 1);
  CHECK(erased.parameters == train_nce(model, x, base, options).parameters);
}

}  // namespace unnorm::test::contrast_hard_inputs
