// The objective of noise-contrastive estimation (Gutmann and Hyvärinen, 2010 and 2012).
#pragma once

#include <cmath>
#include <memory>
#include <utility>

#include "unnorm/nce/block_loss.hpp"
#include "unnorm/nce/sides.hpp"
#include "unnorm/nce/support_checks.hpp"

namespace unnorm {

/// The loss of logistic regression between T data points x and νT noise points y:
///
///     G(u) = ln φ(u; θ) + c − ln pₙ(u) − ln ν
///     loss = [Σ softplus(−G(x)) + Σ softplus(G(y))] / T
///
/// Its argument is θ followed by c. It keeps its own copy of the points, which copies of it share,
/// and may be called from several threads at once.
template <Real Scalar>
class NceObjective {
 public:
  /// One side of the contrast.
  using Points = std::shared_ptr<const detail::PointSet<Scalar>>;

  /// How many numbers of noise are kept in memory by default.
  static constexpr Index kStoredNumbers = Index{1} << 26;

  /// What one pass over the points finds.
  struct Evaluation {
    double loss = 0;             ///< −J/T.
    Eigen::VectorXd gradient{};  ///< For θ, then c.
    double overlap = 0;          ///< As in NceSummary.
  };

  /// Copies X, and draws the noise. Noise points outside the model's declared support count for
  /// nothing. Those beyond both the size of X and `stored_numbers` are not kept, but drawn again in
  /// each pass. Errors are thrown in the name of `check`.
  NceObjective(AnyModel<Scalar> model, const DataView& X, const NoiseSource<Scalar>& noise,
               const NceOptions& options = {},
               const detail::Check& check = detail::Check("NceObjective"),
               Index stored_numbers = kStoredNumbers)
      : model_(std::move(model)), threads_(options.threads) {
    check.data_to_fit("X", X, model_.dimension(), threads_);
    check.non_negative("options.noise_ratio", options.noise_ratio);
    check.weights("options.weights", options.weights, X.rows());
    const Support support = model_.support();
    detail::check_noise_suits(check, noise, support, X.cols());
    const double ratio = options.noise_ratio > 0 ? options.noise_ratio : 1;
    const double rows = detail::effective_rows(options.weights, X.rows(), ratio);
    data_ = share(detail::data_side(check, X, options.weights, rows, noise, threads_));
    detail::check_inside(check, X, options.weights, support);
    const detail::SupportMask<Scalar> mask(support, *data_);
    if (const auto* samples = std::get_if<NoiseSamples<Scalar>>(&noise)) {
      noise_ = detail::is_declared(support) ? share(mask(*samples->points())) : samples->points();
    } else {
      const Index count = detail::noise_count(check, ratio, rows, X.cols());
      // Heavy weights ask for up to 2²² points, however small X is: too many to draw in each pass.
      if (rows > static_cast<double>(X.rows())) {
        stored_numbers = std::max(stored_numbers, std::min(4 * stored_numbers, Index{1} << 24));
      }
      noise_ =
          share(detail::noise_side(check, std::get<AnyNoise<Scalar>>(noise), mask, count,
                                   std::max(X.rows(), stored_numbers / (X.cols() + 1)), options));
    }
  }

  /// From points that are already laid out.
  NceObjective(AnyModel<Scalar> model, Points data, Points noise, int threads)
      : model_(std::move(model)),
        data_(std::move(data)),
        noise_(std::move(noise)),
        threads_(threads) {}

  /// Returns the loss and sets its gradient.
  double operator()(const Eigen::VectorXd& parameters, Eigen::VectorXd& gradient) const {
    Evaluation result = evaluate(parameters);
    gradient = std::move(result.gradient);
    return result.loss;
  }

  /// Loss, gradient and overlap, in one pass.
  Evaluation evaluate(const Eigen::VectorXd& parameters) const {
    detail::Check("NceObjective").size("θ followed by c", parameters.size(), size());
    const Index count = size() - 1;
    const Vector<Scalar> theta = parameters.head(count).cast<Scalar>();
    const double shift = parameters[count] - std::log(noise_ratio());
    const Index data_errors = count;
    const Index noise_errors = count + 1;
    const Index loss = count + 2;

    detail::PerThread<detail::BlockLoss<Scalar>> kernels(threads_);
    const auto add_block = [&](Index item, int thread, detail::Totals& totals) {
      auto& kernel = kernels.get(thread, model_, theta, shift);
      const bool is_data = item < data_->blocks();
      totals[loss] += is_data ? kernel.loss(*data_, item, detail::Side::data)
                              : kernel.loss(*noise_, item - data_->blocks(), detail::Side::noise);
      totals[is_data ? data_errors : noise_errors] += kernel.errors().sum();
      totals.head(count) +=
          (is_data ? -1.0 : 1.0) * kernel.gradient(kernel.errors()).template cast<double>();
    };
    // Waking a thread costs as much as several blocks of a small model.
    const Index min_chunk = 1 + 256 / size();
    const Eigen::VectorXd means = detail::parallel_sum(data_->blocks() + noise_->blocks(),
                                                       count + 3, threads_, add_block, min_chunk) /
                                  data_->total_weight;
    Evaluation result{means[loss], means.head(size()),
                      (1 + 1 / noise_ratio()) * means[data_errors]};
    result.gradient[count] = means[noise_errors] - means[data_errors];
    return result;
  }

  /// The length of the argument: the model's parameters, and c.
  Index size() const { return model_.parameter_count() + 1; }
  /// ν, from the actual counts.
  double noise_ratio() const { return noise_->total_weight / data_->total_weight; }
  /// The model.
  const AnyModel<Scalar>& model() const { return model_; }
  /// The data points or the noise points.
  const detail::PointSet<Scalar>& points(detail::Side side) const {
    return side == detail::Side::data ? *data_ : *noise_;
  }
  /// The option `threads`.
  int threads() const { return threads_; }

 private:
  static Points share(detail::PointSet<Scalar> set) {
    return std::make_shared<detail::PointSet<Scalar>>(std::move(set));
  }

  AnyModel<Scalar> model_;
  Points data_;
  Points noise_;
  int threads_;
};

template <Model M, class... Rest>
NceObjective(M, const Rest&...) -> NceObjective<typename M::Scalar>;
template <Model M, class Data, class Source>
NceObjective(M, const Data&, const Source&, const NceOptions&) -> NceObjective<typename M::Scalar>;

}  // namespace unnorm
