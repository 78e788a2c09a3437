// Flows, for unnorm::compiled.
#include "unnorm/flow/fit_impl.hpp"
#include "unnorm/flow/transform_impl.hpp"

namespace unnorm {

template class FlowNoise<float>;
template class FlowNoise<double>;
template struct FlowFit<float>;
template struct FlowFit<double>;
template detail::TrainedFlow detail::fit_flow(const DataView&, const FlowOptions&);
template detail::TrainedFlow detail::train_flow(const Check&, const DataView&, RowSplit&,
                                                const FlowOptions&, const Flow*, int);

}  // namespace unnorm
