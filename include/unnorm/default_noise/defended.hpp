// Noise with a share of wider noise, a defensive mixture (Hesterberg, 1995): however badly the main
// part misses some region, the importance weights there stay bounded.
#pragma once

#include <cmath>
#include <string>
#include <utility>

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm::detail {

class DefendedNoise {
 public:
  using Scalar = double;
  static constexpr double kShare = 0.08;

  UNNORM_LAZY DefendedNoise(AnyNoise<double> main, AnyNoise<double> wide, std::string name)
      : main_(std::move(main)), wide_(std::move(wide)), name_(std::move(name)) {}

  Index dimension() const { return main_.dimension(); }
  std::string name() const { return name_; }

  UNNORM_LAZY void log_density(const Block<double>& x, Column<double>& out) const {
    Block<double> terms(kBlockRows, 2);
    main_.log_density(x, out);
    for (Index i = 0; i < kBlockRows; ++i) terms(i, 0) = out[i] + std::log(1 - kShare);
    wide_.log_density(x, out);
    for (Index i = 0; i < kBlockRows; ++i) terms(i, 1) = out[i] + std::log(kShare);
    softmax(terms, out);
  }

  UNNORM_LAZY void sample(Random& random, Block<double>& out) const {
    Block<double> wide_points;
    main_.sample(random, out);
    wide_.sample(random, wide_points);
    for (Index i = 0; i < kBlockRows; ++i) {
      if (random.uniform() < kShare) out.row(i) = wide_points.row(i);
    }
  }

 private:
  AnyNoise<double> main_;
  AnyNoise<double> wide_;
  std::string name_;
};

}  // namespace unnorm::detail
