// A map of a table in which neighbours stay together, beside its principal components.

#include "unnorm/embedding.hpp"
#include "unnorm/core/random.hpp"
#include "unnorm/pca.hpp"

#include <algorithm>
#include <iostream>
#include <map>
#include <numbers>
#include <optional>

#include "support/example.hpp"

namespace {

using Eigen::Index;

/// A sheet rolled up one and a half times, with eight bands along it as labels.
example::Table rolled_sheet(unnorm::Random& random) {
  example::Table table{Eigen::MatrixXd(4000, 3), {"x", "y", "z"}, {{"band"}}};
  for (auto row : table.values.rowwise()) {
    const double along = random.uniform();
    const double angle = 1.5 * std::numbers::pi * std::sqrt(1 + 8 * along);
    row << angle * std::cos(angle), 21 * random.uniform(), angle * std::sin(angle);
    table.left_out[0].cells.push_back(std::to_string(1 + static_cast<int>(8 * along)));
  }
  return table;
}

/// The rows that have each label.
std::map<std::string, std::vector<Index>> rows_by_label(const example::TextColumn& column) {
  std::map<std::string, std::vector<Index>> rows;
  for (Index i = 0; i < std::ssize(column.cells); ++i) rows[column.cells[i]].push_back(i);
  return rows;
}

/// The column of labels: the one named, else one with a usual name, else text with few values. A
/// column of numbers moves out of the measurements.
std::optional<example::TextColumn> take_labels(example::Table& table, const std::string& name) {
  const auto is_meant = [&](const std::string& candidate) {
    const std::string lower = example::lower_case(candidate);
    if (!name.empty()) return lower == example::lower_case(name) || lower == "column " + name;
    return lower == "label" || lower == "class" || lower == "target";
  };
  if (const auto found = std::ranges::find_if(table.names, is_meant); found != table.names.end()) {
    const Index j = found - table.names.begin();
    table.keep_as_label(j);
    const Index later = table.values.cols() - 1 - j;
    table.values.middleCols(j, later) = table.values.rightCols(later).eval();
    table.values.conservativeResize(Eigen::NoChange, j + later);
    table.names.erase(found);
  }
  for (const example::TextColumn& column : table.left_out) {
    if (is_meant(column.name)) return column;
  }
  if (!name.empty()) throw std::runtime_error("no column is named " + example::in_quotes(name));
  for (const example::TextColumn& column : table.left_out) {
    const std::size_t values = rows_by_label(column).size();
    if (values > 1 && values <= 20 && 2 * values <= column.cells.size()) return column;
  }
  return std::nullopt;
}

void draw(example::Plot& plot, const Eigen::MatrixXd& points,
          const std::optional<example::TextColumn>& labels) {
  if (!labels) return void(plot.points(points));
  const auto groups = rows_by_label(*labels);
  const auto is_number = [](const auto& group) {
    return example::to_double(group.first).has_value();
  };
  if (groups.size() > 20 && std::ranges::all_of(groups, is_number)) {
    Eigen::VectorXd values(points.rows());
    for (Index i = 0; i < values.size(); ++i) values[i] = *example::to_double(labels->cells[i]);
    return void(plot.points_by_value(points, values));
  }
  Eigen::VectorXi numbers(points.rows());
  for (int number = 0; const auto& [label, rows] : groups) {
    for (const Index row : rows) numbers[row] = number;
    if (groups.size() <= 20)
      plot.points(Eigen::MatrixXd(0, 2), {label, example::series_color(number)});
    ++number;
  }
  plot.points_by_label(points, numbers);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    std::string file;
    std::string label;
    std::string folder = ".";
    bool standardize = false;
    bool cosine = false;
    unnorm::EmbeddingOptions options{.neighbors = 0};
    example::TableOptions columns;
    example::FitFiles files;
    example::parse_arguments(
        argc, argv, "Maps the rows of a table to a plane, so that neighbours stay together.",
        {{"FILE", &file, "a table with a sample in each row; without one, a rolled-up sheet"},
         {"--label", &label,
          "the column to colour by; by default label, class, target, or text of few values"},
         {"--exaggeration", &options.exaggeration, "1 is like t-SNE, and 4 like UMAP"},
         {"--neighbors", &options.neighbors,
          "how many each row is drawn towards; 0 means 15, or 80 for the sheet"},
         {"--standardize", &standardize, "give each column variance 1, as different units need"},
         {"--cosine", &cosine, "compare the rows' directions"},
         {"--seed", &options.seed, "the seed of the random numbers"},
         files.save_option(),
         files.load_option(),
         {"--output", &folder, "the folder for the results"}},
        &columns);
    if (standardize && (files.saves() || files.loads()))
      throw std::runtime_error("a saved map keeps no scales, so --standardize cannot go with it");
    example::Outputs outputs(folder, {file});
    unnorm::Random random(options.seed);
    example::Table table = file.empty() ? rolled_sheet(random) : files.read_table(file, columns);
    const auto labels = take_labels(table, label);
    Eigen::MatrixXd& x = table.values;
    Eigen::MatrixXd scores = Eigen::MatrixXd::Zero(x.rows(), 2);
    if (x.rows() > 2) {
      const auto pca = unnorm::fit_pca(
          x, {.components = std::min<Index>(2, x.cols()), .standardize = standardize});
      scores.leftCols(pca.components.rows()) = pca.transform(x);
      if (standardize)
        x = (x.rowwise() - pca.mean.transpose()) * pca.scale.cwiseInverse().asDiagonal();
    }

    example::ProgressLine line;
    // Few neighbours would show the chance gaps of an even sheet as clusters.
    if (options.neighbors == 0) options.neighbors = file.empty() ? 80 : 15;
    if (cosine) options.metric = unnorm::Metric::cosine;
    options.progress = [&](const unnorm::Progress& now) {
      line.show("step " + std::to_string(now.iteration) + " of " +
                std::to_string(options.iterations));
      return true;
    };
    const unnorm::Embedding map =
        files.get(file, table.names, [&] { return unnorm::fit_embedding(x, options); });
    line.clear();
    const Eigen::MatrixXd points = files.loads() ? map.transform(x) : map.points;
    std::cout << x.rows() << " rows, " << x.cols() << " columns"
              << (labels ? ", coloured by " + example::in_quotes(labels->name) : "")
              << ". The map keeps " << example::rounded(100 * map.summary.neighbors_kept, 2)
              << "% of each row's neighbours.\n";

    example::Figure figure("Two views of the rows", {.panel_width = 500, .panel_height = 480});
    draw(figure.plot({.title = "Principal components", .equal_scale = true}), scores, labels);
    draw(figure.plot({.title = "Neighbour embedding", .equal_scale = true}), points, labels);
    outputs.add("embedding.svg", figure.svg());
    outputs.add("embedding_points.csv", example::csv({"map x", "map y"}, points, table.left_out));
    outputs.write();
  });
}
