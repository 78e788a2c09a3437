// Error bars, bounds and weights for the losses that have no Z.
#include <Eigen/Dense>

#include "contrast/models.hpp"
#include "support/catch.hpp"
#include "support/classes.hpp"
#include "unnorm/contrast.hpp"
#include "unnorm/model/ising.hpp"

namespace unnorm::test::paired_infer {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// H⁻¹ V H⁻¹ of the multinomial likelihood, for one feature and all classes but the first.
MatrixXd likelihood_sandwich(const Classes& data, const MatrixXd& shares) {
  const Index free = shares.cols() - 1;
  MatrixXd H = MatrixXd::Zero(2 * free, 2 * free);
  MatrixXd V = H;
  for (Index i = 0; i < shares.rows(); ++i) {
    const auto feature = [&](Index a) { return a % 2 == 0 ? data.X(i, 0) : 1; };
    const auto share = [&](Index a) { return shares(i, 1 + a / 2); };
    const auto residual = [&](Index a) {
      return (std::lround(data.y[i]) == 1 + a / 2 ? 1 : 0) - share(a);
    };
    for (Index a = 0; a < H.rows(); ++a) {
      for (Index b = 0; b < H.rows(); ++b) {
        H(a, b) += feature(a) * feature(b) * share(a) * ((a / 2 == b / 2 ? 1 : 0) - share(b));
        V(a, b) += feature(a) * feature(b) * residual(a) * residual(b);
      }
    }
  }
  const MatrixXd inverse = H.inverse();
  return inverse * V * inverse;
}

TEST_CASE("With room for every class, ranking NCE has the error bars of the likelihood") {
  const Classes data(1500, 1, 4, 1, 2);
  const SoftmaxModel<double> model(1, 4);
  const auto fit =
      fit_ranking_nce(model, data.X, data.y, {.start = VectorXd::Zero(8), .frozen = {0, 1}});
  const Inference found = infer(fit, data.X, data.y);
  const MatrixXd expected = likelihood_sandwich(data, model.probabilities(fit.parameters, data.X));
  CHECK(found.covariance.bottomRightCorner(6, 6).isApprox(expected, 1e-5));
  CHECK(found.held == std::vector<Index>{0, 1});
  CHECK(found.unidentified.empty());
  CHECK_THROWS_WITH(infer(fit, -data.X, data.y), ContainsText("from an optimum"));

  // Without a reference class, one vector can be added to all.
  CHECK(infer(fit_ranking_nce(model, data.X, data.y), data.X, data.y).unidentified.size() == 8);
}

TEST_CASE("The scale of the weights does not change a paired fit's errors") {
  const VectorXd x = gamma_sample(500, 0);
  const auto errors = [&](double scale) {
    const NceOptions options{.weights = scale * (1 + normal_matrix(500, 1, 1).array().abs())};
    return infer(fit_ranking_nce(gamma_model(), x, options), x).standard_errors;
  };
  CHECK(errors(1e5).isApprox(errors(1), 0.1));  // the negatives differ
}

TEST_CASE("Training reports the couplings that have no finite optimum") {
  MatrixXd spins = normal_matrix(2000, 6, 0).array().sign();
  spins.col(1) = spins.col(1).cwiseMin(-spins.col(0));
  const auto fit = train_nce(IsingModel<double>(6), spins, {.max_iterations = 100});
  CHECK(fit.summary.unbounded == std::vector<Index>{0, 1, 6});
}

TEST_CASE("The intervals of conditional and ranking NCE cover the truth", "[slow]") {
  constexpr int kSets = 100;
  const bool ranking = GENERATE(false, true);
  const bool weighted = GENERATE(false, true);
  double covered = 0;
  for (int set = 0; set < kSets; ++set) {
    const VectorXd x = gamma_sample(300, set);
    NceOptions options{.noise_ratio = 4, .seed = static_cast<std::uint64_t>(set), .threads = 1};
    if (weighted) options.weights = normal_matrix(300, 1, 1000 + set).cwiseAbs();
    const auto fit = ranking
                         ? fit_ranking_nce(gamma_model(), x, GaussianNoise<double>::fit(x), options)
                         : fit_conditional_nce(gamma_model(), x, NoiseScale(1.5), options);
    const MatrixXd ends = infer(fit, x).intervals();
    covered += ends(0, 0) < 2 && 2 < ends(0, 1) ? 1 : 0;
  }
  CHECK(covered / kSets == Approx(0.95).margin(3 * std::sqrt(0.95 * 0.05 / kSets)));
}

}  // namespace unnorm::test::paired_infer
