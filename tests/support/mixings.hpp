// Sources whose deviations change between segments, mixed nonlinearly.
#pragma once

#include <algorithm>
#include <cmath>

#include "unnorm/core/random.hpp"

namespace unnorm::test {

struct Mixing {
  Eigen::MatrixXd sources;
  Eigen::MatrixXd mixed;
};

/// The mixing is a random rotation, and then a leaky ReLU and another rotation, `bends` times over.
/// The first `modulated` sources have deviations uniform in [0.01, 3], and the others 1.
inline Mixing nonlinear_mixing(Index d, Index segments, Index length, int bends, std::uint64_t seed,
                               Index modulated = 1000) {
  Random random(seed, "mixing");
  Eigen::MatrixXd sources(segments * length, d);
  random.fill_normal(sources);
  for (Index s = 0; s < segments; ++s) {
    for (Index j = 0; j < std::min(d, modulated); ++j) {
      sources.col(j).segment(s * length, length) *= 0.01 + 2.99 * random.uniform();
    }
  }
  Eigen::MatrixXd x = sources;
  for (int layer = 0; layer <= bends; ++layer) {
    Eigen::MatrixXd rotation(d, d);
    random.fill_normal(rotation);
    for (Index j = 0; j < d; ++j) {
      for (Index k = 0; k < j; ++k)
        rotation.col(j) -= rotation.col(j).dot(rotation.col(k)) * rotation.col(k);
      rotation.col(j).normalize();
    }
    if (layer > 0) x = x.cwiseMax(0.2 * x);
    x = x.lazyProduct(rotation).eval();
  }
  return {sources, x};
}

/// The mean size of the correlation of each column of `truth` with one of `found`, matched
/// greedily.
inline double matched_correlation(Eigen::MatrixXd found, Eigen::MatrixXd truth) {
  for (Eigen::MatrixXd* columns : {&found, &truth}) {
    for (auto column : columns->colwise())
      column = (column.array() - column.mean()).matrix().normalized();
  }
  Eigen::MatrixXd sizes = found.transpose().lazyProduct(truth).cwiseAbs();
  double sum = 0;
  for (Index k = 0, i = 0, j = 0; k < truth.cols(); ++k) {
    sum += sizes.maxCoeff(&i, &j);
    sizes.row(i).setZero();
    sizes.col(j).setZero();
  }
  return sum / static_cast<double>(truth.cols());
}

}  // namespace unnorm::test
