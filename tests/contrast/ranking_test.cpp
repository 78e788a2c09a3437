#include "contrast/models.hpp"
#include "support/catch.hpp"
#include "support/classes.hpp"
#include "support/conformance.hpp"
#include "unnorm/contrast.hpp"
#include "unnorm/contrast/responses.hpp"

namespace unnorm::test::ranking {

TEST_CASE("SoftmaxModel conforms, and its probabilities are the textbook's") {
  const Classes data(300, 2, 4, 1, 1);
  const SoftmaxModel<double> model(2, 4);
  const Eigen::VectorXd theta = data.truth.transpose().reshaped();
  Eigen::MatrixXd rows(300, 3);
  rows << data.X, data.y;
  rows(0, 2) = 4;
  check_model_conforms(model, theta, rows);
  CHECK(largest_gap(model.probabilities(theta, data.X),
                    data.probabilities(data.truth).transpose()) < 1e-12);
}

TEST_CASE("Ranking NCE with 20 negatives nearly matches maximum likelihood on 100 classes",
          "[slow]") {
  const Classes data(8000, 6, 100, 0.8, 2);
  const SoftmaxModel<double> model(6, 100);
  const auto fit = fit_ranking_nce(model, data.X, data.y);
  CHECK(fit.summary.converged());
  CHECK(fit.summary.noise_ratio == 20);
  CHECK(data.error(model.coefficients(fit.parameters)) <
        1.2 * data.error(data.maximum_likelihood()));
}

TEST_CASE("Ranking NCE on few classes is maximum likelihood, in any units") {
  const Classes data(600, 2, GENERATE(2, 5), 1, 3);
  const SoftmaxModel<double> model(2, data.truth.rows());
  const Eigen::MatrixXd best = data.probabilities(data.maximum_likelihood()).transpose();
  const Eigen::Vector2d units = GENERATE(Eigen::Vector2d(1, 1), Eigen::Vector2d(1e-150, 1e150));
  const double offset = GENERATE(0.0, 1e9);
  const Eigen::MatrixXd X = (data.X.array() + offset).matrix() * units.asDiagonal();
  const auto fit = fit_ranking_nce(model, X, data.y);
  // At that offset ln φ keeps only seven digits, which hide the last of the descent.
  CHECK(largest_gap(model.probabilities(fit.parameters, X), best) < (offset > 0 ? 1e-2 : 5e-4));
}

TEST_CASE("Ranking NCE handles many parameters with given noise", "[slow]") {
  const Classes data(2000, 20, 30, 0.2, 4);
  const SoftmaxModel<double> model(20, 30);
  const CategoricalNoise<double> uniform(ProductSet(1, Domain::integers(0, 29)));
  const auto fit = fit_ranking_nce(model, data.X, data.y, uniform, {.noise_ratio = 10});
  CHECK(fit.summary.converged());
  CHECK(data.error(model.coefficients(fit.parameters)) <
        1.5 * data.error(data.maximum_likelihood()));
}

TEST_CASE("Ranking NCE fits continuous responses and counts, whose Z varies with x", "[slow]") {
  const Eigen::VectorXd x = normal_matrix(2000, 1, 5);
  const Eigen::VectorXd y =
      500 + 200 * x.array() + 2 * normal_matrix(2000, 1, 6).array() * (x.array() / 2).exp();
  const auto line = autodiff_model(2, 4, [](const auto& t, const auto& u) {
    return -square((u[1] - t[0] - t[1] * u[0]) / (t[2] * exp(t[3] * u[0]))) / 2;
  });
  const auto fit = fit_ranking_nce(line, x, y, {.threads = 1});
  CHECK(largest_gap(fit.parameters, Eigen::Vector4d(500, 200, 2, 0.5)) < 0.2);

  Random random(7);
  Eigen::VectorXd counts = Eigen::VectorXd::Zero(2000);
  for (Index i = 0; i < 2000; ++i) {
    for (double left = std::exp(1 + x[i] / 2); (left -= random.exponential()) > 0;) ++counts[i];
  }
  const auto poisson = autodiff_model(2, 2, [](const auto& t, const auto& u) {
    return (t[0] + t[1] * u[0]) * u[1] - lgamma(u[1] + 1);
  });
  const auto rates = fit_ranking_nce(poisson, x, counts, {.threads = 1});
  CHECK(largest_gap(rates.parameters, Eigen::Vector2d(1, 0.5)) < 0.05);
  CHECK(fit_ranking_nce(poisson, x, counts, {.threads = 3}).parameters == rates.parameters);
}

/// θ is the intercept, the slope and σ.
AutodiffModel<double> line_model() {
  return autodiff_model(2, 3, [](const auto& t, const auto& u) {
    return -square((u[1] - t[0] - t[1] * u[0]) / t[2]) / 2;
  });
}

/// Checks θ against least squares, to within so many of its standard errors. x has mean 0.
void check_line(const Eigen::VectorXd& theta, const Eigen::ArrayXd& x, const Eigen::ArrayXd& y,
                double errors) {
  const double slope = (x * y).sum() / x.square().sum();
  const double sigma = std::sqrt((y - y.mean() - slope * x).square().mean());
  const double root = std::sqrt(static_cast<double>(x.size()));
  CHECK(std::abs(theta[0] - y.mean()) < errors * sigma / root);
  CHECK(std::abs(theta[1] - slope) < errors * sigma / x.matrix().norm());
  CHECK(std::abs(std::abs(theta[2]) - sigma) < errors * sigma / root);
}

TEST_CASE("Ranking NCE matches least squares on whole numbers, and however tight the line") {
  Eigen::ArrayXd x = normal_matrix(256, 1, 10);
  x -= x.mean();
  const auto [sigma, whole] = GENERATE(std::pair(3e4, true), std::pair(5.0, true),
                                       std::pair(2.0, false), std::pair(1e-4, false));
  CAPTURE(sigma);
  Eigen::ArrayXd y = 4e5 + 6e4 * x + sigma * normal_matrix(256, 1, 11).array();
  if (whole) y = y.round();
  const auto fit = fit_ranking_nce(line_model(), x, y);
  CHECK(fit.summary.converged());
  check_line(fit.parameters, x, y, 2);
  CHECK(detail::text(fit.summary.support) == (whole ? "integers in [0, ∞)" : "(−∞, ∞)"));
}

TEST_CASE("Ranking NCE in mini-batches keeps to a tight line", "[slow]") {
  Eigen::ArrayXd x = normal_matrix(1000, 1, 12);
  x -= x.mean();
  const Eigen::ArrayXd y = 2 + 3 * x + 1e-6 * normal_matrix(1000, 1, 13).array();
  check_line(train_ranking_nce(line_model(), x, y, {.max_iterations = 300}).parameters, x, y, 2);
}

TEST_CASE("Responses keep to the values that occur only if they look like labels") {
  const auto domain = [](double first, double step, int values, int copies) {
    std::vector<double> column(static_cast<std::size_t>(values) * copies);
    for (int i = 0; i < values * copies; ++i) column[i] = first + step * (i % values);
    return detail::observed_domain(detail::Check("test"), detail::ColumnProfile(column));
  };
  CHECK(domain(100, 10, 50, 20).size() == 50);
  CHECK(domain(-1, 2, 2, 1) == Domain::of({-1, 1}));
  CHECK(domain(0, 2, 50, 1) == Domain::integers(0, 98));
  CHECK(domain(100, 10, 50, 2) == Domain::integers(0));
  CHECK(domain(-100, 10, 50, 2) == Domain::integers());
  CHECK(domain(0.5, 1, 50, 1) == Domain::reals());
}

TEST_CASE("Ranking NCE lowers the loss of a large model from its first steps", "[slow]") {
  const Classes data(256, 20, 30, 0.2, 4);
  const SoftmaxModel<double> model(20, 30);
  const auto fit =
      fit_ranking_nce(model, data.X, data.y, {.noise_ratio = 1, .max_iterations = 1, .l2 = 0.01});
  CHECK(fit.summary.loss < fit.summary.initial_loss);

  // A coefficient has the variance classes / rows by maximum likelihood, a quarter of its square.
  const Classes many(3000, 20, 30, 0.2, 4);
  const auto trained = train_ranking_nce(model, many.X, many.y, {.max_iterations = 300});
  CHECK((model.coefficients(trained.parameters) - many.truth).squaredNorm() <
        0.5 * many.truth.squaredNorm());
}

TEST_CASE("Ranking NCE fits a model without covariates") {
  const auto fit = fit_ranking_nce(gamma_model(), gamma_sample(2000, 8));
  CHECK(largest_gap(fit.parameters, Eigen::Vector2d(2, 1)) < 0.25);
}

TEST_CASE("Ranking NCE refuses what would mean nothing") {
  Classes data(500, 1, 2, 1, 9);
  const SoftmaxModel<double> model(1, 2);
  const SoftmaxModel<double> one_more(1, 3);
  CHECK_THROWS_WITH(fit_ranking_nce(one_more, data.X, data.y), ContainsText("no finite optimum"));
  CHECK_THROWS_WITH(fit_ranking_nce(one_more, data.X, data.y.array() + 1),
                    ContainsText("no finite optimum"));
  CHECK_THROWS_WITH(fit_ranking_nce(model, data.X, 0 * data.y.array() + 2),
                    ContainsText("Y is 2 at row 0, column 0"));
  CHECK_THROWS_WITH(train_ranking_nce(model, data.X, data.y.array() + 1), ContainsText("Y is 2"));
  CHECK_THROWS_WITH(fit_ranking_nce(line_model(), data.X, 2 + 3 * data.X.array()),
                    ContainsText("exact function"));
  CHECK_THROWS_WITH(fit_ranking_nce(model, data.X, data.y.head(9)), ContainsText("rows of Y"));
  CHECK_THROWS_WITH(fit_ranking_nce(model, data.X, data.y, GaussianNoise<double>::fit(data.y)),
                    ContainsText("another kind"));
  CHECK_THROWS_WITH(fit_ranking_nce(ring_model(2), data.X, 0 * data.y),
                    ContainsText("nothing to rank"));
  CHECK_THROWS_WITH(fit_ranking_nce(angle_model(), angle_sample(300, 1)),
                    ContainsText("with_support"));
  data.y = (data.X.array() > 0).cast<double>();
  CHECK_THROWS_WITH(fit_ranking_nce(model, data.X, data.y), ContainsText("no finite optimum"));
  CHECK(fit_ranking_nce(model, data.X, data.y, {.l2 = 1e-3}).summary.converged());
}

}  // namespace unnorm::test::ranking
