// The ICA model with a tabulated density for each source.
#pragma once

#include <memory>
#include <vector>

#include "unnorm/core/products.hpp"
#include "unnorm/engine/point_set.hpp"
#include "unnorm/ica/density_table.hpp"

namespace unnorm::detail {

/// ln φ = Σᵢ ln pᵢ(bᵢ x + mᵢ) for fixed densities pᵢ. The parameters are B row by row, then m.
template <Real S>
class ProductModel {
 public:
  using Scalar = S;

  struct Workspace {
    Block<S> slopes;
    Block<S> weighted_slopes;
  };

  explicit ProductModel(const std::vector<SourceDensity>& densities)
      : tables_(
            std::make_shared<std::vector<DensityTable<S>>>(densities.begin(), densities.end())) {}

  Index dimension() const { return std::ssize(*tables_); }
  Index parameter_count() const { return dimension() * (dimension() + 1); }

  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const {
    const Index d = dimension();
    multiply(x, Eigen::Map<const RowMajorMatrix<S>>(theta.data(), d, d), workspace.slopes);
    out.setZero();
    for (Index i = 0; i < d; ++i) {
      S* sources = workspace.slopes.col(i).data();
      (*tables_)[i].add_log_density(sources, theta[d * d + i], out, sources);
    }
  }

  void add_gradient(const Vector<S>& /*theta*/, const Block<S>& x, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const {
    const Index d = dimension();
    workspace.weighted_slopes.resize(Eigen::NoChange, d);
    for (Index i = 0; i < d; ++i) {
      workspace.weighted_slopes.col(i) = workspace.slopes.col(i).array() * weights;
      gradient[d * d + i] += workspace.weighted_slopes.col(i).sum();
    }
    add_inner_products(workspace.weighted_slopes, x,
                       Eigen::Map<RowMajorMatrix<S>>(gradient.data(), d, d));
  }

  /// Σᵢ ln pᵢ(sᵢ): the normalised density of sources that are already unmixed.
  Column<S> log_source_density(const Block<S>& sources) const {
    Column<S> unused;
    Column<S> out = Column<S>::Zero();
    for (Index i = 0; i < dimension(); ++i) {
      (*tables_)[i].add_log_density(sources.col(i).data(), 0, out, unused.data());
    }
    return out;
  }

  /// Makes that density the noise density of a set of sources.
  void set_as_noise(PointSet<S>& set, int threads) const {
    parallel_for(set.blocks(), threads,
                 [&](Index b, int) { set.log_noise[b] = log_source_density(set.points[b]); });
  }

 private:
  std::shared_ptr<const std::vector<DensityTable<S>>> tables_;
};

}  // namespace unnorm::detail
