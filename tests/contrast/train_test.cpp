#include "contrast/models.hpp"
#include "support/catch.hpp"
#include "support/classes.hpp"
#include "support/shapes.hpp"
#include "unnorm/contrast.hpp"
#include "unnorm/neural.hpp"

namespace unnorm::test::mini_batches {

TEST_CASE("Each loss learns more from a stream than its first rows could teach", "[slow]") {
  std::uint64_t calls = 0;
  const auto stream = [&](Index count) -> Eigen::VectorXd {
    return 1e6 * gamma_sample(count, ++calls);
  };
  // Maximum likelihood on the 8,192 first rows has a standard error of 0.045 in the shape.
  const auto check = [](const auto& fit) {
    CHECK(fit.summary.converged());
    CHECK(fit.parameters[0] == Approx(2).margin(0.025));
    CHECK(1e6 * fit.parameters[1] == Approx(1).margin(0.01));
  };
  const auto plain = train_nce(gamma_model(), stream);
  check(plain);
  const double shape = plain.parameters[0] + 1;
  CHECK(plain.log_partition ==
        Approx(std::lgamma(shape) - shape * std::log(plain.parameters[1])).margin(0.005));
  check(train_conditional_nce(gamma_model(), stream));
  check(train_ranking_nce(gamma_model(), stream, 1, {.noise_ratio = 8}));
}

TEST_CASE("Mini-batches give the same bits on any number of threads", "[slow]") {
  const Eigen::MatrixXd X = ring(1000, 3, 2, 0.05, 1);
  const auto fits = [&](int threads) {
    const TrainingOptions options{.threads = threads, .max_iterations = 20};
    const auto noise = GaussianNoise<double>::fit(X);
    Eigen::MatrixXd all(2, 3);
    all << train_nce(ring_model(3), X, noise, options).parameters,
        train_conditional_nce(ring_model(3), X, options).parameters,
        train_ranking_nce(ring_model(3), X, noise, options).parameters;
    return all;
  };
  const Eigen::MatrixXd serial = fits(1);
  CHECK(fits(3) == serial);
  CHECK(largest_gap(serial, Eigen::Vector2d(2, 0.05).replicate(1, 3)) < 0.01);
}

TEST_CASE("Mini-batches train a large model on badly scaled features", "[slow]") {
  const Classes data(8000, 6, 30, 0.5, 2);
  const SoftmaxModel<double> model(6, 30);
  const Eigen::MatrixXd X = graded(data.X.array() + 1000, 6, 3);
  const auto fit = train_ranking_nce(model, X, data.y, {.noise_ratio = 10, .max_iterations = 450});
  const auto error = [&](const Eigen::MatrixXd& shares) {
    return (shares - data.probabilities(data.truth)).squaredNorm();
  };
  CHECK(error(model.probabilities(fit.parameters, X).transpose()) <
        1.6 * error(data.probabilities(data.maximum_likelihood())));
}

TEST_CASE("A network learns a density by each loss") {
  const Eigen::VectorXd x = angle_sample(5000, 4);
  const Eigen::VectorXd bound = Eigen::VectorXd::Constant(1, 2 * std::numbers::pi);
  const NeuralEnergy<double> model(UniformNoise<double>(0 * bound, bound), {.hidden = {16}});
  const TrainingOptions options{.max_iterations = 400, .batch_size = 256, .learning_rate = 0.03};
  const Eigen::ArrayXd grid = Eigen::ArrayXd::LinSpaced(9, 0.3, 6);
  const Eigen::ArrayXd truth = grid.cos() - std::log(bound[0] * 1.26607);  // 2π I₀(1)
  CHECK(largest_gap(train_nce(model, x, model.base(), options).log_density(grid), truth) < 0.25);
  for (const auto& fit : {train_conditional_nce(model, x, options),
                          train_ranking_nce(model, x, model.base(), options)}) {
    const Eigen::ArrayXd errors = fit.unnormalized_log_density(grid).array() - truth;
    CHECK((errors - errors.mean()).abs().maxCoeff() < 0.25);
  }
}

TEST_CASE("Mini-batch training stops when told, and passes on a callback's exception") {
  const Eigen::VectorXd x = gamma_sample(500, 5);
  const auto until_training = [](const Progress& now) { return now.stage != "training"; };
  const auto fit =
      train_conditional_nce(gamma_model(), x, {.max_iterations = 5000, .progress = until_training});
  CHECK(train_nce(gamma_model(), x, {.progress = until_training}).summary.status ==
        Status::cancelled);
  CHECK(fit.summary.status == Status::cancelled);
  CHECK(fit.summary.iterations == 100);

  std::uint64_t calls = 0;
  const auto ending = [&](Index) {
    ++calls;
    return gamma_sample(calls <= 5 ? 100 : 0, calls);
  };
  const auto short_fit = train_conditional_nce(gamma_model(), ending, {.max_iterations = 30});
  CHECK(short_fit.summary.iterations == 30);
  CHECK(largest_gap(short_fit.parameters, Eigen::Vector2d(2, 1)) < 0.6);
  CHECK_THROWS_WITH(train_nce(gamma_model(), ending), ContainsText("gave no rows"));

  const auto failing = [](Index) -> Eigen::MatrixXd { throw std::logic_error("no disk"); };
  CHECK_THROWS_WITH(train_nce(gamma_model(), failing), "no disk");
}

TEST_CASE("Mini-batch training refuses what would mean nothing") {
  Eigen::VectorXd x = angle_sample(500, 6);
  CHECK_THROWS_WITH(train_nce(angle_model(), x), ContainsText("with_support"));
  CHECK_THROWS_WITH(train_conditional_nce(angle_model(), x), ContainsText("with_support"));
  CHECK_THROWS_WITH(train_ranking_nce(angle_model(), x, 2), ContainsText("number of responses"));
  CHECK_THROWS_WITH(train_nce(gamma_model(), x, {.batch_size = 0}), ContainsText("batch_size"));
  const Eigen::VectorXd one = Eigen::VectorXd::Ones(1);
  x[3] = 11;
  CHECK_THROWS_WITH(train_nce(gamma_model(), x, UniformNoise<double>(0 * one, 10 * one)),
                    ContainsText("row 3"));
}

TEST_CASE("Few rows are trained in one batch, unless the caller sets the rate") {
  const Eigen::VectorXd x = gamma_sample(3000, 7);
  const auto at_once = train_nce(gamma_model(), x);
  const auto by_adam = train_nce(gamma_model(), x, {.learning_rate = 0.005});
  CHECK(at_once.summary.converged());
  CHECK(at_once.summary.iterations < 100);
  CHECK(by_adam.summary.iterations >= 100);
  const Inference errors = infer(at_once, x);
  CHECK(std::abs(at_once.parameters[0] - 2) < 4 * errors.standard_errors[0]);
  CHECK(std::abs(by_adam.parameters[0] - 2) < 4 * errors.standard_errors[0]);
}

}  // namespace unnorm::test::mini_batches
