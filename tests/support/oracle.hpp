// A model whose ln Z, moments and draws are known exactly, by means that owe nothing to the
// library's estimators and samplers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

#include "unnorm/core/random.hpp"
#include "unnorm/model/any_model.hpp"
#include "unnorm/optimize/lbfgs.hpp"

namespace unnorm::test {

/// A number, and its gradient by θ.
struct WithGradient {
  double value = 0;
  Eigen::VectorXd gradient{};
};

/// Σᵢ weightsᵢ ln φ(xᵢ; θ).
inline WithGradient weighted_log_density(const AnyModel<double>& model,
                                         const Eigen::VectorXd& theta, const DataView& x,
                                         const Eigen::VectorXd& weights) {
  WithGradient total{0, Eigen::VectorXd::Zero(theta.size())};
  AnyModel<double>::Workspace workspace;
  Block<double> block;
  for (Index b = 0; b < x.blocks(); ++b) {
    const Index rows = detail::rows_in_block(x.rows(), b);
    Column<double> values;
    Column<double> shares = Column<double>::Zero();
    std::copy_n(&weights[b * kBlockRows], rows, shares.data());
    x.load(b, block);
    model.log_density(theta, block, values, workspace);
    model.add_gradient(theta, block, shares, total.gradient, workspace);
    for (Index i = 0; i < rows; ++i) total.value += shares[i] * values[i];
  }
  return total;
}

/// The mean of ln φ over the rows. For exact draws, its gradient estimates `mean_scores`.
inline WithGradient mean_log_density(const AnyModel<double>& model, const Eigen::VectorXd& theta,
                                     const DataView& x) {
  return weighted_log_density(model, theta, x, Eigen::VectorXd::Constant(x.rows(), 1.0 / x.rows()));
}

struct Oracle {
  std::string name;
  AnyModel<double> model;
  Eigen::VectorXd truth;  ///< θ, without c.
  /// ln Z, which is not finite where φ does not integrate.
  std::function<WithGradient(const Eigen::VectorXd& theta)> normalizer;
  std::function<Eigen::MatrixXd(const Eigen::VectorXd& theta, Index rows, Random& random)> sampler;
  /// Of the normal prior that fits put on each parameter by default.
  double prior_precision = 0;

  /// Independent rows.
  Eigen::MatrixXd draw(const Eigen::VectorXd& theta, Index rows, std::uint64_t seed) const {
    Random random(seed, "oracle");
    return sampler(theta, rows, random);
  }

  double log_partition(const Eigen::VectorXd& theta) const { return normalizer(theta).value; }

  /// The expectation of ∇ ln φ, which is ∇ ln Z.
  Eigen::VectorXd mean_scores(const Eigen::VectorXd& theta) const {
    return normalizer(theta).gradient;
  }

  /// Summed over the rows, with the prior if there is one.
  WithGradient log_likelihood(const Eigen::VectorXd& theta, const Eigen::MatrixXd& x) const {
    const WithGradient data = mean_log_density(model, theta, x);
    const WithGradient exact = normalizer(theta);
    const auto rows = static_cast<double>(x.rows());
    return {rows * (data.value - exact.value) - prior_precision * theta.squaredNorm() / 2,
            rows * (data.gradient - exact.gradient) - prior_precision * theta};
  }

  /// The maximum of `log_likelihood` that is nearest to the truth.
  Eigen::VectorXd maximum_likelihood(const Eigen::MatrixXd& x) const {
    const auto rows = static_cast<double>(x.rows());
    const auto loss = [&](const Eigen::VectorXd& theta, Eigen::VectorXd& gradient) {
      const WithGradient found = log_likelihood(theta, x);
      gradient = -found.gradient / rows;
      return -found.value / rows;
    };
    const Minimum best = minimize(loss, truth, {.max_iterations = 10'000, .tolerance = 1e-10});
    if (!best.summary.finished()) throw std::runtime_error(name + ": no maximum was found");
    return best.x;
  }
};

}  // namespace unnorm::test
