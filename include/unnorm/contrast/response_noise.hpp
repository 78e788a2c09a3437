// The noise of ranking NCE. A row is its covariates x and then its responses y, and a negative is
// the same x with another y.
#pragma once

#include <utility>
#include <vector>

#include "unnorm/contrast/local_negatives.hpp"
#include "unnorm/contrast/responses.hpp"
#include "unnorm/default_noise/noise_like.hpp"
#include "unnorm/engine/joint_support.hpp"
#include "unnorm/engine/sampler.hpp"
#include "unnorm/engine/support_checks.hpp"
#include "unnorm/noise/categorical.hpp"

namespace unnorm::detail {

/// A distribution of responses, and the set that it is kept to.
template <Real Scalar>
class ResponseNoise {
 public:
  /// For these rows, whose last `responses` columns are y. Without given noise it is chosen.
  ResponseNoise(const Check& check, const Support& declared, const DataView& rows,
                const Eigen::VectorXd& weights, double epsilon, Index responses,
                const AnyNoise<Scalar>* given, int threads)
      : check_(check),
        epsilon_(std::max<double>(epsilon, std::numeric_limits<Scalar>::epsilon())),
        first_(first_response(check, declared, rows.cols(), responses)),
        declared_(declared),
        own_(response_support(rows, weights, epsilon, given)),
        noise_(given != nullptr ? *given : like_responses(rows, weights, epsilon, threads)) {
    check_noise_suits<Scalar>(check, noise_, own_, responses);
  }

  /// The number of covariates.
  Index first() const { return first_; }
  const AnyNoise<Scalar>& noise() const { return noise_; }
  /// The set that the responses are kept to.
  const Support& support() const { return own_; }

  /// What the noise is, for the summary of a fit.
  std::string name() const {
    return noise_.name() + (local_.used() ? ", and boxes around the responses" : "");
  }

  /// As `LocalNegatives::adapt`, for a model at these parameters.
  bool adapt(const AnyModel<Scalar>& model, const Eigen::VectorXd& parameters,
             const Block<double>& rows, double overlap) {
    return local_.adapt(check_, Probe<Scalar>(model, parameters), rows, domains_of(own_), overlap,
                        epsilon_);
  }

  /// The set that whole rows are kept to.
  Support row_support() const {
    std::vector<Domain> domains = domains_of(own_);
    if (first_ == 0 || is_declared(declared_)) return first_ == 0 ? own_ : declared_;
    if (domains.empty()) return {};
    domains.insert(domains.begin(), first_, Domain::reals());
    return ProductSet(std::move(domains));
  }

  /// Draws K independent negatives for each row of a block.
  void fill(const PairedBlock<Scalar>& block, Random& random) const {
    const Boxes boxes = place(random, block.rows, block.log_noise_at_rows);
    for (Index k = 0; k < std::ssize(block.noise); ++k) {
      noise_.draw(random, block.noise[k], block.log_noise[k]);
      for (const Index i : boxes.rows) {
        block.log_noise[k][i] = 0;
        for (Index j = 0; j < noise_.dimension(); ++j) {
          block.noise[k](i, j) = static_cast<Scalar>(boxes.centres(i, j) + local_.step(j, random));
        }
      }
      block.confine(k, own_);
    }
  }

 private:
  /// The rows of a block that draw from a box around their response, and the centres of their
  /// boxes.
  struct Boxes {
    std::vector<Index> rows;
    Block<double> centres;
  };

  /// Chooses where each row of a block draws from, and gives the density of its own response there.
  Boxes place(Random& random, const Block<Scalar>& data, Column<Scalar>& log_noise) const {
    noise_.log_density(data.rightCols(noise_.dimension()), log_noise);
    Boxes boxes;
    if (!local_.used()) return boxes;
    boxes.centres.resize(Eigen::NoChange, noise_.dimension());
    for (Index i = 0; i < kBlockRows; ++i) {
      if (random.uniform() >= local_.share()) continue;
      boxes.rows.push_back(i);
      log_noise[i] = 0;
      for (Index j = 0; j < noise_.dimension(); ++j)
        boxes.centres(i, j) = data(i, first_ + j) + local_.step(j, random);
    }
    return boxes;
  }

  static Index first_response(const Check& check, const Support& declared, Index columns,
                              Index responses) {
    check.between("the number of responses", responses, 1, columns);
    if (responses < columns && is_joint(declared)) {
      check.refuse(
          describe(declared), " cannot be the support of covariates and responses together; ",
          "declare none, and pass noise on the set of the responses, such as SphereNoise; ",
          "or fit all the columns with fit_nce");
    }
    return columns - responses;
  }

  Eigen::MatrixXd responses(const DataView& rows, const std::vector<Index>& chosen) const {
    return rows.middle_cols(first_, rows.cols() - first_).gather<double>(chosen);
  }

  Support response_support(const DataView& rows, const Eigen::VectorXd& weights, double epsilon,
                           const AnyNoise<Scalar>* given) const {
    if (first_ == 0 && is_declared(declared_)) return declared_;
    std::vector<Domain> domains = domains_of(declared_);
    if (!domains.empty()) return ProductSet(std::vector(domains.begin() + first_, domains.end()));
    if (given != nullptr) return given->support();
    Support joint = joint_support(rows.middle_cols(first_, rows.cols() - first_), weights);
    if (is_declared(joint)) return joint;
    const Eigen::MatrixXd Y = responses(rows, present_rows(weights, rows.rows()));
    for (Index j = 0; j < Y.cols(); ++j)
      domains.push_back(
          observed_domain(check_, ColumnProfile({&Y(0, j), &Y(0, j) + Y.rows()}, epsilon)));
    return ProductSet(std::move(domains));
  }

  AnyNoise<Scalar> like_responses(const DataView& rows, const Eigen::VectorXd& weights,
                                  double epsilon, int threads) const {
    const std::vector<Domain> domains = domains_of(own_);
    const auto listable = [](const Domain& d) {
      return d.size() <= CategoricalNoise<>::kMaxValues;
    };
    const bool labels = !domains.empty() && std::all_of(domains.begin(), domains.end(), listable);
    Random random(0, "responses");
    const Eigen::MatrixXd Y =
        responses(rows, resample(weights, rows.rows(), labels ? 1 << 20 : kPilotRows, random));
    if (labels) return CategoricalNoise<double>::fit(Y, ProductSet(domains));
    check_has_volume(check_, Y, epsilon, own_);
    return noise_like(Y, own_, threads);
  }

  Check check_;
  double epsilon_;
  Index first_;
  Support declared_;
  Support own_;
  AnyNoise<Scalar> noise_;
  LocalNegatives local_;
};

}  // namespace unnorm::detail
