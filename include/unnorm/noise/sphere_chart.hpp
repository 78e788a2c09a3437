// The chart of a sphere: the direction of a vector. See chart.hpp for what the members do.
#pragma once

#include <cmath>
#include <numbers>

#include "unnorm/core/random.hpp"
#include "unnorm/core/support.hpp"

namespace unnorm::detail {

/// x = radius · u / |u|. The volume is the area times the standard normal density of u, so |u| has
/// the chi distribution whatever φ is, and no point of the sphere is a pole.
class SphereChart {
 public:
  explicit SphereChart(const Sphere& sphere)
      : sphere_(sphere),
        log_volume_at_origin_(sphere.log_area() - 0.5 * static_cast<double>(sphere.dimension) *
                                                      std::log(2 * std::numbers::pi)) {}

  Index dimension() const { return sphere_.dimension; }

  template <Real S>
  void to_support(const Block<S>& u, Block<S>& x, Column<S>& log_volume) const {
    x.resize(Eigen::NoChange, dimension());
    const Column<S> squares = inner_products(u, u);
    const Column<S> factors = static_cast<S>(sphere_.radius) / squares.sqrt();
    for (Index j = 0; j < dimension(); ++j) x.col(j) = factors * u.col(j).array();
    log_volume = static_cast<S>(log_volume_at_origin_) - S(0.5) * squares;
  }

  template <Real S>
  void pull_back(const Block<S>& u, const Block<S>& /*x*/, const Block<S>& by_x,
                 Block<S>& by_u) const {
    const Column<S> squares = inner_products(u, u);
    const Column<S> factors = static_cast<S>(sphere_.radius) / squares.sqrt();
    const Column<S> inwards = 1 + factors * inner_products(u, by_x) / squares;
    for (Index j = 0; j < dimension(); ++j) {
      by_u.col(j) = factors * by_x.col(j).array() - inwards * u.col(j).array();
    }
  }

  UNNORM_LAZY Eigen::MatrixXd from_support(const DataView& X, Random& random) const {
    Eigen::MatrixXd U(X.rows(), dimension());
    Block<double> x;
    Block<double> normals(kBlockRows, dimension());
    for (Index b = 0; b < X.blocks(); ++b) {
      X.load(b, x);
      random.fill_normal(normals);
      const Column<double> factors =
          (inner_products(normals, normals) / inner_products(x, x)).sqrt();
      for (Index j = 0; j < dimension(); ++j) x.col(j).array() *= factors;
      store_block(x, b, U);
    }
    return U;
  }

 private:
  /// The inner product of each row of a with the same row of b.
  template <Real S>
  static Column<S> inner_products(const Block<S>& a, const Block<S>& b) {
    Column<S> sums = Column<S>::Zero();
    for (Index j = 0; j < a.cols(); ++j) sums += a.col(j).array() * b.col(j).array();
    return sums;
  }

  Sphere sphere_;
  double log_volume_at_origin_;
};

}  // namespace unnorm::detail
