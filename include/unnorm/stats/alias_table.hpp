// Draws from a fixed discrete distribution in constant time (Walker, 1977; Vose, 1991).
#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace unnorm::detail {

/// Each of n equally likely slots is shared between at most two values.
class AliasTable {
 public:
  AliasTable() = default;

  /// values[i] is drawn in proportion to weights[i]. There must be at least one.
  AliasTable(std::span<const int> values, std::vector<double> weights) : slots_(values.size()) {
    const double mean = std::reduce(weights.begin(), weights.end()) / static_cast<double>(size());
    std::vector<std::size_t> light;
    std::vector<std::size_t> heavy;
    for (std::size_t i = 0; i < size(); ++i) {
      slots_[i] = {0, {values[i], values[i]}};
      ((weights[i] /= mean) < 1 ? light : heavy).push_back(i);
    }
    while (!light.empty() && !heavy.empty()) {
      const std::size_t i = light.back();
      const std::size_t donor = heavy.back();
      light.pop_back();
      slots_[i] = {static_cast<std::uint32_t>(weights[i] * 0x1p32), {values[i], values[donor]}};
      if ((weights[donor] -= 1 - weights[i]) >= 1) continue;
      heavy.pop_back();
      light.push_back(donor);
    }
  }

  /// The value for 64 random bits.
  int draw(std::uint64_t bits) const {
    const Slot& slot = slots_[(bits >> 32) * size() >> 32];
    return slot.values[static_cast<std::uint32_t>(bits) >= slot.threshold];
  }

 private:
  struct Slot {
    std::uint32_t threshold;
    int values[2];
  };

  std::size_t size() const { return slots_.size(); }

  std::vector<Slot> slots_;
};

}  // namespace unnorm::detail
