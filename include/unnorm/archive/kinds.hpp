// The fits that can be saved, and the names by which files know them.
#pragma once

#include <string>
#include <string_view>

#include "unnorm/contrast/pseudolikelihood.hpp"
#include "unnorm/nce/result.hpp"

namespace unnorm {

class AnomalyDetector;
class LanguageModel;
class PcaAccumulator;
class WordVectors;
struct DbscanFit;
struct DensityRatioFit;
struct Embedding;
struct GaussianMixtureFit;
struct Inference;
struct LogisticFit;
struct Neighbors;
struct Sphering;
template <Real>
struct AutoencoderFit;
template <Real>
struct FlowFit;
template <Real>
struct IcaFit;
template <Real>
struct KMeansFit;
template <Real>
struct NeuralDensity;
template <Real>
struct NonlinearIcaFit;
template <Real>
struct Pca;
template <Real>
struct VaeFit;

namespace detail {

/// Empty for a type that is no fit.
template <class Fit>
inline constexpr std::string_view kKind{};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define UNNORM_KIND(Fit) \
  template <>            \
  inline constexpr std::string_view kKind<Fit> = #Fit;
#define UNNORM_KINDS(Fit) UNNORM_KIND(Fit<float>) UNNORM_KIND(Fit<double>)
#define UNNORM_KINDS_WITH_MODEL(Fit)                \
  template <Model M>                                \
  inline constexpr std::string_view kKind<Fit<M>> = \
      std::same_as<typename M::Scalar, float> ? #Fit "<float>" : #Fit "<double>";
// NOLINTEND(bugprone-macro-parentheses)
UNNORM_KIND(AnomalyDetector)
UNNORM_KIND(DbscanFit)
UNNORM_KIND(DensityRatioFit)
UNNORM_KIND(Embedding)
UNNORM_KIND(GaussianMixtureFit)
UNNORM_KIND(Inference)
UNNORM_KIND(LanguageModel)
UNNORM_KIND(LogisticFit)
UNNORM_KIND(Neighbors)
UNNORM_KIND(PcaAccumulator)
UNNORM_KIND(Sphering)
UNNORM_KIND(WordVectors)
UNNORM_KINDS(AutoencoderFit)
UNNORM_KINDS(FlowFit)
UNNORM_KINDS(IcaFit)
UNNORM_KINDS(KMeansFit)
UNNORM_KINDS(NeuralDensity)
UNNORM_KINDS(NonlinearIcaFit)
UNNORM_KINDS(Pca)
UNNORM_KINDS(VaeFit)
UNNORM_KINDS_WITH_MODEL(NceFit)
UNNORM_KINDS_WITH_MODEL(PenaltyPath)
UNNORM_KINDS_WITH_MODEL(UnnormalizedFit)
#undef UNNORM_KIND
#undef UNNORM_KINDS
#undef UNNORM_KINDS_WITH_MODEL

/// A type that `save` and `load` take.
template <class Fit>
concept Storable = !kKind<Fit>.empty();

}  // namespace detail
}  // namespace unnorm
