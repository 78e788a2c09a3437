#include <limits>
#include <numeric>

#include "support/catch.hpp"
#include "support/detection.hpp"
#include "support/reference_data.hpp"
#include "support/samples.hpp"
#include "unnorm/anomaly.hpp"

namespace unnorm::test::anomaly_detector {

/// Age, an income that rises with it, a flag, a constant, their sum, and a tiny measurement.
Eigen::MatrixXd people(Index rows, std::uint64_t seed) {
  Eigen::MatrixXd X(rows, 6);
  const Eigen::MatrixXd z = normal_matrix(rows, 4, seed);
  for (Index i = 0; i < rows; ++i) {
    const double age = std::round(40 + 10 * z(i, 0));
    const double flag = z(i, 2) > 0.5 ? 1 : 0;
    X.row(i) << age, 1000 * age + 2000 * z(i, 1), flag, 7, age + flag, 1e-9 * z(i, 3);
  }
  return X;
}

TEST_CASE("The detector finds each kind of fault in a raw table") {
  Eigen::MatrixXd X = people(400, 1);
  X(0, 1) = 1e30;  // one wild entry must not hide the others
  const auto detector = fit_anomaly_detector(X);
  CHECK(detector.summary.constant_columns == 1);
  Eigen::MatrixXd rows(6, 6);
  rows << 40, 40'000, 0, 7, 40, 0,  // ordinary
      30, 50'000, 0, 7, 30, 0,      // an income that is usual, but not for the age
      40, 40'000, 0, 8, 40, 0,      // a new value in the constant
      40, 40'000, 0, 7, 48, 0,      // a wrong sum
      40, 40'000, 0, 7, 40, 1e-8,   // far out in the smallest unit
      40, -1e308, 0, 7, 40, 0;
  const Eigen::VectorXd scores = detector.score(rows);
  CHECK(scores.allFinite());
  CHECK(scores[0] < detector.threshold(0.2));
  for (Index i = 1; i < rows.rows(); ++i) CHECK(scores[i] > detector.threshold(0.05));
}

TEST_CASE("Anomaly scores do not depend on the unit or the offset of any column") {
  Eigen::MatrixXd X = correlated_matrix(600, 4, 1);
  X.col(1) = normal_matrix(600, 1, 2).array().exp();               // skewed
  X.col(2) = (normal_matrix(600, 1, 3).array() + 0.5).max(0.0);    // with many zeros
  X.col(3) = (3 * normal_matrix(600, 1, 4).array()).abs().ceil();  // counts
  const Eigen::VectorXd plain = fit_anomaly_detector(X).score(X);
  const auto change = [&](const DataView& moved) {
    return largest_gap(fit_anomaly_detector(moved).score(moved), plain);
  };
  const Eigen::MatrixXd centred = X.rowwise() - X.colwise().mean();
  CHECK(change(centred.colwise().normalized()) < 0.01);
  CHECK(change(X * Eigen::Vector4d(1e-8, -3, 1e8, 0.1).asDiagonal()) < 0.01);
  for (const double unit : {1e-150, 1e150}) CHECK(change(unit * (X.array() + 1e9)) < 0.01);
  CHECK(change(X.cast<float>()) < 0.01);
}

TEST_CASE("An anomaly score depends neither on the threads nor on the other rows") {
  Eigen::MatrixXd X = people(700, 1);
  const auto detector = fit_anomaly_detector(X, {.threads = 1});
  const Eigen::VectorXd scores = detector.score(X);
  CHECK(fit_anomaly_detector(X, {.threads = 3}).score(X) == scores);
  CHECK(detector.score(X.row(301))[0] == scores[301]);
  X.row(0).setConstant(std::numeric_limits<double>::max());
  X.row(1) = -X.row(0);
  CHECK(detector.score(X).tail(698) == scores.tail(698));
  CHECK(detector.score(X).head(2).minCoeff() > scores.maxCoeff());
  CHECK(detector.score(X).allFinite());
  CHECK(detector.noise_score(X).allFinite());
  CHECK(fit_anomaly_detector(X.topRows(12)).score(X).allFinite());
  CHECK(detector.score(X.topRows(0)).size() == 0);
  CHECK(detector.noise_score(X.topRows(0)).size() == 0);
}

TEST_CASE("A cancelled fit leaves a usable detector") {
  const Eigen::MatrixXd X = ring(500, 2, 5, 0.2, 1);
  const auto detector =
      fit_anomaly_detector(X, {.progress = [](const Progress&) { return false; }});
  CHECK(detector.summary.status == Status::cancelled);
  CHECK(detector.summary.components == 1);
  CHECK(detector.score(Eigen::RowVector2d(10, 0))[0] > detector.threshold(0.01));
}

TEST_CASE("The noise score of Gaussian rows is their squared radius over 2, less its median") {
  // The median of χ² with 2 degrees of freedom is 2 ln 2. Trimming narrows the Gaussian, and so
  // raises the score: cutting 7% of the rows leaves 0.80 of the variance.
  const auto detector = fit_anomaly_detector(normal_matrix(4000, 2, 1));
  const Eigen::VectorXd found = detector.noise_score(Eigen::MatrixXd{{0, 0}, {1.5, 0}});
  CHECK(found[0] == Approx(-std::log(2.0) / 0.8).margin(0.3));
  CHECK(found[1] == Approx((1.125 - std::log(2.0)) / 0.8).margin(0.3));
}

TEST_CASE("The threshold gives the chosen rate of false alarms") {
  const auto detector = fit_anomaly_detector(people(4200, 1), {.held_out_rows = 4000});
  const Eigen::ArrayXd scores = detector.score(people(8000, 2));
  for (const double rate : {0.01, 0.1, 0.5}) {
    const double error = std::sqrt(rate * (1 - rate) * (1.0 / 4000 + 1.0 / 8000));
    CHECK(static_cast<double>((scores > detector.threshold(rate)).count()) / 8000 ==
          Approx(rate).margin(4 * error));
  }
  CHECK_THROWS_WITH(detector.threshold(1e-4), ContainsText("at least 1/4001"));
  CHECK_THROWS_WITH(detector.threshold(1), ContainsText("below 1"));
}

TEST_CASE("The detector takes wide and constant tables, and refuses bad ones") {
  Eigen::MatrixXd X = normal_matrix(20, 40, 1);
  const auto wide = fit_anomaly_detector(X);
  const Eigen::MatrixXd fresh = normal_matrix(20, 40, 2);
  CHECK(wide.score(3 * fresh).minCoeff() > wide.score(fresh).maxCoeff());
  CHECK(fit_anomaly_detector(normal_matrix(30, 2000, 1)).held_out_scores().allFinite());
  const auto constant = fit_anomaly_detector(Eigen::MatrixXd::Ones(50, 2));
  CHECK(constant.score(Eigen::RowVector2d(1, 1))[0] <= constant.threshold(0.1));
  CHECK(constant.score(Eigen::RowVector2d(1, 2))[0] > constant.threshold(0.1));

  CHECK_THROWS_WITH(wide.score(X.leftCols(3)), ContainsText("must have 40"));
  CHECK_THROWS_WITH(fit_anomaly_detector(X.topRows(1)), ContainsText("at least 12"));
  CHECK_THROWS_WITH(fit_anomaly_detector(X, {.held_out_rows = 15}), ContainsText("held_out_rows"));
  X(4, 2) = kInfinity<>;
  CHECK_THROWS_WITH(fit_anomaly_detector(X), ContainsText("row 4, column 2"));
}

TEST_CASE("On two spirals the detector is nearly as good as the true density") {
  const auto detector = fit_anomaly_detector(spirals_with_outliers(3000, 150, 1).X);
  const Labelled fresh = spirals_with_outliers(4000, 1000, 2);
  CHECK(roc_auc(detector.score(fresh.X), fresh.is_anomaly) >
        roc_auc(-log_density(Spirals{}, fresh.X), fresh.is_anomaly) - 0.02);
}

TEST_CASE("The detector finds rows just inside a thin shell") {
  const auto detector = fit_anomaly_detector(ring(2000, 5, 1, 0.03, 1));
  Labelled fresh{ring(1000, 5, 1, 0.03, 2), Eigen::VectorXd::Zero(1000)};
  fresh.X.topRows(500) *= 0.85;
  fresh.is_anomaly.head(500).setOnes();
  CHECK(roc_auc(detector.score(fresh.X), fresh.is_anomaly) > 0.95);
}

TEST_CASE("A group of anomalies among the training rows does not pass for a cluster") {
  Labelled data{normal_matrix(500, 8, 1), Eigen::VectorXd::Zero(500)};
  data.X.topRows(25) = 0.3 * data.X.topRows(25).array() + 2;
  data.is_anomaly.head(25).setOnes();
  CHECK(roc_auc(fit_anomaly_detector(data.X).score(data.X), data.is_anomaly) > 0.95);
}

TEST_CASE("Outliers score above the ordinary rows of a minor mode") {
  const auto with_group = [](Index size) {
    Eigen::MatrixXd X = normal_matrix(1000, 2, 1);
    X.col(0).head(size).array() += 50;
    return fit_anomaly_detector(X, {.held_out_rows = 400});
  };
  const auto detector = with_group(100);
  const Eigen::MatrixXd outliers{{0, 5}, {10, 0}, {50, 6}};
  CHECK(detector.score(outliers).minCoeff() > detector.threshold(0.01));
  const Eigen::RowVector2d member(50, 0);
  CHECK(detector.score(member)[0] < detector.score(outliers).minCoeff());
  const auto with_faults = with_group(6);  // too few to be a mode
  CHECK(with_faults.score(member)[0] > with_faults.score(outliers)[0]);
}

TEST_CASE("A minor mode gets no more than its share of the false alarms") {
  for (const Index columns : {2, 8, 30}) {
    CAPTURE(columns);
    Eigen::MatrixXd X = normal_matrix(2000, columns, 1);
    X.topRows(400).array() += 15;
    const auto detector = fit_anomaly_detector(X);
    const Eigen::MatrixXd members = normal_matrix(1000, columns, 2).array() + 15;
    const double error = std::sqrt(0.01 * (1.0 / 400 + 1.0 / 1000));
    CHECK((detector.score(members).array() > detector.threshold(0.01)).cast<double>().mean() <
          0.01 + 4 * error);
  }
}

TEST_CASE("Outliers are found in columns that are mostly zero") {
  const Eigen::MatrixXd X =
      (normal_matrix(1000, 2, 1).array() > 0.84).select(10 + normal_matrix(1000, 2, 2).array(), 0);
  const auto detector = fit_anomaly_detector(X);
  const double least = detector.score(Eigen::MatrixXd{{3, 0}, {0, 20}, {-5, 0}}).minCoeff();
  CHECK(least > detector.threshold(0.02));
  CHECK(least > detector.score(Eigen::RowVector2d(10, 10))[0]);
}

TEST_CASE("A value that is too small in a log-normal column is an anomaly") {
  const auto detector =
      fit_anomaly_detector(Eigen::MatrixXd(normal_matrix(500, 2, 1).array().exp()));
  const Eigen::MatrixXd outliers{{0.005, 1}, {1, 0}, {-1, 1}, {1, 200}};
  CHECK(detector.score(outliers).minCoeff() > detector.threshold(0.02));
  CHECK(detector.score(Eigen::RowVector2d(4, 1))[0] < detector.threshold(0.02));
}

TEST_CASE("A broken linear relation is found among many columns") {
  const auto table = [](Index rows, std::uint64_t seed) {
    Eigen::MatrixXd X = normal_matrix(rows, 30, seed);
    X.col(0) = X.col(1) + X.col(2);
    return X;
  };
  const auto detector = fit_anomaly_detector(table(1500, 1));
  Eigen::MatrixXd broken = table(20, 2);
  broken.col(0).array() += 2;
  CHECK(detector.score(broken).minCoeff() > detector.threshold(0.01));
}

TEST_CASE("New values raise no more alarms than asked for in a table of rare flags") {
  // A flag is set in 1 row of 400, so a third of the columns are constant in the training rows.
  const auto flags = [](Index rows, std::uint64_t seed) -> Eigen::MatrixXd {
    return (normal_matrix(rows, 300, seed).array() > 2.807).cast<double>();
  };
  const auto detector = fit_anomaly_detector(flags(900, 1), {.held_out_rows = 500});
  const Eigen::ArrayXd scores = detector.score(flags(1000, 2));
  const double error = std::sqrt(0.05 * 0.95 * (1.0 / 500 + 1.0 / 1000));
  CHECK((scores > detector.threshold(0.05)).cast<double>().mean() < 0.05 + 4 * error);
}

TEST_CASE("The detector's mean AUC on the reference tables is high") {
  SKIP_WITHOUT_REFERENCE_DATA();
  double mean = 0;
  for (const std::string name : {"anomaly/cardio", "anomaly/ionosphere", "anomaly/vowels"}) {
    const Eigen::MatrixXd X = read_reference(name + ".csv");
    const Eigen::MatrixXd labels = read_reference(name + ".labels.csv");
    std::vector<Index> order(X.rows());
    std::iota(order.begin(), order.end(), 0);
    Random(1).shuffle(order);
    const auto training = std::span(order).first(order.size() * 6 / 10);
    const auto testing = std::span(order).subspan(training.size());
    const auto detector = fit_anomaly_detector(DataView(X).gather<double>(training));
    mean += roc_auc(detector.score(DataView(X).gather<double>(testing)),
                    DataView(labels).gather<double>(testing)) /
            3;
  }
  CHECK(mean > 0.9);  // one split varies by 0.01; the benchmark has the mean of ten
}

}  // namespace unnorm::test::anomaly_detector
