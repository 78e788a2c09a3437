// A rank that throws cannot join a reduction whose length it does not know. So before each one the
// ranks meet in a reduction of three numbers, where a rank that has failed says so instead. They
// also compare a tag there, so that ranks which have drifted apart stop, rather than hang.
#pragma once

#include <algorithm>
#include <bit>
#include <exception>
#include <numeric>
#include <vector>

#include "unnorm/core/errors.hpp"
#include "unnorm/core/ranks.hpp"

namespace unnorm {
namespace detail {

/// A step of the hash FNV-1a, on a word that is folded so that its top bits count too.
constexpr std::uint64_t hashed(std::uint64_t hash, std::uint64_t word) {
  return (hash ^ word ^ (word >> 32)) * 0x100000001b3;
}

/// What the ranks find when they meet.
struct Meeting {
  int failed;  ///< The lowest rank that has failed, or the number of ranks.
  bool agree;  ///< Whether all gave the same tag.

  Meeting(const Communicator& ranks, std::uint64_t tag, bool has_failed) {
    const auto number = static_cast<double>(hashed(tag, 1) >> 12);
    double values[] = {static_cast<double>(has_failed ? ranks.rank() : ranks.size()), number,
                       -number};
    ranks.reduce(values, Reduction::min);
    failed = static_cast<int>(values[0]);
    agree = values[1] == -values[2];
  }
};

/// An exception, in a form that can be sent.
struct Failure {
  /// Beside these, a Cause stands for a FitError.
  enum : int { kInvalidArgument = -1, kOther = -2 };
  int kind = kOther;
  std::string message = "an exception that is no std::exception";

  static Failure of(const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const FitError& error) {
      return {static_cast<int>(error.cause()), error.what()};
    } catch (const std::invalid_argument& error) {
      return {kInvalidArgument, error.what()};
    } catch (const std::exception& error) {
      return {kOther, error.what()};
    } catch (...) {
      return {};
    }
  }

  /// Makes it that of this rank, on all.
  void broadcast(const Communicator& ranks, int from) {
    const double own = ranks.rank() == from ? 1 : 0;
    double head[] = {own * kind, own * static_cast<double>(message.size())};
    ranks.reduce(head, Reduction::sum);
    std::vector<double> letters(static_cast<std::size_t>(head[1]));
    if (own > 0) std::ranges::copy(message, letters.begin());
    ranks.reduce(letters, Reduction::sum);
    *this = {static_cast<int>(head[0]), {letters.begin(), letters.end()}};
  }

  [[noreturn]] void raise() const {
    if (kind == kInvalidArgument) throw std::invalid_argument(message);
    if (kind == kOther) throw std::runtime_error(message);
    throw FitError(message, static_cast<Cause>(kind));
  }
};

}  // namespace detail

/// Unwinds a rank to its `together`, past any handler of FitError on the way.
struct Ranks::Interruption {
  detail::Meeting meeting;
};

UNNORM_INLINE void Ranks::meet(std::uint64_t tag) const {
  const detail::Meeting meeting(*communicator_, tag, false);
  if (meeting.failed < size() || !meeting.agree) throw Interruption{meeting};
}

UNNORM_INLINE void Ranks::reduce(std::span<double> values, Reduction how,
                                 std::span<const double> alike) const {
  if (!is_spread() || values.empty()) return;
  std::uint64_t tag = 3 * (values.size() + 1) + static_cast<std::uint64_t>(how);
  for (const double value : alike) tag = detail::hashed(tag, std::bit_cast<std::uint64_t>(value));
  meet(tag);
  communicator_->reduce(values, how);
}

UNNORM_INLINE std::pair<double, double> Ranks::prefix(double value) const {
  std::vector<double> each(size());
  each[rank()] = value;
  reduce(each, Reduction::sum);
  return {std::accumulate(each.begin(), each.begin() + rank(), 0.0),
          std::accumulate(each.begin(), each.end(), 0.0)};
}

UNNORM_INLINE Eigen::MatrixXd Ranks::stacked(Eigen::MatrixXd rows) const {
  if (!is_spread()) return rows;
  const auto [before, total] = prefix(static_cast<double>(rows.rows()));
  const double columns = reduced(static_cast<double>(rows.cols()), Reduction::max);
  Eigen::MatrixXd all(static_cast<Index>(total), static_cast<Index>(columns));
  std::fill_n(all.data(), all.size(), 0.0);
  for (Index j = 0; j < rows.cols() && rows.rows() > 0; ++j)
    std::copy_n(&rows(0, j), rows.rows(), &all(static_cast<Index>(before), j));
  reduce(all);
  return all;
}

UNNORM_INLINE Eigen::VectorXd Ranks::first(Eigen::VectorXd values) const {
  if (!is_spread()) return values;
  const bool is_first = reduced(values.size() > 0 ? rank() : size(), Reduction::min) == rank();
  const Index count = total(is_first ? values.size() : 0);
  if (!is_first) {
    values.resize(count);
    std::fill_n(values.data(), count, 0.0);
  }
  reduce(values);
  return values;
}

UNNORM_INLINE std::string Ranks::first_text(const std::string& words) const {
  Eigen::VectorXd letters(std::ssize(words));
  std::ranges::copy(words, letters.data());
  letters = first(std::move(letters));
  return {letters.data(), letters.data() + letters.size()};
}

UNNORM_INLINE std::string Ranks::place() const {
  return is_spread() ? detail::text("on rank ", rank(), ", ") : "";
}

UNNORM_INLINE void Ranks::together(const std::function<void()>& work) const {
  if (!is_spread()) return work();
  std::exception_ptr thrown;
  detail::Failure failure;
  const detail::Meeting meeting = [&] {
    try {
      work();
      return detail::Meeting(*communicator_, 0, false);
    } catch (const Interruption& interruption) {
      return interruption.meeting;
    } catch (...) {
      failure = detail::Failure::of(thrown = std::current_exception());
      return detail::Meeting(*communicator_,
                             std::accumulate(failure.message.begin(), failure.message.end(),
                                             std::uint64_t{1} << 40, detail::hashed),
                             true);
    }
  }();
  if (meeting.failed == size()) {
    if (meeting.agree) return;
    throw std::invalid_argument(
        "unnorm: the ranks no longer compute the same fit; each must make the same call, with the "
        "same model, noise and options, in the same build on the same kind of processor");
  }
  if (meeting.agree) std::rethrow_exception(thrown);  // All have failed alike.
  failure.broadcast(*communicator_, meeting.failed);
  if (meeting.failed == rank() && failure.kind == detail::Failure::kOther)
    std::rethrow_exception(thrown);
  failure.message = detail::text("on rank ", meeting.failed, ": ", failure.message);
  failure.raise();
}

}  // namespace unnorm
