#include "unnorm/regression/fit_logistic_impl.hpp"

namespace unnorm {

template LogisticFit detail::fit_logistic(const DataView&, const DataView&, const LogisticOptions&);
template Eigen::VectorXd LogisticFit::log_odds(const DataView&) const;
template Eigen::VectorXd LogisticFit::probabilities(const DataView&) const;
template Eigen::VectorXi LogisticFit::predict(const DataView&) const;

}  // namespace unnorm
