#include <fstream>
#include <sstream>
#include <string>

#include "cluster/clustered_data.hpp"
#include "support/catch.hpp"
#include "support/reference_data.hpp"
#include "unnorm/cluster/lloyd.hpp"
#include "unnorm/cluster/seeding.hpp"
#include "unnorm/kmeans.hpp"

namespace unnorm::test::breathing {

/// How many of the first seeds end above 1.001 times the best inertia.
int misses(const Eigen::MatrixXd& x, Index k, double best, std::uint64_t seeds) {
  int count = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    count +=
        static_cast<int>(fit_kmeans(x, k, {.seed = seed, .threads = 1}).inertia > 1.001 * best);
  }
  return count;
}

/// The inertia that Lloyd's iteration reaches from the centres that made the data.
double planted_inertia(const Eigen::MatrixXd& x, const Eigen::MatrixXd& centers) {
  return fit_kmeans(x, centers.rows(), {.initial_centers = centers}).inertia;
}

/// The lines after the header of a reference table, with spaces for commas.
std::istringstream reference_lines(const std::string& name) {
  std::ifstream file(reference_folder() / name);
  std::string text;
  std::getline(file, text);
  std::getline(file, text, '\0');
  std::ranges::replace(text, ',', ' ');
  return std::istringstream(text);
}

TEST_CASE("default k-means reaches the best known SSE of the benchmark sets", "[kmeans]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  std::istringstream table = reference_lines("kmeans/best_known.csv");
  for (int set = 0; set < 6; ++set) {
    std::string name;
    Index k = 0;
    double best = 0;
    REQUIRE(table >> name >> k >> best);
    CAPTURE(name);
    CHECK(misses(read_reference("kmeans/" + name + ".csv"), k, best, k < 100 ? 5 : 1) == 0);
  }
}

TEST_CASE("default k-means reaches the published optima of iris", "[kmeans]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const Eigen::MatrixXd x = read_reference("classic/iris.csv");
  std::istringstream table = reference_lines("classic/iris.optimal_sse.csv");
  for (int line = 0; line < 7; ++line) {
    Index k = 0;
    double published = 0;
    double computed = 0;
    REQUIRE(table >> k >> published >> computed);
    CAPTURE(k);
    CHECK(misses(x, k, published, 5) == 0);
  }
}

TEST_CASE("default k-means finds a grid of clusters that plain runs miss", "[kmeans]") {
  Eigen::MatrixXd centers(49, 2);
  for (int c = 0; c < 49; ++c) centers.row(c) << 4.5 * (c % 7), 4.5 * std::floor(c / 7.0);
  const Eigen::MatrixXd x = rows_around(centers, 3000, 1);
  const double best = planted_inertia(x, centers);
  CHECK(misses(x, 49, best, 5) == 0);

  const detail::Points<double> points(x, {}, 1);
  int plain_misses = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    detail::Lloyd<double> plain(points, detail::seed_centers(points, 49, random));
    plain.run(100, 0);
    plain_misses += static_cast<int>(points.from_squares(plain.inertia()) > 1.001 * best);
  }
  CHECK(plain_misses >= 5);
}

TEST_CASE("default k-means finds clusters in many dimensions and in far-apart groups", "[kmeans]") {
  Eigen::MatrixXd centers = normal_matrix(16, 40, 1);
  centers.topRows(8).array() += GENERATE(0.0, 1e9);
  const Eigen::MatrixXd x = rows_around(centers, 800, 1);
  CHECK(misses(x, 16, planted_inertia(x, centers), 3) == 0);
}

TEST_CASE("default k-means finds small clusters beside large ones", "[kmeans]") {
  Eigen::MatrixXd centers(10, 2);
  for (int c = 0; c < 10; ++c) centers.row(c) << 15 * (c % 5), c < 5 ? 0 : 15;
  Eigen::MatrixXd x(3210, 2);
  x << rows_around(centers.topRows(3), 3000, 1), rows_around(centers.bottomRows(7), 210, 2);
  CHECK(misses(x, 10, planted_inertia(x, centers), 5) == 0);
}

TEST_CASE("default k-means equals the best of all partitions of a few rows", "[kmeans]") {
  const Eigen::MatrixXd x = normal_matrix(9, 2, GENERATE(range(0, 10)));
  double best = kInfinity<>;
  for (int code = 0; code < 6561; ++code) {  // 3⁸ labellings; the last row is in cluster 0
    Eigen::Matrix3d sums = Eigen::Matrix3d::Zero();
    for (int i = 0, rest = code; i < 9; ++i, rest /= 3) {
      sums.col(rest % 3) += Eigen::Vector3d(x(i, 0), x(i, 1), 1);
    }
    double inertia = x.squaredNorm();
    for (Index c = 0; c < 3; ++c) {
      inertia -= sums.col(c).head<2>().squaredNorm() / std::max(sums(2, c), 1.0);
    }
    best = std::min(best, inertia);
  }
  CHECK(fit_kmeans(x, 3).inertia == Approx(best).epsilon(1e-12));
}

TEST_CASE("without clusters, the default takes at most five plain runs of steps", "[kmeans]") {
  const Eigen::MatrixXd x = normal_matrix(5000, 8, 1);
  int plain_steps = 0;
  bool searching = false;
  const auto count_plain_steps = [&](const Progress& progress) {
    searching = searching || progress.stage == "breathing";
    plain_steps += static_cast<int>(!searching);
    return true;
  };
  const auto fit = fit_kmeans(x, 20, {.progress = count_plain_steps});
  CHECK(fit.summary.rounds > 0);
  CHECK(fit.summary.converged());
  CHECK(fit.summary.iterations <= 5 * plain_steps);
}

}  // namespace unnorm::test::breathing
