// Conditional and ranking NCE, for unnorm::compiled.
#include "unnorm/contrast/fit_impl.hpp"
#include "unnorm/contrast/result_impl.hpp"

namespace unnorm::detail {

template UnnormalizedFit<AnyModel<float>> fit_paired(const AnyModel<float>&, const DataView*,
                                                     const DataView&, const ContrastMethod<float>&,
                                                     const NceOptions&);
template UnnormalizedFit<AnyModel<float>> train_paired(const AnyModel<float>&, const DataView*,
                                                       const RowSource&,
                                                       const ContrastMethod<float>&,
                                                       const TrainingOptions&);
template Inference infer_paired(const UnnormalizedFit<AnyModel<float>>&, const DataView*,
                                const DataView&, const InferenceOptions&);
template Vector<float> unnormalized_log_density(const AnyModel<float>&, const Eigen::VectorXd&,
                                                const DataView&, int);

template UnnormalizedFit<AnyModel<double>> fit_paired(const AnyModel<double>&, const DataView*,
                                                      const DataView&,
                                                      const ContrastMethod<double>&,
                                                      const NceOptions&);
template UnnormalizedFit<AnyModel<double>> train_paired(const AnyModel<double>&, const DataView*,
                                                        const RowSource&,
                                                        const ContrastMethod<double>&,
                                                        const TrainingOptions&);
template Inference infer_paired(const UnnormalizedFit<AnyModel<double>>&, const DataView*,
                                const DataView&, const InferenceOptions&);
template Vector<double> unnormalized_log_density(const AnyModel<double>&, const Eigen::VectorXd&,
                                                 const DataView&, int);

}  // namespace unnorm::detail
