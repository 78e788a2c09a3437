#include "unnorm/filters/bank_impl.hpp"
#include "unnorm/filters/one_layer.hpp"
#include "unnorm/filters/sphering_impl.hpp"
#include "unnorm/filters/two_layer.hpp"

namespace unnorm {

template Eigen::VectorXd detail::FilterBank::parameters(const Check&, const Eigen::MatrixXd&, Index,
                                                        double) const;
template Eigen::MatrixXd detail::FilterBank::random(const Check&, const DataView&,
                                                    std::uint64_t) const;
template Sphering fit_sphering(const DataView&, Index, int);
template Matrix<float> Sphering::transform(const DataView&) const;
template Matrix<double> Sphering::transform(const DataView&) const;
UNNORM_HOLD(, AnyModel, OneLayerModel)
UNNORM_HOLD(, AnyModel, TwoLayerModel)

}  // namespace unnorm
