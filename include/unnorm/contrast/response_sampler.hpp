// The sampler of ranking NCE. Negatives first come from noise like the responses. Unless the caller
// gave that noise, a first fit then picks those that are plausible for each row, a few times over,
// and where hardly any is, they are drawn from boxes around the rows' own responses.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "unnorm/contrast/hard_negatives.hpp"

namespace unnorm::detail {

template <Real Scalar>
class ResponseSampler final : public Sampler<Scalar> {
 public:
  ResponseSampler(const Check& check, ResponseNoise<Scalar> noise, bool is_given, Index per_row,
                  int threads)
      : check_(check),
        noise_(std::move(noise)),
        is_given_(is_given),
        per_row_(per_row),
        threads_(threads) {}

  std::string name() const override {
    return noise_.name() + (last_was_picked_ ? ", then picked by a first fit" : "");
  }

  /// Picking scores hundreds of candidates for each row, which one step of training cannot repay.
  Batch<Scalar> draw(const DataView& rows, const Eigen::VectorXd& weights, std::uint64_t seed,
                     Stage stage) override {
    last_was_picked_ = model_ && (stage == Stage::pilot || stage == Stage::full);
    PerThread<NegativePicker<Scalar>> pickers(threads_);
    const auto fill = [&](const PairedBlock<Scalar>& block, int thread) {
      Random random(seed, "negatives", block.index);
      if (last_was_picked_) pickers.get(thread, noise_, *model_, theta_).fill(block, random);
      if (!last_was_picked_) noise_.fill(block, random);
    };
    Batch<Scalar> batch = paired_batch<Scalar>(check_, rows, weights, per_row_,
                                               noise_.noise().dimension(), threads_, fill);
    check_noise_covers(check_, "the responses", *batch.data);
    return batch;
  }

  void check_covers(const Check& check, const DataView& rows) const override {
    check_noise_covers(check, "the responses", noise_.noise(),
                       rows.middle_cols(noise_.first(), noise_.noise().dimension()));
  }

  bool adapts() const override { return !is_given_; }

  Adaptation adapt(const Contrast<Scalar>& pilot, const Minimum& fit, const Limits&) override {
    constexpr int kMostPickings = 3;  // from one noise, before the last for all rows
    const double overlap = pilot.value(fit.x) / std::log1p(static_cast<double>(per_row_));
    const bool moved =
        model_ && noise_.adapt(pilot.model, fit.x, typical_points(pilot.data()), overlap);
    model_ = pilot.model;
    theta_ = fit.x.head(pilot.size() - 1).template cast<Scalar>();
    // A fit is off by about P / 2 in the summed loss anyway, so smaller gains change no negative.
    const double gain = (fit.summary.initial_loss - fit.summary.loss) * pilot.rows();
    const bool settled = pickings_ > 0 && gain < 0.2 * static_cast<double>(pilot.size());
    if (!moved && (settled || pickings_ == kMostPickings)) return Adaptation::none;
    pickings_ = moved ? 1 : pickings_ + 1;
    return moved ? Adaptation::replaced : Adaptation::refined;
  }

 private:
  Check check_;
  ResponseNoise<Scalar> noise_;
  bool is_given_;
  Index per_row_;
  int threads_;
  std::optional<AnyModel<Scalar>> model_;  // with θ, the first fit
  Vector<Scalar> theta_;
  int pickings_ = 0;
  bool last_was_picked_ = false;
};

}  // namespace unnorm::detail
