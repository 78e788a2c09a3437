// Squeezes each row of a table into a few numbers, with an autoencoder and with PCA. The picture
// shows what each rebuilds from them, and what each latent unit of the autoencoder stands for.

#include "unnorm/autoencoder.hpp"
#include "unnorm/pca.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>

#include "support/example.hpp"

namespace {

using Eigen::Index;

constexpr Index kSteps = 8;  // of a walk along a latent unit

/// Images of 12 × 12 pixels, each of a blob with a place and a size: three causes in all.
example::Table blobs(Index rows, std::uint64_t seed) {
  constexpr Index kSide = 12;
  unnorm::Random random(seed);
  const Eigen::ArrayXd places = Eigen::ArrayXd::LinSpaced(kSide, 0, 1);
  Eigen::MatrixXd images(rows, kSide * kSide);
  for (auto image : images.rowwise()) {
    const double size = 0.07 + 0.1 * random.uniform();
    const auto profile = [&]() -> Eigen::VectorXd {
      return (-((places - 0.2 - 0.6 * random.uniform()) / size).square() / 2).exp();
    };
    const Eigen::VectorXd across = profile();
    image = (across * profile().transpose()).reshaped().transpose();
  }
  return {.values = images, .names = example::numbered("pixel", kSide * kSide)};
}

/// For each unit in use, kSteps rows that run through its range. Each step takes the code of a real
/// row, the one that is most like the first in the other units, since a decoder knows no other
/// codes.
Eigen::MatrixXd walks(const unnorm::AutoencoderFit<double>& fit, const Eigen::MatrixXd& codes) {
  const Index units = std::min(kSteps, std::ssize(fit.summary.active_units));
  Eigen::MatrixXd path(units * kSteps, codes.cols());
  std::vector<Index> order(codes.rows());
  std::iota(order.begin(), order.end(), 0);
  for (Index k = 0; k < units; ++k) {
    const Index unit = fit.summary.active_units[k];
    std::ranges::sort(order, {}, [&](Index i) { return codes(i, unit); });
    Eigen::MatrixXd gaps = codes.rowwise() - codes.row(0);
    gaps.col(unit).setZero();
    const auto distance = [&](Index i) { return gaps.row(i).squaredNorm(); };
    for (Index step = 0; step < kSteps; ++step) {
      const auto first = order.begin() + step * codes.rows() / kSteps;
      path.row(k * kSteps + step) = codes.row(*std::ranges::min_element(
          first, first + std::max<Index>(codes.rows() / kSteps, 1), {}, distance));
    }
  }
  return fit.inverse_transform(path);
}

/// Rows as images of this width, or with a width of 0 as points in their first two columns.
std::string picture(const example::Table& table, const Eigen::MatrixXd& by_pca,
                    const Eigen::MatrixXd& by_network, const Eigen::MatrixXd& walked, Index width) {
  example::Figure figure("Rows, and what is rebuilt from their codes",
                         {.columns = 2, .panel_height = width > 0 ? 190.0 : 330.0});
  const auto axes = [&](const std::string& title) {
    return example::Axes{.title = title, .x_label = table.names[0], .y_label = table.names[1]};
  };
  const auto show = [&](const std::string& title, const Eigen::MatrixXd& rows) {
    if (width == 0) return void(figure.plot(axes(title)).points(rows));
    figure.tiles(title, rows.topRows(std::min<Index>(rows.rows(), 3 * kSteps)), width, kSteps);
  };
  show("Data", table.values);
  show("PCA", by_pca);
  show("Autoencoder", by_network);
  if (width > 0) {
    figure.tiles("A walk along each latent unit", walked, width, kSteps);
  } else {
    example::Plot& plot = figure.plot(axes("A walk along each latent unit"));
    plot.points(table.values, {.color = "lightgrey"});
    for (Index first = 0; first < walked.rows(); first += kSteps)
      plot.line(walked.col(0).segment(first, kSteps), walked.col(1).segment(first, kSteps));
  }
  return figure.svg();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    std::string file;
    std::string folder = ".";
    Index rows = 6000;
    Index latent = 0;
    Index width = 0;
    unnorm::AutoencoderOptions options;
    example::TableOptions columns;
    example::FitFiles files;
    example::parse_arguments(
        argc, argv, "Learns a short code for each row, and compares it with PCA's.",
        {{"FILE", &file, "a table with a sample in each row; without one, images of blobs"},
         {"--latent", &latent, "the numbers in a code; 0 means 3, or one less than the columns"},
         {"--width", &width, "draw the rows as images of this width"},
         {"--rows", &rows, "the number of blobs"},
         {"--epochs", &options.max_epochs, "the most passes over the rows; 0 chooses"},
         {"--seed", &options.seed, "the seed of the random numbers"},
         files.save_option(),
         files.load_option(),
         {"--output", &folder, "the folder for the results"}},
        &columns);
    example::Outputs outputs(folder, {file});
    const example::Table table =
        file.empty() ? blobs(rows, options.seed) : files.read_table(file, columns);
    const Eigen::MatrixXd& x = table.values;
    if (file.empty()) width = 12;
    if (latent == 0) latent = std::clamp<Index>(x.cols() - 1, 1, 3);
    if (latent >= x.cols() && !files.loads())
      throw std::runtime_error("a code needs fewer numbers than the " + std::to_string(x.cols()) +
                               " of a row");
    if (width > 0 && x.cols() % width != 0)
      throw std::runtime_error("--width must divide the number of columns");

    example::ProgressLine line;
    options.progress = line.of_training();
    const auto fit =
        files.get(file, table.names, [&] { return unnorm::fit_autoencoder(x, latent, options); });
    line.clear();
    const Eigen::MatrixXd codes = fit.transform(x);
    std::cout << fit.summary;
    outputs.add("codes.csv",
                example::csv(example::numbered("unit", codes.cols()), codes, table.left_out));
    if (files.loads()) return outputs.write();  // The picture needs a PCA of the fit's own rows.

    const Eigen::MatrixXd rebuilt = fit.inverse_transform(codes);
    const auto pca =
        unnorm::fit_pca(x, {.components = std::min(latent, x.rows()), .standardize = width == 0});
    const Eigen::MatrixXd projected = pca.inverse_transform(pca.transform(x));
    // In the units that PCA was given, so that it is the best linear code by this measure.
    const auto error = [&](const Eigen::MatrixXd& of) {
      return example::rounded(
          ((of - x) * pca.scale.cwiseInverse().asDiagonal()).array().square().mean(), 3);
    };
    std::cout << "mean squared error " << error(rebuilt) << ", against PCA's " << error(projected)
              << '\n';

    outputs.add("autoencoder.svg", picture(table, projected, rebuilt, walks(fit, codes), width));
    outputs.write();
  });
}
