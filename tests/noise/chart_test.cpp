#include "unnorm/noise/chart.hpp"

#include "support/catch.hpp"

namespace unnorm::test::charts {

using detail::Chart;

const std::vector<Support> kCharted = {Sphere(3, 2), Simplex(2), Simplex(5), PositiveDefinite(1),
                                       PositiveDefinite(4)};

Block<double> normal_block(Index columns, std::uint64_t seed = 0) {
  Block<double> block(kBlockRows, columns);
  Random(seed).fill_normal(block);
  return block;
}

/// ln ∫ φ(x) dx over the support, by the trapezoid rule on a cube in u.
template <class LogDensity>
double log_integral(const Support& support, double lower, double upper, LogDensity log_phi) {
  constexpr Index kSteps = 32;
  const Chart chart(support);
  const double step = (upper - lower) / kSteps;
  Block<double> u(kBlockRows, chart.dimension());
  Block<double> x;
  Column<double> log_volume;
  double sum = 0;
  for (Index first = 0; first < std::lround(std::pow(kSteps, u.cols())); first += kBlockRows) {
    for (Index i = 0; i < kBlockRows; ++i) {
      for (Index j = 0, rest = first + i; j < u.cols(); ++j, rest /= kSteps) {
        u(i, j) = lower + step * (0.5 + static_cast<double>(rest % kSteps));
      }
    }
    chart.to_support(u, x, log_volume);
    for (Index i = 0; i < kBlockRows; ++i) sum += std::exp(log_phi(x.row(i)) + log_volume[i]);
  }
  return std::log(sum * std::pow(step, u.cols()));
}

TEST_CASE("charts give the normalisers that are known", "[chart]") {
  constexpr double kPi = std::numbers::pi;
  const auto dirichlet = [](const auto& x) { return std::log(x[0] * x[1] * x[1] * x[3]); };
  CHECK(log_integral(Simplex(4), -10, 10, dirichlet) == Approx(std::log(2.0 / 5040)).margin(1e-3));
  // With 5 degrees of freedom, Z = 2⁵ Γ₂(5/2) = 24 π.
  const auto wishart = [](const auto& x) {
    return std::log(std::abs(x[0] * x[2] - x[1] * x[1])) - (x[0] + x[2]) / 2;
  };
  CHECK(log_integral(PositiveDefinite(2), -4, 4, wishart) ==
        Approx(std::log(24 * kPi)).margin(1e-3));
  CHECK(log_integral(Sphere(3, 2), -5, 5, [](const auto& x) { return x[0] / 2; }) ==
        Approx(std::log(16 * kPi * std::sinh(1.0))).margin(1e-3));
}

TEST_CASE("charts pull gradients back as finite differences do", "[chart]") {
  for (const Support& support : kCharted) {
    INFO(support);
    const Chart chart(support);
    const Block<double> u = normal_block(chart.dimension());
    Block<double> x;
    Block<double> by_u;
    Column<double> log_volume;
    chart.to_support(u, x, log_volume);
    const Block<double> by_x = normal_block(x.cols(), 1);
    chart.pull_back(u, x, by_x, by_u);
    const auto moved = [&](Index j, double step) -> Column<double> {
      Block<double> other = u;
      other.col(j).array() += step;
      chart.to_support(other, x, log_volume);
      return log_volume + (x.array() * by_x.array()).rowwise().sum();
    };
    for (Index j = 0; j < u.cols(); ++j) {
      CHECK(((moved(j, 1e-6) - moved(j, -1e-6)) / 2e-6 - by_u.col(j).array()).matrix().norm() <
            1e-4);
    }
  }
}

TEMPLATE_TEST_CASE("charts map onto their supports and back", "[chart]", float, double) {
  Random random(0);
  for (const Support& support : kCharted) {
    INFO(support);
    REQUIRE(Chart::exists(support));
    const Chart chart(support);
    const Block<TestType> u = (0.5 * normal_block(chart.dimension())).cast<TestType>();
    Block<TestType> x;
    Block<TestType> again;
    Column<TestType> log_volume;
    chart.to_support(u, x, log_volume);
    detail::mask_outside(support, x, log_volume);
    CHECK(log_volume.allFinite());
    chart.to_support<TestType>(chart.from_support(x, random).template cast<TestType>(), again,
                               log_volume);
    CHECK(again.isApprox(x));
    chart.pull_back(u, x, x, again);
    CHECK(again.allFinite());
  }
  CHECK_FALSE(Chart::exists(Permutations(3)));
  CHECK_FALSE(Chart::exists({}));
}

TEST_CASE("charts keep tiny parts, and are finite on the boundary", "[chart]") {
  Random random(0);
  const Chart simplex(Simplex(3));
  CHECK(simplex.from_support(Eigen::RowVector3d::Constant(1.0 / 3), random).norm() < 1e-14);
  const Block<double> tiny = Eigen::RowVector3d(1e-80, 1, 1e-40).replicate(kBlockRows, 1);
  Block<double> x;
  Column<double> log_volume;
  simplex.to_support<double>(simplex.from_support(tiny, random), x, log_volume);
  CHECK((x.array() / tiny.array()).isApproxToConstant(1));
  CHECK(simplex.from_support(Eigen::Matrix3d::Identity(), random).allFinite());
  const Eigen::Matrix3d singular{{1, 1, 1}, {0, 0, 1}, {0, 0, 0}};
  CHECK(Chart(PositiveDefinite(2)).from_support(singular, random).allFinite());
  const Eigen::MatrixXd poles = Eigen::RowVector3d(0, 0, 2).replicate(2000, 1);
  CHECK(Chart(Sphere(3, 2)).from_support(poles, random).squaredNorm() / 2000 ==
        Approx(3).margin(0.2));
}

}  // namespace unnorm::test::charts
