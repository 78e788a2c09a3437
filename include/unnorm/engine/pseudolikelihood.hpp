// Pseudo-likelihood (Besag, 1975) as a Problem: ranking NCE whose negatives differ from the row in
// one variable. It is a method of its own, and the start of plain NCE in many variables.
#pragma once

#include <memory>
#include <variant>

#include "unnorm/engine/charted_model.hpp"
#include "unnorm/engine/site_sampler.hpp"
#include "unnorm/engine/solve.hpp"
#include "unnorm/engine/swap_sampler.hpp"

namespace unnorm::detail {

/// Pseudo-likelihood counts the term of a pair of variables once for each of them.
inline constexpr double kPairCount = 2;

/// X must outlive it.
template <Real Scalar>
class Pseudolikelihood {
 public:
  /// For a guarded model. Of the options it reads `weights`, `seed` and `threads`.
  Pseudolikelihood(const Check& check, const AnyModel<Scalar>& model, const DataView& X,
                   const NceOptions& options, Index window)
      : charted_(charted_rows(model.support(), X, options.seed)),
        rows_(charted_.size() > 0 ? DataView(charted_) : X),
        model_(in_free_coordinates(model)),
        sampler_(sampler_for(check, options, window)),
        problem_{check,
                 model_,
                 *sampler_,
                 is_local() ? Loss<Scalar>(ranking<Scalar>) : pairwise_logistic<Scalar>,
                 false,
                 /*covariates: only the conditionals need to integrate*/ model_.dimension()} {}
  Pseudolikelihood(const Pseudolikelihood&) = delete;

  const Problem<Scalar>& problem() const { return problem_; }
  /// X, in the coordinates of the problem's model.
  const DataView& rows() const { return rows_; }

  /// The diagnosed optimum.
  Solution<Scalar> solve(const NceOptions& options) const {
    Solution<Scalar> found = detail::solve(problem_, rows_, options);
    check_conditionals(problem_.check, model_, found.minimum.x,
                       found.contrast.data().points[0].template cast<double>());
    if (found.minimum.summary.finished()) check_tails(found);
    return found;
  }

 private:
  static Eigen::MatrixXd charted_rows(const Support& support, const DataView& X,
                                      std::uint64_t seed) {
    Random random(seed, "chart");
    return Chart::exists(support) ? Chart(support).from_support(X, random) : Eigen::MatrixXd();
  }

  bool is_local() const { return !std::holds_alternative<Permutations>(model_.support()); }

  std::unique_ptr<Sampler<Scalar>> sampler_for(const Check& check, const NceOptions& options,
                                               Index window) const {
    const Support support = model_.support();
    if (const auto* set = std::get_if<Permutations>(&support)) {
      return std::make_unique<SwapSampler<Scalar>>(check, *set, options.threads);
    }
    Random random(options.seed, "marginals");
    const Index wanted = is_finite_set(support) ? kBlockRows : kPilotRows;
    return std::make_unique<SiteSampler<Scalar>>(
        rows_.gather<double>(resample(options.weights, rows_.rows(), wanted, random)),
        domains_of(support), window, model_.parameter_count(), options.threads);
  }

  /// If a conditional integrates, then r φ dies away with the distance r from each row.
  void check_tails(const Solution<Scalar>& found) const {
    constexpr double kFarthest = std::same_as<Scalar, float> ? 2e4 : 2e9;  // as in TailExplorer
    const Block<Scalar> rows = typical_points(found.contrast.data()).template cast<Scalar>();
    const Vector<Scalar> theta = found.parameters().template cast<Scalar>();
    Random random(0, "tails");
    Conditionals<Scalar> conditionals;
    Block<Scalar> values(kBlockRows, 2);
    Block<Scalar> heights;
    for (Index j = -1; const Domain& domain : domains_of(model_.support())) {
      ++j;
      if (is_finite(domain.upper - domain.lower)) continue;
      const double range = rows.col(j).maxCoeff() - rows.col(j).minCoeff();
      const double reach = kFarthest * (range > 0 ? range : 1 + std::abs(rows(0, j)));
      for (Index i = 0; i < kBlockRows; ++i) {
        const bool up = is_finite(domain.lower) || (!is_finite(domain.upper) && i % 2 == 0);
        const double way = (up ? reach : -reach) * (1 + random.uniform());
        values(i, 0) = rows(i, j);
        values(i, 1) = static_cast<Scalar>(rows(i, j) + (domain.discrete ? std::round(way) : way));
      }
      conditionals.evaluate(model_, theta, rows, j, values, heights);
      if (!((heights.col(1) - heights.col(0)).maxCoeff() > -std::log(kFarthest))) continue;
      problem_.check.fail(Cause::not_integrable, "the fitted φ does not integrate over variable ",
                          j, " in ", domain.name(),
                          "; declare the set that the model lives on with ",
                          "with_support, or make φ decay by another term or by bounds on θ");
    }
  }

  SerialEigen serial_;
  Eigen::MatrixXd charted_;
  DataView rows_;
  AnyModel<Scalar> model_;
  std::unique_ptr<Sampler<Scalar>> sampler_;
  Problem<Scalar> problem_;
};

}  // namespace unnorm::detail
