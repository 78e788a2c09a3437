#include "support/catch.hpp"
#include "unnorm/autodiff.hpp"
#include "unnorm/contrast.hpp"

namespace unnorm::test::windows {

TEST_CASE("windows hold the steps around each target, in order of time") {
  const Eigen::MatrixXd series =
      Eigen::VectorXd::LinSpaced(10, 0, 9).reshaped<Eigen::RowMajor>(5, 2);
  const Windows found = make_windows(series, 2, 1);
  CHECK(found.targets == series.middleRows(2, 2));
  CHECK(found.contexts.row(1) == (Eigen::RowVectorXd(6) << 2, 3, 4, 5, 8, 9).finished());
  CHECK_THROWS_WITH(make_windows(series, 3, 2), ContainsText("before"));
  CHECK_THROWS_WITH(make_windows(series, 0), ContainsText("before"));
}

TEST_CASE("ranking NCE on windows predicts an autoregression, and fills its gaps") {
  Random random(1);
  Eigen::VectorXd series = Eigen::VectorXd::Zero(3000);
  for (Index t = 1; t < series.size(); ++t) series[t] = 0.8 * series[t - 1] + random.normal();
  const auto next = autodiff_model(2, 2, [](const auto& theta, const auto& x) {
    return theta[0] * x[0] * x[1] - theta[1] * x[1] * x[1] / 2;
  });
  const auto gap = autodiff_model(3, 2, [](const auto& theta, const auto& x) {
    return theta[0] * (x[0] + x[1]) * x[2] - theta[1] * x[2] * x[2] / 2;
  });
  // Given both neighbours, the precision is 1 + 0.8².
  for (const Index after : {0, 1}) {
    const auto [X, y] = make_windows(series, 1, after);
    const auto fit = fit_ranking_nce(after == 0 ? next : gap, X, y);
    const Eigen::VectorXd errors = infer(fit, X, y).standard_errors;
    CHECK(std::abs(fit.parameters[0] - 0.8) < 4 * errors[0]);
    CHECK(std::abs(fit.parameters[1] - (after == 0 ? 1 : 1.64)) < 4 * errors[1]);
  }
}

}  // namespace unnorm::test::windows
