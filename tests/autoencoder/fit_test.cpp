#include "support/catch.hpp"
#include "support/samples.hpp"
#include "unnorm/autoencoder.hpp"
#include "unnorm/autoencoder/censoring.hpp"
#include "unnorm/noise.hpp"
#include "unnorm/pca.hpp"

namespace unnorm::test::autoencoder {

/// A curve that winds through six columns, with Gaussian noise of deviation 0.03.
Eigen::MatrixXd curve(Index rows, std::uint64_t seed) {
  Eigen::MatrixXd X = 0.03 * normal_matrix(rows, 6, seed);
  Random random(seed, "curve");
  for (auto row : X.rowwise()) {
    const double t = 2 * random.uniform() - 1;
    row += Eigen::RowVectorXd{
        {2 * t, std::sin(2 * t), std::cos(2 * t), t * t, std::sin(4 * t) / 2, std::cos(4 * t) / 2}};
  }
  return X;
}

/// Two Gaussian causes behind eight columns, with noise of deviation 0.5.
Eigen::MatrixXd linear_causes(Index rows, std::uint64_t seed) {
  return times_transpose(normal_matrix(rows, 2, seed), normal_matrix(8, 2, 100)) +
         0.5 * normal_matrix(rows, 8, seed + 50);
}

TEST_CASE("An autoencoder follows a curve down to the noise, where PCA cannot") {
  const Eigen::MatrixXd X = curve(2000, 1);
  const Eigen::MatrixXd fresh = curve(1000, 2);
  const auto fit = fit_autoencoder(X, 1, {.hidden = {32, 32}, .max_epochs = 300});
  const Eigen::VectorXd errors = fit.reconstruction_error(fresh);
  // The noise across the curve has five dimensions. Rows near a cut in the code fare worse.
  CHECK((errors.array() < 1.5 * 5 * 0.03 * 0.03).count() > 500);
  const auto pca = fit_pca(X, {.components = 1});
  CHECK((pca.inverse_transform(pca.transform(fresh)) - fresh).squaredNorm() > 5 * errors.sum());
  const Eigen::MatrixXd rebuilt = fit.inverse_transform(fit.transform(fresh));
  CHECK(largest_gap((rebuilt - fresh).rowwise().squaredNorm(), errors) < 1e-12);
}

TEST_CASE("A VAE reaches the likelihood of probabilistic PCA, with just its units", "[slow]") {
  const Eigen::MatrixXd X = linear_causes(5000, 1);
  const Eigen::MatrixXd fresh = linear_causes(4000, 2);
  // Tipping and Bishop (1999): the leading components, and the mean of the other variances.
  const auto pca = fit_pca(X);
  Eigen::VectorXd variances = pca.variances;
  variances.tail(6).setConstant(variances.tail(6).mean());
  const GaussianNoise<double> ppca(
      pca.mean, times_transpose(pca.components.transpose() * variances.asDiagonal(),
                                pca.components.transpose()));
  const double best = log_density(ppca, fresh).mean();

  const auto fit = fit_vae(X, 5, {.hidden = {32}});
  const double likelihood = fit.log_likelihood(fresh, 64).mean();
  CHECK(likelihood == Approx(best).margin(0.03));
  CHECK(fit.elbo(fresh).mean() == Approx(best).margin(0.08));
  CHECK(fit.summary.active_units.size() == 2);
  const Eigen::MatrixXd covariance = plain_covariance(X);
  CHECK((plain_covariance(fit.sample(20000, 1)) - covariance).norm() < 0.06 * covariance.norm());
}

TEST_CASE("A VAE's probabilities of all binary rows add up to 1, as its draws show") {
  const Eigen::MatrixXd X = (linear_causes(2000, 3).leftCols(4).array() > 0).cast<double>();
  const auto fit = fit_vae(X, 2, {.hidden = {16}, .max_epochs = 60});
  Eigen::MatrixXd states(16, 4);
  for (Index i = 0; i < 16; ++i) {
    for (Index j = 0; j < 4; ++j) states(i, j) = static_cast<double>((i >> j) & 1);
  }
  const Eigen::ArrayXd chances = fit.log_likelihood(states, 20000).array().exp();
  CHECK(chances.sum() == Approx(1).margin(0.02));
  CHECK((fit.elbo(states, 2000).array() < chances.log() + 0.02).all());
  const Eigen::MatrixXd draws = fit.sample(20000, 1);
  Eigen::ArrayXd shares = Eigen::ArrayXd::Zero(16);
  for (const auto row : draws.rowwise())
    shares[std::lround(row.dot(Eigen::RowVector4d(1, 2, 4, 8)))] += 1.0 / 20000;
  CHECK(largest_gap(shares, chances) < 0.015);
  CHECK_THROWS_WITH(fit.elbo(2 * states), ContainsText("Bernoulli"));
}

TEST_CASE("The normal tail of a censored column agrees with erfc") {
  for (const long double t : {-100.0L, -9.0L, -2.5L, -0.25L, 0.0L, 0.5L, 3.0L, 20.0L}) {
    const detail::NormalTail tail(simd::broadcast(static_cast<float>(t)));
    const auto mass = [](long double z) { return std::erfc(-z / std::sqrt(2.0L)) / 2; };
    const long double density =
        std::exp(-t * t / 2) / std::sqrt(2 * std::numbers::pi_v<long double>);
    const auto is = [](long double value) {
      return Approx(static_cast<double>(value)).epsilon(1e-5).margin(1e-6);
    };
    CHECK(tail.log_mass[0] == is(std::log(mass(t))));
    CHECK(tail.slope[0] == is(density / mass(t)));
    CHECK(tail.excess[0] == is(density - std::abs(t) * mass(-std::abs(t))));
  }
}

TEST_CASE("A VAE gives a common bound its probability, in its draws and in its likelihood") {
  // Each column is 0 with probability Φ(1) = 0.841, and has the mean 50 (φ(1) − Φ(−1)) = 4.17.
  const Eigen::MatrixXd X = 50 * (normal_matrix(4000, 3, 8).array() - 1).max(0);
  const auto fit = fit_vae(X, 1, {.hidden = {8}, .max_epochs = 20});
  const Eigen::MatrixXd draws = fit.sample(20000, 1);
  CHECK(draws.minCoeff() == 0);
  CHECK((draws.array() == 0).cast<double>().mean() == Approx(0.841).margin(0.02));
  CHECK(draws.mean() == Approx(4.17).margin(0.6));
  CHECK(fit.inverse_transform(fit.transform(X)).mean() == Approx(4.17).margin(0.6));
  CHECK(std::exp(fit.log_likelihood(Eigen::MatrixXd::Zero(1, 3), 4000)[0]) ==
        Approx((draws.rowwise().sum().array() == 0).cast<double>().mean()).margin(0.015));
  // Minus the entropy of three columns, with probabilities at 0 and densities above it.
  CHECK(fit.log_likelihood(X, 16).mean() == Approx(-3.336).margin(0.2));
  const auto plain = fit_autoencoder(X, 2, {.hidden = {8}, .max_epochs = 20});
  CHECK(plain.inverse_transform(plain.transform(X)).minCoeff() == 0);
}

TEST_CASE("Autoencoders follow the columns' units, and not the threads") {
  const Eigen::MatrixXd X = curve(600, 4);
  const Eigen::VectorXd units{{1e-6, 1e6, 1, 1e3, 1e-3, 1}};
  const Eigen::MatrixXd scaled = (X.array() + 100).matrix() * units.asDiagonal();
  const auto fit = fit_vae(X, 2, {.threads = 1, .max_epochs = 10});
  CHECK(fit_vae(X, 2, {.threads = 3, .max_epochs = 10}).elbo(X) == fit.elbo(X));
  CHECK(fit_vae(scaled, 2, {.max_epochs = 10}).elbo(scaled).mean() ==
        Approx(fit.elbo(X).mean()).margin(0.05));
  const AutoencoderOptions brief{.hidden = {16}, .max_epochs = 10};
  CHECK(largest_gap(fit_autoencoder(scaled, 1, brief).transform(scaled),
                    fit_autoencoder(X, 1, brief).transform(X)) < 0.02);
}

TEST_CASE("One wild cell does a VAE little harm, and its draws of counts are counts") {
  Eigen::MatrixXd X = linear_causes(2000, 7);
  X.col(3) = X.col(3).array().max(0).round();
  const Eigen::MatrixXd rest = X.bottomRows(1000);
  const VaeOptions brief{.hidden = {16}, .max_epochs = 40};
  const double clean = fit_vae(X, 2, brief).elbo(rest).mean();
  X(7, 0) = X(8, 3) = 99999;
  const auto fit = fit_vae(X, 2, brief);
  CHECK(fit.elbo(rest).mean() > clean - 1);
  CHECK(fit.sample(2000).col(3).minCoeff() == 0);
}

TEST_CASE("Autoencoders take constant and integer columns, and rows far outside") {
  Eigen::MatrixXd X = linear_causes(800, 5);
  X.col(0).setConstant(7);
  X.col(1) = (3 * X.col(1)).array().round();
  const auto fit = fit_vae(X, 2, {.hidden = {16}, .max_epochs = 20});
  const Eigen::MatrixXd draws = fit.sample(500);
  CHECK((draws.col(0).array() == 7).all());
  CHECK((draws.col(1).array() == draws.col(1).array().round()).all());
  const auto plain = fit_autoencoder(X, 2, {.hidden = {16}, .max_epochs = 20});
  CHECK((plain.inverse_transform(plain.transform(X)).col(0).array() == 7).all());

  const Eigen::MatrixXd distant = 1e30 * normal_matrix(3, 8, 6);
  CHECK(fit.log_likelihood(distant, 4).allFinite());
  CHECK(fit.elbo(distant).maxCoeff() < fit.elbo(X).minCoeff());
  CHECK(plain.transform(distant).allFinite());

  CHECK_THROWS_WITH(fit_autoencoder(X, 0), ContainsText("latent"));
  CHECK_THROWS_WITH(fit_vae(X, 2, {.likelihood = Likelihood::bernoulli}),
                    ContainsText("between 0 and 1"));
  CHECK_THROWS_WITH(fit_vae(Eigen::MatrixXd::Ones(50, 3), 1), ContainsText("equal"));
}

}  // namespace unnorm::test::autoencoder
