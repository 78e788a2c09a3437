// Refuses an optimum whose numbers would mean nothing.
#pragma once

#include <numbers>
#include <string>
#include <vector>

#include "unnorm/nce/curvature.hpp"
#include "unnorm/nce/importance.hpp"
#include "unnorm/nce/integrability.hpp"
#include "unnorm/nce/limits.hpp"
#include "unnorm/nce/poles.hpp"

namespace unnorm::detail {

/// Positions among θ followed by c, in words, such as "θ[0], θ[3] and c".
inline std::string parameter_names(const std::vector<Index>& positions, Index count) {
  constexpr Index kMostNamed = 12;
  const Index size = std::ssize(positions);
  std::string names;
  for (Index k = 0; k < std::min(size, kMostNamed); ++k) {
    names += k == 0 ? "" : k + 1 < size ? ", " : " and ";
    names += positions[k] == count ? "c" : text("θ[", positions[k], "]");
  }
  return size > kMostNamed ? text(names, " and ", size - kMostNamed, " more") : names;
}

/// The set over which Z was taken, in words.
template <Real Scalar>
std::string describe_support(const NceObjective<Scalar>& objective, const Eigen::VectorXd& end) {
  const Support support = objective.model().support();
  std::string words = is_declared(support) ? describe(support) : "that of the noise";
  const Vector<Scalar> theta = end.head(objective.size() - 1).template cast<Scalar>();
  BlockLoss<Scalar> kernel(objective.model(), theta, 0);
  const PointSet<Scalar>& noise = objective.points(Side::noise);
  for (Index block = 0; block < std::min<Index>(noise.blocks(), 64); ++block) {
    kernel.loss(noise, block, Side::noise);
    if (!all_finite(kernel.log_model())) return words + ", where ln φ is finite";
  }
  return words;
}

/// The parameters that are running off to infinity, as they do when the model can give probability
/// 0 to a region without data. The points that they act on have by then ceased to count, so their
/// way from the start is flat: going on along it costs nothing, though going back does.
template <Real Scalar, template <class> class Loss>
std::vector<Index> runaway_parameters(const Loss<Scalar>& objective, const Limits& limits,
                                      const Eigen::VectorXd& start, const Eigen::VectorXd& end,
                                      double loss) {
  if (objective.size() > GramPreconditioner<>::kMaxDenseSize) return {};
  Mask free = limits.free_at(end);
  for (Index i = 0; i < end.size(); ++i) {
    const double ahead = end[i] > start[i] ? limits.upper[i] : limits.lower[i];
    free[i] = free[i] && !is_finite(ahead) && limits.l1[i] == 0 && limits.l2[i] == 0;
  }
  const OrthogonalBasis basis(sketch_gradients(objective, end, 0), free, 3e-3);
  if (basis.flat.empty()) return {};
  Eigen::VectorXd way = Eigen::VectorXd::Zero(end.size());
  for (const Index k : basis.flat) {
    const Index i = basis.coordinates[k];
    way += (end[i] - start[i]) / basis.directions(i, k) * basis.directions.col(k);
  }
  const double rows = objective.points(Side::data).total_weight;
  const double slack = 1e-3 + 10 * kLossResolution<Scalar> * rows;
  const auto cost = [&](double times) {
    return (objective.evaluate(end + times * way).loss - loss) * rows;
  };
  if (!(cost(1) <= slack) || cost(-2) <= 100 * slack) return {};
  std::vector<Index> running;
  for (Index i = 0; i + 1 < end.size(); ++i) {
    if (std::abs(way[i]) > 0.3 * std::abs(end[i] - start[i]) &&
        std::abs(way[i]) * basis.norms[i] > 0.5) {
      running.push_back(i);
    }
  }
  return running;
}

/// Throws FitError, with the cause and the remedy, unless `end` is a meaningful optimum.
/// `loss` is that at `end`, without penalties. Returns the parameters for NceSummary::unbounded.
template <Real Scalar>
std::vector<Index> check_optimum(const Check& check, const NceObjective<Scalar>& objective,
                                 const Limits& limits, const Eigen::VectorXd& start,
                                 const Eigen::VectorXd& end, double loss, bool default_noise) {
  const Index count = objective.size() - 1;
  // With even one point on the wrong side, the loss is at least ln 2 / T. Below that the classes
  // are separated, and a steeper model would always do better.
  if (loss * objective.points(Side::data).total_weight < std::numbers::ln2) {
    check.fail("no overlap of data and noise: the model tells every data point from every noise ",
               "point, so the loss has no finite optimum; ",
               default_noise ? "give more rows, fewer parameters or a penalty"
                             : "use noise that resembles the data, or more points");
  }
  TailExplorer<Scalar> tails(objective, end);
  if (tails.diverges_along_rays() || tails.diverges_along_ridge() || has_pole(objective, end)) {
    check.fail("the fitted φ does not integrate over ", describe(objective.model().support()),
               ", so ln Z would mean nothing; declare the set that the model lives on with ",
               "with_support (a Box, a ProductSet or a Sphere), or make φ decay by another term ",
               "or by bounds on θ");
  }
  std::vector<Index> running = runaway_parameters(objective, limits, start, end, loss);
  // On a finite set the probabilities converge all the same, and so do the other parameters.
  const bool still_useful =
      is_finite_set(objective.model().support()) && 4 * std::ssize(running) <= count;
  if (!running.empty() && !still_useful) {
    check.fail("no finite optimum: the loss keeps falling as ", parameter_names(running, count),
               running.size() == 1 ? " runs" : " run", " off to infinity, as when a column of X ",
               "is constant or some combination of values never occurs; set options.l2 or bounds, ",
               "or give more rows");
  }
  if (std::abs(end[count]) * std::numeric_limits<Scalar>::epsilon() > 0.01) {
    check.fail("ln Z is ", -end[count], ", so large that ln φ − ln Z has no digits left; centre ",
               "the data, or write ln φ in terms of x less its mean");
  }
  if (rounding_blur(objective, end, limits.free_at(end)) > 0.02) {
    check.fail("θ has no digits left: rounding it to the model's scalar type changes the density; ",
               "centre the data", std::same_as<Scalar, float> ? ", or use a model in double" : "");
  }
  return running;
}

/// Throws FitError if Z rests on a handful of the points of default noise. That noise was fitted to
/// cover the model, so φ has a pole or far peaks, or is beyond its reach.
inline void check_normalizer_is_sampled(const Check& check, const Importance& found, double points,
                                        const Support& support) {
  const double effective = found.effective_share * points;
  if (effective >= std::min(50.0, points / 10)) return;
  check.fail("ln Z rests on about ", std::round(effective), " of ", points, " noise points, so ",
             "the fit would mean nothing; if φ has a pole or further peaks in ", describe(support),
             ", declare the set that the model lives on with with_support; otherwise raise ",
             "options.noise_ratio, or pass noise that is closer to the model");
}

}  // namespace unnorm::detail
