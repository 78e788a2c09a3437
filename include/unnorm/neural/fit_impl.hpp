// What a neural density does with rows, and the entry point. fitter.hpp has the method.
#pragma once

#include <ostream>

#include "unnorm/engine/guarded_model.hpp"
#include "unnorm/linalg/elimination.hpp"
#include "unnorm/mcmc/sample.hpp"
#include "unnorm/neural/fit.hpp"
#include "unnorm/neural/fitter.hpp"

namespace unnorm {

UNNORM_INLINE std::ostream& operator<<(std::ostream& stream, const NeuralSummary& summary) {
  return stream << static_cast<const Summary&>(summary)  //
                << "noise          " << summary.noise << '\n'
                << "log-likelihood " << summary.log_likelihood << " (the base has "
                << summary.base_log_likelihood << ")\n"
                << "error of ln Z  " << summary.log_partition_error << '\n';
}

template <Real Scalar>
Matrix<Scalar> NeuralDensity<Scalar>::whiten(const DataView& X, int threads) const {
  detail::Check("NeuralDensity").data_with_columns("X", X, mean.size(), threads);
  return detail::whitened<Scalar>(X, mean, whitening, threads);
}

template <Real Scalar>
Eigen::VectorXd NeuralDensity<Scalar>::log_density(const DataView& X, int threads) const {
  const detail::Check check("NeuralDensity");
  check.size("parameters", parameters.size(), model.parameter_count());
  const Vector<Scalar> theta = parameters.cast<Scalar>();
  const auto of_block = [&, workspace = typename NeuralEnergy<Scalar>::Workspace()](
                            const Block<Scalar>& z, Index rows) mutable {
    Column<Scalar> values;
    workspace.network.rows = rows;
    model.log_density(theta, z, values, workspace);
    return values;
  };
  const auto of_z =
      detail::map_blocks<Vector<Scalar>, Scalar>(whiten(X, threads), 1, threads, of_block);
  return of_z.template cast<double>().array() + (log_abs_det - log_partition);
}

template <Real Scalar>
Eigen::VectorXd NeuralDensity<Scalar>::base_log_density(const DataView& X, int threads) const {
  const Vector<Scalar> of_z = unnorm::log_density(model.base(), whiten(X, threads), threads);
  return of_z.template cast<double>().array() + log_abs_det;
}

template <Real Scalar>
Eigen::VectorXd NeuralDensity<Scalar>::noise_log_density(const DataView& X, int threads) const {
  const Vector<Scalar> of_z = unnorm::log_density(noise, whiten(X, threads), threads);
  return of_z.template cast<double>().array() + log_abs_det;
}

template <Real Scalar>
Eigen::MatrixXd NeuralDensity<Scalar>::sample(Index rows, std::uint64_t seed, int threads) const {
  const Support reals = ProductSet(mean.size(), Domain::reals());
  const Matrix<Scalar> Z = detail::sample_fit<Scalar>(detail::Check("NeuralDensity::sample"),
                                                      detail::guarded<Scalar>(model, reals),
                                                      parameters, &noise, {}, rows, seed, threads);
  return detail::unwhitened(Z, mean, whitening, threads);
}

template <Real Scalar>
Eigen::MatrixXd NeuralDensity<Scalar>::noise_sample(Index rows, std::uint64_t seed,
                                                    int threads) const {
  return detail::unwhitened(unnorm::sample(noise, rows, seed, threads), mean, whitening, threads);
}

template <Real Scalar>
NeuralDensity<Scalar> fit_neural_density(const RowSource& X, const NeuralOptions& options) {
  const detail::Check check("fit_neural_density");
  check.between("options.noise_refits", options.noise_refits, 0, 1000);
  check.positive("options.learning_rate", options.learning_rate);
  const detail::SerialEigen serial;
  return detail::DensityFitter<Scalar>(check, X, options).run();
}

}  // namespace unnorm
