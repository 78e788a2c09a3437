#include "unnorm/nn/network.hpp"
#include "support/catch.hpp"
#include "support/samples.hpp"

namespace unnorm::test::network {

using detail::kStripRows;
using detail::Network;
using detail::Pass;

/// The outputs for a strip of inputs, by the definition of a layer.
Eigen::MatrixXd plain_outputs(const Network& network, const Eigen::VectorXd& theta,
                              Eigen::MatrixXd values) {
  for (const detail::Layer& layer : network.layers) {
    Eigen::ArrayXXd z(values.rows(), layer.units);
    for (Index unit = 0; unit < layer.units; ++unit) {
      z.col(unit).setConstant(theta[layer.bias(unit)]);
      for (Index j = 0; j < layer.reach(unit); ++j)
        z.col(unit) += theta[layer.weight(unit, j)] * values.col(j).array();
    }
    if (layer.activation == Activation::silu) z /= 1 + (-z).exp();
    if (layer.activation == Activation::relu) z = z.max(0);
    if (layer.activation == Activation::square) z = z.square();
    values = z;
  }
  return values;
}

TEST_CASE("Each kind of layer agrees with its definition, and with finite differences") {
  const Activation activation =
      GENERATE(Activation::silu, Activation::relu, Activation::none, Activation::square);
  const bool is_masked = GENERATE(false, true);
  const std::vector<Index> hidden{19, 6};
  Network network = Network::dense(detail::Check("test"), 5, hidden, 3, activation);
  Eigen::VectorXd theta = 0.5 * normal_matrix(network.end(), 1, 1);
  for (detail::Layer& layer : network.layers) {
    for (Index unit = 0; is_masked && unit < layer.units; ++unit) {
      const Index reach = layer.reaches.emplace_back((unit + 1) * layer.inputs / layer.units);
      theta.segment(layer.weight(unit, 0) + reach, layer.inputs - reach).setZero();
    }
  }
  Eigen::MatrixXd x = normal_matrix(kStripRows, 5, 2);
  const Eigen::MatrixXd adjoints = normal_matrix(kStripRows, 3, 3);

  Pass<double> pass;
  network.begin(pass);
  pass.input() = x;
  network.forward(theta, pass);
  CHECK(largest_gap(pass.output(), plain_outputs(network, theta, x)) <
        1e-13 * pass.output().cwiseAbs().maxCoeff());
  pass.adjoints.back() = adjoints;
  network.backward(theta, pass, /*to_inputs=*/true);
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(theta.size());
  for (const detail::Units& units : network.pieces())
    network.add_gradient(std::span<const Pass<double>>(&pass, 1), units, gradient);

  // A central difference of step 10⁻⁷ keeps about eight digits of the sum.
  const auto slope = [&](double& value) {
    const double middle = std::exchange(value, value + 1e-7);
    const Eigen::MatrixXd above = plain_outputs(network, theta, x);
    value = middle - 1e-7;
    const Eigen::MatrixXd rise = above - plain_outputs(network, theta, x);
    value = middle;
    return rise.cwiseProduct(adjoints).sum() / 2e-7;
  };
  const double margin = 1e-6 * gradient.cwiseAbs().maxCoeff();
  for (Index p = 0; p < theta.size(); ++p)
    CHECK(gradient[p] == Approx(slope(theta[p])).margin(margin));
  for (Index j = 0; j < x.cols(); ++j)
    CHECK(pass.adjoints.front()(7, j) == Approx(slope(x(7, j))).margin(margin));
}

}  // namespace unnorm::test::network
