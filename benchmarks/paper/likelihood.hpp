// Maximum likelihood, with the exact Z and with Z by importance sampling. Both run on the same
// kernel as NCE.
#pragma once

#include <cmath>

#include "paper/experiment.hpp"

namespace paper {

/// −mean ln φ(x) over the data, and its gradient.
inline double mean_energy(const Points& data, const VectorXd& theta, VectorXd& gradient) {
  const Model model(kSources);
  Model::Workspace workspace;
  Column log_model;
  double sum = 0;
  gradient.setZero(kEntries);
  for (Index block = 0; block < data.blocks(); ++block) {
    const Column weights = present(data, block);
    model.log_density(theta, data.points[block], log_model, workspace);
    model.add_gradient(theta, data.points[block], weights, gradient, workspace);
    sum += (weights * log_model).sum();
  }
  gradient /= -data.total_weight;
  return -sum / data.total_weight;
}

/// The negative log-likelihood, with ln Z = ln 4 − ln |det B|.
inline unnorm::Objective likelihood_loss(const Whitened& problem) {
  return [data = problem.points()](const VectorXd& theta, VectorXd& gradient) {
    const double energy = mean_energy(data, theta, gradient);
    const Square unmixing(theta.data());
    Eigen::Map<Square>(gradient.data()) -= unmixing.inverse().transpose();
    return energy + std::log(4 / std::abs(unmixing.determinant()));
  };
}

/// ln mean φ(y) / pₙ(y) over the noise, and its gradient. Since φ ≤ 1, no ratio overflows.
inline double sampled_log_partition(const Points& noise, const VectorXd& theta,
                                    VectorXd& gradient) {
  const Model model(kSources);
  Model::Workspace workspace;
  Column ratios;
  double sum = 0;
  gradient.setZero(kEntries);
  for (Index block = 0; block < noise.blocks(); ++block) {
    model.log_density(theta, noise.points[block], ratios, workspace);
    ratios = (ratios - noise.log_noise[block]).exp() * present(noise, block);
    model.add_gradient(theta, noise.points[block], ratios, gradient, workspace);
    sum += ratios.sum();
  }
  gradient /= sum;
  return std::log(sum / noise.total_weight);
}

/// The negative log-likelihood, with Z estimated from the very noise points that NCE gets.
inline unnorm::Objective importance_sampling_loss(const Whitened& problem) {
  const unnorm::AnyNoise<double> gaussian = problem.noise();
  const Points noise =
      unnorm::detail::draw_points(gaussian, problem.data.rows(), problem.seed, "noise", 1);
  return [data = problem.points(), noise](const VectorXd& theta, VectorXd& gradient) {
    VectorXd of_partition;
    const double loss =
        mean_energy(data, theta, gradient) + sampled_log_partition(noise, theta, of_partition);
    gradient += of_partition;
    return loss;
  };
}

}  // namespace paper
