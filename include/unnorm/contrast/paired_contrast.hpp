// The loss of conditional or ranking NCE over a batch, with its gradient and its curvature.
#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "unnorm/contrast/paired_kernel.hpp"
#include "unnorm/contrast/windows.hpp"
#include "unnorm/nce/curvature.hpp"

namespace unnorm::detail {

/// The mean loss of a batch from `paired_batch`. Its argument is θ followed by a c that has no
/// effect, so that all losses share their starts, limits and solvers.
template <Real Scalar>
class PairedContrast {
 public:
  PairedContrast(AnyModel<Scalar> model, Pairing pairing, int threads)
      : model_(std::move(model)), pairing_(pairing), threads_(threads), scratch_(threads) {}
  PairedContrast(const PairedContrast&) = delete;  // the kernels refer to its members
  PairedContrast& operator=(const PairedContrast&) = delete;

  const AnyModel<Scalar>& model() const { return model_; }
  int threads() const { return threads_; }

  /// As a BatchLoss.
  double operator()(const Batch<Scalar>& batch, const Eigen::VectorXd& parameters,
                    Eigen::VectorXd* gradient) {
    theta_ = parameters.head(model_.parameter_count()).template cast<Scalar>();
    const Index count = gradient != nullptr ? theta_.size() : 0;
    const auto add_block = [&](Index block, int thread, Totals& totals) {
      Scratch& own = scratch(thread, 1);
      totals[count] += own.kernel.loss(batch, block);
      if (count == 0) return;
      own.kernel.sum_gradients(own.of_noise, own.of_data,
                               [&](Index k, Index) { return own.kernel.errors(k); });
      totals.head(count) += (own.of_noise[0] - own.of_data[0]).template cast<double>();
    };
    Eigen::VectorXd means =
        parallel_sum(batch.data.blocks(), count + 1, threads_, add_block) / batch.data.total_weight;
    const double loss = std::exchange(means[count], 0);
    if (gradient != nullptr) *gradient = std::move(means);
    return loss;
  }

  /// Rows F with FᵀF near the Hessian. As in `sketch_gradients`, each is a sum of ±√error · ∇z.
  Eigen::MatrixXd sketch(const Batch<Scalar>& batch, const Eigen::VectorXd& parameters,
                         std::uint64_t seed, Index wanted = 0) {
    theta_ = parameters.head(model_.parameter_count()).template cast<Scalar>();
    const Index count = theta_.size();
    const Index blocks = batch.data.blocks();
    Eigen::MatrixXd rows =
        Eigen::MatrixXd::Zero(wanted > 0 ? wanted : sketch_count(count + 1), count + 1);
    const Index parts = std::min(blocks, rows.rows());
    const auto add_part = [&](Index part, int thread, Totals& data_squares) {
      const Index first = rows.rows() * part / parts;
      const Index sums = rows.rows() * (part + 1) / parts - first;
      const double scale = 1 / std::sqrt(2 * batch.data.total_weight * static_cast<double>(sums));
      Scratch& own = scratch(thread, sums);
      Random random(seed, "curvature", part);
      for (Index block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
        own.kernel.loss(batch, block);
        own.kernel.sum_gradients(own.of_noise, own.of_data, [&](Index k, Index) {
          return with_random_signs(own.kernel.errors(k).sqrt(), random);
        });
        for (Index s = 0; s < sums; ++s) {
          const Eigen::VectorXd of_data = scale * own.of_data[s].template cast<double>();
          rows.row(first + s).head(count) +=
              scale * own.of_noise[s].template cast<double>() - of_data;
          data_squares += of_data.cwiseAbs2();
        }
      }
    };
    const Eigen::VectorXd sizes = parallel_sum(parts, count, threads_, add_part).cwiseSqrt();
    // A term that is equal within each group leaves only rounding error, which is no unit for it.
    for (Index j = 0; j < count; ++j) {
      if (!is_finite(sizes[j]) || rows.col(j).norm() >= kGradientResolution<Scalar> * sizes[j])
        continue;
      rows(j % rows.rows(), j) = sizes[j];
    }
    return rows;
  }

 private:
  struct Scratch {
    PairedKernel<Scalar> kernel;
    std::vector<Vector<Scalar>> of_noise;
    std::vector<Vector<Scalar>> of_data;

    Scratch(const AnyModel<Scalar>& model, const Vector<Scalar>& theta, Pairing pairing)
        : kernel(model, theta, pairing) {}
  };

  Scratch& scratch(int thread, Index sums) {
    Scratch& own = scratch_.get(thread, model_, theta_, pairing_);
    own.of_noise.resize(sums);
    own.of_data.resize(sums);
    return own;
  }

  static Column<Scalar> with_random_signs(Column<Scalar> values, Random& random) {
    for (Index first = 0; first < kBlockRows; first += 64) {
      const std::uint64_t bits = random.bits();
      for (Index i = 0; i < 64; ++i) values[first + i] *= Scalar(2 * int(bits >> i & 1U) - 1);
    }
    return values;
  }

  AnyModel<Scalar> model_;
  Pairing pairing_;
  int threads_;
  Vector<Scalar> theta_;
  PerThread<Scratch> scratch_;
};

}  // namespace unnorm::detail
