// The exact answers that other tests rely on, checked by brute force.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "support/catch.hpp"
#include "support/many_variables.hpp"
#include "support/quadrature.hpp"

namespace unnorm::test {
namespace {

/// Near the truth, but without its symmetries, which could hide parameters in the wrong order.
Eigen::VectorXd off_the_truth(const Oracle& oracle) {
  Random random(1, "off the truth");
  Eigen::VectorXd theta = oracle.truth;
  for (double& value : theta) value += 0.2 * (random.uniform() - 0.5);
  return theta;
}

/// Compares ln Z and its gradient with sums over points that stand for these volumes.
void check_against_sum(const Oracle& oracle, const Eigen::MatrixXd& points,
                       const Eigen::ArrayXd& volumes, double tolerance) {
  INFO(oracle.name);
  const Eigen::VectorXd theta = off_the_truth(oracle);
  const Eigen::VectorXd masses =
      volumes * log_density(oracle.model, theta, points, 1).array().max(-100).exp();
  const Eigen::VectorXd scores =
      weighted_log_density(oracle.model, theta, points, masses / masses.sum()).gradient;
  CHECK(std::abs(oracle.log_partition(theta) - std::log(masses.sum())) < tolerance);
  CHECK((oracle.mean_scores(theta) - scores).norm() < tolerance);
}

void check_against_sum(const Oracle& oracle, const Quadrature& rule, double tolerance = 1e-10) {
  const Eigen::ArrayXd volumes = Eigen::ArrayXd::Constant(rule.points.rows(), rule.volume);
  check_against_sum(oracle, rule.points, volumes, tolerance);
}

std::vector<Oracle> small_oracles() {
  return {ising_grid(3, 4, 0.44, 0.1), ising_chain(6), angle_chain(5), well_chain(4),
          potts_chain(4, 3),           dirichlet(5),   wishart(4),     mallows(6)};
}

TEST_CASE("Oracles of discrete models agree with sums over all states") {
  const Eigen::Vector2d spins(-1, 1);
  check_against_sum(ising_grid(3, 4, 0.44, 0.1), all_states(12, spins));
  check_against_sum(ising_grid(4, 2, -0.3), all_states(8, spins));
  check_against_sum(ising_chain(7), all_states(7, spins));
  check_against_sum(potts_chain(4, 3), all_states(4, Eigen::Vector3d(0, 1, 2)));

  Quadrature orders{Eigen::MatrixXd(120, 5)};
  Eigen::VectorXd order = Eigen::VectorXd::LinSpaced(5, 0, 4);
  for (Index row = 0; row < 120; ++row) {
    orders.points.row(row) = order;
    std::next_permutation(order.begin(), order.end());
  }
  check_against_sum(mallows(5), orders);
}

TEST_CASE("Oracles of continuous models agree with quadrature") {
  check_against_sum(angle_chain(3), midpoint_rule(3, -std::numbers::pi, std::numbers::pi, 24));
  check_against_sum(well_chain(3), midpoint_rule(3, -3, 3.5, 48), 1e-8);

  // The parts are in proportion to eᵘ, eᵛ and 1, and their product is the Jacobian.
  const Quadrature plane = midpoint_rule(2, -30, 15, 120);
  Eigen::ArrayXXd parts = Eigen::ArrayXXd::Ones(plane.points.rows(), 3);
  parts.leftCols(2) = plane.points.array().exp();
  parts.colwise() /= parts.rowwise().sum().eval();
  check_against_sum(dirichlet(3), parts, plane.volume * parts.rowwise().prod(), 1e-6);

  // X = L Lᵀ for L = [a 0; b c], with the Jacobian 4 a² c.
  const Quadrature cube = midpoint_rule(3, 0, 9, 36);
  const Eigen::ArrayXd a = cube.points.col(0);
  const Eigen::ArrayXd b = 2 * cube.points.col(1).array() - 9;
  const Eigen::ArrayXd c = cube.points.col(2);
  Eigen::MatrixXd matrices(a.size(), 3);
  matrices << a * a, a * b, b * b + c * c;
  check_against_sum(wishart(2), matrices, 2 * cube.volume * 4 * a * a * c, 1e-4);
}

TEST_CASE("An oracle's mean scores are the slopes of its ln Z, and the means over its draws") {
  constexpr Index kBatches = 32;
  for (const Oracle& oracle : small_oracles()) {
    INFO(oracle.name);
    const Eigen::VectorXd theta = off_the_truth(oracle);
    const Eigen::VectorXd exact = oracle.mean_scores(theta);
    const Eigen::MatrixXd x = oracle.draw(theta, kBatches * 1000, 0);
    Eigen::MatrixXd gaps(theta.size(), kBatches);
    for (Index k = 0; k < kBatches; ++k) {
      const Eigen::MatrixXd batch = x.middleRows(1000 * k, 1000);
      gaps.col(k) = mean_log_density(oracle.model, theta, batch).gradient - exact;
    }
    for (Index p = 0; p < theta.size(); ++p) {
      INFO("parameter " << p);
      const Eigen::VectorXd step = 1e-5 * Eigen::VectorXd::Unit(theta.size(), p);
      const double rise = oracle.log_partition(theta + step) - oracle.log_partition(theta - step);
      CHECK(rise / 2e-5 == Approx(exact[p]).margin(1e-7));
      CHECK(std::abs(gaps.row(p).sum()) < 3.5 * gaps.row(p).norm());
    }
  }
}

TEST_CASE("An oracle's maximum likelihood is a stationary point that beats the truth") {
  for (const Oracle& oracle : small_oracles()) {
    INFO(oracle.name);
    const Eigen::MatrixXd x = oracle.draw(oracle.truth, 1000, 0);
    const WithGradient best = oracle.log_likelihood(oracle.maximum_likelihood(x), x);
    const double gain = best.value - oracle.log_likelihood(oracle.truth, x).value;
    CHECK(best.gradient.norm() < 0.5);
    CHECK(gain > 0);
    CHECK(gain < 5 + oracle.truth.size());
  }
}

TEST_CASE("The two phases of the cold grid have weights near 0.75 and 0.25") {
  const Oracle oracle = two_phase_grid();
  const Eigen::ArrayXd sums = oracle.draw(oracle.truth, 4000, 0).rowwise().sum();
  CHECK((sums > 0).count() / 4000.0 == Approx(0.75).margin(0.025));
}

}  // namespace
}  // namespace unnorm::test
