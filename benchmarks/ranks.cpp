// One rank's side of ranks.py: `ranks METHOD ROWS`, under mpirun. The rows are the same however
// many ranks share them.
#include <chrono>
#include <string>

#include "support/exchange.hpp"
#include "support/memory.hpp"
#include "unnorm/mpi.hpp"
#include "unnorm/unnorm.hpp"

namespace {

using unnorm::Index;

/// Counts what passes through.
struct Counting final : unnorm::Communicator {
  unnorm::detail::MpiCommunicator mpi{MPI_COMM_WORLD};
  mutable double calls = 0;
  mutable double bytes = 0;

  int rank() const override { return mpi.rank(); }
  int size() const override { return mpi.size(); }
  void reduce(std::span<double> values, unnorm::Reduction how) const override {
    calls += 1;
    bytes += static_cast<double>(values.size_bytes());
    mpi.reduce(values, how);
  }
};

/// Mixed Laplace sources, about one of so many centres. The centres lie well apart: where clusters
/// overlap, the number of steps varies severalfold with the seed, and would hide the ranks' effect.
Eigen::MatrixXd own_rows(Index total, Index d, Index centres, const unnorm::Ranks& ranks) {
  const Index first = total * ranks.rank() / ranks.size();
  Eigen::MatrixXd x(total * (ranks.rank() + 1) / ranks.size() - first, d);
  for (Index i = 0; i < x.rows(); ++i) {
    unnorm::Random random(1, "row", first + i);
    const Index centre = random.below(centres);
    for (Index j = 0; j < d; ++j) {
      const double source = random.exponential() - random.exponential();
      x(i, j) =
          source + (j > 0 ? 0.4 * x(i, j - 1) : 0) + 9 * static_cast<double>((centre >> j) % 2);
    }
  }
  return x;
}

void measure(const std::string& method, Index total) {
  const auto counting = std::make_shared<Counting>();
  const unnorm::Ranks ranks(counting);
  const Index d = method.ends_with("nce") || method == "infer" ? 3 : method == "fit_pca" ? 32 : 8;
  const Eigen::MatrixXd x =
      own_rows(total, d, method == "fit_kmeans" || method == "fit_gaussian_mixture" ? 8 : 1, ranks);
  const Eigen::VectorXf y =
      (x.col(0) + x.col(1).array().cube().sin().matrix()).unaryExpr([](double z) {
        return z > 0 ? 1.0F : 0.0F;
      });
  const unnorm::GaussianModel<double> model(d);
  const unnorm::NceOptions for_nce{.noise_ratio = 2, .threads = 1, .ranks = ranks};
  std::optional<unnorm::NceFit<unnorm::GaussianModel<double>>> fit;
  if (method == "infer") fit = unnorm::fit_nce(model, x, for_nce);
  MPI_Barrier(MPI_COMM_WORLD);
  counting->calls = counting->bytes = 0;
  const auto start = std::chrono::steady_clock::now();
  if (method == "fit_nce") unnorm::fit_nce(model, x, for_nce);
  if (fit) unnorm::infer(*fit, x, {.ranks = ranks});
  if (method == "train_nce")
    unnorm::train_nce(model, x, {.threads = 1, .batch_size = 4096, .ranks = ranks});
  if (method == "fit_ica") unnorm::fit_ica(x, {.threads = 1, .ranks = ranks});
  if (method == "fit_pca") unnorm::fit_pca(x, {.threads = 1, .ranks = ranks});
  if (method == "fit_kmeans") unnorm::fit_kmeans(x, 8, {.threads = 1, .ranks = ranks});
  if (method == "fit_logistic") unnorm::fit_logistic(x, y, {.threads = 1, .ranks = ranks});
  if (method == "fit_gaussian_mixture")
    unnorm::fit_gaussian_mixture(x, 8, {.threads = 1, .ranks = ranks});
  const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start;
  const Counting counted = *counting;
  const double memory = ranks.reduced(bench::peak_bytes(), unnorm::Reduction::max);
  if (ranks.rank() > 0) return;
  bench::report("seconds", passed.count());
  bench::report("memory", memory);
  bench::report("calls", counted.calls);
  bench::report("bytes", counted.bytes);
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  const std::vector<std::string> words(argv + 1, argv + argc);
  measure(words.at(0), std::stol(words.at(1)));
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "ranks: %s\n", error.what());
  return 1;
}
