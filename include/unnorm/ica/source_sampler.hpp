// Independent draws from the densities of sources.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "unnorm/core/random.hpp"
#include "unnorm/ica/density_table.hpp"

namespace unnorm::detail {

/// Draws a cell of a SourceDensity by its mass, and then a place in it. The density must outlive
/// this.
class SourceSampler {
 public:
  UNNORM_LAZY explicit SourceSampler(const SourceDensity& density)
      : density_(&density), ends_(KnotGrid::kKnots - 1) {
    const Column<double> masses = cell_masses(density);
    std::partial_sum(masses.data(), masses.data() + ends_.size(), ends_.begin());
  }

  /// One value of the source.
  double draw(Random& random) const {
    const KnotGrid& grid = density_->grid;
    const double share = random.uniform() * ends_.back();
    const Index k = std::lower_bound(ends_.begin(), ends_.end() - 1, share) - ends_.begin();
    // Within a cell u is exponential, from the denser end. The two end cells reach to infinity.
    const double rise = log_warped_density(*density_, k + 1) - log_warped_density(*density_, k);
    const double drop = std::max(std::abs(rise), 1e-9);
    const double within = k == 0 || k + 2 == KnotGrid::kKnots ? 1 : -std::expm1(-drop);
    const double distance = -std::log1p(-within * random.uniform()) * grid.step / drop;
    const double u = rise > 0 ? grid.warped(k + 1) - distance : grid.warped(k) + distance;
    return grid.centre + grid.scale * std::copysign(std::expm1(std::abs(u)), u);
  }

 private:
  const SourceDensity* density_;
  std::vector<double> ends_;  // the mass up to the end of each cell
};

}  // namespace unnorm::detail
