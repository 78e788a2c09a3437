// Mutual information of labels, codes, repeated rows and exact functions. A margin is about three
// standard errors of the mean of ln p(x, y)/p(x)p(y), plus the bias that the manual reports.
#include "support/catch.hpp"
#include "support/pairs.hpp"
#include "unnorm/density_ratio.hpp"

namespace unnorm::test::ratio_information {

using std::numbers::ln2;

/// The information of two standard normal variables with a correlation of 0.8.
constexpr double kCorrelated = 0.5108;

double information(const Eigen::MatrixXd& pairs, Index left = 1) {
  return mutual_information(pairs.leftCols(left), pairs.rightCols(pairs.cols() - left));
}

TEST_CASE("A label holds no more information than its entropy") {
  for (const Index rows : {200, 2000}) {
    Eigen::MatrixXd x(rows, 1);
    Eigen::MatrixXd y(rows, 1);
    for (Index i = 0; i < rows; ++i) {
      y(i) = static_cast<double>(i % 20);
      x(i) = y(i) + 0.001 * std::sin(static_cast<double>(i));
    }
    CHECK(mutual_information(x, y) == Approx(std::log(20)).margin(0.01));
    CHECK(mutual_information(y, 1e150 * x) == Approx(std::log(20)).margin(0.01));
  }
  const auto deciles = [](Random& random) {
    const double u = random.uniform();
    return Values{u, std::floor(10 * u)};
  };
  CHECK(information(drawn(2000, 1, deciles)) == Approx(std::log(10)).margin(0.03));
}

TEST_CASE("The information of codes about a continuous column does not depend on their order",
          "[slow]") {
  for (const Index codes : {200, 1000}) {
    const auto mapped = [&](Random& random) {
      const double code = random_code(random, codes);
      return Values{code, 5 * sign_of_code(code) + random.normal()};
    };
    Eigen::MatrixXd pairs = drawn(4000, 1, mapped);
    CHECK(information(pairs) == Approx(ln2).margin(0.03));
    pairs.col(1) = normal_matrix(4000, 1, 2);
    CHECK(information(pairs) < 0.02);
  }
}

TEST_CASE("Codes may stand beside continuous columns and other codes", "[slow]") {
  const auto on_both_sides = [](Random& random) {
    const double code = random_code(random, 12);
    const double u = random.normal();
    return Values{code, u, std::fmod(5 * code, 12), 0.8 * u + 0.6 * random.normal()};
  };
  CHECK(information(drawn(3000, 1, on_both_sides), 2) ==
        Approx(std::log(12) + kCorrelated).margin(0.07));
  const auto setting_a_slope = [](Random& random) {
    const double code = random_code(random, 40);
    const double u = random.normal();
    return Values{code, u, 0.8 * sign_of_code(code) * u + 0.6 * random.normal()};
  };
  CHECK(information(drawn(4000, 2, setting_a_slope), 2) == Approx(kCorrelated).margin(0.07));
  const auto one_of_three = [](Random& random) {
    const double code = random_code(random, 60);
    return Values{random_code(random, 30), code, random_code(random, 50),
                  5 * sign_of_code(code) + random.normal()};
  };
  CHECK(information(drawn(4000, 3, one_of_three), 3) == Approx(ln2).margin(0.05));
}

TEST_CASE("Several labels may have too few rows for their combinations") {
  const auto two_labels = [](Random& random) {
    const double a = random_code(random, 20);
    const double b = random_code(random, 20);
    return Values{a, b, a + 0.01 * random.normal(), b + 0.01 * random.normal()};
  };
  CHECK(information(drawn(1000, 1, two_labels), 2) == Approx(std::log(400)).margin(0.1));
}

TEST_CASE("Pairs of noisy codes add up their information", "[slow]") {
  const auto three_pairs = [](Random& random) {
    Values row(6);
    for (int j = 0; j < 3; ++j) {
      row[j] = random_code(random, 10);
      row[3 + j] = random.below(2) == 0 ? std::fmod(3 * row[j], 10) : random_code(random, 10);
    }
    return row;
  };
  CHECK(information(drawn(3000, 1, three_pairs), 3) ==
        Approx(3 * (std::log(10) + 0.55 * std::log(0.55) + 0.45 * std::log(0.05))).margin(0.12));
}

TEST_CASE("Many binary columns keep their information", "[slow]") {
  const Eigen::ArrayXXd bits = coin_law(0.5).sample(3000, 10, 1);
  const Eigen::ArrayXXd flips = coin_law(0.1).sample(3000, 10, 2);
  CHECK(mutual_information(bits, (bits - flips).abs()) ==
        Approx(10 * (ln2 + 0.9 * std::log(0.9) + 0.1 * std::log(0.1))).margin(0.2));
}

TEST_CASE("Tight clusters on both sides hold the entropy of their label", "[slow]") {
  const auto blurred = [](Random& random) {
    const double code = random_code(random, 20);
    return Values{code + 0.01 * random.normal(), code + 0.01 * random.normal()};
  };
  CHECK(information(drawn(400, 1, blurred)) == Approx(std::log(20)).margin(0.15));
}

TEST_CASE("A label may depend on two of many columns together", "[slow]") {
  const Eigen::MatrixXd X = normal_matrix(2000, 5, 1);
  CHECK(mutual_information(X, X.col(0).cwiseProduct(X.col(1)).cwiseSign()) ==
        Approx(ln2).margin(0.06));
}

TEST_CASE("Labels may lie along curves that are closer together than their rows") {
  const auto rings = [](Random& random) {
    const double code = random_code(random, 30);
    const double angle = 2 * std::numbers::pi * random.uniform();
    const double radius = 1 + std::fmod(7 * code, 30) + 0.01 * random.normal();
    return Values{code, 5 + radius * std::cos(angle), 3 * radius * std::sin(angle)};
  };
  CHECK(information(drawn(3000, 1, rings)) == Approx(std::log(30)).margin(0.05));
}

TEST_CASE("Rounded measurements are read as numbers", "[slow]") {
  const Eigen::MatrixXd X = normal_matrix(2000, 3, 1);
  const Eigen::MatrixXd Y = partner(X, 0.8, 2);
  CHECK(mutual_information((10 * X).array().round(), (10 * Y).array().round()) ==
        Approx(3 * kCorrelated).margin(0.1));
}

TEST_CASE("A column may be zero in many rows and continuous in the others") {
  const auto both_or_neither = [](Random& random) {
    const double u = random.normal();
    const double present = random_code(random, 2);
    return Values{present * std::exp(u), present * std::exp(0.8 * u + 0.6 * random.normal())};
  };
  CHECK(information(drawn(3000, 1, both_or_neither)) == Approx(ln2 + kCorrelated / 2).margin(0.06));
}

TEST_CASE("A table with a row or less for each pair of codes is counted without bias", "[slow]") {
  const auto half_copied = [](Random& random) {
    const double code = random_code(random, 100);
    return Values{code,
                  random.below(2) == 0 ? std::fmod(17 * code, 100) : random_code(random, 100)};
  };
  CHECK(information(drawn(10'000, 1, half_copied)) ==
        Approx(std::log(100) + 0.505 * std::log(0.505) + 0.495 * std::log(0.005)).margin(0.08));
  const auto same_parity = [](Random& random) {
    const double code = random_code(random, 100);
    return Values{code, 2 * random_code(random, 50) + std::fmod(code, 2)};
  };
  CHECK(information(drawn(3000, 2, same_parity)) == Approx(ln2).margin(0.1));
  // On 1,000 rows the count has an error of 0.15, and single cells hardly show the dependence.
  Eigen::ArrayXd found(16);
  for (Index seed = 0; seed < found.size(); ++seed)
    found[seed] = information(drawn(1000, seed, same_parity));
  CHECK(found.mean() == Approx(ln2).margin(0.12));
  CHECK(found.minCoeff() > ln2 - 0.45);
  const auto unrelated = [](Random& random) {
    return Values{random_code(random, 50), random_code(random, 50)};
  };
  CHECK(information(drawn(2500, 3, unrelated)) < 0.02);
}

TEST_CASE("Repeated rows add no information") {
  const Eigen::MatrixXd pairs = normal_matrix(1000, 2, 1);
  CHECK(information(pairs.replicate(2, 1)) < 0.02);
  CHECK(information(resampled(pairs, 2)) < 0.02);
  CHECK(information((100 * pairs).array().round().replicate(3, 1) / 100) < 0.02);
  const auto codes = [](Random& random) {
    return Values{random_code(random, 30), random_code(random, 30)};
  };
  CHECK(information(drawn(500, 3, codes).replicate(3, 1)) < 0.02);
  const Eigen::MatrixXd x = pairs.col(0);
  CHECK(mutual_information(x.replicate(10, 1), partner(x, 0.8, 4).replicate(10, 1)) ==
        Approx(kCorrelated).margin(0.08));
}

TEST_CASE("Copies of rounded rows are told from a dependence in any unit") {
  for (const double steps : {10, 100}) {
    for (const double unit : {1.0, 0.1}) {
      CAPTURE(steps, unit);
      Eigen::MatrixXd pairs = unit * (steps * normal_matrix(1500, 2, 1)).array().round();
      CHECK(information(resampled(pairs, 2)) < 0.02);
      pairs.bottomRows(150) = pairs.topRows(150);
      CHECK(information(pairs) < 0.02);
    }
    const auto relabelled = [&](Random& random) {
      const double code = std::round(steps * random.normal());
      return Values{code, std::fmod(389 * (code + 1009), 1009)};
    };
    const double entropy = std::log(steps * std::sqrt(2 * std::numbers::pi * std::numbers::e));
    CHECK(information(drawn(1500, 3, relabelled)) == Approx(entropy).margin(0.1));
  }
  // A quarter of the rows agree, which gives 0.675 nats. The count has an error of about 0.07.
  const auto seldom_equal = [](Random& random) {
    const double code = std::round(30 * random.normal());
    return Values{code, random.below(4) == 0 ? code : std::round(30 * random.normal())};
  };
  CHECK(information(drawn(1500, 4, seldom_equal)) == Approx(0.675).margin(0.2));
}

TEST_CASE("The information of an exact function is refused") {
  const Eigen::MatrixXd X = normal_matrix(1000, 5, 1);
  const Eigen::ArrayXd u = X.col(0);
  const auto refused = [](const Eigen::MatrixXd& x, const Eigen::MatrixXd& y) {
    CHECK_THROWS_WITH(mutual_information(x, y), ContainsText("is a function of"));
  };
  refused(u, u.square());
  refused(u.square().head(100), u.head(100));
  refused(u, (10 * u).sin());
  refused(u.cos(), u.sin());
  refused(X, u.abs());
  refused(X, X.rowwise().squaredNorm());
  refused(X, X.rowwise().maxCoeff());
  refused(X, X.rowwise().sum().array().tanh());
}

TEST_CASE("A little noise makes the information finite", "[slow]") {
  const Eigen::MatrixXd x = normal_matrix(2000, 1, 1);
  const Eigen::MatrixXd noise = normal_matrix(2000, 1, 2);
  CHECK(mutual_information(x, x + 1e-4 * noise) == Approx(std::log(1e4)).margin(0.15));
  CHECK(mutual_information(x, x.cwiseAbs2() + 0.1 * noise) ==
        Approx(information_of_square(0.1)).margin(0.15));
}

}  // namespace unnorm::test::ratio_information
