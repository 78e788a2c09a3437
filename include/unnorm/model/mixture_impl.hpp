// Where the fit of a mixture starts. Equal components are a saddle point, so the data is split in a
// few ways, each component is fitted to its part alone, and the likeliest outcome is kept.
#pragma once

#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "unnorm/cluster/fit_kmeans.hpp"
#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/model/mixture.hpp"
#include "unnorm/noise/any_noise.hpp"
#include "unnorm/noise/gaussian.hpp"
#include "unnorm/noise/uniform.hpp"
#include "unnorm/stats/column_profile.hpp"

namespace unnorm::detail {

/// The part that each row belongs to.
using Partition = std::vector<Index>;

/// Columns of scale 1, with outliers drawn in so that none gets a part of its own.
UNNORM_LAZY Eigen::MatrixXd standardised_and_clipped(Eigen::MatrixXd x) {
  constexpr double kReach = 4;
  for (Index j = 0; j < x.cols(); ++j) {
    const ColumnProfile column(x, j);
    // The quartiles of separate clusters may lie within one of them.
    const double unit = column.range(0.02) > 0 ? column.range(0.02) / kReach : column.scale();
    for (double& value : x.col(j)) {
      value = unit > 0 ? std::clamp((value - column.median()) / unit, -kReach, kReach) : 0;
    }
  }
  return x;
}

/// Equally full shells around the origin, for components that differ in spread, not in place.
UNNORM_LAZY Partition shells(const Eigen::MatrixXd& z, Index count) {
  const Eigen::VectorXd radii = z.rowwise().squaredNorm();
  std::vector<Index> order(z.rows());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return radii[a] < radii[b]; });
  Partition parts(z.rows());
  for (Index rank = 0; rank < z.rows(); ++rank) parts[order[rank]] = rank * count / z.rows();
  return parts;
}

/// Finds the start of a mixture. Components must return −∞ outside their supports.
template <Real Scalar>
class MixtureStart {
 public:
  /// The components and the fitter must outlive this object.
  MixtureStart(const std::vector<AnyModel<Scalar>>& components, const DataView& data,
               const PartFitter<Scalar>& fitter)
      : components_(components), fitter_(fitter), count_(std::ssize(components)) {
    const Index rows = std::max<Index>(2000, 400 * count_);
    x_ = data.gather<double>(Random(0, "mixture start").subsample(data.rows(), rows));
  }

  /// The parameters. Unless the components are alike, each gets a turn at each part.
  Eigen::VectorXd find(bool alike) {
    constexpr Index kMaxTurns = 8;
    const Eigen::MatrixXd z = standardised_and_clipped(x_);
    const auto labels = fit_kmeans<double>(z, count_, {.threads = 1}).labels;
    for (const Partition& parts : {Partition(labels.begin(), labels.end()), shells(z, count_)}) {
      for (Index turn = 0; turn < (alike ? 1 : std::min(count_, kMaxTurns)); ++turn) {
        consider(parts, turn);
      }
    }
    if (best_.size() > 0) return best_;
    Check("MixtureModel")
        .fail(Cause::no_start, "found no start; give options.start, or fewer components. ",
              obstacle_);
  }

 private:
  void consider(const Partition& parts, Index turn) {
    std::vector<double> parameters;
    Eigen::VectorXd constants(count_);
    Eigen::MatrixXd terms(x_.rows(), count_);
    for (Index k = 0; k < count_; ++k) {
      const std::vector<Index> rows = rows_of(parts, (k + turn) % count_, components_[k]);
      const auto fit = fit_part(components_[k], DataView(x_).gather<double>(rows));
      if (!fit) return;
      const Eigen::VectorXd theta = fit->head(fit->size() - 1);
      parameters.insert(parameters.end(), theta.begin(), theta.end());
      const auto members = std::count(parts.begin(), parts.end(), (k + turn) % count_);
      constants[k] = std::log(static_cast<double>(members + 1)) + (*fit)[theta.size()];
      terms.col(k) =
          log_density(components_[k], theta, x_, 1).template cast<double>().array() + constants[k];
    }
    double likelihood = 0;
    for (Index i = 0; i < x_.rows(); ++i) likelihood += log_sum_exp(terms.row(i));
    if (!(likelihood > best_likelihood_)) return;
    for (Index k = 1; k < count_; ++k) parameters.push_back(constants[k] - constants[0]);
    best_ = Eigen::Map<const Eigen::VectorXd>(parameters.data(), std::ssize(parameters));
    best_likelihood_ = likelihood;
  }

  /// The rows of a part within the component's support. A few rows from everywhere join them, so
  /// that a part of equal or too few rows still has an optimum.
  std::vector<Index> rows_of(const Partition& parts, Index part,
                             const AnyModel<Scalar>& component) const {
    Eigen::VectorXd outside(x_.rows());
    Block<double> block;
    for (Index b = 0; b < block_count(x_.rows()); ++b) {
      Column<double> marks = Column<double>::Zero();
      DataView(x_).load(b, block);
      mask_outside(component.support(), block, marks, 1.0);
      store_block(marks, b, outside);
    }
    std::vector<Index> rows;
    for (Index i = 0; i < x_.rows(); ++i) {
      if (parts[i] == part && outside[i] == 0) rows.push_back(i);
    }
    const Index wanted = 10 + 2 * component.parameter_count();
    const Eigen::MatrixXd own = DataView(x_).gather<double>(rows);
    if (own.rows() >= wanted &&
        (own.colwise().minCoeff().array() < own.colwise().maxCoeff().array()).all())
      return rows;
    for (const Index i : Random(0, "mixture part", part).subsample(x_.rows(), wanted)) {
      if (outside[i] == 0) rows.push_back(i);
    }
    return rows;
  }

  /// θ and c from a rough fit against Gaussian noise or, if φ has no integral there, against
  /// uniform noise on the box around the data.
  std::optional<Eigen::VectorXd> fit_part(const AnyModel<Scalar>& component,
                                          const Eigen::MatrixXd& part) {
    if (part.rows() == 0) return {};
    try {
      return fitter_(component, part, GaussianNoise<Scalar>::fit(part));
    } catch (const FitError& error) {
      obstacle_ = text("Fitting a component to a part of X gave: ", error.what());
    }
    const Eigen::VectorXd lower = x_.colwise().minCoeff();
    const Eigen::VectorXd upper = x_.colwise().maxCoeff();
    if (is_declared(component.support()) || (lower.array() == upper.array()).any()) return {};
    try {
      return fitter_(component, part, UniformNoise<Scalar>(lower, upper));
    } catch (const FitError&) {
      return {};
    }
  }

  const std::vector<AnyModel<Scalar>>& components_;
  const PartFitter<Scalar>& fitter_;
  Index count_;
  Eigen::MatrixXd x_;
  Eigen::VectorXd best_;
  double best_likelihood_ = -kInfinity<>;
  std::string obstacle_ = "No split of X gave every row a positive density.";
};

}  // namespace unnorm::detail

template <unnorm::Real S>
Eigen::VectorXd unnorm::MixtureModel<S>::start(const DataView& data,
                                               const PartFitter<S>& fit_part) const {
  const detail::Check check("MixtureModel");
  check.data_to_fit("X", data, dimension());
  check.that(data.rows() >= component_count(), "the number of rows of X", data.rows(),
             "at least that of the components, ", component_count());
  if (component_count() == 1) return given_[0].start(data, fit_part);
  return fit_part ? detail::MixtureStart<S>(components_, data, fit_part).find(alike_)
                  : Eigen::VectorXd();
}
