#include "unnorm/contrast/trainer.hpp"

#include "support/catch.hpp"
#include "unnorm/contrast/logistic_contrast.hpp"
#include "unnorm/contrast/row_stream.hpp"
#include "unnorm/model/perceptron.hpp"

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
  detail::LogisticContrast<float> loss(model, 1);
  const auto batch = [](const Eigen::MatrixXd& x, const Eigen::MatrixXd& y) {
    return detail::Batch<float>{detail::plain_points<float>(x), detail::plain_points<float>(y)};
  };
  const Minimum minimum = detail::train<float>(
      std::ref(loss), [&](std::uint64_t) { return batch(p.next(256), q.next(512)); },
      batch(p.held_out(), q.held_out()), model.start(P), detail::adam_options(options, 2000), 0);
  CHECK(minimum.summary.converged());
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(9, -2, 2);
  const Eigen::ArrayXd learnt = log_density(model, minimum.x, x).cast<double>();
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
  const detail::Batch<double> batch{detail::plain_points<double>(X),
                                    detail::plain_points<double>(2 * X)};
  const Perceptron<double> model(2, {.hidden = {5}});
  detail::LogisticContrast<double> loss(model, 2);
  const Eigen::VectorXd theta = X.col(0).head(model.parameter_count());
  const Eigen::VectorXd step = 1e-6 * X.col(1).head(model.parameter_count());
  Eigen::VectorXd gradient;
  loss(batch, theta, &gradient);
  CHECK(loss(batch, theta + step, nullptr) - loss(batch, theta - step, nullptr) ==
        Approx(2 * gradient.dot(step)).epsilon(1e-5));
}

}  // namespace unnorm::test::trainer
