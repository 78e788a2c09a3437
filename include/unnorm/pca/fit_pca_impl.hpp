// PCA finds the leading eigenvectors of the covariance by one of three routes: from the covariance
// itself for tall data, from the Gram matrix of the rows for wide data, and by block Lanczos for a
// few components of a large matrix. The errors of each are ε times the largest variance. Where that
// would hide a wanted variance, Jacobi rotations, deflation or more passes over the data recover
// it.
#pragma once

#include "unnorm/core/on_ranks.hpp"
#include "unnorm/linalg/cholesky.hpp"
#include "unnorm/pca/covariance_route.hpp"
#include "unnorm/pca/fit_pca.hpp"
#include "unnorm/pca/iteration_route.hpp"

namespace unnorm {
namespace detail {

inline void check_pca_options(const Check& check, const PcaOptions& options, Index rows,
                              Index columns) {
  if (rows < 2) {
    check.refuse("the data has ", rows, rows == 1 ? " row" : " rows",
                 ", but a variance needs at least 2 (rows are samples)");
  }
  check.threads(options.threads);
  check.one_process(options.ranks);
  check.that(options.components >= 0 && options.components <= std::min(rows, columns),
             "options.components", options.components, "between 0 and ", std::min(rows, columns),
             " for data of ", rows, " rows and ", columns, " columns");
  const double share = options.variance_share;
  check.that(is_finite(share) && share >= 0 && share <= 1, "options.variance_share", share,
             "between 0 and 1");
  check.that(share == 0 || options.components == 0, "options.variance_share", share,
             "0 when options.components is given");
  check.that(options.route != PcaRoute::iteration || options.components > 0, "options.components",
             options.components, "positive for PcaRoute::iteration");
  check.positive("options.max_iterations", options.max_iterations);
  check.non_negative("options.tolerance", options.tolerance);
}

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
      if (uncovered[axis] < 0.5) orthogonalize(column, basis.leftCols(k));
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

/// The result in the units of the data, from what a route found.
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
  constexpr double kLargestSpread = 0x1p1000;  // leaves room for sums of differences
  for (Index j = 0; j < x.cols(); ++j) {
    const double unit = center.unit[j];
    const bool tiny = unit < 1 / kLargestSpread && unit != unit_near(0);
    if (is_finite(center.shift[j]) && unit <= kLargestSpread && !tiny) continue;
    check.finite(argument, x, threads);
    check.fail(Cause::precision_lost, "the spread of column ", j, " of ", argument,
               " is at the edge of the range of double; rescale the data");
  }
}

/// Whether a typical iteration is quicker than forming the square and reducing it.
inline bool iteration_pays(Index rows, Index columns, Index components) {
  constexpr double kTypicalSteps = 12;  // on a decaying spectrum
  constexpr double kReduction = 12;     // its time for each size³, in operations of a product
  const Index size = std::min(rows, columns);
  const Index width = iteration_width(components);
  if (components == 0 || size < 24 * width) return false;
  const double aspect = static_cast<double>(size) / static_cast<double>(std::max(rows, columns));
  return size > kMaxSquareSize ||
         steps_to_form_square(size, width) * (1 + kReduction * aspect) > kTypicalSteps;
}

inline void check_square_size(const Check& check, PcaRoute route, Index size) {
  if (size <= kMaxSquareSize) return;
  check.refuse("the ", route, " route needs a square matrix of ", size, " rows, but the limit is ",
               kMaxSquareSize, "; set options.components to a few, with PcaRoute::automatic");
}

UNNORM_LAZY Moments checked_moments(const Check& check, std::string_view argument,
                                    const DataView& x, int threads) {
  Moments found = x.rows() > 0 ? moments(x, threads) : Moments{};
  if (x.rows() > 0) check_centering(check, argument, x, {found.mean, found.unit}, threads);
  return combined(std::move(found), x.cols(), x.ranks());
}

/// The columns of the rows of all ranks, without their covariance.
UNNORM_LAZY PcaColumns checked_columns(const Check& check, const DataView& x,
                                       const PcaOptions& options) {
  Eigen::VectorXd mean;
  Eigen::VectorXd deviations = Eigen::VectorXd::Zero(x.cols());
  if (x.rows() > 0) {
    const Centering center = centering(x, options.threads);
    check_centering(check, "X", x, center, options.threads);
    mean = center.shift;
    deviations = standard_deviations(x, center, options.threads);
  }
  if (const Ranks& ranks = x.ranks(); ranks.is_spread()) {
    const auto n = static_cast<double>(x.rows());
    const auto total = static_cast<double>(x.total_rows());
    const Eigen::VectorXd origin = ranks.first(mean);
    const Eigen::ArrayXd gap = (n > 0 ? mean : origin) - origin;
    Eigen::ArrayXd shift = gap * (n / total);
    ranks.reduce(shift);
    Eigen::ArrayXd unit = deviations.array().max(gap.abs()).unaryExpr(&unit_near);
    ranks.reduce(unit, Reduction::max);
    Eigen::ArrayXd squares =
        (n - 1) * (deviations.array() / unit).square() + n * ((gap - shift) / unit).square();
    ranks.reduce(squares);
    mean = origin + shift.matrix();
    deviations = (squares / (total - 1)).sqrt() * unit;
  }
  return {x.total_rows(), mean, deviations, x.epsilon(), options.standardize};
}

/// PCA by the covariance route. Given the rows x, it reads them again if that gains digits.
template <Real Scalar>
Pca<Scalar> pca_of_moments(const Check& check, const Moments& moments, const PcaOptions& options,
                           const DataView* x = nullptr) {
  const PcaColumns columns(moments.count, moments.mean, moments.standard_deviations(),
                           moments.epsilon, options.standardize);
  Spectrum found = columns.max_rank > 0 ? covariance_route(moments, columns, options) : Spectrum{};
  const Index count = found.wanted(options, columns);
  if (x != nullptr && !have_eight_digits(found.axes, count, columns)) {
    if (found.axes.deviations.size() < found.rank) {
      found = covariance_route(moments, columns, {.threads = options.threads});
    }
    found.axes = refined_axes(CentredData(*x, columns, false, options.threads), found.axes, count,
                              options.threads);
  }
  return assemble_pca<Scalar>(check, std::move(found), columns, options);
}

/// The moments of many columns of floats from products in float, unless that could cost a variance
/// more than about 10⁻⁴ of itself, or hide the rank. Each correlation is off by up to 2 · 10⁻⁷.
UNNORM_LAZY std::optional<Moments> moments_in_float(const DataView& x, int threads) {
  constexpr double kLeastEigenvalue = 2e-3;
  constexpr Index kManyColumns = 192;
  // The test costs as much as the products of a few rows for each column.
  if (x.part().is_spread() || x.cols() < kManyColumns || x.rows() < 8 * x.cols())
    return std::nullopt;
  Moments found = moments<float>(x, threads);
  if (!all_finite(found.mean) || !all_finite(found.scatter)) return std::nullopt;
  Eigen::MatrixXd lowered = found.correlation();
  for (Index j = 0; j < x.cols(); ++j) {
    lowered(j, j) = 1 - kLeastEigenvalue;
    // Squares may have vanished in float, so a column that seems constant is read again.
    for (Index i = 1; found.scatter(j, j) == 0 && i < x.rows(); ++i) {
      if (x(i, j) != x(0, j)) return std::nullopt;
    }
  }
  if (!Cholesky(std::move(lowered)).succeeded()) return std::nullopt;
  return found;
}

/// Chooses a route. That by the products of the rows needs them all in one place.
template <Real Scalar>
Pca<Scalar> pca_of_rows(const Check& check, const DataView& x, const PcaOptions& options) {
  check.not_empty("X", x);
  check_pca_options(check, options, x.total_rows(), x.cols());
  const bool is_spread = x.part().is_spread();
  check.that(!is_spread || options.route != PcaRoute::gram, "options.route", options.route,
             "another among ranks");
  const int threads = options.threads;
  const bool automatic = options.route == PcaRoute::automatic;
  const bool iterate = automatic
                           ? iteration_pays(std::max(x.total_rows(), is_spread ? x.cols() : 0),
                                            x.cols(), options.components)
                           : options.route == PcaRoute::iteration;
  // The iteration falls back on the route for the shape.
  const bool gram =
      automatic || iterate ? x.cols() > x.rows() && !is_spread : options.route == PcaRoute::gram;
  const Index size = gram ? x.rows() : x.cols();
  if (!iterate) check_square_size(check, gram ? PcaRoute::gram : PcaRoute::covariance, size);

  if (iterate || gram) {
    const PcaColumns columns = checked_columns(check, x, options);
    std::optional<Spectrum> found;
    if (columns.max_rank == 0)
      found = Spectrum{.route = iterate ? PcaRoute::iteration : PcaRoute::gram};
    if (!found && iterate) found = iteration_route(x, columns, options);
    if (!found && size > kMaxSquareSize) {
      check.fail(Cause::precision_lost, "the variance of component ", options.components - 1,
                 " is too far below that of "
                 "the first to resolve; ask for fewer components, or set options.standardize");
    }
    if (!found && gram) found = gram_route(x, columns, options);
    if (found) return assemble_pca<Scalar>(check, std::move(*found), columns, options);
  }
  if constexpr (std::same_as<Scalar, float>) {
    if (const auto found = moments_in_float(x, threads)) {
      return pca_of_moments<Scalar>(check, *found, options, &x);
    }
  }
  return pca_of_moments<Scalar>(check, checked_moments(check, "X", x, threads), options, &x);
}

template <Real Scalar>
Pca<Scalar> fit_pca(const DataView& x, const PcaOptions& options) {
  const Check check("fit_pca");
  return on_ranks(options, [&](const PcaOptions& own, const Ranks& ranks) {
    return pca_of_rows<Scalar>(check, spread_rows(check, x, ranks), own);
  });
}

}  // namespace detail

template <class>
void PcaAccumulator::add(const DataView& batch, int threads) {
  const detail::Check check("PcaAccumulator::add");
  check.threads(threads);
  check.not_empty("batch", batch);
  if (rows() > 0) check.columns("batch", batch, cols());
  check.between("the number of columns", batch.cols(), 1, detail::kMaxSquareSize);
  include(detail::checked_moments(check, "batch", batch, threads));
}

template <class>
void PcaAccumulator::merge(const PcaAccumulator& other) {
  if (rows() > 0 && other.rows() > 0 && other.cols() != cols()) {
    detail::Check("PcaAccumulator::merge")
        .refuse("other has ", other.cols(), " columns, but must have ", cols());
  }
  if (other.moments_) include(*other.moments_);
}

template <class>
void PcaAccumulator::include(const detail::Moments& more) {
  detail::Moments merged = moments_ ? *moments_ : detail::Moments{};
  merged.merge(more);
  rows_ = merged.count;
  mean_ = merged.mean;
  moments_ = std::make_shared<const detail::Moments>(std::move(merged));
}

template <class>
Eigen::MatrixXd PcaAccumulator::covariance() const {
  return moments_ ? moments_->covariance() : Eigen::MatrixXd();
}

template <Real Scalar>
Pca<Scalar> PcaAccumulator::fit(const PcaOptions& options) const {
  const detail::Check check("PcaAccumulator::fit");
  check.that(options.route == PcaRoute::automatic || options.route == PcaRoute::covariance,
             "options.route", options.route, "automatic or covariance: the rows are not kept");
  detail::check_pca_options(check, options, rows(), cols());
  return detail::pca_of_moments<Scalar>(check, *moments_, options);
}

}  // namespace unnorm
