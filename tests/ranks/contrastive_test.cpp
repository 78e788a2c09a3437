#include "ranks/parts.hpp"
#include "unnorm/autodiff.hpp"
#include "unnorm/contrast.hpp"
#include "unnorm/models.hpp"
#include "unnorm/nce.hpp"
#include "unnorm/sample.hpp"

namespace unnorm::test::contrast_on_ranks {

TEST_CASE("fit_nce and infer on ranks are those of one process") {
  const bool is_lopsided = GENERATE(false, true);
  const int kind = GENERATE(0, 1, 2, 3);
  const Eigen::MatrixXd X = sorted_rows(correlated_matrix(3000, 2, 1));
  const Eigen::MatrixXd weights = (3 * X.col(0).array() - X(1200, 0) * 3).max(0).min(2).ceil();
  const Eigen::MatrixXd groups = (40 * X.col(1)).array().round();  // which lie on several ranks
  const auto noise = GaussianNoise<double>::fit(1.5 * X);
  CAPTURE(is_lopsided, kind);
  CHECK(gap_from_one_process([&](const Ranks& ranks) {
          const auto own = [&](const Eigen::MatrixXd& all) {
            return rows_of_rank(all, ranks, is_lopsided);
          };
          NceOptions options{.noise_ratio = 5,
                             .seed = 7U + ranks.rank(),
                             .threads = 1,
                             .tolerance = 1e-10,
                             .ranks = ranks};
          if (kind == 2) options.weights = flattened(own(weights));
          const GaussianModel<double> model(2);
          const auto fit =
              kind == 0 ? fit_nce(model, own(X), options) : fit_nce(model, own(X), noise, options);
          const Inference found = infer(
              fit, own(X),
              {.groups = kind == 3 ? flattened(own(groups)) : Eigen::VectorXd(), .ranks = ranks});
          return flattened(found.estimates, 100 * found.standard_errors,
                           found.degrees_of_freedom / 100,
                           Eigen::Vector3d(found.ncic / 3000, found.effective_noise_size / 3000,
                                           fit.summary.log_partition_error));
        }) < 1e-5);
}

TEST_CASE("The ranks find a support that no one of them shows, and search for a start alike") {
  Eigen::MatrixXd X(900, 2);
  Random random(1);
  for (Index i = 0; i < X.rows(); ++i)
    X.row(i) << static_cast<double>(i > 700), 3 + 2 * random.normal();
  const auto model = autodiff_model(2, 3, [](const auto& theta, const auto& x) {
    return theta[0] * x[0] - square((x[1] - theta[1]) / theta[2]) / 2;
  });
  CHECK(gap_from_one_process([&](const Ranks& ranks) {
          return fit_nce(model, rows_of_rank(X, ranks, false),
                         {.noise_ratio = 5, .threads = 1, .ranks = ranks})
              .estimates();
        }) < 1e-4);
}

TEST_CASE("The ranks may each bring their own noise points") {
  const Eigen::MatrixXd X = normal_matrix(600, 1, 2);
  const auto noise = GaussianNoise<double>::fit(2 * X);
  const Eigen::MatrixXd points = sample(noise, 3000);
  CHECK(gap_from_one_process([&](const Ranks& ranks) {
          const Eigen::MatrixXd own = rows_of_rank(X, ranks, false);
          const Eigen::MatrixXd some = rows_of_rank(points, ranks, false);
          const NoiseSamples<double> samples(some, log_density(noise, some, 1),
                                             log_density(noise, own, 1));
          return fit_nce(GaussianModel<double>(1), own, samples, {.threads = 1, .ranks = ranks})
              .estimates();
        }) < 1e-4);
}

TEST_CASE("The ranks share the draws from a model of many variables", "[slow]") {
  std::vector<Edge> edges;
  for (Index j = 0; j < 40; ++j) {
    for (const Index step : {1, 7}) edges.emplace_back(j, (j + step) % 40);
  }
  const IsingModel<double> model(40, edges);
  const Index count = model.parameter_count();
  Eigen::VectorXd theta = 0.7 * normal_matrix(count, 1, 4);
  theta.head(40).setZero();
  const Eigen::MatrixXd X = sorted_rows(sample(model, theta, 2000).points);
  const auto work = [&](const Ranks& ranks) {
    const Eigen::MatrixXd own = rows_of_rank(X, ranks, true);
    const auto fit = fit_nce(model, own, {.threads = 1, .ranks = ranks});
    if (fit.summary.noise != "draws from the model") throw std::logic_error(fit.summary.noise);
    return flattened(fit.parameters, infer(fit, own, {.ranks = ranks}).standard_errors.head(count),
                     fit.log_density(X.topRows(1)));
  };
  const Eigen::ArrayXd alone = work({});
  const Eigen::ArrayXd together = agreed(work);
  // With ν = 12, each fit's noise moves it by about 0.3 standard errors.
  CHECK(((together - alone).head(count) / alone.segment(count, count)).square().mean() <
        2 * 2.0 / 12);
  CHECK((together.segment(count, count) / alone.segment(count, count)).mean() ==
        Approx(1).margin(0.05));
  CHECK(together[2 * count] == Approx(alone[2 * count]).margin(0.3));
}

TEST_CASE("train_nce on ranks comes to the fit of all their rows, from matrices or callbacks") {
  const int kind = GENERATE(0, 1, 2);
  const Eigen::MatrixXd X = sorted_rows(normal_matrix(kind == 0 ? 2000 : 60000, 1, 3));
  const Eigen::VectorXd found = agreed([&](const Ranks& ranks) {
    const TrainingOptions options{
        .threads = 1, .max_iterations = kind == 0 ? 20000 : 300, .ranks = ranks};
    const GaussianModel<double> model(1);
    if (kind < 2) return train_nce(model, rows_of_rank(X, ranks, true), options).parameters;
    // Each rank's stream holds one stratum of the rows.
    const Eigen::MatrixXd own = rows_of_rank(X, ranks, false);
    Random random(ranks.rank());
    const auto next = [&](Index count) {
      Eigen::VectorXd rows(count);
      for (double& x : rows) x = own(random.below(own.rows()));
      return rows;
    };
    return train_nce(model, next, options).parameters;
  });
  CHECK(largest_gap(found, Eigen::Vector2d(0, 1)) <
        5 * std::sqrt(2 / std::min(8192.0, static_cast<double>(X.rows()))));
}

}  // namespace unnorm::test::contrast_on_ranks
