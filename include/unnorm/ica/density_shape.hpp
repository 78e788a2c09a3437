// The family of learned log-densities: a parabola plus a few terms,
//
//     f(t) = α t + β t² + Σₖ aₖ termₖ((t − cₖ) / wₖ).
//
// One term makes a Laplace, logistic, Student, exponential or two-mode density, and two a uniform
// one. So ordinary sources cost few parameters, and are estimated nearly as well as if known.
// The parameters are fitted by maximum likelihood, whose normaliser is a sum over the knots.
#pragma once

#include <vector>

#include "unnorm/ica/histogram.hpp"
#include "unnorm/optimize/lbfgs.hpp"
#include "unnorm/optimize/smooth_region.hpp"

namespace unnorm::detail {

/// One term of f.
struct ShapeTerm {
  enum class Kind {
    log_cosh,    ///< w ln(2 cosh z): a change of slope, for peaks, edges and valleys between modes.
    log_cauchy,  ///< ln(1 + z²): a power law.
  };
  Kind kind = Kind::log_cosh;
  double amplitude = 0;
  double centre = 0;
  double width = 1;

  /// The term at unit amplitude, and its derivative in t.
  void evaluate(const Column<double>& t, Column<double>& value, Column<double>& slope) const {
    for (Index i = 0; i < kBlockRows; i += simd::kLanes<double>) {
      const auto z = (simd::load(&t[i]) - centre) * (1 / width);
      if (kind == Kind::log_cosh) {
        const auto e = simd::exp_minus_abs(2 * z);
        simd::store(&value[i], width * (simd::abs(z) + simd::log(1 + e)));
        simd::store(&slope[i], simd::times_sign((1 - e) / (1 + e), z));
      } else {
        simd::store(&value[i], simd::log(1 + z * z));
        simd::store(&slope[i], 2 * z / (width * (1 + z * z)));
      }
    }
  }
};

/// f, by α, β and its other terms.
struct DensityShape {
  double linear = 0;
  double quadratic = 0;
  std::vector<ShapeTerm> terms;

  /// α and β, then a, c and ln w of each term.
  Eigen::VectorXd parameters() const {
    Eigen::VectorXd all(2 + 3 * std::ssize(terms));
    all.head<2>() << linear, quadratic;
    for (Index k = 0; k < std::ssize(terms); ++k) {
      all.segment<3>(2 + 3 * k) << terms[k].amplitude, terms[k].centre, std::log(terms[k].width);
    }
    return all;
  }

  void set_parameters(const Eigen::VectorXd& all) {
    linear = all[0];
    quadratic = all[1];
    for (Index k = 0; k < std::ssize(terms); ++k) {
      terms[k] = {terms[k].kind, all[2 + 3 * k], all[3 + 3 * k], std::exp(all[4 + 3 * k])};
    }
  }

  /// f at each t, and its derivative for each parameter in a column.
  UNNORM_LAZY Column<double> evaluate(const Column<double>& t, Block<double>& jacobian) const {
    jacobian.resize(Eigen::NoChange, 2 + 3 * std::ssize(terms));
    jacobian.col(0) = t;
    jacobian.col(1) = t.square();
    Column<double> f = t * (linear + quadratic * t);
    Column<double> value;
    Column<double> slope;
    for (Index k = 0; k < std::ssize(terms); ++k) {
      const ShapeTerm& term = terms[k];
      term.evaluate(t, value, slope);
      f += term.amplitude * value;
      const double own_factor = term.kind == ShapeTerm::Kind::log_cosh ? 1 : 0;
      jacobian.col(2 + 3 * k) = value;
      jacobian.col(3 + 3 * k) = -term.amplitude * slope;
      jacobian.col(4 + 3 * k) = term.amplitude * (own_factor * value - (t - term.centre) * slope);
    }
    return f;
  }

  /// The same function of s up to a constant, for t measured on another grid.
  UNNORM_LAZY DensityShape moved(const KnotGrid& from, const KnotGrid& to) const {
    const double factor = to.scale / from.scale;  // t_from = factor · t_to + shift
    const double shift = (to.centre - from.centre) / from.scale;
    DensityShape shape{factor * (linear + 2 * quadratic * shift), factor * factor * quadratic,
                       terms};
    for (ShapeTerm& term : shape.terms) {
      if (term.kind == ShapeTerm::Kind::log_cosh) term.amplitude *= factor;
      term.centre = (term.centre - shift) / factor;
      term.width /= factor;
    }
    return shape;
  }
};

/// A shape, evaluated on a histogram.
struct ShapeLikelihood {
  Block<double> jacobian;
  Column<double> log_values;  ///< f at each knot.
  Column<double> residuals;   ///< The model's share at each knot, less the data's.
  double loss = 0;            ///< The mean of −ln p.

  UNNORM_LAZY ShapeLikelihood(const Histogram& data, const DensityShape& shape)
      : log_values(shape.evaluate(data.knots, jacobian)) {
    Column<double> shares = log_values + data.log_widths;
    const double largest = shares.maxCoeff();
    simd::transform(
        shares.data(), [&](auto x) { return simd::exp_minus_abs(x - largest); }, shares.data());
    residuals = shares / shares.sum() - data.shares;
    loss = std::log(shares.sum()) - (data.shares * (log_values - largest)).sum();
  }

  /// Centres and weights functions of the knots, so that their inner products are covariances.
  /// Weights halfway between model and data keep these well conditioned where the model has no
  /// mass.
  UNNORM_LAZY Block<double> weighted(const Histogram& data, Block<double> functions) const {
    const Column<double> weights = data.shares + residuals / 2;
    const Column<double> roots = weights.max(0).sqrt();
    for (Index j = 0; j < functions.cols(); ++j) {
      auto function = functions.col(j).array();
      function = roots * (function - (weights * function).sum());
    }
    return functions;
  }
};

/// The narrowest term that the histogram can show at t.
inline double narrowest_term(const Histogram& data, double t) {
  return 0.2 * data.bandwidth * (1 + std::abs(t));
}

/// Improves the shape, and returns its loss. Terms keep their places unless `move_terms`.
UNNORM_LAZY double maximise_likelihood(const Histogram& data, DensityShape& shape,
                                       bool move_terms) {
  const Eigen::VectorXd start = shape.parameters();
  Constraints limits = completed({}, start.size());
  limits.upper[1] = 0;  // or the density could rise again beyond the last point
  for (Index k = 0; k < std::ssize(shape.terms); ++k) {
    const double centre = shape.terms[k].centre;
    auto lower = limits.lower.segment<2>(3 + 3 * k);
    auto upper = limits.upper.segment<2>(3 + 3 * k);
    lower = upper = start.segment<2>(3 + 3 * k);
    if (!move_terms) continue;
    const double narrowest = narrowest_term(data, centre);
    lower << data.knots[0], std::log(narrowest);
    upper << data.knots[KnotGrid::kKnots - 1], std::log(narrowest + 4 * (1 + std::abs(centre)));
  }
  const auto at = [&](const Eigen::VectorXd& parameters) {
    shape.set_parameters(parameters);
    return ShapeLikelihood(data, shape);
  };
  const Minimum minimum = minimize(
      [&](const Eigen::VectorXd& parameters, Eigen::VectorXd& gradient) {
        const ShapeLikelihood likelihood = at(parameters);
        for (Index j = 0; j < gradient.size(); ++j) {
          gradient[j] = likelihood.jacobian.col(j).dot(likelihood.residuals.matrix());
        }
        return likelihood.loss;
      },
      start,
      {.max_iterations = 30,
       .tolerance = std::max(0.05 / data.count, 1e-6),
       .constraints = std::move(limits),
       .precondition = [&](const Eigen::VectorXd& parameters) {
         const ShapeLikelihood likelihood = at(parameters);
         return GramPreconditioner<>(likelihood.weighted(data, likelihood.jacobian), 1e-7);
       }});
  shape.set_parameters(minimum.x);
  return minimum.summary.loss;
}

/// The Gaussian with the histogram's mean and variance.
UNNORM_LAZY DensityShape gaussian_shape(const Histogram& data) {
  const double mean = (data.shares * data.knots).sum();
  const double variance = (data.shares * (data.knots - mean).square()).sum();
  return {mean / variance, -0.5 / variance, {}};
}

}  // namespace unnorm::detail
