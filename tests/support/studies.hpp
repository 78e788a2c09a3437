// Monte Carlo studies of fit_nce and infer. The tests run them briefly, the benchmarks at length.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "simulations.hpp"
#include "unnorm/models.hpp"
#include "unnorm/nce.hpp"

namespace unnorm::test {

/// A figure averaged over θ, and the same for c.
struct ThetaAndC {
  double theta = 0;
  double c = 0;

  explicit ThetaAndC(const Eigen::VectorXd& all) : c(all[all.size() - 1]) {
    for (Index i = 0; i + 1 < all.size(); ++i) theta += all[i] / (all.size() - 1.0);
  }
};

struct Accuracy {
  ThetaAndC coverage;     ///< Of the 95% intervals.
  ThetaAndC error_ratio;  ///< Each mean squared error over that of maximum likelihood.
};

/// Of `fit_nce` over simulated data sets, with default noise unless some is given.
inline Accuracy accuracy(const Simulation& simulation, int sets, Index rows,
                         NceOptions options = {},
                         const std::optional<AnyNoise<double>>& noise = {}) {
  const Eigen::VectorXd& truth = simulation.truth;
  Eigen::VectorXd covered = Eigen::VectorXd::Zero(truth.size());
  Eigen::VectorXd errors = covered;
  Eigen::VectorXd least_errors = covered;
  for (int set = 0; set < sets; ++set) {
    options.seed = set;
    const Eigen::MatrixXd x = simulation.draw(rows, set);
    const Inference found = infer(noise ? fit_nce(simulation.model, x, *noise, options)
                                        : fit_nce(simulation.model, x, options),
                                  x);
    const Eigen::MatrixXd ends = found.intervals();
    const Eigen::VectorXd best = simulation.maximum_likelihood(x);
    for (Index i = 0; i < truth.size(); ++i) {
      covered[i] += ends(i, 0) < truth[i] && truth[i] < ends(i, 1) ? 1.0 / sets : 0;
      errors[i] += std::pow(found.estimates[i] - truth[i], 2);
      least_errors[i] += std::pow(best[i] - truth[i], 2);
    }
  }
  return {ThetaAndC(covered), ThetaAndC(errors.cwiseQuotient(least_errors))};
}

/// The coverage of the rate 1 of an exponential, whose draws were kept with probability exp(−x / 2)
/// and are weighted by its inverse, times `scale`.
inline double weighted_coverage(int sets, Index rows, double scale) {
  const auto model = autodiff_model(1, 1, [](auto& t, auto& x) {
                       return -t[0] * x[0];
                     }).with_support(ProductSet(1, Domain::reals(0)));
  double covered = 0;
  for (int set = 0; set < sets; ++set) {
    Random random(set, "weighted");
    Eigen::VectorXd x(rows);
    for (double& value : x) value = random.exponential() / 1.5;
    const Eigen::VectorXd weights = scale * (x / 2).array().exp();
    const auto fit = fit_nce(
        model, x, {.noise_ratio = 10, .seed = random.bits(), .threads = 1, .weights = weights});
    const Eigen::MatrixXd ends = infer(fit, x, {.sampling_weights = true}).intervals();
    covered += ends(0, 0) < 1 && 1 < ends(0, 1) ? 1 : 0;
  }
  return covered / sets;
}

/// The coverage of the mean 0 and the deviation 1 of an AR(1) series with ρ = 0.9, whose rows are
/// grouped in stretches of this length.
inline double grouped_coverage(int sets, Index rows, Index stretch) {
  const auto model =
      autodiff_model(1, 2, [](auto& t, auto& x) { return -square((x[0] - t[0]) / t[1]) / 2; });
  double covered = 0;
  for (int set = 0; set < sets; ++set) {
    Random random(set, "series");
    Eigen::VectorXd x(rows);
    Eigen::VectorXd groups(rows);
    for (Index i = 0; i < rows; ++i) {
      x[i] = i == 0 ? random.normal() : 0.9 * x[i - 1] + std::sqrt(1 - 0.81) * random.normal();
      groups[i] = std::floor(static_cast<double>(i) / static_cast<double>(stretch));
    }
    const auto fit = fit_nce(
        model, x,
        {.noise_ratio = 4, .seed = random.bits(), .threads = 1, .start = Eigen::Vector2d(0, 1)});
    const Eigen::MatrixXd ends = infer(fit, x, {.groups = groups}).intervals();
    for (const int i : {0, 1}) covered += ends(i, 0) < i && i < ends(i, 1) ? 0.5 : 0;
  }
  return covered / sets;
}

/// Draws of a Gaussian with mean 0 and precision [1 s 0; s 1 .55; 0 .55 1], where all are positive.
inline Eigen::MatrixXd truncated_chain(double s, Index rows, std::uint64_t seed) {
  Random random(seed, "truncated chain");
  Eigen::MatrixXd x(rows, 3);
  for (Index i = 0; i < rows;) {
    x(i, 1) = std::abs(random.normal()) / std::sqrt(1 - s * s - 0.55 * 0.55);
    x(i, 0) = random.normal() - s * x(i, 1);
    x(i, 2) = random.normal() - 0.55 * x(i, 1);
    if (x(i, 0) > 0 && x(i, 2) > 0) ++i;
  }
  return x;
}

/// How often the graph of least NCIC has each of the three edges, in the study of Matsuda, Uehara
/// and Hyvärinen (2021): 1,000 rows, and as many points of exponential noise.
inline std::array<double, 3> edge_rates(double s, int sets) {
  const std::array<Edge, 3> all{{{0, 1}, {0, 2}, {1, 2}}};
  std::array<double, 3> rates{};
  for (int set = 0; set < sets; ++set) {
    const Eigen::MatrixXd x = truncated_chain(s, 1000, set);
    const auto noise = ExponentialNoise<double>::fit(x, 1);
    double least = kInfinity<>;
    unsigned chosen = 0;
    for (unsigned graph = 0; graph < 8; ++graph) {
      std::vector<Edge> edges;
      for (unsigned k = 0; k < 3; ++k) {
        if ((graph >> k & 1) != 0) edges.push_back(all[k]);
      }
      const AnyModel<double> model = GaussianModel(3, {.edges = edges, .linear_terms = false});
      const NceOptions options{.noise_ratio = 1, .seed = std::uint64_t(set), .threads = 1};
      const double ncic = infer(fit_nce(model, x, noise, options), x).ncic;
      if (ncic < least) chosen = graph;
      least = std::min(least, ncic);
    }
    for (unsigned k = 0; k < 3; ++k) rates[k] += (chosen >> k & 1) / static_cast<double>(sets);
  }
  return rates;
}

/// The number of components, up to four, of least NCIC for 1,000 draws of ½ N(0, 1) + ½ N(3, 1),
/// as in the same paper. A size whose fit is refused drops out.
inline Index chosen_components(std::uint64_t seed) {
  Random random(seed, "two components");
  Eigen::VectorXd x(1000);
  random.fill_normal(x);
  for (double& value : x) value += random.uniform() < 0.5 ? 3 : 0;
  const auto noise = GaussianNoise<double>::fit(x, 1);
  double least = kInfinity<>;
  Index chosen = 0;
  for (Index count = 1; count <= 4; ++count) {
    const AnyModel<double> model = MixtureModel<double>(GaussianModel(1), count);
    try {
      const auto fit = fit_nce(model, x, noise, {.noise_ratio = 10, .seed = seed, .threads = 1});
      const double ncic = infer(fit, x).ncic;
      if (ncic < least) chosen = count;
      least = std::min(least, ncic);
    } catch (const FitError&) {
      if (count <= 2) throw;
    }
  }
  return chosen;
}

}  // namespace unnorm::test
