// Chooses the terms of a source's log-density by forward selection: it adds the term with the best
// score test while the penalised likelihood rises.
#pragma once

#include <vector>

#include "unnorm/core/products.hpp"
#include "unnorm/ica/density_shape.hpp"

namespace unnorm::detail {

/// Candidate terms of both kinds and several widths, all over the range of the data.
class TermDictionary {
 public:
  UNNORM_LAZY explicit TermDictionary(const Histogram& data) : data_(data) {
    constexpr Index kSpacing = 8;  // in knots
    for (Index knot = data.grid.origin % kSpacing; knot < KnotGrid::kKnots; knot += kSpacing) {
      if (data.shares.head(knot + 1).sum() * data.count < 0.5) continue;
      if (data.shares.tail(KnotGrid::kKnots - knot).sum() * data.count < 0.5) continue;
      const double t = data.knots[knot];
      for (const double relative : {0.05, 0.2, 0.8}) {
        const double width = std::max(relative * (1 + std::abs(t)), narrowest_term(data, t));
        terms_.push_back({ShapeTerm::Kind::log_cosh, 0, t, width});
        if (std::abs(t) < 1.5) terms_.push_back({ShapeTerm::Kind::log_cauchy, 0, t, 2 * width});
      }
    }
    values_.resize(Eigen::NoChange, std::ssize(terms_));
    Column<double> value;
    Column<double> unused;
    for (Index k = 0; k < values_.cols(); ++k) {
      terms_[k].evaluate(data.knots, value, unused);
      values_.col(k) = value;
    }
  }

  struct Candidate {
    ShapeTerm term;
    double nats = 0;  ///< The log-likelihood that one Newton step would gain.
  };

  /// The term of this kind with the best score test (Rao, 1948), given the present terms.
  UNNORM_LAZY Candidate best(const DensityShape& shape, ShapeTerm::Kind kind) const {
    const ShapeLikelihood current(data_, shape);
    const Block<double> candidates = current.weighted(data_, values_);
    const Block<double> present = current.weighted(data_, current.jacobian);
    Eigen::MatrixXd covariances = Eigen::MatrixXd::Zero(present.cols(), candidates.cols());
    add_inner_products(present, candidates, covariances);
    GramPreconditioner<> inverse_covariance(present, 1e-7);
    const Mask all = Mask::Constant(present.cols(), true);
    const Eigen::VectorXd scores = current.jacobian.transpose() * current.residuals.matrix();

    Candidate candidate;
    for (Index k = 0; k < candidates.cols(); ++k) {
      if (terms_[k].kind != kind) continue;
      const Eigen::VectorXd explained = inverse_covariance(covariances.col(k), all);
      const double variance =
          1.000001 * candidates.col(k).squaredNorm() - explained.dot(covariances.col(k));
      const double score = values_.col(k).dot(current.residuals.matrix()) - explained.dot(scores);
      const double nats = data_.count * score * score / (2 * variance);
      if (nats > candidate.nats) candidate = {terms_[k], nats};
    }
    return candidate;
  }

 private:
  const Histogram& data_;
  std::vector<ShapeTerm> terms_;
  Block<double> values_;
};

/// A learned density.
struct LearnedDensity {
  KnotGrid grid{};
  DensityShape shape{};
  double loss = 0;        ///< The mean of −ln p.
  double negentropy = 0;  ///< How much lower that is than the best Gaussian's.
};

/// The log-likelihood that one more term must gain: about BIC's penalty, less for the first.
/// Long recordings are seldom independent samples, so there it must also gain a little per point.
inline double term_penalty(std::size_t terms_before, double count) {
  return terms_before == 0 ? 4 : std::max(2 + std::log(count), 2e-4 * count);
}

/// Adds the best term of either kind, if it gains more than its penalty.
UNNORM_LAZY bool add_term(const Histogram& data, const TermDictionary& dictionary,
                          LearnedDensity& fit) {
  constexpr std::size_t kMaxTerms = 8;
  if (fit.shape.terms.size() >= kMaxTerms) return false;
  const double penalty = term_penalty(fit.shape.terms.size(), data.count);
  LearnedDensity best{.loss = fit.loss - penalty / data.count};
  for (const ShapeTerm::Kind kind : {ShapeTerm::Kind::log_cosh, ShapeTerm::Kind::log_cauchy}) {
    const TermDictionary::Candidate candidate = dictionary.best(fit.shape, kind);
    if (candidate.nats < penalty / 2) continue;
    DensityShape shape = fit.shape;
    shape.terms.push_back(candidate.term);
    maximise_likelihood(data, shape, false);
    const double loss = maximise_likelihood(data, shape, true);
    if (loss < best.loss) best = {fit.grid, shape, loss};
  }
  if (best.shape.terms.empty()) return false;
  fit = best;
  return true;
}

/// The density of a histogram. `previous`, if not null, is that of nearly the same source.
UNNORM_LAZY LearnedDensity learn_density(const Histogram& data, const LearnedDensity* previous) {
  LearnedDensity fit{data.grid, gaussian_shape(data)};
  const double gaussian_loss = fit.loss = ShapeLikelihood(data, fit.shape).loss;
  if (previous != nullptr && !previous->shape.terms.empty()) {
    DensityShape shape = previous->shape.moved(previous->grid, data.grid);
    const double loss = maximise_likelihood(data, shape, true);
    if (loss < fit.loss) fit = {data.grid, shape, loss};
  }
  const TermDictionary dictionary(data);
  while (add_term(data, dictionary, fit)) continue;
  fit.negentropy = gaussian_loss - fit.loss;
  return fit;
}

}  // namespace unnorm::detail
