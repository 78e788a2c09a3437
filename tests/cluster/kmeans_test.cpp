#include "unnorm/kmeans.hpp"

#include <sstream>
#include <stdexcept>
#include <vector>

#include "cluster/clustered_data.hpp"
#include "support/catch.hpp"

namespace unnorm::test::kmeans {

Eigen::MatrixXd blobs() {
  return rows_around(8 * normal_matrix(6, 3, 1), 1200, 2);
}

/// The centres of a one-dimensional fit in rising order.
Eigen::VectorXd sorted(Eigen::VectorXd centers) {
  std::sort(centers.begin(), centers.end());
  return centers;
}

/// Whether the labels differ at most by their names.
bool same_partition(const Eigen::VectorXi& a, const Eigen::VectorXi& b) {
  Eigen::ArrayXXi pairs = Eigen::ArrayXXi::Zero(a.maxCoeff() + 1, b.maxCoeff() + 1);
  for (Index i = 0; i < a.size(); ++i) pairs(a[i], b[i]) = 1;
  return pairs.rows() == pairs.cols() && pairs.sum() == pairs.rows();
}

TEST_CASE("k-means with too few distinct rows ends at once and counts its centres", "[kmeans]") {
  const auto fit = fit_kmeans(column_of({1, 1, 2, 2, 7}), 4);
  CHECK(fit.inertia == 0);
  CHECK(fit.summary.converged());
  CHECK(fit.summary.iterations == 1);
  CHECK(fit.summary.distinct_centers == 3);
  CHECK(fit.predict(column_of({1, 1, 2, 2, 7})) == fit.labels);

  const auto equal = fit_kmeans(Eigen::MatrixXd::Constant(5, 2, 0.1), 2);
  CHECK(equal.inertia == 0);
  CHECK(equal.centers == Eigen::MatrixXd::Constant(2, 2, 0.1));
  std::ostringstream text;
  text << equal.summary;
  CHECK_THAT(text.str(), ContainsText("distinct centres  1"));
}

TEST_CASE("k-means repairs empty clusters", "[kmeans]") {
  const Eigen::MatrixXd x = column_of({0, 1, 10, 11});
  const double distant = GENERATE(999.0, 1e30, -1.7e308);
  const auto fit = fit_kmeans(x, 3, {.initial_centers = column_of({0, 10, distant})});
  CHECK(fit.centers.cwiseAbs().maxCoeff() <= 11);
  CHECK(fit.inertia == 0.5);
  const auto repeated =
      fit_kmeans(x, 4, {.initial_centers = column_of({distant, distant, distant, distant})});
  CHECK(sorted(repeated.centers) == x);
}

TEST_CASE("zero weight is absence", "[kmeans]") {
  const auto fit = fit_kmeans(column_of({0, 10, 1000}), 2, {.weights = column_of({1, 1, 0})});
  CHECK(sorted(fit.centers) == column_of({0, 10}));
  CHECK(fit.labels[2] == fit.labels[1]);

  Eigen::MatrixXd x = blobs();
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(x.rows());
  weights.head(100).setZero();
  x(0, 0) = 1e300;
  const auto weighted = fit_kmeans(x, 9, {.weights = weights});
  const auto without = fit_kmeans(x.bottomRows(1100), 9);
  CHECK(weighted.centers == without.centers);
  CHECK(weighted.labels.tail(1100) == without.labels);
  CHECK(weighted.labels.segment(1, 99) == without.predict(x.middleRows(1, 99)));
}

TEST_CASE("integer weight is repetition, in any unit", "[kmeans]") {
  const Eigen::MatrixXd x = blobs();
  Eigen::VectorXd weights(x.rows());
  std::vector<Index> repeated;
  for (Index i = 0; i < x.rows(); ++i) {
    weights[i] = static_cast<double>(i % 5);
    repeated.insert(repeated.end(), i % 5, i);
  }
  const Eigen::MatrixXd copies = DataView(x).gather<double>(repeated);
  const double unit = GENERATE(1.0, 1e-200, 1e200);
  const auto expected = fit_kmeans(copies, 9, {.initial_centers = x.topRows(9)});
  const auto fit = fit_kmeans(x, 9, {.initial_centers = x.topRows(9), .weights = unit * weights});
  CHECK(fit.centers.isApprox(expected.centers, 1e-12));
  CHECK(fit.inertia / unit == Approx(expected.inertia).epsilon(1e-12));
  CHECK(fit_kmeans(x, 6, {.weights = unit * weights}).inertia / unit ==
        Approx(fit_kmeans(copies, 6).inertia).epsilon(1e-9));
}

TEST_CASE("a light row can fill an empty cluster", "[kmeans]") {
  const double light = GENERATE(0.5, 1e-30);
  const KMeansOptions options{.initial_centers = column_of({0, 500}),
                              .weights = column_of({3, light})};
  CHECK(fit_kmeans(column_of({0, 6}), 2, options).centers == column_of({0, 6}));
}

TEST_CASE("k-means gives the same bits on any threads and inside a parallel loop", "[kmeans]") {
  const Eigen::MatrixXd square{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const bool large = GENERATE(false, true);
  const Eigen::MatrixXd x = large ? rows_around(5 * normal_matrix(5, 6, 1), 13'000, 1) : square;
  const Index k = large ? 5 : 2;
  std::vector<KMeansFit<double>> fits(2);
  detail::parallel_for(2, 2, [&](Index i, int) { fits[i] = fit_kmeans(x, k); });
  for (const int threads : {1, 2, 7}) fits.push_back(fit_kmeans(x, k, {.threads = threads}));
  for (const auto& fit : fits) {
    CHECK(fit.centers == fits[0].centers);
    CHECK(fit.labels == fits[0].labels);
    CHECK(fit.inertia == fits[0].inertia);
  }
}

TEST_CASE("k-means finds two pairs at any magnitude", "[kmeans]") {
  const double unit = GENERATE(1e-310, 1e-200, 1e200, 1e307);
  const auto fit = fit_kmeans(unit * column_of({1, 2, 8, 9}), 2);
  CHECK(same_partition(fit.labels, Eigen::Vector4i(0, 0, 1, 1)));
  CHECK((sorted(fit.centers).array() / unit).isApprox(Eigen::Array2d(1.5, 8.5)));
  CHECK(fit.inertia == unit * unit);
}

TEMPLATE_TEST_CASE("k-means gives a fill value a cluster of its own", "[kmeans]", float, double) {
  const Matrix<TestType> x = column_of({1, 2, 8, 9, 3.4e38}).cast<TestType>();
  const auto fit = fit_kmeans(x, 3);
  CHECK(fit.inertia == 1);
  CHECK(fit.predict(x) == fit.labels);
}

TEST_CASE("k-means says so if squares cannot span the range of the data", "[kmeans]") {
  CHECK_THROWS_WITH(fit_kmeans(column_of({1, 2, 8, 9, 1e300}), 3), ContainsText("range of X"));
}

TEST_CASE("k-means finds two pairs at a large offset", "[kmeans]") {
  const Eigen::MatrixXd x = column_of({0, 1, 10, 11}).array() + 1e10;
  const auto fit = fit_kmeans(x, 2);
  CHECK(sorted(fit.centers) == column_of({1e10 + 0.5, 1e10 + 10.5}));
  CHECK(fit.predict(x) == fit.labels);
  CHECK(fit.inertia == 1);
}

TEMPLATE_TEST_CASE("k-means does not depend on units, offsets or idle columns", "[kmeans]", float,
                   double) {
  constexpr bool kFloat = sizeof(TestType) == 4;
  const Eigen::MatrixXd x = blobs();
  const auto expected = fit_kmeans(x, 6);
  const auto check = [&](const Eigen::MatrixXd& changed, double unit) {
    const Matrix<TestType>& data = changed.cast<TestType>();
    const auto fit = fit_kmeans(data, 6);
    CHECK(same_partition(fit.labels, expected.labels));
    CHECK(fit.inertia / unit / unit == Approx(expected.inertia).epsilon(kFloat ? 1e-4 : 1e-7));
    CHECK(fit.predict(data) == fit.labels);
  };
  for (const double unit : {1e8, kFloat ? 1e15 : 1e150}) {
    check(x * unit, unit);
    check(x / unit, 1 / unit);
  }
  check(x.array() + (kFloat ? 1e4 : 1e9), 1);
  Eigen::MatrixXd wider(x.rows(), 7);
  wider << x, -x, Eigen::VectorXd::Constant(x.rows(), kFloat ? 1e20 : 1e100);
  check(wider, std::sqrt(2.0));
}

TEST_CASE("k-means takes one row, k rows, and fewer rows than columns", "[kmeans]") {
  const Eigen::MatrixXd x = normal_matrix(4, 50, 1);
  CHECK(fit_kmeans(x.topRows(1), 1).centers == x.topRows(1));
  CHECK(fit_kmeans(x, 1).centers.isApprox(x.colwise().mean()));
  const auto fit = fit_kmeans(x, 4);
  for (Index i = 0; i < 4; ++i) CHECK(fit.centers.row(fit.labels[i]) == x.row(i));
}

TEST_CASE("distances to the centres are Euclidean", "[kmeans]") {
  const double unit = GENERATE(1.0, 1e200);
  const Eigen::MatrixXd x = blobs().array() + 1e6;
  const auto fit = fit_kmeans(x * unit, 5);
  const Eigen::MatrixXd distances = fit.distances(x.topRows(70) * unit) / unit;
  REQUIRE(distances.cols() == 5);
  for (Index i = 0; i < 70; ++i) {
    for (Index c = 0; c < 5; ++c) {
      CHECK(distances(i, c) == Approx((x.row(i) - fit.centers.row(c) / unit).norm()).epsilon(1e-8));
    }
  }
}

TEST_CASE("a k-means fit that stops early is still consistent", "[kmeans]") {
  const Eigen::MatrixXd x = normal_matrix(2000, 2, 1);
  KMeansOptions options;
  double last_loss = kInfinity<>;
  const std::string_view last_stage = GENERATE("Lloyd", "breathing", "none");
  options.max_iterations = last_stage == "none" ? 1 : 1000;
  options.progress = [&](const Progress& progress) {
    CHECK(progress.loss <= last_loss);
    last_loss = progress.loss;
    return progress.stage != last_stage;
  };
  const auto fit = fit_kmeans(x, 20, options);
  CHECK(fit.summary.status == (last_stage == "none" ? Status::iteration_limit : Status::cancelled));
  const Textbook expected = textbook_lloyd(x, fit.centers, 0);
  CHECK(fit.labels == expected.labels);
  CHECK(fit.inertia == Approx(expected.inertia).epsilon(1e-12));
  CHECK(fit.inertia == last_loss);
}

TEST_CASE("an exception from the callback of k-means reaches the caller", "[kmeans]") {
  const auto fail = [](const Progress&) -> bool { throw std::logic_error("mine"); };
  CHECK_THROWS_WITH(fit_kmeans(blobs(), 3, {.progress = fail}), "mine");
}

TEST_CASE("k-means refuses bad arguments by name", "[kmeans]") {
  Eigen::MatrixXd x = normal_matrix(3, 2, 1);
  const auto refused = [&](const KMeansOptions& options, const std::string& words) {
    CHECK_THROWS_WITH(fit_kmeans(x, 2, options), ContainsText("fit_kmeans: " + words));
  };
  CHECK_THROWS_WITH(fit_kmeans(x, 0), ContainsText("k is 0"));
  CHECK_THROWS_WITH(fit_kmeans(x, 4), ContainsText("k is 4") && ContainsText("rows, 3"));
  CHECK_THROWS_WITH(fit_kmeans(x.topRows(0), 1), ContainsText("X is empty"));
  refused({.threads = -1}, "options.threads is -1");
  refused({.max_iterations = 0}, "options.max_iterations is 0");
  refused({.tolerance = std::nan("")}, "options.tolerance is nan");
  refused({.initial_centers = x}, "options.initial_centers is 3 × 2, but must be 2 × 2");
  refused({.initial_centers = x.topRows(2) * kInfinity<>}, "options.initial_centers is");
  refused({.weights = column_of({1, 1})}, "options.weights has 2 entries");
  refused({.weights = column_of({1, -1, 1})}, "options.weights is -1 at row 1");
  refused({.weights = column_of({0, 0, 0})}, "the sum of options.weights is 0");
  const auto fit = fit_kmeans(x, 2);
  CHECK_THROWS_WITH(fit.predict(x.leftCols(1)), ContainsText("must have 2"));
  x(2, 1) = GENERATE(std::nan(""), kInfinity<>);
  CHECK_THROWS_WITH(fit_kmeans(x, 2), ContainsText("row 2, column 1"));
  CHECK_THROWS_WITH(fit.predict(x), ContainsText("row 2, column 1"));
  CHECK_THROWS_WITH(fit.distances(x), ContainsText("row 2, column 1"));
}

TEST_CASE("k-means scores each row on its own, however large the others", "[kmeans]") {
  const auto fit =
      fit_kmeans(column_of({0, 1, 10, 11}), 2, {.initial_centers = column_of({0, 10})});
  const auto rows = column_of({3, 1e200, -1e200, 1e18, 1.7e308});
  const Eigen::MatrixXd distances = fit.distances(rows);
  CHECK(distances.row(0) == Eigen::RowVector2d(2.5, 7.5));
  CHECK(distances.row(1) == Eigen::RowVector2d(1e200, 1e200));
  CHECK(fit.predict(rows) == Eigen::VectorXi{{0, 1, 0, 1, 1}});
  CHECK(fit.distances(rows.topRows(0)).rows() == 0);
  CHECK(fit.predict(rows.topRows(0)).size() == 0);

  const KMeansFit<double> tiny{Eigen::MatrixXd{{0, 0}, {3e-200, 4e-200}}, {}, 0, {}};
  const Eigen::MatrixXd mixed{{0, 0}, {3e-200, 3e-200}, {1, 1}, {1e300, -1e300}};
  CHECK(tiny.distances(mixed)(0, 1) / 5e-200 == Approx(1));
  CHECK(tiny.predict(mixed) == Eigen::Vector4i(0, 1, 1, 0));
  CHECK_THROWS_WITH(tiny.distances(Eigen::MatrixXd{{1, 1}, {1.7e308, 1.7e308}}),
                    ContainsText("row 1"));
}

}  // namespace unnorm::test::kmeans
