// A first fit on a subsample. It finds the start of the real one and, by default, its noise.
#pragma once

#include <optional>
#include <utility>

#include "unnorm/default_noise/automatic.hpp"
#include "unnorm/nce/default_support.hpp"
#include "unnorm/nce/importance.hpp"
#include "unnorm/nce/integrability.hpp"
#include "unnorm/nce/solver.hpp"

namespace unnorm::detail {

/// The rows of a pilot fit, and its noise points for each.
inline constexpr Index kPilotRows = 2048;
inline constexpr Index kPilotRatio = 8;

/// How many numbers of default noise are kept in memory, unless the data is larger.
inline constexpr Index kStoredDefaultNoise = Index{1} << 22;

/// The variance exceeds that of maximum likelihood by about 1 / (ν · effective share). This ν holds
/// that to an eighth, within reason, and is larger while noise is cheap. It does not depend on the
/// model, so that fits with the same noise can be compared.
UNNORM_LAZY double automatic_noise_ratio(const DataView& X, const Eigen::VectorXd& weights,
                                         double effective_share = 1) {
  const double affordable = 1.5e6 / static_cast<double>(X.cols() + 6);
  const double least = std::min(8 / effective_share, 48.0);
  return std::round(std::clamp(affordable / sample_count(weights, X.rows()), least, 1000.0));
}

/// Rows without weights that stand for the data: enough to fit noise to.
UNNORM_LAZY Eigen::MatrixXd pilot_rows(const DataView& X, const Eigen::VectorXd& weights,
                                       std::uint64_t seed) {
  Random random(seed, "pilot rows");
  const Index most = std::max(kPilotRows, std::min(X.cols() * X.cols() * 16, X.cols() * 256));
  return X.gather<double>(resample(weights, X.rows(), most, random));
}

/// The default noise before any fit: like the data, and the same for every model.
UNNORM_LAZY AnyNoise<double> noise_like(const Check& check, const Eigen::MatrixXd& rows,
                                        double epsilon, const Support& support, int threads) {
  check_has_volume(check, rows, epsilon, support);
  return automatic_noise(rows, support, threads);
}

/// Default noise, and a fit to a subsample with it. Its arguments must outlive it.
template <Real Scalar>
class DefaultNoise {
 public:
  DefaultNoise(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
               const NceOptions& options)
      : check_(check),
        model_(model),
        options_(options),
        rows_(pilot_rows(X, options.weights, options.seed)),
        noise_(noise_like(check, rows_, X.epsilon(), model.support(), options.threads)),
        pilot_(pilot_with(noise_)) {}

  const AnyNoise<Scalar>& noise() const { return noise_; }
  const NceObjective<Scalar>& pilot() const { return pilot_; }
  /// How well the noise covers the fitted model, from 0 to 1.
  double effective_share() const { return share_; }

  /// A better start for a linear model. Terms such as those of a polynomial are vast in the far
  /// tails of the noise, where a few points stop a search at once, however distant the optimum. So
  /// the model is fitted against the noise in a box around the data, and then in ever larger ones.
  Eigen::VectorXd widen(const Eigen::VectorXd& start, const Limits& limits,
                        NceOptions options) const {
    options.progress = nullptr;
    const auto data = std::make_shared<const PointSet<Scalar>>(pilot_.points(Side::data));
    Eigen::VectorXd x = start;
    for (const double margin : {0.25, 1.0, 4.0, 32.0, 1000.0}) {
      ProductSet box(rows_.cols(), Domain{});
      for (Index j = 0; j < rows_.cols(); ++j) {
        const auto [least, most] = std::minmax_element(&rows_(0, j), &rows_(0, j) + rows_.rows());
        const double room = margin * (*most - *least);
        if (room > 0) box.domains[j] = {*least - room, *most + room};
      }
      if (support_includes(box, model_.support())) break;
      const auto noise = std::make_shared<const PointSet<Scalar>>(
          SupportMask<Scalar>(box, *data)(pilot_.points(Side::noise)));
      const NceObjective<Scalar> within(model_, data, noise, options_.threads);
      const Minimum found = NceSolver<Scalar>(within, limits, options, {}).descend(x);
      x = found.x;
      if ((pilot_.evaluate(x).loss - found.summary.loss) * data->total_weight < 1) break;
    }
    return pilot_.evaluate(x).loss < pilot_.evaluate(start).loss && is_usable(pilot_, x) ? x
                                                                                         : start;
  }

  /// The noise has to cover the model, which can differ from the data: a wrong model always does.
  /// So while the cover is poor, the noise is refitted to both, and the model to that noise.
  Minimum refit(Minimum fit, const Limits& limits, const NceOptions& pilot_options) {
    constexpr int kMaxRounds = 4;
    constexpr double kGoodShare = 0.6;
    for (int round = 0; fit.summary.status != Status::cancelled; ++round) {
      const Block<double> origins = typical_points(pilot_.points(Side::data));
      if (TailExplorer<Scalar>(model_, fit.x, origins).diverges_along_rays()) break;
      share_ = importance(pilot_, fit.x).effective_share;
      if (share_ >= kGoodShare || round == kMaxRounds) break;
      AnyNoise<Scalar> noise =
          automatic_noise(model_and_data(fit.x, round), model_.support(), options_.threads);
      NceObjective<Scalar> pilot = pilot_with(noise);
      if (!(importance(pilot, fit.x).effective_share > 1.1 * share_ && is_usable(pilot, fit.x)))
        break;
      noise_ = std::move(noise);
      pilot_ = std::move(pilot);
      fit = NceSolver<Scalar>(pilot_, limits, pilot_options, "refitting the noise").descend(fit.x);
    }
    return fit;
  }

 private:
  NceObjective<Scalar> pilot_with(const AnyNoise<Scalar>& noise) const {
    const double ratio =
        kPilotRatio * std::max(1.0, kPilotRows / static_cast<double>(rows_.rows()));
    // Its own points, so that the choice of noise is independent of those that the fit will use.
    const NceOptions options{
        .noise_ratio = ratio, .seed = ~options_.seed, .threads = options_.threads};
    return {model_, rows_, noise, options, check_};
  }

  /// Six parts of a sample of the model, and one of the data.
  Eigen::MatrixXd model_and_data(const Eigen::VectorXd& parameters, int round) const {
    Random random(options_.seed, "refitting", round);
    const double effective = share_ * pilot_.points(Side::noise).total_weight;
    const Index count = std::clamp<Index>(std::lround(effective), rows_.cols() * 16 + 256,
                                          rows_.cols() * 16 + kPilotRows);
    const Eigen::MatrixXd drawn = sample_model(pilot_, parameters, count, random);
    const std::vector<Index> chosen = random.subsample(rows_.rows(), count / 6);
    Eigen::MatrixXd both(drawn.rows() + std::ssize(chosen), rows_.cols());
    for (Index j = 0; j < both.cols(); ++j) {
      for (Index i = 0; i < both.rows(); ++i) {
        both(i, j) = i < drawn.rows() ? drawn(i, j) : rows_(chosen[i - drawn.rows()], j);
      }
    }
    return both;
  }

  const Check& check_;
  const AnyModel<Scalar>& model_;
  const NceOptions& options_;
  Eigen::MatrixXd rows_;
  AnyNoise<Scalar> noise_;
  NceObjective<Scalar> pilot_;
  double share_ = 1;
};

}  // namespace unnorm::detail
