#include "ranks/parts.hpp"
#include "unnorm/gaussian_mixture.hpp"
#include "unnorm/ica.hpp"
#include "unnorm/kmeans.hpp"
#include "unnorm/logistic.hpp"
#include "unnorm/pca.hpp"

namespace unnorm::test::classical_on_ranks {

/// Rows about k centres that lie well apart.
Eigen::MatrixXd blobs(Index rows, Index d, Index k) {
  Eigen::MatrixXd X = normal_matrix(rows, d, 1);
  for (Index i = 0; i < rows; ++i) X.row(i).head(2) += 12 * Eigen::RowVector2d(i % k, i % k % 3);
  return sorted_rows(X);
}

TEST_CASE("PCA on ranks is that of one process, by each route") {
  const bool is_lopsided = GENERATE(false, true);
  const PcaRoute route = GENERATE(PcaRoute::automatic, PcaRoute::iteration);
  const Index rows = GENERATE(20, 3000);
  const Eigen::MatrixXd X = sorted_rows(correlated_matrix(rows, 30, 1).array() + 100);
  CHECK(gap_from_one_process([&](const Ranks& ranks) {
          const auto pca = fit_pca(rows_of_rank(X, ranks, is_lopsided), {.components = 3,
                                                                         .threads = 1,
                                                                         .standardize = is_lopsided,
                                                                         .route = route,
                                                                         .tolerance = 1e-12,
                                                                         .ranks = ranks});
          return flattened(pca.components, pca.variances / pca.variances[0], pca.mean / 100,
                           pca.variance_ratios);
        }) < 1e-10);
}

TEST_CASE("Logistic regression on ranks is that of one process") {
  const bool is_lopsided = GENERATE(false, true);
  const bool is_weighted = GENERATE(false, true);
  const double least_weight = GENERATE(0.0, 0.5);
  // The labels are sorted, so a rank may see one class. Only the last sees the last column vary.
  Eigen::MatrixXd table = normal_matrix(3000, 6, 2);
  table.col(0) = (table.col(0).array() + table.col(2).array() > 0).cast<double>();
  table = sorted_rows(table);
  table.col(1) = table.col(1).cwiseMax(least_weight);
  table.col(5).segment(100, 2800).setConstant(1e3);
  CHECK(gap_from_one_process([&](const Ranks& ranks) {
          Eigen::MatrixXd own = rows_of_rank(table, ranks, is_lopsided);
          own.conservativeResize(Eigen::NoChange, 6);
          const LogisticFit fit =
              fit_logistic(own.rightCols(4), own.col(0),
                           {.sample_weights = own.col(1).head(is_weighted ? own.rows() : 0),
                            .threads = 1,
                            .ranks = ranks});
          return flattened(fit.weights, Eigen::VectorXd::Constant(1, fit.intercept));
        }) < 1e-10);
}

TEST_CASE("k-means on ranks finds the clusters of one process, and a rare far one too") {
  const bool is_lopsided = GENERATE(false, true);
  const auto [rows, d] =
      GENERATE(std::pair<Index, Index>(600, 3), std::pair<Index, Index>(90000, 2),
               std::pair<Index, Index>(900, 260));
  Eigen::MatrixXd X = blobs(rows, d, 7);
  X.row(rows / 2).array() += 1e5;
  CHECK(gap_from_one_process([&](const Ranks& ranks) {
          const Eigen::MatrixXd own = rows_of_rank(X, ranks, is_lopsided);
          const auto fit = fit_kmeans(own, 8, {.threads = 1, .ranks = ranks});
          const bool labels_hold =
              own.rows() == 0 ? fit.labels.size() == 0 : fit.labels == fit.predict(own, 1);
          return flattened(sorted_rows(fit.centers).topRows(7),
                           Eigen::Vector2d(std::log(fit.inertia), labels_hold));
        }) < 1e-9);
}

TEST_CASE("Lloyd's iteration on ranks refills an empty cluster, and heeds weights") {
  const Eigen::MatrixXd X = blobs(900, 2, 3);
  const Eigen::MatrixXd weights = (X.col(0).array() > 6).cast<double>() * X.col(1).array().abs();
  CHECK(gap_from_one_process([&](const Ranks& ranks) {
          return flattened(
              fit_kmeans(rows_of_rank(X, ranks, false), 3,
                         {.threads = 1,
                          .initial_centers = Eigen::MatrixXd{{12, 12}, {24, 24}, {1e4, 0}},
                          .weights = rows_of_rank(weights, ranks, false),
                          .ranks = ranks})
                  .centers);
        }) < 1e-10);
}

TEST_CASE("A Gaussian mixture on ranks is that of one process") {
  const bool is_lopsided = GENERATE(false, true);
  const Index rows = GENERATE(500, 12000);
  Eigen::MatrixXd X = blobs(rows, 2, 3);
  const Eigen::MatrixXd weights = 1 + X.col(1).array().sin();
  CHECK(gap_from_one_process([&](const Ranks& ranks) {
          const Eigen::MatrixXd own = rows_of_rank(weights, ranks, is_lopsided);
          const auto fit =
              fit_gaussian_mixture(rows_of_rank(X, ranks, is_lopsided), 3,
                                   {.threads = 1,
                                    .weights = is_lopsided ? flattened(own) : Eigen::VectorXd(),
                                    .ranks = ranks});
          return flattened(fit.weights, fit.means, fit.covariances[0],
                           Eigen::VectorXd::Constant(1, fit.bic / static_cast<double>(rows)));
        }) < 1e-6);
}

TEST_CASE("ICA on ranks is as accurate as in one process, and leaves out the same spikes") {
  const bool is_lopsided = GENERATE(false, true);
  const Index rows = GENERATE(3000, 100000);
  Random random(3);
  Eigen::MatrixXd sources(rows, 3);
  for (auto row : sources.rowwise())
    row << random.uniform(), random.exponential(), random.exponential() - random.exponential();
  const Eigen::MatrixXd mixing = normal_matrix(3, 3, 4);
  Eigen::MatrixXd X = times_transpose(sources, mixing);
  for (Index k = 1; k <= 5; ++k) X.row(k * rows / 6) += 300 * normal_matrix(1, 3, k);
  const auto work = [&](const Ranks& ranks) {
    const auto fit = fit_ica(rows_of_rank(X, ranks, is_lopsided), {.threads = 1, .ranks = ranks});
    const auto outliers = static_cast<double>(ranks.total(std::ssize(fit.summary.outliers)));
    return flattened(Eigen::Vector3d(amari_index(fit.unmixing, mixing), outliers,
                                     fit.summary.reliability.minCoeff()),
                     fit.unmixing);
  };
  const Eigen::VectorXd alone = work({});
  const Eigen::VectorXd together = agreed(work);
  // The entries of an efficient estimate are off by about 1 / √n.
  CHECK(together[0] < alone[0] + 1 / std::sqrt(rows));
  CHECK(together[1] == alone[1]);
  CHECK(together[2] == Approx(alone[2]).margin(0.01));
}

TEST_CASE("ICA on ranks finds a dropout that covers a whole part") {
  const auto [first, length] =
      GENERATE(std::pair(0, 1500), std::pair(1400, 1500), std::pair(990, 1020));
  const double faintness = GENERATE(0.0, 1e-3);
  Random random(3);
  Eigen::MatrixXd sources(3000, 3);
  for (double& s : sources.reshaped()) s = random.exponential() - random.exponential();
  const Eigen::MatrixXd mixing = normal_matrix(3, 3, 4);
  Eigen::MatrixXd X = times_transpose(sources, mixing);
  const Index rows = faintness > 0 ? std::min(length, 1100) : length;
  X.col(1).segment(first, rows) = faintness * normal_matrix(rows, 1, 5);
  const auto work = [&](const Ranks& ranks) {
    const auto fit = fit_ica(rows_of_rank(X, ranks, false), {.threads = 1, .ranks = ranks});
    const auto outliers = static_cast<double>(ranks.total(std::ssize(fit.summary.outliers)));
    return flattened(Eigen::Vector2d(amari_index(fit.unmixing, mixing), outliers));
  };
  const Eigen::VectorXd alone = work({});
  const Eigen::VectorXd together = agreed(work);
  CHECK(together[0] < alone[0] + 1 / std::sqrt(1500.0));
  if (faintness == 0) CHECK(together[1] == alone[1]);
}

}  // namespace unnorm::test::classical_on_ranks
