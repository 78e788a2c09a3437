// The squared error of an autoencoder, and the ELBO of a VAE.
#pragma once

#include <cmath>
#include <cstring>
#include <numbers>

#include "unnorm/autoencoder/censoring.hpp"
#include "unnorm/engine/train_networks.hpp"

namespace unnorm::detail {

/// A loss of a Coder, which must outlive it.
class CoderLoss : public NetworkLoss {
 public:
  explicit CoderLoss(const Coder& coder) : coder_(coder) {}
  std::vector<const Network*> networks() const final { return {&coder_.encoder, &coder_.decoder}; }

 protected:
  using Packet = simd::Packet<float>;
  static constexpr Index kLanes = simd::kLanes<float>;
  const Coder& coder_;
};

/// The mean squared error of the scaled columns.
class SquaredError final : public CoderLoss {
 public:
  using CoderLoss::CoderLoss;

  void evaluate(StripTerms& terms, float* losses) const override {
    Pass<float>& encoder = *terms.passes[0];
    Pass<float>& decoder = *terms.passes[1];
    encoder.input().swap(terms.rows);
    coder_.encoder.forward(terms.theta, encoder);
    decoder.input() = encoder.output();
    coder_.decoder.forward(terms.theta, decoder);
    const float share = 1 / static_cast<float>(coder_.dimension());
    std::fill_n(losses, kStripRows, 0);
    for (Index j = 0; j < coder_.dimension(); ++j) {
      const Packet lowest = simd::broadcast(coder_.lowest[j]);
      const Packet highest = simd::broadcast(coder_.highest[j]);
      for (Index i = 0; i < kStripRows; i += kLanes) {
        const Packet target = simd::load(&encoder.input()(i, j));
        const Packet output = simd::load(&decoder.output()(i, j));
        const Packet error = simd::min(simd::max(output, lowest), highest) - target;
        simd::store(losses + i, simd::load(losses + i) + share * error * error);
        // An output beyond a bound is still drawn back, if its target lies inside.
        if (terms.weights == nullptr) continue;
        simd::store(&decoder.adjoints.back()(i, j),
                    2 * share * error * simd::load(terms.weights + i));
      }
    }
    if (terms.weights == nullptr) return;
    coder_.decoder.backward(terms.theta, decoder, true);
    encoder.adjoints.back() = decoder.adjoints.front();
    coder_.encoder.backward(terms.theta, encoder);
  }
};

/// Minus the ELBO of the scaled columns, from one draw of the code z = μ + σ ε.
class NegativeElbo final : public CoderLoss {
 public:
  using CoderLoss::CoderLoss;

  void evaluate(StripTerms& terms, float* losses) const override {
    Pass<float>& encoder = *terms.passes[0];
    Pass<float>& decoder = *terms.passes[1];
    encoder.input().swap(terms.rows);
    binarize(terms.random, encoder.input());
    coder_.encoder.forward(terms.theta, encoder);
    const Code code = draw_code(terms.random, encoder, decoder);
    coder_.decoder.forward(terms.theta, decoder);
    std::copy_n(code.divergence.data(), kStripRows, losses);
    add_surprise(terms.theta, encoder.input(), decoder, losses, terms.weights,
                 terms.own_gradient.data());
    if (terms.weights == nullptr) return;
    coder_.decoder.backward(terms.theta, decoder, true);
    const Eigen::Map<const StripColumn<float>> weights(terms.weights);
    for (Index k = 0; k < coder_.latent(); ++k) {
      const auto by_z = decoder.adjoints.front().col(k).array();
      const auto deviation = code.deviations.col(k).array();
      encoder.adjoints.back().col(k) = by_z + weights * encoder.output().col(k).array();
      encoder.adjoints.back().col(coder_.latent() + k) =
          (by_z * deviation * code.normals.col(k).array() + weights * (deviation.square() - 1)) / 2;
    }
    coder_.encoder.backward(terms.theta, encoder);
  }

  /// Replaces the probability in each Bernoulli column by a draw.
  void binarize(Random& random, Strip<float>& v) const {
    for (Index j = 0; j < v.cols(); ++j) {
      if (!coder_.is_bernoulli(j)) continue;
      // 16 bits for each draw are enough, and four times as quick.
      std::uint64_t bits[kStripRows / 4];
      for (std::uint64_t& word : bits) word = random.bits();
      std::uint16_t tickets[kStripRows];
      std::memcpy(tickets, bits, sizeof bits);
      float chances[kStripRows];
      for (Index i = 0; i < kStripRows; ++i)
        chances[i] = (static_cast<float>(tickets[i]) + 0.5F) / 65536;
      const auto draw = [share = coder_.shares[j]](Packet value, Packet chance) {
        return simd::broadcast(-2 * share) +
               (chance < share + value / 2 ? simd::broadcast(2.0F) : Packet{});
      };
      simd::transform_first(kStripRows, &v(0, j), draw, &v(0, j), +chances);
    }
  }

  /// A draw from the posterior q of each row's code.
  struct Code {
    Strip<float> normals;           ///< ε.
    Strip<float> deviations;        ///< σ.
    StripColumn<float> divergence;  ///< KL(q ‖ prior), the mean of the next.
    StripColumn<float> log_ratio;   ///< ln q(z) − ln prior(z).
  };

  /// Draws z from the encoder's outputs, as the decoder's inputs.
  Code draw_code(Random& random, Pass<float>& encoder, Pass<float>& decoder) const {
    const Index latent = coder_.latent();
    Code code{Strip<float>(kStripRows, latent), Strip<float>(kStripRows, latent),
              StripColumn<float>::Zero(), StripColumn<float>::Zero()};
    random.fill_normal(code.normals);
    for (Index k = 0; k < latent; ++k) {
      const auto mean = encoder.output().col(k).array();
      const auto normal = code.normals.col(k).array();
      const StripColumn<float> log_variance =
          encoder.output().col(latent + k).array().max(-40).min(10);
      const auto root_of_exp = [](Packet x) { return simd::exp(x / 2); };
      simd::transform_first(kStripRows, &code.deviations(0, k), root_of_exp, log_variance.data());
      const auto deviation = code.deviations.col(k).array();
      auto z = decoder.input().col(k).array();
      z = mean + deviation * normal;
      code.divergence += (mean.square() + deviation.square() - 1 - log_variance) / 2;
      code.log_ratio += (z.square() - normal.square() - log_variance) / 2;
    }
    return code;
  }

  /// Adds −ln p(v | z) to each row's sum. With weights, it sets the decoder's last adjoints, and
  /// the gradient of the deviations.
  void add_surprise(const Eigen::VectorXf& theta, const Strip<float>& v, Pass<float>& decoder,
                    float* sums, const float* weights = nullptr,
                    float* by_deviations = nullptr) const {
    for (Index j = 0; j < v.cols(); ++j) {
      // term(value, output, slope) gives a packet of the column's terms, and sets their slopes.
      const auto add = [&](const auto& term) {
        for (Index i = 0; i < kStripRows; i += kLanes) {
          const Packet weight = weights != nullptr ? simd::load(weights + i) : Packet{};
          Packet slope{};
          const Packet surprise =
              term(simd::load(&v(i, j)), simd::load(&decoder.output()(i, j)), weight, slope);
          simd::store(sums + i, simd::load(sums + i) + surprise);
          simd::store(&decoder.adjoints.back()(i, j), weight * slope);
        }
      };
      if (coder_.is_bernoulli(j)) {
        add([share = coder_.shares[j]](Packet value, Packet odds, Packet, Packet& slope) {
          const Packet outcome = share + value / 2 > 0.5F ? simd::broadcast(1.0F) : Packet{};
          const Packet e = simd::exp_minus_abs(simd::min(simd::abs(odds), simd::broadcast(30.0F)));
          slope = simd::sigmoid(odds, e) - outcome;
          return simd::max(odds, Packet{}) - outcome * odds + simd::log(1 + e);
        });
      } else if (coder_.scale[j] > 0) {
        const float log_deviation = coder_.log_deviation(theta, j);
        const float precision = std::exp(-2 * log_deviation);
        const float constant = log_deviation + std::log(2 * std::numbers::pi_v<float>) / 2;
        Packet by_log{};
        const Censoring censoring(coder_, j);
        const float log_cell = censoring.any() ? log_width_of_bound(j) : 0;
        add([&, floor = coder_.rounding_variance(j)](Packet value, Packet mean, Packet weight,
                                                     Packet& slope) {
          slope = (mean - value) * precision;
          const Packet square =
              simd::min((mean - value) * slope, simd::broadcast(1e30F)) + floor * precision;
          Packet surprise = square / 2 + constant;
          Packet by_deviation = 1 - square;
          if (censoring.any()) {
            const auto is_least = value == coder_.lowest[j];
            const auto at_bound = is_least | (value == coder_.highest[j]);
            const Packet by_mean =
                std::sqrt(precision) * (is_least ? simd::broadcast(-1.0F) : simd::broadcast(1.0F));
            const Packet edge =
                is_least ? simd::broadcast(censoring.below) : simd::broadcast(censoring.above);
            const Packet t = at_bound ? (mean - edge) * by_mean : Packet{};
            const NormalTail tail(t);
            const Packet log_slope = simd::min(float{Coder::kBulk} - simd::abs(value), Packet{});
            surprise = at_bound ? log_cell + log_slope - tail.log_mass : surprise;
            slope = at_bound ? -tail.slope * by_mean : slope;
            by_deviation = at_bound ? tail.slope * t : by_deviation;
          }
          by_log += weight * by_deviation;
          return surprise;
        });
        if (weights != nullptr) by_deviations[j] = Coder::kDeviationPace * simd::sum(by_log);
      } else {
        decoder.adjoints.back().col(j).setZero();
      }
    }
  }

  /// What the scales add to a log-density.
  double log_jacobian() const {
    double sum = 0;
    for (Index j = 0; j < coder_.dimension(); ++j) {
      if (!coder_.is_bernoulli(j) && coder_.scale[j] > 0) sum -= std::log(coder_.scale[j]);
    }
    return sum;
  }

 private:
  /// A bound's probability counts as a density over one rounding step, or without rounding over one
  /// unit of the data. This is ln of that width in the scaled column.
  float log_width_of_bound(Index j) const {
    return static_cast<float>(
        std::log((coder_.steps[j] > 0 ? coder_.steps[j] : 1) / coder_.scale[j]));
  }
};

}  // namespace unnorm::detail
