#include "unnorm/autodiff/var_impl.hpp"
#include "unnorm/autodiff/var_vector_impl.hpp"
#include "unnorm/model/autodiff_model_impl.hpp"

namespace unnorm {

template const detail::Rule& detail::rule_by_code(Op);

template class AutodiffModel<float>;
template class AutodiffModel<double>;
UNNORM_HOLD(, AnyModel, AutodiffModel)

}  // namespace unnorm
