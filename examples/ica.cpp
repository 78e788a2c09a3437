// Independent component analysis by noise-contrastive estimation.
// Without a file it runs the experiment of Gutmann and Hyvärinen (2010). With one, it unmixes it.
#include "unnorm/ica.hpp"

#include <Eigen/Dense>
#include <iomanip>
#include <iostream>

#include "support/example.hpp"
#include "unnorm/nce.hpp"

namespace {

using Eigen::MatrixXd;

/// Four Laplace sources, mixed and then recovered with 17 parameters and Gaussian noise at ν = 1.
void run_experiment(std::uint64_t seed, example::Outputs& outputs) {
  unnorm::Random random(seed, "sources");
  MatrixXd sources(16000, 4);
  for (double& value : sources.reshaped()) {
    value = random.exponential() / std::sqrt(2.0) * (random.uniform() < 0.5 ? -1 : 1);
  }
  const MatrixXd mixing{{1.0, 0.6, -0.5, 0.7},  //
                        {0.7, -1.0, 0.6, 0.5},
                        {0.6, 0.8, 1.0, -0.4},
                        {0.9, -0.5, -0.7, -1.0}};
  const MatrixXd X = sources * mixing.transpose();

  const unnorm::IcaModel<double> model(4);
  const auto noise = unnorm::GaussianNoise<double>::fit(X);
  const auto fit = unnorm::fit_nce(model, X, noise, {.noise_ratio = 1, .seed = seed});

  const MatrixXd truth = mixing.inverse();
  const MatrixXd estimate = unnorm::matched_rows(model.unmixing(fit.parameters), truth);
  std::cout << fit.summary << std::fixed << std::setprecision(4)  //
            << "\ntrue B\n"
            << truth << "\n\nestimated B\n"
            << estimate                                                              //
            << "\n\ntrue c         " << std::log(std::abs(truth.determinant()) / 4)  //
            << "\nestimated c    " << -fit.log_partition                             //
            << "\nsquared error  " << (estimate - truth).squaredNorm() << " in B\n\n";

  const MatrixXd recovered = X * estimate.transpose();
  example::Figure figure("Four signals unmixed by noise-contrastive estimation",
                         {.columns = 3, .panel_height = 290});
  figure.traces("Sources", sources.topRows(50));
  figure.traces("Mixtures", X.topRows(50));
  figure.traces("Recovered", recovered.topRows(50));
  // Against its source, a mixture is a cloud, and a recovered signal is a line.
  const auto against_source = [&](const std::string& name, const Eigen::VectorXd& signal) {
    MatrixXd pairs(600, 2);
    pairs << sources.col(0).head(600), signal.head(600);
    figure.plot({.x_label = "source 1", .y_label = name}).points(pairs);
  };
  against_source("source 2", sources.col(1));
  against_source("mixture 1", X.col(0));
  against_source("recovered 1", recovered.col(0));
  outputs.add("ica.svg", figure.svg());
}

/// Finds the sources in the columns of a table, whatever their distributions.
void unmix(const std::string& file, const example::TableOptions& columns,
           unnorm::IcaOptions options, const example::FitFiles& files, example::Outputs& outputs) {
  const example::Table table = files.read_table(file, columns);
  example::ProgressLine line;
  options.progress = [&](const unnorm::Progress& now) {
    line.show(std::string(now.stage) + ", step " + std::to_string(now.iteration));
    return true;
  };
  const auto ica =
      files.get(file, table.names, [&] { return unnorm::fit_ica(table.values, options); });
  line.clear();

  const MatrixXd sources = ica.transform(table.values);
  const auto names = example::numbered("source", sources.cols());
  std::cout << sources.cols() << " sources from " << table.values.cols() << " columns and "
            << table.values.rows() << " rows\n\n"
            << ica.summary << '\n';
  if (!files.loads() && !ica.summary.outliers.empty()) {
    std::cout << "The first outlier is on line " << table.lines[ica.summary.outliers[0]] << '\n';
  }
  for (const auto component : ica.summary.near_gaussian) {
    std::cout << names[component] << " is close to Gaussian\n";
  }

  example::Figure figure("Independent components", {.panel_width = 620});
  figure.traces("Recording", table.values, table.names);
  figure.traces("Sources", sources, names);
  outputs.add("ica.svg", figure.svg());
  outputs.add("sources.csv", example::csv(names, sources, table.left_out));
  outputs.add("unmixing.csv", example::csv(table.names, ica.unmixing));
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    std::string file;
    std::string folder = ".";
    unnorm::IcaOptions options;
    example::TableOptions columns;
    example::FitFiles files;
    example::parse_arguments(
        argc, argv,
        "Unmixes the columns of FILE into independent sources, and writes sources.csv,\n"
        "unmixing.csv and ica.svg. Without a file, unmixes four simulated signals.",
        {{"FILE", &file, "a table with a sample in each row and a channel in each column"},
         {"--components", &options.components, "how many sources; 0 is the rank of the table"},
         {"--seed", &options.seed, "selects the random numbers"},
         files.save_option(),
         files.load_option(),
         {"--output", &folder, "the folder for the results"}},
        &columns);
    example::Outputs outputs(folder, {file});
    if (!file.empty()) {
      unmix(file, columns, options, files, outputs);
    } else if (options.components == 0 && columns.columns.empty() && !files.loads() &&
               !files.saves()) {
      run_experiment(options.seed, outputs);
    } else {
      throw std::invalid_argument("--components, --columns, --save and --load need a FILE");
    }
    outputs.write();
  });
}
