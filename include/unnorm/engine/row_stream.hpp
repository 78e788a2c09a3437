// The order in which mini-batches read their rows, and the rows that they never see.
#pragma once

#include <utility>
#include <vector>

#include "unnorm/engine/order_check.hpp"
#include "unnorm/engine/row_source.hpp"
#include "unnorm/engine/row_split.hpp"
#include "unnorm/engine/training_options.hpp"

namespace unnorm::detail {

inline void check_options(const Check& check, const TrainingOptions& options) {
  constexpr Index kMaxRows = Index{1} << 24;
  check.non_negative("options.noise_ratio", options.noise_ratio);
  check.threads(options.threads);
  check.non_negative("options.max_iterations", options.max_iterations);
  check.non_negative("options.tolerance", options.tolerance);
  check.between("options.batch_size", options.batch_size, 1, kMaxRows);
  check.non_negative("options.learning_rate", options.learning_rate);
  check.between("options.held_out_rows", options.held_out_rows, 0, kMaxRows);
  check.non_negative("options.weight_decay", options.weight_decay);
  check.one_process(options.ranks);
}

/// Splits a source into held-out rows and a stream of the others. The source must outlive it.
/// A callback that ends within the rows that are read ahead is treated as a matrix.
class RowStream {
 public:
  /// The rows that a callback is asked for before training.
  static constexpr Index kReadAhead = 40960;

  /// The rows that noise is chosen from, and that a small model is first fitted to.
  static constexpr Index kFirstRows = 8192;
  /// A check of some consecutive rows.
  using Requirement = std::function<void(const Check&, const DataView&)>;

  /// Checks the options and the rows, which must have this many columns; 0 allows any number.
  /// `keep_copies_together` is as for RowSplit. Among ranks, the source is one from
  /// `spread_source`.
  RowStream(const Check& check, const RowSource& source, Index columns,
            const TrainingOptions& options, bool keep_copies_together = false, Ranks ranks = {})
      : check_(check),
        source_(source),
        matrix_(source.matrix()),
        waiting_(0, columns),
        batch_size_(options.batch_size),
        ranks_(std::move(ranks)),
        offsets_(options.seed, "shares") {
    check_options(check, options);
    const Index count = options.held_out_rows > 0 ? options.held_out_rows : RowSplit::kEnough;
    if (!matrix_) refill(std::max(kReadAhead, count + 1));
    if (ended_ && waiting_.rows() == 0) check.refuse("the callback gave no rows");
    if (ended_) matrix_.emplace(waiting_);
    if (const auto& X = matrix_) {
      check.data_to_fit("X", *X, columns > 0 ? columns : X->cols(), options.threads);
      const RowSplit& split = split_.emplace(
          check, *X, options.held_out_rows, options.seed, keep_copies_together,
          ended_ ? "the number of rows from the callback" : "the number of rows of X");
      held_out_ = X->gather_all(split.held_out());
      training_ = Part::of(X->ranks(), split.size());
      // A batch that holds each row many times over only adds noise points, and time.
      batch_size_ = std::min(batch_size_, std::max<Index>(rows(), 4096));
      if (keep_copies_together && split.size() <= kBlockRows)
        batch_size_ = std::min(batch_size_, kBlockRows);
      return;
    }
    first_rows_ = waiting_;
    order_check_.emplace(check, waiting_);
    held_out_ = next(count);
  }
  RowStream(const RowStream&) = delete;  // it may hold a view of its own rows
  RowStream& operator=(const RowStream&) = delete;

  const Eigen::MatrixXd& held_out() const { return held_out_; }

  /// All the rows of a matrix, or those of a callback that were read ahead, in the caller's order.
  DataView seen() const { return matrix_ ? *matrix_ : DataView(first_rows_); }

  /// Applies a check to all rows: those that were seen, and a callback's later ones as they come.
  void require(Requirement requirement) {
    requirement(check_, seen());
    if (matrix_) return;
    requirement(check_.from_row(received_ - waiting_.rows()), waiting_);
    requirement_ = std::move(requirement);
  }

  /// The number of rows to train on, or the largest Index if a callback has not ended.
  Index rows() const {
    return split_ ? training_.all(split_->size()) : std::numeric_limits<Index>::max();
  }

  /// The number of rows for a training step.
  Index batch_size() const { return batch_size_; }

  /// The rows for the next step, or this rank's part of them. There are none once a callback has
  /// ended.
  DataView next_batch() {
    if (!training_.is_spread()) return own_part(batch_ = next(batch_size_));
    // Each rank gives its share of the batch. The rounding varies, so that no part is favoured.
    const auto [first, count] =
        share_of(batch_size_, training_, split_->size(), offsets_.uniform());
    batch_ = seen().gather<double>(split_->next(count));
    return DataView(batch_).as_part({ranks_, first, batch_size_}, batch_.cols());
  }

  /// This rank's part of rows that all ranks hold, and which must outlive it.
  DataView own_part(const Eigen::MatrixXd& rows) const {
    const Index first = rows.rows() * ranks_.rank() / ranks_.size();
    const Index last = rows.rows() * (ranks_.rank() + 1) / ranks_.size();
    return DataView(rows.middleRows(first, last - first))
        .as_part({ranks_, first, rows.rows()}, rows.cols());
  }

  /// The next `count` rows: fewer only once a callback has ended.
  Eigen::MatrixXd next(Index count) {
    if (split_) return seen().gather<double>(split_->next(count));
    Eigen::MatrixXd rows = peek(count);
    position_ += rows.rows();
    return rows;
  }

  /// Up to `count` different training rows, which stay in the stream.
  Eigen::MatrixXd peek(Index count) {
    if (split_) {
      return seen().gather_all(
          split_->peek(share_of(std::min(count, rows()), training_, split_->size()).second));
    }
    if (waiting_.rows() - position_ < count) refill(count);
    return waiting_.middleRows(position_, std::min(count, waiting_.rows() - position_));
  }

 private:
  void refill(Index count) {
    std::vector<Eigen::MatrixXd> parts{waiting_.bottomRows(waiting_.rows() - position_)};
    Index rows = parts[0].rows();
    while (rows < count && !ended_) {
      Eigen::MatrixXd part = source_.callback()(count - rows);
      ended_ = part.rows() == 0;
      if (ended_) break;
      if (waiting_.cols() == 0) waiting_.resize(0, part.cols());
      const Check numbered = check_.from_row(std::exchange(received_, received_ + part.rows()));
      numbered.data_to_fit("the callback's data", part, waiting_.cols());
      if (requirement_) requirement_(numbered, part);
      if (order_check_) order_check_->add(part);
      rows += part.rows();
      parts.push_back(std::move(part));
    }
    waiting_.resize(rows, Eigen::NoChange);
    position_ = rows = 0;
    for (const Eigen::MatrixXd& part : parts) {
      if (part.rows() > 0) waiting_.middleRows(rows, part.rows()) = part;
      rows += part.rows();
    }
  }

  Check check_;
  const RowSource& source_;
  std::optional<DataView> matrix_;
  Eigen::MatrixXd held_out_;
  std::optional<RowSplit> split_;  // of a matrix
  Eigen::MatrixXd waiting_;        // a callback's rows that are not used yet
  Index position_ = 0;             // in those
  Index batch_size_;
  Ranks ranks_;
  Random offsets_;
  Part training_;  // of the rows of a matrix that are not held out
  Eigen::MatrixXd batch_;
  Index received_ = 0;
  Eigen::MatrixXd first_rows_;
  Requirement requirement_;
  std::optional<OrderCheck> order_check_;
  bool ended_ = false;
};

}  // namespace unnorm::detail
