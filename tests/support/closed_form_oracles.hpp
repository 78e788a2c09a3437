// Formulas on the circle, the simplex, positive-definite matrices and permutations, whose exact
// answers have closed forms.
#pragma once

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "oracle.hpp"
#include "transfer_matrix.hpp"
#include "unnorm/model/autodiff_model.hpp"

namespace unnorm::test {

/// ψ(x) for x > 0, by its recurrence and asymptotic series.
inline double exact_digamma(double x) {
  double total = 0;
  while (x < 20) total -= 1 / x++;
  const double r = 1 / (x * x);
  return total + std::log(x) - 0.5 / x -
         r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r / 240)));
}

/// A gamma variable of scale 1, by the method of Marsaglia and Tsang (2000).
inline double gamma_variate(double shape, Random& random) {
  if (shape < 1) {
    const double larger = gamma_variate(shape + 1, random);
    return larger * std::pow(random.uniform(), 1 / shape);
  }
  const double d = shape - 1.0 / 3;
  while (true) {
    const double z = random.normal();
    const double v = std::pow(1 + z / std::sqrt(9 * d), 3);
    if (v > 0 && -random.exponential() < z * z / 2 + d * (1 - v + std::log(v))) return d * v;
  }
}

/// ln ∫ exp(a cos u + b sin u) du over the circle, by a rule that is exact to rounding while a and
/// b are below 50.
inline WithGradient von_mises_normalizer(double a, double b) {
  constexpr Index kCells = 96;
  constexpr double kStep = 2 * std::numbers::pi / kCells;
  static const Eigen::ArrayXd angles = Eigen::ArrayXd::LinSpaced(kCells, kStep, kCells * kStep);
  static const Eigen::ArrayXd cosines = angles.cos();
  static const Eigen::ArrayXd sines = angles.sin();
  const Eigen::ArrayXd weights = (a * cosines + b * sines).exp();
  return {std::log(kStep * weights.sum()),
          Eigen::Vector2d((weights * cosines).sum(), (weights * sines).sum()) / weights.sum()};
}

/// An angle with a density in proportion to exp(a cos u + b sin u), by rejection.
inline double von_mises_variate(double a, double b, Random& random) {
  const double concentration = std::hypot(a, b);
  while (true) {
    const double u = std::numbers::pi * (2 * random.uniform() - 1);
    if (random.exponential() > concentration * (1 - std::cos(u))) return u + std::atan2(b, a);
  }
}

/// ln φ = θ₀ cos x₀ + Σ aᵢ cos(xᵢ − xᵢ₊₁) + bᵢ sin(xᵢ − xᵢ₊₁), for θ = θ₀, a₀, b₀, a₁, b₁, …. The
/// first angle and the differences are independent von Mises variables.
inline Oracle angle_chain(Index angles = 100, double concentration = 3) {
  const auto formula = [=](const VarVector& theta, const VarVector& x) {
    Var total = theta[0] * cos(x[0]);
    for (Index i = 1; i < angles; ++i) {
      total += theta[2 * i - 1] * cos(x[i - 1] - x[i]) + theta[2 * i] * sin(x[i - 1] - x[i]);
    }
    return total;
  };
  const auto normalizer = [=](const Eigen::VectorXd& theta) {
    WithGradient result = von_mises_normalizer(theta[0], 0);
    result.gradient = Eigen::VectorXd::Constant(theta.size(), result.gradient[0]).eval();
    for (Index i = 1; i < angles; ++i) {
      const WithGradient link = von_mises_normalizer(theta[2 * i - 1], theta[2 * i]);
      result.value += link.value;
      result.gradient.segment(2 * i - 1, 2) = link.gradient;
    }
    return result;
  };
  const auto sampler = [=](const Eigen::VectorXd& theta, Index rows, Random& random) {
    Eigen::MatrixXd x(rows, angles);
    for (Index row = 0; row < rows; ++row) {
      double angle = von_mises_variate(theta[0], 0, random);
      for (Index i = 0; i < angles; ++i) {
        if (i > 0) angle -= von_mises_variate(theta[2 * i - 1], theta[2 * i], random);
        x(row, i) = std::remainder(angle, 2 * std::numbers::pi);
      }
    }
    return x;
  };
  Eigen::VectorXd truth = Eigen::VectorXd::Constant(2 * angles - 1, 0.5);
  for (Index i = 1; i < angles; ++i) {
    const double lag = std::sin(0.9 * i);
    truth[2 * i - 1] = concentration * std::cos(lag);
    truth[2 * i] = concentration * std::sin(lag);
  }
  const ProductSet support(angles, Domain::circle());
  return {"angle chain", autodiff_model(angles, truth.size(), formula).with_support(support), truth,
          normalizer, sampler};
}

/// ln φ = Σ θᵢ ln xᵢ, so that θ = α − 1. The true α run from 0.8, which makes a pole, to 5.
inline Oracle dirichlet(Index parts = 30) {
  const auto formula = [=](const VarVector& theta, const VarVector& x) {
    Var total = 0;
    for (Index i = 0; i < parts; ++i) total += theta[i] * log(x[i]);
    return total;
  };
  const auto normalizer = [=](const Eigen::VectorXd& theta) {
    if (!(theta.minCoeff() > -1)) return WithGradient{kInfinity<>, theta};
    const double total = theta.sum() + parts;
    WithGradient result{-std::lgamma(total), Eigen::VectorXd(parts)};
    for (Index i = 0; i < parts; ++i) {
      result.value += std::lgamma(theta[i] + 1);
      result.gradient[i] = exact_digamma(theta[i] + 1) - exact_digamma(total);
    }
    return result;
  };
  const auto sampler = [=](const Eigen::VectorXd& theta, Index rows, Random& random) {
    Eigen::MatrixXd x(rows, parts);
    for (Index row = 0; row < rows; ++row) {
      for (Index i = 0; i < parts; ++i) x(row, i) = gamma_variate(theta[i] + 1, random);
      x.row(row) /= x.row(row).sum();
    }
    return x;
  };
  return {"Dirichlet", autodiff_model(parts, parts, formula).with_support(Simplex(parts)),
          Eigen::VectorXd::LinSpaced(parts, -0.2, 4), normalizer, sampler};
}

/// The upper triangle, row by row.
inline Eigen::VectorXd upper_triangle(const Eigen::MatrixXd& matrix) {
  Eigen::VectorXd entries(matrix.rows() * (matrix.rows() + 1) / 2);
  for (Index i = 0, k = 0; i < matrix.rows(); ++i) {
    for (Index j = i; j < matrix.rows(); ++j) entries[k++] = matrix(i, j);
  }
  return entries;
}

/// ln φ = a ln det X − ½ tr(KX), where θ is a and then the upper triangle of K. That is a Wishart
/// with the scale K⁻¹ and 2a + order + 1 degrees of freedom.
inline Oracle wishart(Index order = 8) {
  const Index entries = order * (order + 1) / 2;
  const auto at = [=](Index i, Index j) { return i * order - i * (i + 1) / 2 + j; };
  const auto formula = [=](const VarVector& theta, const VarVector& x) {
    std::vector<Var> rest(entries);  // Gaussian elimination leaves the pivots on its diagonal
    for (Index k = 0; k < entries; ++k) rest[k] = x[k];
    Var log_determinant = 0;
    Var half_trace = 0;
    for (Index i = 0; i < order; ++i) {
      log_determinant += log(rest[at(i, i)]);
      half_trace += theta[1 + at(i, i)] * x[at(i, i)] / 2;
      for (Index j = i + 1; j < order; ++j) {
        half_trace += theta[1 + at(i, j)] * x[at(i, j)];
        const Var factor = rest[at(i, j)] / rest[at(i, i)];
        for (Index k = j; k < order; ++k) rest[at(j, k)] -= factor * rest[at(i, k)];
      }
    }
    return theta[0] * log_determinant - half_trace;
  };
  const auto factored = [=](const Eigen::VectorXd& theta) {
    Eigen::MatrixXd precision(order, order);
    for (Index i = 0; i < order; ++i) {
      for (Index j = i; j < order; ++j) precision(i, j) = precision(j, i) = theta[1 + at(i, j)];
    }
    return Eigen::LLT<Eigen::MatrixXd>(precision);
  };
  const auto normalizer = [=](const Eigen::VectorXd& theta) {
    const Eigen::LLT<Eigen::MatrixXd> cholesky = factored(theta);
    if (!(theta[0] > -1) || cholesky.info() != Eigen::Success) {
      return WithGradient{kInfinity<>, theta};
    }
    const double half_degrees = theta[0] + (order + 1) / 2.0;
    WithGradient result{(entries - order) * std::log(std::numbers::pi) / 2,
                        Eigen::VectorXd::Zero(theta.size())};
    for (Index i = 0; i < order; ++i) {
      const double log_scale = std::numbers::ln2 - 2 * std::log(cholesky.matrixLLT()(i, i));
      result.value += half_degrees * log_scale + std::lgamma(half_degrees - i / 2.0);
      result.gradient[0] += log_scale + exact_digamma(half_degrees - i / 2.0);
    }
    Eigen::MatrixXd mean = Eigen::MatrixXd::Identity(order, order) * 2 * half_degrees;
    cholesky.solveInPlace(mean);
    mean.diagonal() /= 2;
    result.gradient.tail(entries) = -upper_triangle(mean);
    return result;
  };
  // Bartlett's decomposition.
  const auto sampler = [=](const Eigen::VectorXd& theta, Index rows, Random& random) {
    const Eigen::LLT<Eigen::MatrixXd> cholesky = factored(theta);
    Eigen::MatrixXd x(rows, entries);
    for (Index row = 0; row < rows; ++row) {
      Eigen::MatrixXd root = Eigen::MatrixXd::Zero(order, order);
      for (Index i = 0; i < order; ++i) {
        root(i, i) = std::sqrt(2 * gamma_variate(theta[0] + (order + 1 - i) / 2.0, random));
        for (Index j = 0; j < i; ++j) root(i, j) = random.normal();
      }
      cholesky.matrixU().solveInPlace(root);
      x.row(row) = upper_triangle(root.lazyProduct(root.transpose()));
    }
    return x;
  };
  Eigen::VectorXd truth = Eigen::VectorXd::Constant(1 + entries, 2);
  for (Index i = 0; i < order; ++i) {
    for (Index j = i; j < order; ++j) truth[1 + at(i, j)] = std::pow(0.4, j - i);
  }
  const auto model = autodiff_model(entries, 1 + entries, formula);
  return {"Wishart", model.with_support(PositiveDefinite(order)), truth, normalizer, sampler};
}

/// The generalised Mallows model of Fligner and Verducci (1986): ln φ = −Σ θᵢ vᵢ, where vᵢ counts
/// the later entries that are less than xᵢ. The vᵢ are independent, and add up to Kendall's
/// distance.
inline Oracle mallows(Index items = 15) {
  const auto formula = [=](const VarVector& theta, const VarVector& x) {
    Var total = 0;
    for (Index i = 0; i + 1 < items; ++i) {
      Var count = 0;
      for (Index j = i + 1; j < items; ++j) count += where(x[j] < x[i], 1, 0);
      total -= theta[i] * count;
    }
    return total;
  };
  const auto counts = [=](Index i) -> Eigen::ArrayXd {
    return Eigen::ArrayXd::LinSpaced(items - i, 0, items - i - 1.0);
  };
  const auto normalizer = [=](const Eigen::VectorXd& theta) {
    WithGradient result{0, Eigen::VectorXd(items - 1)};
    for (Index i = 0; i + 1 < items; ++i) {
      const Eigen::ArrayXd weights = (-theta[i] * counts(i)).exp();
      result.value += std::log(weights.sum());
      result.gradient[i] = -(weights * counts(i)).sum() / weights.sum();
    }
    return result;
  };
  const auto sampler = [=](const Eigen::VectorXd& theta, Index rows, Random& random) {
    std::vector<Lottery> lotteries;
    for (Index i = 0; i + 1 < items; ++i) lotteries.emplace_back((-theta[i] * counts(i)).exp());
    Eigen::MatrixXd x(rows, items);
    for (Index row = 0; row < rows; ++row) {
      std::vector<double> unused(items);
      std::iota(unused.begin(), unused.end(), 0);
      for (Index i = 0; i < items; ++i) {
        const auto chosen = unused.begin() + (i + 1 < items ? lotteries[i].draw(random) : 0);
        x(row, i) = *chosen;
        unused.erase(chosen);
      }
    }
    return x;
  };
  return {"Mallows", autodiff_model(items, items - 1, formula).with_support(Permutations(items)),
          Eigen::VectorXd::LinSpaced(items - 1, 0.8, 0.4), normalizer, sampler};
}

}  // namespace unnorm::test
