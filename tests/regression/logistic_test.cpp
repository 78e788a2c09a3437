#include "unnorm/logistic.hpp"

#include "support/catch.hpp"
#include "support/samples.hpp"

namespace unnorm::test::regression_logistic {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Labels drawn from the model with the intercept 0.5 and weights ±strength / √d.
VectorXd draw_labels(const MatrixXd& x, std::uint64_t seed, double strength = 1.5) {
  Random random(seed, "labels");
  VectorXd y(x.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    double logit = 0.5;
    for (Index j = 0; j < x.cols(); ++j) {
      logit += (j % 2 == 0 ? strength : -strength) * x(i, j) / std::sqrt(x.cols());
    }
    y[i] = random.uniform() < 1 / (1 + std::exp(-logit)) ? 1 : 0;
  }
  return y;
}

/// The largest entry of the gradient of the mean loss, from its definition.
double score_error(const LogisticFit& fit, const MatrixXd& x, const VectorXd& y,
                   double penalty = 0) {
  VectorXd score = penalty * fit.weights;
  double sum = 0;
  for (Index i = 0; i < x.rows(); ++i) {
    const double residual = 1 / (1 + std::exp(-fit.intercept - x.row(i).dot(fit.weights))) - y[i];
    score += residual * x.row(i).transpose();
    sum += residual;
  }
  return std::max(score.cwiseAbs().maxCoeff(), std::abs(sum)) / static_cast<double>(x.rows());
}

TEST_CASE("logistic regression solves the score equations") {
  const Index d = GENERATE(1, 5, 40);
  const double penalty = GENERATE(0.0, 30.0);
  const MatrixXd x = correlated_matrix(900, d, 1);
  const VectorXd y = draw_labels(x, 1, GENERATE(0.0, 6.0));
  const LogisticFit fit = fit_logistic(x, y, {.l2_penalty = penalty});
  CHECK(fit.summary.converged());
  CHECK(fit.summary.iterations < 30);
  CHECK(score_error(fit, x, y, penalty) < 1e-11);

  const VectorXd logits = (x * fit.weights).array() + fit.intercept;
  const Eigen::ArrayXd p = 1 / (1 + (-logits.array()).exp());
  CHECK(largest_gap(fit.log_odds(x), logits) < 1e-13);
  CHECK(largest_gap(fit.probabilities(x), p) < 1e-14);
  CHECK(fit.predict(x) == (p > 0.5).cast<int>().matrix());
  const double loss = -(y.array() * p + (1 - y.array()) * (1 - p)).log().sum();
  CHECK(fit.summary.loss * 900 == Approx(loss + penalty * fit.weights.squaredNorm() / 2));
}

TEST_CASE("logistic regression with a penalty takes far more columns than rows") {
  const MatrixXd x = normal_matrix(40, GENERATE(90, 1100), 2);
  const VectorXd y = draw_labels(x, 2);
  const LogisticFit fit = fit_logistic(x, y, {.l2_penalty = 1});
  CHECK(fit.summary.converged());
  CHECK(score_error(fit, x, y, 1) < 1e-6);
}

TEST_CASE("logistic regression finds a slope of 2e8 ln 3") {
  VectorXd x(8);
  Eigen::VectorXi y(8);
  x << 0, 0, 0, 0, 1e-8, 1e-8, 1e-8, 1e-8;
  y << 1, 0, 0, 0, 1, 1, 1, 0;
  const LogisticFit fit = fit_logistic(x, y);
  CHECK(fit.intercept == Approx(-std::log(3)).epsilon(1e-11));
  CHECK(fit.weights[0] == Approx(2e8 * std::log(3)).epsilon(1e-11));
  CHECK(fit_logistic(x, y.array() == 1).weights == fit.weights);
  CHECK(fit_logistic(x, y.cast<float>().transpose()).weights == fit.weights);
}

TEMPLATE_TEST_CASE("logistic regression follows a shift or a scale of the data", "", float,
                   double) {
  constexpr bool kFloat = sizeof(TestType) == 4;
  // Multiples of 2⁻⁸ lose nothing to the shift.
  const MatrixXd x = (correlated_matrix(300, 3, 3).array() * 256).round() / 256;
  const VectorXd y = draw_labels(x, 3);
  const LogisticFit expected = fit_logistic(x, y);
  const double huge = kFloat ? 1e15 : 1e150;
  for (const double scale : {1.0, 1e8, 1e-8, huge, 1 / huge}) {
    const double shift = scale == 1 ? (kFloat ? 1e4 : 1e9) : 0;
    const RowMajorMatrix<TestType> moved = (x.array() * scale + shift).cast<TestType>();
    const LogisticFit fit = fit_logistic(moved, y);
    CHECK(largest_gap(fit.weights * scale, expected.weights) < (kFloat ? 1e-6 : 1e-10));
    CHECK(largest_gap(fit.probabilities(moved), expected.probabilities(x)) < 1e-6);
    CHECK(fit_logistic(moved, y, {.l2_penalty = 1}).summary.converged());
  }
}

TEST_CASE("separated classes have no finite optimum, unless there is a penalty") {
  const Eigen::Vector4d x(-2, -1, 1, 2);
  const Eigen::Vector4i y(0, 0, 1, 1);
  CHECK_THROWS_AS(fit_logistic(x, y), FitError);
  CHECK_THROWS_WITH(fit_logistic(x, y), ContainsText("no finite optimum") &&
                                            ContainsText("column 0") && ContainsText("l2_penalty"));
  CHECK_THROWS_AS(fit_logistic(Eigen::Vector4d(-1, 0, 0, 1), y), FitError);
  const double penalty = GENERATE(1.0, 1e-12);
  const LogisticFit fit = fit_logistic(x, y, {.l2_penalty = penalty});
  const double w = fit.weights[0];
  CHECK(2 / (1 + std::exp(w)) + 4 / (1 + std::exp(2 * w)) == Approx(penalty * w));

  const MatrixXd wide = normal_matrix(20, 30, 4);
  CHECK_THROWS_AS(fit_logistic(wide, draw_labels(wide, 4)), FitError);
  const MatrixXd tall = normal_matrix(3000, 4, 4);
  CHECK_THROWS_WITH(fit_logistic(tall, tall.rowwise().sum().array() > 0),
                    ContainsText("hyperplane"));
}

/// Whether a line has the ones on one side and the zeros on the other, and not all points on
/// itself. If any line does, one through two of the points does.
bool separable(const MatrixXd& x, const VectorXd& y) {
  for (Index a = 0; a < x.rows(); ++a) {
    for (Index b = 0; b < x.rows(); ++b) {
      const Eigen::ArrayXd sides = ((x.col(0).array() - x(a, 0)) * (x(b, 1) - x(a, 1)) -
                                    (x.col(1).array() - x(a, 1)) * (x(b, 0) - x(a, 0))) *
                                   (2 * y.array() - 1);
      if (sides.minCoeff() >= 0 && sides.maxCoeff() > 0) return true;
    }
  }
  return false;
}

TEST_CASE("logistic regression fails just where a search of all lines finds a separation") {
  int separated = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    // On a small grid, many points lie on the separating line itself.
    MatrixXd x = normal_matrix(14, 2, seed).array().round();
    x.topRows(3) << 0, 0, 1, 0, 0, 1;
    const VectorXd y = draw_labels(x, seed, 3);
    INFO("seed " << seed);
    if (separable(x, y)) {
      ++separated;
      CHECK_THROWS_AS(fit_logistic(x, y), FitError);
    } else {
      CHECK(score_error(fit_logistic(x, y), x, y) < 1e-8);
    }
  }
  CHECK(separated > 100);
  CHECK(separated < 300);
}

TEST_CASE("one separated row among thousands is found, in any direction") {
  MatrixXd x = normal_matrix(4000, 3, 5);
  VectorXd y = draw_labels(x, 5);
  x.col(2) = x.col(0) + x.col(1);
  x(77, 2) += 1;
  CHECK_THROWS_WITH(fit_logistic(x, y), ContainsText("rows that lie on it"));
  x(78, 2) += 1;
  y[78] = 1 - y[77];
  CHECK(score_error(fit_logistic(x, y), x, y) < 1e-11);
}

TEST_CASE("a huge outlier on the right side is not taken for separation, and changes nothing") {
  MatrixXd x = normal_matrix(500, 2, 6);
  VectorXd y = draw_labels(x, 6);
  const LogisticFit expected = fit_logistic(x.bottomRows(499), y.tail(499));
  const double size = GENERATE(1e3, 1e6, 1e9, 1e12, 1e20, 1e37);
  x.row(0) << size, GENERATE(0, -1) * size;
  y[0] = 1;
  INFO(x.row(0));
  CHECK(largest_gap(fit_logistic(x, y).weights, expected.weights) < 1e-8);
  CHECK(largest_gap(fit_logistic(x, y, {.l2_penalty = 1e-9}).weights, expected.weights) < 1e-8);
}

TEST_CASE("a huge outlier on the wrong side takes the weight of its column to zero") {
  MatrixXd x = normal_matrix(500, 2, 6);
  VectorXd y = draw_labels(x, 6);
  x(0, 0) = GENERATE(1e9, 1e15, 1e37);
  y[0] = 0;
  const LogisticFit fit = fit_logistic(x, y);
  CHECK(std::abs(fit.weights[0]) < 1e-7);
  CHECK(fit.weights[1] == Approx(fit_logistic(x.col(1).tail(499), y.tail(499)).weights[0]));
}

TEMPLATE_TEST_CASE("constant and dependent columns change no probability", "", float, double) {
  Matrix<TestType> x = normal_matrix(400, 5, 7).cast<TestType>();
  const VectorXd y = draw_labels(x.template cast<double>(), 7);
  x.col(2) = x.col(0) + x.col(1);
  x.col(3).setConstant(TestType(0.1));
  x.col(4) = x.col(0);
  const LogisticFit fit = fit_logistic(x, y);
  const LogisticFit plain = fit_logistic(x.leftCols(2), y);
  CHECK(fit.redundant_columns.size() == 3);
  CHECK(fit.weights.tail(2).isZero(0));
  CHECK(largest_gap(fit.probabilities(x), plain.probabilities(x.leftCols(2))) < 1e-6);
  CHECK(fit_logistic(x.col(3), y).intercept == Approx(std::log(y.mean() / (1 - y.mean()))));
  const LogisticFit penalized = fit_logistic(x, y, {.l2_penalty = 1});
  CHECK(penalized.weights[0] == Approx(penalized.weights[4]));
}

TEST_CASE("in logistic regression a weight of zero is absence, and a whole one repetition") {
  MatrixXd x = normal_matrix(60, 2, 8);
  const VectorXd y = draw_labels(x, 8);
  x(0, 0) = 1e200;
  VectorXd weights(60);
  std::vector<Index> repeated;
  for (Index i = 0; i < 60; ++i) {
    weights[i] = static_cast<double>(i % 3);
    repeated.insert(repeated.end(), i % 3, i);
  }
  const double penalty = GENERATE(0.0, 2.0);
  const LogisticFit fit = fit_logistic(x, y, {.l2_penalty = penalty, .sample_weights = weights});
  const LogisticFit expected =
      fit_logistic(DataView(x).gather<double>(repeated), DataView(y).gather<double>(repeated),
                   {.l2_penalty = penalty});
  CHECK(largest_gap(fit.weights, expected.weights) < 1e-10);
  CHECK_THROWS_AS(fit_logistic(Eigen::Vector3d(0, 1, 2), Eigen::Vector3i(0, 1, 0),
                               {.sample_weights = Eigen::Vector3d(1, 1, 0)}),
                  FitError);
}

TEST_CASE("logistic regression gives the same bits at any thread count, and in the caller's loop") {
  const MatrixXd x = normal_matrix(5000, 3, 9);
  const VectorXd y = draw_labels(x, 9);
  const VectorXd serial = fit_logistic(x, y, {.threads = 1}).weights;
  CHECK(fit_logistic(x, y, {.threads = 7}).weights == serial);
  VectorXd nested[2];
  detail::parallel_for(2, 2, [&](Index i, int) { nested[i] = fit_logistic(x, y).weights; });
  CHECK(nested[0] == serial);
  CHECK(nested[1] == serial);
}

TEST_CASE("logistic regression can run out, be cancelled, or pass on an exception") {
  const MatrixXd x = normal_matrix(200, 3, 10);
  const VectorXd y = draw_labels(x, 10);
  CHECK(fit_logistic(x, y, {.max_iterations = 1}).summary.status == Status::iteration_limit);
  const auto cancel = [](const Progress&) { return false; };
  CHECK(fit_logistic(x, y, {.progress = cancel}).summary.status == Status::cancelled);
  const auto raise = [](const Progress&) -> bool { throw std::logic_error("mine"); };
  CHECK_THROWS_WITH(fit_logistic(x, y, {.progress = raise}), "mine");
}

TEST_CASE("logistic regression names bad input") {
  MatrixXd x = normal_matrix(4, 2, 11);
  const Eigen::Vector4i y(0, 1, 0, 1);
  CHECK_THROWS_WITH(fit_logistic(x.topRows(0), y.head(0)), ContainsText("empty"));
  CHECK_THROWS_WITH(fit_logistic(x.topRows(1), y.head(1)), ContainsText("both classes"));
  CHECK_THROWS_WITH(fit_logistic(x, y.head(3)), ContainsText("y has 3 entries"));
  CHECK_THROWS_WITH(fit_logistic(x, Eigen::Vector4i(1, 1, -1, 1)), ContainsText("-1 at row 2"));
  CHECK_THROWS_WITH(fit_logistic(x, y, {.l2_penalty = -1}), ContainsText("l2_penalty"));
  CHECK_THROWS_WITH(fit_logistic(x, y, {.sample_weights = -VectorXd::Ones(4)}),
                    ContainsText("sample_weights"));
  const LogisticFit fit{.weights = Eigen::Vector2d(1e300, 1)};
  CHECK_THROWS_WITH(fit.predict(x.col(0)), ContainsText("must have 2"));
  CHECK_THROWS_WITH(fit.probabilities(x * 1e20), ContainsText("overflow"));
  x(3, 1) = GENERATE(HUGE_VAL, std::nan(""));
  CHECK_THROWS_WITH(fit_logistic(x, y), ContainsText("row 3, column 1"));
}

TEST_CASE("logistic regression scores huge rows, and none") {
  const LogisticFit fit{.intercept = 0, .weights = Eigen::Vector2d(2, -2)};
  const Eigen::MatrixXd rows{{1, 1}, {1e300, 0}, {0, 1e300}};
  CHECK(fit.probabilities(rows) == Eigen::Vector3d(0.5, 1, 0));
  CHECK_THROWS_WITH(fit.probabilities(Eigen::MatrixXd{{1, 1}, {1e308, -1e308}}),
                    ContainsText("row 1"));
  CHECK(fit.probabilities(rows.topRows(0)).size() == 0);
  CHECK(fit.predict(rows.topRows(0)).size() == 0);
}

}  // namespace unnorm::test::regression_logistic
