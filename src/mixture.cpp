#include "unnorm/mixture/fit_impl.hpp"

namespace unnorm {

template GaussianMixtureFit fit_gaussian_mixture(const DataView&, Index,
                                                 const GaussianMixtureOptions&);
template Eigen::MatrixXd GaussianMixtureFit::sample(Index, std::uint64_t, int) const;
template Eigen::VectorXd GaussianMixtureFit::log_density(const DataView&, int) const;
template Eigen::MatrixXd GaussianMixtureFit::responsibilities(const DataView&, int) const;
template Eigen::VectorXi GaussianMixtureFit::predict(const DataView&, int) const;

}  // namespace unnorm
