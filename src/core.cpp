#include "unnorm/core/checks_impl.hpp"
#include "unnorm/core/data_view_impl.hpp"
#include "unnorm/core/parallel_impl.hpp"
#include "unnorm/core/ranks_impl.hpp"
#include "unnorm/core/support_impl.hpp"

namespace unnorm {

template <class Settings>
bool flags::link_unnorm_compiled_built_with_the_same_flags() noexcept {
  return true;
}
template bool flags::link_unnorm_compiled_built_with_the_same_flags<flags::OfThisFile>() noexcept;

template Eigen::VectorXd detail::parallel_sum(Index, Index, int, LoopBody<Index, int, Totals&>,
                                              Index);

#define UNNORM_INSTANTIATE(S)                                                                    \
  template void DataView::load(Index, Block<S>&) const;                                          \
  template void DataView::load(Index, Block<S>&, const Eigen::VectorXd&, const Eigen::VectorXd&) \
      const;                                                                                     \
  template Matrix<S> DataView::gather<S>(std::span<const Index>) const;                          \
  template void detail::mask_outside(const Support&, const Block<S>&, Column<S>&, S);            \
  template void detail::multiply_columns(const S*, Index, Strided<const S>, S*, Index, Index);   \
  template void detail::add_column_inner_products(const S*, Index, const S*, Index, Strided<S>);
UNNORM_INSTANTIATE(float)
UNNORM_INSTANTIATE(double)
#undef UNNORM_INSTANTIATE

}  // namespace unnorm
