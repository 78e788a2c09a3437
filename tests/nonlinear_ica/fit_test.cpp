#include "support/catch.hpp"
#include "support/mixings.hpp"
#include "support/samples.hpp"
#include "unnorm/ica.hpp"
#include "unnorm/nonlinear_ica.hpp"

namespace unnorm::test::nonlinear_ica {

TEST_CASE("Nonlinear ICA finds the sizes of sources that linear ICA cannot", "[slow]") {
  const auto [sources, X] = nonlinear_mixing(3, 20, 600, 1, 1);
  const Eigen::MatrixXd sizes = sources.array().square();
  const auto fit = fit_nonlinear_ica(X, 20, {.hidden = {32, 32}});
  CHECK(fit.summary.identified());
  CHECK(matched_correlation(fit.transform(X), sizes) > 0.95);
  CHECK(matched_correlation(fit_ica(X).transform(X).array().square(), sizes) < 0.9);
}

TEST_CASE("Nonlinear ICA says when segments differ too little", "[slow]") {
  const Index modulated = GENERATE(0, 1);
  const Eigen::MatrixXd X = nonlinear_mixing(3, 12, 400, 1, 2, modulated).mixed;
  const auto fit = fit_nonlinear_ica(X, 12, {.hidden = {16}, .max_epochs = 30});
  CHECK(std::ssize(fit.summary.unidentified) >= 3 - modulated);
}

TEST_CASE("Nonlinear ICA takes any whole numbers as labels, and refuses others") {
  const Eigen::MatrixXd X = nonlinear_mixing(2, 5, 100, 1, 3).mixed;
  Eigen::VectorXi labels(500);
  for (int i = 0; i < 500; ++i) labels[i] = 7 * (i / 100) - 10;
  const NonlinearIcaOptions brief{.hidden = {8}, .max_epochs = 5};
  CHECK(fit_nonlinear_ica(X, labels, brief).transform(X) ==
        fit_nonlinear_ica(X, 5, brief).transform(X));
  CHECK_THROWS_WITH(fit_nonlinear_ica(X, labels.cast<double>() / 4), ContainsText("whole numbers"));
  CHECK_THROWS_WITH(fit_nonlinear_ica(X, labels.head(499)), ContainsText("499"));
  CHECK_THROWS_WITH(fit_nonlinear_ica(X, 2), ContainsText("at least 3"));
}

}  // namespace unnorm::test::nonlinear_ica
