#include "support/catch.hpp"
#include "support/reference_data.hpp"
#include "support/samples.hpp"
#include "unnorm/pca.hpp"

namespace unnorm::test::pca_fit {

using Eigen::MatrixXd;

TEST_CASE("PCA matches a full SVD of iris, wine and digits") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const std::string name = GENERATE("classic/iris", "classic/wine", "classic/digits");
  const MatrixXd x = read_reference(name + ".csv");
  const Eigen::VectorXd variances = read_reference(name + ".pca_variance.csv").reshaped();
  const MatrixXd components = read_reference(name + ".pca_components.csv");
  const Pca<double> pca = fit_pca(x);
  REQUIRE(pca.rank == std::min<Index>(x.cols(), 61));
  for (Index k = 0; k < pca.rank; ++k) CHECK(std::abs(pca.variances[k] / variances[k] - 1) < 1e-9);
  CHECK(largest_gap(pca.components.topRows(pca.rank), components.topRows(pca.rank)) < 1e-9);
  CHECK(gap_from_identity(times_transpose(pca.components, pca.components)) < 1e-13);
}

TEST_CASE("PCA finds the certified mean and deviation of NIST's NumAcc sets") {
  // As NIST defines them: a middle value, then pairs 0.1 below and above it.
  const double middle = GENERATE(1.2, 1000000.2, 10000000.2);
  Eigen::VectorXd x = Eigen::VectorXd::Constant(1001, middle);
  for (Index i = 1; i < x.size(); ++i) x[i] += i % 2 == 1 ? -0.1 : 0.1;
  const Pca<double> pca = fit_pca(x);
  CHECK(std::abs(pca.mean[0] / middle - 1) < 1e-15);
  CHECK(std::abs(std::sqrt(pca.variances[0]) - 0.1) < 2e-16 * middle);
  const Eigen::Vector3d three(10000001, 10000003, 10000002);
  CHECK(std::abs(fit_pca(three).variances[0] - 1) < 1e-15);
}

TEST_CASE("PCA matches the certified values of NIST's NumAcc files") {
  SKIP_WITHOUT_REFERENCE_DATA();
  constexpr double kMeans[] = {10000002, 1.2, 1000000.2, 10000000.2};
  const int set = GENERATE(1, 2, 3, 4);
  const Pca<double> pca = fit_pca(read_reference("nist/NumAcc" + std::to_string(set) + ".csv"));
  CHECK(std::abs(pca.mean[0] / kMeans[set - 1] - 1) < 1e-15);
  CHECK(std::abs(std::sqrt(pca.variances[0]) / (set == 1 ? 1 : 0.1) - 1) <
        (set > 2 ? 1e-8 : 1e-14));
}

TEST_CASE("PCA divides by n - 1") {
  CHECK(fit_pca(Eigen::Vector2d(-1, 1)).variances[0] == Approx(2).epsilon(1e-14));
}

TEMPLATE_TEST_CASE("whitened scores have covariance I and map back to the data", "", float,
                   double) {
  const double tolerance = sizeof(TestType) == 4 ? 1e-4 : 1e-11;
  const Index d = GENERATE(3, 100);
  const bool standardize = GENERATE(false, true);
  const MatrixXd exact = correlated_matrix(300, d, 1).array() + 3;
  const RowMajorMatrix<TestType> x = exact.cast<TestType>();
  const Pca<TestType> pca = fit_pca(x, {.whiten = true, .standardize = standardize});
  const Matrix<TestType> z = pca.transform(x);
  CHECK(gap_from_identity(plain_covariance(z.template cast<double>())) < tolerance);
  CHECK(largest_gap(pca.inverse_transform(z).template cast<double>(), exact) < tolerance);
  CHECK((pca.transform(x.topRows(2)) - z.topRows(2)).cwiseAbs().maxCoeff() < tolerance);
  CHECK(pca.variance_ratios.sum() == Approx(1));
  if (standardize) CHECK(pca.variances.sum() == Approx(d));
}

TEST_CASE("the reconstruction error is that of the round trip, and sums to the dropped variance") {
  const MatrixXd x = correlated_matrix(300, GENERATE(6, 210), 2).array() + 5;
  const Pca<double> pca = fit_pca(x, {.components = 4, .whiten = GENERATE(false, true)});
  const Eigen::VectorXd errors = pca.reconstruction_error(x);
  const MatrixXd residual = x - pca.inverse_transform(pca.transform(x));
  CHECK(largest_gap(errors, residual.rowwise().squaredNorm()) < 1e-10);
  CHECK(errors.sum() / 299 == Approx(plain_covariance(x).trace() - pca.variances.sum()));
}

TEST_CASE("a share of the variance keeps the fewest components that hold it") {
  MatrixXd x(6, 3);  // shares 9/14, 4/14 and 1/14
  x << 3, 0, 0, -3, 0, 0, 0, 2, 0, 0, -2, 0, 0, 0, 1, 0, 0, -1;
  const PcaRoute route = GENERATE(PcaRoute::covariance, PcaRoute::gram);
  const auto kept = [&](double share) {
    return fit_pca(x, {.variance_share = share, .route = route}).components.rows();
  };
  CHECK(kept(1e-20) == 1);
  CHECK(kept(9.0 / 14) == 1);
  CHECK(kept(0.65) == 2);
  CHECK(kept(0.95) == 3);
  CHECK(kept(1) == 3);
}

TEST_CASE("PCA reads blocks, maps and expressions") {
  const MatrixXd big = correlated_matrix(600, 9, 3);
  const MatrixXd copy = big(Eigen::seq(1, 599, 2), Eigen::seq(0, 8, 2));
  const MatrixXd expected = fit_pca(copy).components;
  const Eigen::Map<const MatrixXd, 0, Eigen::Stride<Eigen::Dynamic, 2>> map(&big(1, 0), 300, 5,
                                                                            {1200, 2});
  CHECK(fit_pca(map).components == expected);
  CHECK(fit_pca(copy.array() * 2).components == expected);
}

TEST_CASE("batches and merged accumulators give the PCA of all rows") {
  const MatrixXd x = correlated_matrix(3000, 5, 4).array() + 1e9;
  PcaAccumulator first;
  PcaAccumulator second;
  first.add(x.topRows(1));
  first.add(x.middleRows(1, 999));
  second.add(x.bottomRows(2000));
  first.merge(second);
  first.merge(PcaAccumulator());
  const Pca<double> whole = fit_pca(x, {.components = 3});
  const Pca<double> parts = first.fit({.components = 3});
  CHECK(first.rows() == 3000);
  CHECK(parts.mean == whole.mean);
  CHECK(largest_gap(parts.variances, whole.variances) < 1e-13);
  CHECK(largest_gap(parts.components, whole.components) < 1e-12);

  first.merge(first);
  CHECK(largest_gap(first.covariance() * 5999 / 5998, plain_covariance(x)) < 1e-13);
}

TEST_CASE("a copy of an accumulator does not see later batches") {
  PcaAccumulator sums;
  CHECK(sums.covariance().size() == 0);
  sums.add(Eigen::Vector2d(1, 3));
  const PcaAccumulator copy = sums;
  sums.add(Eigen::Vector2d(5, 7));
  CHECK(copy.rows() == 2);
  CHECK(copy.mean()[0] == 2);
  CHECK(copy.covariance()(0, 0) == 2);
  CHECK(sums.mean()[0] == 4);
  CHECK(sums.covariance()(0, 0) == Approx(20.0 / 3));
}

TEST_CASE("an accumulator refuses a bad batch and stays as it was") {
  PcaAccumulator sums;
  CHECK_THROWS_WITH(sums.fit(), ContainsText("0 rows"));
  sums.add(normal_matrix(5, 2, 5));
  MatrixXd bad = normal_matrix(5, 2, 6);
  bad(3, 1) = kInfinity<>;
  CHECK_THROWS_WITH(sums.add(bad), ContainsText("batch is inf at row 3, column 1"));
  CHECK_THROWS_WITH(sums.add(normal_matrix(5, 3, 7)), ContainsText("3 columns"));
  PcaAccumulator other;
  other.add(normal_matrix(5, 3, 7));
  CHECK_THROWS_WITH(sums.merge(other), ContainsText("3 columns"));
  CHECK_THROWS_WITH(sums.fit({.route = PcaRoute::gram}), ContainsText("options.route is gram"));
  CHECK(sums.rows() == 5);
}

TEST_CASE("PCA names a bad option or shape") {
  const MatrixXd x = normal_matrix(4, 3, 8);
  CHECK_THROWS_WITH(fit_pca(x, {.components = 4}), ContainsText("options.components is 4"));
  CHECK_THROWS_WITH(fit_pca(x, {.threads = -1}), ContainsText("options.threads"));
  CHECK_THROWS_WITH(fit_pca(x, {.variance_share = 95}), ContainsText("between 0 and 1"));
  CHECK_THROWS_WITH(fit_pca(x, {.components = 1, .variance_share = 0.5}), ContainsText("is given"));
  CHECK_THROWS_WITH(fit_pca(x, {.route = PcaRoute::iteration}), ContainsText("positive"));
  CHECK_THROWS_WITH(fit_pca(MatrixXd::Ones(20001, 1), {.route = PcaRoute::gram}),
                    ContainsText("limit is 20000"));
  const Pca<double> pca = fit_pca(x, {.components = 2});
  CHECK_THROWS_WITH(pca.transform(x.leftCols(2)), ContainsText("must have 3"));
  CHECK_THROWS_WITH(pca.inverse_transform(x), ContainsText("must have 2"));
  CHECK_THROWS_WITH(pca.reconstruction_error(x * 1e200), ContainsText("overflows"));
}

}  // namespace unnorm::test::pca_fit
