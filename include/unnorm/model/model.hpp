// What the estimators ask of a model.
#pragma once

#include <concepts>

#include "unnorm/core/support.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {
namespace detail {

/// Whether a model has the two kernels, with these extra arguments last.
template <class M, class... Extra>
concept HasKernels = requires(const M& model, const Vector<typename M::Scalar>& theta,
                              const Block<typename M::Scalar>& x, Column<typename M::Scalar>& out,
                              const Column<typename M::Scalar>& weights,
                              Vector<typename M::Scalar>& gradient, Extra&... extra) {
  model.log_density(theta, x, out, extra...);
  model.add_gradient(theta, x, weights, gradient, extra...);
};

/// Whether a model has the two kernels for one variable at a time.
template <class M, class... Extra>
concept HasConditionals = requires(const M& model, const Vector<typename M::Scalar>& theta,
                                   const Block<typename M::Scalar>& x,
                                   Block<typename M::Scalar>& out,
                                   Vector<typename M::Scalar>& gradient, Extra&... extra) {
  model.conditional(theta, x, Index{}, x, out, extra...);
  model.add_conditional_gradient(theta, x, Index{}, x, x, gradient, extra...);
};

/// Whether a model has the gradient by x.
template <class M, class... Extra>
concept HasInputGradient = requires(const M& model, const Vector<typename M::Scalar>& theta,
                                    const Block<typename M::Scalar>& x,
                                    Column<typename M::Scalar>& out,
                                    Block<typename M::Scalar>& by_x, Extra&... extra) {
  model.input_gradient(theta, x, out, by_x, extra...);
};

}  // namespace detail

/// An unnormalised density φ(x; θ), evaluated a block of samples at a time:
///
///     struct MyModel {
///       using Scalar = double;
///       Index dimension() const;
///       Index parameter_count() const;
///       // out[i] = ln φ(x.row(i); θ), or −∞ outside the support
///       void log_density(const Vector<Scalar>& theta, const Block<Scalar>& x,
///                        Column<Scalar>& out) const;
///       // gradient += Σᵢ weights[i] ∇ ln φ(x.row(i); θ)
///       void add_gradient(const Vector<Scalar>& theta, const Block<Scalar>& x,
///                         const Column<Scalar>& weights, Vector<Scalar>& gradient) const;
///     };
///
/// Several threads call these at once. A model may also have:
///
/// - `struct Workspace`, scratch space for one thread, which both functions then take as a last
///   argument. Each `log_density` may be followed by any number of `add_gradient` calls with the
///   same θ, block and workspace, which can reuse its work.
/// - `Eigen::VectorXd start(const DataView& data) const`, its own starting parameters. It may take
///   a PartFitter as a second argument.
/// - `Support support() const`, the set over which Z is taken.
/// - `bool is_linear() const`, true if ln φ = a(x) + θ · b(x), which makes the loss convex.
/// - `bool has_costly_features() const`, true if b(x) is also worth computing once and storing.
/// - `bool is_network() const`, true if all parameters have a scale of 1, and many θ fit as well.
/// - `void jacobian(theta, x, Block<Scalar>& out)`, with the workspace if it has one: ∇ ln φ of
///   each sample in a row. It is called after `log_density`, and only makes error bars faster.
/// - `std::string parameter_name(Index k) const`, for the table that `infer` prints.
/// - `double prior_scale() const`, the deviation of a normal prior on each parameter, which fits
///   apply unless they are given a penalty.
/// - `AnyModel<Scalar>::Summands summands(const Eigen::VectorXd& parameters) const`, if φ is a sum:
///   its terms, which are then sampled one by one.
/// - `std::vector<AnyModel<Scalar>> guides() const`, models of the same θ whose peaks a sampler
///   should search from, for modes that are hard to find.
///
/// These only make sampling and pseudo-likelihood faster. Each takes the workspace last, if any.
///
/// - `void conditional(theta, x, Index j, const Block<Scalar>& values, Block<Scalar>& out)` sets
///   out(i, k) to ln φ of sample i with variable j replaced by values(i, k). It may leave out the
///   terms that do not involve variable j. `out` already has the size of `values`.
/// - `void add_conditional_gradient(theta, x, j, values, const Block<Scalar>& weights, gradient)`,
///   which must come with it, adds Σ weights(i, k) ∇ out(i, k). Each row of weights sums to 0.
/// - `void input_gradient(theta, x, Column<Scalar>& out, Block<Scalar>& by_x)` sets `out` to ln φ,
///   and by_x(i, j) to its derivative by x(i, j). `by_x` already has the size of x.
template <class M>
concept Model = Real<typename M::Scalar> && std::copy_constructible<M> && requires(const M& model) {
  { model.dimension() } -> std::convertible_to<Index>;
  { model.parameter_count() } -> std::convertible_to<Index>;
} &&(detail::HasKernels<M> || detail::HasKernels<M, typename M::Workspace>);

}  // namespace unnorm
