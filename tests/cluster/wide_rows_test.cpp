#include "cluster/clustered_data.hpp"
#include "support/catch.hpp"
#include "unnorm/cluster/rounded.hpp"
#include "unnorm/kmeans.hpp"

namespace unnorm::test::wide_rows {

TEST_CASE("the interval of a rounded distance holds the true one", "[kmeans]") {
  const Index d = GENERATE(48, 131);
  const double spread = GENERATE(0.0, 1e-6, 1e-2, 1.0);
  Eigen::MatrixXd x = (spread * normal_matrix(37, d, 1)).rowwise() + normal_matrix(1, d, 2).row(0);
  x.row(3) *= 1e12;
  x.row(4) *= 1e-30;
  x.row(5) *= 1e30;
  x.row(6).setZero();
  detail::RoundedRows rows(x.rows(), d);
  for (Index i = 0; i < x.rows(); ++i) rows.set(i, x.row(i).transpose());
  detail::RoundedTiles tiles(x.rows(), rows);
  std::vector<Index> all;
  for (Index i = 0; i < x.rows(); ++i) tiles.set(all.emplace_back(i), rows, i);
  Eigen::MatrixXf squares;
  tiles.measure(rows, all, 0, tiles.tiles(), squares);
  Index outside = 0;
  for (const Index i : all) {
    for (const Index j : all) {
      const long double exact = std::sqrt(squared_distance(x, i, x, j));
      for (const float square : {squares(j, i), rows.square(i, rows, j)}) {
        outside += rows.rounding(i).lower(square, rows.rounding(j).slack) > exact;
        outside += rows.rounding(i).upper(square, rows.rounding(j)) < exact;
      }
    }
  }
  CHECK(outside == 0);
  // Each of d entries is off by at most half of 1/30000 of the length.
  CHECK(rows.rounding(0).slack < x.row(0).norm() * std::sqrt(d) / 60000);
}

TEMPLATE_TEST_CASE("Lloyd steps on wide rows equal the textbook's", "[kmeans]", float, double) {
  const double apart = GENERATE(0.5, 1e4);
  const Index k = GENERATE(43, 400);  // the groups of the second have two tiles
  Eigen::MatrixXd data = rows_around(apart * normal_matrix(7, 49, 1), 1100, 2);
  data(0, 5) = 1e9;
  const Matrix<TestType>& x = data.cast<TestType>();
  data = x.template cast<double>();
  const Textbook expected = textbook_lloyd<TestType>(data, data.topRows(k), 6);
  const auto fit =
      fit_kmeans(x, k, {.max_iterations = 6, .tolerance = 0, .initial_centers = data.topRows(k)});
  CHECK(fit.labels == expected.labels);
  CHECK(fit.inertia == Approx(expected.inertia).epsilon(1e-7));
  CHECK(fit.predict(x) == fit.labels);
  CHECK(fit.predict(x.topRows(3)) == fit.labels.head(3));
}

TEST_CASE("k-means finds many separate wide clusters, alike on any threads", "[kmeans]") {
  const Index k = 60;
  const Eigen::MatrixXf x = rows_around(3 * normal_matrix(k, 64, 3), 1800, 4).cast<float>();
  const auto fit = fit_kmeans(x, k, {.threads = 1});
  // With the true clusters the inertia is χ² with (n − k) d degrees, and one merger adds 15%.
  CHECK(fit.inertia == Approx((1800 - k) * 64).epsilon(0.02));
  CHECK(fit_kmeans(x, k, {.threads = 3}).centers == fit.centers);
  const auto quick = fit_kmeans(x, k, {.quick = true});
  CHECK(quick.summary.rounds == 0);
  CHECK(quick.labels == quick.predict(x));
}

TEST_CASE("wide rows that repeat give each distinct row a centre", "[kmeans]") {
  const Eigen::MatrixXd x = (normal_matrix(30, 80, 5).array() + 1e6).replicate(20, 1);
  const auto fit = fit_kmeans(x, 40);
  CHECK(fit.summary.distinct_centers == 30);
  CHECK(fit.inertia == 0);
}

TEMPLATE_TEST_CASE("distances of wide rows keep their digits beside a centre", "[kmeans]", float,
                   double) {
  const Eigen::MatrixXd centers = (1e3 * normal_matrix(5, 70, 6)).cast<float>().cast<double>();
  Eigen::MatrixXd x = rows_around(centers, 300, 7).cast<float>().cast<double>();
  x.row(1) = centers.row(2);
  const KMeansFit<TestType> fit{centers.cast<TestType>(), {}, 0, {}};
  for (const Index rows : {2, 300}) {
    const Matrix<TestType> found = fit.distances(x.topRows(rows));
    Index wrong = 0;
    for (Index i = 0; i < found.size(); ++i) {
      const long double exact = std::sqrt(squared_distance(x, i % rows, centers, i / rows));
      wrong += std::abs(found(i) - exact) > (sizeof(TestType) == 4 ? 1e-7 : 1e-13) * exact;
    }
    CHECK(wrong == 0);
  }
}

}  // namespace unnorm::test::wide_rows
