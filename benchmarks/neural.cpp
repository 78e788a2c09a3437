// Times one training step of a neural energy, for neural.py: two hidden layers of 128 in float, on
// 512 data points and 512 fresh noise points. The step is that of train_nce, with its shuffling,
// its drawing of noise and Adam's update.
//   neural DIMENSION THREADS   microseconds for each step
#include <chrono>
#include <string>

#include "support/exchange.hpp"
#include "unnorm/model/neural_energy.hpp"
#include "unnorm/nce/train.hpp"

namespace {

using unnorm::Index;

double microseconds(Index dimension, int threads) {
  const unnorm::GaussianNoise<float> noise(Eigen::VectorXd::Zero(dimension),
                                           Eigen::MatrixXd::Identity(dimension, dimension));
  const unnorm::RowMajorMatrix<float> data = unnorm::sample(noise, 50'000).array().tanh();
  const unnorm::NeuralEnergy<float> model(noise, {.hidden = {128, 128}});
  // From one report of progress to the next, which includes a pass over the held-out rows.
  double best = unnorm::kInfinity<>;
  auto before = std::chrono::steady_clock::now();
  int done = 0;
  const auto progress = [&](const unnorm::Progress& now) {
    const auto time = std::chrono::steady_clock::now();
    const std::chrono::duration<double, std::micro> passed = time - std::exchange(before, time);
    best = std::min(best, passed.count() / (now.iteration - done));
    done = now.iteration;
    return done < 600;
  };
  unnorm::train_nce(model, data, noise,
                    {.threads = threads, .progress = progress, .held_out_rows = 512});
  return best;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: neural DIMENSION THREADS");
  bench::report("step", microseconds(std::stol(argv[1]), std::stoi(argv[2])));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
