#include "unnorm/linalg/cholesky.hpp"

#include "support/catch.hpp"
#include "unnorm/core/random.hpp"

namespace unnorm::test::cholesky {

TEST_CASE("the Cholesky factor solves its system, and refuses an indefinite one", "[optimize]") {
  const Index size = GENERATE(1, 2, 37);
  Eigen::MatrixXd root(size + 3, size);
  Random(size).fill_normal(root);
  Eigen::MatrixXd matrix = root.transpose() * root;
  const detail::Cholesky factor(matrix);
  REQUIRE(factor.succeeded());
  for (Index j = 0; j < size; ++j) {
    Eigen::VectorXd column = matrix.col(j);
    factor.solve(column.data());
    column[j] -= 1;
    CHECK(column.norm() < 1e-10);
  }
  matrix(size - 1, size - 1) = 0;
  CHECK_FALSE(detail::Cholesky(matrix).succeeded());
}

}  // namespace unnorm::test::cholesky
