// A simple, wide distribution for one variable, which pseudo-likelihood takes its alternatives from
// and annealing starts at.
//
// A variable with a few values takes each with the same probability, and an angle is uniform. Any
// other is a function of a free coordinate u on the whole line: u itself, an exponential from a
// bound, or a logistic curve between two, rounded if the variable is discrete. u follows Student's
// t with 2 degrees of freedom, whose heavy tails cover most models, and whose quantiles are simple.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "unnorm/core/random.hpp"
#include "unnorm/stats/column_profile.hpp"

namespace unnorm::detail {

/// Pointers are to the kBlockRows entries of a column.
class Marginal {
 public:
  /// The most values that are tried one by one.
  static constexpr double kMostListed = 64;

  /// With u around 0.
  explicit Marginal(Domain domain) : domain_(std::move(domain)) {
    const bool indexed = !domain_.values.empty();
    const double cell = domain_.discrete ? 0.5 : 0;
    lower_ = (indexed ? 0 : domain_.lower) - cell;
    upper_ = (indexed ? domain_.size() - 1 : domain_.upper) + cell;
    from_lower_ = is_finite(lower_) && !is_listed() && !is_angle();
    from_upper_ = is_finite(upper_) && !is_listed() && !is_angle();
  }

  /// Around these values. It is centred on their range, not on their bulk: if a model has two
  /// phases, the slightest preference for one in each of many variables would rule out the other.
  UNNORM_LAZY Marginal(Domain domain, std::vector<double> values) : Marginal(std::move(domain)) {
    constexpr double kTrimmed = 0.005;  // beyond 2.58 deviations of a Gaussian
    constexpr double kFarBound = 15;    // in ranges; Student's t has 1/12000 beyond
    constexpr double kWidest = 16;      // in the deviations that the quartiles show
    if (is_listed() || is_angle()) return;
    Random random(0, "marginal");
    for (double& x : values) x = position(x, random);
    const ColumnProfile plain(values);
    const double reach = kFarBound * plain.range();
    from_lower_ = from_lower_ && !(reach > 0 && plain.least() - lower_ > reach);
    from_upper_ = from_upper_ && !(reach > 0 && upper_ - plain.greatest() > reach);
    std::erase_if(values, [&](double v) { return !(lower_ < v && v < upper_); });
    if (values.empty()) return;
    for (double& v : values) v = unwarped(v);
    const ColumnProfile free(std::move(values));
    const double trimmed = free.range(kTrimmed) > 0 ? kTrimmed : 0;
    // Tails beyond this are left to those of Student's t.
    const double widest = kWidest * free.scale();
    const double low = std::max(free.quantile(trimmed), free.median() - widest);
    const double high = std::min(free.quantile(1 - trimmed), free.median() + widest);
    centre_ = (low + high) / 2;
    scale_ = high > low ? (high - low) / 5.16 : std::max(1.0, std::abs(centre_));
    const double margin = std::max(free.range() / 4, scale_);
    reach_ = {free.least() - margin, free.greatest() + margin};
  }

  const Domain& domain() const { return domain_; }
  bool is_listed() const { return domain_.size() <= kMostListed; }
  bool is_angle() const { return domain_.periodic; }
  /// Whether x is a smooth function of u.
  bool is_smooth() const { return !domain_.discrete; }
  /// Whether x differs from u, which a listed variable does not have.
  bool is_warped() const {
    return !is_listed() && !is_angle() &&
           (domain_.discrete || is_finite(lower_) || is_finite(upper_));
  }
  /// About the standard deviation of u.
  double scale() const { return is_angle() ? period() / 4 : scale_; }

  /// `share_below` at both ends of an interval a little wider than the values that it was given.
  std::pair<double, double> shares_in_reach() const {
    if (!is_finite(reach_.first)) return {0, 1};
    return {share_below(reach_.first), share_below(reach_.second)};
  }

  /// For a listed variable, sets column k of `values` to the k-th value after x, going round.
  template <Real S>
  void list_from(const S* x, Block<S>& values) const {
    const auto size = static_cast<Index>(domain_.size());
    const auto least = static_cast<S>(domain_.lower);
    const auto greatest = static_cast<S>(domain_.upper);
    values.resize(Eigen::NoChange, size);
    std::copy_n(x, kBlockRows, values.data());
    for (Index k = 1; k < size; ++k) {
      const S* before = &values(0, k - 1);
      if (size == 2 || domain_.values.empty()) {
        const auto next = [=](auto v) {
          const auto up = size == 2 ? simd::broadcast(greatest) : v + 1;
          return v < greatest ? up : simd::broadcast(least);
        };
        simd::transform(&values(0, k), next, before);
        continue;
      }
      for (Index i = 0; i < kBlockRows; ++i) {
        values(i, k) = static_cast<S>(domain_[(domain_.position(before[i]) + 1) % size]);
      }
    }
  }

  /// u for a value. That of a discrete one is drawn from its cell.
  double free_coordinate(double x, Random& random) const {
    return is_warped() ? unwarped(position(x, random)) : x;
  }

  /// Sets x for each u, and `log_slope` to ln dx/du, or to −∞ outside the domain.
  template <Real S>
  void to_values(const S* u, S* x, S* log_slope) const {
    using P = simd::Packet<S>;
    if (!is_warped()) {
      std::memmove(x, u, kBlockRows * sizeof(S));
      std::fill_n(log_slope, kBlockRows, S(0));
      return;
    }
    const auto lower = static_cast<S>(lower_);
    const auto upper = static_cast<S>(upper_);
    const auto log_width = static_cast<S>(std::log(upper_ - lower_));
    for (Index i = 0; i < kBlockRows; i += simd::kLanes<S>) {
      const P free = simd::load(u + i);
      P value = free;
      P slope{};
      if (from_lower_ && from_upper_) {
        const P e = simd::exp(-simd::abs(free));
        const P inset = (upper - lower) * e / (1 + e);
        value = free < 0 ? lower + inset : upper - inset;
        slope = log_width - simd::abs(free) - 2 * simd::log1p(e);
      } else if (from_lower_ || from_upper_) {
        value = from_lower_ ? lower + simd::exp(free) : upper - simd::exp(free);
        slope = free;
      }
      const P largest = simd::broadcast(std::numeric_limits<S>::max());
      const P inside = simd::min(simd::max(value, simd::max(simd::broadcast(lower), -largest)),
                                 simd::min(simd::broadcast(upper), largest));
      simd::store(x + i, inside);
      simd::store(log_slope + i, inside == value ? slope : simd::broadcast(-kInfinity<S>));
    }
    for (Index i = 0; domain_.discrete && i < kBlockRows; ++i) {
      const double whole = std::max(lower_ + 0.5, std::min(upper_ - 0.5, std::floor(x[i] + 0.5)));
      x[i] = static_cast<S>(domain_.values.empty() ? whole : domain_[static_cast<Index>(whole)]);
    }
  }

  /// The derivative by u of ln φ + ln dx/du, from that of ln φ by x.
  template <simd::RealPacket P>
  P pull_back(P u, P by_x) const {
    using S = simd::ScalarOf<P>;
    if (!from_lower_ && !from_upper_) return by_x;
    if (from_lower_ != from_upper_) return 1 + (from_lower_ ? by_x : -by_x) * simd::exp(u);
    const P e = simd::exp(-simd::abs(u));
    return (static_cast<S>(upper_ - lower_) * by_x * e / (1 + e) - simd::times_sign(1 - e, u)) /
           (1 + e);
  }

  /// Whether a continuous value is so near a bound, or so large, that little room is left for any
  /// beyond it among the numbers of its type.
  template <Real S>
  bool is_at_limit(S x) const {
    using Numbers = std::numeric_limits<S>;
    const auto is_at = [&](double bound) {
      const double room =
          std::max<double>(16 * Numbers::epsilon() * std::abs(bound), 0x1p30 * Numbers::min());
      return is_finite(bound) && std::abs(x - bound) < room;
    };
    return is_smooth() &&
           (is_at(lower_) || is_at(upper_) || std::abs(x) > 0x1p-30 * Numbers::max());
  }

  /// The same angle within its domain; any other u as it is.
  template <simd::RealPacket P>
  P wrapped(P u) const {
    using S = simd::ScalarOf<P>;
    if (!is_angle()) return u;
    const P turns = (u - static_cast<S>(lower_ + period() / 2)) * static_cast<S>(1 / period());
    const P inside = u - simd::nearest_whole(turns).value * static_cast<S>(period());
    return simd::min(simd::max(inside, simd::broadcast(static_cast<S>(lower_))),
                     simd::broadcast(static_cast<S>(upper_)));
  }

  /// The density of u is exp(log_peak) · decay(u)^(−3/2).
  double log_peak() const {
    return -std::log(is_listed() ? domain_.size() : is_angle() ? period() : std::sqrt(8) * scale_);
  }
  template <simd::RealPacket P>
  P decay(P u) const {
    const P z = standardized(u);
    return 1 + z * z / 2;
  }
  /// ln of that density less `log_peak`, and its derivative.
  template <simd::RealPacket P>
  P log_density(P u) const {
    return is_angle() ? P{} : simd::ScalarOf<P>(-1.5) * simd::log(decay(u));
  }
  template <simd::RealPacket P>
  P score(P u) const {
    if (is_angle()) return P{};
    return static_cast<simd::ScalarOf<P>>(-1.5 / scale_) * standardized(u) / decay(u);
  }

  /// The share of the distribution below u.
  double share_below(double u) const {
    if (is_angle()) return (u - lower_) / period();
    const double z = (u - centre_) / scale_;
    return 0.5 + z / (2 * std::sqrt(2 + z * z));
  }

  /// The u that each of these shares lies below. For a listed variable, it is the value itself.
  template <Real S>
  void quantiles(const Column<S>& shares, S* u) const {
    Eigen::Map<Column<S>> out(u);
    if (is_listed()) {
      const double size = domain_.size();
      for (Index i = 0; i < kBlockRows; ++i) {
        u[i] = static_cast<S>(domain_[static_cast<Index>(std::min(size * shares[i], size - 1))]);
      }
    } else if (is_angle()) {
      out =
          (static_cast<S>(lower_) + static_cast<S>(period()) * shares).min(static_cast<S>(upper_));
    } else {
      const S least = std::numeric_limits<S>::epsilon();
      out = static_cast<S>(centre_) + static_cast<S>(scale_) * (2 * shares - 1) /
                                          (2 * shares * (1 - shares)).max(least).sqrt();
    }
  }

 private:
  double period() const { return upper_ - lower_; }

  template <simd::RealPacket P>
  P standardized(P u) const {
    using S = simd::ScalarOf<P>;
    return (u - static_cast<S>(centre_)) * static_cast<S>(1 / scale_);
  }

  /// A value as a real number from `lower_` to `upper_`.
  double position(double x, Random& random) const {
    if (!domain_.discrete) return x;
    const auto index = domain_.values.empty() ? x : static_cast<double>(domain_.position(x));
    return index + random.uniform() - 0.5;
  }

  double unwarped(double position) const {
    const auto log_gap = [](double gap) { return std::log(std::max(gap, 1e-300)); };
    if (!from_lower_) return from_upper_ ? log_gap(upper_ - position) : position;
    return log_gap(position - lower_) - (from_upper_ ? log_gap(upper_ - position) : 0);
  }

  Domain domain_;
  double lower_ = 0;  // these two bound the position of a value
  double upper_ = 0;
  bool from_lower_ = false;  // whether u is measured from that bound
  bool from_upper_ = false;
  double centre_ = 0;
  double scale_ = 1;
  std::pair<double, double> reach_{-kInfinity<>, kInfinity<>};
};

/// The marginal around each column of some points. If a few rows have many columns, as one image
/// has, then the columns of the same domain are pooled.
UNNORM_LAZY std::vector<Marginal> marginals_around(const Eigen::MatrixXd& points,
                                                   const std::vector<Domain>& domains) {
  const bool pooled = points.rows() < 8 && points.cols() > 4 * points.rows();
  std::vector<Marginal> marginals;
  for (Index j = 0; j < points.cols(); ++j) {
    const Index first = pooled ? std::ranges::find(domains, domains[j]) - domains.begin() : j;
    if (first < j) {
      marginals.push_back(Marginal(marginals[first]));
      continue;
    }
    std::vector<double> values;
    for (Index k = j; k < (pooled ? points.cols() : j + 1); ++k) {
      if (domains[k] != domains[j]) continue;
      values.insert(values.end(), &points(0, k), &points(0, k) + points.rows());
    }
    marginals.emplace_back(domains[j], std::move(values));
  }
  return marginals;
}

}  // namespace unnorm::detail
