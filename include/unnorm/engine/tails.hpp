// Whether a fitted φ has a finite integral. A fit to finitely many noise points always gives some
// c, so this has to be asked of φ itself, far beyond them.
#pragma once

#include <algorithm>
#include <vector>

#include "unnorm/core/random.hpp"
#include "unnorm/engine/guarded_model.hpp"

namespace unnorm::detail {

/// Explores φ outwards from the data, in the variables that are unbounded.
template <Real Scalar>
class TailExplorer {
 public:
  /// From a block of data points. The variables before `first` are covariates, and stay as they
  /// are.
  TailExplorer(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
               Block<double> origins, Index first = 0)
      : probe_(model, parameters),
        domains_(domains_of(model.support())),
        origins_(std::move(origins)) {
    for (Index j = 0; j < std::ssize(domains_); ++j) {
      const auto [least, greatest] =
          std::minmax_element(&origins_(0, j), &origins_(0, j) + kBlockRows);
      const double range = *greatest - *least;
      ranges_.push_back(range > 0 ? range : std::max(1.0, std::abs(origins_(0, j))));
      if (j >= first && !is_finite(domains_[j].upper - domains_[j].lower)) open_.push_back(j);
    }
  }

  /// If Z is finite, then along almost every line r φ dies away, and along almost every ray in d
  /// variables rᵈ φ does. Whether that fails for an axis or a random ray.
  bool diverges_along_rays() {
    const Index count = std::ssize(open_);
    if (count == 0) return false;
    Block<double> directions;
    for (Index first = 0; first < 2 * count; first += kBlockRows) {
      directions.setZero(kBlockRows, origins_.cols());
      for (Index i = 0; i < kBlockRows; ++i) {
        // Unequal lengths, so that some ray ends on a peak of a periodic φ, however sharp.
        const double length = 0.5 + 0.5 * random_.uniform();
        directions(i, open_[(first + i) / 2 % count]) = i % 2 == 0 ? length : -length;
      }
      if (keeps_mass(directions, 1)) return true;
    }
    random_.fill_normal(directions);
    // Even the first point of a ray must be well beyond the data, since it may also be the last.
    for (Index i = 0; i < kBlockRows; ++i) {
      double longest = 0;
      for (const Index j : open_) longest = std::max(longest, std::abs(directions(i, j)));
      directions.row(i) /= longest;
    }
    return count > 1 && keeps_mass(directions, count);
  }

  /// Rays miss a narrow ridge that lies askew. An affine-invariant ensemble of walkers (Goodman and
  /// Weare, 2010) finds it: they settle if φ is a density, and otherwise spread without end.
  bool diverges_along_ridge() {
    constexpr int kEpochs = 6;
    const Index count = std::ssize(open_);
    if (count < 2) return false;
    Block<double> walkers = origins_;
    Column<double> heights = height(walkers);
    double spread = 0.25;
    for (int epoch = 0; epoch < kEpochs && spread < kFarthest; ++epoch) {
      for (Index step = std::min<Index>(40 * count, 600); step > 0; --step)
        stretch(walkers, heights);
      const double before = std::exchange(spread, widest_spread(walkers));
      if (spread < 2 * before) return false;
    }
    return true;
  }

 private:
  /// In units of the data's range. Any farther, and terms of ln φ that cancel lose all digits.
  static constexpr double kFarthest = std::same_as<Scalar, float> ? 2e4 : 2e9;

  Column<double> height(Block<double> points) {
    for (const Index j : open_) {
      if (!domains_[j].discrete) continue;
      for (Index i = 0; i < kBlockRows; ++i) points(i, j) = std::round(points(i, j));
    }
    return probe_(points);
  }

  /// Whether on some ray, where ln φ is last finite, r^power φ is above all of φ at the data.
  bool keeps_mass(const Block<double>& directions, Index power) {
    Column<double> last = Column<double>::Constant(-kInfinity<>);
    Block<double> points = origins_;
    for (Index radius = 4; static_cast<double>(radius) < kFarthest; radius *= 4) {
      const auto r = static_cast<double>(radius);
      for (const Index j : open_) {
        const double sign = is_finite(domains_[j].lower)   ? 1
                            : is_finite(domains_[j].upper) ? -1
                                                           : 0;
        for (Index i = 0; i < kBlockRows; ++i) {
          const double way = sign == 0 ? directions(i, j) : sign * std::abs(directions(i, j));
          points(i, j) = origins_(i, j) + r * ranges_[j] * way;
        }
      }
      const Column<double> values = height(points);
      for (Index i = 0; i < kBlockRows; ++i) {
        if (is_finite(values[i])) last[i] = values[i] + static_cast<double>(power) * std::log(r);
      }
    }
    return last.maxCoeff() > height(origins_).maxCoeff();
  }

  /// Each walker tries a step along the line through another, by a factor of density ∝ 1/√z.
  void stretch(Block<double>& walkers, Column<double>& heights) {
    Block<double> moved = walkers;
    Column<double> thresholds, gains;
    Column<Index> others;
    for (Index i = 0; i < kBlockRows; ++i) {
      others[i] = (i + 1 + random_.below(kBlockRows - 1)) % kBlockRows;
      const double root = 1 + random_.uniform();
      const double z = root * root / 2;
      gains[i] = z - 1;
      thresholds[i] = heights[i] - random_.exponential() - (open_.size() - 1.0) * std::log(z);
    }
    for (const Index j : open_) {
      const double* from = &walkers(0, j);
      for (Index i = 0; i < kBlockRows; ++i) moved(i, j) += gains[i] * (from[i] - from[others[i]]);
    }
    const Column<double> values = height(moved);
    const auto take = [](auto value, auto bar, auto theirs, auto own) {
      return value > bar ? theirs : own;
    };
    for (const Index j : open_) {
      simd::transform(&walkers(0, j), take, values.data(), thresholds.data(), &moved(0, j),
                      &walkers(0, j));
    }
    simd::transform(heights.data(), take, values.data(), thresholds.data(), values.data(),
                    heights.data());
  }

  /// The largest interquartile range of a variable, in units of the data's range.
  double widest_spread(const Block<double>& walkers) const {
    double widest = 0;
    for (const Index j : open_) {
      std::vector<double> values(&walkers(0, j), &walkers(0, j) + kBlockRows);
      std::sort(values.begin(), values.end());
      widest = std::max(widest, (values[3 * kBlockRows / 4] - values[kBlockRows / 4]) / ranges_[j]);
    }
    return widest;
  }

  Probe<Scalar> probe_;
  std::vector<Domain> domains_;
  std::vector<Index> open_;
  std::vector<double> ranges_;
  Block<double> origins_;
  Random random_{0, "tails"};
};

}  // namespace unnorm::detail
