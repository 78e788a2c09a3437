// Values that lie where their column has none, though many rows are close by.
//
// Distances and Gaussians miss two kinds of these. One is just beyond the sharp edge of a skewed
// column. The other is near an atom, a value that many rows share: 1, in a column of zeros and of
// amounts above 30. An atom is the natural origin of its column, so the other values are measured
// by ln |x − atom|. Either kind is extreme in some measure, and exceeds a tolerance limit a little
// beyond the record of the training rows. In a column of codes, every other value is in a gap.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "unnorm/anomaly/columns.hpp"

namespace unnorm::detail {

/// The limits of all columns.
class ToleranceLimits {
 public:
  /// Adds those of one column of TableColumns, from its values, their runs and their median step.
  void add(Index column, const ColumnProfile& profile, const std::vector<ValueRun>& runs,
           double step) {
    const std::vector<double>& sorted = profile.sorted();
    rows_ = profile.size();
    if (std::ranges::min(runs, {}, &ValueRun::count).count >= kLeastCodeCount) {
      codes_.push_back({column, {}});
      for (const ValueRun& run : runs) codes_.back().values.push_back(run.value);
    }
    const double below = profile.median() - profile.quantile(0.1);
    const double above = profile.quantile(0.9) - profile.median();
    if (above > kSkewed * below) add_limit({column, -1}, sorted);
    if (below > kSkewed * above) add_limit({column, 1}, sorted);
    for (std::size_t k = 0; k < runs.size(); ++k) {
      if (!is_atom(runs, k, step)) continue;
      std::vector<double> others;
      for (const double value : sorted) {
        if (!same_value(value, runs[k].value)) others.push_back(value);
      }
      const auto upper = std::lower_bound(others.begin(), others.end(), runs[k].value);
      std::reverse(others.begin(), upper);
      std::inplace_merge(others.begin(), upper, others.end(), [&](double a, double b) {
        return std::abs(a - runs[k].value) < std::abs(b - runs[k].value);
      });
      for (const double sign : {-1, 1}) add_limit({column, sign, runs[k].value}, others);
    }
  }

  /// For each sample, its greatest distance from a median in units of the distance to the limit.
  /// A sample exceeds a limit if that is above 1.
  UNNORM_LAZY Column<double> exceedances(const Block<double>& z, Index rows) const {
    // With an exponential tail, one row in n (1 + m/4)⁴ passes the record of n rows by m scales, if
    // the scale comes from four gaps. The margin m keeps the sum over the limits at
    // kExceedanceRate.
    const double records = static_cast<double>(limits_.size()) / static_cast<double>(rows_);
    const double margin = 4 * (std::pow(std::max(records / kExceedanceRate, 1.0), 0.25) - 1);
    Column<double> exceedances = Column<double>::Zero();
    for (const Limit& limit : limits_) {
      const double reach = limit.record + margin * limit.scale;
      for (Index i = 0; i < rows; ++i) {
        const double value = z(i, limit.column);
        if (limit.atom && same_value(value, *limit.atom)) continue;
        exceedances[i] = std::max(exceedances[i], (limit.measure(value) - limit.median) / reach);
      }
    }
    for (const Codes& codes : codes_) {
      for (Index i = 0; i < rows; ++i) {
        const auto is_code = [&](double code) { return same_value(z(i, codes.column), code); };
        // A new code counts like a value at twice the distance of a limit.
        if (std::ranges::none_of(codes.values, is_code))
          exceedances[i] = std::max(exceedances[i], 2.0);
      }
    }
    return exceedances;
  }

 private:
  template <class>
  friend struct Fields;

  /// The share of ordinary rows that may exceed a limit: half of the usual false-alarm rate of 1%.
  static constexpr double kExceedanceRate = 0.005;
  /// If the rarest value has this many rows, a value as common is missed with a chance of e⁻¹⁰.
  static constexpr Index kLeastCodeCount = 10;
  /// The ratio of its two sides from which a column is skewed. A Gaussian sample seldom reaches it.
  static constexpr double kSkewed = 1.5;

  /// The upper tail of a measure: ±x, or ±ln |x − atom|.
  struct Limit {
    Index column;
    double sign;
    std::optional<double> atom{};
    double median = 0;
    double record = 0;  // the largest, less the median
    double scale = 0;   // the mean excess of the four largest distinct values over the fifth

    double measure(double value) const {
      return sign * (atom ? std::log(std::abs(value - *atom)) : value);
    }
  };

  /// Unlike the mode of a rounded column, an atom stands out from the values beside it. Chance
  /// makes low peaks too, so it needs a twentieth of the rows, or a hundredth and ten empty steps
  /// around it.
  bool is_atom(const std::vector<ValueRun>& runs, std::size_t k, double step) const {
    Index least = kLeastCodeCount;
    bool is_apart = true;
    for (const std::size_t beside : {k - 1, k + 1}) {
      if (beside >= runs.size()) continue;
      least = std::max(least, 3 * runs[beside].count);
      is_apart = is_apart && std::abs(runs[beside].value - runs[k].value) > 10 * step;
    }
    return runs[k].count >= std::max(least, rows_ / (is_apart ? 100 : 20));
  }

  /// From values in the order of their unsigned measure. Too few to have a tail give no limit.
  void add_limit(Limit limit, const std::vector<double>& values) {
    const std::size_t size = values.size();
    if (size < 20) return;
    const auto from_top = [&](std::size_t rank) {
      return limit.measure(values[limit.sign > 0 ? size - 1 - rank : rank]);
    };
    limit.median = from_top(size / 2);
    // Anomalies among the training rows must not move the limit. So the record ignores values
    // beyond twice the 99% point, which an exponential tail passes once in 5,000 rows.
    const double cutoff = 2 * from_top(size / 100) - limit.median;
    if (same_value(cutoff, limit.median)) return;
    std::size_t first = 0;
    while (from_top(first) > cutoff) ++first;
    limit.record = from_top(first) - limit.median;
    int gaps = 0;
    for (std::size_t rank = first + 1; rank < size; ++rank) {
      if (same_value(from_top(rank), from_top(rank - 1))) continue;
      limit.scale += ++gaps * (from_top(rank - 1) - from_top(rank)) / 4;
      if (gaps < 4) continue;
      limits_.push_back(limit);
      return;
    }
  }

  /// A column with few values, each of them common.
  struct Codes {
    Index column;
    std::vector<double> values;
  };

  Index rows_ = 1;
  std::vector<Limit> limits_;
  std::vector<Codes> codes_;
};

}  // namespace unnorm::detail
