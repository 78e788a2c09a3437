// Negatives from near a row's own response. Where x all but fixes y, hardly any draw of a common
// noise comes close enough to show how wide φ(y | x) is.
//
// A box is laid over the response at random, and the negatives are uniform in it. Every point of
// the box was as likely to get that box, so ranking by φ alone is a likelihood at any width.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "unnorm/core/random.hpp"
#include "unnorm/engine/guarded_model.hpp"

namespace unnorm::detail {

/// The size of the boxes, and the share of rows that get one. At first none does.
class LocalNegatives {
 public:
  bool used() const { return share_ > 0; }
  double share() const { return share_; }

  /// A uniform step within the box, for response j.
  double step(Index j, Random& random) const {
    const double length = widths_[j] * (random.uniform() - 0.5);
    return whole_[j] ? std::round(length) : length;
  }

  /// Suits the boxes to a fit, and returns whether they changed. The responses are the last columns
  /// of `points`. `overlap` is the fit's loss over that of guessing, and `epsilon` the rows'
  /// precision.
  template <Real Scalar>
  bool adapt(const Check& check, Probe<Scalar> probe, const Block<double>& points,
             const std::vector<Domain>& domains, double overlap, double epsilon) {
    constexpr double kEnoughOverlap = 0.25;
    constexpr double kMostShare = 0.875;  // the other rows weigh separate modes against each other
    if (domains.empty() || (!used() && !(overlap < kEnoughOverlap))) return false;
    const Index count = std::ssize(domains);
    // So many deviations wide that one draw in 40 falls within the bulk of φ.
    const double deviations = 2.5 * std::pow(40.0, 1 / static_cast<double>(count));
    std::vector<double> widths(count);
    whole_.resize(count);
    bool changed = false;
    for (Index j = 0; j < count; ++j) {
      if (!domains[j].values.empty() || domains[j].size() <= kMostClasses) continue;
      const Index column = points.cols() - count + j;
      const auto [least, most] =
          std::minmax_element(&points(0, column), &points(0, column) + kBlockRows);
      const double before = used() ? widths_[j] : *most - *least;
      whole_[j] = domains[j].discrete;
      double spread = deviation(probe, points, column, *most - *least, whole_[j]);
      if (whole_[j] && !is_finite(domains[j].size())) spread = std::max(spread, 1.0);
      if (spread > 0 && spread < 2 * epsilon * std::max(-*least, *most)) {
        check.fail(Cause::degenerate_data, "response ", j,
                   " is an exact function of the other columns, up to rounding, ",
                   "so it has no density");
      }
      const double width = std::min(deviations * spread, 2 * (*most - *least));
      // A fit without overlap knows no width, so the boxes close in by stages.
      if (width > 0) widths[j] = std::max(width, before / 100);
      changed =
          changed || (width > 0 && (!used() || widths[j] > 3 * before || widths[j] < before / 3));
    }
    if (!changed) return false;
    if (!used()) share_ = std::min(kMostShare, 1 - overlap / kEnoughOverlap);
    widths_ = std::move(widths);
    return true;
  }

  /// Up to so many classes are all scored, and need no box.
  static constexpr double kMostClasses = 1024;

 private:
  /// The longest step over which ln φ bends by at most 1 at half of the rows: σ, for a Gaussian.
  /// It is 0 for integers whose neighbours are unrelated, as classes are.
  template <Real Scalar>
  static double deviation(Probe<Scalar>& probe, const Block<double>& points, Index column,
                          double longest, bool whole) {
    const Column<double> middle = probe(points);
    Block<double> moved = points;
    double length = longest;
    for (; length > (whole ? 1 : 1e-17 * longest); length /= std::numbers::sqrt2) {
      Column<double> bend = 2 * middle;
      for (const double sign : {-1.0, 1.0}) {
        const double step = sign * (whole ? std::round(length) : length);
        for (Index i = 0; i < kBlockRows; ++i) moved(i, column) = points(i, column) + step;
        bend -= probe(moved);
      }
      const auto gentle = [](double value) { return std::abs(value) <= 1; };
      if (2 * std::count_if(bend.data(), bend.data() + kBlockRows, gentle) >= kBlockRows)
        return length;
    }
    return whole ? 0 : length;
  }

  double share_ = 0;
  std::vector<double> widths_;
  std::vector<bool> whole_;
};

}  // namespace unnorm::detail
