// How finely a column was recorded, judged by its values and not by their type: a double may hold a
// float or a half, a number printed with a few digits, or a converter's integer times a gain.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace unnorm::detail {

/// The number of gaps between values that must be multiples of a step; one is so by chance with a
/// probability of at most 1/4. A column with fewer gaps is taken to hold exact codes.
inline constexpr int kLeastGaps = 12;

/// The largest step such that these rising values differ by its multiples, or 0 if there is none.
/// This is Euclid's algorithm on their gaps, each of which may be off by `error`.
inline double common_step(const std::vector<double>& values, double error) {
  struct Length {
    double value, error;
  };
  std::vector<double> gaps;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] - values[i - 1] > error) gaps.push_back(values[i] - values[i - 1]);
  }
  if (std::ssize(gaps) < kLeastGaps) return 0;
  std::sort(gaps.begin(), gaps.end());
  Length step{gaps[0], error};
  for (int passed = 0; const double gap : gaps) {
    for (Length longer{gap, error};; passed = 0) {
      const double times = std::round(longer.value / step.value);
      const Length rest{std::abs(longer.value - times * step.value),
                        longer.error + times * step.error};
      if (!(8 * rest.error < step.value)) return passed < kLeastGaps ? 0 : step.value;
      if (rest.value <= rest.error) break;
      longer = std::exchange(step, rest);
    }
    const double times = std::round(gap / step.value);
    step = {gap / times, error / times};
    ++passed;
  }
  return step.value;
}

/// The digits of a value in decimal, if there are at most nine, which suffice to print any float.
struct Digits {
  double first = 0;  ///< The power of ten of the first digit.
  double last = 0;   ///< That of the last digit that is not zero; 0 if there are more than nine.

  explicit Digits(double value) {
    if (value == 0) return;
    first = std::pow(10.0, std::floor(std::log10(std::abs(value))));
    const double scaled = std::abs(value) / first * 1e8;
    if (!(std::abs(scaled - std::round(scaled)) < 1e-6)) return;
    last = first / 1e8;
    for (auto whole = std::llround(scaled); whole % 10 == 0; whole /= 10) last *= 10;
  }
};

/// The rounding of a column. An error is uniform over one step, so its variance is step² / 12.
struct Quantization {
  double step = 0;          ///< The root mean square of the steps, which may grow with the value.
  double largest_step = 0;  ///< The step at the largest value.
};

/// The precision of a sample of one of `columns` columns.
inline Quantization precision_of(std::vector<double> values, double columns) {
  constexpr double kFloatStep = std::numeric_limits<float>::epsilon();
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const double largest = std::max(-values.front(), values.back());
  const auto count = static_cast<double>(values.size());
  if (std::ssize(values) <= kLeastGaps) return {};

  bool floats = largest < std::numeric_limits<float>::max();
  bool decimals = true;
  double relative_step = 1;  // of the last significant digit, over the first
  double firsts = 0;
  double squares = 0;
  for (const double value : values) {
    if (!floats && !decimals) break;
    const Digits digits(value);
    if (digits.first == 0) continue;
    floats = floats && std::abs(value - static_cast<float>(value)) <= digits.last / 2;
    decimals = decimals && digits.last > 0;
    relative_step = std::min(relative_step, digits.last / digits.first);
    firsts += std::pow(digits.first / largest, 2) / count;
    squares += std::pow(value / largest, 2) / count;
  }
  // A few units in the last place allow for the gain and the offset.
  double step = common_step(values, largest * (floats ? 2 * kFloatStep : 1e-14));
  if (step > 0) step = std::max(step, common_step(values, 1.5 * step));  // printed after the gain
  Quantization found{step, step};
  const auto at_least = [&](double typical, double at_largest) {
    found = {std::max(found.step, typical), std::max(found.largest_step, at_largest)};
  };
  // The significands of a narrow type, such as a half, all end in the same zero bits.
  std::uint64_t bits = std::uint64_t{1} << 52;
  for (const double value : values) bits |= std::bit_cast<std::uint64_t>(value);
  const double bit_step = std::ldexp(1.0, std::countr_zero(bits) - 52);
  double binades = 0;
  for (const double value : values) {
    binades += std::pow(std::exp2(std::logb(value)) / largest, 2) / count;
  }
  // The few largest multiples of a common step may be even by chance, which shows no narrow type.
  const double top_step = bit_step * std::exp2(std::logb(largest));
  if (top_step > 4 * step) at_least(bit_step * largest * std::sqrt(binades), top_step);
  if (decimals) {
    at_least(relative_step * largest * std::sqrt(firsts), relative_step * Digits(largest).first);
  }
  if (floats) {  // Arithmetic in float rounds again at each term of a sum over the columns.
    const double spread = (values.back() - values.front()) / 4;
    const double of_sum = kFloatStep * spread * std::sqrt(12 * (4 + columns));
    at_least(kFloatStep * largest * std::sqrt(squares) + of_sum,
             4 * (kFloatStep * largest + of_sum));
  }
  return found;
}

}  // namespace unnorm::detail
