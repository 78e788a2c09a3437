// From what a route found to the result that the caller sees.
#pragma once

#include "unnorm/pca/columns.hpp"
#include "unnorm/pca/result.hpp"

namespace unnorm::detail {

/// Adds orthonormal columns until there are `count`. Each starts from the coordinate axis that the
/// others cover least, so it depends only on their span.
UNNORM_LAZY void complete_basis(Eigen::MatrixXd& basis, Index count) {
  const Index known = basis.cols();
  if (known == count) return;
  basis.conservativeResize(Eigen::NoChange, count);
  Eigen::VectorXd uncovered = Eigen::VectorXd::Ones(basis.rows());
  for (Index k = 0; k < count; ++k) {
    auto column = basis.col(k);
    if (k >= known) {
      const Index axis = first_largest(uncovered);
      column = Eigen::VectorXd::Unit(basis.rows(), axis);
      for (Index i = 0; i < k; ++i) column -= basis(axis, i) * basis.col(i);
      // Where much has cancelled, a second pass restores the orthogonality.
      for (Index i = 0; uncovered[axis] < 0.5 && i < k; ++i) {
        column -= basis.col(i).dot(column) * basis.col(i);
      }
      column /= column.norm();
    }
    uncovered -= column.cwiseAbs2();
  }
}

/// Fails unless the square of this deviation is a normal number of the type.
template <Real Scalar>
void check_variance_range(const Check& check, Index component, double deviation) {
  using Range = std::numeric_limits<Scalar>;
  if (deviation >= std::sqrt(Range::min()) && deviation < std::sqrt(Range::max())) return;
  check.fail(Cause::precision_lost, "component ", component, " has the standard deviation ",
             deviation, ", whose square is outside the range of ",
             sizeof(Scalar) == 4 ? "float" : "double",
             "; rescale the data, or set options.standardize");
}

template <Real Scalar>
Pca<Scalar> assemble_pca(const Check& check, Spectrum found, const PcaColumns& columns,
                         const PcaOptions& options) {
  const Index d = columns.mean.size();
  const Eigen::VectorXd& deviations = found.axes.deviations;
  const Eigen::VectorXd ratios = deviations.cwiseAbs2() / columns.total();
  const Index real = found.wanted(options, columns);
  Index count = options.components > 0 ? options.components : std::min(columns.rows, d);
  if (options.variance_share > 0) count = std::max<Index>(real, 1);

  Pca<Scalar> pca;
  pca.variances.setZero(count);
  pca.variance_ratios.setZero(count);
  for (Index k = 0; k < real; ++k) {
    const double deviation = deviations[k] * columns.unit;
    // A minor variance may underflow harmlessly, unless whitening divides by it.
    if (k == 0 || options.whiten) check_variance_range<Scalar>(check, k, deviation);
    pca.variances[k] = static_cast<Scalar>(deviation * deviation);
    pca.variance_ratios[k] = static_cast<Scalar>(ratios[k]);
  }
  Eigen::MatrixXd& directions = found.axes.directions;
  directions.conservativeResize(d, real);
  for (Index j = 0; j < d; ++j) {
    if (columns.weights[j] == 0) directions.row(j).setZero();
  }
  complete_basis(directions, count);
  fix_signs(directions);
  pca.components = directions.transpose().cast<Scalar>();
  pca.mean = columns.mean.cast<Scalar>();
  pca.scale = columns.scale.cast<Scalar>();
  pca.rank = found.rank;
  pca.rank_is_exact = found.rank_is_exact;
  pca.whiten = options.whiten;
  pca.route = found.route;
  pca.status = found.status;
  pca.iterations = found.iterations;
  pca.threads = options.threads;
  return pca;
}

/// Refuses data that is not finite, or whose differences are not. The pass that found its mean and
/// units has already shown whether there is any.
inline void check_centering(const Check& check, std::string_view argument, const DataView& x,
                            const Centering& center, int threads) {
  constexpr double kLargestSpread = 0x1p1000;
  for (Index j = 0; j < x.cols(); ++j) {
    const double unit = center.unit[j];
    const bool tiny = unit < 1 / kLargestSpread && unit != unit_near(0);
    if (is_finite(center.shift[j]) && unit <= kLargestSpread && !tiny) continue;
    check.finite(argument, x, threads);
    check.fail(Cause::precision_lost, "the spread of column ", j, " of ", argument,
               " is at the edge of the range of double; rescale the data");
  }
}

}  // namespace unnorm::detail
