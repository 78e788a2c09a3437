#include "support/catch.hpp"
#include "support/samples.hpp"
#include "unnorm/pca.hpp"

namespace unnorm::test::pca_float_products {

TEST_CASE("PCA of many float columns agrees with that of the same numbers in double") {
  const int kind = GENERATE(0, 1, 2, 3);
  Eigen::MatrixXf x = normal_matrix(1700, 203, 1).cast<float>();
  for (Index j = 1; j < x.cols(); ++j) x.col(j) += 0.9F * x.col(j - 1);
  x.col(7).array() += 1e4F;
  x.col(8) *= 1e3F;
  x.col(9).setConstant(3);
  if (kind == 1) x.col(20) = x.col(21);                      // which float products would hide
  if (kind == 2) x.col(20) = x.col(21) + 1e-3F * x.col(20);  // or blur
  if (kind == 3) x.col(20) = Eigen::VectorXf::Unit(x.rows(), 901);
  const Pca<float> found = fit_pca(x);
  const Pca<double> exact = fit_pca(x.cast<double>());
  CAPTURE(kind);
  REQUIRE(found.rank == (kind == 1 ? 201 : 202));
  const Eigen::ArrayXd ratios = found.variances.cast<double>().array() / exact.variances.array();
  CHECK((ratios.head(found.rank) - 1).abs().maxCoeff() < 1e-5);
  CHECK(fit_pca(x, {.threads = 1}).components == found.components);
}

TEST_CASE("a few rows map through PCA as they do in a batch") {
  const Eigen::MatrixXd x = normal_matrix(300, 20, 2).array() * 3 + 5;
  const Pca<double> pca = fit_pca(x, {.components = 6, .whiten = true, .standardize = true});
  const Eigen::MatrixXd z = pca.transform(x);
  CHECK(largest_gap(pca.transform(x.topRows(2)), z.topRows(2)) < 1e-12);
  CHECK(largest_gap(pca.inverse_transform(z.topRows(2)), pca.inverse_transform(z).topRows(2)) <
        1e-12);
  CHECK(largest_gap(pca.reconstruction_error(x.topRows(2)), pca.reconstruction_error(x).head(2)) <
        1e-11);
}

}  // namespace unnorm::test::pca_float_products
