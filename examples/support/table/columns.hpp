#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <string_view>
#include <vector>

#include "support/table/layout.hpp"

namespace example::detail {

/// The columns, counted from 0, that a list such as "Fz, 3, 5-8, 10-" names, in its order.
std::vector<std::size_t> pick_columns(const Layout& layout, std::string_view list);

/// How a column's values go from row to row.
enum class Trend {
  kNone,
  kRising,
  kEvenlyRising,
  kCounting,  ///< in steps of one size, but downwards, or starting again as a counter that wraps
};

/// The median step from one row to the next; there must be two rows.
double usual_step(const Eigen::VectorXd& values);

/// "Evenly" allows for a clock's rounding and a few gaps; sorted measurements fall far short of it.
Trend find_trend(const Eigen::VectorXd& values);

}  // namespace example::detail
