// The entry of a fit whose rows may be spread over ranks.
#pragma once

#include <optional>
#include <vector>

#include "unnorm/core/checks.hpp"
#include "unnorm/core/progress.hpp"

namespace unnorm::detail {

/// X as this rank's part of all the rows. Without rows, it takes the others' columns. If any rank
/// has weights, one that has none gets ones.
UNNORM_LAZY DataView spread_rows(const Check& check, const DataView& X, const Ranks& ranks,
                                 Eigen::VectorXd* weights = nullptr) {
  if (!ranks.is_spread()) return X;
  const auto columns = static_cast<Index>(
      ranks.reduced(X.rows() > 0 ? static_cast<double>(X.cols()) : 0, Reduction::max));
  if (X.rows() > 0 && X.cols() != columns)
    check.refuse("X has ", X.cols(), " columns, but ", columns, " on another rank");
  if (ranks.reduced(X.epsilon(), Reduction::max) != X.epsilon())
    check.refuse("X is in double, but in float on another rank");
  const Part part = Part::of(ranks, X.rows(), weights != nullptr && weights->size() > 0);
  if (part.weighted && weights->size() == 0) weights->setOnes(X.rows());
  return X.as_part(part, columns);
}

/// Fails unless the ranks agree on the options that need not show in any later reduction.
template <class Options>
void compare_options(const Options& options, const Ranks& ranks) {
  std::vector<double> alike;
#define UNNORM_COMPARE(member) \
  if constexpr (requires { options.member; }) alike.push_back(static_cast<double>(options.member))
  UNNORM_COMPARE(components);
  UNNORM_COMPARE(variance_share);
  UNNORM_COMPARE(whiten);
  UNNORM_COMPARE(standardize);
  UNNORM_COMPARE(batch_size);
  UNNORM_COMPARE(l2_penalty);
  UNNORM_COMPARE(covariance_floor);
  UNNORM_COMPARE(quick);
  UNNORM_COMPARE(sampling_weights);
#undef UNNORM_COMPARE
  double nothing = 0;
  ranks.reduce({&nothing, 1}, Reduction::sum, alike);
}

/// Makes the seed that of rank 0. The callback is called on the ranks that have one, and any of
/// them cancels for all.
template <class Options>
void share_options(Options& options, const Ranks& ranks) {
  if constexpr (requires { options.seed; }) {
    Eigen::VectorXd halves(2);
    halves[0] = static_cast<double>(options.seed >> 32);
    halves[1] = static_cast<std::uint32_t>(options.seed);
    halves = ranks.first(halves);
    options.seed =
        static_cast<std::uint64_t>(halves[0]) << 32 | static_cast<std::uint64_t>(halves[1]);
  }
  if constexpr (requires { options.progress; }) {
    if (!ranks.any(options.progress != nullptr)) return;
    options.progress = [ranks, own = std::move(options.progress)](const Progress& now) {
      return ranks.all(!own || own(now));
    };
  }
}

/// Returns fit(options, ranks), where the options no longer name the ranks, and are the same on
/// all.
template <class Options, class Fit>
auto on_ranks(const Options& options, const Fit& fit) {
  std::optional<decltype(fit(std::declval<Options&>(), options.ranks))> result;
  Options own = options;
  own.ranks = {};
  options.ranks.together([&] {
    if (options.ranks.is_spread()) {
      compare_options(own, options.ranks);
      share_options(own, options.ranks);
    }
    result.emplace(fit(own, options.ranks));
  });
  return std::move(result).value();
}

}  // namespace unnorm::detail
