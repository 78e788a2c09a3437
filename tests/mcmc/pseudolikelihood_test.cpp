// Pseudo-likelihood, its error bars, and the path of penalties.

#include "unnorm/pseudolikelihood.hpp"
#include "unnorm/sample.hpp"

#include <cmath>
#include <sstream>

#include "support/draws.hpp"
#include "unnorm/autodiff.hpp"
#include "unnorm/models.hpp"

namespace unnorm::test {
namespace {

/// A Gaussian chain with unit variances, whose neighbours have this correlation.
Eigen::MatrixXd autoregression(Index rows, Index columns, double correlation, Random& random) {
  Eigen::MatrixXd X(rows, columns);
  random.fill_normal(X);
  for (Index j = 1; j < columns; ++j) {
    X.col(j) = correlation * X.col(j - 1) + std::sqrt(1 - correlation * correlation) * X.col(j);
  }
  return X;
}

TEST_CASE("the loss of spins is the sum of their logistic regressions, at its minimum") {
  const Oracle grid = ising_grid(2, 3, 0.4, 0.1);
  const Eigen::MatrixXd X = grid.draw(grid.truth, 300, 1);
  Eigen::VectorXd weights(300);
  Random(1).fill_uniform(weights);
  const IsingModel<double> model(6);
  const auto loss = [&](const Eigen::VectorXd& theta) {
    Eigen::MatrixXd fields = X.lazyProduct(model.couplings(theta));
    fields.rowwise() += model.fields(theta).transpose();
    const Eigen::VectorXd of_rows =
        (1 + (-2 * X.array() * fields.array()).exp()).log().rowwise().sum();
    return of_rows.dot(weights) / weights.sum();
  };
  const auto fit = fit_pseudolikelihood(model, X, {.weights = weights});
  CHECK(fit.summary.converged());
  CHECK(fit.summary.loss == Approx(loss(fit.parameters)).epsilon(1e-12));
  for (Index k = 0; k < 21; ++k) {
    const Eigen::VectorXd step = 1e-5 * Eigen::VectorXd::Unit(21, k);
    CHECK(std::abs(loss(fit.parameters + step) - loss(fit.parameters - step)) / 2e-5 < 1e-4);
  }
  const auto slow = fit_pseudolikelihood(by_hand(model), X, {.weights = weights});
  CHECK((slow.parameters - fit.parameters).norm() < 1e-3);
  const auto single = fit_pseudolikelihood(IsingModel<float>(6), X, {.weights = weights});
  CHECK((single.parameters - fit.parameters).norm() < 1e-2);
}

TEST_CASE("for a full Gaussian, pseudo-likelihood is maximum likelihood, however thin it is") {
  Random random(1);
  const double correlation = GENERATE(0.5, 0.9999);
  const Eigen::MatrixXd X = autoregression(2000, 3, correlation, random).array() + 5;
  const GaussianModel<double> model(3);
  const auto fit = fit_pseudolikelihood(model, X, {.start = Eigen::VectorXd::Zero(9)});
  const Eigen::ArrayXd gaps =
      (fit.parameters - model.start(X)).array() / infer(fit, X).standard_errors.array();
  // A full turn leaves only the error of quadrature, and a window some of that of sampling.
  CHECK(gaps.abs().maxCoeff() < (correlation < 0.9 ? 0.5 : 2.5));
}

TEST_CASE("pseudo-likelihood is within its error bars on every kind of support") {
  for (const Oracle& oracle : {ising_grid(3, 4, 0.4), angle_chain(5), well_chain(4), dirichlet(5),
                               wishart(2), mallows(6)}) {
    INFO(oracle.name);
    const Eigen::MatrixXd X = oracle.draw(oracle.truth, 2000, 1);
    const auto fit = fit_pseudolikelihood(oracle.model, X);
    CHECK(fit.summary.converged());
    CHECK((fit_pseudolikelihood(oracle.model, X, {.threads = 3}).parameters == fit.parameters));
    const Eigen::ArrayXd errors = infer(fit, X).standard_errors;
    CHECK(((fit.parameters - oracle.truth).array() / errors).abs().maxCoeff() < 4);
    CHECK(errors.maxCoeff() < 0.3);
  }
}

TEST_CASE("pseudo-likelihood fits counts, and says when there is no optimum") {
  const auto geometric =
      autodiff_model(1, 1, [](const auto& theta, const auto& x) { return -theta[0] * x[0]; });
  Random random(1);
  Eigen::VectorXd X(4000);
  for (double& x : X) x = std::floor(random.exponential() / 0.5);
  const auto fit = fit_pseudolikelihood(geometric, X);
  CHECK(fit.parameters[0] == Approx(0.5).margin(4 * infer(fit, X).standard_errors[0]));

  const Oracle angles = angle_chain(3);
  const AnyModel<double> on_the_line = conformance::Bare<double>{angles.model, {}};
  CHECK(cause_of_failure([&] {
          fit_pseudolikelihood(on_the_line, angles.draw(angles.truth, 500, 1));
        }) == Cause::not_integrable);
  const Oracle chain = ising_chain(8);
  Eigen::MatrixXd spins = chain.draw(chain.truth, 500, 1);
  spins.col(3) = spins.col(2);
  CHECK_FALSE(fit_pseudolikelihood(chain.model, spins).summary.unbounded.empty());
}

TEST_CASE("one image gives a shared coupling with the right error", "[slow]") {
  // On a chain without a field the bonds are independent, so an exact image is easily drawn.
  constexpr Index kSites = 400;
  const auto model = autodiff_model(kSites, 1, [](const auto& theta, const auto& x) {
                       return theta[0] * dot(x.head(kSites - 1), x.tail(kSites - 1));
                     }).with_names({"coupling"});
  const Oracle chain = ising_chain(kSites, 0.5);
  constexpr int kImages = 60;
  double squares = 0;
  for (int seed = 0; seed < kImages; ++seed) {
    const Eigen::MatrixXd image = chain.draw(chain.truth, 1, seed);
    const auto fit = fit_pseudolikelihood(model, image);
    const Inference inference = infer(fit, image);
    squares += std::pow((fit.parameters[0] - 0.5) / inference.standard_errors[0], 2);
    CHECK(inference.names[0] == "coupling");
  }
  // Errors that ignored the dependence of neighbours would give about 2.
  CHECK(squares / kImages == Approx(1).margin(3 * std::sqrt(2.0 / kImages)));
}

TEST_CASE("the errors of chosen parameters are those of the whole sandwich", "[slow]") {
  const Oracle chain = ising_chain(36);
  const Eigen::MatrixXd X = chain.draw(chain.truth, 1500, 1);
  const IsingModel<double> model(36);  // with 666 parameters, beyond which they take another route
  const std::vector<Index> chosen{36, 5, 600};
  const auto compare = [&](const auto& fit) {
    const Inference all = infer(fit, X);
    const Inference few = infer(fit, X, {.parameters = chosen});
    for (Index a = 0; a < 3; ++a) {
      CHECK(few.estimates[a] == all.estimates[chosen[a]]);
      for (Index b = 0; b < 3; ++b) {
        CHECK(few.covariance(a, b) ==
              Approx(all.covariance(chosen[a], chosen[b])).margin(1e-2 * few.covariance(0, 0)));
      }
    }
    std::ostringstream table;
    table << few;
    CHECK_THAT(table.str(), ContainsText("\nJ(0, 1) ") && ContainsText("\nh(5) "));
    CHECK_THROWS_WITH(infer(fit, X, {.parameters = {667}}), ContainsText("options.parameters"));
  };
  compare(fit_pseudolikelihood(model, X));
  compare(fit_nce(model, X, {.noise_ratio = 4}));
}

TEST_CASE("a Potts model of all pairs finds the contacts") {
  const Oracle chain = potts_chain(8, 15);
  const Eigen::MatrixXd X = chain.draw(chain.truth, 1000, 1);
  const PottsModel<double> model(8, 15);
  const auto fit = fit_pseudolikelihood(model, X);
  CHECK(fit.options.l2 == Approx(2e-3));
  Eigen::MatrixXd scores = model.pair_scores(fit.parameters);
  const double weakest = scores.diagonal(1).minCoeff();
  scores.diagonal(1).setZero();
  scores.diagonal(-1).setZero();
  CHECK(weakest > scores.maxCoeff());
  CHECK_THROWS_WITH(infer(fit, X), ContainsText("options.parameters"));
  const Inference one = infer(fit, X, {.parameters = {8 * 15 + 16}});
  CHECK(one.names[0] == "J(0, 1; 1, 1)");
  CHECK(one.intervals()(0, 0) > 0);
}

TEST_CASE("constant sites of a Potts model are no contact") {
  const Oracle chain = potts_chain(6, 9, 1);
  Eigen::MatrixXd X = chain.draw(chain.truth, 500, 1);
  X.col(0).setConstant(2);
  X.col(5).setConstant(7);
  const PottsModel<double> model(6, 9);
  const Eigen::MatrixXd scores = model.pair_scores(fit_pseudolikelihood(model, X).parameters);
  CHECK(scores(0, 5) < scores(2, 3) / 2);
}

TEST_CASE("a conditional that disagrees with ln φ is refused") {
  struct Halved : IsingModel<double> {
    using IsingModel::IsingModel;
    void conditional(const Eigen::VectorXd& theta, const Block<double>& x, Index j,
                     const Block<double>& values, Block<double>& out, Workspace& workspace) const {
      IsingModel::conditional(theta / 2, x, j, values, out, workspace);
    }
  };
  const Oracle chain = ising_chain(10);
  const Halved model(10, grid_edges(1, 10));
  CHECK_THROWS_WITH(fit_pseudolikelihood(model, chain.draw(chain.truth, 300, 1)),
                    ContainsText("conditional"));
  CHECK_THROWS_WITH(sample(model, chain.truth, 10), ContainsText("conditional"));
}

TEST_CASE("the path of penalties finds the graph") {
  const auto wrong_edges = [](const Eigen::MatrixXd& matrix) {
    Index wrong = 0;
    for (Index j = 0; j < matrix.cols(); ++j) {
      for (Index i = 0; i < j; ++i) wrong += (matrix(i, j) != 0) != (j == i + 1) ? 1 : 0;
    }
    return wrong;
  };
  const Oracle chain = ising_grid(1, 12, 0.4, -0.4);
  const Eigen::MatrixXd X = chain.draw(chain.truth, 1500, 1);
  const IsingModel<double> spins(12);
  const auto path = fit_penalty_path(spins, X);
  CHECK(wrong_edges(spins.couplings(path.fit.parameters)) == 0);
  CHECK(path.parameters.col(0).tail(66).isZero(0));
  Eigen::VectorXd of_couplings = Eigen::VectorXd::Zero(spins.parameter_count());
  of_couplings.tail(66).setOnes();
  const auto direct = fit_pseudolikelihood(
      spins, X, {.l1 = path.penalties[path.best], .penalty_factors = of_couplings});
  CHECK((direct.parameters - path.parameters.col(path.best)).norm() < 0.01);
  CHECK(infer(path.fit, X).held.size() == 55);
  CHECK_THROWS_WITH(fit_penalty_path(spins, X.topRows(9)), ContainsText("at least 10"));

  Random random(1);
  const GaussianModel<double> gaussian(6);
  const auto continuous = fit_penalty_path(gaussian, autoregression(1000, 6, 0.5, random));
  CHECK(wrong_edges(gaussian.precision(continuous.fit.parameters)) == 0);
}

TEST_CASE("A penalty path keeps the prior on fields, which it spares from L1") {
  Random random(1);
  Eigen::MatrixXd X(300, 3);
  for (double& state : X.reshaped()) state = static_cast<double>(random.below(2));
  // State 2 never occurs, so its fields are finite only through the prior, and its couplings
  // are still interactions.
  const PottsModel<double> model(3, 3);
  const auto path = fit_penalty_path(model, X);
  NceOptions alone{.start = Eigen::VectorXd::Zero(model.parameter_count())};
  for (Index i = 9; i < model.parameter_count(); ++i) alone.frozen.push_back(i);
  const Eigen::VectorXd fields = fit_pseudolikelihood(model, X, alone).parameters;
  CHECK((path.parameters.col(0) - fields).norm() < 0.1);
}

}  // namespace
}  // namespace unnorm::test
