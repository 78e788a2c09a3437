#include "unnorm/gaussian_mixture.hpp"

#include <Eigen/LU>
#include <numbers>

#include "support/catch.hpp"
#include "support/reference_data.hpp"
#include "support/samples.hpp"

namespace unnorm::test::gaussian_mixture {

using Eigen::MatrixXd;
using Eigen::Vector2d;
using Eigen::VectorXd;

GaussianMixtureNoise<> three_blobs() {
  return {Eigen::Vector3d(5, 3, 2),
          {{Vector2d(0, 0), MatrixXd{{1, 0.8}, {0.8, 1}}},
           {Vector2d(5, 0), MatrixXd{{0.5, 0}, {0, 2}}},
           {Vector2d(0, 5), MatrixXd{{2, -0.5}, {-0.5, 0.5}}}}};
}

TEST_CASE("a fitted mixture draws rows with the moments of its data", "[mixture]") {
  const MatrixXd data = sample(three_blobs(), 1000, 1);
  const auto fit = fit_gaussian_mixture(data, 3);
  const MatrixXd drawn = fit.sample(40000, 1, 1);
  CHECK((drawn.colwise().mean() - data.colwise().mean()).norm() < 0.05);
  CHECK(largest_gap(plain_covariance(drawn), plain_covariance(data)) < 0.15);
  CHECK((drawn == fit.sample(40000, 1, 3)));
  CHECK((drawn.topRows(9) != fit.sample(9)));
  CHECK(fit.sample(0).rows() == 0);
  CHECK_THROWS_WITH(fit.sample(-1), ContainsText("rows is -1"));
}

TEST_CASE("EM finds a mixture and its number of components", "[mixture]") {
  const auto truth = three_blobs();
  const MatrixXd data = sample(truth, 12000, 1);
  const auto fit = fit_gaussian_mixture(data, GENERATE(0, 3));
  REQUIRE(fit.summary.components == 3);
  CHECK(fit.summary.converged());
  CHECK(largest_gap(fit.weights, truth.weights()) < 0.02);
  for (Index k = 0; k < 3; ++k) {
    CHECK(largest_gap(fit.means.row(k).transpose(), truth.components()[k].mean()) < 0.1);
    CHECK(largest_gap(fit.covariances[k], truth.components()[k].covariance()) < 0.15);
  }
  CHECK(fit.log_likelihood == Approx(fit.log_density(data).sum()));
  CHECK(fit.log_likelihood > log_density(truth, data).sum());
  CHECK(fit.bic == Approx(-2 * fit.log_likelihood + 17 * std::log(12000)));
  // At a fixed point of EM, each weight is the mean of its responsibilities.
  const MatrixXd shares = fit.responsibilities(data);
  CHECK(largest_gap(shares.colwise().mean().transpose(), fit.weights) < 1e-3);
  CHECK(GaussianMixtureFit{fit.weights, fit.means, fit.covariances}.predict(data) == fit.labels);
}

/// The log-likelihood of a Gaussian for each group of `size` consecutive rows, in closed form.
double grouped_log_likelihood(const MatrixXd& data, Index size) {
  const auto n = static_cast<double>(size);
  double sum = 0;
  for (Index first = 0; first < data.rows(); first += size) {
    const MatrixXd covariance = plain_covariance(data.middleRows(first, size)) * (n - 1) / n;
    const double entropy =
        std::log((2 * std::numbers::pi * std::numbers::e * covariance).determinant()) / 2;
    sum += n * (std::log(n / static_cast<double>(data.rows())) - entropy);
  }
  return sum;
}

TEST_CASE("a mixture finds two parallel lines in any basis", "[mixture]") {
  MatrixXd lines(100, 2);
  for (int j = 0; j < 2; ++j) {
    for (int i = 0; i < 50; ++i) lines.row(50 * j + i) = Vector2d(i, i + 10 * j + i % 3 - 1);
  }
  for (const MatrixXd& basis :
       {MatrixXd{{1, 0}, {0, 1}}, MatrixXd{{0.6, 0.8}, {-0.8, 0.6}}, MatrixXd{{1, 1000}, {0, 1}}}) {
    for (const Index k : {0, 2}) {
      CAPTURE(basis, k);
      const auto fit = fit_gaussian_mixture(lines * basis, k);
      CHECK(fit.summary.components == 2);
      CHECK(fit.log_likelihood == Approx(grouped_log_likelihood(lines, 50)).margin(0.01));
    }
  }
}

TEST_CASE("a mixture finds many parallel lines, and parallel slabs", "[mixture]") {
  const auto [groups, d] = GENERATE(std::pair<Index, Index>{10, 2}, std::pair<Index, Index>{3, 5});
  MatrixXd slabs = 30 * normal_matrix(200 * groups, d, 7);
  for (Index k = 0; k < groups; ++k) {
    auto across = slabs.col(0).segment(200 * k, 200).array();
    across = across / 500 + static_cast<double>(k);
  }
  const MatrixXd data = slabs * normal_matrix(d, d, 8);
  for (const Index k : {Index{0}, groups}) {
    const auto fit = fit_gaussian_mixture(data, k);
    CHECK(fit.summary.components == groups);
    CHECK(fit.log_likelihood == Approx(grouped_log_likelihood(data, 200)).margin(0.1));
  }
}

TEST_CASE("a mixture scores remote rows, and none", "[mixture]") {
  const GaussianMixtureFit fit{Vector2d(0.5, 0.5),
                               MatrixXd{{0, 0}, {5, 5}},
                               {MatrixXd{{4, 1}, {1, 1}}, MatrixXd{{1, 1}, {1, 4}}}};
  const MatrixXd rows{{1, 2}, {1e200, 0}, {0, -1e200}, {-1.7e308, 1e308}};
  const MatrixXd shares = fit.responsibilities(rows);
  CHECK(shares.topRows(1) == fit.responsibilities(rows.topRows(1)));
  CHECK(shares.bottomRows(3) ==
        MatrixXd{{1, 0}, {0, 1}, {1, 0}});  // the wider one in that direction
  CHECK(fit.predict(rows).tail(3) == Eigen::Vector3i(0, 1, 0));
  CHECK((fit.log_density(rows).tail(3).array() == -kInfinity<>).all());
  CHECK(fit.responsibilities(rows.topRows(0)).rows() == 0);
  CHECK(fit.predict(rows.topRows(0)).size() == 0);
  CHECK(fit.log_density(rows.topRows(0)).size() == 0);
}

TEST_CASE("one Gaussian is not split", "[mixture]") {
  const MatrixXd data = correlated_matrix(1000, 5, 2);
  const auto fit = fit_gaussian_mixture(data);
  REQUIRE(fit.summary.components == 1);
  CHECK(largest_gap(fit.covariances[0], plain_covariance(data) * 0.999) < 1e-5);
}

TEST_CASE("a mixture reaches the known optimum of iris", "[mixture]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const MatrixXd iris = read_reference("classic/iris.csv").leftCols(4);
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    CHECK(fit_gaussian_mixture(iris, 3, {.seed = seed}).log_likelihood ==
          Approx(-180.19).margin(0.05));
  }
}

TEST_CASE("a mixture follows the data through a change of units", "[mixture]") {
  const MatrixXd data = sample(three_blobs(), 600, 2);
  const auto plain = fit_gaussian_mixture(data, 3);
  CHECK(fit_gaussian_mixture(data.array() + 1e9, 3).labels == plain.labels);
  for (const double scale : {1e-150, 1e-8, 1e8, 1e150}) {
    const auto fit = fit_gaussian_mixture(data * scale, 3);
    CHECK(fit.labels == plain.labels);
    CHECK(largest_gap(fit.covariances[1] / scale / scale, plain.covariances[1]) < 1e-3);
  }
  CHECK_THROWS_WITH(fit_gaussian_mixture(data * 1e200, 3), ContainsText("change its units"));
}

TEST_CASE("a mixture of float data at 30,000 ± 1 has variance 1", "[mixture]") {
  Eigen::VectorXf data(1000);
  for (Index i = 0; i < data.size(); ++i) data[i] = i % 2 == 0 ? 29999 : 30001;
  CHECK(fit_gaussian_mixture(data, 1).covariances[0](0, 0) == Approx(1).epsilon(1e-5));
}

TEST_CASE("clusters a million deviations apart keep their variances", "[mixture]") {
  MatrixXd data = normal_matrix(2000, 1, 3);
  data.topRows(800).array() += 1e6;
  const auto fit = fit_gaussian_mixture(data);
  REQUIRE(fit.summary.components == 2);
  CHECK(fit.covariances[1](0, 0) == Approx(1).epsilon(0.15));
}

TEST_CASE("a gross outlier gets a component to itself, and spoils no other", "[mixture]") {
  const Index rows = GENERATE(900, 30'000);
  MatrixXd data = normal_matrix(rows, 2, 6);
  for (Index i = 0; i < rows; ++i) data(i, 0) += static_cast<double>(6 * (i % 3));
  data(0, 0) = 1e6;
  const auto fit = fit_gaussian_mixture(data, GENERATE(0, 4));
  REQUIRE(fit.summary.components == 4);
  CHECK(fit.labels[0] == 3);
  for (Index k = 0; k < 3; ++k) CHECK(fit.covariances[k](0, 0) == Approx(1).margin(0.3));
}

TEST_CASE("in a mixture, a weight is a repetition and zero is absence", "[mixture]") {
  const MatrixXd data = sample(three_blobs(), 400, 3);
  MatrixXd repeated(600, 2);
  repeated << data, data.topRows(200);
  MatrixXd with_outlier(401, 2);
  with_outlier << data, Eigen::RowVector2d(1e300, 0);
  VectorXd weights = VectorXd::Ones(401);
  weights.head(200).setConstant(2);
  weights[400] = 0;
  const auto weighted =
      fit_gaussian_mixture(with_outlier, 3, {.tolerance = 1e-12, .weights = weights});
  const auto plain = fit_gaussian_mixture(repeated, 3, {.tolerance = 1e-12});
  CHECK(largest_gap(weighted.means, plain.means) < 1e-4);
  CHECK(weighted.bic == Approx(plain.bic));
}

TEST_CASE("a mixture takes singular and tiny data", "[mixture]") {
  MatrixXd data(500, 4);
  data.leftCols(2) = sample(three_blobs(), 500, 4);
  data.col(2) = data.col(0) + data.col(1);
  data.col(3).setConstant(7);
  const auto fit = fit_gaussian_mixture(data, 3, {.covariance_floor = 1e-4});
  CHECK((fit.labels - fit_gaussian_mixture(data.leftCols(2), 3).labels).count() < 3);
  CHECK(fit.log_density(data).allFinite());
  CHECK(largest_gap(fit_gaussian_mixture(data.topRows(1)).means, data.topRows(1)) == 0);
  CHECK(fit_gaussian_mixture(data.topRows(3), 2).summary.components == 2);
  CHECK(fit_gaussian_mixture(MatrixXd::Ones(5, 2), 3).summary.components == 1);
}

TEST_CASE("a mixture is the same on any threads, and can be cancelled", "[mixture]") {
  const MatrixXd data = correlated_matrix(9000, 6, 5).array().abs();
  const auto fit_on = [&](int threads) {
    return fit_gaussian_mixture(data, 2, {.threads = threads, .max_iterations = 3, .starts = 1});
  };
  CHECK(fit_on(1).means == fit_on(3).means);
  const auto stop = [](const Progress&) { return false; };
  CHECK(fit_gaussian_mixture(data, 0, {.progress = stop}).summary.status == Status::cancelled);
}

TEST_CASE("a mixture refuses bad arguments", "[mixture]") {
  MatrixXd data = normal_matrix(10, 2, 1);
  CHECK_THROWS_WITH(fit_gaussian_mixture(data, 11), ContainsText("k is 11"));
  CHECK_THROWS_WITH(fit_gaussian_mixture(data.topRows(0)), ContainsText("empty"));
  CHECK_THROWS_WITH(fit_gaussian_mixture(data, 1, {.covariance_floor = 0}),
                    ContainsText("covariance_floor"));
  CHECK_THROWS_WITH(fit_gaussian_mixture(data, 2, {.starts = 1'000'000'000}),
                    ContainsText("starts"));
  CHECK_THROWS_WITH(fit_gaussian_mixture(VectorXd::Zero(20'000), 20'000), ContainsText("at most"));
  data(3, 1) = std::nan("");
  CHECK_THROWS_WITH(fit_gaussian_mixture(data), ContainsText("row 3, column 1"));
}

TEST_CASE("A mixture scores one row as in a batch, and follows a change to its fields") {
  const MatrixXd x = normal_matrix(400, 14, 3);
  GaussianMixtureFit fit = fit_gaussian_mixture(x, 2);
  CHECK(fit.log_density(x.row(300))[0] == fit.log_density(x)[300]);
  CHECK(fit.responsibilities(x.row(300)) == fit.responsibilities(x).row(300));
  fit.covariances[1] *= 2;
  const GaussianMixtureFit rebuilt{fit.weights, fit.means, fit.covariances};
  CHECK(fit.log_density(x) == rebuilt.log_density(x));
}

}  // namespace unnorm::test::gaussian_mixture
