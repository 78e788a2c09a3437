#include "cluster/clustered_data.hpp"
#include "support/catch.hpp"
#include "unnorm/dbscan.hpp"
#include "unnorm/neighbors.hpp"

namespace unnorm::test::nearest {

using Eigen::MatrixXd;

/// By sorting all distances in long double. Query i is row i of x if `are_own`.
Neighbors brute_force(const MatrixXd& x, const MatrixXd& queries, Index k, bool are_own) {
  Neighbors found{Eigen::MatrixXi(queries.rows(), k), MatrixXd(queries.rows(), k)};
  for (Index i = 0; i < queries.rows(); ++i) {
    std::vector<std::pair<long double, int>> all;
    for (int j = 0; j < x.rows(); ++j) {
      if (!are_own || j != i) all.emplace_back(squared_distance(queries, i, x, j), j);
    }
    std::partial_sort(all.begin(), all.begin() + k, all.end());
    for (Index j = 0; j < k; ++j) {
      found.indices(i, j) = all[j].second;
      found.distances(i, j) = static_cast<double>(std::sqrt(all[j].first));
    }
  }
  return found;
}

bool same_distances(const Neighbors& a, const Neighbors& b) {
  return ((a.distances - b.distances).array().abs() <= 1e-13 * b.distances.array()).all();
}

TEMPLATE_TEST_CASE("the exact search for neighbours equals brute force", "", float, double) {
  const Index d = GENERATE(1, 3, 9, 70);
  const double apart = GENERATE(1.0, 1e5);
  MatrixXd x = rows_around(apart * normal_matrix(4, d, 1), 500, 2);
  x(7, 0) = 1e12;
  x = x.cast<TestType>().template cast<double>();
  const MatrixXd queries = rows_around(apart * normal_matrix(5, d, 1), 70, 3);
  for (const Index k : {1, 15, 499}) {
    CAPTURE(d, apart, k);
    const Neighbors own = nearest_neighbors(x.cast<TestType>(), k);
    CHECK(own.exact);
    const Neighbors expected = brute_force(x, x, k, true);
    CHECK(same_distances(own, expected));
    if (apart == 1) CHECK(own.indices.bottomRows(490) == expected.indices.bottomRows(490));
    CHECK(same_distances(nearest_neighbors(x.cast<TestType>(), queries, k),
                         brute_force(x, queries, k, false)));
  }
}

TEST_CASE("neighbours at equal distances come in the order of their rows, at any scale") {
  const Index d = GENERATE(4, 12);
  const MatrixXd x = (3 * normal_matrix(400, d, 4)).array().round();
  const Neighbors expected = brute_force(x, x, 10, true);
  for (const double scale : {1.0, 0x1p-900, 0x1p900}) {
    const Neighbors found = nearest_neighbors(scale * x, 10);
    CHECK(found.indices == expected.indices);
    CHECK(largest_gap(found.distances / scale, expected.distances) < 1e-13);
  }
}

TEST_CASE("very many copies of a row are each other's neighbours") {
  const Index d = GENERATE(2, 20);
  const Neighbors found = nearest_neighbors(MatrixXd::Ones(30'000, d), 5);
  CHECK(found.distances.isZero(0));
  CHECK((found.indices.col(0).array() != Eigen::ArrayXi::LinSpaced(30'000, 0, 29'999)).all());
}

TEST_CASE("the cosine distance ignores the lengths of the rows") {
  const MatrixXd x = normal_matrix(200, 11, 5);
  const Neighbors expected =
      brute_force(x.rowwise().normalized(), x.rowwise().normalized(), 6, true);
  const Eigen::VectorXd lengths = (100 * normal_matrix(200, 1, 6)).array().exp();
  const Neighbors found =
      nearest_neighbors(lengths.asDiagonal() * x, 6, {.metric = Metric::cosine});
  CHECK(found.indices == expected.indices);
  CHECK(found.distances(0, 0) ==
        Approx(1 - x.row(0).normalized().dot(x.row(found.indices(0, 0)).normalized())));
}

TEST_CASE("an approximate search has the recall that it says, on any threads", "[slow]") {
  const MatrixXd x = rows_around(normal_matrix(30, 12, 7), 20'000, 8);
  const Neighbors exact = nearest_neighbors(x, 10, {.recall = 1});
  REQUIRE(exact.exact);
  for (const double wanted : {0.8, 0.99}) {
    const Neighbors found = nearest_neighbors(x, 10, {.recall = wanted});
    CHECK_FALSE(found.exact);
    const MatrixXd excess = found.distances.colwise() - exact.distances.col(9);
    const double recall = static_cast<double>((excess.array() <= 0).count()) / 200'000;
    CHECK(recall >= wanted);
    // The estimate is a mean over 512 rows.
    CHECK(std::abs(found.recall - recall) < 3 * std::sqrt((1 - recall) / 512));
    CHECK(nearest_neighbors(x, 10, {.recall = wanted, .threads = 1}).indices == found.indices);
  }
}

TEST_CASE("an approximate search keeps its recall in groups that lie far apart", "[slow]") {
  MatrixXd x = rows_around(normal_matrix(30, 12, 7), 20'000, 8);
  x.topRows(10'000).array() += 1e5;
  const Neighbors found = nearest_neighbors(x, 10);
  CHECK_FALSE(found.exact);
  CHECK(found.recall > 0.99 - 3 * 0.002);
}

TEST_CASE("the suggested eps makes core rows of the share that is asked for") {
  const MatrixXd x = normal_matrix(800, 3, 9);
  for (const double share : {0.5, 0.95}) {
    CHECK(fit_dbscan(x, suggest_eps(x, 6, share), 6).core.count() == std::lround(800 * share));
  }
  CHECK_THROWS_AS(suggest_eps(MatrixXd::Ones(50, 2), 4), FitError);
}

TEST_CASE("the search for neighbours names a bad argument") {
  MatrixXd x = normal_matrix(20, 3, 1);
  CHECK_THROWS_WITH(nearest_neighbors(x, 20), ContainsText("k is 20"));
  CHECK_THROWS_WITH(nearest_neighbors(x, x.leftCols(2), 2), ContainsText("2 columns"));
  CHECK_THROWS_WITH(nearest_neighbors(x, 1e200 * x, 2), ContainsText("overflow"));
  CHECK(nearest_neighbors(x, x.topRows(0), 2).indices.rows() == 0);
  x.row(4).setZero();
  CHECK_THROWS_WITH(nearest_neighbors(x, 2, {.metric = Metric::cosine}), ContainsText("row 4"));
}

}  // namespace unnorm::test::nearest
