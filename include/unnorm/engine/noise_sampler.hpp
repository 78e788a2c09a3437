// The sampler of plain NCE: noise that is independent of the rows.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "unnorm/engine/noise_samples.hpp"
#include "unnorm/engine/sampler.hpp"
#include "unnorm/engine/support_checks.hpp"

namespace unnorm::detail {

/// Makes the noise points outside a support count for nothing, at no cost in later passes: each
/// becomes a data point, so the model never sees it, with ln pₙ = +∞, so G is −∞.
template <Real Scalar>
class SupportMask {
 public:
  SupportMask(Support support, Vector<Scalar> inside)
      : support_(std::move(support)), inside_(std::move(inside)) {}

  void operator()(Block<Scalar>& points, Column<Scalar>& log_noise) const {
    if (!is_declared(support_)) return;
    mask_outside(support_, points, log_noise, kInfinity<Scalar>);
    for (Index i = 0; i < kBlockRows; ++i) {
      if (is_finite(log_noise[i])) continue;
      for (Index j = 0; j < points.cols(); ++j) points(i, j) = inside_[j];
    }
  }

  PointSet<Scalar> operator()(PointSet<Scalar> set) const {
    for (Index b = 0; b < std::ssize(set.points); ++b) (*this)(set.points[b], set.log_noise[b]);
    return set;
  }

 private:
  Support support_;
  Vector<Scalar> inside_;
};

/// The variance exceeds that of maximum likelihood by about 1 / (ν · effective share). This ν holds
/// that to an eighth, within reason, and is larger while noise is cheap. It does not depend on the
/// model, so that fits with the same noise can be compared.
inline double automatic_noise_ratio(Index columns, double samples, double effective_share = 1) {
  const double affordable = 1.5e6 / static_cast<double>(columns + 6);
  const double least = std::min(8 / effective_share, 48.0);
  return std::round(std::clamp(affordable / samples, least, 1000.0));
}

/// How many numbers of noise are kept in memory, unless the data is larger: 512 MB in double, or at
/// the automatic ν 32 MB, since the caller did not ask for them. The rest is drawn in each pass.
inline constexpr Index kStoredNoise = Index{1} << 26;
inline constexpr Index kStoredAutomaticNoise = Index{1} << 22;

/// Draws ν points of a given noise for each row. Those outside the support count for nothing.
template <Real Scalar>
class NoiseSampler : public Sampler<Scalar> {
 public:
  Index stored_numbers;

  /// A ratio of 0 is automatic.
  NoiseSampler(const Check& check, NoiseSource<Scalar> noise, Support support, double ratio,
               int threads)
      : stored_numbers(ratio > 0 ? kStoredNoise : kStoredAutomaticNoise),
        check_(check),
        noise_(std::move(noise)),
        support_(std::move(support)),
        ratio_(ratio),
        threads_(threads) {}

  const NoiseSource<Scalar>& noise() const { return noise_; }

  std::string name() const override {
    return std::visit([](const auto& any) { return any.name(); }, noise_);
  }

  /// The caller's samples cannot be drawn again, so a pilot is a part of the full batch.
  Batch<Scalar> draw(const DataView& rows, const Eigen::VectorXd& weights, std::uint64_t seed,
                     Stage stage) override {
    if (stage == Stage::pilot && whole_) {
      return {thinned(*whole_->data, rows.total_rows()),
              thinned(*whole_->noise, kPilotRatio * std::max(kPilotRows, rows.rows()))};
    }
    const double samples = sample_count(weights, rows);
    const double ratio = stage == Stage::pilot ? kPilotRatio * std::max(1.0, kPilotRows / samples)
                         : ratio_ > 0          ? ratio_
                                      : automatic_noise_ratio(rows.cols(), samples, share_);
    // Whole weights act as repeated rows, until the noise would be out of all proportion to X.
    const double total = std::min(samples, std::max(16.0 * rows.total_rows(), 0x1p22 / ratio));
    PointSet<Scalar> data = data_side(rows);
    if (weights.size() > 0 || rows.part().weighted) set_weights(data, weights, total);
    check_noise_covers(check_, "X", data);
    // A rank may have no row of its own, and asking for one in each step would cost a round trip.
    if (!data.part.is_spread() || inside_.size() == 0) {
      inside_ = gather_all_points(data, std::vector<Index>(std::min<Index>(data.count, 1)))
                    .points[0]
                    .row(0);
    }
    SharedPoints<Scalar> noise = noise_side(data, ratio, seed, stage == Stage::full);
    Batch<Scalar> batch{shared(std::move(data)), std::move(noise)};
    if (stage == Stage::full && !this->adapts()) whole_ = batch;
    return batch;
  }

  void check_covers(const Check& check, const DataView& rows) const override {
    if (!this->adapts()) check_noise_covers(check, "X", std::get<AnyNoise<Scalar>>(noise_), rows);
  }

 protected:
  Check check_;
  NoiseSource<Scalar> noise_;
  Support support_;
  double ratio_;
  int threads_;
  double share_ = 1;  // how well the noise covers the model, from 0 to 1

 private:
  PointSet<Scalar> data_side(const DataView& rows) const {
    const auto* samples = std::get_if<NoiseSamples<Scalar>>(&noise_);
    if (samples == nullptr) return copy_points(rows, std::get<AnyNoise<Scalar>>(noise_), threads_);
    check_.size("log_density_at_data", samples->log_density_at_data().size(), rows.rows());
    return copy_points<Scalar>(rows, samples->log_density_at_data(), threads_);
  }

  SharedPoints<Scalar> noise_side(const PointSet<Scalar>& data, double ratio, std::uint64_t seed,
                                  bool may_redraw) const {
    const SupportMask<Scalar> mask(support_, inside_);
    if (const auto* samples = std::get_if<NoiseSamples<Scalar>>(&noise_)) {
      if (!is_declared(support_) && !data.part.is_spread()) return samples->points();
      PointSet<Scalar> set = mask(*samples->points());
      set.join(Part::of(data.ranks(), set.count));
      return shared(std::move(set));
    }
    const auto& noise = std::get<AnyNoise<Scalar>>(noise_);
    const Ranks& ranks = data.ranks();
    const Index all =
        noise_count(check_, ratio, data.total_weight, noise.dimension(), ranks.size());
    // The ranks share the blocks that one process would draw, evenly whatever their rows.
    const Index first = block_count(all) * ranks.rank() / ranks.size();
    const Index last = block_count(all) * (ranks.rank() + 1) / ranks.size();
    const Index count = std::max<Index>(std::min(all, last * kBlockRows) - first * kBlockRows, 0);
    // Heavy weights ask for up to 2²² points, however small X is: too many to draw in each pass.
    const Index numbers =
        data.total_weight > static_cast<double>(data.total()) && stored_numbers > 0
            ? std::max(stored_numbers, Index{1} << 24)
            : stored_numbers;
    const Index room =
        may_redraw
            ? (std::max(data.total(), numbers / (noise.dimension() + 1)) - 1) / ranks.size() + 1
            : count;
    PointSet<Scalar> set =
        draw_points(noise, std::min(count, room), seed, "noise", threads_, first);
    check_noise_covers(check_, "its own samples", set);
    set.count = count;
    set.total_weight = static_cast<double>(all);
    set.part = {ranks, first * kBlockRows, all};
    set.redrawn_blocks = block_count(count) - set.blocks();
    set.redraw = [noise, mask, seed, first](Index b, Block<Scalar>& points,
                                            Column<Scalar>& log_noise) {
      Random random(seed, "noise", first + b);
      noise.draw(random, points, log_noise);
      mask(points, log_noise);
    };
    return shared(mask(std::move(set)));
  }

  std::optional<Batch<Scalar>> whole_;
  Vector<Scalar> inside_;  // a row of the data
};

}  // namespace unnorm::detail
