#include "unnorm/engine/mini_batches.hpp"
#include "unnorm/nce/train.hpp"
#include "unnorm/noise.hpp"

#include "support/catch.hpp"
#include "unnorm/engine/row_stream.hpp"
#include "unnorm/model/neural_energy.hpp"

namespace unnorm::test::trainer {

TEST_CASE("A perceptron trained on two samples learns the ratio of their densities") {
  Eigen::MatrixXd P(20000, 1);
  Eigen::MatrixXd Q(20000, 1);
  Random(1).fill_normal(P);
  Random(2).fill_normal(Q);
  Q *= 2;
  const TrainingOptions options{.batch_size = 256};
  const RowSource sources[] = {P, Q};
  detail::RowStream p(detail::Check("test"), sources[0], 1, options);
  detail::RowStream q(detail::Check("test"), sources[1], 1, options);
  const Perceptron<float> model(1, {.hidden = {16, 16}});
  const auto batch = [](const Eigen::MatrixXd& x, const Eigen::MatrixXd& y) {
    return detail::Batch<float>{shared(detail::plain_points<float>(x)),
                                shared(detail::plain_points<float>(y))};
  };
  const Minimum minimum = detail::descend_in_batches<float>(
      {model, detail::logistic<float>, batch(p.held_out(), q.held_out())},
      [&](std::uint64_t) { return batch(p.next(256), q.next(512)); },
      detail::TrainingBasis(detail::with_constant(model.start(P), 0)), false,
      {.tolerance = 0.5 / 2000}, 0);
  CHECK(minimum.x.tail(1)[0] == 0);
  CHECK(minimum.summary.converged());
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(9, -2, 2);
  const Eigen::ArrayXd learnt =
      log_density(model, minimum.x.head(model.parameter_count()), x).cast<double>();
  CHECK((learnt - (std::log(2.0) - 0.375 * x.square())).abs().maxCoeff() < 0.12);
}

TEST_CASE(
    "Each pass over a matrix or a short stream gives every row once, and never a held-out one") {
  const Eigen::VectorXd X = Eigen::VectorXd::LinSpaced(100, 0, 99);
  bool given = false;
  const auto once = [&](Index) -> Eigen::VectorXd {
    return X.head(std::exchange(given, true) ? 0 : 100);
  };
  const RowSource source = GENERATE(false, true) ? RowSource(once) : RowSource(X);
  detail::RowStream stream(detail::Check("test"), source, 1, {});
  for (int pass = 0; pass < 2; ++pass) {
    Eigen::VectorXd seen(100);
    seen.head(10) = stream.held_out();
    seen.tail(90) = stream.next(90);
    std::sort(seen.begin(), seen.end());
    CHECK(seen == X);
  }
}

TEST_CASE("A callback's rows arrive in order, whatever the size of its batches") {
  constexpr Index kRows = 41'000;
  const Index size = GENERATE(7, 5000, 50'000);
  Eigen::VectorXf all(kRows);
  Random(0).fill_normal(all);
  Index given = 0;
  const RowSource source = [&](Index) -> Eigen::MatrixXf {
    const Index count = std::min(size, kRows - given);
    return all.segment(std::exchange(given, given + count), count);
  };
  const Eigen::VectorXd X = all.cast<double>();
  detail::RowStream stream(detail::Check("test"), source, 1, {.held_out_rows = 10});
  CHECK(stream.held_out() == X.head(10));
  CHECK(stream.peek(20) == X.segment(10, 20));
  CHECK(stream.next(kRows - 20) == X.segment(10, kRows - 20));
  CHECK(stream.next(30) == X.tail(10));
  CHECK(stream.next(30).rows() == 0);
}

TEST_CASE("The logistic loss has the slope of its differences, on few blocks and on many") {
  Eigen::MatrixXd X(GENERATE(300, 1500), 2);
  Random(3).fill_normal(X);
  const Perceptron<double> model(2, {.hidden = {5}});
  const detail::Contrast<double> contrast{
      model,
      detail::logistic<double>,
      {shared(detail::plain_points<double>(X)), shared(detail::plain_points<double>(2 * X))},
      2};
  const Eigen::VectorXd x = X.col(0).head(contrast.size());
  const Eigen::VectorXd step = 1e-6 * X.col(1).head(contrast.size());
  CHECK(contrast.value(x + step) - contrast.value(x - step) ==
        Approx(2 * contrast.evaluate(x).gradient.dot(step)).epsilon(1e-5));
}

TEST_CASE("Adam finds the mean of noisy batches, shrunk by weight decay, and says when they end") {
  Random random(0);
  int left = 1'000'000;
  const auto next = [&](const Eigen::VectorXd& x,
                        Eigen::VectorXd& gradient) -> std::optional<double> {
    if (left-- == 0) return {};
    gradient = x.array() - (1 + 0.1 * random.normal());
    return gradient.squaredNorm() / 2;
  };
  const auto held_out = [](const Eigen::VectorXd& x) { return std::pow(x[0] - 1, 2) / 2; };
  const Eigen::VectorXd zero = Eigen::VectorXd::Zero(1);
  const Minimum plain = minimize_in_batches(next, held_out, zero, {.learning_rate = 0.02});
  CHECK(plain.summary.converged());
  CHECK(plain.x[0] == Approx(1).margin(4 * 0.1 / std::sqrt(100)));  // a mean of 100 batches
  // Adam's step is about the rate while the gradient keeps its sign, and decay takes back rate ·
  // 4x.
  const Minimum decayed = minimize_in_batches(next, held_out, zero, {.weight_decay = 4});
  CHECK(decayed.x[0] == Approx(0.25).margin(0.02));
  left = 50;
  CHECK(minimize_in_batches(next, held_out, zero).summary.status == Status::data_ended);
}

TEST_CASE("A network trains alike behind AnyModel") {
  Eigen::MatrixXd X(600, 2);
  Random(0).fill_normal(X);
  const auto noise = GaussianNoise<float>::fit(X);
  const NeuralEnergy<float> model(noise, {.hidden = {8}});
  const TrainingOptions options{.max_iterations = 30, .weight_decay = 0.1};
  const auto direct = train_nce(model, X, noise, options);
  CHECK(direct.summary.noise_ratio == 1);
  CHECK(train_nce(AnyModel(model), X, noise, options).parameters == direct.parameters);
}

}  // namespace unnorm::test::trainer
