#include <Eigen/Dense>
#include <cstdio>
#include <functional>
#include <string>

#include "support/catch.hpp"
#include "support/reference_data.hpp"
#include "support/sources.hpp"
#include "unnorm/ica.hpp"
#include "unnorm/ica/whiten.hpp"

namespace unnorm::test::ica_rank {

using Eigen::MatrixXd;

Index sources_in(const MatrixXd& X) {
  return detail::whiten_for_ica(detail::Check("test"), X, 0, 1).whitening.forward.rows();
}

double printed(const char* format, double value) {
  std::array<char, 40> text{};
  std::snprintf(text.data(), text.size(), format, value);
  return std::stod(text.data());
}

/// A way to store a value of about 10, and the deviation of its error.
struct Storage {
  std::string_view name;
  double error;
  std::function<double(double)> store;
};

std::vector<Storage> storages() {
  constexpr double kGain = 0.0195;
  const double uniform = 1 / std::sqrt(12.0);
  const auto converted = [](double x) { return std::round(x / kGain) * kGain; };
  return {
      {"float", 2e-5, [](double x) { return static_cast<float>(x); }},  // with sums in float
      {"half", uniform / 128,
       [](double x) { return static_cast<float>(Eigen::half(static_cast<float>(x))); }},
      {"two decimals", 0.01 * uniform, [](double x) { return printed("%.2f", x); }},
      {"five decimals", 1e-5 * uniform, [](double x) { return printed("%.5f", x); }},
      {"four digits", 0.01 * uniform, [](double x) { return printed("%.4g", x); }},
      {"gain and offset", kGain * uniform, [=](double x) { return converted(x) + 1 / 3.0; }},
      {"gain, in float", kGain * uniform,
       [=](double x) { return static_cast<float>(converted(x)); }},
      {"gain, printed", kGain * uniform, [=](double x) { return printed("%.4f", converted(x)); }}};
}

TEST_CASE("ICA drops rounding, and keeps a source ten times as strong", "[ica]") {
  Random random(1);
  const MatrixXd sources = draw_sources(std::vector(6, kLaplace), 2000, random);
  const MatrixXd mixing = orthogonal_matrix(6, random);
  for (const Storage& storage : storages()) {
    INFO(storage.name);
    Eigen::VectorXd sizes = Eigen::VectorXd::Zero(6);
    sizes.head(4).setConstant(10);
    CHECK(sources_in((sources * sizes.asDiagonal() * mixing).unaryExpr(storage.store)) == 4);
    sizes[4] = 10 * storage.error;
    CHECK(sources_in((sources * sizes.asDiagonal() * mixing).unaryExpr(storage.store)) == 5);
  }
}

TEST_CASE("ICA keeps tiny units, rare spikes and exact codes beside rounded columns", "[ica]") {
  Random random(2);
  MatrixXd X = 10 * draw_sources(std::vector(6, kLaplace), 2000, random);
  X.col(2) = X.col(0) + X.col(1);
  X.col(3) = X.col(0) - X.col(1);
  X(77, 3) += 5;  // far too little variance to show
  X.leftCols(5) = X.leftCols(5).array().round();
  X.col(4) = (X.col(4).array() > 10).cast<double>();
  X.col(5) *= 1e-12;
  CHECK(sources_in(X.leftCols(3)) == 2);
  CHECK(sources_in(X(Eigen::indexing::all, std::vector{0, 1, 3})) == 3);
  CHECK(sources_in(X(Eigen::indexing::all, std::vector{0, 1, 2, 4, 5})) == 4);
  CHECK(fit_ica(X.leftCols(3), {.components = 3}).unmixing.rows() == 3);
}

TEST_CASE("ICA of rounded data has the density of the exact data", "[ica]") {
  Random random(3);
  const MatrixXd exact =
      draw_sources(std::vector(2, kLaplace), 2000, random) * normal_matrix(2, 3, random);
  const MatrixXd X = (exact * 1000).array().round() / 1000;
  const auto ica = fit_ica(X);
  REQUIRE(ica.unmixing.rows() == 2);
  CHECK((ica.inverse_transform(ica.transform(X)) - X).cwiseAbs().maxCoeff() < 1e-3);
  const MatrixXd gram = ica.mixing.transpose() * ica.mixing;
  CHECK(ica.log_abs_det == Approx(-std::log(gram.determinant()) / 2).margin(1e-9));
}

TEST_CASE("ICA of average-referenced EEG has one source less", "[ica][slow]") {
  SKIP_WITHOUT_REFERENCE_DATA();
  const MatrixXd X = read_reference("eeg/eeglab32.csv");
  CHECK(sources_in(X) == 32);
  const Eigen::MatrixXf single = X.cast<float>();
  const Eigen::VectorXf means = single.rowwise().mean();
  const MatrixXd in_float = (single.colwise() - means).cast<double>();
  CHECK(sources_in(in_float) == 31);
  CHECK(sources_in(in_float.unaryExpr([](double x) { return printed("%.8g", x); })) == 31);
  const MatrixXd referenced = X.colwise() - X.rowwise().mean();
  for (const double scale : {1.0, 100.0, 1000.0}) {
    CHECK(sources_in((referenced * scale).array().round() / scale) == 31);
  }
}

}  // namespace unnorm::test::ica_rank
