// The engine, for unnorm::compiled.
#include "unnorm/engine/sandwich_impl.hpp"
#include "unnorm/engine/solve_impl.hpp"
#include "unnorm/engine/train_impl.hpp"

namespace unnorm::detail {

#define UNNORM_INSTANTIATE(S)                                                                    \
  template void check_fit(const Check&, const AnyModel<S>&, const DataView&, const NceOptions&); \
  template Solution<S> find_optimum(const Problem<S>&, const DataView&, const NceOptions&);      \
  template void diagnose(const Problem<S>&, const NceOptions&, const DataView&, Solution<S>&);   \
  template Solution<S> train(const Problem<S>&, RowStream&, const TrainingOptions&,              \
                             const Schedule&);                                                   \
  template Inference sandwich(const Check&, const Contrast<S>&, const Limits&,                   \
                              const Eigen::VectorXd&, const Sampling&, const Batch<S>*);
UNNORM_INSTANTIATE(float)
UNNORM_INSTANTIATE(double)
#undef UNNORM_INSTANTIATE

}  // namespace unnorm::detail
