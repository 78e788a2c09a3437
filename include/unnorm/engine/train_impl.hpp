// A fit in mini-batches. A small model starts from a full-batch fit to the first rows, which also
// adapts its noise and refuses it if it has no optimum; if there are few rows, that fit takes them
// all and is the result. Any other is trained in stages, and the
// noise is adapted between them. Each stage runs Adam in coordinates that suit its start.
#pragma once

#include <optional>

#include "unnorm/engine/diagnose.hpp"
#include "unnorm/engine/mini_batches.hpp"
#include "unnorm/engine/start/known.hpp"
#include "unnorm/engine/start/start.hpp"
#include "unnorm/engine/support_checks.hpp"
#include "unnorm/engine/train.hpp"

namespace unnorm::detail {

/// One run of `train`. Its arguments must outlive it.
template <Real Scalar>
class MiniBatchFit {
 public:
  MiniBatchFit(const Problem<Scalar>& problem, RowStream& stream, const TrainingOptions& options,
               const Schedule& schedule)
      : problem_(problem),
        model_(problem.model),
        stream_(stream),
        options_(options),
        schedule_(schedule),
        monitor_(options.progress),
        rows_(stream.peek(RowStream::kFirstRows)),
        known_(known_start(problem.check, model_, rows_, options.start)),
        limits_(problem.check, {}, model_.parameter_count(), known_, problem.has_constant),
        seeds_(options.seed, "training") {
    stream.require([&problem](const Check& part, const DataView& rows) {
      check_inside(part, rows, {}, problem.model.support());
      problem.sampler.check_covers(part, rows);
    });
  }

  Solution<Scalar> run() {
    is_warm_ = !model_.is_network() && model_.parameter_count() <= kMostSearched;
    const bool in_one_batch = suits_one_batch(model_, stream_, options_);
    Minimum found = in_one_batch
                        ? first_fit(stream_.rows() + 1)
                        : Minimum{is_warm_ ? first_fit(RowStream::kFirstRows).x : cold_start()};
    const Eigen::VectorXd start = found.x;
    const int pauses = is_warm_ ? 0 : schedule_.adaptations;
    if (in_one_batch) {
      const Contrast<Scalar> held_out = draw(stream_.own_part(stream_.held_out()), Stage::held_out);
      found.summary.loss = held_out.value(found.x);
      found.summary.initial_loss = held_out.value(first_start_);
      monitor_.report({"training", found.summary.iterations, found.summary.loss});
    }
    for (int stage = 0; stage <= pauses && !in_one_batch && !monitor_.cancelled(); ++stage) {
      if (stage > 0 && problem_.sampler.adapts()) {
        problem_.sampler.adapt(draw(rows_, Stage::pilot), found, limits_);
      }
      const int done = found.summary.iterations;
      const int steps =
          stage < pauses ? options_.max_iterations / (3 * pauses) : options_.max_iterations - done;
      found = run_stage(start, found.x, done, steps);
    }
    if (monitor_.cancelled()) found.summary.status = Status::cancelled;
    const Contrast<Scalar> first = draw(rows_, Stage::mini_batch);
    Solution<Scalar> solution{first, found, start, first.evaluate(found.x, false), unbounded_};
    if (monitor_.cancelled()) return solution;
    // Adam stops on held-out rows, long before the slopes would vanish.
    check_overlap(problem_.check, solution.at_minimum.errors >= 1e-3);
    // Without a Z, what a network does far from all data and noise has no bearing on its fit.
    if (found.summary.finished() && (problem_.has_constant || !model_.is_network())) {
      check_integrates(problem_.check, problem_.model, found.x, typical_points(first.data()),
                       problem_.covariates);
    }
    return solution;
  }

 private:
  Contrast<Scalar> draw(const DataView& rows, Stage stage) {
    return {model_, problem_.loss, problem_.sampler.draw(rows, {}, seeds_.bits(), stage),
            options_.threads};
  }

  Minimum first_fit(Index count) {
    const NceOptions options{.seed = options_.seed,
                             .threads = options_.threads,
                             .start = known_,
                             .progress = monitor_.after()};
    // A parameter may depend on rare rows, so a failure or an infinite optimum is believed only on
    // many more.
    for (Index wanted = count;; wanted *= 32) {
      const Eigen::MatrixXd rows = stream_.peek(wanted);
      const bool is_last = wanted > count || rows.rows() < wanted;
      try {
        Solution<Scalar> first = find_optimum(problem_, rows, options);
        diagnose(problem_, options, stream_.seen(), first);
        unbounded_ = std::move(first.unbounded);
        first_start_ = first.start;
        if (unbounded_.empty() || is_last) return first.minimum;
      } catch (const FitError& error) {
        if (!is_last) continue;
        throw FitError(text(error.what(), " (in a first fit to ", rows.rows(), " rows)"),
                       error.cause());
      }
    }
  }

  Eigen::VectorXd cold_start() {
    const NceOptions one{.seed = options_.seed, .start = options_.start, .starts = 1};
    const auto starts = starting_points(draw(stream_.peek(8 * kBlockRows), Stage::mini_batch),
                                        known_, limits_, one, {});
    if (starts.empty()) fail_to_start(problem_.check, model_, stream_.seen(), {}, known_);
    return starts.front();
  }

  Minimum run_stage(const Eigen::VectorXd& first, const Eigen::VectorXd& x, int done, int steps) {
    const Contrast<Scalar> held_out = draw(stream_.own_part(stream_.held_out()), Stage::held_out);
    if (!is_finite(held_out.value(x))) fail_to_start(problem_.check, model_, stream_.seen(), {}, x);
    const NextBatch<Scalar> next = [&](std::uint64_t seed) {
      const DataView rows = stream_.next_batch();
      return rows.total_rows() > 0 ? problem_.sampler.draw(rows, {}, seed, Stage::mini_batch)
                                   : Batch<Scalar>{};
    };
    const TrainingBasis basis =
        model_.is_network()
            ? TrainingBasis(x)
            : TrainingBasis(
                  Curvature(draw(rows_, Stage::mini_batch), x,
                            x.size() <= kMostOrthogonal ? Detail::dense : Detail::windows, 0),
                  x);
    Minimum found = descend_in_batches(held_out, next, basis, problem_.has_constant,
                                       adam_options(done, steps), seeds_.bits());
    found.summary.evaluations = found.summary.iterations += done;
    // Losses under different noise do not compare, so the first is taken under this noise too.
    if (done > 0) found.summary.initial_loss = held_out.value(first);
    return found;
  }

  AdamOptions adam_options(int done, int steps) {
    const auto held_out_rows = static_cast<double>(stream_.held_out().rows());
    AdamOptions adam{.max_iterations = steps,
                     .tolerance = options_.tolerance / held_out_rows,
                     .patience = schedule_.patience,
                     .progress = monitor_.after(done)};
    if (model_.is_network()) {
      adam.weight_decay = options_.weight_decay;
      // A network learns few rows by heart in few steps.
      adam.check_interval = static_cast<int>(std::clamp<Index>(stream_.rows() / 10, 10, 100));
    } else {
      // |u|² / 2 is a change of the loss, so the whole way to the optimum is about 1 long.
      adam.learning_rate = (is_warm_ ? 0.01 : 0.1) / std::sqrt(model_.parameter_count() + 1.0);
      adam.average = true;
      // By luck a point can beat the truth on the held-out rows, by ξ² / 2 for a standard normal ξ.
      adam.setback = 8 / held_out_rows;
    }
    if (options_.learning_rate > 0) adam.learning_rate = options_.learning_rate;
    return adam;
  }

  SerialEigen serial_;
  const Problem<Scalar>& problem_;
  const AnyModel<Scalar>& model_;
  RowStream& stream_;
  const TrainingOptions& options_;
  Schedule schedule_;
  Monitor monitor_;
  Eigen::MatrixXd rows_;
  Eigen::VectorXd known_;  // the caller's start, or the model's
  Limits limits_;
  Random seeds_;
  std::vector<Index> unbounded_;  // as the first fit found them
  Eigen::VectorXd first_start_;
  bool is_warm_ = false;
};

template <Real Scalar>
Solution<Scalar> train(const Problem<Scalar>& problem, RowStream& stream,
                       const TrainingOptions& options, const Schedule& schedule) {
  return MiniBatchFit<Scalar>(problem, stream, options, schedule).run();
}

}  // namespace unnorm::detail
