// What the copies of a formula's model share.
#pragma once

#include "unnorm/autodiff/programs.hpp"
#include "unnorm/model/autodiff_model.hpp"

namespace unnorm {

template <Real S>
struct AutodiffModel<S>::State {
  std::shared_ptr<const detail::Programs> programs;
  Support support{};
  Eigen::VectorXd start{};
  std::vector<std::string> names{};
};

}  // namespace unnorm
