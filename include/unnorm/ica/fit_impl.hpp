// ICA from start to finish, in double and without regard to the caller's scalar type.
//
// The rows outside dropouts are whitened to their rank (whiten.hpp). A rough unmixing is found, and
// with it the outliers (outliers.hpp). Rounds of NCE on the other rows then refine the unmixing and
// each source's density in turn (rounds.hpp), and each source gets a reliability
// (reliability.hpp).
#pragma once

#include <vector>

#include "unnorm/core/map_blocks.hpp"
#include "unnorm/core/on_ranks.hpp"
#include "unnorm/ica/fit.hpp"
#include "unnorm/ica/outliers.hpp"
#include "unnorm/ica/reliability.hpp"
#include "unnorm/ica/rounds.hpp"
#include "unnorm/ica/source_sampler.hpp"
#include "unnorm/ica/spread_start.hpp"
#include "unnorm/ica/whiten.hpp"
#include "unnorm/linalg/elimination.hpp"
#include "unnorm/linalg/projection.hpp"

namespace unnorm {
namespace detail {

/// Scales the sources to mean 0 and variance 1, and puts them in their defined order and sign.
UNNORM_LAZY IcaFit<double> standard_form(const WhitenedData& data, const IcaRounds& rounds,
                                         const std::vector<PointSet<float>>& competing_lines,
                                         int threads) {
  const Whitening& white = data.whitening;
  const Moments& all = data.of_all_rows;
  const AffineMap& map = rounds.map();
  const Eigen::MatrixXd unscaled = product(map.matrix, white.forward, 1);
  const Eigen::VectorXd means = map.offset + unscaled * (all.mean - white.mean);
  Eigen::VectorXd deviations = map.matrix.rowwise().norm();
  const Index whitened_rows = rounds.sources().ranks().total(std::ssize(data.rows));
  if (whitened_rows < all.count) {  // The whitening did not see the dropouts.
    const Eigen::MatrixXd weights = unscaled * all.unit.asDiagonal();
    const Eigen::MatrixXd weighted = product(weights, all.scatter, 1);
    deviations = (weighted.cwiseProduct(weights).rowwise().sum() / all.divisor()).cwiseSqrt();
  }
  const Eigen::MatrixXd unit = deviations.cwiseInverse().asDiagonal() * map.matrix;
  const Eigen::MatrixXd mixing = right_divided(white.backward, unit);
  const Eigen::MatrixXd unmixing = product(unit, white.forward, 1);
  const Eigen::VectorXd strengths = (mixing / mixing.cwiseAbs().maxCoeff()).colwise().norm();
  const std::vector<bool> gaussian = rounds.marginals().near_gaussian(rounds.sources().total());
  const Eigen::VectorXd reliability = reliabilities(rounds.sources(), rounds.marginals().densities,
                                                    gaussian, competing_lines, threads);

  IcaFit<double> result{
      unmixing,         mixing, all.mean, {}, white.log_abs_det + log_abs_det(unit),
      rounds.summary(), threads};
  result.summary.reliability.resize(reliability.size());
  Index place = 0;
  for (const Index i : falling_order(strengths)) {
    const double sign = mixing(first_largest(mixing.col(i)), i) < 0 ? -1 : 1;
    result.unmixing.row(place) = sign * unmixing.row(i);
    result.mixing.col(place) = sign * mixing.col(i);
    const double factor = sign / deviations[i];
    result.densities.push_back(
        transformed(rounds.marginals().densities[i], factor, -factor * means[i]));
    result.summary.reliability[place] = reliability[i];
    if (gaussian[i]) result.summary.near_gaussian.push_back(place);
    ++place;
  }
  return result;
}

/// The fit to the rows of all ranks.
UNNORM_LAZY IcaFit<double> ica_of_rows(const Check& check, const DataView& X,
                                       const IcaOptions& options) {
  check.data("X", X, options.threads);
  check.non_negative("options.noise_ratio", options.noise_ratio);
  check.that(options.max_rounds > 0, "options.max_rounds", options.max_rounds, "at least 1");
  const SerialEigen serial;
  const WhitenedData data = whiten_for_ica(check, X, options.components, options.threads);
  const Recording recording{X, data.whitening, options.threads};
  const Index noise_points = options.noise_ratio > 0
                                 ? noise_count(check, options.noise_ratio, X.total_rows(),
                                               recording.sources(), X.ranks().size())
                                 : std::max<Index>(16000, X.total_rows() / 4);

  Monitor monitor(options.progress);
  RobustStart start = X.part().is_spread()
                          ? spread_start(recording, data.rows, options.seed, monitor)
                          : robust_start(recording, data.rows, options.seed, monitor);
  const IcaRounds rounds(recording, start.inliers, start.map, noise_points, options, monitor);

  for (PointSet<float>& line : start.competing_lines)
    apply(right_divided(rounds.map().matrix, start.map.matrix), line, options.threads);
  IcaFit<double> result = standard_form(data, rounds, start.competing_lines, options.threads);
  result.summary.outliers = without(first_rows(X.rows()), start.inliers);
  if (monitor.cancelled()) result.summary.status = Status::cancelled;
  return result;
}

template <class>
IcaFit<double> fit_ica(const DataView& X, const IcaOptions& options) {
  const Check check("fit_ica");
  return on_ranks(options, [&](const IcaOptions& own, const Ranks& ranks) {
    return ica_of_rows(check, spread_rows(check, X, ranks), own);
  });
}

/// matrix · (x − from) + to for each row x of the argument `name`.
template <Real Scalar>
Matrix<Scalar> affine_map(const Check& check, std::string_view name, const DataView& X,
                          const Vector<Scalar>& from, const Matrix<Scalar>& matrix,
                          const Vector<Scalar>& to, int threads) {
  check.shape(name, X, matrix.cols(), threads);
  Matrix<Scalar> result = projected<Scalar>(X, from.template cast<double>(),
                                            Eigen::VectorXd::Ones(X.cols()), matrix, to, threads);
  check_in_range(check, name, X, result, threads);
  return result;
}

}  // namespace detail

template <Real Scalar>
Matrix<Scalar> IcaFit<Scalar>::transform(const DataView& X) const {
  return detail::affine_map<Scalar>(detail::Check("IcaFit::transform"), "X", X, mean, unmixing,
                                    Vector<Scalar>::Zero(unmixing.rows()), threads);
}

template <Real Scalar>
Matrix<Scalar> IcaFit<Scalar>::inverse_transform(const DataView& S) const {
  return detail::affine_map<Scalar>(detail::Check("IcaFit::inverse_transform"), "S", S,
                                    Vector<Scalar>::Zero(mixing.cols()), mixing, mean, threads);
}

template <Real Scalar>
Vector<Scalar> IcaFit<Scalar>::log_density(const DataView& X) const {
  const detail::ProductModel<Scalar> model(densities);
  const auto of_block = [&](const Block<Scalar>& sources) -> Column<Scalar> {
    return model.log_source_density(sources) + static_cast<Scalar>(log_abs_det);
  };
  return detail::map_blocks<Vector<Scalar>, Scalar>(transform(X), 1, threads, of_block);
}

template <Real Scalar>
Matrix<Scalar> IcaFit<Scalar>::sample(Index rows, std::uint64_t seed) const {
  const detail::Check check("IcaFit::sample");
  check.that(rows >= 0, "rows", rows, "at least 0");
  check.size("densities", std::ssize(densities), mixing.cols());
  check.threads(threads);
  const std::vector<detail::SourceSampler> samplers(densities.begin(), densities.end());
  Matrix<Scalar> sources(rows, mixing.cols());
  detail::parallel_for(detail::block_count(rows), threads, [&](Index b, int) {
    Random random(seed, "sample", b);
    for (Index i = 0; i < detail::rows_in_block(rows, b); ++i) {
      for (Index j = 0; j < sources.cols(); ++j) {
        sources(b * kBlockRows + i, j) = static_cast<Scalar>(samplers[j].draw(random));
      }
    }
  });
  return inverse_transform(sources);
}

}  // namespace unnorm
