// Any noise behind one type, so that a fit can keep the noise that it chose or was given.
#pragma once

#include <any>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "unnorm/core/map_blocks.hpp"
#include "unnorm/core/support.hpp"
#include "unnorm/noise/noise.hpp"

namespace unnorm {

/// Holds any Noise, of either scalar type, and is itself a Noise of scalar type S.
template <Real S>
class AnyNoise {
 public:
  using Scalar = S;

  /// Keeps a copy of the noise.
  template <class N>
  requires(!std::same_as<N, AnyNoise> && Noise<N>) AnyNoise(N noise)
      : noise_(hold(in_own_precision(std::move(noise)))) {}

  /// The noise that is held, if it is an N; otherwise null. Noise of the other scalar type is held
  /// within an AnyNoise of that type.
  template <class N>
  const N* target() const {
    const std::any address = noise_->address();
    const auto* found = std::any_cast<const N*>(&address);
    return found != nullptr ? *found : nullptr;
  }

  /// The number of variables.
  Index dimension() const { return noise_->dimension(); }
  /// Where the density is positive, if the noise says.
  Support support() const { return noise_->support(); }
  /// What the noise is, in a few words.
  std::string name() const { return noise_->name(); }
  /// The normalised log-density of each sample.
  void log_density(const Block<S>& x, Column<S>& out) const { noise_->log_density(x, out); }
  /// Fills a block with samples.
  void sample(Random& random, Block<S>& out) const { noise_->draw(random, out, nullptr); }
  /// Fills a block with samples, and gives their log-densities. These are taken before any rounding
  /// to S, which could move a sample out of the support.
  void draw(Random& random, Block<S>& out, Column<S>& log_densities) const {
    noise_->draw(random, out, &log_densities);
  }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual std::any address() const = 0;
    virtual Index dimension() const = 0;
    virtual Support support() const = 0;
    virtual std::string name() const = 0;
    virtual void log_density(const Block<S>&, Column<S>&) const = 0;
    virtual void draw(Random&, Block<S>&, Column<S>*) const = 0;
  };

  template <class N>
  struct Holder final : Interface {
    using Own = typename N::Scalar;
    N noise;
    explicit Holder(N held) : noise(std::move(held)) {}

    std::any address() const override { return &noise; }
    Index dimension() const override { return noise.dimension(); }

    Support support() const override {
      if constexpr (requires { noise.support(); }) return noise.support();
      return {};
    }

    std::string name() const override {
      if constexpr (requires { noise.name(); }) return noise.name();
      return "user-defined";
    }

    void log_density(const Block<S>& x, Column<S>& out) const override {
      evaluate(x.template cast<Own>(), out);
    }

    void draw(Random& random, Block<S>& out, Column<S>* log_densities) const override {
      if constexpr (std::same_as<Own, S>) {
        draw_own(random, out, log_densities);
      } else {
        Block<Own> own;
        draw_own(random, own, log_densities);
        out = own.template cast<S>();
      }
    }

    void draw_own(Random& random, Block<Own>& out, Column<S>* log_densities) const {
      out.resize(Eigen::NoChange, noise.dimension());
      noise.sample(random, out);
      if (log_densities != nullptr) evaluate(out, *log_densities);
    }

    void evaluate(const Block<Own>& x, Column<S>& out) const {
      Column<Own> values;
      noise.log_density(x, values);
      out = values.template cast<S>();
    }
  };

  /// So a Holder is compiled for each noise once, not for both scalar types.
  template <class N>
  static auto in_own_precision(N noise) {
    using Own = typename N::Scalar;
    return std::conditional_t<std::same_as<Own, S>, N, AnyNoise<Own>>(std::move(noise));
  }

  /// Defined outside the class, as AnyModel's is.
  template <class N>
  static std::shared_ptr<const Interface> hold(N noise);

  std::shared_ptr<const Interface> noise_;
};

template <Real S>
template <class N>
auto AnyNoise<S>::hold(N noise) -> std::shared_ptr<const Interface> {
  return std::make_shared<Holder<N>>(std::move(noise));
}

template <Noise N>
AnyNoise(N) -> AnyNoise<typename N::Scalar>;

/// `count` samples of a noise, a row each. With the same seed, a smaller count gives the first
/// rows.
template <Noise N>
Matrix<typename N::Scalar> sample(const N& noise, Index count, std::uint64_t seed = 0,
                                  int threads = 0) {
  const detail::Check check("sample");
  check.that(count >= 0, "count", count, "at least 0");
  check.threads(threads);
  Matrix<typename N::Scalar> result(count, noise.dimension());
  detail::PerThread<Block<typename N::Scalar>> scratch(threads);
  detail::parallel_for(detail::block_count(count), threads, [&](Index block, int thread) {
    auto& points = scratch.get(thread, kBlockRows, result.cols());
    // Not the stream of a fit's noise: data simulated with the same seed must not equal it.
    Random random(seed, "sample", block);
    noise.sample(random, points);
    detail::store_block(points, block, result);
  });
  return result;
}

/// The normalised log-density of a noise at each row of X.
template <Noise N>
Vector<typename N::Scalar> log_density(const N& noise, const DataView& X, int threads = 0) {
  detail::Check("log_density").data_with_columns("X", X, noise.dimension(), threads);
  using Scalar = typename N::Scalar;
  return detail::map_blocks<Vector<Scalar>, Scalar>(X, 1, threads, [&](const Block<Scalar>& x) {
    Column<Scalar> values;
    noise.log_density(x, values);
    return values;
  });
}

}  // namespace unnorm
