// The sampler of conditional NCE. Its steps have the caller's scale, or else are shaped like the
// data and sized by the model. Short steps show how wide a ridge is. Only long ones show how the
// density changes along it, or between modes. If the ridge is so thin that those miss it, one step
// of each row follows it instead.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "unnorm/contrast/step_shape.hpp"
#include "unnorm/contrast/tempering.hpp"
#include "unnorm/default_noise/noise_like.hpp"
#include "unnorm/engine/curvature.hpp"
#include "unnorm/engine/noise_sampler.hpp"

namespace unnorm::detail {

template <Real Scalar>
class StepSampler final : public Sampler<Scalar> {
 public:
  /// `rows` stand for the data, which has this machine epsilon. `scale` is the caller's, or empty.
  /// K = 0 chooses it.
  StepSampler(const Check& check, Eigen::MatrixXd rows, double epsilon, Support support,
              const Eigen::VectorXd& scale, Index per_row, int threads)
      : check_(check),
        rows_(std::move(rows)),
        epsilon_(epsilon),
        support_(std::move(support)),
        given_(scale.size() > 0),
        per_row_(per_row),
        threads_(threads),
        perturber_(shape(scale), support_) {
    const Eigen::VectorXd deviations = perturber_.deviations();
    for (Index j = 0; j < rows_.cols(); ++j) {
      finest_ = std::max(finest_, 4 * epsilon * rows_.col(j).cwiseAbs().mean() / deviations[j]);
    }
    check.that(!given_ || finest_ < 1, "the noise scale", deviations.minCoeff(),
               "above the rounding error of X");
    size_ = given_ ? 1 : std::max(0.25, finest_);
  }

  /// The standard deviation of the short steps in each column.
  Eigen::VectorXd scale() const { return size_ * perturber_.deviations(); }

  std::string name() const override {
    if (given_) return "steps of the given scale";
    return text("steps from ", size_, " of the data's spread",
                ridge_ ? ", and along the ridge" : "");
  }

  Batch<Scalar> draw(const DataView& rows, const Eigen::VectorXd& weights, std::uint64_t seed,
                     Stage stage) override {
    // By default K is even, and larger while the noise takes under 16 MB.
    const Index cheap =
        2 * std::clamp<Index>((Index{1} << 20) / (rows.rows() * (rows.cols() + 2)), 2, 32);
    const Index count = stage == Stage::pilot
                            ? kPilotRatio * std::clamp<Index>(kPilotRows / rows.rows(), 1, 8)
                        : per_row_ > 0 ? per_row_
                                       : cheap;
    return steps(rows, weights, count, {size_, given_ ? size_ : std::max(size_, 1.5)}, seed);
  }

  Batch<Scalar> draw_unpaired(const DataView& rows, std::uint64_t seed) override {
    check_has_volume(check_, rows_, epsilon_, support_);
    const AnyNoise<Scalar> wide = noise_like(rows_, support_, threads_);
    return NoiseSampler<Scalar>(check_, wide, support_, 4, threads_)
        .draw(rows, {}, seed, Stage::full);
  }

  bool adapts() const override { return !given_; }

  /// Sizes the short steps so that their loss is about 0.5, which is far from both ln 2 (too hard)
  /// and 0 (too easy).
  Adaptation adapt(const Contrast<Scalar>& pilot, const Minimum& fit,
                   const Limits& limits) override {
    constexpr double kFactor = 1.4;
    constexpr double kLargest = 2;  // of the data's spread
    ridge_.reset();
    const auto too_hard = [&](double size) {
      const Index count = 2 * (1 + kPilotRows / rows_.rows());
      return !(pilot.on(steps(rows_, {}, count, {size, size}, 0)).value(fit.x) < 0.5);
    };
    const double before = size_;
    while (size_ < kLargest && too_hard(size_)) size_ *= kFactor;
    while (size_ >= finest_ && !too_hard(size_ / kFactor)) size_ /= kFactor;
    if (size_ < finest_) {
      check_.fail(Cause::no_finite_optimum,
                  "no finite optimum: the model fits X to within rounding error, as when X lies ",
                  "exactly on a surface; declare that with with_support, or bound the width");
    }
    if (std::abs(std::log(size_ / before)) > 1.5 * std::log(kFactor)) return Adaptation::refined;
    if (misses_ridge(pilot, fit.x, limits)) ridge_.emplace(pilot.model, fit.x);
    return Adaptation::none;
  }

 private:
  Eigen::MatrixXd shape(const Eigen::VectorXd& scale) const {
    if (is_joint(support_) && !std::holds_alternative<Sphere>(support_)) {
      check_.refuse("the support is ", describe(support_),
                    ", which random steps would leave; use fit_nce");
    }
    if (!given_) {
      check_has_volume(check_, rows_, epsilon_, support_);
      return step_shape(rows_, support_);
    }
    if (scale.size() == 1) return scale[0] * Eigen::MatrixXd::Identity(rows_.cols(), rows_.cols());
    check_.size("the noise scale", scale.size(), rows_.cols());
    if (std::holds_alternative<Sphere>(support_)) check_.refuse("a sphere takes one noise scale");
    return scale.asDiagonal();
  }

  Batch<Scalar> steps(const DataView& rows, const Eigen::VectorXd& weights, Index count,
                      StepSizes sizes, std::uint64_t seed) const {
    const auto fill = [&](const PairedBlock<Scalar>& block, int) {
      Random random(seed, "steps", block.index);
      perturber_.fill(block, sizes, random);
      if (!ridge_) return;
      Probe<Scalar> probe = *ridge_;
      Block<double> y = block.rows.template cast<double>();
      block.log_noise[0] =
          tempered_transition(perturber_, probe, size_, y, random).template cast<Scalar>();
      block.noise[0] = y.cast<Scalar>();
    };
    return paired_batch<Scalar>(check_, rows, weights, count, rows.cols(), threads_, fill);
  }

  /// Whether some combination of parameters gets under a hundredth of its Fisher information F from
  /// the loss, whose Hessian is H. The trace of H⁻¹F shows that, and sums of gradients over the
  /// rows with random weights estimate it.
  bool misses_ridge(const Contrast<Scalar>& pilot, const Eigen::VectorXd& x,
                    const Limits& limits) const {
    constexpr double kThin = 0.05;  // of the data's spread; long steps land on a thicker ridge
    constexpr int kProbes = 8;
    if (size_ > kThin || pilot.model.is_network()) return false;
    const Index count = pilot.size() - 1;
    const Vector<Scalar> theta = x.head(count).cast<Scalar>();
    const Block<Scalar> points = typical_points(pilot.data()).template cast<Scalar>();
    const Preconditioner inverse =
        Curvature(pilot, x, x.size() <= kAlwaysDense ? Detail::dense : Detail::windows, 0)
            .inverse(limits.l2);
    const Mask free = limits.free_at(x);
    typename AnyModel<Scalar>::Workspace workspace;
    Column<Scalar> weights;
    pilot.model.log_density(theta, points, weights, workspace);
    double trace = 0;
    for (int probe = 0; probe < kProbes; ++probe) {
      Random(0, "information", probe).fill_normal(weights);
      weights -= weights.mean();
      Vector<Scalar> sum = Vector<Scalar>::Zero(count);
      pilot.model.add_gradient(theta, points, weights, sum, workspace);
      Eigen::VectorXd score = Eigen::VectorXd::Zero(count + 1);
      for (Index i = 0; i < count; ++i) score[i] = free[i] ? sum[i] : 0;
      trace += score.dot(inverse(score, free)) / (kProbes * kBlockRows);
    }
    // Parameters across the ridge keep a tenth of their information or more.
    return trace > 100 + 10 * static_cast<double>(count);
  }

  Check check_;
  Eigen::MatrixXd rows_;
  double epsilon_;
  Support support_;
  bool given_;
  Index per_row_;
  int threads_;
  Perturber perturber_;
  double finest_ = 1e-15;               // the least size that rounding leaves
  double size_ = 1;                     // of the short steps, as a share of the data's spread
  std::optional<Probe<Scalar>> ridge_;  // a first fit, if steps follow its ridge
};

}  // namespace unnorm::detail
