// Negatives that a first fit finds plausible for their own row. Where the response is nearly
// certain given x, few of those from a common noise are, and the rest teach nothing.
//
// Each row gets a pool that holds its own response: all classes, or else many draws of the noise.
// K + 1 members are chosen, given that the true one is among them, by a rule that does not ask
// which that is. Dividing each w by its member's chance then keeps the ranking loss a likelihood,
// however wrong the first fit was. With room for every class, it is the exact one.
#pragma once

#include <vector>

#include "unnorm/contrast/response_noise.hpp"
#include "unnorm/core/log_sum_exp.hpp"

namespace unnorm::detail {

/// min(1, λ · shares), with the λ at which they sum to `wanted`. Shares are positive, and sum to 1.
UNNORM_LAZY Eigen::ArrayXd inclusion_chances(const Eigen::ArrayXd& shares, Index wanted) {
  if (wanted >= shares.size()) return Eigen::ArrayXd::Ones(shares.size());
  auto factor = static_cast<double>(wanted);
  for (Index certain = 0;;) {
    Index now = 0;
    double rest = 0;
    for (const double share : shares) {
      now += factor * share >= 1 ? 1 : 0;
      rest += factor * share >= 1 ? 0 : share;
    }
    if (now <= certain || now >= wanted) return (factor * shares).min(1.0);
    certain = now;
    factor = static_cast<double>(wanted - certain) / rest;
  }
}

/// Picks the negatives of one block at a time, on one thread. Its arguments must outlive it.
template <Real Scalar>
class NegativePicker {
 public:
  NegativePicker(const ResponseNoise<Scalar>& negatives, const AnyModel<Scalar>& model,
                 const Vector<Scalar>& theta)
      : negatives_(negatives),
        model_(model),
        theta_(theta),
        domains_(domains_of(negatives.support())) {}

  /// Picks the K negatives of each row of a block.
  void fill(const PairedBlock<Scalar>& block, Random& random) {
    const Index count = std::ssize(block.noise);
    const Block<Scalar>& data = block.rows;
    const bool all_classes =
        domains_.size() == 1 && domains_[0].size() <= LocalNegatives::kMostClasses;
    if (all_classes) list_classes(data);
    if (!all_classes) draw_pool(data, std::max(kDraws, 2 * count), random);
    weigh_pool(data);
    const Index size = std::ssize(pool_);
    for (Index k = 0; k < count; ++k) {
      block.noise[k] = data.rightCols(negatives_.noise().dimension());
      block.log_noise[k].setConstant(kInfinity<Scalar>);
    }
    for (Index i = 0; i < kBlockRows; ++i) {
      const Eigen::ArrayXd chances = inclusion_chances(shares_.row(i), count + 1);
      const auto offset = [&](Index m) {
        return log_noise_[m][i] + static_cast<Scalar>(std::log(chances[m]));
      };
      block.log_noise_at_rows[i] = offset(own_[i]);
      // Systematic sampling: the chances lie end to end, and marks 1 apart choose among them. One
      // mark falls on the row's own response.
      double passed = chances[own_[i]] * random.uniform();
      for (Index step = 1, k = 0; step < size && k < count; ++step) {
        const Index m = own_[i] + step - (own_[i] + step < size ? 0 : size);
        passed += chances[m];
        if (passed < 1) continue;
        passed -= 1;
        block.noise[k].row(i) = pool_[m].row(i);
        block.log_noise[k++][i] = offset(m);
      }
    }
  }

 private:
  static constexpr Index kDraws = 400;  // 20 times the default K

  void list_classes(const Block<Scalar>& data) {
    const Domain& classes = domains_[0];
    for (Index m = std::ssize(pool_); static_cast<double>(m) < classes.size(); ++m) {
      pool_.push_back(Block<Scalar>::Constant(kBlockRows, 1, static_cast<Scalar>(classes[m])));
      log_noise_.push_back(Column<Scalar>::Zero());
    }
    for (Index i = 0; i < kBlockRows; ++i) {
      const Scalar y = data(i, data.cols() - 1);
      own_[i] =
          classes.values.empty() ? static_cast<Index>(y - classes.lower) : classes.position(y);
    }
  }

  void draw_pool(const Block<Scalar>& data, Index draws, Random& random) {
    pool_.resize(draws + 1);
    log_noise_.assign(draws + 1, Column<Scalar>::Zero());
    pool_[0] = data.rightCols(negatives_.noise().dimension());
    own_.setZero();
    negatives_.fill(
        {0, data, log_noise_[0], std::span(pool_).subspan(1), std::span(log_noise_).subspan(1)},
        random);
  }

  /// The shares follow the first fit, but for an even share that covers its mistakes.
  void weigh_pool(Block<Scalar> points) {
    constexpr double kEvenShare = 0.05;
    shares_.resize(Eigen::NoChange, std::ssize(pool_));
    Column<Scalar> values;
    for (Index m = 0; m < shares_.cols(); ++m) {
      points.rightCols(pool_[m].cols()) = pool_[m];
      model_.log_density(theta_, points, values, workspace_);
      shares_.col(m) = (values - log_noise_[m]).template cast<double>();
    }
    Column<double> unused;
    softmax(shares_, unused);
    shares_ = (1 - kEvenShare) * shares_.array() + kEvenShare / static_cast<double>(shares_.cols());
  }

  Column<Index> own_;  // where each row's own response is in its pool
  const ResponseNoise<Scalar>& negatives_;
  const AnyModel<Scalar>& model_;
  const Vector<Scalar>& theta_;
  std::vector<Domain> domains_;
  std::vector<Block<Scalar>> pool_;
  std::vector<Column<Scalar>> log_noise_;
  Block<double> shares_;
  typename AnyModel<Scalar>::Workspace workspace_;
};

}  // namespace unnorm::detail
