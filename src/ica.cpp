#include "unnorm/ica/error_measures_impl.hpp"
#include "unnorm/ica/fit_impl.hpp"
#include "unnorm/ica/laplace_model_impl.hpp"

namespace unnorm {

template struct IcaFit<float>;
template struct IcaFit<double>;
template IcaFit<double> detail::fit_ica(const DataView&, const IcaOptions&);
template Eigen::VectorXd detail::laplace_start(const DataView&, Index);
template double detail::laplace_log_partition(const Eigen::MatrixXd&);
template double amari_index(const Eigen::MatrixXd&, const Eigen::MatrixXd&);
template Eigen::MatrixXd matched_rows(const Eigen::MatrixXd&, const Eigen::MatrixXd&);
UNNORM_HOLD(, AnyModel, IcaModel)

}  // namespace unnorm
