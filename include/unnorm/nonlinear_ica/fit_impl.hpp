// Time-contrastive learning (Hyvärinen and Morioka, 2016). A network h learns k features from which
// a linear softmax tells a row's segment. If k sources are independent within segments, with
// log-densities λ(segment) · q(s), the best features are linear combinations of the q(sⱼ), whatever
// the mixing. Linear ICA then separates those.
#pragma once

#include <algorithm>
#include <numeric>

#include "unnorm/ica/fit.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/linalg/whitening.hpp"
#include "unnorm/nonlinear_ica/fit.hpp"
#include "unnorm/nonlinear_ica/identification.hpp"

namespace unnorm {
namespace detail {

/// whitening · (x − mean) for a strip, which it changes. No sum of a network overflows from it.
UNNORM_LAZY void whiten_strip(const Eigen::VectorXd& mean, const Eigen::MatrixXd& whitening,
                              Strip<double>& x, Strip<float>& out) {
  constexpr double kFarthest = 1e6;
  x.rowwise() -= mean.transpose();
  out.resize(Eigen::NoChange, whitening.rows());
  for (Index k = 0; k < whitening.rows(); ++k) {
    StripColumn<double> y = StripColumn<double>::Zero();
    for (Index j = 0; j < x.cols(); ++j) y += whitening(k, j) * x.col(j).array();
    for (Index i = 0; i < kStripRows; ++i) {
      out(i, k) =
          static_cast<float>(is_nan(y[i]) ? kFarthest : std::clamp(y[i], -kFarthest, kFarthest));
    }
  }
}

/// Gives the fit its network, and returns the softmax on the features: a row of weights for each
/// segment, and then its bias.
UNNORM_LAZY Eigen::MatrixXd learn_features(const Check& check, const DataView& X,
                                           const Segments& segments, Index k, RowSplit& split,
                                           const std::vector<Index>& hidden,
                                           const NetworkTraining& training,
                                           NonlinearIcaFit<double>& fit) {
  const auto white = map_strips<RowMajorMatrix<float>>(
      X, fit.whitening.rows(), training.threads,
      [&, y = Strip<float>()](Strip<double>& x, Index, Index) mutable -> const Strip<float>& {
        whiten_strip(fit.mean, fit.whitening, x, y);
        return y;
      });
  std::vector<Index> widths = hidden;
  widths.push_back(k);
  Network network = Network::dense(check, white.cols(), widths, segments.count, Activation::relu);
  // Features are squares, as a Gaussian source's is. A network that had to build the parabola
  // itself would fall short on the largest values, about which the softmax tells it least.
  network.layers[hidden.size()].activation = Activation::square;
  // Now and then two features settle on one source, which a short run already shows in its loss.
  constexpr int kStarts = 4;
  const SegmentLoss loss(network, segments);
  Monitor monitor(training.progress);
  NetworkTraining plan = training;
  plan.max_steps = 3000;
  TrainedNetworks trained{{}, {.loss = kInfinity<>}};
  int steps = 0;
  for (int s = 0; s < kStarts && !monitor.cancelled(); ++s) {
    Eigen::VectorXf start = Eigen::VectorXf::Zero(network.end());
    Random random(training.seed, "features", s);
    network.randomize(random, start);
    plan.progress = monitor.after(steps);
    TrainedNetworks trial = train_networks(check, loss, white, split, start, plan);
    steps += trial.summary.iterations;
    if (trial.summary.loss < trained.summary.loss) trained = std::move(trial);
  }
  const double initial_loss = trained.summary.initial_loss;
  if (!monitor.cancelled()) {
    plan.max_steps = training.max_steps;
    plan.progress = monitor.after(steps);
    trained = train_networks(check, loss, white, split, trained.parameters, plan);
    steps += trained.summary.iterations;
  }
  trained.summary.initial_loss = initial_loss;
  trained.summary.iterations = trained.summary.evaluations = steps;
  if (monitor.cancelled()) trained.summary.status = Status::cancelled;
  static_cast<Summary&>(fit.summary) = trained.summary;
  const Layer head = network.layers.back();
  network.layers.pop_back();
  fit.network = network;
  fit.parameters = trained.parameters.head(head.first);
  Eigen::MatrixXd softmax(segments.count, k + 1);
  softmax << trained.parameters.segment(head.first, k * head.units)
                 .reshaped(k, head.units)
                 .transpose()
                 .cast<double>(),
      trained.parameters.tail(head.units).cast<double>();
  return softmax;
}

template <class>
NonlinearIcaFit<double> fit_nonlinear_ica(const DataView& X, const DataView* labels, Index parts,
                                          const NonlinearIcaOptions& options) {
  const Check check("fit_nonlinear_ica");
  const int threads = options.threads;
  NetworkTraining training = network_training(check, options, 1e-2);
  training.tolerance = 1e-4;
  check.data("X", X, threads);
  const Segments segments = find_segments(check, X.rows(), labels, parts);
  const SerialEigen serial;
  // Whitening the correlations makes the fit the same in any units.
  Moments spread = moments(X, threads);
  const Eigen::VectorXd factors = spread.standard_deviations().unaryExpr(
      [](double deviation) { return deviation > 0 ? 1 / deviation : 0; });
  NonlinearIcaFit<double> fit{.mean = spread.mean, .threads = threads};
  for (Index j = 0; j < X.cols(); ++j) {
    spread.unit[j] *= factors[j] > 0 ? factors[j] : 1;
    spread.mean[j] *= factors[j];
  }
  const Whitening white = whitening(spread, 0);
  if (white.rank == 0) check.fail(Cause::degenerate_data, "all rows of X are equal");
  fit.whitening = white.forward * factors.asDiagonal();
  check.between("options.components", options.components, 0, white.rank);
  const Index k = options.components > 0 ? options.components : white.rank;
  if (segments.count <= k) {
    check.refuse("there are ", segments.count, " segments, which differ too little to identify ", k,
                 " sources; give at least ", k + 1, ", or lower options.components");
  }

  RowSplit split(check, X, options.held_out_rows, options.seed);
  const Eigen::MatrixXd softmax =
      learn_features(check, X, segments, k, split, options.hidden, training, fit);
  fit.unmixing.setIdentity(k, k);
  fit.offset.setZero(k);
  const Eigen::MatrixXd features = fit.transform(X);
  const IcaFit<double> ica = detail::fit_ica(features, {.seed = options.seed, .threads = threads});
  // Features that are linear in the others leave components that are 0, and unidentified.
  const Index found = ica.unmixing.rows();
  Eigen::MatrixXd components = Eigen::MatrixXd::Zero(X.rows(), k);
  components.leftCols(found) = ica.transform(features);
  Eigen::MatrixXd head = Eigen::MatrixXd::Zero(segments.count, k + 1);
  head.leftCols(found) = product(softmax.leftCols(k), ica.mixing, 1);
  head.col(k) = softmax.col(k) + softmax.leftCols(k) * ica.mean;
  const Eigen::VectorXd information =
      own_information(check, components, head, segments, split, training);
  const Eigen::VectorXd dependence = dependence_within(components, segments, threads);

  fit.unmixing.setZero();
  fit.summary.information.resize(k);
  fit.summary.dependence.resize(k);
  for (Index place = 0; const Index j : falling_order(information)) {
    // A size is mostly near its least value, and now and then large.
    const double sign = components.col(j).array().cube().sum() < 0 ? -1 : 1;
    if (j < found) fit.unmixing.row(place) = sign * ica.unmixing.row(j);
    fit.summary.information[place] = information[j];
    fit.summary.dependence[place++] = dependence[j];
  }
  fit.offset = -fit.unmixing * ica.mean;
  find_unidentified(fit.summary, X.rows(), std::ssize(split.held_out()));
  return fit;
}

}  // namespace detail

template <Real Scalar>
Matrix<Scalar> NonlinearIcaFit<Scalar>::transform(const DataView& X) const {
  using detail::Strip;
  detail::Check("NonlinearIcaFit::transform").data_with_columns("X", X, mean.size(), threads);
  const auto of_strip = [&, pass = detail::Pass<float>()](Strip<double>& x, Index,
                                                          Index rows) mutable {
    network.begin(pass);
    detail::whiten_strip(mean, whitening, x, pass.input());
    network.forward(parameters, pass, rows);
    Strip<double> components = offset.transpose().replicate(detail::kStripRows, 1);
    for (Index k = 0; k < unmixing.rows(); ++k) {
      for (Index j = 0; j < unmixing.cols(); ++j) {
        components.col(k) += unmixing(k, j) * pass.output().col(j).template cast<double>();
      }
    }
    return components;
  };
  return detail::map_strips<Matrix<Scalar>>(X, unmixing.rows(), threads, of_strip);
}

}  // namespace unnorm
