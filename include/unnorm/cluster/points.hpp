// The copy of the data that k-means passes over.
#pragma once

#include <cmath>
#include <vector>

#include "unnorm/cluster/panel.hpp"
#include "unnorm/cluster/rounded.hpp"
#include "unnorm/core/data_view.hpp"
#include "unnorm/core/large_pages.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// Centres in the units of a Points, one in each column.
using Centers = Eigen::MatrixXd;

/// The double, or the packet of them, at an address.
template <class T>
[[gnu::always_inline]] inline T read(const double* source) {
  T values;
  std::memcpy(&values, source, sizeof values);
  return values;
}

/// A packet of double from contiguous scalars.
template <Real Scalar>
[[gnu::always_inline]] inline simd::Packet<double> load_doubles(const Scalar* source) {
  typename simd::VectorOf<Scalar, simd::kLanes<double> * sizeof(Scalar)>::Type values;
  std::memcpy(&values, source, sizeof values);
  return __builtin_convertvector(values, simd::Packet<double>);
}

/// A sum of the squares of doubles and of packets.
struct SquareSum {
  simd::Packet<double> lanes = {};
  double rest = 0;

  void add(simd::Packet<double> x) { lanes += x * x; }
  void add(double x) { rest += x * x; }
  double total() const { return simd::sum(lanes) + rest; }
};

/// How Points lie in memory. SIMD runs across the rows of a panel, or along a wide row.
enum class Layout { panels, wide };

/// The layout that finds the nearest of k centres soonest.
inline Layout layout_for(Index columns, Index k) {
  return columns >= kWideColumns && k * columns >= 2048 && k >= 8 ? Layout::wide : Layout::panels;
}

/// The rows of positive weight, times a power of two. The last panel is filled up with copies of
/// the last row, of weight 0. Wide rows have a rounded copy too.
template <Real Scalar>
class Points {
 public:
  /// Copies x, cut off at ±cap. The scale leaves room for centres with coordinates up to `reach`.
  Points(const DataView& given, const Eigen::VectorXd& weights, int threads,
         Layout layout = Layout::panels, double reach = 0,
         double cap = std::numeric_limits<double>::max())
      : rows_(given.rows()),
        columns_(given.cols()),
        threads_(threads),
        is_wide_(layout == Layout::wide),
        ranks_(given.ranks()) {
    std::vector<Index> kept;
    if (weights.size() > 0 || given.part().weighted) kept = keep_positive(weights);
    // A rank without rows holds a row of zeros that counts for nothing, so that no kernel is empty.
    counted_ = std::exchange(rows_, std::max<Index>(rows_, 1));
    const Eigen::MatrixXd zeros = Eigen::MatrixXd::Zero(counted_ == 0 ? 1 : 0, columns_);
    const DataView x = counted_ == 0 ? DataView(zeros) : given;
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
    scale_ = scale_for_squares<Scalar>(
        ranks_.reduced(std::max(largest.maxCoeff(), reach), Reduction::max));
    find_middle();
    middle_ *= static_cast<Scalar>(scale_);
    if (is_wide_) rounded_ = RoundedRows(rows_, columns_);
    for_each_panel([&](Index p) {
      entries(p) *= static_cast<Scalar>(scale_);
      if (is_wide_) round_panel(p);
    });
  }

  Index rows() const { return rows_; }
  /// The rows that count: all, or none on a rank that was given none.
  Index counted() const { return counted_; }
  /// The point of the rank that has the greatest score.
  Eigen::VectorXd best_of_ranks(double score, const Eigen::VectorXd& point) const {
    return ranks_.first(ranks_.reduced(score, Reduction::max) == score ? point : Eigen::VectorXd());
  }
  /// Those that hold the other rows.
  const Ranks& ranks() const { return ranks_; }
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

  bool is_wide() const { return is_wide_; }

  /// Wide rows, measured from the middle.
  const RoundedRows& rounded() const { return rounded_; }

  /// kPanelRows × cols() values: column by column, unless the rows are wide.
  const Scalar* panel(Index p) const { return &values_(0, p * columns_); }

  /// The first coordinate of a row; the others follow at steps of stride().
  const Scalar* row(Index i) const {
    return panel(i / kPanelRows) + i % kPanelRows * (is_wide_ ? columns_ : 1);
  }

  Index stride() const { return is_wide_ ? 1 : kPanelRows; }

  /// Calls use(values, j) for the coordinates from j on: in packets of double, and then one by one.
  template <class Use>
  [[gnu::always_inline]] void read_row(Index i, const Use& use) const {
    constexpr Index kLanes = simd::kLanes<double>;
    const Scalar* x = row(i);
    Index j = 0;
    for (; is_wide_ && j + kLanes <= columns_; j += kLanes) use(load_doubles(x + j), j);
    for (; j + kLanes <= columns_; j += kLanes) {
      use(make_packet<double>([&](Index lane) { return x[(j + lane) * kPanelRows]; }), j);
    }
    for (; j < columns_; ++j) use(static_cast<double>(x[j * stride()]), j);
  }

  /// Copies a row to `out`.
  void copy_row(Index i, double* out) const {
    read_row(i, [&](auto values, Index j) { std::memcpy(out + j, &values, sizeof values); });
  }

  /// The squared distance from a row to a point.
  double squared_distance(Index i, const double* point) const {
    SquareSum sum;
    read_row(i, [&]<class T>(T values, Index j) { sum.add(values - read<T>(point + j)); });
    return sum.total();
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
    weight_unit_ = std::ldexp(
        1.0,
        std::ilogb(ranks_.reduced(weights.size() > 0 ? weights.maxCoeff() : 0, Reduction::max)));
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
    if (is_wide_) return copy_wide_rows(x, source, &values_(0, p * columns_));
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

  template <class Source>
  void copy_wide_rows(Strided<Source> x, const PanelColumn<Index>& source, Scalar* out) const {
    constexpr Index kStrip = 16;  // columns, so that both sides of a transposition stay in cache
    for (Index first = 0; first < columns_; first += kStrip) {
      const Index last = std::min(first + kStrip, columns_);
      for (Index i = 0; i < kPanelRows; ++i) {
        for (Index j = first; j < last; ++j) {
          out[i * columns_ + j] = static_cast<Scalar>(x.data[source[i] + j * x.column_stride]);
        }
      }
    }
  }

  void round_panel(Index p) {
    const Eigen::ArrayXd middle = middle_.template cast<double>();
    Eigen::ArrayXd x(columns_);
    for (Index i = p * kPanelRows; i < std::min((p + 1) * kPanelRows, rows_); ++i) {
      copy_row(i, x.data());
      rounded_.set(i, x -= middle);
    }
  }

  /// The median of each column over evenly spaced rows.
  void find_middle() {
    std::vector<Scalar> sample(static_cast<std::size_t>(std::min<Index>(rows_, 31)));
    const Index count = std::ssize(sample);
    middle_.resize(columns_);
    for (Index j = 0; j < columns_; ++j) {
      for (Index i = 0; i < count; ++i) sample[i] = row(i * rows_ / count)[j * stride()];
      middle_[j] = middle_value(sample);
    }
  }

  Index rows_;
  Index columns_;
  int threads_;
  bool is_wide_;
  Ranks ranks_;
  Index counted_ = 0;
  bool is_cut_off_ = false;
  double scale_ = 1;
  double weight_unit_ = 1;
  Panels<Scalar> values_;
  RoundedRows rounded_;
  Vector<Scalar> middle_;
  std::vector<double> weights_;
};

}  // namespace unnorm::detail
