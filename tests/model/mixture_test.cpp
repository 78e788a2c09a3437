#include "unnorm/model/mixture.hpp"
#include "unnorm/engine/start/known.hpp"
#include "unnorm/nce.hpp"

#include "support/conformance.hpp"
#include "support/samples.hpp"
#include "unnorm/autodiff.hpp"
#include "unnorm/model/gaussian.hpp"

namespace unnorm::test::mixture_models {

const Box kPositive(Eigen::VectorXd::Zero(1), Eigen::VectorXd::Constant(1, kInfinity<>));

/// ln φ = θ₀ ln x − θ₁ x by hand, with a gradient that is NaN for x < 0.
struct Gamma {
  using Scalar = double;
  Index dimension() const { return 1; }
  Index parameter_count() const { return 2; }
  Support support() const { return kPositive; }
  void log_density(const Eigen::VectorXd& theta, const Block<double>& x,
                   Column<double>& out) const {
    out = theta[0] * x.col(0).array().log() - theta[1] * x.col(0).array();
  }
  void add_gradient(const Eigen::VectorXd&, const Block<double>& x, const Column<double>& weights,
                    Eigen::VectorXd& gradient) const {
    gradient[0] += (weights * x.col(0).array().log()).sum();
    gradient[1] -= (weights * x.col(0).array()).sum();
  }
};

/// A normal density by its mean and the logarithm of its deviation, with no start of its own.
AutodiffModel<double> normal() {
  return autodiff_model(
      1, 2, [](const auto& t, const auto& x) { return -0.5 * square((x[0] - t[0]) * exp(-t[1])); });
}

/// Row i is normal, with the (i mod count)-th mean and deviation.
Eigen::MatrixXd normal_parts(Index rows, const std::vector<std::pair<double, double>>& parts) {
  Eigen::MatrixXd X = normal_matrix(rows, 1, 4);
  for (Index i = 0; i < rows; ++i)
    X(i) = parts[i % parts.size()].first + parts[i % parts.size()].second * X(i);
  return X;
}

Eigen::VectorXd start_of(const AnyModel<double>& mixture, const DataView& X) {
  return detail::known_start(detail::Check("test"), mixture, X, {});
}

TEST_CASE("A mixture is the sum of its components, each on its own support") {
  const MixtureModel<> model({Gamma{}, GaussianModel<>(1)});
  const Eigen::VectorXd theta{{2, 1, 0.5, 3, -0.25}};
  const Eigen::Vector2d X(-1, 2);
  const auto gaussian = [](double x) { return std::exp(0.5 * x - 1.5 * x * x - 0.25); };
  const double gamma = 4 * std::exp(-2);
  CHECK(largest_gap(log_density(model, theta, X),
                    Eigen::Vector2d(std::log(gaussian(-1)), std::log(gamma + gaussian(2)))) <
        1e-13);
  CHECK(largest_gap(model.responsibilities(theta, X).col(0),
                    Eigen::Vector2d(0, gamma / (gamma + gaussian(2)))) < 1e-13);
  CHECK(model.component_parameters(theta, 1) == Eigen::Vector2d(0.5, 3));
  CHECK(describe(model.support()) == describe(Support{}));
  CHECK(describe(MixtureModel(Gamma{}, 2).support()) == describe(kPositive));
  check_model_conforms(model, theta, normal_matrix(300, 1, 1).array() + 0.5);
  CHECK(check_gradient(model, theta, -normal_matrix(300, 1, 1).cwiseAbs()).passed());
}

TEST_CASE("A mixture conforms in float") {
  const MixtureModel model(GaussianModel<float>(2), 3);
  check_model_conforms(model, normal_matrix(model.parameter_count(), 1, 1),
                       normal_matrix(300, 2, 2));
}

TEST_CASE("A mixture of formulas finds its components from its own start", "[slow]") {
  using Parts = std::vector<std::pair<double, double>>;
  const Parts parts =
      GENERATE(Parts{{0, 1}, {3, 1}}, Parts{{0, 1}, {0, 6}}, Parts{{-20, 1}, {0, 3}, {8, 0.3}});
  const Eigen::MatrixXd X = normal_parts(3000, parts);
  const MixtureModel model(normal(), std::ssize(parts));
  const auto fit = fit_nce(model, X, GaussianNoise<double>::fit(X), {.noise_ratio = 10});
  CHECK(fit.summary.converged());
  const Eigen::MatrixXd shares = model.responsibilities(fit.parameters, X);
  for (const auto& part : parts) {
    double nearest = kInfinity<>;
    for (Index k = 0; k < model.component_count(); ++k) {
      const Eigen::VectorXd found = model.component_parameters(fit.parameters, k);
      nearest = std::min(
          nearest,
          std::hypot((found[0] - part.first) / part.second, found[1] - std::log(part.second),
                     shares.col(k).mean() * static_cast<double>(parts.size()) - 1));
    }
    CAPTURE(part.first, part.second);
    CHECK(nearest < 0.2);
  }
}

TEST_CASE("Unlike components start on the clusters that suit them, in either order", "[slow]") {
  Eigen::MatrixXd X = normal_parts(2000, {{-6, 1}});
  Random random(1);
  for (Index i = 0; i < 1000; ++i)
    X(i) = random.exponential() + random.exponential() + random.exponential();
  const Index at = GENERATE(0, 1);
  std::vector<AnyModel<double>> components(2, normal());
  components[at] = Gamma{};
  const MixtureModel<> model(components);
  const Eigen::VectorXd start = start_of(model, X);
  CHECK(largest_gap(model.component_parameters(start, at), Eigen::Vector2d(2, 1)) < 0.5);
  CHECK(largest_gap(model.component_parameters(start, 1 - at), Eigen::Vector2d(-6, 0)) < 0.5);
}

TEST_CASE("A mixture finds its start although one cluster lies on a line") {
  Random random(5);
  Eigen::MatrixXd X(600, 2);
  random.fill_normal(X);
  X.col(1).head(300) = X.col(0).head(300);
  X.topRows(300).array() += 20;
  const auto blob = autodiff_model(
      2, 2, [](const auto& theta, const auto& x) { return -(x - theta).squaredNorm() / 2; });
  const Eigen::VectorXd start = start_of(MixtureModel(blob, 2), X);
  // Each centre is a mean of 300 rows, whose standard error is 0.06.
  CHECK(std::abs(std::max(start[0], start[2]) - 20) < 0.5);
  CHECK(std::abs(std::min(start[0], start[2])) < 0.5);
}

TEST_CASE("A mixture refuses components that do not fit together") {
  CHECK_THROWS_WITH(MixtureModel<>({Gamma{}, GaussianModel<>(2)}),
                    ContainsText("dimension of a component is 2"));
  CHECK_THROWS_WITH(MixtureModel(Gamma{}, 0), ContainsText("count is 0"));
  CHECK_THROWS_WITH(start_of(MixtureModel(Gamma{}, 3), Eigen::Vector2d(1, 2)),
                    ContainsText("rows of X is 2"));
}

}  // namespace unnorm::test::mixture_models
