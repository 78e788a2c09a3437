// A short program for trying a compiler or a flag. It compares the vector functions and three fits
// with closed forms, and exits with the number of misses.

#include <cmath>
#include <iostream>

#include "unnorm/autodiff.hpp"
#include "unnorm/ica.hpp"
#include "unnorm/kmeans.hpp"
#include "unnorm/nce.hpp"

int main() {
  namespace simd = unnorm::simd;
  int misses = 0;
  const auto expect = [&](const char* what, double value, double truth, double margin) {
    if (std::abs(value - truth) <= margin) return;
    std::cerr << what << " is " << value << ", but should be " << truth << '\n';
    ++misses;
  };

  unnorm::Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const double x = 4 * random.uniform();
    const auto packet = simd::broadcast(x);
    simd::Packet<double> sine;
    simd::Packet<double> cosine;
    simd::sin_cos(packet, sine, cosine);
    expect("exp", simd::exp(packet)[0], std::exp(x), 1e-13);
    expect("log", simd::log(packet)[0], std::log(x), 1e-14);
    expect("log1p", simd::log1p(packet * 1e-12)[0], std::log1p(x * 1e-12), 1e-26);
    expect("sin", sine[0], std::sin(x), 1e-14);
    expect("exp in float", simd::exp(simd::broadcast(static_cast<float>(x)))[0], std::exp(x), 1e-4);
  }

  // The gamma density x e⁻ˣ, whose logarithm is not finite for x ≤ 0. Margins are 4 standard
  // errors.
  const auto gamma = unnorm::autodiff_model(1, 2, [](const auto& theta, const auto& x) {
    return theta[0] * log(x[0]) - theta[1] * x[0];
  });
  Eigen::VectorXd draws(2000);
  for (double& x : draws) x = random.exponential() + random.exponential();
  const auto fit = unnorm::fit_nce(gamma, draws);
  const double shape = fit.parameters[0] + 1;
  const double rate = fit.parameters[1];
  expect("the shape", shape, 2, 0.24);
  expect("the rate", rate, 1, 0.14);
  expect("ln Z", fit.log_partition, std::lgamma(shape) - shape * std::log(rate), 0.03);

  Eigen::MatrixXd sources(4000, 3);
  for (double& x : sources.reshaped()) x = random.exponential() - random.exponential();
  const Eigen::MatrixXd mixing{{1, 0.5, 0.2}, {0.3, 1, -0.6}, {-0.4, 0.7, 1}};
  const auto ica = unnorm::fit_ica(sources * mixing.transpose());
  expect("the Amari index", unnorm::amari_index(ica.unmixing, mixing), 0, 0.05);

  const Eigen::VectorXd pairs = Eigen::Vector4d(0, 1, 10, 11).array() + 1e10;
  expect("the inertia", unnorm::fit_kmeans(pairs, 2).inertia, 1, 1e-9);
  return misses;
}
