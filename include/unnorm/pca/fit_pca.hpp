// Principal component analysis of a matrix, by the route that suits its shape.
#pragma once

#include "unnorm/pca/assemble.hpp"
#include "unnorm/pca/covariance_route.hpp"
#include "unnorm/pca/gram_route.hpp"
#include "unnorm/pca/iteration_route.hpp"
#include "unnorm/pca/refinement.hpp"

namespace unnorm {
namespace detail {

/// Whether a typical iteration is quicker than forming the square and reducing it.
inline bool iteration_pays(Index rows, Index columns, Index components) {
  constexpr double kTypicalSteps = 12;
  constexpr double kReduction = 12;  // its time for each size³, in operations of a product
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
  Moments found = moments(x, threads);
  check_centering(check, argument, x, {found.mean, found.unit}, threads);
  return found;
}

/// Given the rows as well, it reads them again if that gains digits.
template <Real Scalar>
Pca<Scalar> pca_of_moments(const Check& check, const Moments& moments, const PcaOptions& options,
                           const DataView* x = nullptr) {
  const PcaColumns columns(moments.count, moments.mean, moments.standard_deviations(),
                           moments.epsilon, options.standardize);
  Spectrum found = columns.max_rank > 0 ? covariance_route(moments, columns, options) : Spectrum{};
  const Index count = found.wanted(options, columns);
  if (x != nullptr && !survive_rounding(found.axes, count, columns)) {
    if (found.axes.deviations.size() < found.rank) {
      found = covariance_route(moments, columns, {.threads = options.threads});
    }
    found.axes = refined_axes(CentredData(*x, columns, false, options.threads),
                              std::move(found.axes), count, options.threads);
  }
  return assemble_pca<Scalar>(check, std::move(found), columns, options);
}

template <Real Scalar>
Pca<Scalar> pca_of_data(const DataView& x, const PcaOptions& options) {
  const Check check("fit_pca");
  check.not_empty("X", x);
  check_pca_options(check, options, x.rows(), x.cols());
  const int threads = options.threads;
  const bool automatic = options.route == PcaRoute::automatic;
  const bool iterate = automatic ? iteration_pays(x.rows(), x.cols(), options.components)
                                 : options.route == PcaRoute::iteration;
  // The iteration falls back on the route for the shape.
  const bool gram = automatic || iterate ? x.cols() > x.rows() : options.route == PcaRoute::gram;
  const Index size = gram ? x.rows() : x.cols();
  if (!iterate) check_square_size(check, gram ? PcaRoute::gram : PcaRoute::covariance, size);

  if (iterate || gram) {
    const Centering center = centering(x, threads);
    check_centering(check, "X", x, center, threads);
    const PcaColumns columns(x.rows(), center.shift, standard_deviations(x, center, threads),
                             x.epsilon(), options.standardize);
    std::optional<Spectrum> found;
    if (columns.max_rank == 0)
      found = Spectrum{.route = iterate ? PcaRoute::iteration : PcaRoute::gram};
    if (!found && iterate) found = iteration_route(x, columns, options);
    if (!found && size > kMaxSquareSize) {
      check.fail(Cause::precision_lost, "the variance of component ", options.components - 1,
                 " is too far below that of ",
                 "the first to resolve; ask for fewer components, or set options.standardize");
    }
    if (!found && gram) found = gram_route(x, columns, options);
    if (found) return assemble_pca<Scalar>(check, std::move(*found), columns, options);
  }
  return pca_of_moments<Scalar>(check, checked_moments(check, "X", x, threads), options, &x);
}

}  // namespace detail

/// The principal components of `x`, whose rows are samples. The data is centred a block at a time,
/// without a copy, and all sums are taken in double.
template <class Derived>
auto fit_pca(const Eigen::DenseBase<Derived>& x, const PcaOptions& options = {}) {
  const DataView view(x);
  return detail::pca_of_data<std::remove_const_t<typename Derived::Scalar>>(view, options);
}

}  // namespace unnorm
