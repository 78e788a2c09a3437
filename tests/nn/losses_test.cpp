#include "unnorm/autoencoder/losses.hpp"
#include "support/catch.hpp"
#include "support/samples.hpp"
#include "unnorm/autoencoder.hpp"
#include "unnorm/engine/network_objective.hpp"
#include "unnorm/flow.hpp"
#include "unnorm/flow/loss.hpp"
#include "unnorm/nonlinear_ica/segments.hpp"

namespace unnorm::test::network_losses {

/// Compares the gradient with central differences along each parameter. In float, a step of 1/256
/// leaves about three digits. A step across the kink of a ReLU leaves fewer, and so the norm
/// counts.
void check_gradient(const detail::NetworkLoss& loss, const Eigen::MatrixXd& X,
                    Eigen::VectorXf theta) {
  const RowMajorMatrix<float> data = X.cast<float>();
  std::vector<Index> rows(X.rows());
  std::iota(rows.begin(), rows.end(), 0);
  detail::NetworkObjective objective(loss, data, 2);
  Eigen::VectorXf gradient(theta.size());
  objective(theta, rows, 5, &gradient);
  Eigen::VectorXf differences = Eigen::VectorXf::Zero(theta.size());
  for (Index p = 0; p < theta.size(); ++p) {
    if (theta[p] == 0 && gradient[p] == 0) continue;  // a masked weight
    const float middle = std::exchange(theta[p], theta[p] + 1.0F / 256);
    const double above = objective(theta, rows, 5);
    theta[p] = middle - 1.0F / 256;
    differences[p] = static_cast<float>(128 * (above - objective(theta, rows, 5)));
    theta[p] = middle;
  }
  CHECK(gradient.norm() > 0.01);
  CHECK((gradient - differences).norm() < 0.02 * gradient.norm());
}

/// Moves the parameters that are not masked away from their optimum.
Eigen::VectorXf shaken(const Eigen::VectorXf& theta) {
  const Eigen::ArrayXf steps = 0.1F * normal_matrix(theta.size(), 1, 9).cast<float>();
  return theta.array() + (theta.array() != 0).cast<float>() * steps;
}

TEST_CASE("The losses of flows, autoencoders and segments agree with finite differences") {
  Eigen::MatrixXd X = normal_matrix(150, 4, 1);
  const detail::Flow flow =
      fit_flow(X, {.hidden = {9, 8}, .components = 3, .max_epochs = 3}).density.flow();
  check_gradient(detail::FlowLoss(flow), X, shaken(flow.parameters));

  const detail::Coder plain = fit_autoencoder(X, 2, {.hidden = {7}, .max_epochs = 3}).coder;
  check_gradient(detail::SquaredError(plain), X, shaken(plain.parameters));

  const detail::Check check("test");
  const std::vector<Index> hidden{6};
  const auto network = detail::Network::dense(check, 4, hidden, 5, Activation::silu);
  const detail::Segments segments = detail::find_segments(check, X.rows(), nullptr, 5);
  check_gradient(detail::SegmentLoss(network, segments), X,
                 normal_matrix(network.end(), 1, 2).cast<float>());

  X.col(1) = (X.col(1).array() > 0).cast<double>();
  X.col(2) = X.col(2).array().max(-0.3).min(1);
  const detail::Coder variational = fit_vae(X, 2, {.hidden = {7}, .max_epochs = 3}).coder;
  REQUIRE(variational.is_bernoulli(1));
  check_gradient(detail::NegativeElbo(variational), X, shaken(variational.parameters));
}

}  // namespace unnorm::test::network_losses
