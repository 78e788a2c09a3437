// The function that a fit minimises: the loss of a model on one batch, as a mean for each row.
// Its argument is always θ followed by c. Where c cancels from the loss, it is frozen at 0.
#pragma once

#include <utility>

#include "unnorm/engine/kernel.hpp"

namespace unnorm::detail {

/// What one pass over a batch finds.
struct Evaluation {
  double loss = 0;
  Eigen::VectorXd gradient{};
  double overlap = 0;  ///< (1 + 1/ν) times the mean size of a row's slope; 1 for a mere guess.
  double errors = 0;  ///< The sizes of all slopes, for each row; 0 if data and noise are separated.

  bool is_usable() const { return is_finite(loss) && all_finite(gradient); }
};

/// Copies are cheap, and any number of threads may call one at once.
template <Real Scalar>
struct Contrast {
  using Kernels = PerThread<Kernel<Scalar>>;

  AnyModel<Scalar> model;
  Loss<Scalar> loss;
  Batch<Scalar> batch;
  int threads = 1;

  /// The length of the argument.
  Index size() const { return model.parameter_count() + 1; }
  const PointSet<Scalar>& data() const { return *batch.data; }
  const PointSet<Scalar>& noise() const { return *batch.noise; }
  /// Those that share the batch. Each numbers its own blocks from 0.
  const Ranks& ranks() const { return data().ranks(); }
  /// T, the number of rows that the batch stands for.
  double rows() const { return data().total_weight; }

  /// The same model and loss on another batch.
  Contrast on(Batch<Scalar> other) const { return {model, loss, std::move(other), threads}; }

  /// `count` totals over the blocks of terms in [first, last): add(kernel, block, totals) is called
  /// with each block loaded at x. Every sum over a batch is taken here, in an order that does not
  /// depend on the threads, and then over the ranks. A caller who keeps `kernels` between calls
  /// saves their allocation.
  template <class Add>
  Eigen::VectorXd sum(const Eigen::VectorXd& x, Index first, Index last, Index count,
                      const Add& add, Kernels* kernels = nullptr) const {
    // Waking a thread costs as much as several blocks of a small model, and so does adding a long
    // vector of totals.
    const Index min_chunk = std::max(batch.local() ? 1 : 1 + 256 / (size() * (1 + batch.per_row)),
                                     std::min<Index>(count / (16 * size()), 64));
    const Vector<Scalar> theta = x.head(size() - 1).template cast<Scalar>();
    const auto constant = static_cast<Scalar>(x[size() - 1]);
    Kernels own(threads);
    const auto add_block = [&](Index item, int thread, Totals& totals) {
      Kernel<Scalar>& kernel = (kernels != nullptr ? *kernels : own).get(thread);
      kernel.load(model, theta, constant, batch, first + item);
      add(kernel, first + item, totals);
    };
    Eigen::VectorXd totals = parallel_sum(last - first, count, threads, add_block, min_chunk);
    ranks().reduce({totals.data(), static_cast<std::size_t>(count)}, Reduction::sum,
                   {x.data(), static_cast<std::size_t>(x.size())});
    return totals;
  }

  /// Loss, gradient and overlap, in one pass. Without `with_gradient`, that of θ is left out.
  Evaluation evaluate(const Eigen::VectorXd& x, bool with_gradient = true,
                      Kernels* kernels = nullptr) const {
    const Index count = with_gradient ? size() - 1 : 0;
    const Index of_rows = count;
    const Index of_noise = count + 1;
    const Index of_loss = count + 2;
    const auto add = [&](Kernel<Scalar>& kernel, Index, Totals& totals) {
      const Vector<Scalar>* gradient = nullptr;
      do {
        totals[of_loss] += kernel.apply(loss);
        totals[kernel.terms().is_data ? of_rows : of_noise] += kernel.slopes().col(0).sum();
        if (count > 0) gradient = &kernel.gradient();
      } while (kernel.advance());
      if (gradient != nullptr) totals.head(count) += gradient->template cast<double>();
    };
    Eigen::VectorXd means = sum(x, 0, batch.blocks(), count + 3, add, kernels);
    means /= rows();
    if (batch.paired()) means[of_noise] = -means[of_rows];
    Evaluation result{means[of_loss], means.head(count + 1),
                      -(1 + 1 / batch.noise_ratio()) * means[of_rows],
                      means[of_noise] - means[of_rows]};
    result.gradient[count] += means[of_noise];
    return result;
  }

  /// The loss alone.
  double value(const Eigen::VectorXd& x) const { return evaluate(x, false).loss; }
};

}  // namespace unnorm::detail
