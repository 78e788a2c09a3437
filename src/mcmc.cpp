// The sampler, for unnorm::compiled.
#include "unnorm/mcmc/anneal_impl.hpp"
#include "unnorm/mcmc/sample_impl.hpp"

namespace unnorm::detail {

#define UNNORM_INSTANTIATE(S)                                                                     \
  template Population<S> anneal(const Check&, const AnyModel<S>&, const Eigen::VectorXd&,         \
                                const Eigen::MatrixXd&, const AnnealingOptions&);                 \
  template Matrix<S> draws_from(const Population<S>&, Index, std::uint64_t);                      \
  template Eigen::MatrixXd replicas_of(const AnyModel<S>&, const Eigen::VectorXd&,                \
                                       const Eigen::MatrixXd&, std::uint64_t, int);               \
  template Draws<S> sample(const AnyModel<S>&, const Eigen::VectorXd&, Index,                     \
                           const SampleOptions&);                                                 \
  template Matrix<S> sample_fit(const Check&, const AnyModel<S>&, const Eigen::VectorXd&,         \
                                const AnyNoise<S>*, const Eigen::MatrixXd&, Index, std::uint64_t, \
                                int);
UNNORM_INSTANTIATE(float)
UNNORM_INSTANTIATE(double)
#undef UNNORM_INSTANTIATE

}  // namespace unnorm::detail
