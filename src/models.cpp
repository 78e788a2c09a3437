#include "unnorm/model/gaussian_impl.hpp"
#include "unnorm/model/gradient_check_impl.hpp"
#include "unnorm/model/neural_energy_impl.hpp"
#include "unnorm/model/softmax_impl.hpp"

namespace unnorm {

template class GaussianModel<float>;
template class GaussianModel<double>;
template class NeuralEnergy<float>;
template class NeuralEnergy<double>;
template class SoftmaxModel<float>;
template class SoftmaxModel<double>;
template GradientCheck detail::check_gradient(const AnyModel<float>&, const Eigen::VectorXd&,
                                              const DataView&, const GradientCheckOptions&);
template GradientCheck detail::check_gradient(const AnyModel<double>&, const Eigen::VectorXd&,
                                              const DataView&, const GradientCheckOptions&);

}  // namespace unnorm
