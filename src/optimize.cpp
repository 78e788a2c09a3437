#include "unnorm/optimize/adam_impl.hpp"
#include "unnorm/optimize/lbfgs_impl.hpp"
#include "unnorm/optimize/preconditioner_impl.hpp"

namespace unnorm {

template class detail::GramPreconditioner<>;
template Minimum minimize(const Objective&, const Eigen::VectorXd&, const MinimizeOptions&);
template Minimum minimize_in_batches(const BatchObjective&, const HeldOutLoss&,
                                     const Eigen::VectorXd&, const AdamOptions&);
template Summary detail::run_adam(
    const std::function<std::optional<double>(const Eigen::VectorXf&, Eigen::VectorXf&)>&,
    const std::function<double(const Eigen::VectorXf&)>&, Eigen::VectorXf&, const AdamOptions&);

}  // namespace unnorm
