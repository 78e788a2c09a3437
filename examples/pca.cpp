// Principal components of a table: a scree plot, a view in two dimensions, and denoising.

#include "unnorm/pca.hpp"
#include "unnorm/core/random.hpp"

#include <cmath>
#include <iostream>

#include "support/example.hpp"

namespace {

using Eigen::Index;

/// Spectra of mixtures of three substances, each with one peak, measured with noise.
example::Table noisy_spectra() {
  const Eigen::ArrayXd channel = Eigen::ArrayXd::LinSpaced(80, 0, 4);
  unnorm::Random random(0);
  Eigen::MatrixXd spectra(600, channel.size());
  random.fill_normal(spectra);
  spectra *= 0.08;
  for (Index i = 0; i < spectra.rows(); ++i) {
    for (Index peak = 0; peak < 3; ++peak) {
      const double amount = random.uniform() + (peak == i % 3 ? 1.5 : 0);
      spectra.row(i).array() += amount * (-8 * (channel - 1 - peak).square()).exp();
    }
  }
  return {spectra, example::numbered("channel", channel.size())};
}

Eigen::VectorXd one_to(Index count) {
  return Eigen::VectorXd::LinSpaced(count, 1, static_cast<double>(count));
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    std::string file;
    std::string folder = ".";
    Index kept = 0;
    double share = 0.95;
    bool standardize = false;
    example::TableOptions columns;
    example::FitFiles files;
    example::parse_arguments(
        argc, argv,
        "Finds the principal components of a table, and denoises it with the first few.",
        {{"FILE", &file, "a table with a sample in each row; without one, simulated spectra"},
         {"--components", &kept, "how many to keep; 0 goes by --share"},
         {"--share", &share, "the share of the variance to keep"},
         {"--standardize", &standardize, "give each column variance 1, as different units need"},
         files.save_option(),
         files.load_option(),
         {"--output", &folder, "folder for the results"}},
        &columns);
    example::Outputs outputs(folder, {file});
    const example::Table table = file.empty() ? noisy_spectra() : files.read_table(file, columns);
    const Eigen::MatrixXd& x = table.values;

    const auto pca = files.get(file, table.names, [&] {
      return unnorm::fit_pca(
          x,
          {.components = kept, .variance_share = kept > 0 ? 0 : share, .standardize = standardize});
    });
    const Eigen::MatrixXd scores = pca.transform(x);
    const Eigen::MatrixXd denoised = pca.inverse_transform(scores);
    kept = scores.cols();
    std::cout << x.rows() << " rows, " << x.cols() << " columns. Components kept: " << kept
              << ", with " << example::rounded(100 * pca.variance_ratios.sum(), 3)
              << "% of the variance.\n";

    // The pictures also show some components that were not kept.
    const Index shown = files.loads() ? kept : std::min({kept + 10, x.rows(), x.cols()});
    const auto more =
        files.loads() ? pca : unnorm::fit_pca(x, {.components = shown, .standardize = standardize});
    example::Figure figure("Principal components");
    figure
        .plot({.title = "Scree plot",
               .x_label = "component",
               .y_label = "% of the variance",
               .log_y = true})
        .line(one_to(shown), 100 * more.variance_ratios, {"dropped", "#bbbbbb"})
        .line(one_to(kept), 100 * pca.variance_ratios, {"kept"});
    if (shown > 1) {
      figure.plot({.title = "Scores", .x_label = "component 1", .y_label = "component 2"})
          .points(more.transform(x));
    }
    figure.plot({.title = "The first row", .x_label = "column"})
        .line(one_to(x.cols()), x.row(0), {"measured", "#bbbbbb"})
        .line(one_to(x.cols()), denoised.row(0), {"reconstructed"});

    const auto names = example::numbered("component", kept);
    outputs.add("pca.svg", figure.svg());
    outputs.add("pca_components.csv", example::csv(table.names, pca.components, {{"", names}}));
    outputs.add("pca_scores.csv", example::csv(names, scores, table.left_out));
    outputs.add("pca_denoised.csv", example::csv(table.names, denoised, table.left_out));
    outputs.write();
  });
}
