// Noise for the logarithms of some variables, from noise for the variables themselves.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "unnorm/noise/any_noise.hpp"

namespace unnorm::detail {

/// The image of a noise when the chosen variables are replaced by their logarithms. A draw in which
/// one of them is not positive is not finite.
class LoggedNoise {
 public:
  using Scalar = double;

  UNNORM_LAZY LoggedNoise(AnyNoise<double> plain, std::vector<Index> chosen)
      : plain_(std::move(plain)), chosen_(std::move(chosen)) {}

  Index dimension() const { return plain_.dimension(); }
  std::string name() const { return plain_.name(); }

  UNNORM_LAZY void log_density(const Block<double>& u, Column<double>& out) const {
    Block<double> x = u;
    for (const Index j : chosen_)
      simd::transform(
          &x(0, j), [](auto log) { return simd::exp(log); }, &x(0, j));
    plain_.log_density(x, out);
    for (const Index j : chosen_) out += u.col(j).array();
  }

  UNNORM_LAZY void sample(Random& random, Block<double>& out) const {
    plain_.sample(random, out);
    for (const Index j : chosen_)
      simd::transform(
          &out(0, j), [](auto x) { return simd::log(x); }, &out(0, j));
  }

 private:
  template <class>
  friend struct Fields;

  AnyNoise<double> plain_;
  std::vector<Index> chosen_;
};

}  // namespace unnorm::detail
