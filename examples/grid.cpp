// A grid of spins near its critical coupling: hundreds of variables, far too many to sum over.

#include <cmath>
#include <iostream>
#include <stdexcept>
#include <vector>

#include "support/example.hpp"
#include "unnorm/model/ising.hpp"
#include "unnorm/nce.hpp"
#include "unnorm/sample.hpp"

namespace {

using Eigen::Index;

/// Spins are numbered line by line, and each is joined to the one on its right and the one below.
std::vector<unnorm::Edge> grid_edges(Index side) {
  std::vector<unnorm::Edge> edges;
  for (Index k = 0; k < side * side; ++k) {
    if ((k + 1) % side != 0) edges.emplace_back(k, k + 1);
    if (k + side < side * side) edges.emplace_back(k, k + side);
  }
  return edges;
}

/// No fields, and couplings that rise above the critical 0.44 on a ring and fall below it
/// elsewhere.
Eigen::VectorXd ring_of_couplings(const unnorm::IsingModel<>& model, Index side) {
  Eigen::VectorXd theta = Eigen::VectorXd::Zero(model.parameter_count());
  for (Index k = model.dimension(); const auto& [i, j] : model.edges()) {
    const Index across = i % side + j % side - (side - 1);
    const Index down = i / side + j / side - (side - 1);
    const double radius = std::hypot(across, down) / side;
    theta[k++] = 0.25 + 0.35 * std::exp(-std::pow((radius - 0.6) / 0.25, 2));
  }
  return theta;
}

/// Each coupling at the middle of its edge. The cells between them get the mean of those they
/// touch.
Eigen::MatrixXd coupling_map(const unnorm::IsingModel<>& model, const Eigen::VectorXd& theta,
                             Index side) {
  Eigen::ArrayXXd totals = Eigen::ArrayXXd::Zero(2 * side + 1, 2 * side + 1);
  Eigen::ArrayXXd counts = totals;
  for (Index k = model.dimension(); const auto& [i, j] : model.edges()) {
    for (const auto& [right, down] : {std::pair{1, 1}, {0, 1}, {2, 1}, {1, 0}, {1, 2}}) {
      const Index column = i % side + j % side + right;
      const Index line = i / side + j / side + down;
      totals(column, line) += theta[k];
      counts(column, line) += 1;
    }
    ++k;
  }
  return (totals / counts).block(1, 1, 2 * side - 1, 2 * side - 1).rowwise().reverse();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    Index side = 16;
    Index rows = 2000;
    std::uint64_t seed = 0;
    std::string folder = ".";
    example::parse_arguments(argc, argv,
                             "Draws grids of spins, finds their couplings, and draws from the fit.",
                             {{"--side", &side, "spins along a side of the grid, from 3 to 64"},
                              {"--rows", &rows, "grids to draw and fit, at least 100"},
                              {"--seed", &seed, "selects the data, the noise and the draws"},
                              {"--output", &folder, "folder for the picture"}});
    if (side < 3 || side > 64) throw std::runtime_error("--side must be from 3 to 64");
    if (rows < 100) throw std::runtime_error("--rows must be at least 100");
    example::Outputs outputs(folder);

    const unnorm::IsingModel<> model(side * side, grid_edges(side));
    const Eigen::VectorXd truth = ring_of_couplings(model, side);
    const auto data = unnorm::sample(model, truth, rows, {.seed = seed});
    const auto fit = unnorm::fit_nce(model, data.points, {.seed = seed + 1});
    std::cout << fit.summary << "ln Z           " << fit.log_partition << " ± "
              << example::rounded(fit.summary.log_partition_error, 2) << " at the fit, and "
              << data.log_partition << " ± " << example::rounded(data.log_partition_error, 2)
              << " at the truth\n\nCouplings along a line from the border to the centre:\n";

    const Index middle = model.dimension() + side / 2 * (2 * side - 1);
    std::vector<Index> chosen;
    for (Index column = 0; column < side / 2; ++column) chosen.push_back(middle + 2 * column);
    std::cout << unnorm::infer(fit, data.points, {.parameters = chosen}) << "In truth:";
    for (const Index k : chosen) std::cout << ' ' << example::rounded(truth[k], 2);
    std::cout << "\n\n";

    constexpr Index kShown = 20;
    example::Figure figure("A grid of spins near its critical coupling",
                           {.columns = 2, .panel_width = 369});
    // Spins of +1 become grey, which sets them apart from the white page.
    figure.tiles("Data", data.points.topRows(kShown).cwiseMin(0), side);
    figure.tiles("Draws from the fit", fit.sample(kShown, seed + 2).cwiseMin(0), side);
    const Eigen::MatrixXd true_map = coupling_map(model, truth, side);
    const Eigen::MatrixXd found_map = coupling_map(model, fit.parameters, side);
    const example::Range span{0.75, side + 0.25};
    // Each map covers the other, which gives both the same scale of colours.
    figure.plot({.title = "True couplings", .equal_scale = true})
        .heat_map(found_map, span, span)
        .heat_map(true_map, span, span);
    figure.plot({.title = "Couplings found", .equal_scale = true})
        .heat_map(true_map, span, span)
        .heat_map(found_map, span, span);
    outputs.add("grid.svg", figure.svg());
    outputs.write();
  });
}
