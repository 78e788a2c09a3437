#include "unnorm/linalg/moments.hpp"

#include "support/catch.hpp"
#include "support/samples.hpp"

namespace unnorm::test::core_moments {

TEST_CASE("moments match the definition at every width, and at any thread count") {
  const Index d = GENERATE(1, 5, 101, 322);
  const Eigen::MatrixXd x = correlated_matrix(d < 10 ? 9000 : 270, d, 1).array() + 1e9;
  const detail::Moments found = detail::moments(x, 1);
  CHECK(found.count == x.rows());
  CHECK(largest_gap(found.covariance(), plain_covariance(x)) < 1e-13);
  CHECK(found.mean[0] == static_cast<double>(x.col(0).cast<long double>().mean()));
  const detail::Moments threaded = detail::moments(RowMajorMatrix<double>(x), 3);
  CHECK(threaded.scatter == found.scatter);
  CHECK(threaded.mean == found.mean);
}

TEST_CASE("moments hold each column in its own unit") {
  Eigen::MatrixXd x(3, 4);
  x << 1e200, 1e-200, 0.1, 0, 2e200, 2e-200, 0.1, 0, 3e200, 3e-200, 0.1, 0;
  const detail::Moments found = detail::moments(x, 1);
  CHECK(found.standard_deviations()[0] / 1e200 == Approx(1));
  CHECK(found.standard_deviations()[1] / 1e-200 == Approx(1));
  CHECK(found.standard_deviations().tail(2).isZero(0));
  CHECK(found.mean[2] == 0.1);
  CHECK(found.correlation()(0, 1) == Approx(1));
}

TEST_CASE("moments see one odd row among thousands, however large or small") {
  const double odd = GENERATE(1e-250, 1.0, 1e250);
  for (const double usual : {0.0, odd * 1e-40, odd * 1e3}) {
    Eigen::MatrixXd x = Eigen::MatrixXd::Constant(2500, 2, usual);
    x.col(1) = normal_matrix(2500, 1, 3);
    x(1234, 0) += odd;
    CHECK(detail::moments(x, 1).standard_deviations()[0] / odd == Approx(0.02).epsilon(1e-11));
  }
}

TEST_CASE("merged moments equal those of all rows, even one row at a time far from zero") {
  const Index batch = GENERATE(1, 7, 300);
  const Eigen::MatrixXd x = correlated_matrix(700, 3, 2).array() + 1e9;
  detail::Moments merged;
  for (Index first = 0; first < x.rows(); first += batch) {
    merged.merge(detail::moments(x.middleRows(first, std::min(batch, x.rows() - first)), 1));
  }
  CHECK(merged.count == 700);
  CHECK(merged.mean == detail::moments(x, 1).mean);
  CHECK(largest_gap(merged.covariance(), plain_covariance(x)) < 1e-13);
}

}  // namespace unnorm::test::core_moments
