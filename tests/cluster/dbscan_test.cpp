#include "unnorm/dbscan.hpp"

#include <algorithm>
#include <vector>

#include "cluster/clustered_data.hpp"
#include "support/catch.hpp"
#include "support/reference_data.hpp"

namespace unnorm::test::dbscan {

Eigen::MatrixXd all_distances(const Eigen::MatrixXd& x) {
  Eigen::MatrixXd distances(x.rows(), x.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      distances(i, j) = distances(j, i) =
          std::sqrt(static_cast<double>(squared_distance(x, i, x, j)));
    }
  }
  return distances;
}

/// The definition, by flooding from each core row in turn.
DbscanFit brute_force(const Eigen::MatrixXd& distances, double eps, Index min_points) {
  const Index n = distances.rows();
  DbscanFit fit{Eigen::VectorXi::Constant(n, -1), Eigen::ArrayX<bool>(n)};
  for (Index i = 0; i < n; ++i)
    fit.core[i] = (distances.col(i).array() <= eps).count() >= min_points;
  for (Index start = 0; start < n; ++start) {
    if (!fit.core[start] || fit.labels[start] >= 0) continue;
    for (std::vector<Index> open{start}; !open.empty();) {
      const Index i = open.back();
      open.pop_back();
      for (Index j = 0; j < n; ++j) {
        if (!fit.core[j] || fit.labels[j] >= 0 || distances(j, i) > eps) continue;
        fit.labels[j] = static_cast<int>(fit.clusters);
        open.push_back(j);
      }
    }
    ++fit.clusters;
  }
  for (Index i = 0; i < n; ++i) {
    double nearest = kInfinity<>;
    for (Index j = 0; j < n && !fit.core[i]; ++j) {
      if (!fit.core[j] || distances(j, i) > eps || distances(j, i) >= nearest) continue;
      nearest = distances(j, i);
      fit.labels[i] = fit.labels[j];
    }
  }
  return fit;
}

bool same(const DbscanFit& a, const DbscanFit& b) {
  return a.labels == b.labels && (a.core == b.core).all() && a.clusters == b.clusters;
}

TEST_CASE("DBSCAN equals brute force in 1 to 100 dimensions", "[dbscan]") {
  const Index d = GENERATE(1, 2, 3, 8, 100);
  const Eigen::MatrixXd x = rows_around(3 * normal_matrix(6, d, d), 700 + d, d);
  const Eigen::MatrixXd distances = all_distances(x);
  std::vector<double> sample(distances.data(), distances.data() + 20 * x.rows());
  std::ranges::sort(sample);
  for (const Index reached : {2, 5, 30, 100, 400}) {
    const double eps = 1.000001 * sample[20 * reached];
    for (const Index min_points : {Index{1}, Index{4}, reached}) {
      CAPTURE(d, reached, min_points);
      CHECK(same(fit_dbscan(x, eps, min_points), brute_force(distances, eps, min_points)));
    }
  }
}

TEST_CASE("DBSCAN of wide rows is exact where 16 bits are not", "[dbscan]") {
  // Whole numbers put many pairs at exactly eps, and the clusters are far apart beside their size.
  const double apart = GENERATE(0.0, 1e3, 1e7);
  const Eigen::MatrixXd x = rows_around(apart * normal_matrix(3, 60, 1), 400, 2).array().round();
  const Eigen::MatrixXd distances = all_distances(x);
  for (const double eps : {9.0, 10.0, 14.0}) {
    CAPTURE(apart, eps);
    CHECK(same(fit_dbscan(x, eps, 5), brute_force(distances, eps, 5)));
  }
}

TEST_CASE("DBSCAN equals brute force on a grid full of ties and duplicates", "[dbscan]") {
  const Eigen::MatrixXd x = (4 * normal_matrix(1000, 3, 1)).array().round();
  const Eigen::MatrixXd distances = all_distances(x);
  for (const double square : {0.25, 1.0, 2.0, 3.0, 6.0, 25.0}) {
    for (const Index min_points : {2, 5, 11}) {
      CAPTURE(square, min_points);
      const double eps = std::sqrt(square);
      const DbscanFit expected = brute_force(distances, eps, min_points);
      CHECK(same(fit_dbscan(x, eps, min_points), expected));
      CHECK(same(fit_dbscan(RowMajorMatrix<float>(x.cast<float>()), eps, min_points), expected));
    }
  }
}

TEST_CASE("DBSCAN matches the reference on Aggregation", "[dbscan]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const Eigen::MatrixXd x = read_reference("dbscan/aggregation.csv");
  const Eigen::MatrixXd expected = read_reference("dbscan/aggregation.sklearn_eps1.501_min8.csv");
  const DbscanFit fit = fit_dbscan(x, 1.501, 8);
  CHECK(fit.clusters == 7);
  CHECK(fit.core.count() == 682);
  CHECK((fit.core == (expected.col(1).array() == 1)).all());
  CHECK(((fit.labels.array() == -1) == (expected.col(0).array() == -1)).all());
  // The reference gives a border row to the first cluster that reaches it, not the nearest.
  CHECK((!fit.core || fit.labels.array() == expected.col(0).array().cast<int>()).all());
}

TEST_CASE("a border point joins no clusters together", "[dbscan]") {
  const DbscanFit fit = fit_dbscan(column_of({0, 1, 2, 3, 13, 23, 24, 25, 26}), 10, 4);
  CHECK(fit.labels.cast<double>() == column_of({0, 0, 0, 0, 0, 1, 1, 1, 1}));
  CHECK(fit.core.count() == 8);
  CHECK_FALSE(fit.core[4]);
}

TEST_CASE("eps is inclusive and a point counts itself", "[dbscan]") {
  const DbscanFit fit = fit_dbscan(column_of({0, 1, 2}), 1, 3);
  CHECK(fit.labels == Eigen::Vector3i(0, 0, 0));
  CHECK(fit.core.cast<int>().matrix() == Eigen::Vector3i(0, 1, 0));
  CHECK(fit_dbscan(column_of({0, 1, 2}), std::nextafter(1.0, 0.0), 2).clusters == 0);
}

TEST_CASE("50,000 points within eps are one cluster", "[dbscan]") {
  const Index min_points = GENERATE(5, 50'000);
  const DbscanFit fit = fit_dbscan(normal_matrix(50'000, 2, 1), 100, min_points);
  CHECK(fit.labels.isZero());
  CHECK(fit.core.all());
}

TEST_CASE("DBSCAN follows a long shuffled chain up to its one gap", "[dbscan]") {
  std::vector<double> places(20'000);
  for (int i = 0; i < 20'000; ++i) places[i] = i + (i < 12'345 ? 0 : 0.5);
  Random(1).shuffle(places);
  const Eigen::VectorXd x = Eigen::Map<Eigen::VectorXd>(places.data(), 20'000);
  const DbscanFit fit = fit_dbscan(x, 1, 2, {.threads = GENERATE(1, 7)});
  CHECK(fit.clusters == 2);
  CHECK(((fit.labels.array() == 0) == ((x.array() < 12'345) == (x[0] < 12'345))).all());
}

TEST_CASE("DBSCAN does not depend on units, offsets or idle columns", "[dbscan]") {
  const Eigen::MatrixXd x = (64 * rows_around(5 * normal_matrix(4, 2, 1), 500, 2)).array().round();
  const double eps = 25.25;
  const DbscanFit expected = fit_dbscan(x, eps, 5);
  REQUIRE(expected.clusters > 1);
  for (const double unit : {1e-300, 1e-150, 1e-8, 1e8, 1e150, 1e300}) {
    CHECK(same(fit_dbscan(x * unit, eps * unit, 5), expected));
  }
  for (const double unit : {1e-15, 1e15}) {
    CHECK(same(fit_dbscan((x * unit).cast<float>(), eps * unit, 5), expected));
  }
  CHECK(same(fit_dbscan(x.array() + 1e9, eps, 5), expected));
  CHECK(same(fit_dbscan((x.array() + 1e4).cast<float>(), eps, 5), expected));
  Eigen::MatrixXd wider(x.rows(), 5);
  wider << x, Eigen::VectorXd::Constant(x.rows(), 1e300), -x;
  CHECK(same(fit_dbscan(wider, eps * std::sqrt(2.0), 5), expected));
}

TEST_CASE("DBSCAN takes one row, and fewer rows than columns", "[dbscan]") {
  CHECK(fit_dbscan(column_of({3}), 1, 1).labels[0] == 0);
  CHECK(fit_dbscan(column_of({3}), 1, 2).labels[0] == DbscanFit::kNoise);
  CHECK(fit_dbscan(Eigen::MatrixXd::Identity(3, 9), 1.4, 1).labels == Eigen::Vector3i(0, 1, 2));
  CHECK(fit_dbscan(column_of({-1.7e308, 1.7e308, 1.7e308}), 1, 2).labels ==
        Eigen::Vector3i(-1, 0, 0));
}

TEST_CASE("DBSCAN gives the same labels on any threads and inside a parallel loop", "[dbscan]") {
  const Eigen::MatrixXd x = normal_matrix(20'000, 2, 3);
  const DbscanFit expected = fit_dbscan(x, 0.03, 6, {.threads = 1});
  REQUIRE(expected.clusters > 20);
  for (const int threads : {2, 7}) CHECK(same(fit_dbscan(x, 0.03, 6, {threads}), expected));
  std::vector<DbscanFit> fits(2);
  detail::parallel_for(2, 2, [&](Index i, int) { fits[i] = fit_dbscan(x, 0.03, 6); });
  for (const DbscanFit& fit : fits) CHECK(same(fit, expected));
}

TEST_CASE("DBSCAN refuses bad arguments by name", "[dbscan]") {
  Eigen::MatrixXd x = normal_matrix(10, 3, 1);
  for (const double eps : {0.0, -1.0, kInfinity<>, std::nan("")}) {
    CHECK_THROWS_WITH(fit_dbscan(x, eps, 3), ContainsText("fit_dbscan: eps is"));
  }
  CHECK_THROWS_WITH(fit_dbscan(x * 1e300, 1e-300, 3), ContainsText("the largest entry of X"));
  CHECK_THROWS_WITH(fit_dbscan(x, 1, 0), ContainsText("min_points is 0"));
  CHECK_THROWS_WITH(fit_dbscan(x, 1, 3, {.threads = -1}), ContainsText("options.threads"));
  CHECK_THROWS_WITH(fit_dbscan(x.topRows(0), 1, 3), ContainsText("X is empty"));
  x(7, 2) = GENERATE(std::nan(""), kInfinity<>);
  CHECK_THROWS_WITH(fit_dbscan(x, 1, 3), ContainsText("row 7, column 2"));
}

}  // namespace unnorm::test::dbscan
