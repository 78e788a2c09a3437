// The copy of the data that k-means passes over.
#pragma once

#include <cmath>
#include <vector>

#include "unnorm/cluster/large_pages.hpp"
#include "unnorm/cluster/panel.hpp"
#include "unnorm/core/data_view.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// Centres in the units of a Points, one in each column.
using Centers = Eigen::MatrixXd;

/// The rows of positive weight, times a power of two, in panels that hold each variable
/// contiguously. The last panel is filled up with copies of the last row, of weight 0.
template <Real Scalar>
class Points {
 public:
  /// Copies x, cut off at ±cap. The scale leaves room for centres with coordinates up to `reach`.
  Points(const DataView& x, const Eigen::VectorXd& weights, int threads, double reach = 0,
         double cap = std::numeric_limits<double>::max())
      : rows_(x.rows()), columns_(x.cols()), threads_(threads) {
    std::vector<Index> kept;
    if (weights.size() > 0) kept = keep_positive(weights);
    allocate_in_large_pages(values_, kPanelRows, panels() * columns_);
    Eigen::VectorXd largest(panels());
    for_each_panel([&](Index p) {
      x.visit([&](auto at) { copy_panel(at, kept, p); });
      largest[p] = entries(p).abs().maxCoeff();
      if (largest[p] <= cap) return;
      largest[p] = cap;
      entries(p) = entries(p).min(static_cast<Scalar>(cap)).max(static_cast<Scalar>(-cap));
    });
    is_cut_off_ = largest.maxCoeff() == cap;
    scale_ = scale_for_squares<Scalar>(std::max(largest.maxCoeff(), reach));
    for_each_panel([&](Index p) { entries(p) *= static_cast<Scalar>(scale_); });
    find_middle();
  }

  Index rows() const { return rows_; }
  Index cols() const { return columns_; }
  Index panels() const { return (rows_ + kPanelRows - 1) / kPanelRows; }

  /// The threads worth waking for a pass of about `cycles` for each row.
  int threads(Index cycles) const { return rows_ * cycles < 100'000 ? 1 : threads_; }

  /// What the caller's coordinates were multiplied by.
  double scale() const { return scale_; }

  /// Whether any entry reached the cap.
  bool is_cut_off() const { return is_cut_off_; }

  /// A point amid most rows, wherever the outliers are.
  const Vector<Scalar>& middle() const { return middle_; }

  /// kPanelRows × cols() values, column by column.
  const Scalar* panel(Index p) const { return &values_(0, p * columns_); }

  /// The first coordinate of a row; the others follow at steps of kPanelRows.
  const Scalar* row(Index i) const { return panel(i / kPanelRows) + i % kPanelRows; }

  /// Copies a row to `out`.
  void copy_row(Index i, double* out) const {
    const Scalar* x = row(i);
    for (Index j = 0; j < columns_; ++j) out[j] = x[j * kPanelRows];
  }

  /// The squared distance from a row to a point.
  double squared_distance(Index i, const double* point) const {
    const Scalar* x = row(i);
    double square = 0;
    for (Index j = 0; j < columns_; ++j) {
      const double step = x[j * kPanelRows] - point[j];
      square += step * step;
    }
    return square;
  }

  /// The weight of a row, in units near the largest.
  double weight(Index i) const { return weights_.empty() ? 1.0 : weights_[i]; }

  /// The caller's centres, one in each row, in these units.
  Centers to_centers(const Eigen::MatrixXd& centers) const {
    constexpr double kFarthest = 0x1p480;
    return (centers.transpose() * scale_).cwiseMin(kFarthest).cwiseMax(-kFarthest);
  }

  /// Centres in the caller's units, one in each row.
  Matrix<Scalar> from_centers(const Centers& centers) const {
    return (centers.transpose() / scale_).template cast<Scalar>();
  }

  /// A weighted sum of squares in the caller's units.
  double from_squares(double sum) const { return sum * weight_unit_ / scale_ / scale_; }

 private:
  std::vector<Index> keep_positive(const Eigen::VectorXd& weights) {
    std::vector<Index> kept;
    weight_unit_ = std::ldexp(1.0, std::ilogb(weights.maxCoeff()));
    for (Index i = 0; i < weights.size(); ++i) {
      if (weights[i] == 0) continue;
      kept.push_back(i);
      weights_.push_back(std::max(weights[i] / weight_unit_, 0x1p-900));
    }
    rows_ = std::ssize(kept);
    return kept;
  }

  template <class Body>
  void for_each_panel(const Body& body) const {
    parallel_for(panels(), threads(columns_), [&](Index p, int) { body(p); });
  }

  Eigen::Map<Eigen::ArrayX<Scalar>> entries(Index p) {
    return {&values_(0, p * columns_), kPanelRows * columns_};
  }

  template <class Source>
  void copy_panel(Strided<Source> x, const std::vector<Index>& kept, Index p) {
    PanelColumn<Index> source;
    for (Index i = 0; i < kPanelRows; ++i) {
      const Index row = std::min(p * kPanelRows + i, rows_ - 1);
      source[i] = (kept.empty() ? row : kept[row]) * x.row_stride;
    }
    const bool contiguous = x.row_stride == 1 && kept.empty() && (p + 1) * kPanelRows <= rows_;
    for (Index j = 0; j < columns_; ++j) {
      Scalar* out = &values_(0, p * columns_ + j);
      Source* column = &x(0, j);
      if (contiguous) {
        std::copy_n(column + source[0], kPanelRows, out);
      } else {
        for (Index i = 0; i < kPanelRows; ++i) out[i] = static_cast<Scalar>(column[source[i]]);
      }
    }
  }

  /// The median of each column over evenly spaced rows.
  void find_middle() {
    std::vector<Scalar> sample(static_cast<std::size_t>(std::min<Index>(rows_, 31)));
    const Index count = std::ssize(sample);
    middle_.resize(columns_);
    for (Index j = 0; j < columns_; ++j) {
      for (Index i = 0; i < count; ++i) sample[i] = row(i * rows_ / count)[j * kPanelRows];
      middle_[j] = middle_value(sample);
    }
  }

  Index rows_;
  Index columns_;
  int threads_;
  bool is_cut_off_ = false;
  double scale_ = 1;
  double weight_unit_ = 1;
  Panels<Scalar> values_;
  Vector<Scalar> middle_;
  std::vector<double> weights_;
};

}  // namespace unnorm::detail
