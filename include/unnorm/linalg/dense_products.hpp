// Products of tall matrices in memory, on the block kernels. Eigen's general product would take
// seconds to compile, and its threads would change the rounding.
#pragma once

#include "unnorm/linalg/moments.hpp"
#include "unnorm/linalg/projection.hpp"

namespace unnorm::detail {

/// a · b.
UNNORM_LAZY Eigen::MatrixXd product(const DataView& a, const Eigen::MatrixXd& b, int threads) {
  return projected<double>(a, Eigen::VectorXd::Zero(a.cols()), Eigen::VectorXd::Ones(a.cols()),
                           b.transpose(), Eigen::VectorXd::Zero(b.cols()), threads);
}

/// aᵀ · b.
UNNORM_LAZY Eigen::MatrixXd inner_products(const DataView& a, const DataView& b, int threads) {
  // A large result is made in tiles that stay in cache.
  if (std::min(a.cols(), b.cols()) > kBlockRows) {
    Eigen::MatrixXd right(b.cols(), b.rows());
    for (Index i = 0; i < b.rows(); ++i) {
      for (Index j = 0; j < b.cols(); ++j) right(j, i) = b(i, j);
    }
    return projected<double>(a.transposed(), Eigen::VectorXd::Zero(a.rows()),
                             Eigen::VectorXd::Ones(a.rows()), right,
                             Eigen::VectorXd::Zero(b.cols()), threads);
  }
  PerThread<std::pair<Block<double>, Block<double>>> blocks(threads);
  const auto add = [&](Index block, int thread, Totals& sum) {
    auto& [left, right] = blocks.get(thread);
    a.load(block, left);
    b.load(block, right);
    right.bottomRows(kBlockRows - rows_in_block(b.rows(), block)).setZero();
    add_column_inner_products<double>(left.data(), a.cols(), right.data(), b.cols(),
                                      {sum.data(), 1, a.cols()});
  };
  const Eigen::VectorXd sum = parallel_sum(a.blocks(), a.cols() * b.cols(), threads, add, 2);
  return Eigen::Map<const Eigen::MatrixXd>(sum.data(), a.cols(), b.cols());
}

/// aᵀ · a.
UNNORM_LAZY Eigen::MatrixXd inner_square(const DataView& a, int threads) {
  const Centering none{Eigen::VectorXd::Zero(a.cols()), Eigen::VectorXd::Ones(a.cols())};
  return sums_about(a, none, threads).products;
}

}  // namespace unnorm::detail
