// Mini-batch training of any model under any of the losses, from a first fit to the last stage.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "unnorm/contrast/method.hpp"
#include "unnorm/contrast/row_stream.hpp"
#include "unnorm/contrast/trainer.hpp"
#include "unnorm/contrast/training_basis.hpp"
#include "unnorm/nce/default_support.hpp"
#include "unnorm/nce/start.hpp"

namespace unnorm::detail {

/// One mini-batch fit. Its arguments must outlive it.
template <Real Scalar>
class TrainingRun {
 public:
  TrainingRun(const Check& check, const AnyModel<Scalar>& model, const RowSource& source,
              const TrainingOptions& options)
      : check_(check),
        model_(model),
        network_(model.is_network()),
        options_(options),
        stream_(check, source, model.dimension(), options),
        rows_(stream_.peek(kFirstRows)),
        start_(known_start(check, model, rows_, options.start)),
        seeds_(options.seed, "training") {
    check_support_size(check, model.support(), model.dimension());
    check_inside(check, stream_.seen(), {}, model.support());
  }

  /// Some training rows.
  const Eigen::MatrixXd& rows() const { return rows_; }

  /// As many rows as can be seen before training: all of a matrix.
  DataView widest_view() const { return stream_.seen(); }

  /// Has each further part of a callback's rows pass this check, which knows their row numbers.
  void require(RowStream::Requirement requirement) { stream_.require(std::move(requirement)); }

  /// The declared support, or the one that the data suggests.
  Support support() {
    return is_declared(model_.support()) ? model_.support()
                                         : default_support(model_, widest_view(), {});
  }

  /// A small model starts from a full-batch fit to a few rows, which also finds its noise, and
  /// refuses it if it has no optimum. `fit` returns θ, optionally followed by c. Others skip this.
  void fit_first_rows(
      const std::function<Minimum(const Eigen::MatrixXd&, const NceOptions&)>& fit) {
    if (network_ || model_.parameter_count() > kFewParameters) return;
    const NceOptions options{.seed = options_.seed,
                             .threads = options_.threads,
                             .start = start_,
                             .progress = options_.progress};
    // A parameter may depend on rare rows, so a failure is believed only on many more.
    for (const Index wanted : {kFirstRows, 32 * kFirstRows}) {
      const Eigen::MatrixXd rows = stream_.peek(wanted);
      try {
        first_fit_ = fit(rows, options);
        return;
      } catch (const FitError& error) {
        if (wanted == kFirstRows && rows.rows() == wanted) continue;
        const std::string_view message = error.what();
        const std::size_t cause = message.starts_with("unnorm::") ? message.find(' ') + 1 : 0;
        check_.fail("in a first fit to ", rows.rows(), " rows, ", message.substr(cause));
      }
    }
  }

  /// Trains in stages, each in coordinates that suit its start. `complete` gives a θ its c.
  Minimum train(const Method<Scalar>& method,
                const std::function<Eigen::VectorXd(const Eigen::VectorXd&)>& complete) {
    Minimum found = first_fit_.value_or(Minimum{start_});
    if (found.x.size() == 0) found.x = guess(method, complete);
    if (found.x.size() == model_.parameter_count()) found.x = complete(found.x);
    found.summary.iterations = 0;
    const double first_share = first_fit_ ? 1 : 1.0 / 3;
    for (const double share : {first_share, 1.0}) {
      const Summary before = found.summary;
      if (before.status == Status::cancelled) break;
      const bool again = before.iterations > 0;
      if (again) method.adapt(found.x);
      const auto steps = static_cast<int>(share * options_.max_iterations) - before.iterations;
      found = run_stage(method, found.x, before.iterations, steps);
      found.summary.evaluations = found.summary.iterations += before.iterations;
      if (again) found.summary.initial_loss = before.initial_loss;
      if (first_fit_) break;
    }
    if (found.summary.status != Status::cancelled && found.summary.loss < 1e-3) {
      check_.fail("no overlap of data and noise: the model tells them apart almost without error, ",
                  "and so learns nothing more; use noise that is nearer to the data");
    }
    return found;
  }

 private:
  static constexpr Index kFirstRows = 8192;

  Eigen::VectorXd guess(const Method<Scalar>& method,
                        const std::function<Eigen::VectorXd(const Eigen::VectorXd&)>& complete) {
    if (model_.is_linear()) return Eigen::VectorXd::Zero(model_.parameter_count());
    const Batch<Scalar> batch = method.batch(stream_.peek(kBlockRows), seeds_.bits());
    return plain_start(model_.parameter_count(), options_.seed, [&](const Eigen::VectorXd& theta) {
      return method.loss(batch, complete(theta), nullptr);
    });
  }

  TrainingBasis basis_at(const Method<Scalar>& method, const Eigen::VectorXd& x) {
    const Batch<Scalar> batch = method.batch(rows_, seeds_.bits());
    Eigen::MatrixXd rows = method.sketch(batch, x, 0);
    const Index each = rows.rows();
    const Index repeats = (sketch_count(x.size()) + each - 1) / each;
    rows.conservativeResize(each * repeats, Eigen::NoChange);
    for (Index k = 1; k < repeats; ++k)
      rows.middleRows(k * each, each) = method.sketch(batch, x, k);
    return {rows / std::sqrt(static_cast<double>(repeats)), 100 * kGradientResolution<Scalar>};
  }

  Minimum run_stage(const Method<Scalar>& method, const Eigen::VectorXd& start, int done,
                    int steps) {
    const Batch<Scalar> held_out = method.batch(stream_.held_out(), seeds_.bits());
    if (!is_finite(method.loss(held_out, start, nullptr))) {
      check_.fail("ln φ is not finite at a held-out row at the start; if that row is possible ",
                  "under the model, give options.start at which it is");
    }
    const NextBatch<Scalar> next = [&](std::uint64_t seed) {
      const Eigen::MatrixXd rows = stream_.next(stream_.batch_size());
      return rows.rows() > 0 ? method.batch(rows, seed) : Batch<Scalar>{};
    };
    const TrainingBasis basis = network_ ? TrainingBasis(start.size()) : basis_at(method, start);
    // Weight decay draws z to 0, so for a network z is the weights themselves.
    Eigen::VectorXd z = Eigen::VectorXd::Zero(basis.size());
    if (network_) z.head(z.size() - 1) = start.head(z.size() - 1);
    Eigen::VectorXd origin;
    basis.move(start, -z, origin);
    Eigen::VectorXd point;
    const BatchLoss<Scalar> in_basis = [&](const Batch<Scalar>& batch, const Eigen::VectorXd& at,
                                           Eigen::VectorXd* gradient) {
      basis.move(origin, at, point);
      const double loss = method.loss(batch, point, gradient);
      if (gradient != nullptr) basis.pull_back(*gradient);
      return loss;
    };
    Minimum found =
        detail::train(in_basis, next, held_out, z, adam_for(done, steps), seeds_.bits());
    basis.move(origin, found.x, point);
    found.x = point;
    return found;
  }

  AdamOptions adam_for(int done, int steps) const {
    const auto held_out_rows = static_cast<double>(stream_.held_out().rows());
    AdamOptions adam = stage_options(options_, held_out_rows, done, steps);
    if (network_) return adam;
    // |z|² / 2 is a change of the loss, so the whole way to the optimum is about 1 long.
    const double root = std::sqrt(static_cast<double>(model_.parameter_count() + 1));
    if (options_.learning_rate == 0) adam.learning_rate = (first_fit_ ? 0.01 : 0.1) / root;
    adam.weight_decay = 0;
    adam.average = true;
    // By luck a point can beat the truth on the held-out rows, by ξ² / 2 for a standard normal ξ.
    adam.setback = 8 / held_out_rows;
    return adam;
  }

  const Check& check_;
  SerialEigen serial_;
  const AnyModel<Scalar>& model_;
  bool network_;
  const TrainingOptions& options_;
  RowStream stream_;
  Eigen::MatrixXd rows_;
  Eigen::VectorXd start_;
  std::optional<Minimum> first_fit_;
  Random seeds_;
};

}  // namespace unnorm::detail
