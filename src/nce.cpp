// Plain NCE, for unnorm::compiled.
#include "unnorm/engine/inference_impl.hpp"
#include "unnorm/engine/noise_samples_impl.hpp"
#include "unnorm/nce/infer_impl.hpp"
#include "unnorm/nce/result_impl.hpp"
#include "unnorm/nce/train_impl.hpp"

namespace unnorm::detail {

template struct FitView<float>;
template NceFit<AnyModel<float>> fit_nce(const AnyModel<float>&, const DataView&,
                                         const NoiseSource<float>*, const NceOptions&);
template NceFit<AnyModel<float>> train_nce(const AnyModel<float>&, const RowSource&,
                                           const AnyNoise<float>*, const TrainingOptions&);
template Inference infer(const FitView<float>&, const DataView&, const InferenceOptions&);
template double held_out_loss(const FitView<float>&, const DataView&, const NoiseSource<float>*,
                              NceOptions);
template NormalizerCheck check_normalizer(const FitView<float>&, const DataView&, Index);

template struct FitView<double>;
template NceFit<AnyModel<double>> fit_nce(const AnyModel<double>&, const DataView&,
                                          const NoiseSource<double>*, const NceOptions&);
template NceFit<AnyModel<double>> train_nce(const AnyModel<double>&, const RowSource&,
                                            const AnyNoise<double>*, const TrainingOptions&);
template Inference infer(const FitView<double>&, const DataView&, const InferenceOptions&);
template double held_out_loss(const FitView<double>&, const DataView&, const NoiseSource<double>*,
                              NceOptions);
template NormalizerCheck check_normalizer(const FitView<double>&, const DataView&, Index);

}  // namespace unnorm::detail

template class unnorm::NoiseSamples<float>;
template class unnorm::NoiseSamples<double>;
template class unnorm::NceObjective<float>;
template class unnorm::NceObjective<double>;
