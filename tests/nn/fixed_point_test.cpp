#include "unnorm/nn/fixed_point.hpp"
#include "support/catch.hpp"
#include "support/samples.hpp"
#include "unnorm/autoencoder.hpp"
#include "unnorm/autoencoder/losses.hpp"
#include "unnorm/engine/network_objective.hpp"

namespace unnorm::test::fixed_point {

using detail::kStripRows;

detail::Strip<float> product(const detail::Strip<float>& x, const Eigen::MatrixXf& w) {
  detail::FixedPanels samples;
  samples.set(x);
  detail::FixedColumns columns;
  columns.resize(w.rows(), w.cols());
  columns.set(w.data(), 0, w.cols());
  detail::Strip<float> out(kStripRows, w.cols());
  samples.multiply(columns.factors(0, w.cols()), out.data());
  return out;
}

TEST_CASE("Products in fixed point keep within the bound of their rounding, in any units") {
  const Index n = GENERATE(1, 31, 64, 785);
  Eigen::MatrixXf w = normal_matrix(n, 11, 1).cast<float>();
  detail::Strip<float> x = normal_matrix(kStripRows, n, 2).cast<float>();
  x.row(0) = 1e9F * w.col(0).transpose();  // parallel vectors give the largest sum
  x.row(1) *= 1e-9F;
  x.row(2).setZero();
  x(3, n - 1) = w(n - 1, 3) = -1e6F;  // one entry has all the length
  w.col(4).setZero();
  const Eigen::MatrixXd a = x.cast<double>();
  const Eigen::MatrixXd b = w.cast<double>();
  // Each entry is off by at most half a unit, and float adds its own rounding.
  const double share = std::sqrt(static_cast<double>(n)) / 2 / detail::kFixedLength;
  const Eigen::MatrixXd bound =
      (2 * share + share * share + 1e-6) * a.rowwise().norm() * b.colwise().norm();
  const Eigen::MatrixXd error = product(x, w).cast<double>() - a.lazyProduct(b);
  CHECK((error.array().abs() <= bound.array()).all());

  x(5, 0) = kInfinity<float>;
  w(0, 6) = std::numeric_limits<float>::quiet_NaN();
  const Eigen::ArrayXXf spoilt = product(x, w);
  CHECK(spoilt.isFinite().count() == (kStripRows - 1) * (w.cols() - 1));
}

TEST_CASE("The gradient of wide layers in fixed point is that in float, at any count of threads") {
  const Eigen::MatrixXd X = normal_matrix(200, 131, 1);
  const detail::Coder coder = fit_autoencoder(X, 3, {.hidden = {145, 128}, .max_epochs = 1}).coder;
  const Eigen::VectorXf theta =
      coder.parameters + 0.05F * normal_matrix(coder.parameters.size(), 1, 2).cast<float>();
  const RowMajorMatrix<float> data = X.cast<float>();
  const detail::SquaredError loss(coder);
  const auto gradient = [&](Index first, Index count, int threads) {
    std::vector<Index> rows(count);
    std::iota(rows.begin(), rows.end(), first);
    Eigen::VectorXf found(theta.size());
    detail::NetworkObjective(loss, data, threads)(theta, rows, 0, &found);
    return found;
  };
  REQUIRE_FALSE(detail::FixedLayer::pays(131, 145, 100));
  const Eigen::VectorXf in_float = (gradient(0, 100, 1) + gradient(100, 100, 1)) / 2;
  const Eigen::VectorXf fixed = gradient(0, 200, 1);
  CHECK(fixed == gradient(0, 200, 3));
  // A term passes through at most 8 products, each of two factors that are off by √145 / 100,000.
  for (const detail::Network* network : loss.networks()) {
    for (const detail::Layer& layer : network->layers) {
      const auto own = Eigen::seqN(layer.first, layer.bias(layer.units) - layer.first);
      CHECK((fixed(own) - in_float(own)).norm() < 2e-3 * in_float(own).norm());
    }
  }
}

}  // namespace unnorm::test::fixed_point
