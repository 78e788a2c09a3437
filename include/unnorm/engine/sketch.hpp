// An estimate of the Hessian of any loss and any model, from `add_gradient` alone.
//
// With g = ∇z and e the size of its slope, Σ e g gᵀ / T over the data and over the noise each
// estimate the Hessian at the optimum. In a paired batch, g is the difference between a noise point
// and its row. Unlike the Hessian, this does not vanish where points are badly misclassified, so
// steps stay moderate far from the optimum too. A model gives only sums of gradients. But with
// random signs, v = Σ ±√e g has E[v vᵀ] = Σ e g gᵀ, so a few such sums for each parameter suffice.
#pragma once

#include <cstdint>
#include <vector>

#include "unnorm/engine/contrast.hpp"

namespace unnorm::detail {

/// The relative rounding error of a loss that is summed from blocks of this scalar type.
template <Real Scalar>
inline constexpr double kLossResolution = std::same_as<Scalar, float> ? 3e-8 : 1e-15;

/// The share of a gradient's length that may be rounding: what is left of a redundant parameter's.
template <Real Scalar>
inline constexpr double kGradientResolution = 50 * std::numeric_limits<Scalar>::epsilon();

/// That share for a sketch. The differences of a paired batch lose two more digits in double.
template <Real Scalar>
double sketch_resolution(const Contrast<Scalar>& contrast) {
  return std::max(kGradientResolution<Scalar>, contrast.batch.paired() ? 1e-12 : 0);
}

/// More than rounding can take off a loss where ln φ is this large. Once ln φ has swallowed ln pₙ,
/// any model looks just like the noise, and so like a good fit.
template <Real Scalar>
double rounding_allowance(double log_model) {
  return 10 * std::numeric_limits<Scalar>::epsilon() * std::abs(log_model);
}

/// How many sums estimate a full matrix of this size: six for each parameter, or down to two if
/// those would take more than 256 MB.
inline Index sums_for(Index size) {
  return 64 + std::clamp((Index{1} << 25) / size, 2 * size, 6 * size);
}

/// How many estimate its diagonal: 64, which is good to about 20%, or down to 16 to save memory.
inline Index sums_for_diagonal(Index size) {
  return 2 * std::clamp<Index>((Index{1} << 23) / size, 8, 32);
}

/// Several sums with random signs over one block of terms.
template <Real Scalar>
struct SignedSums {
  std::vector<Vector<Scalar>> of_points;
  std::vector<Vector<Scalar>> of_rows;  ///< In a paired batch: the rows' part, to be subtracted.
  Block<Scalar> weights;                ///< The total weight of each term in each sum.

  /// For a kernel that has applied its loss.
  SignedSums(Kernel<Scalar>& kernel, Index parameters, Index count, const Random& stream)
      : of_points(count), of_rows(kernel.members() > 1 ? count : 0) {
    // Far out in the tails g can be so large that a noise point which has all but ceased to count
    // would still fill the sketch, and make every remaining gain look negligible.
    const auto least = Scalar(kernel.terms().is_data ? 0 : 1e-3 / (kernel.terms().noise_ratio + 1));
    kernel.differentiate([&] {
      Random random = stream;
      weights.setZero(kBlockRows, count);
      for (auto* sums : {&of_points, &of_rows}) {
        for (Vector<Scalar>& sum : *sums) sum.setZero(parameters);
      }
      for (Index k = of_rows.empty() ? 0 : 1; k < kernel.members(); ++k) {
        if (!kernel.select(k)) continue;
        Column<Scalar> roots = kernel.slopes().col(k).cwiseAbs();
        for (Scalar& size : roots) size = size < least ? 0 : size;
        roots = roots.sqrt();
        for (Index s = 0; s < count; ++s) {
          flip_signs(roots, random);
          weights.col(s) += roots.matrix();
          kernel.add_gradient(roots, of_points[s]);
        }
      }
      if (!of_rows.empty() && kernel.select(0)) {
        for (Index s = 0; s < count; ++s) kernel.add_gradient(weights.col(s), of_rows[s]);
      }
      return all_finite(of_points[0]) && (of_rows.empty() || all_finite(of_rows[0]));
    });
  }

  /// For a kernel that has just been loaded from a local batch.
  SignedSums(Kernel<Scalar>& kernel, const Loss<Scalar>& loss, Index parameters, Index count,
             Random random)
      : of_points(count, Vector<Scalar>::Zero(parameters)), weights(kBlockRows, 2) {
    do {
      kernel.apply(loss);
      kernel.site().keep_one(kernel.slopes(), random);
      Column<Scalar> roots = kernel.slopes().col(0).cwiseAbs();
      roots = roots.sqrt();
      for (Vector<Scalar>& sum : of_points) {
        flip_signs(roots, random);
        weights.col(0) = -roots;
        weights.col(1) = roots;
        kernel.site().add_gradient(weights, sum);
      }
    } while (kernel.advance());
  }

  static void flip_signs(Column<Scalar>& values, Random& random) {
    for (Index first = 0; first < kBlockRows; first += 64) {
      const std::uint64_t bits = random.bits();
      for (Index i = 0; i < 64; ++i) values[first + i] *= Scalar(2 * int(bits >> i & 1U) - 1);
    }
  }
};

/// `count` rows F with FᵀF near the Hessian at x. Data and noise each get half of them, from a
/// sample of their blocks. A paired batch is read whole, since a class may have only a few rows.
template <Real Scalar>
Eigen::MatrixXd sketch(const Contrast<Scalar>& contrast, const Eigen::VectorXd& x, Index count,
                       std::uint64_t seed = 0) {
  const Batch<Scalar>& batch = contrast.batch;
  const Index parameters = contrast.size() - 1;
  const Vector<Scalar> theta = x.head(parameters).cast<Scalar>();
  const Index per_side = batch.paired() ? count : count / 2;
  Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(count, parameters + 1);
  Eigen::VectorXd squares_of_rows;
  const Index data_blocks = contrast.ranks().total(batch.data_blocks());
  PerThread<Kernel<Scalar>> kernels(contrast.threads);
  for (Index side = 0; side < (batch.paired() ? 1 : 2); ++side) {
    const Index offset = side * batch.data_blocks();
    const Index own = side == 0 ? batch.data_blocks() : batch.noise->blocks();
    const Part place = Part::of(contrast.ranks(), own);
    const Index blocks = place.all(own);
    const Index parts = std::min(per_side, blocks);
    const auto add_part = [&](Index part, int thread, Totals& squares) {
      const Index first = per_side * part / parts;
      const Index sums = per_side * (part + 1) / parts - first;
      const Index begin = blocks * part / parts;
      if (begin < place.first || begin >= place.first + own) return;
      const Index covered = blocks * (part + 1) / parts - begin;
      const Index read = batch.paired() ? covered : 1;
      const double scale = std::sqrt(static_cast<double>(covered) /
                                     static_cast<double>(2 * read * sums) / contrast.rows());
      Kernel<Scalar>& kernel = kernels.get(thread);
      for (Index b = offset + begin; b < offset + begin + read; ++b) {
        kernel.load(contrast.model, theta, static_cast<Scalar>(x[parameters]), batch,
                    b - place.first);
        if (!batch.local()) kernel.apply(contrast.loss);
        const Random random(seed, "curvature", b - offset + side * data_blocks);
        const auto found = batch.local()
                               ? SignedSums<Scalar>(kernel, contrast.loss, parameters, sums, random)
                               : SignedSums<Scalar>(kernel, parameters, sums, random);
        for (Index s = 0; s < sums; ++s) {
          const Index row = side * per_side + first + s;
          for (Index j = 0; j < parameters; ++j) {
            const double of_rows = found.of_rows.empty() ? 0 : scale * found.of_rows[s][j];
            rows(row, j) += scale * found.of_points[s][j] - of_rows;
            squares[j] += of_rows * of_rows;
          }
          if (!batch.paired()) rows(row, parameters) = scale * found.weights.col(s).sum();
        }
      }
    };
    squares_of_rows = parallel_sum(parts, parameters, contrast.threads, add_part);
  }
  contrast.ranks().reduce(rows);
  // A term of ln φ that is equal within each pair leaves only rounding error, which is no unit for
  // its parameter.
  for (Index j = 0; batch.paired() && j < parameters; ++j) {
    const double size = std::sqrt(squares_of_rows[j]);
    if (is_finite(size) && rows.col(j).norm() < kGradientResolution<Scalar> * size) {
      rows(j % count, j) = size;
    }
  }
  return rows;
}

/// About how far ln φ + c moves at a typical point when the `free` parameters are rounded to
/// Scalar.
template <Real Scalar>
double rounding_blur(const Contrast<Scalar>& contrast, const Eigen::VectorXd& x, const Mask& free) {
  const Eigen::MatrixXd rows = sketch(contrast, x, sums_for_diagonal(x.size()));
  double squares = 0;
  for (Index j = 0; j < rows.cols(); ++j)
    squares += free[j] ? (x[j] * rows.col(j)).squaredNorm() : 0;
  return 0.5 * std::numeric_limits<Scalar>::epsilon() * std::sqrt(squares);
}

}  // namespace unnorm::detail
