// The engine in float, for unnorm::compiled.
#include "unnorm/engine/sandwich_impl.hpp"
#include "unnorm/engine/solve_impl.hpp"
#include "unnorm/engine/train_impl.hpp"

namespace unnorm::detail {

template void check_fit(const Check&, const AnyModel<float>&, const DataView&, const NceOptions&);
template Solution<float> find_optimum(const Problem<float>&, const DataView&, const NceOptions&);
template void diagnose(const Problem<float>&, const NceOptions&, const DataView&, Solution<float>&);
template Solution<float> train(const Problem<float>&, RowStream&, const TrainingOptions&,
                               const Schedule&);
template Inference sandwich(const Check&, const Contrast<float>&, const Limits&,
                            const Eigen::VectorXd&, const Sampling&);

}  // namespace unnorm::detail
