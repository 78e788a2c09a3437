// Whether data and noise agree with the support that a model declares.
#pragma once

#include <variant>

#include "unnorm/engine/noise_samples.hpp"

namespace unnorm::detail {

/// Where the noise says that it lives. Samples do not say.
template <Real Scalar>
Support support_of(const NoiseSource<Scalar>& noise) {
  const auto* distribution = std::get_if<AnyNoise<Scalar>>(&noise);
  return distribution != nullptr ? distribution->support() : Support{};
}

/// Refuses noise that misses a part of the support, which Z would then leave out, or whose density
/// is one over the reals where a probability is needed.
template <Real Scalar>
void check_noise_suits(const Check& check, const NoiseSource<Scalar>& noise, const Support& support,
                       Index dimension) {
  const Index own = std::visit([](const auto& any) { return any.dimension(); }, noise);
  check.that(own == dimension, "the dimension of the noise", own, dimension);
  check_support_size(check, support, dimension);
  const Support reach = support_of(noise);
  check_support_size(check, reach, dimension);
  if (!is_declared(support) || !is_declared(reach)) return;
  const std::vector<Domain> wide = domains_of(reach);
  const std::vector<Domain> narrow =
      is_joint(reach) ? domains_of(support) : enclosing_domains(support);
  const auto alike = [](const Domain& a, const Domain& b) { return a.discrete == b.discrete; };
  const bool same_kind = std::equal(wide.begin(), wide.end(), narrow.begin(), narrow.end(), alike);
  if (same_kind && support_includes(reach, support)) return;
  check.refuse("the model's support is ", describe(support), ", and the noise lives on ",
               describe(reach), same_kind ? ", which does not cover it" : ", a set of another kind",
               "; leave the noise out to get the default, or pass noise on that support");
}

/// Refuses a support of another dimension, and a row of positive weight outside it.
UNNORM_LAZY void check_inside(const Check& check, const DataView& X, const Eigen::VectorXd& weights,
                              const Support& support) {
  check_support_size(check, support, X.cols());
  if (!is_declared(support)) return;
  // In the caller's own precision: 2π rounds up in float, and is still the end of [0, 2π].
  X.visit([&]<class Scalar>(Strided<const Scalar>) {
    Block<Scalar> block;
    for (Index b = 0; b < X.blocks(); ++b) {
      Column<Scalar> outside = Column<Scalar>::Zero();
      X.load(b, block);
      mask_outside(support, block, outside, Scalar(1));
      for (Index i = 0; i < rows_in_block(X.rows(), b); ++i) {
        const Index row = b * kBlockRows + i;
        if (outside[i] == 0 || (weights.size() > 0 && weights[row] == 0)) continue;
        for (Index j = 0; const Domain& domain : domains_of(support)) {
          if (domain.contains(block(i, j++))) continue;
          check.refuse("X is ", block(i, j - 1), " at row ", check.row(row), ", column ", j - 1,
                       ", but must be in the model's support there, ", domain.name(),
                       domain.periodic ? "; for angles from 0 to 2π declare Domain::circle(0), and "
                                         "for other units Domain::circle(lower, period)"
                                       : "");
        }
        check.refuse("row ", check.row(row), " of X must be on the model's support, ",
                     describe(support));
      }
    }
  });
}

}  // namespace unnorm::detail
