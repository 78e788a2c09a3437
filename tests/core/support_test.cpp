#include "unnorm/core/support.hpp"

#include "support/catch.hpp"

namespace unnorm::test::supports {

TEST_CASE("a domain knows its members", "[support]") {
  CHECK(Domain::reals(0, 1).contains(1.0));
  CHECK_FALSE(Domain::reals(0).contains(-1e-300));
  CHECK(Domain::integers(0).contains(1e9));
  CHECK_FALSE(Domain::integers(0).contains(2.5));
  CHECK(Domain::integers(0.5, 3.5).size() == 3);
  const Domain listed = Domain::of({1, 0.1, -1, 1});
  CHECK(listed.values == std::vector{-1.0, 0.1, 1.0});
  CHECK(listed.contains(0.1F));
  CHECK_FALSE(listed.contains(0.0));
  CHECK_FALSE(listed.contains(std::nan("")));
}

TEST_CASE("a domain knows its subsets", "[support]") {
  CHECK(Domain::reals().includes(Domain::reals(0)));
  CHECK_FALSE(Domain::reals(0).includes(Domain::reals()));
  CHECK(Domain::integers(0).includes(Domain::of({0, 7})));
  CHECK(Domain::of({0, 1, 2}).includes(Domain::integers(0, 1)));
  CHECK_FALSE(Domain::of({-1, 1}).includes(Domain::integers(-1, 1)));
  CHECK_FALSE(Domain::integers().includes(Domain::reals(0, 1)));
}

TEST_CASE("supports are described in the notation of sets", "[support]") {
  const Domain spin = Domain::of({-1, 1});
  CHECK(describe(ProductSet({Domain::reals(0), spin, spin})) == "[0, ∞) × {-1, 1}^2");
  CHECK(describe(ProductSet(1, Domain::integers(0))) == "integers in [0, ∞)");
  CHECK(describe(Box(Eigen::Vector2d(0, 0), Eigen::Vector2d(1, 1))) == "[0, 1]^2");
}

bool holds(const Support& support, const std::vector<double>& point) {
  Block<double> x(kBlockRows, std::ssize(point));
  for (Index j = 0; j < x.cols(); ++j) x.col(j).setConstant(point[j]);
  Column<double> values = Column<double>::Zero();
  detail::mask_outside(support, x, values);
  return values[kBlockRows - 1] == 0;
}

TEST_CASE("joint supports know their members", "[support]") {
  const double nan = std::nan("");
  CHECK(holds(Simplex(3), {0.333, 0.333, 0.333}));
  CHECK(holds(Simplex(3), {0, 1, 0}));
  CHECK_FALSE(holds(Simplex(3), {0.33, 0.33, 0.33}));
  CHECK_FALSE(holds(Simplex(3), {-0.1, 0.6, 0.5}));
  CHECK_FALSE(holds(Simplex(3), {nan, 0.5, 0.5}));
  CHECK(holds(PositiveDefinite(3), {1, 0.9, 0.9, 1, 0.9, 1}));
  CHECK_FALSE(holds(PositiveDefinite(3), {1, 0.9, 0.9, 1, 0.5, 1}));
  CHECK_FALSE(holds(PositiveDefinite(2), {1, 1, 1}));
  CHECK_FALSE(holds(PositiveDefinite(2), {1, nan, 1}));
  CHECK(holds(Permutations(3, 1), {3, 1, 2}));
  CHECK_FALSE(holds(Permutations(3), {3, 1, 2}));
  CHECK_FALSE(holds(Permutations(3), {0, 2, 2}));
  CHECK_FALSE(holds(Permutations(3), {0, 1.5, 2}));
  CHECK_FALSE(holds(Permutations(3), {0, nan, 2}));
}

TEST_CASE("joint supports know their sizes and supersets", "[support]") {
  using detail::support_includes;
  CHECK(support_includes(Simplex(3), Simplex(3)));
  CHECK_FALSE(support_includes(Sphere(3), Simplex(3)));
  CHECK_FALSE(support_includes(Permutations(3), Permutations(3, 1)));
  CHECK(support_includes(ProductSet(3, Domain::integers(0)), Permutations(3)));
  CHECK(support_includes(ProductSet(3, Domain::reals()), PositiveDefinite(2)));
  CHECK_FALSE(support_includes(ProductSet(3, Domain::reals(0)), PositiveDefinite(2)));
  CHECK_FALSE(support_includes(ProductSet(3, Domain::reals()), Simplex(3)));
  CHECK(detail::is_finite_set(Permutations(3)));
  CHECK_FALSE(detail::is_finite_set(PositiveDefinite(2)));
  CHECK_THROWS_WITH(detail::check_support_size(detail::Check("test"), PositiveDefinite(3), 9),
                    ContainsText("is 6, but must be 9"));
  CHECK(describe(Permutations(5, 1)) == "the permutations of 1 to 5");
}

TEST_CASE("a circle is an interval whose ends meet", "[support]") {
  CHECK(Domain::circle().periodic);
  CHECK(Domain::circle().upper == std::numbers::pi);
  CHECK(Domain::reals(0, 24).includes(Domain::circle(0, 24)));
  CHECK_FALSE(Domain::circle().contains(4.0));
  CHECK(Domain::circle(0, 24).name() == "the circle [0, 24]");
}

TEST_CASE("empty supports are refused", "[support]") {
  CHECK_THROWS_WITH(Domain::reals(1, 1), ContainsText("below upper"));
  CHECK_THROWS_WITH(Domain::integers(0.2, 0.8), ContainsText("no integer"));
  CHECK_THROWS_WITH(Domain::of({}), ContainsText("empty"));
  CHECK_THROWS_WITH(ProductSet(0, Domain::reals()), ContainsText("at least 1"));
  CHECK_THROWS_WITH(Sphere(3, -1), ContainsText("radius is -1"));
  CHECK_THROWS_WITH(Simplex(1), ContainsText("parts is 1"));
  CHECK_THROWS_WITH(PositiveDefinite(0), ContainsText("order is 0"));
  CHECK_THROWS_WITH(Permutations(1), ContainsText("items is 1"));
  CHECK_THROWS_WITH(Domain::circle(0, 0), ContainsText("period is 0"));
}

}  // namespace unnorm::test::supports
