#include "unnorm/autodiff/var_impl.hpp"
#include "unnorm/autodiff/var_vector_impl.hpp"
#include "unnorm/model/autodiff_model_impl.hpp"

namespace unnorm {

const detail::Rule& detail::compiled_rule_of(Op op) {
  static constexpr auto kRules = []<int... Code>(std::integer_sequence<int, Code...>) {
    return std::array{&rule_of<static_cast<Op>(Code)>...};
  }
  (std::make_integer_sequence<int, static_cast<int>(Op::none)>{});
  return kRules[static_cast<int>(op)]();
}

template class AutodiffModel<float>;
template class AutodiffModel<double>;
UNNORM_HOLD(, AutodiffModel)

}  // namespace unnorm
