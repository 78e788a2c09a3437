#include "support/conformance.hpp"
#include "unnorm/noise.hpp"

namespace unnorm::test::noise_conformance {

TEMPLATE_TEST_CASE("Continuous noise conforms", "", float, double) {
  using Eigen::Vector2d;
  const GaussianNoise<TestType> tilted(Vector2d(1, -2), Eigen::Matrix2d{{2, 1}, {1, 1}});
  const GaussianNoise<TestType> round(Vector2d(-3, 2), Eigen::Matrix2d::Identity());
  const Quadrature plane = midpoint_rule(2, -10, 10, 100);
  check_noise_conforms(tilted, plane);
  check_noise_conforms(GaussianMixtureNoise<TestType>(Vector2d(1, 3), {tilted, round}), plane);
  check_noise_conforms(UniformNoise<TestType>(Vector2d(-1, 0), Vector2d(3, 2)),
                       midpoint_rule(2, -4, 4, 80));
  check_noise_conforms(ExponentialNoise<TestType>(Vector2d(1, 1.5)), midpoint_rule(2, -1, 15, 320));
  check_noise_conforms(SphereNoise<TestType>(3, 2), sphere_rule(2, 100));
}

TEMPLATE_TEST_CASE("Discrete noise conforms", "", float, double) {
  const Quadrature lattice = all_states(2, Eigen::VectorXd::LinSpaced(8, -2, 5));
  check_noise_conforms(BinaryNoise<TestType>(Eigen::Vector2d(0.2, 0.9), -1, 1), lattice, 1e-6);
  const ProductSet set({Domain::of({-2, 0, 3}), Domain::integers(1, 4)});
  check_noise_conforms(CategoricalNoise<TestType>(set), lattice, 1e-6);
  check_noise_conforms(
      CategoricalNoise<TestType>(set, {Eigen::Vector3d(1, 5, 2), Eigen::Vector4d(4, 1, 1, 9)}),
      lattice, 1e-6);
  check_noise_conforms(PermutationNoise<TestType>(4, 1),
                       all_states(4, Eigen::VectorXd::LinSpaced(5, 0, 4)), 1e-6);
}

}  // namespace unnorm::test::noise_conformance
