// Well-separated modes. Tempering shares chains out among them by their width, and so loses a
// narrow one however heavy it is. If they are few, space is cut into a cell around each instead,
// and each cell is annealed on its own. Any cut gives the right sum.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/engine/point_set.hpp"
#include "unnorm/mcmc/explorer.hpp"

namespace unnorm::detail {

/// A block of these points, each about as often as the others.
UNNORM_LAZY Block<double> block_of(const Eigen::MatrixXd& points) {
  return typical_points(plain_points<double>(points));
}

/// Sorts a block of points into hills. Each joins the first of the highest points from which no
/// deep valley parts it. There are none if they would be too many to anneal one by one.
template <Real Scalar>
std::vector<Eigen::MatrixXd> hills_of(const AnyModel<Scalar>& model,
                                      const Eigen::VectorXd& parameters,
                                      const Block<double>& points) {
  constexpr Index kMostModes = 24;
  constexpr double kDeep = 10;  // nats, which a chain crosses once in 20,000 tries
  const std::vector<Domain> domains = domains_of(model.support());
  Probe<Scalar> probe(model, parameters);
  Column<double> open = probe(points);  // the heights of the points that have no mode yet
  std::vector<Eigen::MatrixXd> modes;
  for (Index top = 0; is_finite(open.maxCoeff(&top));) {
    if (std::ssize(modes) == kMostModes) return {};
    Column<double> valleys = open;
    Block<double> between = points;
    for (const double share : {0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97}) {
      for (Index j = 0; j < points.cols(); ++j) {
        if (domains[j].discrete) continue;
        between.col(j) = (1 - share) * points.col(j).array() + share * points(top, j);
      }
      valleys = valleys.min(probe(between));
    }
    std::vector<Index> members;
    for (Index i = 0; i < kBlockRows; ++i) {
      if (i != top && !(valleys[i] > open[i] - kDeep)) continue;
      members.push_back(i);
      open[i] = -kInfinity<>;
    }
    modes.push_back(DataView(points).gather<double>(members));
  }
  return modes;
}

/// The mean and the standard deviation of a column.
UNNORM_LAZY std::pair<double, double> mean_and_deviation(const Eigen::MatrixXd& points, Index j) {
  const auto values = points.col(j).array();
  return {values.mean(), std::sqrt((values - values.mean()).square().mean())};
}

/// Points around each of the modes that these lie in. A straight line may cross a valley that
/// chains go round, so hills are modes only if chains that start on them stay apart.
template <Real Scalar>
std::vector<Eigen::MatrixXd> separate_modes(const AnyModel<Scalar>& model,
                                            const Eigen::VectorXd& parameters,
                                            const Block<double>& points, std::uint64_t seed,
                                            int threads) {
  constexpr double kApart = 5;  // deviations; Gaussians with a valley of 10 nats are 6.3 apart
  std::vector<Eigen::MatrixXd> hills = hills_of(model, parameters, points);
  if (hills.size() < 2) return hills;
  parallel_for(std::ssize(hills), threads, [&](Index k, int) {
    hills[k] = Explorer<Scalar>(model, parameters, seed).from(block_of(hills[k]).cast<Scalar>());
  });
  std::vector<Eigen::MatrixXd> modes;
  for (Eigen::MatrixXd& hill : hills) {
    const auto overlaps = [&](const Eigen::MatrixXd& mode) {
      double squares = 0;
      for (Index j = 0; j < hill.cols(); ++j) {
        const auto [a, spread_of_a] = mean_and_deviation(hill, j);
        const auto [b, spread_of_b] = mean_and_deviation(mode, j);
        squares += a == b ? 0 : std::pow((a - b) / std::hypot(spread_of_a, spread_of_b), 2);
      }
      return squares < kApart * kApart;
    };
    if (std::ranges::none_of(modes, overlaps)) modes.push_back(std::move(hill));
  }
  return modes;
}

/// A model that is 0 outside the cell of one mode: the points that are likeliest under a Gaussian
/// with that mode's means and deviations.
template <Real S>
class CellModel {
 public:
  using Scalar = S;
  using Workspace = typename AnyModel<S>::Workspace;

  /// Each mode is given by points around it.
  CellModel(AnyModel<S> model, const std::vector<Eigen::MatrixXd>& modes, Index own)
      : model_(std::move(model)),
        means_(dimension(), modes.size()),
        inverse_deviations_(dimension(), modes.size()),
        log_variances_(modes.size()),
        own_(own) {
    const std::vector<Domain> domains = domains_of(support());
    for (Index k = 0; k < means_.cols(); ++k) {
      for (Index j = 0; j < dimension(); ++j) {
        const auto [mean, deviation] = mean_and_deviation(modes[k], j);
        means_(j, k) = static_cast<S>(mean);
        inverse_deviations_(j, k) =
            static_cast<S>(domains[j].discrete || deviation == 0 ? 0 : 1 / deviation);
        if (inverse_deviations_(j, k) > 0)
          log_variances_[k] += static_cast<S>(2 * std::log(deviation));
      }
    }
  }

  Index dimension() const { return model_.dimension(); }
  Index parameter_count() const { return model_.parameter_count(); }
  Support support() const { return model_.support(); }
  bool has_input_gradient() const { return model_.has_input_gradient(); }

  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    model_.log_density(theta, x, out, workspace);
    confine(x, out);
  }

  void add_gradient(const Vector<S>& theta, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    model_.add_gradient(theta, x, weights, gradient, workspace);
  }

  void input_gradient(const Vector<S>& theta, const Block<S>& x, Column<S>& out, Block<S>& by_x,
                      Workspace& workspace) const {
    model_.input_gradient(theta, x, out, by_x, workspace);
    confine(x, out);
  }

 private:
  Column<S> distances(const Block<S>& x, Index k) const {
    Column<S> sum = Column<S>::Constant(log_variances_[k]);
    for (Index j = 0; j < x.cols(); ++j) {
      sum += ((x.col(j).array() - means_(j, k)) * inverse_deviations_(j, k)).square();
    }
    return sum;
  }

  void confine(const Block<S>& x, Column<S>& out) const {
    const Column<S> own = distances(x, own_);
    for (Index k = 0; k < means_.cols(); ++k) {
      if (k == own_) continue;
      const auto if_nearest = [](auto value, auto distance, auto other) {
        return distance < other ? value : simd::broadcast(-kInfinity<S>);
      };
      simd::transform(out.data(), if_nearest, out.data(), own.data(), distances(x, k).data());
    }
  }

  AnyModel<S> model_;
  Matrix<S> means_;
  Matrix<S> inverse_deviations_;
  std::vector<S> log_variances_;  // summed over the variables
  Index own_;
};

/// Whether each cell holds nearly all the points of its mode. The run in another cell might not
/// find the rest.
template <Real Scalar>
bool cells_hold_modes(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                      const std::vector<Eigen::MatrixXd>& modes) {
  constexpr Index kMostOutside = 2;
  for (Index k = 0; k < std::ssize(modes); ++k) {
    Probe<Scalar> probe(CellModel<Scalar>(model, modes, k), parameters);
    if ((probe(block_of(modes[k])) == -kInfinity<>).count() > kMostOutside) return false;
  }
  return true;
}

}  // namespace unnorm::detail
