// What models offer the sampler: the terms of one variable, and the gradient by x.

#include <vector>

#include "support/draws.hpp"
#include "unnorm/autodiff.hpp"
#include "unnorm/models.hpp"

namespace unnorm::test {
namespace {

Eigen::VectorXd some_parameters(Index count) {
  Eigen::VectorXd theta(count);
  Random(1).fill_uniform(theta);
  return theta;
}

/// Sums within sums, shared nodes, factors, quotients, an unused variable, and a term of several.
AutodiffModel<double> tangled_formula() {
  return autodiff_model(12, 3, [](const VarVector& theta, const VarVector& x) {
    const Var shared = x[0] + x[1] - theta[0];
    Var total = shared - (x[2] - (x[3] - x[2] * x[2])) * theta[1] + sin(shared) * cos(shared);
    total -= x[4] * (x[5] + theta[2] * x[4] - x[6]) / (2 + square(x[7]));
    total += exp(theta[0]) * log(exp(x[8]) + exp(theta[1] * x[9])) - cos(x[10] - theta[2]);
    return -(total / 3);
  });
}

TEST_CASE("the terms of one variable change as ln φ does") {
  Eigen::MatrixXd X(300, 12);
  Random(2).fill_normal(X);
  const AnyModel<double> formula = tangled_formula();
  REQUIRE(formula.sweep_cost() < 4);
  conformance::check_model(formula, some_parameters(3), X);
  for (const Oracle& oracle : {angle_chain(6), well_chain(8), potts_chain(5, 11)}) {
    REQUIRE(detail::has_conditionals(oracle.model));
    conformance::check_model(oracle.model, some_parameters(oracle.truth.size()),
                             oracle.draw(oracle.truth, 300, 1));
  }
  const Oracle chain = potts_chain(4, 19);
  const PottsModel<float> all_pairs(4, 19);
  conformance::check_model<float>(all_pairs, some_parameters(all_pairs.parameter_count()),
                                  chain.draw(chain.truth, 300, 1));
}

TEST_CASE("a sweep of a formula costs a few evaluations, however many variables it has") {
  const Index d = GENERATE(20, 200);
  // Each product of a chain is visited from its two ends, and each of xᵀAx as a row and a column.
  CHECK(angle_chain(d).model.sweep_cost() <= 2);
  const auto quadratic = autodiff_model(d, 1, [=](const VarVector& theta, const VarVector& x) {
    Var total = 0;
    for (Index i = 0; i < d; ++i) {
      Var row = 0;
      for (Index j = 0; j < d; ++j) row += static_cast<double>(2 + i * d + j) * x[j];
      total += x[i] * row;
    }
    return theta[0] * total;
  });
  CHECK(quadratic.sweep_cost() <= 3);
}

TEST_CASE("the gradient by x agrees with differences") {
  const GaussianModel<double> gaussian(12, {.origin = some_parameters(12)});
  for (const AnyModel<double>& model : std::vector<AnyModel<double>>{tangled_formula(), gaussian}) {
    REQUIRE(model.has_input_gradient());
    const Eigen::VectorXd theta = some_parameters(model.parameter_count());
    Block<double> x(kBlockRows, 12), by_x(kBlockRows, 12);
    Random(3).fill_normal(x);
    AnyModel<double>::Workspace workspace;
    Column<double> values;
    model.input_gradient(theta, x, values, by_x, workspace);
    CHECK((values.matrix() - log_density(model, theta, x)).cwiseAbs().maxCoeff() < 1e-12);
    for (Index j = 0; j < 12; ++j) {
      Block<double> up = x, down = x;
      up.col(j).array() += 1e-5;
      down.col(j).array() -= 1e-5;
      const Eigen::VectorXd slopes =
          (log_density(model, theta, up) - log_density(model, theta, down)) / 2e-5;
      CHECK((slopes - by_x.col(j)).cwiseAbs().maxCoeff() < 1e-7);
    }
  }
}

TEST_CASE("a Potts model reads its parameters as documented") {
  const PottsModel<double> model(3, 2, {{2, 0}});
  const Eigen::VectorXd theta = Eigen::VectorXd::LinSpaced(10, 0, 9);
  CHECK(model.fields(theta)(2, 1) == 5);
  CHECK(model.couplings(theta, 0, 2)(1, 0) == 8);
  CHECK(model.couplings(theta, 2, 0)(1, 0) == 7);
  CHECK(model.couplings(theta, 0, 1).isZero(0));
  CHECK(model.parameter_name(8) == "J(0, 2; 1, 0)");
  CHECK(log_density(model, theta, Eigen::RowVector3d(1, 1, 0))[0] == 1 + 3 + 4 + 8);
  CHECK(log_density(model, theta, Eigen::RowVector3d(1, 2, 0))[0] == -kInfinity<>);
  CHECK(model.pair_scores(theta)(0, 2) ==
        Approx(0).margin(1e-12));  // a table that is a sum of fields
  CHECK_THROWS_WITH(PottsModel<double>(3, 1), ContainsText("states is 1"));
}

}  // namespace
}  // namespace unnorm::test
