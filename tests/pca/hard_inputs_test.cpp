#include "support/catch.hpp"
#include "support/samples.hpp"
#include "unnorm/linalg/axes.hpp"
#include "unnorm/pca.hpp"

namespace unnorm::test::pca_hard_inputs {

using Eigen::MatrixXd;

auto every_route() {
  return Catch::Generators::values({PcaRoute::covariance, PcaRoute::gram, PcaRoute::iteration});
}

TEST_CASE("PCA of a cross at 1e9 has its exact variances") {
  MatrixXd cross(4, 2);
  cross << 2, 0, -2, 0, 0, 1, 0, -1;
  const MatrixXd x = cross.replicate(25, 1).array() + 1e9;
  const Pca<double> pca = fit_pca(x, {.components = 2, .route = GENERATE(every_route())});
  CHECK(largest_gap(pca.variances, Eigen::Vector2d(200.0 / 99, 50.0 / 99)) < 1e-14);
  CHECK(gap_from_identity(pca.components) < 1e-14);
}

TEMPLATE_TEST_CASE("PCA follows a shift or a scale of the data", "", float, double) {
  constexpr bool kFloat = sizeof(TestType) == 4;
  const PcaOptions options{.components = 3, .whiten = true, .route = GENERATE(every_route())};
  // Multiples of 2⁻⁸ lose nothing to the shift.
  const MatrixXd x = (correlated_matrix(60, 4, 1).array() * 256).round() / 256;
  const Pca<double> expected = fit_pca(x, options);
  const double huge = kFloat ? 1e15 : 1e150;
  for (const double scale : {1.0, 1e8, 1e-8, huge, 1 / huge}) {
    const double shift = scale == 1 ? (kFloat ? 1e4 : 1e9) : 0;
    const Matrix<TestType> moved = (x.array() * scale + shift).cast<TestType>();
    const Pca<TestType> pca = fit_pca(moved, options);
    const double tolerance = kFloat ? 1e-5 : 1e-12;
    CHECK(pca.rank == 4);
    CHECK(largest_gap(pca.variances.template cast<double>() / scale / scale, expected.variances) <
          tolerance);
    CHECK(largest_gap(pca.components.template cast<double>(), expected.components) < tolerance);
    CHECK(largest_gap(pca.transform(moved).template cast<double>(), expected.transform(x)) <
          (kFloat ? 2e-3 : 1e-6));
  }
}

TEST_CASE("PCA fails clearly where a variance is out of range, unless it standardizes") {
  const MatrixXd x = correlated_matrix(20, 3, 2);
  const double scale = GENERATE(1e200, 1e-200);
  CHECK_THROWS_WITH(fit_pca(x * scale), ContainsText("outside the range of double"));
  CHECK_THROWS_WITH(fit_pca((x * 1e30).cast<float>()), ContainsText("outside the range of float"));
  CHECK(largest_gap(fit_pca(x * scale, {.standardize = true}).variances,
                    fit_pca(x, {.standardize = true}).variances) < 1e-13);
  CHECK_THROWS_AS(fit_pca(Eigen::Vector2d(1.7e308, -1.7e308)), FitError);
}

TEST_CASE("PCA whitens no null direction of the columns a, b, a + b and a constant") {
  MatrixXd x = normal_matrix(50, 4, 3);
  x.col(2) = x.col(0) + x.col(1);
  x.col(3).setConstant(0.1);
  const Pca<double> pca = fit_pca(x, {.components = 4,
                                      .whiten = true,
                                      .standardize = GENERATE(false, true),
                                      .route = GENERATE(every_route())});
  CHECK(pca.rank == 2);
  const MatrixXd z = pca.transform(x);
  CHECK(gap_from_identity(plain_covariance(z.leftCols(2))) < 1e-13);
  CHECK(z.rightCols(2).isZero(0));
  CHECK(largest_gap(pca.inverse_transform(z), x) < 1e-13);
}

TEST_CASE("the signs of PCA survive ties and reversed rows") {
  MatrixXd x = correlated_matrix(40, 2, GENERATE(range(0, 8)));
  // Standardized, two columns always have the components (1, ±1) / √2.
  const PcaOptions options{.components = 2, .standardize = true, .route = GENERATE(every_route())};
  const Pca<double> pca = fit_pca(x, options);
  CHECK(largest_gap(pca.components.col(0), Eigen::Vector2d::Constant(std::sqrt(0.5))) < 1e-12);
  x.colwise().reverseInPlace();
  CHECK(largest_gap(fit_pca(x, options).components, pca.components) < 1e-12);
}

TEST_CASE("PCA of constant data has rank 0 and no NaN") {
  const MatrixXd x = MatrixXd::Constant(GENERATE(2, 1500), 3, GENERATE(0.0, 0.1, 1e300));
  const Pca<double> pca =
      fit_pca(x, {.components = 2, .whiten = true, .route = GENERATE(every_route())});
  CHECK(pca.rank == 0);
  CHECK(pca.variances.isZero(0));
  CHECK(pca.variance_ratios.isZero(0));
  CHECK(pca.transform(x).isZero(0));
  CHECK(pca.inverse_transform(pca.transform(x)) == x);
}

TEST_CASE("PCA whitens columns in units from 1e-6 to 1e6, in any order, on every route") {
  const auto [rows, columns] =
      GENERATE(table<Index, Index>({{60, 2}, {60, 7}, {130, 70}, {30, 45}}));
  const Index rank = std::min(rows - 1, columns);
  const MatrixXd x = graded(correlated_matrix(rows, columns, 4), 6, GENERATE(1, 2, 3));
  const Pca<double> pca =
      fit_pca(x, {.components = rank, .whiten = true, .route = GENERATE(every_route())});
  CHECK(pca.rank == rank);
  CHECK(gap_from_identity(plain_covariance(pca.transform(x))) < 1e-7);
}

TEST_CASE("PCA finds the leading components of hundreds of graded columns") {
  const MatrixXd x = graded(normal_matrix(300, 260, 5), 100, 1);
  const Pca<double> pca = fit_pca(x, {.components = 30, .whiten = true});
  CHECK(pca.rank == 260);
  CHECK(gap_from_identity(plain_covariance(pca.transform(x))) < 1e-7);
  // Columns beyond the largest 50 are too small to matter, and rotations alone serve for these.
  const std::vector<Index> order = detail::falling_order(x.colwise().norm());
  const Pca<double> largest =
      fit_pca(DataView(x).transposed().gather<double>({order.data(), 50}).transpose());
  CHECK((pca.variances.cwiseQuotient(largest.variances.head(30)).array() - 1).abs().maxCoeff() <
        1e-7);
}

TEST_CASE("PCA takes duplicate rows and fewer rows than columns") {
  const MatrixXd x = normal_matrix(3, 20, 5);
  const Pca<double> once = fit_pca(x);
  const Pca<double> stacked = fit_pca(x.replicate(4, 1));
  CHECK(once.components.rows() == 3);
  CHECK(once.rank == 2);
  CHECK(stacked.rank == 2);
  CHECK(largest_gap(stacked.variances.head(3) * 11 / 8, once.variances) < 1e-13);
  CHECK(largest_gap(stacked.components.topRows(3), once.components) < 1e-13);
}

TEST_CASE("PCA refuses no rows, one row, NaN and infinity") {
  const PcaOptions options{.components = 1, .route = GENERATE(every_route())};
  MatrixXd x = normal_matrix(2000, 3, 6);
  CHECK_THROWS_WITH(fit_pca(x.topRows(0), options), ContainsText("empty"));
  CHECK_THROWS_WITH(fit_pca(x.topRows(1), options), ContainsText("at least 2"));
  x(1700, 2) = GENERATE(HUGE_VAL, -HUGE_VAL, std::nan(""));
  CHECK_THROWS_WITH(fit_pca(x, options), ContainsText("row 1700, column 2"));
  CHECK_THROWS_AS(fit_pca(x, options), std::invalid_argument);
}

TEST_CASE("PCA scores each row on its own, and takes no rows") {
  const auto pca = fit_pca(Eigen::MatrixXd{{2, 0}, {-2, 0}, {0, 1}, {0, -1}}, {.components = 1});
  Eigen::MatrixXd rows = Eigen::MatrixXd::Constant(GENERATE(2, 300), 2, 1e200);
  rows.row(0) << 3, 4;
  CHECK(pca.transform(rows)(0, 0) == Approx(3));
  CHECK(pca.transform(rows)(1, 0) == Approx(1e200));
  CHECK_THROWS_WITH(pca.reconstruction_error(rows), ContainsText("row 1"));
  CHECK(pca.transform(rows.topRows(0)).rows() == 0);
  CHECK(pca.inverse_transform(Eigen::MatrixXd(0, 1)).cols() == 2);
  CHECK(pca.reconstruction_error(rows.topRows(0)).size() == 0);
}

}  // namespace unnorm::test::pca_hard_inputs
