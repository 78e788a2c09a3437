// The derivatives of a block of terms along a few directions in θ, by differences of ln φ. They
// need no Jacobian, which a local batch does not have, and which very many parameters rule out.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "unnorm/engine/contrast.hpp"

namespace unnorm::detail {

/// The directions, a column each over θ and c, must change a row's log-ratios by about 1. Any
/// number of threads may use one at once.
template <Real Scalar>
class ScoreDifferences {
 public:
  ScoreDifferences(const Eigen::VectorXd& x, const Eigen::MatrixXd& directions)
      : count_(x.size() - 1), constants_(directions.row(count_)) {
    for (Index m = 0; m < directions.cols(); ++m) {
      for (const double step : {step_, -step_}) {
        moved_.emplace_back((x + step * directions.col(m)).head(count_).template cast<Scalar>());
      }
    }
  }

  /// For a kernel that has just been loaded, the derivative of each row's weighted loss along each
  /// direction, with a further column of zeros. If `products` is not null, Σ Gᵀ A G times each
  /// direction is added to its columns; G and A are as in score_sums.hpp.
  Block<double> scores(Kernel<Scalar>& kernel, const Loss<Scalar>& loss, double* products) const {
    const Index directions = constants_.size();
    Block<double> result = Block<double>::Zero(kBlockRows, directions + 1);
    std::vector<Vector<Scalar>> sums(products != nullptr ? directions : 0);
    for (Vector<Scalar>& sum : sums) sum.setZero(count_);
    Block<Scalar> z, up, down;
    do {
      z = kernel.log_ratios();
      kernel.apply(loss);
      const Block<Scalar>& slopes = kernel.slopes();
      for (Index m = 0; m < directions; ++m) {
        kernel.evaluate(moved_[2 * m], up);
        kernel.evaluate(moved_[2 * m + 1], down);
        const auto shift = static_cast<Scalar>(step_ * constants_[m]);
        const auto change = [=](auto a, auto b, auto slope) {
          return slope != 0 ? (a - b) / 2 + shift : decltype(a){};
        };
        Column<Scalar> score = Column<Scalar>::Zero();
        for (Index k = 0; k < z.cols(); ++k) {
          simd::transform(&up(0, k), change, &up(0, k), &down(0, k), &slopes(0, k));
          score += up.col(k).array() * slopes.col(k).array();
        }
        result.col(m) += score.matrix().template cast<double>() / step_;
        if (products == nullptr) continue;
        down = z - up;
        up += z;
        loss(kernel.terms(), up);
        loss(kernel.terms(), down);
        up -= down;
        kernel.add_gradients(up, sums[m]);
        products[m * (count_ + 1) + count_] += up.sum() / (2 * step_);
      }
    } while (kernel.advance());
    for (Index m = 0; m < std::ssize(sums); ++m) {
      for (Index k = 0; k < count_; ++k) products[m * (count_ + 1) + k] += sums[m][k] / (2 * step_);
    }
    return result;
  }

 private:
  // The error of a central difference is least at this step.
  double step_ = std::cbrt(std::numeric_limits<Scalar>::epsilon());
  Index count_;
  Eigen::VectorXd constants_;
  std::vector<Vector<Scalar>> moved_;
};

}  // namespace unnorm::detail
