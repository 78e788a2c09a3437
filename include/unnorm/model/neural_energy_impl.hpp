// The scaling of a neural energy's inputs, and its start.
#pragma once

#include "unnorm/model/neural_energy.hpp"

namespace unnorm {

template <Real S>
void NeuralEnergy<S>::standardize_inputs() {
  constexpr Index kSamples = 4096;  // gives each location and scale to about 2%
  const Index d = dimension();
  Eigen::MatrixXd typical(kSamples, d + 1);
  typical.leftCols(d) = sample(base_, kSamples, 0, 1).template cast<double>();
  typical.col(d) = unnorm::log_density(base_, typical.leftCols(d), 1).template cast<double>();
  shift_ = typical.colwise().mean();
  scale_.resize(d + 1);
  for (Index j = 0; j <= d; ++j) {
    const double spread = (typical.col(j).array() - shift_[j]).abs().mean();
    // A Gaussian's mean absolute deviation is 0.8 standard deviations.
    scale_[j] = j == d ? 1 / std::max(spread, 1.0) : spread > 0 ? 0.8 / spread : 1;
  }
}

template <Real S>
Eigen::VectorXd NeuralEnergy<S>::start(const DataView& data) const {
  detail::Check("NeuralEnergy::start").data_to_fit("data", data, dimension());
  Block<S> x;
  Block<S> inputs;
  Column<S> log_base;
  const Matrix<S> rows = data.gather<S>(Random(0, "bends").subsample(data.rows(), kBlockRows));
  DataView(rows).load(0, x);
  find_inputs(x, inputs, log_base);
  return network_.start(inputs.topRows(rows.rows()));
}

}  // namespace unnorm
