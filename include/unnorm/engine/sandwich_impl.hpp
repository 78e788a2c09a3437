// Error bars at the optimum of any contrast, by the sandwich H⁻¹ V H⁻¹. A sketch first gives
// directions that are nearly orthogonal, so that the sums lose no digits. Those along which H
// vanishes are reported as unidentified, and the rest are scaled so that H is the identity.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "unnorm/engine/chosen_directions.hpp"
#include "unnorm/engine/curvature.hpp"
#include "unnorm/engine/row_groups.hpp"
#include "unnorm/engine/sandwich.hpp"

namespace unnorm::detail {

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
                                const Eigen::MatrixXd& V, int threads) {
  Eigen::VectorXd units(response.cols());
  for (Index i = 0; i < units.size(); ++i) {
    units[i] = response.rows() > 0 ? unit_near(response.col(i).cwiseAbs().maxCoeff()) : 1;
    response.col(i) /= units[i];
  }
  Eigen::MatrixXd& covariance = result.covariance = congruent(V, response, threads);
  result.standard_errors.resize(units.size());
  for (Index j = 0; j < units.size(); ++j) {
    result.standard_errors[j] = std::sqrt(std::max(covariance(j, j), 0.0)) * units[j];
    for (Index i = 0; i <= j; ++i) covariance(j, i) = covariance(i, j) *= units[i] * units[j];
  }
}

/// Lists the reported estimates at these positions as unidentified, with an infinite variance.
inline void mark_unidentified(const std::vector<Index>& positions,
                              const std::vector<Index>& reported, Inference& result) {
  std::vector<Index>& list = result.unidentified;
  for (Index i = 0; i < std::ssize(reported); ++i) {
    const auto place = std::lower_bound(list.begin(), list.end(), i);
    if (place != list.end() && *place == i) continue;
    if (std::ranges::find(positions, reported[i]) == positions.end()) continue;
    list.insert(place, i);
    for (Index j = 0; j < result.covariance.cols(); ++j)
      result.covariance(i, j) = result.covariance(j, i) = 0;
    result.standard_errors[i] = result.covariance(i, i) = kInfinity<>;
  }
}

/// The estimates at these positions, with their names, and which of them are held.
template <Real Scalar>
Inference reported_estimates(const AnyModel<Scalar>& model, const Eigen::VectorXd& estimates,
                             const Mask& free, const std::vector<Index>& reported) {
  Inference result{Eigen::VectorXd(reported.size())};
  for (Index i = 0; const Index k : reported) {
    result.names.push_back(k < model.parameter_count() ? model.parameter_name(k) : "c");
    if (!free[k]) result.held.push_back(i);
    result.estimates[i++] = estimates[k];
  }
  return result;
}

/// Refuses estimates from which the summed loss could still fall by more than `allowed`, since the
/// sandwich holds only at an optimum. The loss has a curvature of 1 along each of the directions.
template <Real Scalar>
void check_stationary(const Check& check, const Contrast<Scalar>& contrast, const Limits& limits,
                      const Eigen::VectorXd& estimates, const Eigen::MatrixXd& directions,
                      double allowed) {
  const auto found = contrast.evaluate(estimates);
  Eigen::VectorXd gradient = found.gradient + limits.l2.cwiseProduct(estimates);
  for (Index i = 0; i < gradient.size(); ++i)
    gradient[i] += std::copysign(limits.l1[i], estimates[i]);
  const double rows = contrast.rows();
  const double gain = rows / 2 * transposed_times(directions, gradient).squaredNorm();
  const double blur = rounding_blur(contrast, estimates, limits.free_at(estimates));
  if (gain <= allowed + rows * (300 * kLossResolution<Scalar> * found.loss + 4 * blur * blur))
    return;
  check.refuse("the fit is about ", std::sqrt(2 * gain), " standard errors from an optimum for X; ",
               "X must be the rows that were fitted, and the fit must have converged (a rebuilt ",
               "one also needs its options)");
}

template <Real Scalar>
Inference sandwich(const Check& check, const Contrast<Scalar>& contrast, const Limits& limits,
                   const Eigen::VectorXd& estimates, const Sampling& sampling,
                   const Batch<Scalar>* replicas) {
  const InferenceOptions& options = sampling.options;
  const Index count = contrast.data().count;
  const int threads = contrast.threads;
  const Ranks& ranks = contrast.ranks();
  const bool has_groups = ranks.any(options.groups.size() > 0);
  if (has_groups) check.size("options.groups", options.groups.size(), count);
  check.finite("options.groups", options.groups);
  const bool weighted = ranks.any(sampling.weights.size() > 0);
  // The copies of a row would share its own noise points, and so are not independent.
  const bool as_sampled = options.sampling_weights || (weighted && contrast.batch.paired());
  std::optional<RowGroups> groups;
  if (has_groups || as_sampled) {
    groups.emplace(options.groups, sampling.weights, count, ranks);
    check.that(groups->count > 1, "the number of groups", groups->count, "at least 2");
  }
  const double samples = ranks.reduced(
      weighted && !as_sampled ? sampling.weights.sum()
                              : static_cast<double>(groups ? std::ssize(groups->order) : count));
  const bool at_infinity = !sampling.unbounded.empty();
  const double rows = contrast.rows();
  // Points that are ruled out keep a curvature far below that of a single row.
  const double resolution =
      at_infinity ? std::sqrt(std::clamp(0.01 / rows, 100 * kLossResolution<Scalar>, 1e-5))
                  : sketch_resolution(contrast);
  const double least_effect = at_infinity ? 0.02 : 10 * std::sqrt(resolution);
  const Mask free = limits.free_at(estimates);
  std::vector<Index> reported = options.parameters;
  if (reported.empty()) {
    reported.resize(free.size() - (sampling.has_constant ? 0 : 1));
    std::iota(reported.begin(), reported.end(), 0);
  }
  Inference result = reported_estimates(contrast.model, estimates, free, reported);
  result.has_constant = sampling.has_constant;
  // The sums are taken along directions that are nearly orthogonal already, so they lose no digits.
  const bool sketched = contrast.size() <= kAlwaysDense;
  std::optional<OrthogonalBasis> basis;
  ChosenDirections chosen;
  if (sketched || options.parameters.empty()) {
    const Index sums = sketched ? sums_for(contrast.size()) : sums_for_diagonal(contrast.size());
    basis.emplace(sketch(contrast, estimates, sums), free, sketched ? resolution : kInfinity<>);
  } else {
    chosen = chosen_directions(check, contrast, limits, estimates, reported);
  }
  const Eigen::MatrixXd& first_directions = basis ? basis->directions : chosen.directions;
  ScoreSums data = score_sums(contrast, estimates, first_directions, /*of_data=*/true);
  const ScoreSums noise = score_sums(contrast, estimates, first_directions, /*of_data=*/false);
  if (replicas != nullptr) {
    data.scatter = score_sums(contrast.on(*replicas), estimates, first_directions, true).scatter *
                   (rows / replicas->data->total_weight);
  }
  if (!all_finite(data.scatter) || !all_finite(noise.scatter)) {
    check.fail(
        Cause::not_differentiable,
        "the gradient of ln φ is not finite at the fitted parameters, at a point of X or the "
        "noise");
  }
  if (groups) {
    data.scatter = group_scatter(contrast, estimates, first_directions, *groups, data.score) *
                   (samples / rows);
  }

  const Index m = first_directions.cols();
  Eigen::MatrixXd penalised = first_directions;
  for (Index i = 0; i < penalised.size(); ++i) penalised(i) *= limits.l2[i % free.size()];
  Eigen::MatrixXd H = transposed_times(penalised, first_directions, threads);
  Eigen::MatrixXd information(m, m);
  Eigen::MatrixXd scatter(m, m);
  for (Index i = 0; i < m * m; ++i) {
    H(i) += information(i) = (data.curvature(i) + noise.curvature(i)) / rows;
    scatter(i) = (data.scatter(i) / samples + noise.scatter(i) / rows) / rows;
  }
  if (is_finite(contrast.model.prior_scale())) {
    // The caller did not ask for this penalty, so its bias counts, for parameters of this size.
    const double size =
        estimates.head(free.size() - 1).squaredNorm() / static_cast<double>(free.size() - 1);
    scatter += size * transposed_times(penalised, penalised);
  }
  const HessianBasis axes(H, resolution * resolution);

  const Eigen::MatrixXd directions =
      transposed_times(first_directions.transpose(), axes.unit, threads);
  // Two independent draws of the noise put their optima this far apart, on average.
  const double by_noise =
      sampling.same_noise
          ? 0
          : congruent((contrast.batch.paired() ? data : noise).scatter, axes.unit).trace() /
                (contrast.batch.paired() ? samples : rows);
  check_stationary(check, contrast, limits, estimates, directions,
                   0.1 + 2 * sampling.tolerance + 12 * by_noise);
  const Eigen::MatrixXd V = congruent(scatter, axes.unit, threads);
  const Eigen::MatrixXd inverse = inverse_hessian(contrast, limits, estimates, directions);
  Eigen::MatrixXd moves(directions.cols(), reported.size());
  for (Index i = 0; i < moves.cols(); ++i) moves.col(i) = directions.row(reported[i]);
  const Eigen::MatrixXd response = transposed_times(inverse, moves, threads);
  set_covariance(result, response, V, threads);
  if (groups) {
    Eigen::MatrixXd scaled = response;  // so that fourth powers stay finite in any units
    for (Index i = 0; i < scaled.cols(); ++i) scaled.col(i) /= unit_near(result.standard_errors[i]);
    const Eigen::VectorXd total = transposed_times(scaled, transposed_times(axes.unit, data.score));
    result.degrees_of_freedom = degrees_of_freedom(
        contrast, estimates, transposed_times(directions.transpose(), scaled), *groups, total);
  }
  mark_unidentified(
      basis ? moved_by(axes.null, *basis, least_effect, free.size()) : chosen.unidentified,
      reported, result);
  mark_unidentified(sampling.unbounded, reported, result);
  if (at_infinity) mark_unidentified({free.size() - 1}, reported, result);
  result.ncic = result.robust_ncic = std::numeric_limits<double>::quiet_NaN();
  if (!basis) return result;
  if (is_finite_set(contrast.model.support())) {
    // A constant or repeated column makes a few terms agree on every row, and only a penalty then
    // tells them apart. Longer dependencies come from having few rows, and are harmless.
    constexpr Index kMostAlike = 3;
    const HessianBasis seen(data.curvature,
                            rows * (1e-12 + std::pow(kGradientResolution<Scalar>, 2)));
    mark_unidentified(moved_by(seen.null, *basis, least_effect, kMostAlike), reported, result);
  }
  if (!sampling.has_constant) return result;

  // NCIC₂ takes V as it is for a right model: (I − (1 + 1/ν) m mᵀ) / T, with m the mean pull.
  const Eigen::MatrixXd unpenalised = congruent(information, axes.unit, threads);
  result.ncic = result.robust_ncic = 0;
  for (Index k = 0; k < V.cols(); ++k) {
    double pull = 0;
    for (Index i = 0; i < m; ++i) pull += axes.unit(i, k) * (data.pull[i] + noise.pull[i]) / rows;
    result.ncic += unpenalised(k, k) - (1 + 1 / contrast.batch.noise_ratio()) * pull * pull;
    result.robust_ncic += samples * inverse.col(k).dot(V.col(k));
  }
  if (groups) result.ncic = result.robust_ncic;
  result.ncic += samples * sampling.loss;
  result.robust_ncic += samples * sampling.loss;
  return result;
}

}  // namespace unnorm::detail
