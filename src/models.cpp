#include "unnorm/model/gaussian_impl.hpp"
#include "unnorm/model/gradient_check_impl.hpp"
#include "unnorm/model/graph_impl.hpp"
#include "unnorm/model/ising.hpp"
#include "unnorm/model/mixture_impl.hpp"
#include "unnorm/model/neural_energy_impl.hpp"
#include "unnorm/model/potts_impl.hpp"
#include "unnorm/model/softmax_impl.hpp"

namespace unnorm {

#define UNNORM_INSTANTIATE(S)                                                                      \
  template Eigen::VectorXd GaussianModel<S>::mean(const Eigen::VectorXd&) const;                   \
  template Eigen::VectorXd GaussianModel<S>::start(const DataView&) const;                         \
  template Eigen::VectorXd MixtureModel<S>::start(const DataView&, const PartFitter<S>&) const;    \
  template class PottsModel<S>;                                                                    \
  template void NeuralEnergy<S>::standardize_inputs();                                             \
  template Eigen::VectorXd NeuralEnergy<S>::start(const DataView&) const;                          \
  template Eigen::MatrixXd SoftmaxModel<S>::coefficients(const Eigen::VectorXd&) const;            \
  template Eigen::MatrixXd SoftmaxModel<S>::probabilities(const Eigen::VectorXd&, const DataView&) \
      const;                                                                                       \
  template GradientCheck detail::check_gradient(const AnyModel<S>&, const Eigen::VectorXd&,        \
                                                const DataView&, const GradientCheckOptions&);
UNNORM_INSTANTIATE(float)
UNNORM_INSTANTIATE(double)
#undef UNNORM_INSTANTIATE
UNNORM_HOLD(, AnyModel, GaussianModel)
UNNORM_HOLD(, AnyModel, IsingModel)
UNNORM_HOLD(, AnyModel, MixtureModel)
UNNORM_HOLD(, AnyModel, NeuralEnergy)
UNNORM_HOLD(, AnyModel, PottsModel)
UNNORM_HOLD(, AnyModel, SoftmaxModel)

}  // namespace unnorm
