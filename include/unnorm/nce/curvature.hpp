// A preconditioner for the NCE loss of any model, from `add_gradient` alone.
#pragma once

#include <cstdint>

#include "unnorm/linalg/orthogonal_basis.hpp"
#include "unnorm/nce/objective.hpp"

namespace unnorm::detail {

/// The relative rounding error of a loss that is summed from blocks of this scalar type.
template <Real Scalar>
inline constexpr double kLossResolution = std::same_as<Scalar, float> ? 3e-8 : 1e-15;

/// The share of a gradient's length that may be rounding: what is left of a redundant parameter's.
template <Real Scalar>
inline constexpr double kGradientResolution = 50 * std::numeric_limits<Scalar>::epsilon();

/// More than rounding can take off a loss where ln φ is this large. Once ln φ has swallowed ln pₙ,
/// any model looks just like the noise, and so like a good fit.
template <Real Scalar>
double rounding_allowance(double log_model) {
  return 10 * std::numeric_limits<Scalar>::epsilon() * std::abs(log_model);
}

/// The most parameters that get a full matrix at all: it then takes 200 MB.
inline constexpr Index kMostDense = 5001;

/// How many sketches estimate the full matrix: six for each parameter, or down to two if those
/// would take more than 256 MB.
inline Index dense_sketches(Index size) {
  return 64 + std::clamp((Index{1} << 25) / size, 2 * size, 6 * size);
}

/// The time of those sketches and their products, in evaluations of one block of a linear model.
inline Index dense_cost(Index size) {
  return dense_sketches(size) * (2000 + size) / 4000;
}

/// About `wanted` rows F with FᵀF near the Hessian. By default they are enough for the full matrix
/// if that is cheap, and otherwise for its diagonal.
///
/// With g = ∇G and e the probability of the wrong class, Σ e g gᵀ / T over the data and over the
/// noise each estimate the Hessian at the optimum. Unlike the Hessian, their mean does not vanish
/// where points are badly misclassified, so steps stay moderate far from it too.
///
/// A model gives only sums of gradients. But with random signs, v = Σ ±√e g over a block has
/// E[v vᵀ] = Σ e g gᵀ, so a few such sketches for each parameter are enough.
template <Real Scalar>
Eigen::MatrixXd sketch_gradients(const NceObjective<Scalar>& objective,
                                 const Eigen::VectorXd& parameters, std::uint64_t seed,
                                 Index wanted = 0) {
  const Index count = objective.size() - 1;
  if (wanted == 0) wanted = count < kAlwaysDense ? dense_sketches(count + 1) : 64;
  const Index per_side = wanted / 2;
  const Vector<Scalar> theta = parameters.head(count).cast<Scalar>();
  const double shift = parameters[count] - std::log(objective.noise_ratio());
  Eigen::MatrixXd sketches(2 * per_side, objective.size());
  PerThread<BlockLoss<Scalar>> kernels(objective.threads());

  for (const Side side : {Side::data, Side::noise}) {
    const PointSet<Scalar>& set = objective.points(side);
    const Index visited = std::min(per_side, set.blocks());
    parallel_for(visited, objective.threads(), [&](Index item, int thread) {
      auto& kernel = kernels.get(thread, objective.model(), theta, shift);
      kernel.loss(set, item * set.blocks() / visited, side);
      Column<Scalar> roots = kernel.errors().sqrt();
      // Far out in the tails g can be so large that a noise point which has all but ceased to count
      // would still fill the sketch, and make every remaining gain look negligible.
      const auto least =
          Scalar(side == Side::noise ? 0.03 / std::sqrt(objective.noise_ratio() + 1) : 0);
      simd::transform(
          roots.data(), [&](auto root) { return root < least ? decltype(root){} : root; },
          roots.data());
      const Index first = per_side * item / visited;
      const Index last = per_side * (item + 1) / visited;
      const double scale = std::sqrt(static_cast<double>(set.blocks()) /
                                     static_cast<double>(visited * (last - first)) /
                                     (2 * objective.points(Side::data).total_weight));
      for (Index k = first; k < last; ++k) {
        const Index row = side == Side::data ? k : per_side + k;
        Column<Scalar> weights;
        Random(seed, "curvature", row).fill_uniform(weights);
        simd::transform(
            weights.data(), [](auto u, auto root) { return u < Scalar(0.5) ? -root : root; },
            weights.data(), roots.data());
        const Vector<Scalar>& gradient = kernel.gradient(weights);
        for (Index j = 0; j < count; ++j) sketches(row, j) = scale * gradient[j];
        sketches(row, count) = scale * weights.sum();
      }
    });
  }
  return sketches;
}

/// About how far ln φ + c moves at a typical point when the `free` parameters are rounded to
/// Scalar.
template <Real Scalar>
double rounding_blur(const NceObjective<Scalar>& objective, const Eigen::VectorXd& parameters,
                     const Mask& free) {
  const Eigen::MatrixXd rows = sketch_gradients(objective, parameters, 0);
  double squares = 0;
  for (Index j = 0; j < rows.cols(); ++j) {
    for (Index i = 0; free[j] && i < rows.rows(); ++i) {
      squares += std::pow(rows(i, j) * parameters[j], 2);
    }
  }
  return 0.5 * std::numeric_limits<Scalar>::epsilon() * std::sqrt(squares);
}

/// The preconditioner at a point, for the loss plus ½ Σ l2ᵢ parametersᵢ².
template <Real Scalar, template <class> class Loss>
Preconditioner sketch_curvature(const Loss<Scalar>& objective, const Eigen::VectorXd& parameters,
                                std::uint64_t seed, const Eigen::VectorXd& l2, Index sketches = 0) {
  constexpr Index kMaxOrthogonalSize = 200;
  // Redundant parameters leave directions that hold only rounding error, which must stay small.
  constexpr double kDamping = std::same_as<Scalar, float> ? 1e-5 : 1e-12;
  const Index size = objective.size();
  Eigen::MatrixXd rows = sketch_gradients(objective, parameters, seed, sketches);
  if (l2.size() > 0 && l2.maxCoeff() > 0) {
    // Where only the diagonal is kept, one row can hold the whole penalty.
    const Index added = rows.rows() >= size ? size : 1;
    Eigen::MatrixXd longer = Eigen::MatrixXd::Zero(rows.rows() + added, size);
    for (Index j = 0; j < size; ++j) {
      std::copy_n(&rows(0, j), rows.rows(), &longer(0, j));
      longer(rows.rows() + j % added, j) = std::sqrt(l2[j]);
    }
    rows = std::move(longer);
  }
  // A linear model's curvature holds far and wide, so even its weakest directions can be trusted.
  if (objective.model().is_linear() && size <= kMaxOrthogonalSize &&
      !OrthogonalBasis(rows, Mask::Constant(size, true), 10 * std::sqrt(kDamping)).flat.empty()) {
    return OrthogonalPreconditioner(std::move(rows), kGradientResolution<Scalar>);
  }
  return GramPreconditioner(std::move(rows), kDamping, objective.threads());
}

}  // namespace unnorm::detail
