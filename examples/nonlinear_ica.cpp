// Finds sources that were mixed nonlinearly, from how their sizes change along a recording. The
// picture sets them beside what linear ICA finds.

#include "unnorm/nonlinear_ica.hpp"
#include "unnorm/ica.hpp"

#include <iostream>

#include "support/example.hpp"

namespace {

using Eigen::Index;

/// Three Gaussian sources, with a new deviation in each segment.
Eigen::MatrixXd modulated_sources(Index segments, Index length, unnorm::Random& random) {
  Eigen::MatrixXd sources(segments * length, 3);
  random.fill_normal(sources);
  for (Index first = 0; first < sources.rows(); first += length) {
    for (auto source : sources.colwise())
      source.segment(first, length) *= 0.05 + 3 * random.uniform();
  }
  return sources;
}

/// Three rotations, with a leaky ReLU between each and the next.
example::Table mixed(Eigen::MatrixXd x) {
  const Eigen::Matrix3d rotation = Eigen::Matrix3d{{2, -1, 2}, {2, 2, -1}, {-1, 2, 2}} / 3;
  for (int layer = 0; layer < 3; ++layer) {
    if (layer > 0) x = x.cwiseMax(0.2 * x);
    x = x.lazyProduct(rotation).eval();
  }
  return {.values = x, .names = example::numbered("channel", 3)};
}

/// For each true size, its largest correlation with a size that was found.
Eigen::RowVectorXd best_correlations(const Eigen::MatrixXd& found, const Eigen::MatrixXd& truth) {
  const auto unit = [](const Eigen::MatrixXd& m) -> Eigen::MatrixXd {
    return (m.rowwise() - m.colwise().mean()).colwise().normalized();
  };
  return unit(found).transpose().lazyProduct(unit(truth)).cwiseAbs().colwise().maxCoeff();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    std::string file;
    std::string folder = ".";
    Index segments = 30;
    Index length = 600;
    unnorm::NonlinearIcaOptions options;
    example::TableOptions columns;
    example::FitFiles files;
    example::parse_arguments(
        argc, argv, "Unmixes a recording whose sources grow and shrink, whatever the mixing.",
        {{"FILE", &file, "a table with a channel in each column; without one, three mixed sources"},
         {"--segments", &segments, "the number of equal parts to tell apart"},
         {"--components", &options.components, "the number of sources; 0 means the rank"},
         {"--length", &length, "the rows in a segment of the built-in sources"},
         {"--epochs", &options.max_epochs, "the most passes over the rows; 0 chooses"},
         {"--seed", &options.seed, "the seed of the random numbers"},
         files.save_option(),
         files.load_option(),
         {"--output", &folder, "the folder for the results"}},
        &columns);
    example::Outputs outputs(folder, {file});
    unnorm::Random random(options.seed);
    const Eigen::MatrixXd sources = modulated_sources(file.empty() ? segments : 0, length, random);
    const example::Table table = file.empty() ? mixed(sources) : files.read_table(file, columns);

    example::ProgressLine line;
    options.progress = line.of_training();
    const auto fit = files.get(file, table.names, [&] {
      return unnorm::fit_nonlinear_ica(table.values, segments, options);
    });
    line.clear();
    std::cout << fit.summary;
    const Eigen::MatrixXd sizes = fit.transform(table.values);
    outputs.add("source_sizes.csv",
                example::csv(example::numbered("source", sizes.cols()), sizes, table.left_out));
    if (files.loads()) return outputs.write();  // The picture needs an ICA of the fit's own rows.

    const auto ica =
        unnorm::fit_ica(table.values, {.components = options.components, .seed = options.seed});
    const Eigen::MatrixXd linear = ica.transform(table.values).array().square();

    example::Figure figure("The squared sizes of sources", {.columns = 2, .panel_width = 560});
    figure.traces("Recording", table.values, table.names);
    if (file.empty()) {
      const Eigen::MatrixXd truth = sources.array().square();
      figure.traces("True sources", truth);
      std::cout.precision(3);
      std::cout << "correlation with each true size\n  linear ICA     "
                << best_correlations(linear, truth) << "\n  nonlinear ICA  "
                << best_correlations(sizes, truth) << '\n';
    }
    figure.traces("Linear ICA", linear);
    figure.traces("Nonlinear ICA", sizes);
    outputs.add("nonlinear_ica.svg", figure.svg());
    outputs.write();
  });
}
