#include <bit>
#include <numbers>

#include "support/catch.hpp"
#include "support/samples.hpp"
#include "unnorm/linalg/symmetric_eigen.hpp"
#include "unnorm/pca.hpp"

namespace unnorm::test::pca_routes {

using Eigen::MatrixXd;

/// Twelve directions whose deviations fall by `decay`, plus noise.
MatrixXd decaying(Index rows, Index columns, double decay, double noise) {
  MatrixXd loadings = normal_matrix(columns, 12, 1);
  for (Index k = 0; k < 12; ++k) loadings.col(k) *= std::pow(decay, k);
  return times_transpose(normal_matrix(rows, 12, 2), loadings) +
         noise * normal_matrix(rows, columns, 3);
}

TEST_CASE("the symmetric eigensolver satisfies its definition") {
  const Index size = GENERATE(1, 2, 3, 8, 45);
  const MatrixXd factor = normal_matrix(size, GENERATE(1, 60), 4);
  MatrixXd a = times_transpose(factor, factor);
  a.diagonal().array() += GENERATE(0, 5);  // with one factor, an eigenvalue of many vectors
  const detail::SymmetricEigen solver(a, 2);
  const MatrixXd v = solver.vectors(size);
  CHECK(gap_from_identity(times_transpose(v, v)) < 1e-13);
  CHECK(largest_gap(times_transpose(v * solver.values().asDiagonal(), v), a) < 1e-11);
  CHECK(std::is_sorted(solver.values().begin(), solver.values().end(), std::greater()));
}

TEST_CASE("the symmetric eigensolver gives the same bits where it shares out a reduction") {
  // The second differences of 520 points have the eigenvalues 2 + 2 cos(kπ / 521), in any order.
  constexpr Index kSize = 520;
  MatrixXd a = 2 * MatrixXd::Identity(kSize, kSize);
  for (Index i = 1; i < kSize; ++i) {
    a(7 * i % kSize, 7 * (i - 1) % kSize) = a(7 * (i - 1) % kSize, 7 * i % kSize) = -1;
  }
  const detail::SymmetricEigen solver(a, 3);
  const Eigen::ArrayXd angles = Eigen::ArrayXd::LinSpaced(kSize, 1, kSize) * std::numbers::pi / 521;
  CHECK(largest_gap(solver.values(), (2 + 2 * angles.cos()).matrix()) < 1e-12);
  CHECK(solver.vectors(2) == detail::SymmetricEigen(a, 1).vectors(2));
}

TEST_CASE("all routes of PCA give the same eigenvectors, variances and signs") {
  const auto [rows, columns] = GENERATE(table<Index, Index>({{300, 130}, {110, 270}, {9, 7}}));
  const double noise = GENERATE(0.01, 30.0);  // the second leaves a flat spectrum
  const MatrixXd x = decaying(rows, columns, 0.7, noise).array() + 100;
  const Pca<double> expected = fit_pca(x, {.components = 5, .route = PcaRoute::covariance});
  const MatrixXd images = times_transpose(expected.components, plain_covariance(x));
  CHECK(largest_gap(expected.variances.cwiseInverse().asDiagonal() * images, expected.components) <
        1e-11);
  for (const PcaRoute route : {PcaRoute::gram, PcaRoute::iteration}) {
    const Pca<double> pca = fit_pca(x, {.components = 5, .route = route});
    CHECK(pca.route == route);
    CHECK(pca.status == Status::converged);
    CHECK(pca.rank == std::min(rows - 1, columns));
    CHECK((pca.variances.cwiseQuotient(expected.variances).array() - 1).abs().maxCoeff() < 1e-10);
    CHECK(largest_gap(pca.variance_ratios, expected.variance_ratios) < 1e-10);
    CHECK(largest_gap(pca.components, expected.components) < 1e-5);
  }
}

TEST_CASE("every route keeps the digits of variances down to 1e-11 of the largest") {
  // Columns of a Hadamard matrix are orthogonal and centred, so the variances are known exactly.
  const auto hadamard = [](Index i, Index j) {
    return std::popcount(static_cast<unsigned>(i & j)) % 2 == 0 ? 1.0 : -1.0;
  };
  const Index columns = GENERATE(16, 128);
  Eigen::VectorXd deviations(12);
  for (Index k = 0; k < 12; ++k) deviations[k] = std::pow(10, -0.5 * static_cast<double>(k));
  const MatrixXd scores = MatrixXd::NullaryExpr(
      256, 12, [&](Index i, Index k) { return deviations[k] * hadamard(i, k + 1); });
  const MatrixXd x =
      times_transpose(scores, MatrixXd(MatrixXd::NullaryExpr(columns, 12, hadamard)));
  const Eigen::ArrayXd exact =
      deviations.array().square() * static_cast<double>(columns) * 256 / 255;
  for (const PcaRoute route : {PcaRoute::covariance, PcaRoute::gram, PcaRoute::iteration}) {
    const Pca<double> pca = fit_pca(x, {.components = 12, .route = route});
    CHECK((pca.variances.array() / exact - 1).abs().maxCoeff() < 1e-8);
  }
}

TEST_CASE("PCA picks its route by shape") {
  CHECK(fit_pca(normal_matrix(30, 8, 5)).route == PcaRoute::covariance);
  CHECK(fit_pca(normal_matrix(8, 30, 5)).route == PcaRoute::gram);
  const Pca<double> few = fit_pca(decaying(400, 350, 0.7, 0.1), {.components = 2});
  CHECK(few.route == PcaRoute::iteration);
  CHECK_FALSE(few.rank_is_exact);
}

TEST_CASE("every route finds a low rank, and completes the basis beyond it") {
  const auto [rows, columns] = GENERATE(table<Index, Index>({{150, 90}, {70, 160}}));
  const PcaRoute route = GENERATE(PcaRoute::covariance, PcaRoute::gram, PcaRoute::iteration);
  const MatrixXd x = decaying(rows, columns, 0.9, 0).array() + 1e4;
  const Pca<double> pca = fit_pca(x, {.components = 15, .route = route});
  CHECK(pca.rank == 12);
  CHECK(pca.rank_is_exact);
  CHECK(pca.variances.tail(3).isZero(0));
  CHECK(gap_from_identity(times_transpose(pca.components, pca.components)) < 1e-12);
  CHECK(pca.reconstruction_error(x).maxCoeff() < 1e-18);
  CHECK(fit_pca(x.cast<float>(), {.components = 15, .route = route}).rank == 12);
}

TEST_CASE("the iteration finds every vector of a repeated variance") {
  MatrixXd x = MatrixXd::Zero(200, 100);
  for (Index j = 0; j < 100; ++j) {
    x(2 * j, j) = j < 7 ? 2 : 1 - 0.005 * static_cast<double>(j);
    x(2 * j + 1, j) = -x(2 * j, j);
  }
  const Pca<double> pca = fit_pca(x, {.components = 7, .route = PcaRoute::iteration});
  CHECK(largest_gap(pca.variances, Eigen::VectorXd::Constant(7, 8.0 / 199)) < 1e-12);
}

TEST_CASE("PCA gives the same bits at any thread count, and inside the caller's own loop") {
  const PcaRoute route = GENERATE(PcaRoute::covariance, PcaRoute::gram, PcaRoute::iteration);
  const MatrixXd x =
      route == PcaRoute::gram ? decaying(70, 4500, 0.8, 1) : decaying(4500, 70, 0.8, 1);
  const auto fit = [&](int threads) {
    const Pca<double> pca = fit_pca(x, {.components = 6, .threads = threads, .route = route});
    return pca.transform(x);
  };
  const MatrixXd serial = fit(1);
  CHECK(fit(7) == serial);
  MatrixXd nested[2];
  detail::parallel_for(2, 2, [&](Index i, int) { nested[i] = fit(0); });
  CHECK(nested[0] == serial);
  CHECK(nested[1] == serial);
}

TEST_CASE("the iteration of PCA can run out, be cancelled, or pass on an exception") {
  const MatrixXd x = normal_matrix(200, 150, 6);
  PcaOptions options{.components = 3, .route = PcaRoute::iteration, .max_iterations = 2};
  const Pca<double> short_run = fit_pca(x, options);
  CHECK(short_run.status == Status::iteration_limit);
  CHECK(short_run.iterations == 2);
  CHECK(gap_from_identity(times_transpose(short_run.components, short_run.components)) < 1e-12);
  options.progress = [](const Progress&) { return false; };
  CHECK(fit_pca(x, options).status == Status::cancelled);
  options.progress = [](const Progress&) -> bool { throw std::logic_error("mine"); };
  CHECK_THROWS_WITH(fit_pca(x, options), "mine");
}

}  // namespace unnorm::test::pca_routes
