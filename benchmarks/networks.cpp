// The library's side of networks.py. Matrices are in float.
//   networks METHOD TRAINING TEST EPOCHS THREADS   METHOD is autoencoder, vae, flow or density
//   networks sources BENDS SEED                    nonlinear ICA beside linear ICA
#include <chrono>
#include <string>
#include <vector>

#include "../tests/support/mixings.hpp"
#include "support/exchange.hpp"
#include "support/timing.hpp"
#include "unnorm/unnorm.hpp"

namespace {

void separate_sources(int bends, std::uint64_t seed) {
  const auto [sources, mixed] = unnorm::test::nonlinear_mixing(5, 40, 1000, bends, seed);
  const Eigen::MatrixXd sizes = sources.array().square();
  Eigen::MatrixXd found;
  bench::report("seconds", bench::seconds([&, &x = mixed] {
                  found = unnorm::fit_nonlinear_ica(x, 40, {.seed = seed}).transform(x);
                }));
  bench::report("nonlinear", unnorm::test::matched_correlation(found, sizes));
  found = unnorm::fit_ica(mixed).transform(mixed).array().square();
  bench::report("linear", unnorm::test::matched_correlation(found, sizes));
}

/// The mean of φ / q over fresh draws of the noise q, which is 1 if the density is normalised.
double integral(const unnorm::NeuralDensity<float>& fit) {
  const Eigen::MatrixXd z = unnorm::sample(fit.noise, 1 << 20, 99).cast<double>();
  const Eigen::MatrixXd x =
      fit.whitening.triangularView<Eigen::Lower>().solve(z.transpose()).transpose().rowwise() +
      fit.mean.transpose();
  return (fit.log_density(x) - fit.noise_log_density(x)).array().exp().mean();
}

void train(const std::string& method, const Eigen::MatrixXf& x, const Eigen::MatrixXf& test,
           int epochs, int threads) {
  // The quickest stretch between two reports, each of which follows a pass over the held-out rows.
  double step = unnorm::kInfinity<>;
  const auto start = std::chrono::steady_clock::now();
  auto before = start;
  int done = 0;
  const auto progress = [&](const unnorm::Progress& now) {
    const auto time = std::chrono::steady_clock::now();
    const std::chrono::duration<double> passed = time - std::exchange(before, time);
    step = std::min(step, passed.count() / (now.iteration - std::exchange(done, now.iteration)));
    return true;
  };
  const auto finish = [&](auto fit) {
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start;
    bench::report("seconds", passed.count());
    bench::report("epoch", step * static_cast<double>(x.rows()) / 256);
    return fit;
  };
  if (method == "autoencoder") {
    const auto fit = finish(unnorm::fit_autoencoder(
        x, 16, {.hidden = {256}, .threads = threads, .progress = progress, .max_epochs = epochs}));
    bench::report("score", fit.reconstruction_error(test).mean() / static_cast<float>(x.cols()));
  } else if (method == "vae") {
    const auto fit = finish(unnorm::fit_vae(x, 16,
                                            {.hidden = {256},
                                             .threads = threads,
                                             .progress = progress,
                                             .likelihood = unnorm::Likelihood::bernoulli,
                                             .max_epochs = epochs}));
    bench::report("score", fit.elbo(test).mean());
    if (epochs >= 10) bench::report("likelihood", fit.log_likelihood(test).mean());
  } else if (method == "flow") {
    const auto fit = finish(
        unnorm::fit_flow(x, {.threads = threads, .progress = progress, .max_epochs = epochs}));
    bench::report("score", fit.log_density(test).mean());
  } else {
    const auto fit = finish(unnorm::fit_neural_density(x, {.threads = threads}));
    bench::report("score", fit.log_density(test).mean());
    bench::report("base", fit.base_log_density(test).mean());
    bench::report("integral", integral(fit));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "sources") {
    separate_sources(std::stoi(words.at(1)), std::stoul(words.at(2)));
  } else {
    train(words[0], bench::read_matrix<float>(words.at(1)), bench::read_matrix<float>(words.at(2)),
          std::stoi(words.at(3)), std::stoi(words.at(4)));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "networks: %s; the top of networks.cpp gives the usage\n", error.what());
  return 1;
}
