// What a fitted autoencoder does with rows and codes.
#pragma once

#include <cmath>

#include "unnorm/autoencoder/columns.hpp"
#include "unnorm/autoencoder/fit.hpp"
#include "unnorm/autoencoder/losses.hpp"

namespace unnorm {
namespace detail {

/// One thread's way through a Coder, which must outlive it. Results are good for the first `rows`
/// rows, until the next call.
class Coding {
 public:
  explicit Coding(const Coder& coder) : coder_(&coder) {
    coder.encoder.begin(encoder_);
    coder.decoder.begin(decoder_);
  }

  /// The codes of these rows, which also become the decoder's inputs.
  UNNORM_LAZY Strip<float>& encode(const Strip<double>& x, Index rows) {
    scale_rows(*coder_, x, encoder_.input());
    coder_->encoder.forward(coder_->parameters, encoder_, rows);
    return codes() = encoder_.output().leftCols(coder_->latent());
  }

  Strip<float>& codes() { return decoder_.input(); }

  /// The rows that the codes stand for, or with `random` draws about those.
  UNNORM_LAZY const Strip<double>& decode(Index rows, Random* random = nullptr) {
    const Coder& coder = *coder_;
    coder.decoder.forward(coder.parameters, decoder_, rows);
    rows_.resize(Eigen::NoChange, coder.dimension());
    Strip<float> noise(kStripRows, random != nullptr ? coder.dimension() : 0);
    if (random != nullptr) random->fill_normal(noise);
    for (Index j = 0; j < coder.dimension(); ++j) {
      StripColumn<float> v = decoder_.output().col(j);
      auto x = rows_.col(j).array();
      if (coder.is_bernoulli(j)) {
        const auto sigmoid = [](auto odds) {
          return simd::sigmoid(odds, simd::exp_minus_abs(odds));
        };
        simd::transform_first(kStripRows, v.data(), sigmoid, v.data());
        for (Index i = 0; random != nullptr && i < rows; ++i)
          v[i] = random->uniform() < v[i] ? 1 : 0;
        x = coder.origins[j] + 2 * coder.scale[j] * v.cast<double>();
        continue;
      }
      if (random != nullptr) {
        v += std::exp(coder.log_deviation(coder.parameters, j)) * noise.col(j).array();
      } else if (coder.is_variational()) {
        censored_means(coder, j, v);
      }
      // A float holds a bound only roughly, and no result may pass it: 0 must not become -1e-7.
      const float highest = std::nextafter(coder.highest[j], -kInfinity<float>);
      x = v.max(coder.lowest[j]).min(highest).cast<double>();
      if (x.abs().maxCoeff() > Coder::kBulk) x = x.unaryExpr(&Coder::unsqueeze);
      x = coder.mean[j] + coder.scale[j] * x;
      if (random != nullptr && coder.steps[j] > 0)
        x = coder.origins[j] + coder.steps[j] * ((x - coder.origins[j]) / coder.steps[j]).round();
      if (is_finite(coder.lowest[j])) {
        x = (v > coder.lowest[j]).select(x.max(coder.origins[j]), coder.origins[j]);
      } else if (is_finite(coder.highest[j])) {
        x = (v < coder.highest[j]).select(x, coder.origins[j]);
      }
    }
    return rows_;
  }

  /// Estimates the log-density of each scaled row from draws of its code: by their mean log-weight,
  /// which is the ELBO, or with `is_tight` by the logarithm of their mean weight.
  UNNORM_LAZY StripColumn<double> bound(const Strip<double>& x, Index rows, Index draws,
                                        bool is_tight, Random& random) {
    const NegativeElbo loss(*coder_);
    scale_rows(*coder_, x, encoder_.input());
    loss.binarize(random, encoder_.input());
    coder_->encoder.forward(coder_->parameters, encoder_, rows);
    StripColumn<double> sum = StripColumn<double>::Zero();
    StripColumn<double> top = StripColumn<double>::Constant(-1e300);
    for (Index k = 0; k < draws; ++k) {
      const NegativeElbo::Code code = loss.draw_code(random, encoder_, decoder_);
      coder_->decoder.forward(coder_->parameters, decoder_, rows);
      StripColumn<float> surprise = is_tight ? code.log_ratio : code.divergence;
      loss.add_surprise(coder_->parameters, encoder_.input(), decoder_, surprise.data());
      for (Index i = 0; i < rows; ++i) {
        const double log_weight = -surprise[i];
        const double before = std::exchange(top[i], std::max(top[i], log_weight));
        sum[i] = is_tight ? sum[i] * std::exp(before - top[i]) + std::exp(log_weight - top[i])
                          : sum[i] + log_weight;
      }
    }
    sum /= static_cast<double>(draws);
    for (Index i = 0; is_tight && i < rows; ++i) sum[i] = top[i] + std::log(sum[i]);
    return sum + Coder::log_slopes(encoder_.input());
  }

 private:
  const Coder* coder_;
  Pass<float> encoder_;
  Pass<float> decoder_;
  Strip<double> rows_;
};

template <Real Scalar>
Vector<Scalar> likelihood_bounds(const Check& check, const Coder& coder, const DataView& X,
                                 Index draws, bool is_tight, std::uint64_t seed, int threads) {
  check.data_with_columns("X", X, coder.dimension(), threads);
  check.between("draws", draws, 1, 1 << 24);
  const double log_jacobian = NegativeElbo(coder).log_jacobian();
  const auto of_strip = [&, coding = Coding(coder)](Strip<double>& x, Index s,
                                                    Index rows) mutable -> StripColumn<double> {
    for (Index j = 0; j < x.cols(); ++j) {
      for (Index i = 0; coder.is_bernoulli(j) && i < rows; ++i) {
        if (std::abs(x(i, j) - coder.origins[j] - coder.scale[j]) <= 1.000001 * coder.scale[j])
          continue;
        check.refuse("X is ", x(i, j), " at row ", s * kStripRows + i, ", column ", j,
                     ", but that column is Bernoulli, and must lie between ", coder.origins[j],
                     " and ", coder.origins[j] + 2 * coder.scale[j],
                     "; if it can take other values, fit with Likelihood::gaussian");
      }
    }
    Random random(seed, "codes", s);
    return coding.bound(x, rows, draws, is_tight, random) + log_jacobian;
  };
  return map_strips<Vector<Scalar>>(X, 1, threads, of_strip);
}

}  // namespace detail

template <Real Scalar>
Matrix<Scalar> AutoencoderFit<Scalar>::transform(const DataView& X) const {
  detail::Check("transform").data_with_columns("X", X, coder.dimension(), threads);
  return detail::map_strips<Matrix<Scalar>>(
      X, coder.latent(), threads,
      [coding = detail::Coding(coder)](detail::Strip<double>& x, Index, Index rows) mutable
      -> const detail::Strip<float>& { return coding.encode(x, rows); });
}

template <Real Scalar>
Matrix<Scalar> AutoencoderFit<Scalar>::inverse_transform(const DataView& Z) const {
  detail::Check("inverse_transform").data_with_columns("Z", Z, coder.latent(), threads);
  const auto of_strip = [coding = detail::Coding(coder)](detail::Strip<double> & z, Index,
                                                         Index rows) mutable -> const auto& {
    constexpr double kFarthest = 1e15;  // from which no layer overflows
    coding.codes() = z.array().max(-kFarthest).min(kFarthest).cast<float>();
    return coding.decode(rows);
  };
  return detail::map_strips<Matrix<Scalar>>(Z, coder.dimension(), threads, of_strip);
}

template <Real Scalar>
Vector<Scalar> AutoencoderFit<Scalar>::reconstruction_error(const DataView& X) const {
  detail::Check("reconstruction_error").data_with_columns("X", X, coder.dimension(), threads);
  const auto of_strip = [coding = detail::Coding(coder)](detail::Strip<double>& x, Index,
                                                         Index rows) mutable {
    coding.encode(x, rows);
    const detail::Strip<double>& rebuilt = coding.decode(rows);
    detail::StripColumn<double> sums = detail::StripColumn<double>::Zero();
    for (Index j = 0; j < x.cols(); ++j) sums += (rebuilt.col(j) - x.col(j)).array().square();
    return sums;
  };
  return detail::map_strips<Vector<Scalar>>(X, 1, threads, of_strip);
}

template <Real Scalar>
Matrix<Scalar> VaeFit<Scalar>::sample(Index rows, std::uint64_t seed) const {
  const detail::Check check("VaeFit::sample");
  check.between("rows", rows, 0, (Index{1} << 31) / this->coder.dimension());
  check.threads(this->threads);
  const auto of_strip = [&, coding = detail::Coding(this->coder) ](detail::Strip<double>&, Index s,
                                                                   Index) mutable -> const auto& {
    Random random(seed, "sample", s);
    random.fill_normal(coding.codes());
    return coding.decode(detail::kStripRows, &random);
  };
  return detail::map_strips<Matrix<Scalar>>(Eigen::MatrixXd(rows, 0), this->coder.dimension(),
                                            this->threads, of_strip);
}

template <Real Scalar>
Vector<Scalar> VaeFit<Scalar>::elbo(const DataView& X, Index draws, std::uint64_t seed) const {
  return detail::likelihood_bounds<Scalar>(detail::Check("VaeFit::elbo"), this->coder, X, draws,
                                           false, seed, this->threads);
}

template <Real Scalar>
Vector<Scalar> VaeFit<Scalar>::log_likelihood(const DataView& X, Index draws,
                                              std::uint64_t seed) const {
  return detail::likelihood_bounds<Scalar>(detail::Check("VaeFit::log_likelihood"), this->coder, X,
                                           draws, true, seed, this->threads);
}

}  // namespace unnorm
