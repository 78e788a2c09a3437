// The result of principal component analysis.
#pragma once

#include "unnorm/linalg/projection.hpp"
#include "unnorm/pca/options.hpp"

namespace unnorm {

/// k principal components of data with d columns. Variances have the divisor n − 1.
template <Real Scalar>
struct Pca {
  /// k × d, an orthonormal row each, by falling variance. Each row's largest entry is positive; of
  /// entries equal to six digits, the first. Rows beyond the rank only complete the basis.
  Matrix<Scalar> components{};
  /// The variance along each component: exactly 0 beyond the rank.
  Vector<Scalar> variances{};
  /// The mean of each column.
  Vector<Scalar> mean{};
  /// The numerical rank of the centred data, whatever the units of its columns.
  Index rank = 0;
  /// False if the iteration did not see the whole spectrum. `rank` is then an upper bound.
  bool rank_is_exact = true;
  /// Each variance as a share of that of all d directions; 0 for constant data.
  Vector<Scalar> variance_ratios{};
  /// What each centred column is divided by: 1, unless the options said to standardize.
  Vector<Scalar> scale{};
  /// Whether scores are divided by their standard deviations. Those beyond the rank are then 0.
  bool whiten = false;
  /// The route that gave the result.
  PcaRoute route = PcaRoute::covariance;
  /// Why the iteration stopped. The other routes always converge.
  Status status = Status::converged;
  /// The steps of the iteration.
  int iterations = 0;
  /// The threads of the functions below; 0 means all that OpenMP offers.
  int threads = 0;

  /// The scores of each row of `x`: n × k.
  Matrix<Scalar> transform(const DataView& x) const {
    const detail::Check check("Pca::transform");
    check.data_with_columns("X", x, mean.size(), threads);
    Matrix<Scalar> result = scores(x, score_units(-1));
    detail::check_in_range(check, "X", result);
    return result;
  }

  /// The points in the space of the data that have these n × k scores.
  Matrix<Scalar> inverse_transform(const DataView& z) const {
    const detail::Check check("Pca::inverse_transform");
    check.data_with_columns("Z", z, components.rows(), threads);
    Matrix<Scalar> result = detail::projected<Scalar>(z, Eigen::VectorXd::Zero(z.cols()),
                                                      score_units(1), backward(), mean, threads);
    detail::check_in_range(check, "Z", result);
    return result;
  }

  /// ‖x − inverse_transform(transform(x))‖² for each row, in the units of the data.
  Vector<Scalar> reconstruction_error(const DataView& x) const {
    const detail::Check check("Pca::reconstruction_error");
    check.data_with_columns("X", x, mean.size(), threads);
    const Index k = components.rows();
    const Matrix<Scalar> z = scores(x, score_units(0));
    Vector<Scalar> errors = Vector<Scalar>::Zero(x.rows());
    const auto add = [&](Index block, Index first, const Block<Scalar>& tile) {
      Block<Scalar> centred;
      x.middle_cols(first, tile.cols())
          .load(block, centred, mean.segment(first, tile.cols()).template cast<double>(),
                Eigen::VectorXd::Ones(tile.cols()));
      Column<Scalar> sum = Column<Scalar>::Zero();
      for (Index j = 0; j < tile.cols(); ++j)
        sum += (centred.col(j) - tile.col(j)).array().square();
      const Index count = detail::rows_in_block(x.rows(), block);
      errors.segment(block * kBlockRows, count) += sum.head(count).matrix();
    };
    detail::project(z, Eigen::VectorXd::Zero(k), Eigen::VectorXd::Ones(k), backward(), threads,
                    add);
    detail::check_in_range(check, "X", errors);
    return errors;
  }

 private:
  /// With whitening, each score's deviation to this power, and 0 beyond the rank. Otherwise 1.
  Eigen::VectorXd score_units(int power) const {
    Eigen::VectorXd units = Eigen::VectorXd::Ones(variances.size());
    for (Index k = 0; whiten && k < units.size(); ++k) {
      units[k] = variances[k] > 0 ? std::pow(static_cast<double>(variances[k]), 0.5 * power) : 0;
    }
    return units;
  }

  Matrix<Scalar> scores(const DataView& x, const Eigen::VectorXd& units) const {
    Matrix<Scalar> weights = components;
    const Vector<Scalar>& factors = units.cast<Scalar>();
    for (Index j = 0; j < weights.cols(); ++j) weights.col(j).array() *= factors.array();
    return detail::projected<Scalar>(x, mean.template cast<double>(),
                                     scale.template cast<double>().cwiseInverse(), weights,
                                     Vector<Scalar>::Zero(units.size()), threads);
  }

  Matrix<Scalar> backward() const {
    Matrix<Scalar> weights = components.transpose();
    for (Index k = 0; k < weights.cols(); ++k) weights.col(k).array() *= scale.array();
    return weights;
  }
};

}  // namespace unnorm
