// What a flow is trained on.
#pragma once

#include "unnorm/engine/train_networks.hpp"
#include "unnorm/noise/flow_impl.hpp"

namespace unnorm::detail {

/// Minus the log-density of rows that are compressed already.
class FlowLoss final : public NetworkLoss {
 public:
  explicit FlowLoss(const Flow& flow) : flow_(flow) {}
  std::vector<const Network*> networks() const override { return {&flow_.network}; }
  void evaluate(StripTerms& terms, float* losses) const override {
    flow_log_density(flow_, terms.theta, terms.rows, kStripRows, *terms.passes[0], losses,
                     terms.weights);
    for (Index i = 0; i < kStripRows; ++i) losses[i] = -losses[i];
  }

 private:
  const Flow& flow_;
};

}  // namespace unnorm::detail
