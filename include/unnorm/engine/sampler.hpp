// Where noise comes from: what the engine asks of a sampler.
#pragma once

#include <cstdint>
#include <string>

#include "unnorm/engine/contrast.hpp"
#include "unnorm/engine/limits.hpp"
#include "unnorm/optimize/lbfgs.hpp"

namespace unnorm::detail {

/// The rows of a pilot fit, and its noise points for each: enough for errors of about 2%.
inline constexpr Index kPilotRows = 2048;
inline constexpr Index kPilotRatio = 8;

/// Rows without weights that stand for the data: enough to fit noise to, and 20 for each parameter.
UNNORM_LAZY Eigen::MatrixXd pilot_rows(const DataView& X, const Eigen::VectorXd& weights,
                                       std::uint64_t seed, Index parameters = 0) {
  Random random(seed, "pilot rows");
  const Index for_noise = X.cols() * std::min<Index>(16 * X.cols(), 256);
  return sample_rows(X, weights, std::max({kPilotRows, for_noise, 20 * parameters}), random);
}

/// What a batch is drawn for. A sampler may spend more or less on each.
enum class Stage {
  pilot,       ///< A few rows, to compare starts on and to adapt the noise.
  full,        ///< All rows, for the final search.
  mini_batch,  ///< One step of training.
  held_out,    ///< The rows that decide when training stops.
};

/// How much a sampler has changed its noise.
enum class Adaptation {
  none,
  refined,   ///< The last fit is a good start with the new noise.
  replaced,  ///< The old noise taught so little that the starts deserve another try.
};

/// Draws the noise for rows of data. Only `draw` and `name` are required.
template <Real Scalar>
class Sampler {
 public:
  virtual ~Sampler() = default;

  /// The rows with their noise, which depends on `seed` but not on the number of threads. Empty
  /// weights mean all 1.
  virtual Batch<Scalar> draw(const DataView& rows, const Eigen::VectorXd& weights,
                             std::uint64_t seed, Stage stage) = 0;

  /// What the noise is, for the summary of a fit.
  virtual std::string name() const = 0;

  /// Whether `adapt` may change the noise.
  virtual bool adapts() const { return false; }

  /// Suits the noise to a fit, which was made on the pilot within these limits. The engine fits and
  /// adapts by turns, until nothing changes.
  virtual Adaptation adapt(const Contrast<Scalar>& /*pilot*/, const Minimum& /*fit*/,
                           const Limits& /*limits*/) {
    return Adaptation::none;
  }

  /// For a sampler of paired batches, a batch that is not paired, and whose noise covers the data.
  /// The search for a start uses it, since a paired loss is flat wherever the model is too wide.
  virtual Batch<Scalar> draw_unpaired(const DataView& rows, std::uint64_t seed) {
    return unpaired(draw(rows, {}, seed, Stage::pilot), 4 * kPilotRows);
  }

  /// Refuses a row at which the noise has no density. Training asks this before it shuffles rows.
  virtual void check_covers(const Check& /*check*/, const DataView& /*rows*/) const {}
};

}  // namespace unnorm::detail
