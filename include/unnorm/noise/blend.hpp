// A mixture of two noises of any kind. With a share of wide noise it is a defensive mixture
// (Hesterberg, 1995): however badly the main part misses some region, the importance weights there
// stay bounded.
#pragma once

#include <cmath>
#include <string>
#include <utility>

#include "unnorm/core/log_sum_exp.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm::detail {

template <Real S>
class BlendedNoise {
 public:
  using Scalar = S;

  /// `other` gets this share of the mass. Both have the same support.
  BlendedNoise(AnyNoise<S> main, AnyNoise<S> other, double share, std::string name)
      : main_(std::move(main)), other_(std::move(other)), share_(share), name_(std::move(name)) {}

  Index dimension() const { return main_.dimension(); }
  Support support() const { return main_.support(); }
  std::string name() const { return name_; }

  void log_density(const Block<S>& x, Column<S>& out) const {
    Block<S> terms(kBlockRows, 2);
    main_.log_density(x, out);
    for (Index i = 0; i < kBlockRows; ++i)
      terms(i, 0) = out[i] + static_cast<S>(std::log(1 - share_));
    other_.log_density(x, out);
    for (Index i = 0; i < kBlockRows; ++i) terms(i, 1) = out[i] + static_cast<S>(std::log(share_));
    softmax(terms, out);
  }

  void sample(Random& random, Block<S>& out) const {
    Block<S> others;
    main_.sample(random, out);
    other_.sample(random, others);
    for (Index i = 0; i < kBlockRows; ++i) {
      if (random.uniform() < share_) out.row(i) = others.row(i);
    }
  }

 private:
  template <class>
  friend struct Fields;

  AnyNoise<S> main_;
  AnyNoise<S> other_;
  double share_;
  std::string name_;
};

}  // namespace unnorm::detail
