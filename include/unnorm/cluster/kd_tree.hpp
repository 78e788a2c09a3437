// A k-d tree whose leaves are panels, and which is searched for a whole panel of rows at once.
#pragma once

#include <utility>
#include <vector>

#include "unnorm/cluster/rounded.hpp"
#include "unnorm/core/data_view.hpp"
#include "unnorm/stats/quantile.hpp"

namespace unnorm::detail {

/// The largest magnitude in a matrix.
UNNORM_LAZY double largest_entry(const DataView& x) {
  double largest = 0;
  Block<double> block;
  for (Index b = 0; b < x.blocks(); ++b) {
    x.load(b, block);
    largest = std::max(largest, block.cwiseAbs().maxCoeff());
  }
  return largest;
}

/// A subtree, which holds the leaves in [first, last). Nodes are numbered parents first.
struct KdNode {
  Index id;
  Index first;
  Index last;

  bool is_leaf() const { return last - first == 1; }
  Index middle() const { return (first + last) / 2; }
  KdNode left() const { return {id + 1, first, middle()}; }
  KdNode right() const { return {id + 2 * (middle() - first), middle(), last}; }
};

/// A copy of the rows in double, ordered so that each subtree is a tight box. A row's position is
/// its place in that order. The last leaf is filled up with copies of its last row.
class KdTree {
 public:
  /// Copies x times `scale`.
  UNNORM_LAZY KdTree(const DataView& x, double scale, int threads)
      : rows_(x.rows()), columns_(x.cols()) {
    order_.resize(static_cast<std::size_t>(rows_));
    for (Index i = 0; i < rows_; ++i) order_[i].row = i;
    values_.resize(Eigen::NoChange, leaves() * columns_);
    lowest_.resize(columns_, nodes());
    highest_.resize(columns_, nodes());
    for (std::vector<KdNode> level{root()}; !level.empty();) {
      parallel_for(std::ssize(level), threads, [&](Index i, int) {
        x.visit(
            [&](auto at) { level[i].is_leaf() ? fill(level[i], at, scale) : split(level[i], at); });
      });
      std::vector<KdNode> below;
      for (const KdNode& node : level) {
        if (!node.is_leaf()) below.insert(below.end(), {node.left(), node.right()});
      }
      level = std::move(below);
    }
    join_boxes(root());
    if (is_wide()) round_rows(threads);
  }

  Index rows() const { return rows_; }
  Index cols() const { return columns_; }
  Index leaves() const { return (rows_ + kPanelRows - 1) / kPanelRows; }
  Index nodes() const { return 2 * leaves() - 1; }
  KdNode root() const { return {0, 0, leaves()}; }

  /// The number of rows in a subtree.
  Index size(const KdNode& node) const {
    return std::min(rows_, node.last * kPanelRows) - node.first * kPanelRows;
  }

  /// The rows of a leaf that are not padding.
  RowSet rows_of(Index leaf) const {
    return ~RowSet{0} >> std::max<Index>(0, (leaf + 1) * kPanelRows - rows_);
  }

  /// The caller's row at a position.
  Index source_row(Index position) const { return order_[position].row; }

  /// kPanelRows × cols() values, column by column.
  const double* panel(Index leaf) const { return &values_(0, leaf * columns_); }

  /// Whether there are so many columns that the tree holds rounded rows too, by position.
  bool is_wide() const { return columns_ >= kWideColumns; }
  const RoundedRows& rounded() const { return rounded_; }
  const RoundedTiles& tiles() const { return tiles_; }

  /// A lower bound on the squared distance from a node's box to that of a node of any tree.
  UNNORM_LAZY double gap(const KdNode& node, const KdTree& tree, const KdNode& other) const {
    const auto below = lowest_.col(node.id) - tree.highest_.col(other.id);
    const auto above = tree.lowest_.col(other.id) - highest_.col(node.id);
    return below.max(above).max(0).square().sum() * (1 - kSlack);
  }

  /// The node of a leaf.
  KdNode node_of(Index leaf) const {
    KdNode node = root();
    while (!node.is_leaf()) node = leaf < node.middle() ? node.left() : node.right();
    return node;
  }

  /// The rows of a panel whose squared distance to some point of a node's box is within their
  /// limit.
  RowSet touching(const double* rows, const KdNode& node, const PanelColumn<double>& limits) const {
    return within(rows, node, limits, 1 + kSlack, [](Doubles below, Doubles above) {
      return simd::max(simd::max(below, above), Doubles{});
    });
  }

  /// The rows of a panel whose squared distance to every point of that box is within their limit.
  RowSet covering(const double* rows, const KdNode& node, const PanelColumn<double>& limits) const {
    return within(rows, node, limits, 1 - kSlack,
                  [](Doubles below, Doubles above) { return simd::min(below, above); });
  }

 private:
  using Doubles = simd::Packet<double>;

  /// A relative margin beyond any rounding, so that distances between rows decide close cases.
  static constexpr double kSlack = 0x1p-30;

  struct Entry {
    double key;
    Index row;
  };

  template <class Step>
  RowSet within(const double* rows, const KdNode& node, const PanelColumn<double>& limits,
                double factor, const Step& step_of) const {
    PanelColumn<double> squares = PanelColumn<double>::Zero();
    for (Index j = 0; j < columns_; ++j) {
      const double lowest = lowest_(j, node.id);
      const double highest = highest_(j, node.id);
#pragma GCC unroll 8
      for (Index i = 0; i < kPanelRows; i += simd::kLanes<double>) {
        const Doubles x = simd::load(rows + j * kPanelRows + i);
        const Doubles step = step_of(lowest - x, x - highest);
        simd::store(&squares[i], simd::load(&squares[i]) + step * step);
      }
    }
    return rows_where(
        [&](Index i) { return simd::load(&squares[i]) <= factor * simd::load(&limits[i]); });
  }

  /// The column in which these rows are widest. A sample would not do: the few far rows that it
  /// misses would be spread over many leaves, and stretch the boxes of them all.
  template <class Source>
  Index widest_column(const Entry* entries, Index count, Strided<Source> x) const {
    Eigen::ArrayXd lowest = Eigen::ArrayXd::Constant(columns_, std::numeric_limits<double>::max());
    Eigen::ArrayXd highest = -lowest;
    // The boxes of wide rows exclude only far clusters, which a sample shows.
    const Index step = is_wide() ? (count - 1) / kPanelRows + 1 : 1;
    for (Index first = 0; first < count; first += step * kPanelRows) {
      for (Index j = 0; j < columns_; ++j) {
        PanelColumn<double> values;
        for (Index i = 0; i < kPanelRows; ++i) {
          values[i] = x(entries[std::min(first + step * i, count - 1)].row, j);
        }
        lowest[j] = std::min(lowest[j], values.minCoeff());
        highest[j] = std::max(highest[j], values.maxCoeff());
      }
    }
    Index column = 0;
    (highest - lowest).maxCoeff(&column);
    return column;
  }

  /// Divides a node's rows near the median of their widest column.
  template <class Source>
  void split(const KdNode& node, Strided<Source> x) {
    Entry* entries = &order_[node.first * kPanelRows];
    const Index count = size(node);
    const Index column = widest_column(entries, count, x);
    for (Index i = 0; i < count; ++i) entries[i].key = x(entries[i].row, column);
    std::nth_element(entries, entries + size(node.left()), entries + count,
                     [](const Entry& a, const Entry& b) { return a.key < b.key; });
  }

  template <class Source>
  void fill(const KdNode& leaf, Strided<Source> x, double scale) {
    for (Index j = 0; j < columns_; ++j) {
      auto column = values_.col(leaf.first * columns_ + j);
      for (Index i = 0; i < kPanelRows; ++i) {
        column[i] = x(source_row(std::min(leaf.first * kPanelRows + i, rows_ - 1)), j) * scale;
      }
      lowest_(j, leaf.id) = column.minCoeff();
      highest_(j, leaf.id) = column.maxCoeff();
    }
  }

  UNNORM_LAZY void round_rows(int threads) {
    Eigen::ArrayXd middle(columns_);
    std::vector<double> sample(static_cast<std::size_t>(std::min<Index>(rows_, 31)));
    for (Index j = 0; j < columns_; ++j) {
      for (Index i = 0; i < std::ssize(sample); ++i) {
        const Index position = i * rows_ / std::ssize(sample);
        sample[i] = panel(position / kPanelRows)[j * kPanelRows + position % kPanelRows];
      }
      middle[j] = middle_value(sample);
    }
    rounded_ = RoundedRows(leaves() * kPanelRows, columns_);
    tiles_ = RoundedTiles(leaves() * kPanelRows, rounded_);
    parallel_for(leaves(), threads, [&](Index leaf, int) {
      for (Index i = 0; i < kPanelRows; ++i) {
        const Eigen::ArrayXd x =
            values_.row(i).segment(leaf * columns_, columns_).transpose() - middle;
        rounded_.set(leaf * kPanelRows + i, x);
        tiles_.set(leaf * kPanelRows + i, rounded_, leaf * kPanelRows + i);
      }
    });
  }

  void join_boxes(const KdNode& node) {
    if (node.is_leaf()) return;
    join_boxes(node.left());
    join_boxes(node.right());
    lowest_.col(node.id) = lowest_.col(node.left().id).min(lowest_.col(node.right().id));
    highest_.col(node.id) = highest_.col(node.left().id).max(highest_.col(node.right().id));
  }

  Index rows_;
  Index columns_;
  std::vector<Entry> order_;
  Panels<double> values_;
  Eigen::ArrayXXd lowest_;
  Eigen::ArrayXXd highest_;
  RoundedRows rounded_;
  RoundedTiles tiles_;
};

}  // namespace unnorm::detail
