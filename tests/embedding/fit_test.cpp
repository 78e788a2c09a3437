#include <numbers>

#include "cluster/clustered_data.hpp"
#include "support/catch.hpp"
#include "unnorm/embedding.hpp"
#include "unnorm/embedding/forces.hpp"

namespace unnorm::test::embedding {

using Eigen::MatrixXd;

/// Row i belongs to cluster i % clusters.
MatrixXd separate_clusters(Index rows, Index clusters, std::uint64_t seed) {
  MatrixXd x = normal_matrix(rows, 20, seed);
  const MatrixXd centers = 5 * normal_matrix(clusters, 20, 99);
  for (Index i = 0; i < rows; ++i) x.row(i) += centers.row(i % clusters);
  return x;
}

/// The share of the rows whose nearest in the map is of their cluster.
double purity(const Eigen::MatrixXi& nearest, Index clusters) {
  double right = 0;
  for (Index i = 0; i < nearest.rows(); ++i) right += nearest(i, 0) % clusters == i % clusters;
  return right / static_cast<double>(nearest.rows());
}

double purity(const Embedding& map, Index clusters) {
  return purity(nearest_neighbors(map.points, 1).indices, clusters);
}

template <int Dimension>
void check_gradient(Index d) {
  constexpr Index kRows = 150;
  constexpr double kNormalizer = 3;
  const detail::NeighborTable table = nearest_neighbors(normal_matrix(kRows, 4, 1), 5).indices;
  const detail::Places places = (3 * normal_matrix(kRows, d, 2)).cast<float>();
  const auto loss = [&](const MatrixXd& y) {
    double sum = 0;
    for (Index i = 0; i < kRows; ++i) {
      const auto q = [&](Index j) { return 1 / (1 + (y.row(i) - y.row(j)).squaredNorm()); };
      for (const int j : table.row(i)) sum += std::log1p(kNormalizer / q(j)) / 5;
      for (Index j = 0; j < kRows; ++j) sum += std::log1p(q(j) / kNormalizer);
    }
    return sum;
  };
  const detail::NeighborGraph graph(table, 1);
  detail::NoiseTree tree(kRows, d, 1);
  tree.update(places, true);
  detail::LeafForces<Dimension> exact;
  detail::LeafForces<Dimension> coarse;
  double squared_error = 0;
  double square = 0;
  for (Index leaf = 0; leaf < tree.leaves(); ++leaf) {
    detail::NoiseTree::View view;
    tree.look_from(leaf, 0, view);
    exact.find(graph, places, tree, leaf, view, kNormalizer, false);
    tree.look_from(leaf, 0.7F, view);
    coarse.find(graph, places, tree, leaf, view, kNormalizer, false);
    const Index i = tree.rows_in(leaf) - 1;
    for (Index j = 0; j < d; ++j) {
      MatrixXd above = places.cast<double>();
      MatrixXd below = above;
      above(tree.row(leaf, i), j) += 1e-4;
      below(tree.row(leaf, i), j) -= 1e-4;
      CHECK(std::abs(4 * exact.gradient[j][i] - (loss(above) - loss(below)) / 2e-4) < 1e-5);
      squared_error += std::pow(coarse.gradient[j][i] - exact.gradient[j][i], 2);
      square += std::pow(exact.gradient[j][i], 2);
    }
  }
  // To put a node of width w at its mean errs by (w / distance)² / 4 to second order.
  CHECK(std::sqrt(squared_error / square) < 0.7 / 4);
}

TEST_CASE("the gradient of a map agrees with finite differences of NCE's loss") {
  check_gradient<2>(2);
  check_gradient<3>(3);
  check_gradient<0>(1);
  check_gradient<0>(5);
}

TEST_CASE("a map parts clusters in any small dimension, alike on 1, 2 and 5 threads") {
  const MatrixXd x = separate_clusters(1100, 10, 1);
  EmbeddingOptions options{.dimension = GENERATE(1, 2, 3, 6), .iterations = 100, .threads = 1};
  const Embedding map = fit_embedding(x, options);
  CHECK(purity(map, 10) > (options.dimension == 1 ? 0.9 : 0.999));
  for (const int threads : {2, 5}) {
    options.threads = threads;
    CHECK(fit_embedding(x, options).points == map.points);
  }
}

TEST_CASE("a map unrolls a sheet, and says how many neighbours it kept") {
  Random random(1);
  MatrixXd x(1500, 3);
  MatrixXd flat(1500, 2);
  for (Index i = 0; i < x.rows(); ++i) {
    const double angle = 1.5 * std::numbers::pi * std::sqrt(1 + 8 * random.uniform());
    flat.row(i) << angle * angle / 2, 21 * random.uniform();
    x.row(i) << angle * std::cos(angle), flat(i, 1), angle * std::sin(angle);
  }
  const Embedding map = fit_embedding(x, {.neighbors = 10});
  Eigen::ArrayXd on_sheet = (flat.rowwise() - flat.row(0)).rowwise().norm();
  Eigen::ArrayXd in_map = (map.points.rowwise() - map.points.row(0)).rowwise().norm();
  on_sheet -= on_sheet.mean();
  in_map -= in_map.mean();
  CHECK(on_sheet.matrix().normalized().dot(in_map.matrix().normalized()) > 0.9);
  const Eigen::MatrixXi before = nearest_neighbors(x, 10).indices;
  const Eigen::MatrixXi after = nearest_neighbors(map.points, 10).indices;
  Index kept = 0;
  for (Index i = 0; i < after.size(); ++i)
    kept += (before.row(i % 1500).array() == after(i)).count();
  CHECK(map.summary.neighbors_kept == Approx(static_cast<double>(kept) / 15'000));
}

TEST_CASE("exaggeration trades neighbours for compact clusters") {
  const MatrixXd x = separate_clusters(600, 6, 2);
  const auto crowding = [](const Embedding& map) {
    return nearest_neighbors(map.points, 50).distances.mean() / map.points.norm();
  };
  const Embedding sharp = fit_embedding(x, {.exaggeration = 1});
  const Embedding compact = fit_embedding(x, {.exaggeration = 4});
  CHECK(sharp.summary.neighbors_kept > compact.summary.neighbors_kept);
  CHECK(crowding(compact) < crowding(sharp) / 2);
}

TEST_CASE("copies of a row land together, however many there are") {
  MatrixXd x = separate_clusters(400, 4, 3);
  for (Index i = 4; i < 200; i += 4) x.row(i) = x.row(0);
  x.row(399) = x.row(3);
  const Embedding map = fit_embedding(x);
  CHECK(map.points.row(196) == map.points.row(0));
  CHECK(map.points.row(399) == map.points.row(3));
  CHECK(purity(map, 4) == 1);
  const Embedding of_one = fit_embedding(MatrixXd::Ones(50, 12));
  CHECK(of_one.points.isZero(0));
  CHECK(of_one.transform(x.topLeftCorner(2, 12)).isZero(0));
}

TEST_CASE("fewer rows than neighbours have a map") {
  const Index rows = GENERATE(1, 2, 3, 12);
  const MatrixXd x = separate_clusters(rows, 2, 4);
  const Embedding map = fit_embedding(x);
  REQUIRE(map.points.rows() == rows);
  CHECK(map.points.allFinite());
  if (rows > 1) CHECK(map.points.row(0) != map.points.row(1));
  if (rows == 12) CHECK(purity(map, 2) == 1);
}

TEST_CASE("far pieces and a far outlier leave the rest to fill the picture") {
  MatrixXd x = separate_clusters(600, 3, 5);
  x(0, 0) = GENERATE(1e3, 1e30);
  const Embedding map = fit_embedding(x);
  const auto width = [](const MatrixXd& points) {
    return (points.colwise().maxCoeff() - points.colwise().minCoeff()).norm();
  };
  CHECK(width(map.points.bottomRows(599)) > 0.8 * width(map.points));
  CHECK(width(map.points(Eigen::seqN(1, 200, 3), Eigen::seqN(0, 2))) > 0.05 * width(map.points));
  CHECK(purity(map, 3) > 0.99);
}

TEST_CASE("new rows are placed each on its own, and a fitted row at its own place") {
  const MatrixXd x = separate_clusters(500, 5, 6);
  const MatrixXd fresh = separate_clusters(100, 5, 7);
  const Embedding map = fit_embedding(x, {.metric = GENERATE(Metric::euclidean, Metric::cosine)});
  const MatrixXd before = map.points;
  const MatrixXd places = map.transform(fresh);
  CHECK(purity(nearest_neighbors(map.points, places, 1).indices, 5) == 1);
  CHECK(map.transform(fresh.row(17)) == places.row(17));
  CHECK(map.transform(x) == before);
  CHECK(map.points == before);
}

TEST_CASE("a map is fitted to the caller's own graph, which may have gaps and repeats") {
  const MatrixXd x = separate_clusters(400, 8, 8);
  Neighbors graph = nearest_neighbors(x, x, 10);  // with each row itself
  graph.indices.col(9) = graph.indices.col(8);
  graph.indices.bottomRightCorner(100, 4).setConstant(-1);
  const Embedding map = fit_embedding(graph);
  CHECK(purity(map, 8) == 1);
  const MatrixXd places = map.transform(nearest_neighbors(x, separate_clusters(40, 8, 9), 10));
  CHECK(purity(nearest_neighbors(map.points, places, 1).indices, 8) == 1);
  CHECK_THROWS_WITH(map.transform(x), ContainsText("Neighbors"));
  graph.indices(5, 2) = 400;
  CHECK_THROWS_WITH(fit_embedding(graph), ContainsText("row 5, column 2"));
}

TEST_CASE("a map reports its progress, and stops when told") {
  const auto early = [](const Progress& now) { return now.iteration < 30 && now.loss > 0; };
  const Embedding map = fit_embedding(separate_clusters(100, 2, 1), {.progress = early});
  CHECK(map.summary.status == Status::cancelled);
  CHECK(map.summary.iterations == 30);
}

}  // namespace unnorm::test::embedding
