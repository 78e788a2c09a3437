// Starting points for a model of which nothing is known: plausible numbers, tried in every place.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "unnorm/engine/limits.hpp"
#include "unnorm/engine/sketch.hpp"
#include "unnorm/engine/start/location_scale.hpp"
#include "unnorm/engine/start/plausible_values.hpp"

namespace unnorm::detail {

/// A coordinate search over those numbers, on one block of data and one of noise.
template <Real Scalar>
class StartSearch {
 public:
  /// The contrast and the limits must outlive this object.
  StartSearch(const Contrast<Scalar>& contrast, const Limits& limits,
              PlausibleValues<Scalar> plausible)
      : model_(contrast.model),
        limits_(limits),
        data_(thinned(contrast.data(), kBlockRows)),
        noise_(thinned(contrast.noise(), kBlockRows)),
        values_(std::move(plausible.values)) {}

  /// Up to `wanted` different θ, best first.
  std::vector<Eigen::VectorXd> run(Index wanted, std::uint64_t seed) {
    const Index count = model_.parameter_count();
    std::vector<Guess> origins;
    suggestions_ = LocationScaleFinder<Scalar>(model_, *data_).find();
    for (const double value : values_) {
      const Eigen::VectorXd theta = Eigen::VectorXd::Constant(count, value);
      keep(origins, guess(with_suggestions(theta)));
      keep(origins, guess(theta));
    }
    origins.resize(std::min<std::size_t>(origins.size(), 4));
    Random random(seed, "starts");
    for (Index tries = 0; tries < 50 * wanted && std::ssize(origins) < 4 + wanted; ++tries) {
      Eigen::VectorXd theta(count);
      for (double& entry : theta) entry = values_[random.below(std::ssize(values_))];
      Guess drawn = guess(tries % 2 == 0 ? theta : with_suggestions(theta));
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

  Eigen::VectorXd with_suggestions(Eigen::VectorXd theta) const {
    for (Index i = 0; i < theta.size(); ++i) theta[i] = suggestions_[i].value_or(theta[i]);
    return theta;
  }

  /// Locations and scales are moved last: while others are wrong, they would wander off.
  Guess descend(Guess best) {
    constexpr int kSweeps = 3;
    // What makes no difference, like the weight of two equal components, begins as a valid share.
    for (Index i = 0; i < best.theta.size(); ++i) {
      Eigen::VectorXd theta = best.theta;
      theta[i] = 0.5;
      Guess trial = guess(theta);
      if (!suggestions_[i] && std::abs(trial.misfit - best.misfit) < 1e-4) best = std::move(trial);
    }
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      if (!improve(best, false)) break;
    }
    improve(best, true);
    return best;
  }

  /// Tries every value in each place that holds its suggested value, or in each that does not. The
  /// misfit of so few points is rough, so leaving that value takes a clear gain.
  bool improve(Guess& best, bool at_suggestion) {
    const double before = best.misfit;
    for (Index i = 0; i < best.theta.size() && budget_ > 0; ++i) {
      if ((suggestions_[i] == best.theta[i]) != at_suggestion || limits_.is_frozen(i)) continue;
      Eigen::VectorXd theta = best.theta;
      for (const double value : values_) {
        theta[i] = value;
        Guess trial = guess(theta);
        const double gain = suggestions_[i] == best.theta[i] ? 0.3 : 1e-9;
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
  Suggestions suggestions_;
  typename AnyModel<Scalar>::Workspace workspace_;
  Index budget_ = 0;
};

/// Up to `wanted` θ from that search, with the values that suit some of the variables.
template <Real Scalar>
std::vector<Eigen::VectorXd> searched_starts(const Contrast<Scalar>& contrast, const Limits& limits,
                                             Index wanted, std::uint64_t seed) {
  // More variables would mostly repeat the values of these, and make the search slower.
  constexpr Index kMostVariables = 24;
  const auto some = thinned(contrast.data(), kBlockRows);
  PlausibleValues<Scalar> values;
  for (const Index j :
       Random(seed, "variables").subsample(contrast.model.dimension(), kMostVariables)) {
    values.add_column(column_profile(*some, j));
  }
  return StartSearch<Scalar>(contrast, limits, values).run(wanted, seed);
}

}  // namespace unnorm::detail
