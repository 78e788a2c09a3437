#include "unnorm/ica/fit.hpp"

#include "support/catch.hpp"
#include "support/samples.hpp"
#include "support/sources.hpp"
#include "unnorm/ica/error_measures.hpp"

namespace unnorm::test::ica_fit {

using Eigen::MatrixXd;

MatrixXd mixtures(Index rows = 2000) {
  Random random(5);
  const MatrixXd mixing = mixing_matrix(3, random);
  return draw_sources({kLaplace, kSourceFamilies[1], kSourceFamilies[7]}, rows, random) * mixing;
}

TEMPLATE_TEST_CASE("ICA gives standardised sources in a defined order and sign", "[ica]", float,
                   double) {
  const double tolerance = 1e3 * std::numeric_limits<TestType>::epsilon();
  const RowMajorMatrix<TestType> X = (mixtures().array() + 3).matrix().cast<TestType>();
  const IcaFit<TestType> ica = fit_ica(X);
  const MatrixXd sources = ica.transform(X).template cast<double>();
  CHECK(sources.colwise().mean().norm() < tolerance);
  CHECK(plain_covariance(sources).diagonal().isOnes(tolerance));
  CHECK(ica.inverse_transform(sources).isApprox(X, static_cast<TestType>(tolerance)));
  for (Index k = 0; k < 3; ++k) {
    CHECK(ica.mixing.col(k).maxCoeff() == ica.mixing.col(k).cwiseAbs().maxCoeff());
    if (k > 0) CHECK(ica.mixing.col(k).norm() < ica.mixing.col(k - 1).norm());
  }
}

TEST_CASE("a fitted ICA draws rows from its density", "[ica]") {
  const MatrixXd X = mixtures().array() + 3;
  IcaFit<double> ica = fit_ica(X, {.threads = 1});
  const MatrixXd drawn = ica.sample(40000, 1);
  const MatrixXd sources = ica.transform(drawn);
  CHECK(sources.colwise().mean().norm() < 0.05);
  CHECK(largest_gap(plain_covariance(sources), MatrixXd::Identity(3, 3)) < 0.15);
  for (Index k = 0; k < 3; ++k) {
    double expected = 0;
    for (Index step = -5000; step < 5000; ++step) {
      const double s = 0.004 * static_cast<double>(step);
      expected += 0.004 * std::exp(ica.densities[k].log_density(s)) * std::cos(2 * s + 1);
    }
    CHECK((2 * sources.col(k).array() + 1).cos().mean() == Approx(expected).margin(0.015));
  }
  ica.threads = 3;
  CHECK((drawn == ica.sample(40000, 1)));
  CHECK((drawn.topRows(9) != ica.sample(9)));
  CHECK(ica.sample(0).rows() == 0);
  CHECK_THROWS_WITH(ica.sample(-1), ContainsText("rows is -1"));
}

TEST_CASE("the ICA log-density is that of the true model", "[ica]") {
  Random random(6);
  const MatrixXd mixing{{3, 1}, {-1, 2}};
  const MatrixXd sources = draw_sources({kLaplace, kSourceFamilies[5]}, 20000, random);
  const auto ica = fit_ica((sources * mixing.transpose()).array() + 10);
  const MatrixXd points{{0.5, 0}, {-1, 2}, {2, -0.5}};
  const Eigen::VectorXd fitted = ica.log_density((points * mixing.transpose()).array() + 10);
  for (Index i = 0; i < 3; ++i) {
    const double laplace = -std::numbers::sqrt2 * std::abs(points(i, 0)) - std::numbers::ln2 / 2;
    CHECK(fitted[i] == Approx(laplace - points(i, 1) - 1 - std::log(7.0)).margin(0.12));
  }
}

TEST_CASE("ICA finds the same sources in any units", "[ica][slow]") {
  const MatrixXd X = mixtures();
  const MatrixXd plain = fit_ica(X).transform(X);
  const auto gap = [&](const auto& data) {
    return largest_gap(fit_ica(data).transform(data).template cast<double>(), plain);
  };
  for (const double scale : {1e-150, 1e-8, 1e8, 1e150}) CHECK(gap(X * scale) < 1e-4);
  CHECK(gap(X.array() + 1e9) < 1e-3);
  for (const float scale : {1e-15F, 1e15F}) CHECK(gap(X.cast<float>() * scale) < 1e-2);
  CHECK(gap(X.cast<float>().array() + 1e4F) < 0.05);

  const Eigen::Vector3d units(1e6, 1e-6, 1);
  const auto graded = fit_ica(X * units.asDiagonal());
  REQUIRE(graded.unmixing.rows() == 3);
  CHECK(amari_index(graded.unmixing * units.asDiagonal(), fit_ica(X).mixing) < 0.005);
}

TEST_CASE("ICA drops dependent and constant columns", "[ica]") {
  Random random(7);
  MatrixXd X = draw_sources(std::vector(3, kLaplace), 1000, random);
  for (const bool constant : {false, true}) {
    X.col(2) = -X.col(0) - X.col(1);
    if (constant) X.col(2).setConstant(0.3);
    const auto ica = fit_ica(X);
    REQUIRE(ica.unmixing.rows() == 2);
    CHECK(largest_gap(ica.inverse_transform(ica.transform(X)), X) < 1e-12);
    CHECK(amari_index(MatrixXd::Identity(2, 3), ica.mixing) < 0.06);
    CHECK_THROWS_WITH(fit_ica(X, {.components = 3}), ContainsText("rank of X, 2"));
  }
  CHECK(fit_ica(X, {.components = 1}).mixing.cols() == 1);
}

TEST_CASE("ICA of repeated rows has sources of unit variance", "[ica]") {
  const MatrixXd X = mixtures(500);
  const MatrixXd stacked = X.replicate(4, 1);
  const auto ica = fit_ica(stacked);
  CHECK(plain_covariance(ica.transform(stacked)).diagonal().isOnes(1e-12));
  CHECK(amari_index(ica.unmixing, fit_ica(X).mixing) < efficient_amari(2, 500));
}

TEST_CASE("ICA maps no rows to none, and each row on its own", "[ica]") {
  MatrixXd X = mixtures(300);
  const auto ica = fit_ica(X);
  CHECK(ica.transform(X.topRows(0)).rows() == 0);
  CHECK(ica.transform(X.topRows(0)).cols() == 3);
  CHECK(ica.inverse_transform(X.topRows(0)).rows() == 0);
  CHECK(ica.log_density(X.topRows(0)).size() == 0);
  X.row(1).setConstant(1e200);
  CHECK(largest_gap(ica.transform(X).topRows(1), ica.transform(X.topRows(1))) < 1e-13);
  CHECK(ica.log_density(X)[0] == Approx(ica.log_density(X.topRows(1))[0]).margin(1e-11));
}

TEST_CASE("ICA has the same bits at any thread count", "[ica]") {
  const MatrixXd X = mixtures(12000);
  const MatrixXd serial = fit_ica(X, {.threads = 1}).unmixing;
  CHECK(fit_ica(X, {.threads = 5}).unmixing == serial);
  std::vector<MatrixXd> nested(2);
  detail::parallel_for(2, 2, [&](Index item, int) { nested[item] = fit_ica(X).unmixing; });
  CHECK(nested[1] == serial);
}

TEST_CASE("ICA can be cancelled at any step", "[ica]") {
  const MatrixXd X = mixtures();
  for (const std::string_view stage : {"starting", "unmixing"}) {
    int refusals = 0;
    const auto stop = [&](const Progress& now) { return now.stage != stage || ++refusals == 0; };
    const auto ica = fit_ica(X, {.progress = stop});
    CHECK(ica.summary.status == Status::cancelled);
    CHECK(refusals == 1);
    CHECK(largest_gap(ica.inverse_transform(ica.transform(X)), X) < 1e-10);
  }
  const auto complain = [](const Progress&) -> bool { throw std::domain_error("callback"); };
  CHECK_THROWS_AS(fit_ica(X, {.progress = complain}), std::domain_error);
}

TEST_CASE("ICA of a handful of rows is finite", "[ica]") {
  for (const Index rows : {8, 9, 20}) {
    const MatrixXd X = mixtures(rows);
    CHECK(detail::all_finite(fit_ica(X).log_density(X)));
  }
  const Eigen::Vector4d two_values(0, 0, 0, 1);
  CHECK(fit_ica(two_values).mixing(0, 0) == Approx(0.5));
}

TEST_CASE("ICA refuses what it cannot unmix", "[ica]") {
  Random random(9);
  MatrixXd X = mixtures(50);
  CHECK_THROWS_WITH(fit_ica(normal_matrix(3, 5, random)),
                    ContainsText("3 samples in 5 dimensions"));
  CHECK_THROWS_WITH(fit_ica(X.topRows(1)), ContainsText("1 samples"));
  CHECK_THROWS_WITH(fit_ica(X.topRows(5)), ContainsText("need at least 8"));
  CHECK_THROWS_WITH(fit_ica(X.topRows(0)), ContainsText("X is empty"));
  CHECK_THROWS_WITH(fit_ica(MatrixXd::Ones(50, 2)), ContainsText("constant"));
  CHECK_THROWS_WITH(fit_ica(X, {.components = 4}), ContainsText("options.components is 4"));
  CHECK_THROWS_WITH(fit_ica(X).transform(X.leftCols(2)), ContainsText("must have 3"));
  X(17, 1) = 2147483647;
  CHECK_THROWS_WITH(fit_ica(X), ContainsText("row 17, column 1") && ContainsText("missing value"));
  X(31, 2) = std::nan("");
  CHECK_THROWS_WITH(fit_ica(X), ContainsText("row 31, column 2"));
}

}  // namespace unnorm::test::ica_fit
