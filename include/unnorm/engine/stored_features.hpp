// The direct path for models that are linear in θ. Their features do not change during a fit, so
// they can be computed once, which leaves plain logistic regression.
#pragma once

#include <memory>

#include "unnorm/engine/contrast.hpp"

namespace unnorm::detail {

/// ln φ = θ · f + a, for points that hold f followed by a.
template <Real S>
struct StoredFeatures {
  using Scalar = S;
  Index count = 0;

  Index dimension() const { return count + 1; }
  Index parameter_count() const { return count; }
  bool is_linear() const { return true; }

  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out) const {
    out = x.col(count);
    for (Index k = 0; k < count; ++k) out += theta[k] * x.col(k).array();
  }

  void add_gradient(const Vector<S>&, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient) const {
    for (Index k = 0; k < count; ++k) gradient[k] += x.col(k).dot(weights.matrix());
  }

  void jacobian(const Vector<S>&, const Block<S>& x, Block<S>& out) const {
    out = x.leftCols(count);
  }
};

/// The same points, as the features and the base of a linear model.
template <Real Scalar>
SharedPoints<Scalar> as_features(const AnyModel<Scalar>& model, PointSet<Scalar> set, int threads) {
  const Index count = model.parameter_count();
  const Vector<Scalar> zero = Vector<Scalar>::Zero(count);
  PerThread<typename AnyModel<Scalar>::Workspace> workspaces(threads);
  parallel_for(set.blocks(), threads, [&](Index b, int thread) {
    Column<Scalar> base;
    Block<Scalar> features;
    model.log_density(zero, set.points[b], base, workspaces.get(thread));
    model.jacobian(zero, set.points[b], features, workspaces.get(thread));
    for (Index i = 0; i < kBlockRows; ++i) {
      if (base[i] == -kInfinity<Scalar>) features.row(i).setZero();
      // 0 · ∞ hides the base, but then the infinite feature decides ln φ alone.
      if (is_nan(base[i]) && !all_finite(Vector<Scalar>(features.row(i)))) base[i] = 0;
    }
    features.conservativeResize(Eigen::NoChange, count + 1);
    features.col(count) = base;
    set.points[b] = std::move(features);
  });
  return shared(std::move(set));
}

/// The contrast of a linear model as the same function of θ and c, with the features computed
/// once. If they are cheap, or would take too much memory, it is the contrast itself.
template <Real Scalar>
Contrast<Scalar> with_stored_features(const Contrast<Scalar>& contrast) {
  constexpr Index kMaxBytes = Index{1} << 29;
  const PointSet<Scalar>& data = contrast.data();
  const PointSet<Scalar>& noise = contrast.noise();
  if (!contrast.model.has_costly_features() || contrast.batch.paired() ||
      contrast.ranks().any(noise.redrawn_blocks > 0 ||
                           (data.count + noise.count) * contrast.size() * Index{sizeof(Scalar)} >
                               kMaxBytes))
    return contrast;
  const int threads = contrast.threads;
  return {StoredFeatures<Scalar>{contrast.size() - 1},
          contrast.loss,
          {as_features(contrast.model, data, threads), as_features(contrast.model, noise, threads)},
          threads};
}

}  // namespace unnorm::detail
