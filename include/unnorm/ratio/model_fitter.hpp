// Bridges made of the caller's own model.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "unnorm/engine/noise_sampler.hpp"
#include "unnorm/engine/solve.hpp"
#include "unnorm/ratio/telescope.hpp"

namespace unnorm::detail {

/// The fitter of `telescope` for ln φ(x; θ) + c. Its arguments must outlive it.
template <Real Scalar>
class ModelFitter {
 public:
  ModelFitter(const Check& check, const AnyModel<Scalar>& model, TwoSamples& samples,
              const DensityRatioOptions& options)
      : check_(check), model_(model), samples_(samples), options_(options) {}

  /// Also makes the waymarks blends of rows if the model is undefined at the usual ones: a model of
  /// positive numbers, say, must not be shown the negative ones that rotation makes.
  std::vector<Waymark> plan(Index bridges) {
    const int threads = options_.threads;
    Eigen::VectorXd theta = model_.start(samples_.p);
    theta.conservativeResizeLike(Eigen::VectorXd::Ones(model_.parameter_count()));
    const Eigen::MatrixXd halfway = samples_.draw({0.5, 0.5}, options_.seed);
    if (std::holds_alternative<Box>(model_.support()) ||
        !all_finite(log_density(model_, theta, halfway, threads))) {
      std::ranges::replace(samples_.mixing, Mixing::rotate, Mixing::blend);
    }
    const CommonFrame frame(check_, samples_, /*warp=*/false, threads);
    return Path(check_, frame.transformed(samples_, threads), threads).plan(bridges);
  }

  std::optional<Bridge> operator()(Waymark from, Waymark to, bool may_refuse) {
    const Eigen::MatrixXd p = samples_.draw(from, options_.seed);
    const Eigen::MatrixXd q = samples_.draw(to, options_.seed);
    const Minimum minimum = model_.is_network() ? train(p, q) : solve(p, q, may_refuse);
    const ModelTerm<Scalar> term{model_, minimum.x};
    Bridge bridge{.term = std::make_shared<BridgeTerm>(BridgeTerm{term}),
                  .overlap = Separability(term, p, q, options_.threads).overlap,
                  .parameters = minimum.x,
                  .status = monitor_.cancelled() ? Status::cancelled : minimum.summary.status};
    const bool too_wide = bridge.overlap < least_overlap() || bridge.status == Status::cancelled;
    if (may_refuse && too_wide && !monitor_.cancelled()) return {};
    return bridge;
  }

 private:
  /// By L-BFGS on all rows. If `may_refuse`, a gap that is too wide cancels it.
  Minimum solve(const Eigen::MatrixXd& p, const Eigen::MatrixXd& q, bool may_refuse) {
    // With a log-density of 0 for the noise, ln φ + c estimates the log-ratio itself.
    const NoiseSamples<Scalar> second(q, Eigen::VectorXd::Zero(q.rows()),
                                      Eigen::VectorXd::Zero(p.rows()));
    NoiseSampler<Scalar> sampler(check_, second, {}, 0, options_.threads);
    const double nu = static_cast<double>(q.rows()) / static_cast<double>(p.rows());
    const double loss_of_guessing = std::log1p(nu) + nu * std::log1p(1 / nu);
    // The loss only falls, so a gap that is too wide shows long before the fit would end.
    const double hopeless = may_refuse ? least_overlap() * loss_of_guessing / 2 : -1;
    const auto goes_on = [&](const Progress& now) {
      return monitor_.report(now) && (now.stage != "fitting" || now.loss > hopeless);
    };
    NceOptions options{
        .seed = options_.seed, .threads = options_.threads, .tolerance = 1e-4, .progress = goes_on};
    // A model's own start imitates P, and may be far from a ratio. With θ = 0, most models are
    // flat.
    if (model_.is_linear()) options.start.setZero(model_.parameter_count() + 1);
    return find_optimum<Scalar>({check_, model_, sampler, logistic<Scalar>}, p, options).minimum;
  }

  /// In mini-batches, until the loss on held-out rows stops falling. A network has its own c.
  Minimum train(const Eigen::MatrixXd& p, const Eigen::MatrixXd& q) {
    const Index rows = samples_.fewer_rows();
    check_.that(rows >= CommonFrame::kMinRows, "the number of rows of the smaller sample", rows,
                "at least ", CommonFrame::kMinRows, " for a network");
    return train_between<Scalar>(model_, {p.cast<Scalar>()}, {q.cast<Scalar>()},
                                 {0, static_cast<double>(rows), options_.seed, monitor_.after()});
  }

  /// A model may suit P and Q but not the waymarks, so a gap is divided only when too few points
  /// are in doubt to settle the parameters.
  double least_overlap() const {
    constexpr double kPointsForEachParameter = 50;  // the logit is then known to about 0.15
    const double needed =
        kPointsForEachParameter * static_cast<double>(model_.parameter_count() + 1);
    return std::min(kLeastOverlap, needed / static_cast<double>(samples_.fewer_rows()));
  }

  const Check& check_;
  const AnyModel<Scalar>& model_;
  TwoSamples& samples_;
  const DensityRatioOptions& options_;
  Monitor monitor_{options_.progress};
};

}  // namespace unnorm::detail
