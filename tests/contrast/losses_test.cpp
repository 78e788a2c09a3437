#include "contrast/models.hpp"
#include "support/catch.hpp"
#include "support/classes.hpp"
#include "unnorm/contrast.hpp"
#include "unnorm/contrast/hard_negatives.hpp"

namespace unnorm::test::paired_losses {

/// K negatives for each row, whose last column is its response. With θ, a first fit picks them.
detail::Batch<double> negatives_for(const AnyModel<double>& model, const Eigen::MatrixXd& rows,
                                    const Eigen::VectorXd& weights, const AnyNoise<double>* given,
                                    Index count, const Eigen::VectorXd& theta = {}) {
  const detail::Check check("test");
  const detail::ResponseNoise<double> noise(check, model.support(), rows, {}, 0, 1, given, 1);
  detail::NegativePicker<double> picker(noise, model, theta);
  Random random(0);
  return detail::paired_batch<double>(
      check, rows, weights, count, 1, 1, [&](const auto& block, int) {
        theta.size() > 0 ? picker.fill(block, random) : noise.fill(block, random);
      });
}

/// The loss of the gamma model by its definition, one point at a time.
double by_definition(const detail::Batch<double>& batch, const Eigen::VectorXd& weights,
                     const Eigen::VectorXd& theta, bool ranking) {
  const auto odds = [&](const detail::PointSet<double>& set, Index block, Index i) -> long double {
    const long double x = set.points[block](i, 0);
    return x > 0 ? std::pow(x, theta[0]) * std::exp(-theta[1] * x - set.log_noise[block][i]) : 0;
  };
  const Index count = batch.per_row;
  long double total = 0;
  for (Index row = 0; row < weights.size(); ++row) {
    const Index b = row / kBlockRows;
    const Index i = row % kBlockRows;
    long double ratios = 0;
    long double logs = 0;
    for (Index k = 0; k < count; ++k) {
      const long double ratio = odds(*batch.noise, b * count + k, i) / odds(*batch.data, b, i);
      ratios += ratio;
      logs += std::log1p(ratio) / count;
    }
    total += weights[row] * (ranking ? std::log1p(ratios) : logs);
  }
  return static_cast<double>(total) / weights.sum();
}

TEST_CASE("Paired losses and their gradients match their definitions") {
  const bool ranking = GENERATE(false, true);
  const Eigen::VectorXd x = gamma_sample(300, 1);
  const Eigen::VectorXd weights = normal_matrix(300, 1, 2).cwiseMax(0);
  // This noise falls below 0 too, where ln φ is not defined.
  const AnyNoise<double> noise = GaussianNoise<double>::fit(x);
  const detail::Batch<double> batch = negatives_for(gamma_model(), x, weights, &noise, 5);
  const detail::Contrast<double> contrast{
      detail::guarded<double>(gamma_model(), {}),
      ranking ? detail::ranking<double> : detail::pairwise_logistic<double>, batch, 2};
  const Eigen::Vector3d theta(1.5, 0.7, 0);
  const Eigen::VectorXd gradient = contrast.evaluate(theta).gradient;
  CHECK(contrast.value(theta) ==
        Approx(by_definition(batch, weights, theta, ranking)).epsilon(1e-12));
  for (Index j = 0; j < 3; ++j) {
    const Eigen::Vector3d step = 1e-5 * Eigen::Vector3d::Unit(j);
    const double rise = by_definition(batch, weights, theta + step, ranking) -
                        by_definition(batch, weights, theta - step, ranking);
    CHECK(gradient[j] == Approx(rise / 2e-5).margin(1e-8));
  }
}

TEST_CASE("With room for every class, hard negatives give minus the log-likelihood") {
  constexpr Index kRows = 10;
  const SoftmaxModel<double> model(1, 12);
  const Eigen::VectorXd theta = 2 * normal_matrix(24, 1, 3);
  Eigen::MatrixXd rows = Eigen::MatrixXd::Ones(kRows, 2);
  rows.col(1).setConstant(GENERATE(0, 7));
  const detail::Contrast<double> contrast{model, detail::ranking<double>,
                                          negatives_for(model, rows, {}, nullptr, 11, theta)};
  const double share =
      model.probabilities(theta, rows.topLeftCorner(1, 1))(0, static_cast<Index>(rows(0, 1)));
  CHECK(contrast.value(detail::with_constant(theta, 0)) == Approx(-std::log(share)));
}

TEST_CASE("Hard negatives from a wrong first fit leave the truth at the optimum") {
  const Classes data(6000, 1, 12, 1, 4);
  const SoftmaxModel<double> model(1, 12);
  Eigen::MatrixXd rows(6000, 2);
  rows << data.X, data.y;
  const detail::Contrast<double> contrast{
      model, detail::ranking<double>,
      negatives_for(model, rows, {}, nullptr, 3, normal_matrix(24, 1, 5))};
  const Eigen::VectorXd gradient =
      contrast.evaluate(detail::with_constant(data.truth.transpose().reshaped(), 0)).gradient;
  // An entry has a variance of at most 1 / (4 T), and far less for all but the commonest class.
  CHECK(gradient.cwiseAbs().maxCoeff() < 1 / std::sqrt(6000.0));
}

TEST_CASE("Inclusion chances are capped at 1, and otherwise in proportion") {
  const Eigen::Array4d shares(0.7, 0.2, 0.06, 0.04);
  CHECK(largest_gap(detail::inclusion_chances(shares, 3), Eigen::Vector4d(1, 1, 0.6, 0.4)) < 1e-14);
  CHECK(largest_gap(detail::inclusion_chances(shares, 1), shares) < 1e-14);
}

}  // namespace unnorm::test::paired_losses
