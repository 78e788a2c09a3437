// Noise for angles and other variables whose interval joins up at its ends. A cluster that crosses
// an end is cut in two, and with d coupled angles the pieces multiply beyond what any mixture can
// follow. So each angle is measured from the one that predicts it best, as in a Chow–Liu tree, and
// the cut is put opposite the mean of that difference.
#pragma once

#include <complex>
#include <numbers>
#include <vector>

#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/noise/any_noise.hpp"

namespace unnorm::detail {

/// A bijection of the bounded continuous variables that preserves volume. In turns of its interval,
/// each becomes frac(own − sign · parent − offset). Points outside the box stay where they are.
class Unwrapping {
 public:
  /// Finds the tree with the most concentrated differences, by Prim's algorithm.
  UNNORM_LAZY Unwrapping(const Eigen::MatrixXd& sample, std::vector<Domain> domains)
      : domains_(std::move(domains)) {
    for (Index j = 0; j < sample.cols(); ++j) {
      if (!domains_[j].discrete && is_finite(width(j))) links_.push_back({.variable = j});
    }
    if (links_.empty()) return;
    const Eigen::MatrixXd sums = trigonometric_sums(sample);
    const auto offer = [&](Link& link, Index parent, double sign) {
      const Index own = 2 * link.variable;
      const Index other = parent < 0 ? sums.cols() - 2 : 2 * parent;
      const std::complex resultant(sums(own, other) + sign * sums(own + 1, other + 1),
                                   sums(own + 1, other) - sign * sums(own, other + 1));
      if (std::abs(resultant) <= link.concentration) return;
      link = {link.variable, parent, sign, std::arg(resultant) / kTurn - 0.5, std::abs(resultant)};
    };
    for (Link& link : links_) offer(link, -1, 1);
    for (auto next = links_.begin(); next != links_.end(); ++next) {
      std::iter_swap(next, std::max_element(next, links_.end(), [](const Link& a, const Link& b) {
                       return a.concentration < b.concentration;
                     }));
      for (auto later = next + 1; later != links_.end(); ++later) {
        for (const double sign : {1, -1}) offer(*later, next->variable, sign);
      }
    }
  }

  /// Whether no variable is bounded.
  bool empty() const { return links_.empty(); }

  /// Replaces the angles in each row by their differences.
  template <class Rows>
  void forward(Rows& x) const {
    for (Index i = 0; i < x.rows(); ++i) {
      if (!is_inside(x, i)) continue;
      for (std::size_t k = links_.size(); k > 0; --k) rotate(x, i, links_[k - 1], -1);
    }
  }

  /// Undoes `forward`.
  template <class Rows>
  void inverse(Rows& x) const {
    for (Index i = 0; i < x.rows(); ++i) {
      if (!is_inside(x, i)) continue;
      for (const Link& link : links_) rotate(x, i, link, 1);
    }
  }

 private:
  template <class>
  friend struct Fields;

  static constexpr double kTurn = 2 * std::numbers::pi;

  struct Link {
    Index variable = 0;
    Index parent = -1;  // −1 for none; a parent's own link comes first
    double sign = 1;
    double offset = 0;
    double concentration = 0;  // the length of the resultant of the difference
  };

  double width(Index j) const { return domains_[j].upper - domains_[j].lower; }
  double turns(double x, Index j) const { return (x - domains_[j].lower) / width(j); }

  /// The cross products of the cosine and sine of each angle, followed by those of the angle 0.
  UNNORM_LAZY Eigen::MatrixXd trigonometric_sums(const Eigen::MatrixXd& sample) const {
    Eigen::MatrixXd terms = Eigen::MatrixXd::Zero(sample.rows(), 2 * sample.cols() + 2);
    terms.col(2 * sample.cols()).setOnes();
    for (const Link& link : links_) {
      const Index j = link.variable;
      for (Index i = 0; i < sample.rows(); ++i) {
        terms(i, 2 * j) = std::cos(kTurn * turns(sample(i, j), j));
        terms(i, 2 * j + 1) = std::sin(kTurn * turns(sample(i, j), j));
      }
    }
    return inner_square(terms, 1);
  }

  template <class Rows>
  bool is_inside(const Rows& x, Index i) const {
    return std::all_of(links_.begin(), links_.end(), [&](const Link& link) {
      return domains_[link.variable].contains(x(i, link.variable));
    });
  }

  template <class Rows>
  void rotate(Rows& x, Index i, const Link& link, double direction) const {
    const Index j = link.variable;
    const double parent = link.parent < 0 ? 0 : turns(x(i, link.parent), link.parent);
    const double moved = turns(x(i, j), j) + direction * (link.sign * parent + link.offset);
    x(i, j) =
        std::min(domains_[j].lower + width(j) * (moved - std::floor(moved)), domains_[j].upper);
  }

  std::vector<Domain> domains_;
  std::vector<Link> links_;
};

/// Noise over angles, from noise over their differences.
class PeriodicNoise {
 public:
  using Scalar = double;

  UNNORM_LAZY PeriodicNoise(Unwrapping unwrapping, AnyNoise<double> differences)
      : unwrapping_(std::move(unwrapping)), differences_(std::move(differences)) {}

  Index dimension() const { return differences_.dimension(); }
  std::string name() const { return differences_.name() + ", wrapped around the box"; }

  UNNORM_LAZY void log_density(Block<double> x, Column<double>& out) const {
    unwrapping_.forward(x);
    differences_.log_density(x, out);
  }

  UNNORM_LAZY void sample(Random& random, Block<double>& out) const {
    differences_.sample(random, out);
    unwrapping_.inverse(out);
  }

 private:
  template <class>
  friend struct Fields;

  Unwrapping unwrapping_;
  AnyNoise<double> differences_;
};

}  // namespace unnorm::detail
