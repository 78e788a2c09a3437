// The saving of fits that hold models, noise or searches.
#include "unnorm/archive/anomaly_detector.hpp"
#include "unnorm/archive/cluster_fits.hpp"
#include "unnorm/archive/contrastive_fits.hpp"
#include "unnorm/archive/network_fits.hpp"
#include "unnorm/archive/ratio_fit.hpp"
#include "unnorm/archive/save_impl.hpp"
#include "unnorm/archive/word_fits.hpp"

namespace unnorm::detail {

UNNORM_STORE(AnomalyDetector)
UNNORM_STORE(DbscanFit)
UNNORM_STORE(DensityRatioFit)
UNNORM_STORE(Embedding)
UNNORM_STORE(GaussianMixtureFit)
UNNORM_STORE(Inference)
UNNORM_STORE(LanguageModel)
UNNORM_STORE(Neighbors)
UNNORM_STORE(WordVectors)

#define UNNORM_INSTANTIATE(S)                \
  UNNORM_STORE(AutoencoderFit<S>)            \
  UNNORM_STORE(FlowFit<S>)                   \
  UNNORM_STORE(KMeansFit<S>)                 \
  UNNORM_STORE(NceFit<AnyModel<S>>)          \
  UNNORM_STORE(NeuralDensity<S>)             \
  UNNORM_STORE(NonlinearIcaFit<S>)           \
  UNNORM_STORE(PenaltyPath<AnyModel<S>>)     \
  UNNORM_STORE(UnnormalizedFit<AnyModel<S>>) \
  UNNORM_STORE(VaeFit<S>)
UNNORM_INSTANTIATE(float)
UNNORM_INSTANTIATE(double)
#undef UNNORM_INSTANTIATE

}  // namespace unnorm::detail
