#include <Eigen/LU>
#include <algorithm>
#include <functional>
#include <set>

#include "support/catch.hpp"
#include "support/sources.hpp"
#include "unnorm/ica.hpp"
#include "unnorm/ica/dropouts.hpp"

namespace unnorm::test::ica_outliers {

using Eigen::MatrixXd;

constexpr Index kRows = 4000;

/// Mixed sources around 10, and the rows that have been spoiled.
struct Spoiled {
  Random random;
  MatrixXd mixing;
  MatrixXd X;
  std::set<Index> faults;

  Spoiled(const std::vector<SourceFamily>& families, std::uint64_t seed)
      : random(seed),
        mixing(mixing_matrix(std::ssize(families), random)),
        X((draw_sources(families, kRows, random) * mixing.transpose()).array() + 10) {}

  /// The row, which counts as spoiled from here on.
  auto row(Index number) {
    faults.insert(number);
    return X.row(number);
  }

  MatrixXd noise(double size) { return size * normal_matrix(1, X.cols(), random); }

  /// Checks that at most one fault in 40 is missed or added, and returns the Amari index.
  /// Given a counter, it counts a fit that is not identified instead of failing.
  double amari(int* unidentified = nullptr) const {
    const auto ica = fit_ica(X, {.seed = static_cast<std::uint64_t>(faults.size())});
    if (unidentified == nullptr) CHECK(ica.summary.identified());
    if (unidentified != nullptr && !ica.summary.identified()) ++*unidentified;
    CHECK(ica.summary.converged());
    std::vector<Index> wrong;
    std::set_symmetric_difference(faults.begin(), faults.end(), ica.summary.outliers.begin(),
                                  ica.summary.outliers.end(), std::back_inserter(wrong));
    CAPTURE(wrong);
    CHECK(wrong.size() <= faults.size() / 40);
    // The faults count towards the sources' variances, which the index must not see.
    const MatrixXd product = (ica.unmixing * mixing).rowwise().normalized();
    return amari_index(product, MatrixXd::Identity(X.cols(), X.cols()));
  }
};

struct Fault {
  std::string_view name;
  Index rows;
  std::function<void(Spoiled&, Index)> spoil;  ///< Called for each number below `rows`.
};

std::vector<Fault> all_faults() {
  return {{"dropout", 40, [](Spoiled& s, Index i) { s.row(1000 + i).setZero(); }},
          {"long dropout", 1200, [](Spoiled& s, Index i) { s.row(i).setZero(); }},
          {"held rows", 200, [](Spoiled& s, Index i) { s.row(1000 + i) = s.X.row(1000); }},
          {"one channel at its mean", 200, [](Spoiled& s, Index i) { s.row(1000 + i)[1] = 10; }},
          {"dropout with jitter", 80, [](Spoiled& s, Index i) { s.row(1000 + i) = s.noise(0.01); }},
          {"long dropout with jitter", 1200, [](Spoiled& s, Index i) { s.row(i) = s.noise(0.01); }},
          {"a sixth of the rows lost", 660, [](Spoiled& s, Index i) { s.row(6 * i).setZero(); }},
          {"rows filled with a near value", 40, [](Spoiled& s, Index i) { s.row(97 * i).fill(7); }},
          {"lost packets", 120, [](Spoiled& s, Index i) { s.row(31 * i).setZero(); }},
          {"spikes", 40, [](Spoiled& s, Index i) { s.row(97 * i) += s.noise(200); }},
          {"huge spikes", 3, [](Spoiled& s, Index i) { s.row(997 * i) += s.noise(1e5); }},
          {"spikes of single channels", 40,
           [](Spoiled& s, Index i) {
             // A channel within 8° of one source's direction has spikes that pass for that
             // source's.
             const Eigen::VectorXd axis = s.mixing.inverse().col(i % 4).normalized();
             if (axis.cwiseAbs().maxCoeff() < 0.99) s.row(97 * i)[i % 4] += 40;
           }},
          {"burst", 400, [](Spoiled& s, Index i) { s.row(1000 + i) += s.noise(8); }},
          {"burst of one channel", 300,
           [](Spoiled& s, Index i) { s.row(1000 + i)[0] += 20 * s.random.normal(); }}};
}

TEST_CASE("ICA lists faults, and is as accurate as on the other rows alone", "[ica][slow]") {
  constexpr int kFits = 4;
  for (const Fault& fault : all_faults()) {
    double sum = 0;
    for (int seed = 0; seed < kFits; ++seed) {
      INFO(fault.name << ", seed " << seed);
      Spoiled data(std::vector(4, kLaplace), seed);
      for (Index i = 0; i < fault.rows; ++i) fault.spoil(data, i);
      sum += data.amari();
    }
    INFO(fault.name);
    CHECK(sum / kFits < efficient_amari(2, kRows - fault.rows) * with_scatter(4, kFits));
  }
}

TEST_CASE("ICA survives a dropout on every seed", "[ica][slow]") {
  for (std::uint64_t seed = 10; seed < 22; ++seed) {
    Spoiled data(std::vector(4, kLaplace), seed);
    for (Index i = 1000; i < 1040; ++i) data.row(i).setZero();
    CHECK(data.amari() < efficient_amari(2, kRows) * with_scatter(4));
  }
}

TEST_CASE("ICA leaves out the rows in which a channel reads only faint noise", "[ica]") {
  for (const double value : {10.0, -40.0}) {  // the channel's mean, and far from it
    for (const Index first : {0, 1003, 3000}) {
      Spoiled data(std::vector(4, kLaplace), first);
      for (Index i = 0; i < 1000; ++i) data.row(first + i)[2] = value + 0.01 * data.random.normal();
      CHECK(data.amari() < efficient_amari(2, kRows - 1000) * with_scatter(4));
    }
  }
}

TEST_CASE("fading channels and common pauses are no dropouts", "[ica]") {
  Random random(3);
  MatrixXd X = normal_matrix(kRows, 3, random);
  for (Index i = 0; i < kRows; ++i) X(i, 0) *= std::exp(3 * std::sin(static_cast<double>(i) / 100));
  X.middleRows(2000, 500) *= 0.01;
  CHECK(std::ssize(detail::rows_outside_dropouts(X, 1)) == kRows);
}

TEST_CASE("ICA tells faults from the spikes of sources", "[ica][slow]") {
  const std::vector<Fault> faults = all_faults();
  const std::vector<std::vector<SourceFamily>> recordings{std::vector(3, kSpikes),
                                                          {kClicks, kUniform, kLaplace}};
  int unidentified = 0;
  for (const std::size_t kind : {0, 4, 12}) {
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      INFO(faults[kind].name << ", seed " << seed);
      Spoiled data(recordings[seed % 2], seed);
      for (Index i = 0; i < faults[kind].rows; ++i) faults[kind].spoil(data, i);
      // No source here has less information than a Laplace one.
      CHECK(data.amari(&unidentified) < efficient_amari(2, kRows) * with_scatter(3));
    }
  }
  // Reliability rests on significance tests of a few dozen spikes, which can raise a false alarm.
  CHECK(unidentified <= 1);
}

TEST_CASE("ICA of sparse sources with faults is right, or not identified", "[ica][slow]") {
  std::vector<Fault> faults = all_faults();
  faults.push_back({"spikes of one channel", 40,
                    [](Spoiled& s, Index i) { s.row(97 * i)[0] += 15 * s.random.normal(); }});
  const std::vector<std::vector<SourceFamily>> recordings{
      std::vector(3, kClicks), std::vector(3, kSpikes), {kClicks, kUniform, kLaplace}};
  for (const std::size_t kind : {5, 6, 10, 12, 14}) {
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      INFO(faults[kind].name << ", seed " << seed);
      Spoiled data(recordings[seed % 3], seed);
      for (Index i = 0; i < faults[kind].rows; ++i) faults[kind].spoil(data, i);
      const auto ica = fit_ica(data.X);
      const MatrixXd product = (ica.unmixing * data.mixing).rowwise().normalized();
      const double least_correlation = product.cwiseAbs().rowwise().maxCoeff().minCoeff();
      CHECK((!ica.summary.identified() || least_correlation > IcaSummary::kReliable));
    }
  }
}

TEST_CASE("the spikes of binary sources are copies, but no faults", "[ica]") {
  const SourceFamily binary{"binary", [](Random& r) { return r.uniform() < 0.1 ? 1 / 0.3 : 0; }};
  // The last two have long runs of rows at rest, as chance gives now and then.
  for (const std::uint64_t seed : {0, 1, 2, 13, 29}) {
    CHECK(Spoiled(std::vector(4, binary), seed).amari() <
          decorrelating_amari(kRows) * with_scatter(4));
  }
}

TEST_CASE("a dropout adds no source, and counts in the sources' mean and variance", "[ica]") {
  Spoiled data(std::vector(3, kLaplace), 1);
  data.X.col(2) = data.X.col(0) - data.X.col(1);
  for (Index i = 500; i < 600; ++i) data.row(i)[2] = 7;
  const auto ica = fit_ica(data.X);
  REQUIRE(ica.unmixing.rows() == 2);
  CHECK(ica.summary.outliers.size() == 100);
  const MatrixXd sources = ica.transform(data.X);
  CHECK(sources.colwise().mean().norm() < 1e-12);
  CHECK((sources.colwise().squaredNorm() / (kRows - 1)).isOnes(1e-12));
}

TEST_CASE("channels that repeat by nature have no dropouts", "[ica]") {
  Random random(2);
  MatrixXd X(kRows, 5);
  for (Index i = 0; i < kRows; ++i) {
    const auto time = static_cast<double>(i);
    X.row(i) << std::round(300 * std::sin(time / 300)), std::floor(time / 250),
        kClicks.draw(random), std::round(random.normal()), i < 200 ? random.normal() : 0;
  }
  CHECK(std::ssize(detail::rows_outside_dropouts(X, 1)) == kRows);
}

TEST_CASE("ICA refuses a recording that is all dropouts", "[ica]") {
  Spoiled data(std::vector(2, kLaplace), 3);
  data.X.col(0).head(kRows / 2).setZero();
  data.X.col(1).tail(kRows / 2).setZero();
  CHECK_THROWS_WITH(fit_ica(data.X), ContainsText("stuck at one value"));
}

}  // namespace unnorm::test::ica_outliers
