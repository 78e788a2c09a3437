// Learns the density of two spirals, or of any table of two columns, with a neural energy. The
// picture shows how a flow's draws close in on the data, the negatives that the network was last
// trained against, and the result.

#include <cmath>
#include <iostream>
#include <numbers>
#include <stdexcept>
#include <string>

#include "support/example.hpp"
#include "unnorm/flow.hpp"
#include "unnorm/neural.hpp"

namespace {

using Eigen::Index;

constexpr Index kCells = 150;  // along each side of a picture
constexpr Index kDraws = 4000;

/// Two interlocked arms of one and a half turns.
example::Table two_spirals(Index rows, std::uint64_t seed) {
  unnorm::Random random(seed);
  Eigen::MatrixXd x(rows, 2);
  for (Index i = 0; i < rows; ++i) {
    const double share = std::sqrt(random.uniform());
    const double angle = std::numbers::pi * (3 * share + static_cast<double>(i % 2));
    x(i, 0) = 3 * share * std::cos(angle) + 0.1 * random.normal();
    x(i, 1) = 3 * share * std::sin(angle) + 0.1 * random.normal();
  }
  return {.values = x, .names = {"x", "y"}};
}

/// The range of a column, with a margin.
example::Range around(const Eigen::VectorXd& column) {
  const double margin = 0.08 * (column.maxCoeff() - column.minCoeff());
  return {column.minCoeff() - margin, column.maxCoeff() + margin};
}

/// The centres of the cells that cover a rectangle, with x running fastest.
Eigen::MatrixXd cell_centers(example::Range x, example::Range y) {
  const Eigen::ArrayXd shares = Eigen::ArrayXd::LinSpaced(kCells, 0.5, kCells - 0.5) / kCells;
  Eigen::MatrixXd centers(kCells * kCells, 2);
  for (Index j = 0; j < kCells; ++j) {
    centers.col(0).segment(j * kCells, kCells) = x.low + (x.high - x.low) * shares;
    centers.col(1).segment(j * kCells, kCells).setConstant(y.low + (y.high - y.low) * shares[j]);
  }
  return centers;
}

std::string picture(const example::Table& table, const unnorm::NeuralDensity<float>& fit,
                    std::uint64_t seed) {
  const example::Range x = around(table.values.col(0));
  const example::Range y = around(table.values.col(1));
  const Eigen::MatrixXd centers = cell_centers(x, y);
  const auto axes = [&](const std::string& title) {
    return example::Axes{.title = title, .x_label = table.names[0], .y_label = table.names[1]};
  };
  example::Figure figure("A neural density, learnt by contrast with noise", {.columns = 3});
  const auto show = [&](const std::string& title, const Eigen::MatrixXd& draws) {
    std::vector<Index> inside;
    for (Index i = 0; i < draws.rows(); ++i) {
      if (draws(i, 0) > x.low && draws(i, 0) < x.high && draws(i, 1) > y.low &&
          draws(i, 1) < y.high)
        inside.push_back(i);
    }
    figure.plot(axes(title)).points(draws(inside, {0, 1}));
  };
  show("Data", table.values);
  for (const int epochs : {1, 5, 25}) {
    const auto flow = unnorm::fit_flow(table.values, {.seed = seed, .max_epochs = epochs});
    show("A flow's draws, epoch " + std::to_string(epochs), flow.sample(kDraws, seed));
  }
  show(fit.summary.noise.starts_with("Gaussian") ? "The last negatives, from a mixture"
                                                 : "The last negatives, from the flow",
       fit.noise_sample(kDraws, seed));
  const Eigen::MatrixXd cells = fit.log_density(centers).array().exp().reshaped(kCells, kCells);
  figure.plot(axes("Learnt density")).heat_map(cells, x, y);
  return figure.svg();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    std::string file;
    std::string folder = ".";
    Index rows = 10000;
    unnorm::NeuralOptions options;
    example::TableOptions columns;
    example::FitFiles files;
    example::parse_arguments(
        argc, argv, "Learns a density of two variables with a neural network.",
        {{"FILE", &file, "a table of two columns, a sample in each row; without one, two spirals"},
         {"--rows", &rows, "the number of points on the spirals"},
         {"--steps", &options.max_iterations, "the most batches to train a network on"},
         {"--seed", &options.seed, "the seed of the random numbers"},
         files.save_option(),
         files.load_option(),
         {"--output", &folder, "the folder for the results"}},
        &columns);
    example::Outputs outputs(folder, {file});
    const example::Table table =
        file.empty() ? two_spirals(rows, options.seed) : files.read_table(file, columns);
    if (table.values.cols() != 2) {
      throw std::runtime_error("the picture needs two columns: choose them with --columns");
    }

    example::ProgressLine line;
    options.progress = line.of_training();
    const auto fit = files.get(file, table.names,
                               [&] { return unnorm::fit_neural_density(table.values, options); });
    line.clear();
    std::cout << fit.summary;

    // The picture needs flows of the fit's own rows.
    if (!files.loads()) outputs.add("spirals.svg", picture(table, fit, options.seed));
    outputs.add("log_density.csv",
                example::csv({"log density"}, fit.log_density(table.values), table.left_out));
    outputs.write();
  });
}
