#include "cluster/clustered_data.hpp"
#include "support/catch.hpp"
#include "unnorm/cluster/screen.hpp"
#include "unnorm/kmeans.hpp"

namespace unnorm::test::lloyd {

/// Twelve steps from the first k rows must give the textbook's labels, centres and inertia.
template <class Scalar>
void check_against_textbook(const Eigen::MatrixXd& data, Index k) {
  const Matrix<Scalar>& x = data.cast<Scalar>();
  const Eigen::MatrixXd& rounded = x.template cast<double>();
  const KMeansOptions options{
      .max_iterations = 12, .tolerance = 0, .initial_centers = rounded.topRows(k)};
  const Textbook expected = textbook_lloyd<Scalar>(rounded, options.initial_centers, 12);
  const auto fit = fit_kmeans(x, k, options);
  CHECK((fit.labels.array() != expected.labels.array()).count() == 0);
  CHECK(fit.inertia == Approx(expected.inertia).epsilon(1e-7));
  const Eigen::ArrayXXd error = fit.centers.template cast<double>() - expected.centers;
  const double ulps = 4 * std::numeric_limits<Scalar>::epsilon();
  CHECK((error.abs() <= ulps * expected.centers.array().abs() + 1e-12).all());
  CHECK(fit.predict(x) == fit.labels);
  CHECK(fit_kmeans(RowMajorMatrix<Scalar>(x), k, options).centers == fit.centers);
}

TEMPLATE_TEST_CASE("Lloyd steps equal the textbook's on overlapping clusters", "[kmeans]", float,
                   double) {
  const Index d = GENERATE(1, 2, 5, 33);
  const Index k = GENERATE(1, 2, 7, 41);
  CAPTURE(d, k);
  check_against_textbook<TestType>(rows_around(normal_matrix(9, d, 1), 1100 + k, 2), k);
}

TEMPLATE_TEST_CASE("Lloyd steps equal the textbook's on far-apart tight clusters", "[kmeans]",
                   float, double) {
  const double apart = GENERATE(1e1, 1e2, 1e3, 1e5) * (sizeof(TestType) == 8 ? 30 : 1);
  const Index d = GENERATE(2, 20);
  CAPTURE(apart, d);
  check_against_textbook<TestType>(rows_around(apart * normal_matrix(3, d, 3), 1500, 4), 12);
}

TEMPLATE_TEST_CASE("Lloyd steps equal the textbook's at a large offset and beside an outlier",
                   "[kmeans]", float, double) {
  Eigen::MatrixXd x = normal_matrix(2000, 3, 5);
  check_against_textbook<TestType>(x.array() + (sizeof(TestType) == 8 ? 1e9 : 1e4), 10);
  x(1500, 1) = 1e7;
  x.row(0) = x.row(1500);
  check_against_textbook<TestType>(x, 10);
}

TEMPLATE_TEST_CASE("Lloyd steps equal the textbook's with many columns and centres", "[kmeans]",
                   float, double) {
  const double apart = GENERATE(0.0, 1.0, 300.0);
  CAPTURE(apart);
  check_against_textbook<TestType>(rows_around(apart * normal_matrix(5, 65, 6), 700, 7), 37);
}

TEST_CASE("no screen claims a larger margin than a row has", "[kmeans]") {
  const Index d = GENERATE(1, 3, 16, 201);
  const double apart = GENERATE(0.0, 3.0, 1e3);
  const auto precision = GENERATE(detail::Precision::int16, detail::Precision::float32);
  const Eigen::MatrixXd x = rows_around(apart * normal_matrix(3, d, 8), 64 + 13, 9);
  const detail::Points<double> points(x, {}, 1);
  const Eigen::MatrixXd centers = x.bottomRows(13);
  detail::Screen screen;
  screen.set(points.to_centers(centers), points.middle(), precision);
  detail::ScreenPanel panel(d);
  panel.x.leftCols(d) =
      ((x.topRows(64) * points.scale()).rowwise() - points.middle().transpose()).cast<float>();
  screen.run(panel, precision);
  Index overstated = 0;
  for (Index i = 0; i < 64; ++i) {
    const long double own = std::sqrt(squared_distance(x, i, centers, panel.label[i]));
    for (Index c = 0; c < 13; ++c) {
      const long double margin = std::sqrt(squared_distance(x, i, centers, c)) - own;
      if (c != panel.label[i] && panel.margin[i] > margin * points.scale()) ++overstated;
    }
  }
  CAPTURE(d, apart, precision);
  CHECK(overstated == 0);
  if (apart == 0) CHECK((panel.margin > 0).count() > 48);
}

TEST_CASE("a row halfway between centres goes to the first", "[kmeans]") {
  const KMeansFit<double> fit{column_of({4, 0, 2, 2}), {}, 0, {}};
  CHECK(fit.predict(column_of({1, 3, 2})) == Eigen::Vector3i(1, 0, 2));
}

TEST_CASE("predict separates centres that float cannot tell apart", "[kmeans]") {
  const KMeansFit<double> fit{column_of({-1, 1, 1 + 2e-13}), {}, 0, {}};
  CHECK(fit.predict(column_of({1 + 0.9e-13, 1 + 1.1e-13, -1e-13})) == Eigen::Vector3i(1, 2, 0));
}

}  // namespace unnorm::test::lloyd
