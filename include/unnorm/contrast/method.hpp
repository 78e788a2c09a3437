// What mini-batch training asks of a loss, a model and a noise.
#pragma once

#include <functional>
#include <string_view>

#include "unnorm/contrast/batch.hpp"
#include "unnorm/model/model.hpp"

namespace unnorm::detail {

/// What training needs of a loss. Parameters are θ followed by c.
template <Real Scalar>
struct Method {
  BatchLoss<Scalar> loss;
  /// Some rows, with fresh noise.
  std::function<Batch<Scalar>(const Eigen::MatrixXd& rows, std::uint64_t seed)> batch;
  /// Rows F with FᵀF near the Hessian.
  std::function<Eigen::MatrixXd(const Batch<Scalar>&, const Eigen::VectorXd&, std::uint64_t seed)>
      sketch;
  /// Suits the noise to the parameters, between two stages.
  std::function<void(const Eigen::VectorXd&)> adapt = [](const Eigen::VectorXd&) {};
};

/// Refuses a row at which the noise has no density, before any is shuffled.
template <Real Scalar>
void check_covers(const Check& check, std::string_view name, const AnyNoise<Scalar>& noise,
                  const DataView& X, int threads) {
  PointSet<Scalar> set(X.rows());
  parallel_for(X.blocks(), threads, [&](Index b, int) {
    Block<Scalar> points;
    X.load(b, points);
    noise.log_density(points, set.log_noise[b]);
  });
  check_noise_covers(check, name, set);
}

}  // namespace unnorm::detail
