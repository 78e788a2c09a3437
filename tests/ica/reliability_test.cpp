#include <cstdio>
#include <sstream>

#include "support/catch.hpp"
#include "support/reference_data.hpp"
#include "support/sources.hpp"
#include "unnorm/ica.hpp"

namespace unnorm::test::ica_reliability {

using Eigen::MatrixXd;

/// The correlation over X of each component of one fit with its best match in another.
Eigen::VectorXd recurrence(const IcaFit<double>& one, const IcaFit<double>& other,
                           const MatrixXd& X) {
  const auto standardised = [&](const IcaFit<double>& fit) -> MatrixXd {
    const MatrixXd sources = fit.transform(X);
    return (sources.rowwise() - sources.colwise().mean()).colwise().normalized();
  };
  return (standardised(one).transpose() * standardised(other)).cwiseAbs().rowwise().maxCoeff();
}

TEST_CASE("reliability is the correlation with a fit to other data", "[ica][slow]") {
  constexpr int kPairs = 10;
  Random random(1);
  double predicted = 0;
  double found = 0;
  for (int pair = 0; pair < kPairs; ++pair) {
    const MatrixXd X = draw_sources(std::vector(4, kLaplace), 4000, random);
    const auto ica = fit_ica(X.topRows(2000));
    CHECK(ica.summary.identified());
    predicted += 1 - ica.summary.reliability.mean();
    found += 1 - recurrence(ica, fit_ica(X.bottomRows(2000)), X).mean();
  }
  // `found` is a sum of at least 60 squares, so three standard errors are 55% of it.
  CHECK(found == Approx(predicted).epsilon(3 * std::sqrt(2.0 / (6 * kPairs))));
}

TEST_CASE("ICA says which components are not identified", "[ica]") {
  Random random(8);
  const auto all = fit_ica(normal_matrix(3000, 8, random));
  CHECK(all.summary.converged());
  CHECK(all.summary.rounds <= 4);
  CHECK(all.summary.near_gaussian.size() == 8);
  std::ostringstream printed;
  printed << all.summary;
  CHECK_THAT(printed.str(), ContainsText("not identified"));

  const MatrixXd sources = draw_sources({kLaplace, kGaussian, kUniform, kGaussian}, 3000, random) *
                           Eigen::Vector4d(4, 3, 2, 1).asDiagonal();
  const auto one = fit_ica(sources.leftCols(3));
  CHECK(one.summary.near_gaussian == std::vector<Index>{1});
  CHECK(one.summary.identified());
  const IcaSummary two = fit_ica(sources).summary;
  CHECK((two.reliability.array() >= IcaSummary::kReliable).count() == 2);
  for (const Index i : two.near_gaussian) CHECK(two.reliability[i] < IcaSummary::kReliable);
}

TEST_CASE("sources that look the same at every angle are not identified", "[ica][slow]") {
  Random random(2);
  MatrixXd slow = normal_matrix(8000, 4, random);
  MatrixXd swelling = slow;
  for (Index i = 1; i < slow.rows(); ++i) {
    slow.row(i) += 0.98 * slow.row(i - 1);
    swelling.row(i) *= std::exp(0.4 * random.normal());
  }
  CHECK(!fit_ica(slow).summary.identified());
  CHECK(!fit_ica(swelling).summary.identified());
}

TEST_CASE("slow waves and rare clicks are identified", "[ica]") {
  Random random(3);
  MatrixXd waves = 0.2 * normal_matrix(2000, 3, random);
  for (Index i = 0; i < waves.rows(); ++i) {
    const double time = static_cast<double>(i) / 250;
    waves.row(i) += Eigen::RowVector3d(std::sin(2 * time), std::sin(3 * time) > 0 ? 1 : -1,
                                       2 * (time - std::floor(time)));
  }
  const MatrixXd mixing = mixing_matrix(3, random);
  CHECK(fit_ica(waves * mixing).summary.identified());
  CHECK(fit_ica(draw_sources(std::vector(3, kClicks), 4000, random) * mixing).summary.identified());
}

/// A zipped NumPy file of floats, stored by columns; empty if `unzip` cannot be run.
MatrixXd motor_imagery() {
  constexpr Index kHeaderFloats = 32;
  constexpr Index kRows = 40000;
  const std::string path = (reference_folder() / "eeg/motor64.npz").string();
  std::vector<float> values(kHeaderFloats + 64 * kRows);
  std::FILE* pipe = popen(("unzip -p '" + path + "' X.npy").c_str(), "r");
  if (pipe == nullptr) return {};
  const std::size_t count = std::fread(values.data(), sizeof(float), values.size(), pipe);
  pclose(pipe);
  if (count < values.size()) return {};
  return Eigen::MatrixXf::Map(&values[kHeaderFloats], kRows, 64).cast<double>();
}

void check_recurrence_with_another_seed(const MatrixXd& X) {
  constexpr double kRecurs = 0.9;  // the usual threshold for EEG components
  const auto ica = fit_ica(X);
  const Eigen::ArrayXd matches = recurrence(ica, fit_ica(X, {.seed = 1}), X);
  CHECK((!ica.summary.identified() || (matches > kRecurs).all()));
  const auto reliable = ica.summary.reliability.array() >= IcaSummary::kReliable;
  CHECK(2 * (reliable && matches > kRecurs).count() > reliable.count());
}

TEST_CASE("32 channels of EEG are identified only if their components recur", "[ica][slow]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  check_recurrence_with_another_seed(read_reference("eeg/eeglab32.csv"));
}

TEST_CASE("64 channels of EEG are identified only if their components recur", "[ica][slow]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const MatrixXd X = motor_imagery();
  SKIP_UNLESS(X.size() > 0, "needs the program unzip");
  check_recurrence_with_another_seed(X.topRows(20000));
}

}  // namespace unnorm::test::ica_reliability
