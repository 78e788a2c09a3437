// The C++ side of clustering.py: times one clustering job on the matrices that it is given.

#include <cstdint>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/exchange.hpp"
#include "support/memory.hpp"
#include "support/timing.hpp"
#include "unnorm/cluster/lloyd.hpp"
#include "unnorm/cluster/seeding.hpp"
#include "unnorm/dbscan.hpp"
#include "unnorm/kmeans.hpp"

namespace {

using Arguments = std::vector<std::string>;

template <class Work>
void report_time_and_memory(const Work& work) {
  bench::report("bytes", bench::peak_bytes_during(work));
  bench::report("seconds", bench::best_seconds(work, 2));
}

/// Arguments: data, initial centres, steps.
void lloyd(const Arguments& arguments) {
  const Eigen::MatrixXf x = bench::read_matrix<float>(arguments[0]);
  const unnorm::KMeansOptions options{
      .max_iterations = std::stoi(arguments[2]),
      .tolerance = 0,
      .initial_centers = bench::read_matrix<float>(arguments[1]).cast<double>()};
  unnorm::KMeansFit<float> fit;
  report_time_and_memory(
      [&] { fit = unnorm::fit_kmeans(x, options.initial_centers.rows(), options); });
  bench::report("inertia", fit.inertia);
  bench::report("steps", fit.summary.iterations);
}

/// Arguments: data, k, the best known inertia, seeds.
void default_fits(const Arguments& arguments) {
  const Eigen::MatrixXd x = bench::read_matrix(arguments[0]);
  const double best = std::stod(arguments[2]);
  const std::uint64_t seeds = std::stoul(arguments[3]);
  double reached = 0;
  const auto fit_all = [&] {
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      const auto fit = unnorm::fit_kmeans(x, std::stoi(arguments[1]), {.seed = seed});
      if (fit.inertia <= 1.001 * best) ++reached;
    }
  };
  bench::report("seconds", bench::seconds(fit_all) / static_cast<double>(seeds));
  bench::report("reached", reached / static_cast<double>(seeds));
}

/// Arguments: data, k, seeds. A plain run is the default fit up to its first round of breathing.
void cost_in_plain_runs(const Arguments& arguments) {
  const Eigen::MatrixXd x = bench::read_matrix(arguments[0]);
  const int k = std::stoi(arguments[1]);
  const std::uint64_t seeds = std::stoul(arguments[2]);
  double plain_seconds = 0;
  double default_seconds = 0;
  double plain_inertia = 0;
  double default_inertia = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const unnorm::KMeansOptions options{.seed = seed};
    plain_seconds += bench::seconds([&] {
      const unnorm::detail::Points<double> points(x, {}, options.threads);
      unnorm::Random random(seed, "k-means");
      unnorm::detail::Lloyd<double> run(points, unnorm::detail::seed_centers(points, k, random));
      run.run(options.max_iterations, options.tolerance);
      plain_inertia += points.from_squares(run.inertia());
    });
    default_seconds +=
        bench::seconds([&] { default_inertia += unnorm::fit_kmeans(x, k, options).inertia; });
  }
  bench::report("seconds", default_seconds / static_cast<double>(seeds));
  bench::report("plain runs", default_seconds / plain_seconds);
  bench::report("inertia ratio", default_inertia / plain_inertia);
}

/// Arguments: data, eps, min_points.
void dbscan(const Arguments& arguments) {
  const Eigen::MatrixXd x = bench::read_matrix(arguments[0]);
  unnorm::DbscanFit fit;
  report_time_and_memory(
      [&] { fit = unnorm::fit_dbscan(x, std::stod(arguments[1]), std::stoi(arguments[2])); });
  bench::report("clusters", static_cast<double>(fit.clusters));
  bench::report("core", static_cast<double>(fit.core.count()));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const Arguments&)> jobs{{"lloyd", lloyd},
                                                               {"default", default_fits},
                                                               {"cost", cost_in_plain_runs},
                                                               {"dbscan", dbscan}};
  if (argc < 5) throw std::invalid_argument("run clustering.py, which calls this program");
  jobs.at(argv[1])(Arguments(argv + 2, argv + argc));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
