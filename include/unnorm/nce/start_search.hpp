// Starting points for a model of which nothing is known: plausible numbers, tried in every place.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "unnorm/nce/anchors.hpp"
#include "unnorm/nce/curvature.hpp"
#include "unnorm/nce/limits.hpp"
#include "unnorm/nce/plausible_values.hpp"

namespace unnorm::detail {

/// A coordinate search over those numbers, on one block of data and one of noise.
template <Real Scalar>
class StartSearch {
 public:
  /// The objective and the limits must outlive this object.
  StartSearch(const NceObjective<Scalar>& objective, const Limits& limits,
              PlausibleValues<Scalar> plausible = {})
      : model_(objective.model()),
        limits_(limits),
        data_(thinned(objective.points(Side::data), kBlockRows)),
        noise_(thinned(objective.points(Side::noise), kBlockRows)),
        values_(std::move(plausible.values)) {}

  /// Up to `wanted` different θ, best first.
  std::vector<Eigen::VectorXd> run(Index wanted, std::uint64_t seed) {
    const Index count = model_.parameter_count();
    std::vector<Guess> origins;
    anchors_ = AnchorFinder<Scalar>(model_, *data_).find();
    for (const double value : values_) {
      const Eigen::VectorXd theta = Eigen::VectorXd::Constant(count, value);
      keep(origins, guess(anchored(theta)));
      keep(origins, guess(theta));
    }
    origins.resize(std::min<std::size_t>(origins.size(), 4));
    Random random(seed, "starts");
    for (Index tries = 0; tries < 50 * wanted && std::ssize(origins) < 4 + wanted; ++tries) {
      Eigen::VectorXd theta(count);
      for (double& entry : theta) entry = values_[random.below(std::ssize(values_))];
      Guess drawn = guess(tries % 2 == 0 ? theta : anchored(theta));
      if (is_finite(drawn.misfit)) origins.push_back(std::move(drawn));
    }
    budget_ = std::max(3000 * wanted, 2 * count * std::ssize(values_));
    std::vector<Guess> found;
    for (Guess& origin : origins) keep(found, descend(std::move(origin)));
    std::vector<Eigen::VectorXd> starts;
    for (Index k = 0; k < std::min(wanted, std::ssize(found)); ++k)
      starts.push_back(found[k].theta);
    return starts;
  }

  /// θ with each negative entry made positive if that leaves φ as it is, as for σ in (x / σ)².
  Eigen::VectorXd prefer_positive(Eigen::VectorXd theta) {
    const double misfit = guess(theta).misfit;
    for (Index i = 0; i < theta.size(); ++i) {
      if (theta[i] >= 0) continue;
      Eigen::VectorXd flipped = theta;
      flipped[i] = -theta[i];
      if (flipped[i] <= limits_.upper[i] && guess(flipped).misfit == misfit) theta = flipped;
    }
    return theta;
  }

 private:
  struct Guess {
    Eigen::VectorXd theta;
    double misfit = 0;
  };

  /// Inserts a guess in order of misfit, unless it is useless or no different from another.
  static void keep(std::vector<Guess>& guesses, Guess guess) {
    if (!is_finite(guess.misfit)) return;
    auto place = guesses.begin();
    while (place != guesses.end() && place->misfit < guess.misfit - 1e-9) ++place;
    if (place != guesses.end() && place->misfit <= guess.misfit + 1e-9) return;
    guesses.insert(place, std::move(guess));
  }

  Eigen::VectorXd anchored(Eigen::VectorXd theta) const {
    for (Index i = 0; i < theta.size(); ++i) theta[i] = anchors_[i].value_or(theta[i]);
    return theta;
  }

  /// Anchored parameters are moved last: while others are wrong, they would wander off.
  Guess descend(Guess best) {
    constexpr int kSweeps = 3;
    // What makes no difference, like the weight of two equal components, begins as a valid share.
    for (Index i = 0; i < best.theta.size(); ++i) {
      Eigen::VectorXd theta = best.theta;
      theta[i] = 0.5;
      Guess trial = guess(theta);
      if (!anchors_[i] && std::abs(trial.misfit - best.misfit) < 1e-4) best = std::move(trial);
    }
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      if (!improve(best, false)) break;
    }
    improve(best, true);
    return best;
  }

  /// Tries every value in each place that is at its anchor, or in each that is not. The misfit of
  /// so few points is rough, so leaving an anchor takes a clear gain.
  bool improve(Guess& best, bool at_anchor) {
    const double before = best.misfit;
    for (Index i = 0; i < best.theta.size() && budget_ > 0; ++i) {
      if ((anchors_[i] == best.theta[i]) != at_anchor || limits_.is_frozen(i)) continue;
      Eigen::VectorXd theta = best.theta;
      for (const double value : values_) {
        theta[i] = value;
        Guess trial = guess(theta);
        const double gain = anchors_[i] == best.theta[i] ? 0.3 : 1e-9;
        if (trial.misfit < best.misfit - gain) best = std::move(trial);
      }
    }
    return best.misfit < before;
  }

  /// The misfit is minus the log-likelihood with Z by importance sampling on the noise, which the
  /// data joins as one point to bound it. It needs no c, and unlike the NCE loss it does not level
  /// off far from the optimum.
  Guess guess(const Eigen::VectorXd& wish) {
    --budget_;
    Guess result{limits_.clamp(wish), kInfinity<>};
    const Vector<Scalar> theta = result.theta.template cast<Scalar>();
    const Column<double> at_data = log_ratios(theta, *data_);
    if (!all_finite(at_data)) return result;
    const Column<double> at_noise = log_ratios(theta, *noise_);
    const double top = std::max(at_data.maxCoeff(), at_noise.maxCoeff());
    Column<double> terms;
    const auto weigh = [&](auto a, auto b) {
      return simd::exp_minus_abs(a - top) / kBlockRows + simd::exp_minus_abs(b - top);
    };
    simd::transform(terms.data(), weigh, at_data.data(), at_noise.data());
    result.misfit = std::log(terms.sum()) +
                    (top - std::reduce(at_data.data(), at_data.data() + data_->count) /
                               static_cast<double>(data_->count)) +
                    rounding_allowance<Scalar>(top);
    return result;
  }

  Column<double> log_ratios(const Vector<Scalar>& theta, const PointSet<Scalar>& set) {
    Column<Scalar> values;
    model_.log_density(theta, set.points[0], values, workspace_);
    Column<double> ratios;
    for (Index i = 0; i < kBlockRows; ++i) ratios[i] = values[i] - set.log_noise[0][i];
    return ratios;
  }

  const AnyModel<Scalar>& model_;
  const Limits& limits_;
  std::shared_ptr<const PointSet<Scalar>> data_;
  std::shared_ptr<const PointSet<Scalar>> noise_;
  std::vector<double> values_;
  Anchors anchors_;
  typename AnyModel<Scalar>::Workspace workspace_;
  Index budget_ = 0;
};

}  // namespace unnorm::detail
