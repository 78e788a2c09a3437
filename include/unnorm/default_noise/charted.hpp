// Noise on a simplex or on positive definite matrices, from noise in the coordinates of a chart.
#pragma once

#include <string>
#include <utility>

#include "unnorm/noise/any_noise.hpp"
#include "unnorm/noise/chart.hpp"

namespace unnorm::detail {

/// The image of noise in the coordinates u of a chart, on a support that has one u for each x.
///
/// A draw far in the tails of u can round to a point on the boundary, or overflow. The density
/// could not be told from such a point, so the draw is put at the origin. That is outside the
/// support, where a fit counts it for nothing, and its log-density is given as 0.
class ChartedNoise {
 public:
  using Scalar = double;

  /// `flat` is the noise in u. A part of 0 in a simplex stands for `zero`.
  UNNORM_LAZY ChartedNoise(Support support, AnyNoise<double> flat, double zero = 0)
      : support_(std::move(support)), chart_(support_), flat_(std::move(flat)), zero_(zero) {}

  Index dimension() const { return flat_.dimension() + (on_simplex() ? 1 : 0); }
  Support support() const { return support_; }
  std::string name() const {
    return flat_.name() + (on_simplex() ? ", in stick-breaking logits" : ", in Cholesky factors");
  }

  UNNORM_LAZY void log_density(const Block<double>& x, Column<double>& out) const {
    Block<double> u;
    if (on_simplex()) {
      SimplexChart(std::get<Simplex>(support_)).to_chart(x, zero_, u);
    } else {
      CholeskyChart(std::get<PositiveDefinite>(support_)).to_chart(x, u);
    }
    Block<double> again;
    Column<double> log_volume;
    chart_.to_support(u, again, log_volume);
    flat_.log_density(u, out);
    out -= log_volume;
    mask_outside(support_, x, out);
    for (Index i = 0; i < kBlockRows; ++i) {
      if (x(i, 0) == 0 && x.row(i).isZero(0)) out[i] = 0;
    }
  }

  UNNORM_LAZY void sample(Random& random, Block<double>& out) const {
    Block<double> u;
    Column<double> log_volume;
    flat_.sample(random, u);
    chart_.to_support(u, out, log_volume);
    mask_outside(support_, out, log_volume);
    for (Index i = 0; i < kBlockRows; ++i) {
      const bool underflowed = on_simplex() && out.row(i).minCoeff() == 0;
      if (underflowed || !is_finite(log_volume[i])) out.row(i).setZero();
    }
  }

 private:
  template <class>
  friend struct Fields;

  bool on_simplex() const { return std::holds_alternative<Simplex>(support_); }

  Support support_;
  Chart chart_;
  AnyNoise<double> flat_;
  double zero_;
};

}  // namespace unnorm::detail
