// The programs of one formula. Only sampling and pseudo-likelihood need more than the first, so
// the others are compiled when they are first asked for.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "unnorm/autodiff/slicer.hpp"

namespace unnorm::detail {

/// Any number of threads may ask at once.
class Programs {
 public:
  Programs(const Tape& tape, int output)
      : tape_(tape.finished()),
        output_(output),
        by_theta_(std::make_shared<Program>(Compiler::compile(tape, output))) {}

  const Rules& rules() const { return tape_.rules(); }

  /// ln φ, with its gradient by θ.
  const std::shared_ptr<const Program>& by_theta() const { return by_theta_; }

  /// ln φ, with its gradient by x.
  const std::shared_ptr<const Program>& by_x() const {
    once(has_by_x_,
         [&] { by_x_ = std::make_shared<Program>(Compiler::compile(tape_, output_, true)); });
    return by_x_;
  }

  const Slices& slices() const {
    once(has_slices_, [&] { slices_ = Slicer::slice(tape_, output_); });
    return slices_;
  }

  /// The exponents in the formula's logarithms of sums, as formulas of their own, unless they are
  /// more than `most`. Each is high where one component of a mixture is.
  std::vector<std::shared_ptr<const Programs>> exponents(std::size_t most) const {
    std::vector<bool> in_logarithm(output_ + 1);
    std::vector<int> nodes;
    for (int index = output_; index >= 0; --index) {
      const Node& node = tape_[index];
      if (in_logarithm[index] && node.op == Op::exp && node.uses_x)
        nodes.push_back(node.operands[0]);
      const bool combines = node.op == Op::add || node.op == Op::multiply || node.op == Op::divide;
      if (node.op != Op::log && !(in_logarithm[index] && combines)) continue;
      for (const int used : node.operands) {
        if (used != kNone) in_logarithm[used] = true;
      }
    }
    std::vector<std::shared_ptr<const Programs>> programs;
    for (std::size_t k = 0; k < nodes.size() && nodes.size() <= most; ++k) {
      programs.push_back(std::make_shared<Programs>(tape_, nodes[k]));
    }
    return programs;
  }

 private:
  template <class>
  friend struct Fields;

  /// std::call_once would need -pthread before glibc 2.34.
  template <class Make>
  void once(std::atomic<bool>& done, const Make& make) const {
    if (done.load(std::memory_order_acquire)) return;
    const std::lock_guard lock(mutex_);
    if (!done.load(std::memory_order_relaxed)) make();
    done.store(true, std::memory_order_release);
  }

  Tape tape_;
  int output_;
  std::shared_ptr<const Program> by_theta_;
  mutable std::shared_ptr<const Program> by_x_;
  mutable Slices slices_;
  mutable std::atomic<bool> has_by_x_ = false;
  mutable std::atomic<bool> has_slices_ = false;
  mutable std::mutex mutex_;
};

}  // namespace unnorm::detail
