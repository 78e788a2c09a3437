// What a method gives to `train_networks`: a loss for each row.
#pragma once

#include <span>
#include <vector>

#include "unnorm/core/random.hpp"
#include "unnorm/nn/network.hpp"

namespace unnorm::detail {

/// One strip of a batch, as a loss sees it.
struct StripTerms {
  const Eigen::VectorXf& theta;
  Strip<float>& rows;                ///< The loss may change them.
  std::span<const Index> positions;  ///< Of the rows in the data.
  Random random;
  std::vector<Pass<float>*> passes;  ///< One for each network.
  /// The weight of each row in the gradient, or null if only the loss is wanted.
  const float* weights;
  /// For the gradient of the parameters that follow the networks' in θ.
  Eigen::Ref<Eigen::VectorXf> own_gradient;
};

/// A loss of some networks, whose parameters follow each other in one θ.
class NetworkLoss {
 public:
  virtual ~NetworkLoss() = default;
  virtual std::vector<const Network*> networks() const = 0;
  /// Sets the loss of each of kStripRows rows. Given weights, it also takes each pass backward:
  /// that of the first network not to its inputs.
  virtual void evaluate(StripTerms& terms, float* losses) const = 0;
};

}  // namespace unnorm::detail
