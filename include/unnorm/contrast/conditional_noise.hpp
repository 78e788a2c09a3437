// Choosing the size of conditional NCE's steps.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "unnorm/contrast/paired_objective.hpp"
#include "unnorm/contrast/step_shape.hpp"
#include "unnorm/contrast/tempering.hpp"
#include "unnorm/nce/default_support.hpp"
#include "unnorm/nce/limits.hpp"

namespace unnorm {

/// Fixes the noise of conditional NCE as y = x + εξ, with a standard normal ξ.
class NoiseScale {
 public:
  /// One ε, in the units of the data.
  explicit NoiseScale(double all) : NoiseScale(Eigen::VectorXd::Constant(1, all)) {}

  /// An ε for each column.
  explicit NoiseScale(const DataView& each) {
    const detail::Check check("NoiseScale");
    values_ = detail::as_vector(check, "the scale", each);
    for (const double value : values_) check.positive("the scale", value);
  }

  /// One ε, or one for each column.
  const Eigen::VectorXd& values() const { return values_; }

 private:
  Eigen::VectorXd values_;
};

namespace detail {

/// Steps of the caller's scale, or else shaped like the data and sized by the model. Short steps
/// show how wide a ridge is. Only long ones show how the density changes along it, or between
/// modes. If the ridge is so thin that those miss it, one step of each row follows it instead.
template <Real Scalar>
class ConditionalNoise {
 public:
  /// `rows` stand for the data, which has this machine epsilon. `given` may be null.
  ConditionalNoise(const Check& check, const Eigen::MatrixXd& rows, double epsilon,
                   const Support& support, const NoiseScale* given)
      : check_(check),
        given_(given != nullptr),
        perturber_(shape(rows, epsilon, support, given), support) {
    const Eigen::VectorXd deviations = perturber_.deviations();
    for (Index j = 0; j < rows.cols(); ++j) {
      finest_ = std::max(finest_, 4 * epsilon * rows.col(j).cwiseAbs().mean() / deviations[j]);
    }
    check.that(!given_ || finest_ < 1, "the noise scale", deviations.minCoeff(),
               "above the rounding error of X");
    size_ = given_ ? 1 : std::max(0.25, finest_);
  }

  /// The rows of X with K noise points each.
  Batch<Scalar> pairs(const DataView& X, const Eigen::VectorXd& weights, Index per_point,
                      std::uint64_t seed, int threads) const {
    const StepSizes sizes{size_, given_ ? size_ : std::max(size_, 1.5)};
    Batch<Scalar> batch =
        perturber_.pairs<Scalar>(check_, X, weights, per_point, sizes, seed, threads);
    if (!first_fit_) return batch;
    parallel_for(X.blocks(), threads, [&](Index b, int) {
      Probe<Scalar> probe = *first_fit_;
      Random random(seed, "tempering", b);
      Block<double> y = batch.data.points[b].template cast<double>();
      const Column<double> log_noise = tempered_transition(perturber_, probe, size_, y, random);
      batch.noise.log_noise[b * per_point] = log_noise.cast<Scalar>();
      batch.noise.points[b * per_point] = y.cast<Scalar>();
    });
    return batch;
  }

  /// Sizes the short steps so that their loss on these rows is about 0.5, which is far from both
  /// ln 2 (too hard) and 0 (too easy). Returns whether that changed them much.
  bool adapt(PairedContrast<Scalar>& contrast, const Eigen::MatrixXd& rows,
             const Eigen::VectorXd& parameters) {
    constexpr double kFactor = 1.4;
    constexpr double kLargest = 2;
    if (given_) return false;
    const Index per_point = 2 * (1 + 2048 / rows.rows());
    const auto too_hard = [&](double size) {
      const auto batch = perturber_.pairs<Scalar>(check_, rows, {}, per_point, {size, size}, 0, 1);
      return !(contrast(batch, parameters, nullptr) < 0.5);
    };
    const double before = size_;
    while (size_ < kLargest && too_hard(size_)) size_ *= kFactor;
    while (size_ >= finest_ && !too_hard(size_ / kFactor)) size_ /= kFactor;
    if (size_ < finest_) {
      check_.fail("no finite optimum: the model fits X to within rounding error, as when X lies ",
                  "exactly on a surface; declare that with with_support, or bound the width");
    }
    return std::abs(std::log(size_ / before)) > 1.5 * std::log(kFactor);
  }

  /// Adds the steps that follow a thin ridge, if without them some combination of parameters gets
  /// under a hundredth of its Fisher information F from the loss, whose Hessian is H. The trace of
  /// H⁻¹F shows that, and sums of gradients over the rows with random signs estimate it.
  void follow_ridge(const PairedObjective<Scalar>& pilot, const Eigen::VectorXd& parameters,
                    const Limits& limits) {
    constexpr double kThin = 0.05;  // of the data's spread; long steps land on a thicker ridge
    constexpr int kProbes = 8;
    if (given_ || size_ > kThin) return;
    const Index count = pilot.size() - 1;
    const Vector<Scalar> theta = parameters.head(count).cast<Scalar>();
    const Block<Scalar> points = typical_points(pilot.points(Side::data)).template cast<Scalar>();
    const Preconditioner inverse = sketch_curvature(pilot, parameters, 0, limits.l2);
    const Mask free = limits.free_at(parameters);
    typename AnyModel<Scalar>::Workspace workspace;
    Column<Scalar> signs;
    pilot.model().log_density(theta, points, signs, workspace);
    double trace = 0;
    for (int probe = 0; probe < kProbes; ++probe) {
      Random(0, "information", probe).fill_normal(signs);
      signs -= signs.mean();
      Vector<Scalar> sum = Vector<Scalar>::Zero(count);
      pilot.model().add_gradient(theta, points, signs, sum, workspace);
      Eigen::VectorXd score = Eigen::VectorXd::Zero(count + 1);
      for (Index i = 0; i < count; ++i) score[i] = free[i] ? sum[i] : 0;
      trace += score.dot(inverse(score, free)) / (kProbes * kBlockRows);
    }
    // Parameters across the ridge keep a tenth of their information or more.
    if (trace > 100 + 10 * static_cast<double>(count))
      first_fit_.emplace(pilot.model(), parameters);
  }

  /// The standard deviation of the short steps in each column.
  Eigen::VectorXd scale() const { return size_ * perturber_.deviations(); }

  std::string name() const {
    return given_ ? "steps of the given scale"
                  : text("steps from ", size_, " of the data's spread",
                         first_fit_ ? ", and along the ridge" : "");
  }

 private:
  Eigen::MatrixXd shape(const Eigen::MatrixXd& rows, double epsilon, const Support& support,
                        const NoiseScale* given) const {
    if (given == nullptr) {
      check_has_volume(check_, rows, epsilon, support);
      return step_shape(rows, support);
    }
    const Eigen::VectorXd& values = given->values();
    if (values.size() == 1) return values[0] * Eigen::MatrixXd::Identity(rows.cols(), rows.cols());
    check_.size("the noise scale", values.size(), rows.cols());
    if (std::holds_alternative<Sphere>(support)) check_.refuse("a sphere takes one noise scale");
    return values.asDiagonal();
  }

  Check check_;
  bool given_;
  Perturber perturber_;
  double finest_ = 1e-15;
  double size_ = 1;
  std::optional<Probe<Scalar>> first_fit_;
};

}  // namespace detail
}  // namespace unnorm
