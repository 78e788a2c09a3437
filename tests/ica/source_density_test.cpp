#include "unnorm/ica/source_density.hpp"

#include "support/catch.hpp"
#include "support/conformance.hpp"
#include "support/sources.hpp"
#include "unnorm/ica/marginals.hpp"
#include "unnorm/ica/product_model.hpp"
#include "unnorm/ica/stratified_noise.hpp"

namespace unnorm::test::source_density {

detail::Marginals marginals_of(const std::vector<SourceFamily>& families, Index rows) {
  Random random(3);
  detail::Marginals marginals;
  const auto sources = detail::copy_points<float>(draw_sources(families, rows, random), 1);
  marginals.fit(sources, IcaDensity::learned, 1);
  return marginals;
}

/// ∫ p from −40 to `upper`, by the midpoint rule.
double probability_below(const SourceDensity& density, double upper) {
  constexpr int kCells = 20000;
  const double width = (upper + 40) / kCells;
  double sum = 0;
  for (int k = 0; k < kCells; ++k) sum += std::exp(density.log_density(-40 + (k + 0.5) * width));
  return sum * width;
}

TEST_CASE("learned source densities are close to the true ones", "[ica]") {
  const auto marginals = marginals_of({kLaplace, kUniform, kSourceFamilies[5], kGaussian}, 20000);
  for (const double s : {-0.8, 0.0, 0.5, 1.5}) {
    const auto at = [&](int i) { return marginals.densities[i].log_density(s); };
    CHECK(at(0) == Approx(-std::numbers::sqrt2 * std::abs(s) - std::numbers::ln2 / 2).margin(0.06));
    CHECK(at(2) == Approx(-s - 1).margin(0.06));
    CHECK(at(3) == Approx(-(s * s + std::log(2 * std::numbers::pi)) / 2).margin(0.06));
  }
  // Hard edges are rounded, and ripple a little, so the uniform is judged by its KL divergence.
  double divergence = -std::log(12.0) / 2;
  for (int k = 0; k < 1000; ++k) {
    divergence -=
        marginals.densities[1].log_density(std::numbers::sqrt3 * (k - 499.5) / 500) / 1000;
  }
  CHECK(divergence < 0.03);  // A Gaussian's is 0.18.
  CHECK(marginals.densities[1].log_density(2) < -10);
  // The negentropy of a Laplace density is ½ ln(π / e).
  CHECK(marginals.learned[0].negentropy == Approx(0.0724).margin(0.012));
  CHECK(marginals.near_gaussian(20000) == std::vector{false, false, false, true});
}

TEST_CASE("source densities integrate to 1, and their quantiles invert that", "[ica]") {
  const auto marginals = marginals_of({kSourceFamilies[2], kSourceFamilies[7]}, 2000);
  for (const SourceDensity& fitted : marginals.densities) {
    const SourceDensity density = detail::transformed(fitted, -0.5, 1);
    CHECK(density.log_density(0.6) == Approx(fitted.log_density(0.8) + std::numbers::ln2));
    CHECK(probability_below(density, 40) == Approx(1).margin(1e-4));
    const std::vector<float> quantiles = detail::quantiles(density, 1000);
    for (const int n : {0, 17, 500, 998}) {
      CHECK(probability_below(density, quantiles[n]) == Approx((n + 0.5) / 1000).margin(1e-4));
    }
  }
}

TEST_CASE("stratified noise fills the grid of every pair of sources", "[ica]") {
  const auto marginals = marginals_of({kLaplace, kUniform, kGaussian}, 1000);
  const Index side = detail::array_side(400, 3);
  REQUIRE(side == 23);
  detail::PointSet<float> noise(side * side);
  detail::draw_stratified(marginals.densities, side, 5, 1, noise);
  Eigen::MatrixXi strata(noise.count, 3);
  for (Index j = 0; j < 3; ++j) {
    const std::vector<float> sorted = detail::quantiles(marginals.densities[j], noise.count);
    for (Index n = 0; n < noise.count; ++n) {
      const float value = noise.points[n / kBlockRows](n % kBlockRows, j);
      strata(n, j) = static_cast<int>(
          (std::lower_bound(sorted.begin(), sorted.end(), value) - sorted.begin()) / side);
    }
  }
  for (Index j = 0; j < 3; ++j) {
    Eigen::MatrixXi counts = Eigen::MatrixXi::Zero(side, side);
    for (Index n = 0; n < noise.count; ++n) ++counts(strata(n, j), strata(n, (j + 1) % 3));
    CHECK(counts.isOnes());
  }
}

TEST_CASE("the product model conforms", "[ica]") {
  Random random(2);
  const auto marginals = marginals_of({kLaplace, kSourceFamilies[6]}, 1000);
  const Eigen::MatrixXd X = normal_matrix(40, 2, random);
  check_model_conforms(detail::ProductModel<double>(marginals.densities),
                       0.5 * normal_matrix(6, 1, random), X);
}

}  // namespace unnorm::test::source_density
