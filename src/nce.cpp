// Plain, conditional and ranking NCE and pseudo-likelihood, for unnorm::compiled.
#include "unnorm/contrast/fit_impl.hpp"
#include "unnorm/contrast/penalty_path_impl.hpp"
#include "unnorm/contrast/result_impl.hpp"
#include "unnorm/engine/inference_impl.hpp"
#include "unnorm/engine/noise_samples_impl.hpp"
#include "unnorm/nce/fit_impl.hpp"
#include "unnorm/nce/infer_impl.hpp"
#include "unnorm/nce/result_impl.hpp"
#include "unnorm/nce/train_impl.hpp"

namespace unnorm {

#define UNNORM_INSTANTIATE(S)                                                                      \
  template class NoiseSamples<S>;                                                                  \
  template class NceObjective<S>;                                                                  \
  template struct detail::FitView<S>;                                                              \
  template NceFit<AnyModel<S>> detail::fit_nce(const AnyModel<S>&, const DataView&,                \
                                               const NoiseSource<S>&, const NceOptions&);          \
  template NceFit<AnyModel<S>> detail::fit_nce(const AnyModel<S>&, const DataView&,                \
                                               const NceOptions&);                                 \
  template UnnormalizedFit<AnyModel<S>> detail::fit_pseudolikelihood(                              \
      const AnyModel<S>&, const DataView&, const NceOptions&);                                     \
  template PenaltyPath<AnyModel<S>> detail::fit_penalty_path(const AnyModel<S>&, const DataView&,  \
                                                             const NceOptions&);                   \
  template Matrix<S> detail::sample_unnormalized(const AnyModel<S>&, const Eigen::VectorXd&,       \
                                                 const Support&, const ContrastMethod<S>&, Index,  \
                                                 std::uint64_t, int);                              \
  template NceFit<AnyModel<S>> detail::train_nce(const AnyModel<S>&, const RowSource&,             \
                                                 const AnyNoise<S>*, const TrainingOptions&);      \
  template Inference detail::infer(const FitView<S>&, const DataView&, const InferenceOptions&);   \
  template double detail::held_out_loss(const FitView<S>&, const DataView&, const NoiseSource<S>*, \
                                        NceOptions);                                               \
  template NormalizerCheck detail::check_normalizer(const FitView<S>&, const DataView&, Index);    \
  template UnnormalizedFit<AnyModel<S>> detail::fit_paired(                                        \
      const AnyModel<S>&, const DataView*, const DataView&, const ContrastMethod<S>&,              \
      const NceOptions&);                                                                          \
  template UnnormalizedFit<AnyModel<S>> detail::train_paired(                                      \
      const AnyModel<S>&, const DataView*, const RowSource&, const ContrastMethod<S>&,             \
      const TrainingOptions&);                                                                     \
  template Inference detail::infer_paired(const UnnormalizedFit<AnyModel<S>>&, const DataView*,    \
                                          const DataView&, const InferenceOptions&);               \
  template Vector<S> detail::unnormalized_log_density(const AnyModel<S>&, const Eigen::VectorXd&,  \
                                                      const DataView&, int);
UNNORM_INSTANTIATE(float)
UNNORM_INSTANTIATE(double)
#undef UNNORM_INSTANTIATE

}  // namespace unnorm
