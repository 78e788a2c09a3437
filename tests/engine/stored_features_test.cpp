#include "unnorm/engine/stored_features.hpp"

#include <array>
#include <atomic>

#include "support/conformance.hpp"
#include "support/samples.hpp"
#include "unnorm/engine/noise_sampler.hpp"
#include "unnorm/model/feature_model.hpp"
#include "unnorm/noise.hpp"

namespace unnorm::test::stored_features {

TEST_CASE("Stored features give the same loss and gradient, with no further calls") {
  std::atomic<Index> calls = 0;
  const auto model =
      feature_model(1, 2, [&](const auto& x) {
        ++calls;
        return std::array{std::log(std::floor(x[0] + 1)), -x[0]};  // −∞ on [−1, 0), NaN below
      }).with_base([](const auto& x) { return x[0] >= -1 ? std::sin(x[0]) : -kInfinity<>; });
  REQUIRE(AnyModel(model).has_costly_features());
  const Eigen::MatrixXd X = normal_matrix(700, 1, 1).cwiseAbs();
  detail::NoiseSampler<double> sampler(detail::Check("test"), GaussianNoise<double>::fit(X), {}, 3,
                                       1);
  const detail::Contrast<double> plain{model, detail::logistic<double>,
                                       sampler.draw(X, {}, 0, detail::Stage::full)};
  const auto stored = detail::with_stored_features(plain);
  const Eigen::VectorXd parameters{{0.5, 1.5, -0.2}};
  const auto expected = plain.evaluate(parameters);
  const Index before = calls;
  const auto found = stored.evaluate(parameters);
  CHECK(calls == before);
  CHECK(found.loss == Approx(expected.loss).epsilon(1e-13));
  CHECK(largest_gap(found.gradient, expected.gradient) < 1e-13);
  check_model_conforms(detail::StoredFeatures<double>{3}, parameters, normal_matrix(300, 4, 1));
}

}  // namespace unnorm::test::stored_features
