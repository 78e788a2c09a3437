#include "unnorm/linalg/whitening.hpp"

#include "support/catch.hpp"
#include "support/samples.hpp"

namespace unnorm::test::pca_whitening {

detail::Whitening whiten(const DataView& x, Index components = 0) {
  return detail::whitening(detail::moments(x, 1), components);
}

double whitening_error(const detail::Whitening& map, const Eigen::MatrixXd& x) {
  const Eigen::MatrixXd centred = x.rowwise() - map.mean.transpose();
  return gap_from_identity(plain_covariance(times_transpose(centred, map.forward)));
}

TEST_CASE("whitening keeps columns of all units, in any order") {
  const Index d = GENERATE(2, 7, 30);
  const double decades = GENERATE(0, 6, 150);
  for (std::uint64_t seed = 0; seed < 2; ++seed) {
    const Eigen::MatrixXd x = graded(correlated_matrix(300, d, seed), decades, seed);
    const detail::Whitening map = whiten(x);
    CHECK(map.rank == d);
    CHECK(whitening_error(map, x) < 1e-10);
    CHECK(gap_from_identity(times_transpose(map.forward, map.backward.transpose())) < 1e-10);
    // The units multiply to 1, so they leave the determinant as it is.
    CHECK(map.log_abs_det == Approx(whiten(correlated_matrix(300, d, seed)).log_abs_det));
  }
}

TEMPLATE_TEST_CASE("whitening drops dependent and constant columns", "", float, double) {
  const double offset = GENERATE(0.0, sizeof(TestType) == 4 ? 1e4 : 1e9);
  const Index rank = GENERATE(2, 20);
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Eigen::MatrixXd x =
        times_transpose(normal_matrix(400, rank, seed), normal_matrix(rank + 4, rank, seed + 50));
    x.col(1).setConstant(0.1);
    x.leftCols(rank).array() += offset;
    const Matrix<TestType> rounded = graded(x, seed % 2 == 0 ? 0 : 6, seed).cast<TestType>();
    const detail::Whitening map = whiten(rounded);
    CHECK(map.rank == rank);
    CHECK(map.forward.col(1).isZero(0));
    if (seed % 2 == 0) CHECK(whitening_error(map, rounded.template cast<double>()) < 1e-4);
  }
}

TEST_CASE("the rounding of a large dependent column does not drown a small real one") {
  Eigen::MatrixXd x = correlated_matrix(500, 4, 3);
  x.col(0) *= 1e-6;
  x.rightCols(3) *= 1e6;
  x.col(3) = x.col(1) + x.col(2);
  const Eigen::MatrixXf rounded = x.cast<float>();
  CHECK(whiten(rounded).rank == 3);
  CHECK(whitening_error(whiten(rounded), rounded.cast<double>()) < 1e-6);
}

TEST_CASE("float data keeps a column that is nearly, but not quite, dependent") {
  Eigen::MatrixXd x = normal_matrix(2000, 3, 4);
  x.col(2) = x.col(0) + x.col(1) + 1e-5 * x.col(2);
  CHECK(whiten(x.cast<float>()).rank == 3);
}

TEST_CASE("whitening gives no more components than the rank") {
  const Eigen::MatrixXd x = normal_matrix(3, 5, 5);
  CHECK(whiten(x, 4).forward.rows() == 2);
  CHECK(whiten(x, 1).forward.rows() == 1);
  CHECK(whiten(x, 1).rank == 2);
  CHECK(whiten(x.topRows(1)).rank == 0);
  CHECK(whiten(Eigen::MatrixXd::Constant(9, 2, 0.3)).backward.cols() == 0);
}

}  // namespace unnorm::test::pca_whitening
