// Noise on a sphere from noise on a plane, by stereographic projection.
#pragma once

#include <cmath>
#include <utility>

#include "unnorm/noise/any_noise.hpp"

namespace unnorm::detail {

/// The projection that takes the mean direction of some points to the origin of the plane. With u
/// the unit vector reflected so that this direction is the last axis, y = u_head / (1 + u_last).
class Stereographic {
 public:
  UNNORM_LAZY Stereographic(const Eigen::MatrixXd& points, double radius)
      : mirror_(points.cols()), radius_(radius) {
    const Index last = points.cols() - 1;
    for (Index j = 0; j <= last; ++j) mirror_[j] = points.col(j).mean() / radius;
    mirror_[last] -= mirror_.norm();
    if (mirror_.norm() > 0) mirror_ /= mirror_.norm();
  }

  Index dimension() const { return mirror_.size(); }
  Sphere sphere() const { return Sphere(dimension(), radius_); }

  /// Replaces the head of x by y, and returns ln of the plane's area for each unit of the sphere's.
  UNNORM_LAZY double to_plane(Eigen::VectorXd& x) const {
    constexpr double kNearestToPole = 1e-12;
    x /= x.norm();
    x -= 2 * mirror_.dot(x) * mirror_;
    const double height = std::max(kNearestToPole, 1 + x[x.size() - 1]);
    x /= height;
    return -static_cast<double>(x.size() - 1) * std::log(radius_ * height);
  }

  /// Replaces x, which is y followed by 0, by its point on the sphere.
  UNNORM_LAZY void to_sphere(Eigen::VectorXd& x) const {
    const double height = 2 / (1 + x.squaredNorm());
    x *= height;
    x[x.size() - 1] = height - 1;
    x -= 2 * mirror_.dot(x) * mirror_;
    x *= radius_;
  }

 private:
  template <class>
  friend struct Fields;

  Eigen::VectorXd mirror_;
  double radius_;
};

/// The image on the sphere of noise with one variable less.
class ProjectedNoise {
 public:
  using Scalar = double;

  UNNORM_LAZY ProjectedNoise(Stereographic projection, AnyNoise<double> planar)
      : projection_(std::move(projection)), planar_(std::move(planar)) {}

  Index dimension() const { return projection_.dimension(); }

  UNNORM_LAZY void log_density(const Block<double>& x, Column<double>& out) const {
    Block<double> plane(kBlockRows, dimension() - 1);
    Column<double> log_areas;
    Eigen::VectorXd point(dimension());
    for (Index i = 0; i < kBlockRows; ++i) {
      for (Index j = 0; j < x.cols(); ++j) point[j] = x(i, j);
      log_areas[i] = projection_.to_plane(point);
      for (Index j = 0; j < plane.cols(); ++j) plane(i, j) = point[j];
    }
    planar_.log_density(plane, out);
    out += log_areas;
    mask_outside(projection_.sphere(), x, out);
  }

  UNNORM_LAZY void sample(Random& random, Block<double>& out) const {
    Block<double> plane;
    planar_.sample(random, plane);
    Eigen::VectorXd point(dimension());
    for (Index i = 0; i < kBlockRows; ++i) {
      for (Index j = 0; j < out.cols(); ++j) point[j] = j < plane.cols() ? plane(i, j) : 0;
      projection_.to_sphere(point);
      for (Index j = 0; j < out.cols(); ++j) out(i, j) = point[j];
    }
  }

 private:
  template <class>
  friend struct Fields;

  Stereographic projection_;
  AnyNoise<double> planar_;
};

}  // namespace unnorm::detail
