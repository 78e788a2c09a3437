// Error bars and information criteria for a noise-contrastive fit.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/nce/design.hpp"
#include "unnorm/nce/diagnostics.hpp"
#include "unnorm/nce/inference.hpp"
#include "unnorm/nce/solver.hpp"

namespace unnorm {
namespace detail {

/// The positions that the null combinations of a basis move, leaving out any combination that moves
/// more than `most` of them.
UNNORM_LAZY std::vector<Index> moved_by(const std::vector<Eigen::VectorXd>& null,
                                        const OrthogonalBasis& basis, double tolerance,
                                        Index most) {
  std::vector<Index> positions;
  std::vector<Eigen::VectorXd> earlier;
  std::vector<Index> pivots;  // the position that each brought in
  for (const Eigen::VectorXd& combination : null) {
    Eigen::VectorXd effects = Eigen::VectorXd::Zero(basis.norms.size());
    Index last = 0;
    for (Index k = 0; k < combination.size(); ++k) {
      if (combination[k] != 0) effects -= combination[k] * basis.directions.col(last = k);
    }
    // Without its share of the earlier ones, a combination moves as few positions as it can.
    for (std::size_t k = 0; k < earlier.size(); ++k) {
      const double share = effects[pivots[k]] / earlier[k][pivots[k]];
      for (Index i = 0; share != 0 && i < effects.size(); ++i) effects[i] -= share * earlier[k][i];
    }
    earlier.push_back(effects);
    pivots.push_back(basis.coordinates[last]);
    for (Index i = 0; i < effects.size(); ++i) effects[i] = std::abs(effects[i]) * basis.norms[i];
    const double largest = effects.maxCoeff();
    const Index before = std::ssize(positions);
    for (Index i = 0; i < effects.size(); ++i) {
      if (effects[i] > tolerance * largest) positions.push_back(i);
    }
    if (std::ssize(positions) - before > most) positions.resize(before);
  }
  return positions;
}

/// Sets the covariance R V Rᵀ and its standard errors, with R given transposed. These are taken row
/// by row, since a variance can overflow where its root does not.
UNNORM_LAZY void set_covariance(Inference& result, Eigen::MatrixXd response,
                                const Eigen::MatrixXd& V) {
  Eigen::VectorXd units(response.cols());
  for (Index i = 0; i < units.size(); ++i) {
    units[i] = response.rows() > 0 ? unit_near(response.col(i).cwiseAbs().maxCoeff()) : 1;
    response.col(i) /= units[i];
  }
  Eigen::MatrixXd& covariance = result.covariance = congruent(V, response);
  result.standard_errors.resize(units.size());
  for (Index j = 0; j < units.size(); ++j) {
    result.standard_errors[j] = std::sqrt(std::max(covariance(j, j), 0.0)) * units[j];
    for (Index i = 0; i <= j; ++i) covariance(j, i) = covariance(i, j) *= units[i] * units[j];
  }
}

/// Lists these positions as unidentified, and gives them an infinite variance.
inline void give_up_on(const std::vector<Index>& positions, Inference& result) {
  std::vector<Index>& list = result.unidentified;
  for (const Index i : positions) {
    const auto place = std::lower_bound(list.begin(), list.end(), i);
    if (place != list.end() && *place == i) continue;
    list.insert(place, i);
    for (Index j = 0; j < result.covariance.cols(); ++j)
      result.covariance(i, j) = result.covariance(j, i) = 0;
    result.standard_errors[i] = result.covariance(i, i) = kInfinity<>;
  }
}

/// Refuses estimates from which the summed loss could still fall by more than `allowed`, since the
/// sandwich holds only at an optimum. The loss has a curvature of 1 along each of the directions.
template <Real Scalar>
void check_stationary(const Check& check, const NceObjective<Scalar>& objective,
                      const Limits& limits, const Eigen::VectorXd& estimates,
                      const Eigen::MatrixXd& directions, double allowed) {
  const auto found = objective.evaluate(estimates);
  Eigen::VectorXd gradient = found.gradient + limits.l2.cwiseProduct(estimates);
  for (Index i = 0; i < gradient.size(); ++i)
    gradient[i] += std::copysign(limits.l1[i], estimates[i]);
  const double rows = objective.points(Side::data).total_weight;
  const double gain = rows / 2 * transposed_times(directions, gradient).squaredNorm();
  const double blur = rounding_blur(objective, estimates, limits.free_at(estimates));
  if (gain <= allowed + rows * (300 * kLossResolution<Scalar> * found.loss + 4 * blur * blur))
    return;
  check.refuse("the fit is about ", std::sqrt(2 * gain), " standard errors from an optimum for X; ",
               "X must be the rows that were fitted, and the fit must have converged (a rebuilt ",
               "one also needs its options)");
}

/// How the data of a fit came about, and how near it should be to an optimum.
struct Sampling {
  double samples = 0;  ///< How many rows the data stands for.
  std::optional<RowGroups> design{};
  /// Whether some parameters ran off, so that the points which they ruled out identify nothing.
  bool at_infinity = false;
  bool same_noise = true;  ///< Whether the noise points are those of the fit.
  double tolerance = 0;    ///< That of the fit.
};

/// Inference at an optimum of the objective. The criteria hold only their penalties: T · loss is
/// still to be added.
template <Real Scalar>
Inference sandwich(const Check& check, const NceObjective<Scalar>& objective, const Limits& limits,
                   const Eigen::VectorXd& estimates, const Sampling& sampling) {
  const double samples = sampling.samples;
  const bool at_infinity = sampling.at_infinity;
  const double rows = objective.points(Side::data).total_weight;
  // Points that are ruled out keep a curvature far below that of a single row.
  const double resolution =
      at_infinity ? std::sqrt(std::clamp(0.01 / rows, 100 * kLossResolution<Scalar>, 1e-5))
                  : kGradientResolution<Scalar>;
  const double least_effect = at_infinity ? 0.02 : 10 * std::sqrt(resolution);
  Inference result{estimates};
  const Mask free = limits.free_at(estimates);
  for (Index i = 0; i < free.size(); ++i) {
    if (!free[i]) result.held.push_back(i);
  }
  // The sums are taken along directions that are nearly orthogonal already, so they lose no digits.
  const bool sketched = objective.size() <= kAlwaysDense;
  const OrthogonalBasis basis(sketch_gradients(objective, estimates, 0), free,
                              sketched ? resolution : kInfinity<>);
  SideSums data = side_sums(objective, estimates, basis.directions, Side::data);
  const SideSums noise = side_sums(objective, estimates, basis.directions, Side::noise);
  if (!all_finite(data.scatter) || !all_finite(noise.scatter)) {
    check.fail(
        "the gradient of ln φ is not finite at the fitted parameters, at a point of X or the "
        "noise");
  }
  if (sampling.design) {
    data.scatter =
        group_scatter(objective, estimates, basis.directions, *sampling.design, data.score) *
        (samples / rows);
  }

  const Index m = basis.directions.cols();
  Eigen::MatrixXd penalised = basis.directions;
  for (Index i = 0; i < penalised.size(); ++i) penalised(i) *= limits.l2[i % free.size()];
  Eigen::MatrixXd H = transposed_times(penalised, basis.directions);
  Eigen::MatrixXd information(m, m);
  Eigen::MatrixXd scatter(m, m);
  for (Index i = 0; i < m * m; ++i) {
    H(i) += information(i) = (data.curvature(i) + noise.curvature(i)) / rows;
    scatter(i) = (data.scatter(i) / samples + noise.scatter(i) / rows) / rows;
  }
  const Conjugates axes(H, resolution * resolution);

  const Eigen::MatrixXd directions = transposed_times(basis.directions.transpose(), axes.unit);
  // Two independent draws of the noise put their optima this far apart, on average.
  const double by_noise =
      sampling.same_noise ? 0 : congruent(noise.scatter, axes.unit).trace() / rows;
  check_stationary(check, objective, limits, estimates, directions,
                   0.1 + 2 * sampling.tolerance + 12 * by_noise);
  const Eigen::MatrixXd V = congruent(scatter, axes.unit);
  const Eigen::MatrixXd inverse = inverse_hessian(objective, limits, estimates, directions);
  const Eigen::MatrixXd response = transposed_times(inverse, directions.transpose());
  set_covariance(result, response, V);
  if (sampling.design) {
    Eigen::MatrixXd scaled = response;  // so that fourth powers stay finite in any units
    for (Index i = 0; i < scaled.cols(); ++i) scaled.col(i) /= unit_near(result.standard_errors[i]);
    const Eigen::VectorXd total = transposed_times(scaled, transposed_times(axes.unit, data.score));
    result.degrees_of_freedom =
        degrees_of_freedom(objective, estimates, transposed_times(directions.transpose(), scaled),
                           *sampling.design, total);
  }
  give_up_on(moved_by(axes.null, basis, least_effect, free.size()), result);
  if (is_finite_set(objective.model().support())) {
    // A constant or repeated column makes a few terms agree on every row, and only a penalty then
    // tells them apart. Longer dependencies come from having few rows, and are harmless.
    constexpr Index kMostAlike = 3;
    const Conjugates seen(data.curvature,
                          rows * (1e-12 + std::pow(kGradientResolution<Scalar>, 2)));
    give_up_on(moved_by(seen.null, basis, least_effect, kMostAlike), result);
  }

  // NCIC₂ takes V as it is for a right model: (I − (1 + 1/ν) m mᵀ) / T, with m the mean pull.
  const Eigen::MatrixXd unpenalised = congruent(information, axes.unit);
  for (Index k = 0; k < V.cols(); ++k) {
    double pull = 0;
    for (Index i = 0; i < m; ++i) pull += axes.unit(i, k) * (data.pull[i] + noise.pull[i]) / rows;
    result.ncic += unpenalised(k, k) - (1 + 1 / objective.noise_ratio()) * pull * pull;
    result.robust_ncic += samples * inverse.col(k).dot(V.col(k));
  }
  if (sampling.design) result.ncic = result.robust_ncic;
  return result;
}

}  // namespace detail

/// The covariance, standard errors and NCIC of a fit, from the data X that it was fitted to. A fit
/// that was rebuilt without its noise gets the default noise of X. Refuses a fit that is not at an
/// optimum for X.
template <Model M>
Inference infer(const NceFit<M>& fit, const DataView& X, const InferenceOptions& options = {}) {
  using Scalar = typename M::Scalar;
  constexpr Index kMaxParameters = 5000;
  const detail::Check check("infer");
  const detail::SerialEigen serial;
  const AnyModel<Scalar> model = detail::fitted_model(check, fit);
  const Index count = model.parameter_count();
  check.between("the number of parameters", count, 0, kMaxParameters);
  const Eigen::VectorXd estimates = fit.estimates();
  const NceObjective<Scalar> objective =
      fit.noise ? NceObjective<Scalar>(model, X, *fit.noise, fit.options, check,
                                       detail::kStoredDefaultNoise)
                : detail::reference_objective(check, model, X, fit.options);
  double loss = objective.evaluate(estimates).loss;
  if (!detail::is_finite(loss)) {
    check.refuse(
        "the fit has no density at some row of X, which must be the data that it was fitted to");
  }
  const Eigen::VectorXd& weights = fit.options.weights;
  detail::Sampling sampling{
      .samples = weights.size() > 0 ? weights.sum() : static_cast<double>(X.rows()),
      .at_infinity = !fit.summary.unbounded.empty(),
      .same_noise = fit.noise.has_value(),
      .tolerance = fit.options.tolerance};
  if (options.groups.size() > 0) check.size("options.groups", options.groups.size(), X.rows());
  check.finite("options.groups", options.groups);
  if (options.groups.size() > 0 || options.sampling_weights) {
    const detail::RowGroups& design = sampling.design.emplace(options.groups, weights, X.rows());
    check.that(design.ends.size() > 1, "the number of groups", design.ends.size(), "at least 2");
    if (options.sampling_weights) sampling.samples = static_cast<double>(design.order.size());
  }
  const double samples = sampling.samples;
  const detail::Limits limits(check, fit.options, count, estimates);
  // The fit may have corrected c, and the sandwich needs the value at which the loss is least.
  const Eigen::VectorXd optimum =
      detail::NceSolver<Scalar>(objective, limits.only({}, estimates), {}, {}).descend(estimates).x;
  Inference result = detail::sandwich(check, objective, limits, optimum, sampling);
  result.estimates = estimates;
  result.effective_noise_size = detail::importance(objective, estimates).effective_share *
                                objective.points(detail::Side::noise).total_weight;
  if (!fit.summary.unbounded.empty()) {
    detail::give_up_on(fit.summary.unbounded, result);
    detail::give_up_on({count}, result);
  }
  // Default noise adapts to each model, and losses against different noise do not compare.
  if (fit.summary.default_noise) {
    const NceOptions shared{
        .seed = fit.options.seed, .threads = fit.options.threads, .weights = weights};
    loss = detail::reference_objective(check, model, X, shared).evaluate(estimates).loss;
  }
  result.ncic += samples * loss;
  result.robust_ncic += samples * loss;
  return result;
}

}  // namespace unnorm
