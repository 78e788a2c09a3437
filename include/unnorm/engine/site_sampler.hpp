// The sampler of pseudo-likelihood, which makes local batches.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "unnorm/engine/sampler.hpp"

namespace unnorm::detail {

/// Its windows begin as full turns, and shrink where a fit shows that a variable's conditional
/// distribution is much narrower than its marginal one.
template <Real Scalar>
class SiteSampler final : public Sampler<Scalar> {
 public:
  /// `rows` stand for the data, and a window has this many points.
  SiteSampler(const Eigen::MatrixXd& rows, const std::vector<Domain>& domains, Index window,
              Index parameters, int threads)
      : alternatives_{marginals_around(rows, domains), std::vector<double>(domains.size()), window},
        parameters_(parameters),
        threads_(threads) {
    for (const Marginal& marginal : alternatives_.marginals) {
      has_windows_ = has_windows_ || !marginal.is_listed();
      const Index members = marginal.is_listed() ? std::lround(marginal.domain().size()) : window;
      per_row_ = std::max(per_row_, members - 1);
    }
  }

  std::string name() const override { return "each row with other values in one variable"; }
  bool adapts() const override { return has_windows_; }

  Batch<Scalar> draw(const DataView& rows, const Eigen::VectorXd& weights, std::uint64_t seed,
                     Stage stage) override {
    constexpr Index kEnoughBlocks = 64;
    PointSet<Scalar> data = plain_points<Scalar>(rows, threads_);
    // A row has a term for each variable, so fewer rows make a pilot.
    if (stage == Stage::pilot) {
      data = *thinned(data, std::max({2 * kBlockRows, 4 * kPilotRows / rows.cols(),
                                      80 * parameters_ / rows.cols()}));
    }
    if (weights.size() > 0) set_weights(data, weights, sample_count(weights, rows.rows()));
    alternatives_.seed = seed;
    // Each run costs a pass over the gradient, so only many variables with few parameters are cut.
    const Index runs = std::min(kEnoughBlocks / data.blocks(), rows.cols() / (1 + parameters_));
    return {shared(std::move(data)), nullptr, per_row_,
            std::make_shared<const Alternatives>(alternatives_), std::max<Index>(runs, 1)};
  }

  /// A row that takes most of the probability in its window has no rival to learn from.
  Adaptation adapt(const Contrast<Scalar>& pilot, const Minimum& fit, const Limits&) override {
    constexpr double kMostOwnShare = 0.4;
    constexpr double kDeepest = std::same_as<Scalar, float> ? 9 : 25;  // the digits of a quantile
    const Vector<Scalar> theta = fit.x.head(parameters_).cast<Scalar>();
    const Block<Scalar> rows = typical_points(pilot.data()).template cast<Scalar>();
    const std::vector<double> before = alternatives_.depths;
    SiteTerms<Scalar> site;
    Block<Scalar> z;
    for (Index j = 0; j < alternatives_.dimension(); ++j) {
      const Marginal& marginal = alternatives_.marginals[j];
      double& depth = alternatives_.depths[j];
      // Half the rows have the shortest windows, so the lower quartile is their median.
      const auto own_share = [&] {
        site.load(pilot.model, theta, alternatives_, 0, rows, j, z);
        Column<Scalar> shares;
        softmax(z, shares);
        shares = z.col(0);
        const auto middle = shares.begin() + kBlockRows / (depth > 0 ? 4 : 2);
        std::nth_element(shares.begin(), middle, shares.end());
        return *middle;
      };
      while (!marginal.is_listed() && depth < kDeepest && own_share() > kMostOwnShare) depth += 1;
    }
    return alternatives_.depths == before ? Adaptation::none : Adaptation::refined;
  }

  Batch<Scalar> draw_unpaired(const DataView& rows, std::uint64_t seed) override {
    PointSet<Scalar> data = plain_points<Scalar>(rows);
    PointSet<Scalar> noise(4 * kPilotRows);
    Random random(seed, "marginal noise");
    Column<Scalar> u, values, log_slope;
    const auto add_log_density = [&](const Marginal& marginal, Scalar* x, Column<Scalar>& sum) {
      const auto add = [&](auto total, auto free, auto slope) {
        return total + marginal.log_density(free) - slope;
      };
      marginal.to_values(u.data(), x, log_slope.data());
      simd::transform(sum.data(), add, sum.data(), u.data(), log_slope.data());
    };
    for (Index b = 0; b < noise.blocks(); ++b) {
      noise.points[b].resize(Eigen::NoChange, rows.cols());
      noise.log_noise[b].setZero();
      for (Index j = 0; const Marginal& marginal : alternatives_.marginals) {
        Scalar* x = &noise.points[b](0, j++);
        random.fill_uniform(values);
        marginal.quantiles(values, marginal.is_listed() ? x : u.data());
        if (!marginal.is_listed()) add_log_density(marginal, x, noise.log_noise[b]);
      }
    }
    for (Index b = 0; b < data.blocks(); ++b) {
      for (Index j = 0; j < rows.cols(); ++j) {
        const Marginal& marginal = alternatives_.marginals[j];
        if (marginal.is_listed()) continue;
        for (Index i = 0; i < kBlockRows; ++i) {
          u[i] = static_cast<Scalar>(marginal.free_coordinate(data.points[b](i, j), random));
        }
        add_log_density(marginal, values.data(), data.log_noise[b]);
      }
    }
    return {shared(std::move(data)), shared(std::move(noise))};
  }

 private:
  Alternatives alternatives_;
  Index parameters_;
  int threads_;
  Index per_row_ = 1;
  bool has_windows_ = false;
};

}  // namespace unnorm::detail
