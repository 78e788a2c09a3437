#include "support/catch.hpp"
#include "support/reference_data.hpp"
#include "support/sources.hpp"
#include "unnorm/ica.hpp"
#include "unnorm/linalg/moments.hpp"

namespace unnorm::test::ica_accuracy {

using Eigen::MatrixXd;

/// The Amari index of a default fit to a random mixture of these sources.
double amari(const std::vector<SourceFamily>& families, Index rows, std::uint64_t seed = 1,
             IcaDensity density = IcaDensity::learned) {
  Random random(seed);
  const MatrixXd mixing = mixing_matrix(std::ssize(families), random);
  const MatrixXd X = draw_sources(families, rows, random) * mixing.transpose();
  const auto ica = fit_ica(X, {.seed = seed, .density = density});
  CHECK(ica.summary.converged());
  return amari_index(ica.unmixing, mixing);
}

/// The Fisher information of a standardised mixture of unit Gaussians, by quadrature.
double information(const std::vector<double>& means, const std::vector<double>& weights) {
  constexpr double kStep = 0.01;
  double information = 0;
  double mean = 0;
  double square = 0;
  for (int node = -1400; node <= 1400; ++node) {
    const double x = node * kStep;
    double density = 0;
    double slope = 0;
    for (std::size_t k = 0; k < means.size(); ++k) {
      const double part = weights[k] * std::exp(-std::pow(x - means[k], 2) / 2);
      density += part / std::sqrt(2 * std::numbers::pi);
      slope += part / std::sqrt(2 * std::numbers::pi) * (means[k] - x);
    }
    information += kStep * slope * slope / density;
    mean += kStep * density * x;
    square += kStep * density * x * x;
  }
  return information * (square - mean * mean);
}

TEST_CASE("ICA reaches the Cramér–Rao bound, and beats decorrelation at edges", "[ica][slow]") {
  constexpr Index kRows = 4000;
  constexpr int kFits = 6;
  const auto efficient = [](double kappa) {
    return efficient_amari(kappa, kRows) * with_scatter(4, kFits);
  };
  // Student's t has κ = ν (ν + 1) / ((ν + 3) (ν − 2)). A hard edge has no finite κ.
  const std::array bounds{efficient(2),
                          efficient(2),
                          efficient(1.25),
                          efficient(std::numbers::pi * std::numbers::pi / 9),
                          decorrelating_amari(kRows),
                          decorrelating_amari(kRows),
                          efficient(information({-2.5, 2.5}, {0.5, 0.5})),
                          efficient(information({-2.5, 2.5}, {0.75, 0.25})),
                          efficient(information({-1.2, 1.2}, {0.75, 0.25})),
                          efficient(information({-6, -2, 2, 6}, {0.15, 0.35, 0.35, 0.15}))};
  for (std::size_t k = 0; k < bounds.size(); ++k) {
    INFO(kSourceFamilies[k].name);
    double sum = 0;
    for (int fit = 0; fit < kFits; ++fit)
      sum += amari(std::vector(4, kSourceFamilies[k]), kRows, fit);
    CHECK(sum / kFits < bounds[k]);
  }
  // Picard's and FastICA's medians on four of these families at a time are both above 0.017.
  CHECK(amari({kSourceFamilies.begin(), kSourceFamilies.end()}, kRows) < 0.017);
}

TEST_CASE("ICA separates discrete, spiky and Cauchy sources", "[ica]") {
  const SourceFamily binary{"binary", [](Random& r) { return r.uniform() < 0.5 ? -1.0 : 1.0; }};
  // Its skewness and kurtosis are those of a Gaussian.
  const SourceFamily ternary{"ternary", [](Random& r) {
                               const Index face = r.below(6);
                               return face < 4 ? 0 : std::numbers::sqrt3 * (face == 4 ? -1 : 1);
                             }};
  const SourceFamily cauchy{"Cauchy",
                            [](Random& r) { return std::tan(std::numbers::pi * r.uniform()); }};
  // Atoms and infinite variances allow errors of order 1 / T, far below those of decorrelation.
  for (const SourceFamily& family : {binary, ternary, cauchy}) {
    INFO(family.name);
    CHECK(amari(std::vector(3, family), 2000) < decorrelating_amari(2000));
  }
  // Nearly all the information is that of the quiet Gaussian.
  CHECK(amari(std::vector(3, kSpikes), 4000) <
        efficient_amari(0.995 / (0.33 * 0.33), 4000) * with_scatter(3));
}

TEST_CASE("ICA keeps rare spikes out of the other sources", "[ica][slow]") {
  // Only the 20 clicks show their leak into another source. They hold all the variance, so least
  // squares on them has the variance 1 / T, as for κ = (1 + √5) / 2.
  double sum = 0;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    CHECK(amari(std::vector(3, kClicks), 4000, seed) < decorrelating_amari(4000));
    sum += amari({kClicks, kUniform, kSourceFamilies[6]}, 4000, seed);
  }
  CHECK(sum / 5 < efficient_amari(std::numbers::phi, 4000));
}

TEST_CASE("ICA works on short recordings", "[ica][slow]") {
  // No source here has less information than a Laplace one. On four modes the better peer's median
  // is 0.0215 at 16 times as many rows.
  const double bound = efficient_amari(2, 250) * with_scatter(4);
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    CHECK(amari({kLaplace, kUniform, kSourceFamilies[5], kSourceFamilies[7]}, 250, seed) < bound);
    CHECK(amari(std::vector(4, kSourceFamilies[9]), 250, seed) < 4 * 0.0215);
  }
}

TEST_CASE("ICA with fixed densities separates heavy tails", "[ica]") {
  CHECK(amari(std::vector(3, kLaplace), 4000, 1, IcaDensity::laplace) <
        efficient_amari(2, 4000) * with_scatter(3));
  // Picard's nonlinearity is like the logistic one, and its median is 0.0145.
  double sum = 0;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    sum += amari(std::vector(3, kLaplace), 4000, seed, IcaDensity::logistic);
  }
  CHECK(sum / 4 < 0.0145 * with_scatter(3, 4));
}

TEST_CASE("ICA on Laplace sources is nearly as accurate as maximum likelihood", "[ica][slow]") {
  constexpr int kRuns = 30;
  double error = 0;
  for (std::uint64_t seed = 0; seed < kRuns; ++seed) {
    Random random(seed);
    const MatrixXd unmixing = orthogonal_matrix(4, random);
    const MatrixXd X = draw_sources(std::vector(4, kLaplace), 8000, random) * unmixing;
    error += (matched_rows(fit_ica(X).unmixing, unmixing) - unmixing).squaredNorm();
  }
  // In the limit, 12 leaks of variance 2/3 and 4 scales of variance 5/4 sum to 13. One run has the
  // variance 2 (12 · 5/9 + 4 · 25/16) = 26, as the two leaks of a pair have the covariance 1/3.
  CHECK(8000 * error / kRuns < 13 + 3 * std::sqrt(26.0 / kRuns));
}

TEST_CASE("ICA separates three recorded sounds", "[ica][slow]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const MatrixXd sources = read_reference("ica/cocktail_sources.csv");
  const MatrixXd mixing = read_reference("ica/cocktail_mixing.csv");
  const Eigen::VectorXd sizes = detail::moments(sources, 1).standard_deviations();
  const auto ica = fit_ica(sources * mixing.transpose());
  CHECK(amari_index(ica.unmixing, mixing * sizes.asDiagonal()) < 0.0039);  // FastICA's
}

TEST_CASE("ICA finds the foetal heartbeat", "[ica]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const MatrixXd X = read_reference("ica/foetal_ecg.csv");
  const auto ica = fit_ica(X);
  CHECK(ica.summary.converged());
  const MatrixXd sources = ica.transform(X);
  constexpr Index kBeat = 112;  // samples
  const Index overlap = X.rows() - kBeat;
  double periodicity = 0;
  for (Index j = 0; j < sources.cols(); ++j) {
    const Eigen::VectorXd energy = sources.col(j).array().square() - 1;
    periodicity = std::max(periodicity,
                           energy.head(overlap).dot(energy.tail(overlap)) / energy.squaredNorm());
  }
  CHECK(periodicity > 0.6);                 // nine tenths of FastICA's 0.67
  CHECK(ica.summary.outliers.size() < 14);  // The mother's 14 beats are a source, not faults.
}

}  // namespace unnorm::test::ica_accuracy
