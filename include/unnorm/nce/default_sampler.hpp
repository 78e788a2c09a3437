// The sampler of `fit_nce` when the caller gives no noise. The noise has to cover the model, which
// can differ from the data: a wrong model always does. So it starts out like the data, and while
// its cover is poor it is fitted again, to the model and the data together.
#pragma once

#include <utility>

#include "unnorm/default_noise/noise_like.hpp"
#include "unnorm/engine/importance.hpp"
#include "unnorm/engine/noise_sampler.hpp"
#include "unnorm/engine/tails.hpp"

namespace unnorm::detail {

template <Real Scalar>
class DefaultSampler final : public NoiseSampler<Scalar> {
 public:
  /// `rows` stand for the data, which has this machine epsilon. Of the options it reads
  /// `noise_ratio`, `seed` and `threads`.
  DefaultSampler(const Check& check, Eigen::MatrixXd rows, double epsilon, const Support& support,
                 const NceOptions& options)
      : NoiseSampler<Scalar>(check, noise_for_data(check, rows, epsilon, support, options.threads),
                             support, options.noise_ratio, options.threads),
        rows_(std::move(rows)),
        seed_(options.seed) {}

  bool adapts() const override { return true; }

  Adaptation adapt(const Contrast<Scalar>& pilot, const Minimum& fit, const Limits&) override {
    constexpr int kMostRefits = 4;
    constexpr double kGoodShare = 0.6;  // beyond it, more noise is cheaper than better noise
    constexpr double kPoorShare = 0.05;
    const Block<double> origins = typical_points(pilot.data());
    if (TailExplorer<Scalar>(pilot.model, fit.x, origins).diverges_along_rays())
      return Adaptation::none;
    this->share_ = importance(pilot, fit.x).effective_share;
    if (this->share_ >= kGoodShare || refits_++ == kMostRefits) return Adaptation::none;
    NoiseSampler<Scalar> next(
        this->check_,
        AnyNoise<Scalar>(noise_like(model_and_data(pilot, fit.x), this->support_, this->threads_)),
        this->support_, 0, this->threads_);
    const Contrast<Scalar> trial = pilot.on(next.draw(rows_, {}, ~seed_, Stage::pilot));
    // A fit can gain by hiding mass from poor noise. Its share then rests on a few points, and is
    // too high. The new noise finds that mass, which the next fit gives up.
    const bool is_better =
        this->share_ < kPoorShare || importance(trial, fit.x).effective_share > 1.1 * this->share_;
    if (!is_better || !trial.evaluate(fit.x).is_usable()) return Adaptation::none;
    this->noise_ = next.noise();
    return Adaptation::refined;
  }

 private:
  static AnyNoise<Scalar> noise_for_data(const Check& check, const Eigen::MatrixXd& rows,
                                         double epsilon, const Support& support, int threads) {
    check_has_volume(check, rows, epsilon, support);
    return noise_like(rows, support, threads);
  }

  /// Six parts of a sample of the model, and one of the data.
  Eigen::MatrixXd model_and_data(const Contrast<Scalar>& pilot, const Eigen::VectorXd& x) const {
    Random random(seed_, "refitting", refits_);
    const Index least = 16 * rows_.cols();
    const Index count = std::clamp<Index>(std::lround(this->share_ * pilot.noise().total_weight),
                                          least + kBlockRows, least + kPilotRows);
    Eigen::MatrixXd both = sample_model(pilot, x, count, random);
    const Eigen::MatrixXd some =
        DataView(rows_).gather<double>(random.subsample(rows_.rows(), count / 6));
    both.conservativeResize(both.rows() + some.rows(), Eigen::NoChange);
    both.bottomRows(some.rows()) = some;
    return both;
  }

  Eigen::MatrixXd rows_;
  std::uint64_t seed_;
  int refits_ = 0;
};

}  // namespace unnorm::detail
