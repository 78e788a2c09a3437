// The segments of a recording, and the loss of telling them apart.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "unnorm/engine/train_networks.hpp"

namespace unnorm::detail {

/// The segment of each row, numbered from 0.
struct Segments {
  std::vector<Index> of_row{};
  Index count = 0;
};

/// From the caller's labels, or if that is null, by cutting `parts` equal parts.
UNNORM_LAZY Segments find_segments(const Check& check, Index rows, const DataView* labels,
                                   Index parts) {
  Segments segments{std::vector<Index>(rows), parts};
  if (labels != nullptr) {
    const Eigen::VectorXd given = as_vector(check, "segments", *labels);
    check.size("segments", given.size(), rows);
    check.finite("segments", given);
    std::vector<double> distinct(given.begin(), given.end());
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    segments.count = std::ssize(distinct);
    for (Index i = 0; i < rows; ++i) {
      if (given[i] != std::floor(given[i])) {
        check.refuse("segments is ", given[i], " at row ", i, ", but must hold whole numbers");
      }
      segments.of_row[i] = std::ranges::lower_bound(distinct, given[i]) - distinct.begin();
    }
  }
  constexpr Index kFewestRows = 10;  // in a segment, on average
  check.that(segments.count >= 2 && segments.count <= std::min<Index>(rows / kFewestRows, 1 << 14),
             "the number of segments", segments.count,
             "between 2 and 16384, and at most one for each ", kFewestRows, " of the ", rows,
             " rows");
  for (Index i = 0; labels == nullptr && i < rows; ++i) segments.of_row[i] = i * parts / rows;
  return segments;
}

/// The cross-entropy of a softmax over the outputs of a network. The arguments must outlive it.
class SegmentLoss final : public NetworkLoss {
 public:
  SegmentLoss(const Network& network, const Segments& segments)
      : network_(network), segments_(segments) {}

  std::vector<const Network*> networks() const override { return {&network_}; }

  void evaluate(StripTerms& terms, float* losses) const override {
    using Packet = simd::Packet<float>;
    Pass<float>& pass = *terms.passes[0];
    pass.input() = terms.rows;
    network_.forward(terms.theta, pass);
    const Strip<float>& logits = pass.output();
    Strip<float>& slopes = pass.adjoints.back();
    for (Index i = 0; i < kStripRows; i += simd::kLanes<float>) {
      Packet top = simd::load(&logits(i, 0));
      for (Index s = 1; s < logits.cols(); ++s) top = simd::max(top, simd::load(&logits(i, s)));
      Packet sum{};
      for (Index s = 0; s < logits.cols(); ++s) {
        // Odds that are too small to matter would make products subnormal.
        const Packet gap = simd::min(top - simd::load(&logits(i, s)), simd::broadcast(30.0F));
        simd::store(&slopes(i, s), simd::exp_minus_abs(gap));
        sum += simd::load(&slopes(i, s));
      }
      simd::store(losses + i, top + simd::log(sum));
      if (terms.weights == nullptr) continue;
      const Packet scale = simd::load(terms.weights + i) / sum;
      for (Index s = 0; s < logits.cols(); ++s)
        simd::store(&slopes(i, s), scale * simd::load(&slopes(i, s)));
    }
    for (Index i = 0; i < std::ssize(terms.positions); ++i) {
      const Index own = segments_.of_row[terms.positions[i]];
      losses[i] -= logits(i, own);
      if (terms.weights != nullptr) slopes(i, own) -= terms.weights[i];
    }
    if (terms.weights != nullptr) network_.backward(terms.theta, pass);
  }

 private:
  const Network& network_;
  const Segments& segments_;
};

}  // namespace unnorm::detail
