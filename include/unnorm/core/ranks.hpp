// The processes that share a fit. Each runs the same code on the same numbers, and they differ only
// in the rows that they sum over. So every call here is collective: all ranks make it, in the same
// order, and outside parallel loops. In one process it does nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "unnorm/core/linkage.hpp"
#include "unnorm/core/types.hpp"

namespace unnorm {

/// How the ranks' numbers are combined.
enum class Reduction { sum, min, max };

/// All that a fit asks of MPI, or of any other way to connect processes.
class Communicator {
 public:
  virtual ~Communicator() = default;
  /// The number of this process, from 0.
  virtual int rank() const = 0;
  /// The number of processes.
  virtual int size() const = 0;
  /// Replaces each value by its reduction over all processes, with the same bits on each.
  virtual void reduce(std::span<double> values, Reduction how) const = 0;
};

/// The processes that each hold a part of the rows. `mpi_ranks` makes one; the default is this
/// process alone. The members after `size` are the collective steps of which fits are made.
class Ranks {
 public:
  Ranks() = default;
  /// Those that a communicator connects.
  explicit Ranks(std::shared_ptr<const Communicator> communicator)
      : communicator_(std::move(communicator)) {}

  /// Whether it has a communicator.
  bool is_set() const { return communicator_ != nullptr; }
  /// Whether there are other processes.
  bool is_spread() const { return size() > 1; }
  /// The number of this process, from 0.
  int rank() const { return is_set() ? communicator_->rank() : 0; }
  /// The number of processes.
  int size() const { return is_set() ? communicator_->size() : 1; }

  /// Reduces in place. The fit fails unless all ranks pass the same `alike`.
  void reduce(std::span<double> values, Reduction how, std::span<const double> alike = {}) const;
  /// The same for a plain matrix or array of doubles.
  template <class Derived>
  void reduce(Eigen::PlainObjectBase<Derived>& values, Reduction how = Reduction::sum) const {
    reduce({values.data(), static_cast<std::size_t>(values.size())}, how);
  }
  /// The reduction of one number.
  double reduced(double value, Reduction how = Reduction::sum) const {
    reduce({&value, 1}, how);
    return value;
  }
  /// The sum of a count.
  Index total(Index count) const { return static_cast<Index>(reduced(static_cast<double>(count))); }
  /// Whether any rank says so.
  bool any(bool holds) const { return total(holds ? 1 : 0) > 0; }
  /// Whether all do.
  bool all(bool holds) const { return !any(!holds); }
  /// The sum over the ranks before this one, and over all.
  std::pair<double, double> prefix(double value) const;

  /// The rows of all ranks, one above the other.
  Eigen::MatrixXd stacked(Eigen::MatrixXd rows) const;
  /// The vector of the lowest rank that has a non-empty one.
  Eigen::VectorXd first(Eigen::VectorXd values) const;
  /// The same for text.
  std::string first_text(const std::string& words) const;
  /// "on rank 2, ", to begin a message about a row; in one process, nothing.
  std::string place() const;

  /// Runs `work` on every rank. If it throws on one, all throw, and none is left waiting.
  void together(const std::function<void()>& work) const;

 private:
  struct Interruption;
  void meet(std::uint64_t tag) const;

  std::shared_ptr<const Communicator> communicator_;
};

namespace detail {

/// Where one rank's rows lie among those of all.
struct Part {
  Ranks ranks{};
  Index first = 0;        ///< The rows on the ranks before.
  Index total = 0;        ///< On all ranks, if there are several.
  bool weighted = false;  ///< Whether rows have weights, which a rank without rows cannot tell.

  /// For so many rows here.
  static Part of(const Ranks& ranks, Index rows, bool has_weights = false) {
    if (!ranks.is_spread()) return {};
    const auto [before, all] = ranks.prefix(static_cast<double>(rows));
    return {ranks, static_cast<Index>(before), static_cast<Index>(all), ranks.any(has_weights)};
  }

  bool is_spread() const { return ranks.is_spread(); }
  /// The rows of all ranks, if this one has so many.
  Index all(Index rows) const { return is_spread() ? total : rows; }
};

}  // namespace detail
}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/core/ranks_impl.hpp"
#endif
