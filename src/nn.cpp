// Layers and their trainer, for unnorm::compiled.
#include "unnorm/engine/train_networks_impl.hpp"
#include "unnorm/nn/network_impl.hpp"

namespace unnorm::detail {

#define UNNORM_INSTANTIATE(S)                                                     \
  template void Network::begin(Pass<S>&) const;                                   \
  template void Network::advance(const Vector<S>&, Pass<S>&, Index, Index) const; \
  template void Network::backward(const Vector<S>&, Pass<S>&, bool) const;        \
  template void Network::add_gradient(std::span<const Pass<S>>, const Units&, Vector<S>&) const;
UNNORM_INSTANTIATE(float)
UNNORM_INSTANTIATE(double)
#undef UNNORM_INSTANTIATE
template TrainedNetworks train_networks(const Check&, const NetworkLoss&,
                                        const RowMajorMatrix<float>&, RowSplit&,
                                        const Eigen::VectorXf&, const NetworkTraining&);

}  // namespace unnorm::detail
