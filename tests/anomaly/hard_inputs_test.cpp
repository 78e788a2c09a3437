#include <array>

#include "support/catch.hpp"
#include "support/detection.hpp"
#include "support/reference_data.hpp"
#include "support/samples.hpp"
#include "unnorm/anomaly.hpp"
#include "unnorm/npy.hpp"

namespace unnorm::test::anomaly_hard_inputs {

constexpr Index kRows = 1000;
constexpr std::uint64_t kSeeds = 4;

/// Puts an atom in place of a share of the values, at random.
Eigen::MatrixXd with_atom(Eigen::MatrixXd X, double atom, double share, std::uint64_t seed) {
  Random random(seed, "atom");
  for (double& value : X.reshaped()) {
    if (random.uniform() < share) value = atom;
  }
  return X;
}

/// Lognormal(5, 0.5), with 30% zeros.
Eigen::MatrixXd amounts(Index columns, std::uint64_t seed) {
  return with_atom((5 + 0.5 * normal_matrix(kRows, columns, seed).array()).exp(), 0, 0.3, seed);
}

/// Whether the first `count` rows of X score above its other rows and above the rivals.
bool score_highest(const Eigen::MatrixXd& X, Index count, const Eigen::MatrixXd& rivals,
                   std::uint64_t seed) {
  const auto detector = fit_anomaly_detector(X, {.seed = seed});
  const Eigen::VectorXd scores = detector.score(X);
  const double least = scores.head(count).minCoeff();
  return least > scores.tail(X.rows() - count).maxCoeff() &&
         (detector.score(rivals).array() < least).all();
}

TEST_CASE("The thyroid table gets the same scores raw, standardised and in other units") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const auto X = load<Eigen::MatrixXd>(reference_folder() / "adbench/thyroid.npz", "X");
  REQUIRE(X.sum() == Approx(5814.554025547037).epsilon(1e-12));  // as NumPy reads it
  const Eigen::VectorXd raw = fit_anomaly_detector(X).score(X);
  const auto change = [&](const Eigen::MatrixXd& moved) {
    return largest_gap(fit_anomaly_detector(moved).score(moved), raw);
  };
  const Eigen::MatrixXd centred = X.rowwise() - X.colwise().mean();
  CHECK(change(std::sqrt(X.rows()) * centred.colwise().normalized()) < 1e-4);
  CHECK(change(32 - 1.8 * X.array()) < 1e-4);
  CHECK(change(X * Eigen::VectorXd{{1e-8, 1, 1e8, -1, 1e100, 7}}.asDiagonal()) < 1e-4);
}

TEST_CASE("A value in the gap beside an atom scores high, and the atom does not") {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    const auto check = [&](const Eigen::MatrixXd& X, double atom, double in_gap) {
      CAPTURE(X.cols(), atom, in_gap);
      const auto detector = fit_anomaly_detector(X, {.seed = seed});
      Eigen::MatrixXd rows = Eigen::MatrixXd::Constant(2, X.cols(), 150);
      rows.col(0) << atom, in_gap;
      const Eigen::VectorXd scores = detector.score(rows);
      CHECK(scores[0] < detector.threshold(0.05));
      CHECK(scores[1] > detector.threshold(0.02));
    };
    check(amounts(1, seed), 0, 1);
    check(amounts(12, seed), 0, 1);
    Eigen::MatrixXd contaminated = amounts(1, seed);
    contaminated.topRows(3) << 0.5, 1, 2;
    check(contaminated, 0, 1);
    const Eigen::ArrayXXd z = normal_matrix(kRows, 1, seed);
    check(with_atom((50 + 7 * z).round(), 0, 0.4, seed), 0, 2);  // counts
    check(with_atom(20 + z, -999, 0.2, seed), -999, -990);       // a code for missing values
    check(with_atom(z + 8 * z.sign(), 0, 0.3, seed), 0, 1);      // gaps on both sides
  }
}

TEST_CASE("A value beside a rare atom, or between two codes, scores high") {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    Eigen::MatrixXd X = normal_matrix(kRows, 3, seed);
    X.col(0) = with_atom((5 + 0.5 * X.col(0).array()).exp(), 0, 0.03, seed);
    for (Index i = 0; i < kRows; ++i) X(i, 1) = std::array{1, 2, 5, 9}[i % 4];
    const auto detector = fit_anomaly_detector(X, {.seed = seed});
    CHECK(detector.score(Eigen::MatrixXd{{1, 2, 0}, {150, 3, 0}}).minCoeff() >
          detector.threshold(0.02));
    CHECK(detector.score(Eigen::RowVector3d(150, 2, 0))[0] < detector.threshold(0.2));
  }
}

TEST_CASE("Outliers at the centre of a ring or a sphere score highest") {
  struct Case {
    Index dimension;
    Index outliers;
    double width;
  };
  for (const Case& shape : {Case{2, 10, 0.2}, Case{2, 30, 0}, Case{3, 10, 0.5}, Case{6, 20, 0.2}}) {
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
      CAPTURE(shape.dimension, shape.outliers, seed);
      Eigen::MatrixXd X = ring(kRows, shape.dimension, 5, 0.2, seed);
      X.topRows(shape.outliers) = shape.width * normal_matrix(shape.outliers, X.cols(), seed);
      CHECK(score_highest(X, shape.outliers, X.topRows(0), seed));
    }
  }
}

TEST_CASE("Outliers in the hollow of an ellipse, or of one of two rings, are found") {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    const Eigen::MatrixXd circle = ring(2 * kRows, 2, 5, 0.2, seed);
    std::array<Eigen::MatrixXd, 3> shapes{circle * Eigen::Matrix2d{{1, 1}, {0, 0.4}}, circle,
                                          circle};
    shapes[1].bottomRows(kRows) *= 2;
    shapes[2].col(0).tail(kRows).array() += 15;
    Eigen::VectorXd is_anomaly = Eigen::VectorXd::Zero(2 * kRows);
    is_anomaly.head(20).setOnes();
    for (std::size_t k = 0; k < shapes.size(); ++k) {
      CAPTURE(seed, k);
      shapes[k].topRows(20) = 0.1 * normal_matrix(20, 2, seed);
      const auto detector = fit_anomaly_detector(shapes[k], {.seed = seed});
      CHECK(roc_auc(detector.score(shapes[k]), is_anomaly) > 0.999);
    }
  }
}

TEST_CASE("A far cluster of a few percent scores above a row at 4.5 deviations") {
  struct Case {
    Eigen::RowVectorXd centre;
    Index outliers;
    double width;
  };
  for (const Case& cluster :
       {Case{Eigen::RowVector4d::Constant(20), 30, 1},
        Case{Eigen::RowVector4d(20, 0, 0, 0), 30, 0.1},
        Case{Eigen::RowVector4d::Constant(1e6), 30, 1}, Case{Eigen::RowVector2d(12, -12), 50, 1},
        Case{Eigen::RowVectorXd::Constant(10, 8), 40, 0}}) {
    const Index d = cluster.centre.size();
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
      CAPTURE(d, cluster.outliers, seed);
      Eigen::MatrixXd X = normal_matrix(kRows, d, seed);
      X.topRows(cluster.outliers) *= cluster.width;
      X.topRows(cluster.outliers).rowwise() += cluster.centre;
      CHECK(score_highest(X, cluster.outliers, 4.5 * Eigen::MatrixXd::Identity(d, d), seed));
    }
  }
}

}  // namespace unnorm::test::anomaly_hard_inputs
