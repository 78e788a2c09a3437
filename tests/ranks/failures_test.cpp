#include "ranks/parts.hpp"
#include "unnorm/unnorm.hpp"

namespace unnorm::test::failures_on_ranks {

bool is_last(const Ranks& ranks) {
  return ranks.rank() == ranks.size() - 1;
}

/// Each function that can be spread, by its number, with this callback. It gives the status.
Status fit_by(int which, const Eigen::MatrixXd& X, const Ranks& ranks,
              const ProgressCallback& progress = {}) {
  const GaussianModel<double> model(2);
  const Eigen::VectorXd labels = (normal_matrix(X.rows(), 1, 5).array() > 0).cast<double>();
  switch (which) {
    case 0:
      return fit_nce(model, X,
                     {.noise_ratio = 2, .threads = 1, .progress = progress, .ranks = ranks})
          .summary.status;
    case 1:
      return train_nce(model, X, {.threads = 1, .progress = progress, .ranks = ranks})
          .summary.status;
    case 2:
      return fit_ica(X, {.threads = 1, .progress = progress, .ranks = ranks}).summary.status;
    case 3:
      return fit_kmeans(X, 3, {.threads = 1, .progress = progress, .ranks = ranks}).summary.status;
    case 4:
      return fit_logistic(X, labels, {.threads = 1, .progress = progress, .ranks = ranks})
          .summary.status;
    case 5:
      return fit_gaussian_mixture(X, 2, {.threads = 1, .progress = progress, .ranks = ranks})
          .summary.status;
    default:
      return fit_pca(X, {.threads = 1, .ranks = ranks}).status;
  }
}

/// Checks that every rank throws with these words, and with the number of the last rank.
void check_all_fail(const std::string& words, const std::function<void(const Ranks&)>& work) {
  const auto outcomes = on_all_ranks([&](const Ranks& ranks) {
    work(ranks);
    return Eigen::VectorXd();
  });
  for (const RankOutcome& outcome : outcomes) CHECK_THAT(outcome.error, ContainsText(words));
  if (outcomes.size() > 1)
    CHECK_THAT(outcomes[0].error, ContainsText("on rank " + std::to_string(outcomes.size() - 1)));
}

TEST_CASE("Bad input on one rank reaches all, with the rank and the row") {
  const int which = GENERATE(range(0, 7));
  check_all_fail("row 17, column 1", [&](const Ranks& ranks) {
    Eigen::MatrixXd X = normal_matrix(300, 2, ranks.rank());
    if (is_last(ranks)) X(17, 1) = kInfinity<>;
    fit_by(which, X, ranks);
  });
}

TEST_CASE("An exception or a cancellation on one rank reaches all") {
  const int which = GENERATE(range(0, 6));
  CAPTURE(which);
  check_all_fail("no more", [&](const Ranks& ranks) {
    const ProgressCallback failing = [](const Progress&) -> bool {
      throw std::logic_error("no more");
    };
    fit_by(which, normal_matrix(300, 2, ranks.rank()), ranks, is_last(ranks) ? failing : nullptr);
  });
  CHECK(agreed([&](const Ranks& ranks) {
          const ProgressCallback cancelling = [](const Progress&) { return false; };
          const Status status = fit_by(which, normal_matrix(300, 2, ranks.rank()), ranks,
                                       is_last(ranks) ? cancelling : nullptr);
          return Eigen::VectorXd::Constant(1, status == Status::cancelled);
        })[0] == 1);
}

TEST_CASE("A row that the model throws on, or rules out, is reported to all ranks") {
  const auto rows_of = [](const Ranks& ranks) {
    Eigen::MatrixXd X = normal_matrix(5000, 1, ranks.rank()).array().abs();
    if (is_last(ranks)) X(4321) = -7;
    return X;
  };
  const GaussianNoise<double> noise(Eigen::VectorXd::Zero(1), Eigen::MatrixXd::Ones(1, 1));
  check_all_fail("minus seven", [&](const Ranks& ranks) {
    const auto model = feature_model(1, 1, [](const auto& x) {
      if (x[0] == -7) throw std::domain_error("minus seven");
      return std::array{x[0]};
    });
    fit_nce(model, rows_of(ranks), noise, {.noise_ratio = 1, .threads = 2, .ranks = ranks});
  });
  check_all_fail("row 4321", [&](const Ranks& ranks) {
    const auto model = autodiff_model(
        1, 1, [](const auto& theta, const auto& x) { return theta[0] * sqrt(x[0]); });
    fit_nce(model, rows_of(ranks), noise, {.noise_ratio = 1, .threads = 1, .ranks = ranks});
  });
}

TEST_CASE("Ranks that make different calls, or have no rows at all, stop") {
  const auto errors = [](const std::function<void(const Ranks&)>& work) {
    return on_all_ranks([&](const Ranks& ranks) { return work(ranks), Eigen::VectorXd(); });
  };
  const Eigen::MatrixXd X = normal_matrix(300, 2, 1);
  const auto mixed = errors([&](const Ranks& ranks) {
    fit_nce(GaussianModel<double>(2), X,
            {.threads = 1, .l2 = is_last(ranks) ? 1.0 : 0.0, .ranks = ranks});
  });
  for (const RankOutcome& outcome : mixed)
    CHECK_THAT(outcome.error, ContainsText(mixed.size() > 1 ? "the same call" : ""));
  for (const RankOutcome& outcome :
       errors([&](const Ranks& ranks) { fit_pca(X, {.whiten = is_last(ranks), .ranks = ranks}); }))
    CHECK_THAT(outcome.error, ContainsText(mixed.size() > 1 ? "the same call" : ""));
  for (const RankOutcome& outcome :
       errors([&](const Ranks& ranks) { fit_pca(Eigen::MatrixXd(), {.ranks = ranks}); }))
    CHECK_THAT(outcome.error, ContainsText("is empty"));
  for (const RankOutcome& outcome : errors([&](const Ranks& ranks) {
         fit_conditional_nce(GaussianModel<double>(2), X, {.ranks = ranks});
       }))
    CHECK_THAT(outcome.error, ContainsText("runs in one process"));
}

}  // namespace unnorm::test::failures_on_ranks
