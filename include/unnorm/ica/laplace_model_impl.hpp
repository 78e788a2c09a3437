// The start and the normaliser of IcaModel.
#pragma once

#include "unnorm/ica/laplace_model.hpp"
#include "unnorm/ica/start.hpp"
#include "unnorm/linalg/elimination.hpp"

namespace unnorm::detail {

template <class>
Eigen::VectorXd laplace_start(const DataView& data, Index dimension) {
  const Whitening white = whitening(moments(data, 1), 0);
  if (white.rank != dimension) {
    Check("IcaModel")
        .fail(Cause::degenerate_data, "the rank of the data is ", white.rank, ", but must be ",
              dimension, "; fit_ica takes data of any rank");
  }
  Monitor silent;
  const AffineMap map = starting_map({data, white, 1}, first_rows(data.rows()),
                                     AffineMap::identity(dimension), 0, silent);
  const Eigen::MatrixXd rows = product(map.matrix, white.forward, 1);
  return rows.reshaped<Eigen::RowMajor>();
}

template <class>
double laplace_log_partition(const Eigen::MatrixXd& unmixing) {
  return 0.5 * static_cast<double>(unmixing.rows()) * std::numbers::ln2 - log_abs_det(unmixing);
}

}  // namespace unnorm::detail
