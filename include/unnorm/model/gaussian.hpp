// The Gaussian in its natural parameters, whole or truncated, on any graph.
#pragma once

#include "unnorm/linalg/moments.hpp"
#include "unnorm/model/any_model.hpp"
#include "unnorm/model/declarations.hpp"
#include "unnorm/model/pairwise.hpp"

namespace unnorm {

/// Options of `GaussianModel`.
struct GaussianModelOptions {
  /// Where the precision matrix may be non-zero, besides its diagonal. By default, everywhere.
  Graph edges{};
  /// Without linear terms, the mean before truncation is fixed at the origin.
  bool linear_terms = true;
  /// The point that x is measured from; empty means 0.
  Eigen::VectorXd origin{};
};

/// ln φ = ηᵀu − ½ uᵀKu, with u = x − origin. The parameters are η, if there are linear terms, then
/// the upper triangle of the precision K row by row, without the entries that the graph fixes at 0.
template <Real S = double>
class GaussianModel {
 public:
  using Scalar = S;
  /// How many standard deviations from the origin the data's mean may lie.
  static constexpr double kMaxDeviations = std::same_as<S, double> ? 3000 : 30;

  /// Scratch space for one thread.
  struct Workspace : detail::Pairwise<S>::Workspace {
    Block<S> shifted;
  };

  /// In this many variables.
  explicit GaussianModel(Index dimension, const GaussianModelOptions& options = {})
      : terms_(dimension, options.linear_terms ? dimension : 0, entries(dimension, options), -1),
        origin_(options.origin.size() > 0 ? options.origin : Eigen::VectorXd::Zero(dimension)) {
    const detail::Check check("GaussianModel");
    check.size("options.origin", origin_.size(), dimension);
    check.finite("options.origin", origin_);
  }

  /// A copy that is truncated to this set.
  [[nodiscard]] GaussianModel with_support(const Support& support) const {
    GaussianModel copy = *this;
    copy.support_ = detail::checked_support(support, dimension());
    return copy;
  }

  /// The number of variables.
  Index dimension() const { return terms_.dimension(); }
  /// The number of parameters.
  Index parameter_count() const { return terms_.parameter_count(); }
  /// True: the loss is convex.
  bool is_linear() const { return true; }
  /// What `with_support` declared.
  Support support() const { return support_; }

  /// K, from a fit's parameters. From their standard errors, it gives those of K.
  Eigen::MatrixXd precision(const Eigen::VectorXd& parameters) const {
    return terms_.matrix(terms_.checked("precision", parameters));
  }

  /// origin + K⁻¹η, the mean before truncation. K must be positive definite.
  Eigen::VectorXd mean(const Eigen::VectorXd& parameters) const {
    const detail::SerialEigen serial;
    const Eigen::LLT<Eigen::MatrixXd> cholesky(precision(parameters));
    if (terms_.linear() == 0) return origin_;
    if (cholesky.info() != Eigen::Success) {
      detail::Check("mean").refuse("the precision is not positive definite, so there is no mean");
    }
    return origin_ + cholesky.solve(parameters.head(dimension()));
  }

  /// The Gaussian with the data's moments; on an incomplete graph, with independent variables.
  Eigen::VectorXd start(const DataView& data) const {
    const detail::Check check("GaussianModel");
    check.data_to_fit("X", data, dimension());
    const detail::SerialEigen serial;
    const detail::Moments moments = detail::moments(data, 1);
    const Eigen::VectorXd offset = moments.mean - origin_;
    Eigen::MatrixXd K = moments.covariance();
    if (terms_.linear() == 0) K += offset.lazyProduct(offset.transpose());
    for (Index j = 0; j < dimension(); ++j) check_column(check, j, offset[j], K(j, j));
    if (std::ssize(terms_.pairs()) < dimension() * (dimension() + 1) / 2) {
      K = Eigen::VectorXd(K.diagonal().cwiseInverse()).asDiagonal();
    } else {
      K = inverse(check, K);
    }
    Eigen::VectorXd result(parameter_count());
    for (Index j = 0; j < terms_.linear(); ++j) result[j] = K.col(j).dot(offset);
    for (Index k = terms_.linear(); const auto& [i, j] : terms_.pairs()) result[k++] = K(i, j);
    return result;
  }

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    workspace.shifted.resize(Eigen::NoChange, dimension());
    for (Index j = 0; j < dimension(); ++j) {
      workspace.shifted.col(j) = x.col(j).array() - static_cast<S>(origin_[j]);
    }
    terms_.log_density(theta, workspace.shifted, out, workspace);
  }

  /// Adds Σᵢ weightsᵢ ∇ ln φ(xᵢ), after `log_density`.
  void add_gradient(const Vector<S>&, const Block<S>&, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    terms_.add_gradient(workspace.shifted, weights, gradient, workspace);
  }

  /// ∇ ln φ of each sample in a row, after `log_density`.
  void jacobian(const Vector<S>&, const Block<S>&, Block<S>& out, Workspace& workspace) const {
    terms_.jacobian(workspace.shifted, out);
  }

 private:
  static std::vector<Edge> entries(Index dimension, const GaussianModelOptions& options) {
    std::vector<Edge> pairs = options.edges.edges(dimension, detail::Check("GaussianModel"));
    for (Index j = 0; j < dimension; ++j) pairs.emplace_back(j, j);
    std::sort(pairs.begin(), pairs.end());
    return pairs;
  }

  static void check_column(const detail::Check& check, Index j, double offset, double variance) {
    if (!std::isnormal(static_cast<S>(1 / variance))) {
      check.fail(Cause::degenerate_data, "column ", j, " of X has variance ", variance,
                 ", so its precision is not a ",
                 "finite number; drop the column if it is constant, or else rescale it");
    }
    // Far from the origin, u and u² are so nearly collinear that no optimiser can part them.
    if (std::abs(offset) > kMaxDeviations * std::sqrt(variance)) {
      check.fail(Cause::precision_lost, "column ", j, " of X lies ",
                 std::abs(offset) / std::sqrt(variance),
                 " standard deviations from the origin, where natural parameters have too few ",
                 "digits; give the model {.origin = X.colwise().mean()}");
    }
  }

  static Eigen::MatrixXd inverse(const detail::Check& check, const Eigen::MatrixXd& covariance) {
    const Eigen::LLT<Eigen::MatrixXd> cholesky(covariance);
    // The share of each variance that the columns before it leave unexplained.
    const Eigen::ArrayXd shares =
        cholesky.matrixLLT().diagonal().array().square() / covariance.diagonal().array();
    if (cholesky.info() != Eigen::Success || shares.minCoeff() < 1e-13) {
      check.fail(Cause::degenerate_data,
                 "X does not have full rank, so the precision has no finite optimum; drop ",
                 "dependent columns, give more rows, or choose a sparser graph");
    }
    Eigen::MatrixXd result = Eigen::MatrixXd::Identity(covariance.rows(), covariance.rows());
    cholesky.solveInPlace(result);
    return result;
  }

  detail::Pairwise<S> terms_;
  Eigen::VectorXd origin_;
  Support support_;
};

}  // namespace unnorm
