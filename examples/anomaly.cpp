// Gives each row of a table an anomaly score, and flags those above a threshold that ordinary rows
// pass at a chosen rate. The columns may have any units, and need no preparation.

#include "unnorm/anomaly.hpp"

#include <algorithm>
#include <iostream>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include "support/example.hpp"
#include "unnorm/core/random.hpp"

namespace {

using Eigen::Index;

/// A pump's readings through its cycle, in very different units. The last rows are faults, most of
/// which look ordinary in each column by itself.
example::Table pump_readings(unnorm::Random& random) {
  constexpr Index kRows = 3000;
  constexpr Index kFaults = 15;
  Eigen::MatrixXd x(kRows, 4);
  for (Index i = 0; i < kRows; ++i) {
    const double phase = 2 * std::numbers::pi * random.uniform();
    const double flow_phase = i < kRows - kFaults ? phase : phase + 1 + 4 * random.uniform();
    x(i, 0) = 2e5 + 5e4 * (std::cos(phase) + 0.04 * random.normal());
    x(i, 1) = 0.003 + 0.001 * (std::sin(2 * flow_phase) + 0.04 * random.normal());
    x(i, 2) = std::round(1450 + 5 * random.normal());
    x(i, 3) = 230;
  }
  return {.values = x, .names = {"pressure (Pa)", "flow (m³/s)", "speed (rpm)", "supply (V)"}};
}

/// The two columns whose values do most for the scores of the chosen rows: when such a column takes
/// its values from other rows, those scores change most.
std::vector<Index> telling_columns(const unnorm::AnomalyDetector& detector,
                                   const Eigen::MatrixXd& x, const std::vector<Index>& chosen,
                                   unnorm::Random& random) {
  const Eigen::MatrixXd rows = unnorm::DataView(x).gather<double>(chosen);
  const Eigen::VectorXd scores = detector.score(rows);
  std::vector<double> changes;
  for (Index j = 0; j < x.cols(); ++j) {
    Eigen::MatrixXd changed = rows;
    for (double& value : changed.col(j)) value = x(random.below(x.rows()), j);
    changes.push_back((detector.score(changed) - scores).squaredNorm());
  }
  std::vector<Index> columns(x.cols());
  std::iota(columns.begin(), columns.end(), 0);
  std::ranges::stable_sort(columns, [&](Index a, Index b) { return changes[a] > changes[b]; });
  return {std::min(columns[0], columns[1]), std::max(columns[0], columns[1])};
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    std::string file;
    std::string folder = ".";
    double rate = 0;
    std::uint64_t seed = 0;
    example::TableOptions columns;
    example::FitFiles files;
    example::parse_arguments(
        argc, argv, "Scores the rows of a table by how anomalous they are.",
        {{"FILE", &file, "a table with a sample in each row; without one, a pump's readings"},
         {"--rate", &rate,
          "the rate of false alarms; 0 means 0.01, or the least that the rows allow"},
         {"--seed", &seed, "the seed of the random numbers"},
         files.save_option(),
         files.load_option(),
         {"--output", &folder, "the folder for the results"}},
        &columns);
    example::Outputs outputs(folder, {file});
    unnorm::Random random(seed);
    const example::Table table =
        file.empty() ? pump_readings(random) : files.read_table(file, columns);
    const Eigen::MatrixXd& x = table.values;

    const auto detector = files.get(
        file, table.names, [&] { return unnorm::fit_anomaly_detector(x, {.seed = seed}); });
    if (rate == 0)
      rate = std::max(0.01, 1 / static_cast<double>(detector.summary.held_out_rows + 1));
    const double threshold = detector.threshold(rate);
    const Eigen::VectorXd scores = detector.score(x);
    const Eigen::VectorXd flagged = (scores.array() > threshold).cast<double>();

    std::vector<Index> worst(x.rows());
    std::iota(worst.begin(), worst.end(), 0);
    std::ranges::stable_sort(worst, [&](Index a, Index b) { return scores[a] > scores[b]; });
    std::cout << detector.summary << '\n'
              << flagged.sum() << " of " << x.rows() << " rows score above " << threshold
              << ", the threshold for a false-alarm rate of " << rate << ". The highest:\n";
    for (const Index i : std::span(worst).first(std::min<Index>(5, x.rows()))) {
      std::cout << (file.empty() ? "  row " : "  line ")
                << (file.empty() ? static_cast<std::size_t>(i + 1) : table.lines[i]) << ": "
                << scores[i] << '\n';
    }

    example::Figure figure("Anomalies");
    const auto draw = [&](const example::Axes& axes,
                          const Eigen::MatrixXd& view) -> example::Plot& {
      const auto above = std::span(worst).first(static_cast<std::size_t>(flagged.sum()));
      return figure.plot(axes)
          .points(view, {.color = "#999999"})
          .points(unnorm::DataView(view).gather<double>(above),
                  {.name = "flagged", .color = "#d62728"});
    };
    Eigen::MatrixXd view(x.rows(), 2);
    if (x.cols() > 1) {
      const std::vector<Index> some(worst.begin(), worst.begin() + std::min<Index>(x.rows(), 100));
      const std::vector<Index> shown = telling_columns(detector, x, some, random);
      view << x.col(shown[0]), x.col(shown[1]);
      draw({"The two most telling columns", table.names[shown[0]], table.names[shown[1]]}, view);
    }
    const auto count = static_cast<double>(x.rows());
    view << Eigen::VectorXd::LinSpaced(x.rows(), 1, count), scores;
    draw({"Scores", "row", "score"}, view)
        .line(Eigen::Vector2d(1, count), Eigen::Vector2d(threshold, threshold),
              {.name = "threshold", .color = "black", .dashed = true});

    Eigen::MatrixXd results(x.rows(), 3);
    results << scores, flagged, detector.noise_score(x);
    outputs.add("anomaly.svg", figure.svg());
    outputs.add("anomaly_scores.csv",
                example::csv({"score", "flagged", "noise score"}, results, table.left_out));
    outputs.write();
  });
}
