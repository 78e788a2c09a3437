// Clusters the rows of a table by k-means and by DBSCAN, and draws the two results side by side.
// k-means divides space among centres; DBSCAN follows dense regions of any shape, and leaves noise.

#include <algorithm>
#include <iostream>
#include <numbers>
#include <stdexcept>
#include <string>

#include "support/example.hpp"
#include "unnorm/core/random.hpp"
#include "unnorm/dbscan.hpp"
#include "unnorm/kmeans.hpp"
#include "unnorm/pca.hpp"

namespace {

using Eigen::Index;

/// A blob inside a ring, another beside it, and some stray points.
example::Table ring_and_blobs(unnorm::Random& random) {
  Eigen::MatrixXd x(1500, 2);
  random.fill_normal(x);
  for (Index i = 0; i < x.rows(); ++i) {
    const double angle = 2 * std::numbers::pi * random.uniform();
    const Eigen::RowVector2d on_ring(9 * std::cos(angle), 9 * std::sin(angle));
    if (i < 800) x.row(i) = on_ring + 0.5 * x.row(i);
    if (i >= 1100) x(i, 0) += 18;
    if (i >= 1450) x.row(i) << 36 * random.uniform() - 12, 24 * random.uniform() - 12;
  }
  return {.values = x, .names = {"x", "y"}};
}

/// Two coordinates to draw: the columns themselves, or the leading principal components.
Eigen::MatrixXd view_of(const example::Table& table, example::Axes& axes) {
  const Eigen::MatrixXd& x = table.values;
  if (x.cols() == 2) {
    axes = {.x_label = table.names[0], .y_label = table.names[1], .equal_scale = true};
    return x;
  }
  Eigen::MatrixXd view(x.rows(), 2);
  if (x.cols() == 1 || x.rows() < 3) {
    axes = {.x_label = table.names[0], .y_label = "row"};
    view << x.col(0), Eigen::VectorXd::LinSpaced(x.rows(), 1, static_cast<double>(x.rows()));
    return view;
  }
  axes = {
      .x_label = "principal component 1", .y_label = "principal component 2", .equal_scale = true};
  return unnorm::fit_pca(x, {.components = 2}).transform(x);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    std::string file;
    std::string folder = ".";
    Index k = 3;
    double eps = 0;
    Index min_points = 8;
    std::uint64_t seed = 0;
    example::TableOptions columns;
    example::FitFiles files;
    example::parse_arguments(
        argc, argv, "Clusters the rows of a table by k-means and by DBSCAN.",
        {{"FILE", &file, "a table with a sample in each row; without one, a ring and two blobs"},
         {"--clusters", &k, "the number of k-means clusters"},
         {"--eps", &eps, "the radius of DBSCAN; 0 chooses one"},
         {"--min-points", &min_points, "the rows within that radius of a core row"},
         {"--seed", &seed, "the seed of the random numbers"},
         files.save_option(),
         files.load_option(),
         {"--output", &folder, "the folder for the results"}},
        &columns);
    example::Outputs outputs(folder, {file});
    unnorm::Random random(seed);
    const example::Table table =
        file.empty() ? ring_and_blobs(random) : files.read_table(file, columns);
    const Eigen::MatrixXd& x = table.values;

    const auto kmeans =
        files.get(file, table.names, [&] { return unnorm::fit_kmeans(x, k, {.seed = seed}); });
    const Eigen::VectorXi nearest = kmeans.predict(x);
    std::cout << "k-means: " << kmeans.summary.distinct_centers << " clusters, inertia "
              << kmeans.inertia << " (" << kmeans.summary.status << ")\n";
    example::Figure figure("Clusters");
    example::Axes axes;
    const Eigen::MatrixXd view = view_of(table, axes);
    axes.title = "k-means, k = " + std::to_string(kmeans.centers.rows());
    figure.plot(axes).points_by_label(view, nearest);
    Eigen::MatrixXd labels = nearest.cast<double>();
    std::vector<std::string> names{"k-means"};

    if (files.loads()) {
      std::cout << "DBSCAN is not run: the saved fit is that of k-means alone.\n";
    } else {
      if (eps == 0) eps = unnorm::suggest_eps(x, std::min(min_points, x.rows()));
      const auto dbscan = unnorm::fit_dbscan(x, eps, min_points);
      std::cout << "DBSCAN:  " << dbscan.clusters << " clusters and "
                << (dbscan.labels.array() < 0).count() << " rows of noise, with eps " << eps
                << '\n';
      axes.title = "DBSCAN, eps = " + example::rounded(eps, 3) + " (noise in grey)";
      figure.plot(axes).points_by_label(view, dbscan.labels);
      labels.conservativeResize(Eigen::NoChange, 3);
      labels.rightCols(2) << dbscan.labels.cast<double>(), dbscan.core.cast<double>();
      names.insert(names.end(), {"DBSCAN", "core"});
    }
    outputs.add("clustering.svg", figure.svg());
    outputs.add("clusters.csv", example::csv(names, labels, table.left_out));
    outputs.add("centers.csv", example::csv(table.names, kmeans.centers));
    outputs.write();
  });
}
