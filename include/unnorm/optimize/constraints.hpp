// What a minimisation must keep to.
#pragma once

#include "unnorm/core/types.hpp"

namespace unnorm {

/// Limits on a minimisation, and a penalty that is not smooth. An empty vector means none.
struct Constraints {
  Eigen::VectorXd lower{};  ///< Lower bounds, or −∞. Equal bounds freeze a coordinate.
  Eigen::VectorXd upper{};  ///< Upper bounds, or +∞.
  Eigen::VectorXd l1{};     ///< Adds Σ l1ᵢ |xᵢ| to the loss.
};

}  // namespace unnorm
