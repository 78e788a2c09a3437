// What holds for every Problem: causes of refusal, no cliff in the number of parameters, and a loss
// that the engine has never seen.
#include "unnorm/engine/solve.hpp"

#include "nce/known_models.hpp"
#include "unnorm/contrast.hpp"
#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/engine/noise_sampler.hpp"
#include "unnorm/engine/sandwich.hpp"
#include "unnorm/engine/train.hpp"
#include "unnorm/model/gaussian.hpp"

namespace unnorm::test::engine_solve {

using Eigen::MatrixXd;
using Eigen::VectorXd;

Cause cause_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const FitError& error) {
    return error.cause();
  }
  return Cause::other;
}

TEST_CASE("A FitError has a cause that code can test, whatever the loss") {
  const MatrixXd x = normal_draws(300);
  const auto periodic = model_of(1, 1, [](auto& t, auto& u) { return t[0] * cos(u[0]); });
  CHECK(cause_of([&] { fit_nce(periodic, x); }) == Cause::not_integrable);
  CHECK(cause_of([&] { fit_conditional_nce(periodic, x); }) == Cause::not_integrable);
  CHECK(cause_of([&] { train_nce(periodic, x); }) == Cause::not_integrable);
  const GaussianNoise<double> distant(VectorXd::Constant(1, 1000), MatrixXd::Ones(1, 1));
  CHECK(cause_of([&] { fit_nce(natural_gaussian(), x, distant); }) == Cause::no_overlap);
  CHECK(cause_of([&] { fit_nce(natural_gaussian(), 0 * x.array() + 0.5); }) ==
        Cause::degenerate_data);
  CHECK(cause_of([&] { GaussianNoise<double>::fit(0 * x); }) == Cause::degenerate_data);
  const auto positive = model_of(1, 1, [](auto& t, auto& u) { return t[0] * log(u[0]) - u[0]; });
  CHECK(cause_of([&] { fit_nce(positive, x); }) == Cause::no_start);
  CHECK_THROWS_AS(fit_nce(positive, x, {.l2 = -1}), std::invalid_argument);
}

TEST_CASE("The steps of a fit do not jump with the number of parameters", "[slow]") {
  const auto iterations = [](Index d) {
    const auto model = GaussianModel<double>(d).with_support(ProductSet(d, Domain::reals(0)));
    const auto fit = fit_nce(model, normal_draws(6000, d).cwiseAbs(), {.noise_ratio = 8});
    CHECK(fit.summary.converged());
    return fit.summary.iterations;
  };
  // These have 594 and 629 parameters, on either side of the size that is always dense.
  CHECK(iterations(34) <= 2 * iterations(33));
}

/// The loss of docs/architecture.md: maximum likelihood, with Z by importance sampling.
double importance_sampling(const detail::Terms<double>& terms, Block<double>& z) {
  double loss = 0;
  for (Index i = 0; i < kBlockRows; ++i) {
    const double value = terms.is_data ? -z(i, 0) : std::exp(z(i, 0)) / terms.noise_ratio;
    loss += terms.weights[i] * value;
    z(i, 0) = terms.weights[i] * (terms.is_data ? -1 : value);
  }
  return loss;
}

TEST_CASE("A new loss gets a start, bounds, error bars and mini-batches from the engine") {
  const detail::Check check("test");
  const VectorXd x = draws(2000, 1, &Random::exponential);
  const ProductSet support(1, Domain::reals(0));
  const auto model = model_of(1, 1, [](auto& t, auto& u) { return -t[0] * u[0]; });
  detail::NoiseSampler<double> sampler(check, ExponentialNoise<double>(VectorXd::Constant(1, 1.5)),
                                       support, 50, 1);
  const detail::Problem<double> problem{check, detail::guarded<double>(model, support), sampler,
                                        importance_sampling};

  // Maximum likelihood gives 1 / mean, with the error θ / √n. The noise adds 1/ν of that variance.
  const double error = 1 / x.mean() / std::sqrt(2000.0);
  const auto found = detail::solve(problem, x, {});
  CHECK(found.parameters()[0] == Approx(1 / x.mean()).margin(4 * error / std::sqrt(50.0)));
  const Inference inference = detail::sandwich(
      check, found.contrast, detail::Limits(check, {}, 1, {}), found.minimum.x, {});
  // The sample's own deviation is off by √(2 / n), or 3%.
  CHECK(inference.standard_errors[0] == Approx(error).epsilon(0.1));
  CHECK(detail::solve(problem, x, {.lower = VectorXd::Constant(1, 1.5)}).parameters()[0] == 1.5);

  const RowSource source = x;
  const TrainingOptions options{.max_iterations = 300, .batch_size = 256};
  detail::RowStream stream(check, source, 1, options);
  CHECK(detail::train(problem, stream, options).parameters()[0] ==
        Approx(1 / x.mean()).margin(2 * error));
}

}  // namespace unnorm::test::engine_solve
