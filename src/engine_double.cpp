// The engine in double, for unnorm::compiled.
#include "unnorm/engine/sandwich_impl.hpp"
#include "unnorm/engine/solve_impl.hpp"
#include "unnorm/engine/train_impl.hpp"

namespace unnorm::detail {

template void check_fit(const Check&, const AnyModel<double>&, const DataView&, const NceOptions&);
template Solution<double> find_optimum(const Problem<double>&, const DataView&, const NceOptions&);
template void diagnose(const Problem<double>&, const NceOptions&, const DataView&,
                       Solution<double>&);
template Solution<double> train(const Problem<double>&, RowStream&, const TrainingOptions&,
                                const Schedule&);
template Inference sandwich(const Check&, const Contrast<double>&, const Limits&,
                            const Eigen::VectorXd&, const Sampling&);

}  // namespace unnorm::detail
