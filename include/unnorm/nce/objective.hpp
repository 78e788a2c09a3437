// The objective of noise-contrastive estimation (Gutmann and Hyvärinen, 2010 and 2012), for the
// caller's own optimiser.
#pragma once

#include <memory>

#include "unnorm/engine/noise_samples.hpp"
#include "unnorm/engine/options.hpp"
#include "unnorm/model/any_model.hpp"

namespace unnorm {

namespace detail {
template <Real Scalar>
struct Contrast;
}

/// The loss of logistic regression between T data points x and νT noise points y:
///
///     G(u) = ln φ(u; θ) + c − ln pₙ(u) − ln ν
///     loss = [Σ softplus(−G(x)) + Σ softplus(G(y))] / T
///
/// Its argument is θ followed by c. It keeps its own copy of the points, which copies of it share,
/// and may be called from several threads at once.
template <Real Scalar>
class NceObjective {
 public:
  /// What one pass over the points finds.
  struct Evaluation {
    double loss = 0;             ///< −J/T.
    Eigen::VectorXd gradient{};  ///< For θ, then c.
    double overlap = 0;          ///< As in NceSummary.
  };

  /// Copies X, and draws the noise. Noise points outside the model's declared support count for
  /// nothing.
  NceObjective(const AnyModel<Scalar>& model, const DataView& X, const NoiseSource<Scalar>& noise,
               const NceOptions& options = {});

  /// Returns the loss and sets its gradient.
  double operator()(const Eigen::VectorXd& parameters, Eigen::VectorXd& gradient) const;
  /// Loss, gradient and overlap, in one pass.
  Evaluation evaluate(const Eigen::VectorXd& parameters) const;

  /// The length of the argument: the model's parameters, and c.
  Index size() const;
  /// ν, from the actual counts.
  double noise_ratio() const;

 private:
  std::shared_ptr<const detail::Contrast<Scalar>> contrast_;
};

template <Model M, class... Rest>
NceObjective(M, const Rest&...) -> NceObjective<typename M::Scalar>;
template <Model M, class Data, class Source>
NceObjective(M, const Data&, const Source&, const NceOptions&) -> NceObjective<typename M::Scalar>;

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/nce/objective_impl.hpp"
#endif
