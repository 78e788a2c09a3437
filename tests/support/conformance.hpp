// What every Model and every Noise must do. Each type is run through these.
#pragma once

#include <cmath>

#include "support/catch.hpp"
#include "support/quadrature.hpp"
#include "unnorm/engine/conditionals.hpp"
#include "unnorm/model/gradient_check_impl.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm::test {
namespace conformance {

/// Whether two arrays agree to a tolerance relative to the largest finite entry. −∞ equals itself.
template <Real Scalar>
bool agree(const Eigen::ArrayXd& a, const Eigen::ArrayXd& b) {
  const double largest = a.isFinite().select(a.abs(), 0).maxCoeff();
  return (a == b || (a - b).abs() <= detail::by_precision<Scalar>(1e-11, 1e-3) * largest).all();
}

template <Real Scalar>
Eigen::ArrayXd values(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                      const Eigen::MatrixXd& X, int threads = 1) {
  return log_density(model, parameters, X, threads).template cast<double>();
}

/// A workspace that has seen other parameters and samples, and a copy of it, act as a new one.
template <Real Scalar>
void check_workspace(const AnyModel<Scalar>& model, const Vector<Scalar>& theta,
                     const Block<Scalar>& x) {
  const auto run = [&](typename AnyModel<Scalar>::Workspace& workspace, Scalar weight) {
    Column<Scalar> out;
    model.log_density(theta, x, out, workspace);
    Vector<Scalar> gradient = Vector<Scalar>::Zero(theta.size());
    model.add_gradient(theta, x, Column<Scalar>::Constant(weight), gradient, workspace);
    return std::pair(Vector<Scalar>(out), gradient);
  };
  typename AnyModel<Scalar>::Workspace fresh;
  typename AnyModel<Scalar>::Workspace used;
  const Block<Scalar> other = x.colwise().reverse();
  Column<Scalar> unused;
  model.log_density(theta * Scalar(1.01), other, unused, used);
  auto copied = used;
  const auto expected = run(fresh, 1);
  CHECK((run(used, 1) == expected));
  used = {};
  CHECK((run(copied, 1) == expected));
  CHECK(run(fresh, 0).second.isZero(0));
}

/// A model with its two required members alone.
template <Real S>
struct Bare {
  using Scalar = S;
  using Workspace = typename AnyModel<S>::Workspace;

  AnyModel<S> model;
  Support declared;

  Index dimension() const { return model.dimension(); }
  Index parameter_count() const { return model.parameter_count(); }
  Support support() const { return declared; }
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& own) const {
    model.log_density(theta, x, out, own);
  }
  void add_gradient(const Vector<S>& theta, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& own) const {
    model.add_gradient(theta, x, weights, gradient, own);
  }
};

/// Exchanging one variable between rows changes its conditional as it changes all of ln φ.
template <Real Scalar>
void check_conditionals(const AnyModel<Scalar>& model, const Vector<Scalar>& theta,
                        const Block<Scalar>& x) {
  if (!detail::has_conditionals(model)) return;
  const AnyModel<Scalar> whole = Bare<Scalar>{model, {}};
  detail::Conditionals<Scalar> own, by_whole;
  for (Index j = 0; j < x.cols(); ++j) {
    Block<Scalar> values(kBlockRows, 2), weights(kBlockRows, 2), found, expected;
    values.col(0) = x.col(j);
    values.col(1) = x.col(j).reverse();
    by_whole.evaluate(whole, theta, x, j, values, expected);
    for (Index i = 0; i < kBlockRows; ++i) {
      if (!detail::is_finite(expected(i, 1))) values(i, 1) = values(i, 0);
      weights(i, 0) = -(weights(i, 1) = static_cast<Scalar>(1 + i % 3));
    }
    by_whole.evaluate(whole, theta, x, j, values, expected);
    own.evaluate(model, theta, x, j, values, found);
    found.col(1) += expected.col(0) - found.col(0);
    CHECK(agree<Scalar>(found.col(1).template cast<double>(),
                        expected.col(1).template cast<double>()));
    Vector<Scalar> gradients[2] = {Vector<Scalar>::Ones(theta.size()),
                                   Vector<Scalar>::Ones(theta.size())};
    own.add_gradient(model, theta, x, j, values, weights, gradients[0]);
    by_whole.add_gradient(whole, theta, x, j, values, weights, gradients[1]);
    CHECK(
        agree<Scalar>(gradients[0].template cast<double>(), gradients[1].template cast<double>()));
  }
}

template <Real Scalar>
void check_model(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
                 const Eigen::MatrixXd& X) {
  REQUIRE(model.dimension() == X.cols());
  REQUIRE(model.parameter_count() == parameters.size());
  const Eigen::ArrayXd all = values(model, parameters, X);
  REQUIRE_FALSE(all.hasNaN());
  CHECK((values(model, parameters, X, 3) == all).all());
  // A sample's value depends neither on its place nor on its neighbours.
  CHECK(agree<Scalar>(all, values(model, parameters, X.colwise().reverse()).reverse()));
  CHECK(agree<Scalar>(all.head(1), values(model, parameters, X.topRows(1))));

  const GradientCheck gradient = check_gradient(model, parameters, X);
  INFO(gradient);
  CHECK(gradient.passed());
  Random random(0);
  const Block<Scalar> x = detail::finite_rows(detail::Check("test"), model, parameters, X, random);
  check_workspace<Scalar>(model, parameters.cast<Scalar>(), x);
  check_conditionals<Scalar>(model, parameters.cast<Scalar>(), x);

  const Eigen::MatrixXd& inside = x.template cast<double>();
  if (model.is_linear()) {
    const auto at = [&](double times) { return values(model, times * parameters, inside); };
    CHECK(agree<Scalar>(at(3) + at(-1), 2 * at(1)));
  }
  const Eigen::VectorXd start = model.start(inside);
  if (start.size() > 0) CHECK(values(model, start, inside).isFinite().all());
}

template <Real Scalar>
void check_noise(const AnyNoise<Scalar>& noise, const Quadrature& rule, double tolerance) {
  constexpr Index kCount = 40'000;
  REQUIRE(noise.dimension() == rule.points.cols());
  const Matrix<Scalar> drawn = sample(noise, kCount, 1, 1);
  CHECK((drawn == sample(noise, kCount, 1, 3)));
  CHECK((drawn.topRows(300) == sample(noise, 300, 1)));
  CHECK((drawn.topRows(300) != sample(noise, 300, 2)));
  CHECK(log_density(noise, drawn).allFinite());
  CHECK_FALSE(noise.name().empty());

  const Eigen::ArrayXd mass =
      rule.volume *
      log_density(noise, rule.points).template cast<double>().array().unaryExpr([](double value) {
        return std::exp(value);
      });
  CHECK(mass.sum() == Approx(1).margin(tolerance));

  // The samples follow the density: bounded functions along random directions have the right means.
  const Eigen::MatrixXd& samples = drawn.template cast<double>();
  Random random(0, "directions");
  for (int probe = 0; probe < 12; ++probe) {
    Eigen::VectorXd direction(noise.dimension());
    random.fill_normal(direction);
    const Eigen::ArrayXd along = samples.lazyProduct(direction);
    const double deviation = std::sqrt((along - along.mean()).square().mean());
    const double phase = 7 * random.uniform();
    const auto wave = [&](const Eigen::ArrayXd& t) -> Eigen::ArrayXd {
      return ((t - along.mean()) * ((1 + probe % 2) / deviation) + phase).cos();
    };
    const double expected = (mass * wave(rule.points.lazyProduct(direction))).sum();
    CHECK(wave(along).mean() == Approx(expected).margin(tolerance + 4 / std::sqrt(kCount)));
  }
}

}  // namespace conformance

/// Checks a model at parameters for which ln φ is finite at some rows of X, and NaN at none.
template <Model M>
void check_model_conforms(const M& model, const Eigen::VectorXd& parameters,
                          const Eigen::MatrixXd& X) {
  conformance::check_model(AnyModel<typename M::Scalar>(model), parameters, X);
}

/// Checks a noise against a quadrature rule that covers its mass, and is good to `tolerance`.
template <Noise N>
void check_noise_conforms(const N& noise, const Quadrature& rule, double tolerance = 1e-3) {
  conformance::check_noise(AnyNoise<typename N::Scalar>(noise), rule, tolerance);
}

}  // namespace unnorm::test
