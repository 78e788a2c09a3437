// Neighbours in many columns, by the 16-bit distances of k-means. The rows are sorted into cells
// around k-means centres. A query searches the cell of its nearest centre, which gives it a squared
// radius r², and then each cell whose centre has a squared distance of at most reach · r² more.
// With one cell, or an infinite reach, the search is exact.
#pragma once

#include <numeric>
#include <tuple>

#include "unnorm/cluster/points.hpp"
#include "unnorm/core/floating_point.hpp"
#include "unnorm/neighbors/search.hpp"

namespace unnorm::detail {

/// A copy of the rows in Scalar, by cell, and another in rounded tiles.
template <Real Scalar>
class CellSearch final : public NeighborSearch {
 public:
  /// How far a query looks, which the caller sets for the recall that it wants.
  double reach = kInfinity<>;

  /// `centers` has a row for each cell, and `middle` lies amid the data; both in the units of x.
  CellSearch(const DataView& x, double scale, const Eigen::MatrixXd& centers,
             const Eigen::VectorXd& middle, int threads)
      : scale_(scale), middle_(scale * middle), cells_(centers.rows()), exact_centers_(centers) {
    RoundedRows rounded(cells_, x.cols());
    centers_ = RoundedTiles(cells_, rounded);
    for (Index c = 0; c < cells_; ++c) {
      rounded.set(c, scale * centers.row(c).transpose().array() - middle_);
      centers_.set(c, rounded, c);
    }
    const std::vector<Index> places = arrange(x, threads);
    allocate_in_large_pages(values_, x.cols(), std::ssize(rows_));
    tiles_ = RoundedTiles(std::ssize(rows_), rounded);
    for_each_batch(x, threads, [&](Index first, Batch& batch) {
      for (Index i = 0; i < batch.size(); ++i) {
        values_.col(places[first + i]) = batch.exact.col(i).template cast<Scalar>();
        tiles_.set(places[first + i], batch.rounded, i);
      }
    });
  }

  SearchPlan plan() const override {
    RowMajorMatrix<Scalar> rows(*std::ranges::max_element(rows_) + 1, values_.rows());
    for (Index p = 0; p < std::ssize(rows_); ++p) {
      for (Index j = 0; rows_[p] >= 0 && j < rows.cols(); ++j)
        rows(rows_[p], j) = static_cast<Scalar>(values_(j, p) / scale_);
    }
    SearchPlan plan{{}, {}, scale_, exact_centers_, middle_ / scale_, reach};
    std::get<RowMajorMatrix<Scalar>&>(std::tie(plan.floats, plan.doubles)) = std::move(rows);
    return plan;
  }

  double scale() const override { return scale_; }
  bool is_exact() const override { return cells_ == 1; }

  void find(Index k, int threads, const NeighborSink& sink) const override {
    parallel_for((std::ssize(rows_) - 1) / kBatch + 1, threads, [&](Index number, int) {
      std::vector<Index> places;
      for (Index p = number * kBatch; p < std::min((number + 1) * kBatch, std::ssize(rows_)); ++p) {
        if (rows_[p] >= 0) places.push_back(p);
      }
      Eigen::MatrixXd exact(values_.rows(), std::ssize(places));
      for (Index i = 0; i < exact.cols(); ++i)
        exact.col(i) = values_.col(places[i]).template cast<double>();
      Batch batch(std::move(exact), middle_);
      batch.own = places;
      NearestLists lists = search(batch, k, reach);
      for (Index i = 0; i < batch.size(); ++i) sink(rows_[places[i]], lists.sorted(i));
    });
  }

  void find(const DataView& queries, Index k, bool exactly, int threads,
            const NeighborSink& sink) const override {
    for_each_batch(queries, threads, [&](Index first, Batch& batch) {
      NearestLists lists = search(batch, k, exactly ? kInfinity<> : reach);
      for (Index i = 0; i < batch.size(); ++i) sink(first + i, lists.sorted(i));
    });
  }

 private:
  static constexpr Index kBatch = 256;
  static constexpr Index kTile = RoundedTiles::kRows;
  /// About the most rows that a query is compared with, which keeps the time linear in the rows.
  static constexpr Index kMostCompared = Index{1} << 16;

  /// Some queries, a column each.
  struct Batch {
    Eigen::MatrixXd exact;
    RoundedRows rounded;
    std::vector<Index> own;  // the place of each in the cells, if it has one
    std::vector<Index> all;
    Eigen::MatrixXf squares;

    Batch(Eigen::MatrixXd columns, const Eigen::ArrayXd& middle)
        : exact(std::move(columns)), rounded(size(), exact.rows()), own(size(), -1), all(size()) {
      std::iota(all.begin(), all.end(), Index{0});
      for (const Index i : all) rounded.set(i, exact.col(i).array() - middle);
    }
    Index size() const { return exact.cols(); }
  };

  template <class Use>
  void for_each_batch(const DataView& x, int threads, const Use& use) const {
    parallel_for((x.rows() - 1) / kBatch + 1, threads, [&](Index number, int) {
      std::vector<Index> rows(std::min(kBatch, x.rows() - number * kBatch));
      std::iota(rows.begin(), rows.end(), number * kBatch);
      Batch batch(scale_ * x.gather<double>(rows).transpose(), middle_);
      use(number * kBatch, batch);
    });
  }

  /// Sets the rounded squares to all centres, and returns the nearest for each query.
  std::vector<Index> nearest_cells(Batch& batch, Eigen::MatrixXf& squares) const {
    centers_.measure(batch.rounded, batch.all, 0, centers_.tiles(), squares);
    std::vector<Index> nearest(batch.size());
    for (const Index i : batch.all) {
      nearest[i] = first_equal(&squares(0, i), squares.col(i).head(cells_).minCoeff());
    }
    return nearest;
  }

  /// Gives each cell whole tiles, and returns the place of each row.
  std::vector<Index> arrange(const DataView& x, int threads) {
    std::vector<Index> places(x.rows());
    if (cells_ > 1) {
      for_each_batch(x, threads, [&](Index first, Batch& batch) {
        std::ranges::copy(nearest_cells(batch, batch.squares), places.begin() + first);
      });
    }
    std::vector<Index> next(cells_);
    for (const Index cell : places) ++next[cell];
    first_tiles_ = {0};
    for (Index& count : next) {
      const Index tiles = (count + kTile - 1) / kTile;
      count = first_tiles_.back() * kTile;
      first_tiles_.push_back(first_tiles_.back() + tiles);
    }
    rows_.assign(first_tiles_.back() * kTile, -1);
    for (int row = 0; Index & place : places) rows_[place = next[place]++] = row++;
    return places;
  }

  NearestLists search(Batch& batch, Index k, double how_far) const {
    NearestLists lists(batch.size(), k);
    std::vector<std::vector<Index>> due(cells_);
    const auto scan_all = [&] {
      for (Index cell = 0; cell < cells_; ++cell) scan(cell, due[cell], batch, lists);
    };
    Eigen::MatrixXf squares;
    const std::vector<Index> nearest = nearest_cells(batch, squares);
    for (const Index i : batch.all) due[nearest[i]].push_back(i);
    scan_all();
    std::vector<std::pair<float, Index>> open;
    for (const Index i : batch.all) {
      const bool takes_all = !is_finite(how_far) || !is_finite(lists.limit(i));
      // Rounding has blurred which centre is nearest, for the query and for its neighbours.
      const Rounding& own = batch.rounded.rounding(i);
      const Rounding center = centers_.rounding(nearest[i]);
      const double radius =
          own.upper(squares(nearest[i], i), center) + 2 * (own.slack + center.slack);
      const double limit = takes_all ? 0x1p126 : radius * radius + how_far * lists.limit(i);
      open.clear();
      Index tiles = 0;
      for (Index first = 0; first < cells_; first += simd::kLanes<float>) {
        const auto within =
            simd::load(&squares(first, i)) <= static_cast<float>(std::min(limit, 0x1p126));
        for_each_row(lanes_where(within), [&](Index lane) {
          const Index cell = first + lane;
          if (cell >= cells_ || cell == nearest[i]) return;
          open.emplace_back(squares(cell, i), cell);
          tiles += first_tiles_[cell + 1] - first_tiles_[cell];
        });
      }
      Index budget = is_finite(how_far) ? (kMostCompared + 16 * k) / kTile : tiles;
      if (tiles > budget) std::ranges::sort(open);
      for (const auto& [square, cell] : open) {
        if (budget < 0) break;
        budget -= first_tiles_[cell + 1] - first_tiles_[cell];
        due[cell].push_back(i);
      }
    }
    scan_all();
    return lists;
  }

  /// Offers these queries the rows of a cell that may be near enough, and empties their list.
  void scan(Index cell, std::vector<Index>& queries, Batch& batch, NearestLists& lists) const {
    constexpr Index kPiece = kPanelRows / kTile;
    for (Index tile = first_tiles_[cell]; tile < first_tiles_[cell + 1]; tile += kPiece) {
      // A query that has found k copies of itself looks no further.
      std::erase_if(queries, [&](Index i) { return lists.limit(i) == 0; });
      if (queries.empty()) break;
      const Index last = std::min(tile + kPiece, first_tiles_[cell + 1]);
      tiles_.measure(batch.rounded, queries, tile, last, batch.squares);
      const Index count = (last - tile) * kTile;
      const float slack = tiles_.slacks().segment(tile * kTile, count).maxCoeff();
      for (Index column = 0; const Index i : queries) {
        const float* squares = &batch.squares(0, column++);
        const double radius = std::sqrt(lists.limit(i)) + batch.rounded.rounding(i).slack + slack;
        const auto limit = static_cast<float>(std::min(radius * radius * (1 + 0x1p-20), 0x1p123));
        const RowSet inside = rows_where(
            [&](Index p) { return p < count ? simd::load(squares + p) <= limit : Ints{}; });
        for_each_row(inside, [&](Index p) {
          const Index place = tile * kTile + p;
          if (place != batch.own[i])
            lists.offer(i, {square(place, &batch.exact(0, i)), rows_[place]});
        });
      }
    }
    queries.clear();
  }

  double square(Index place, const double* query) const {
    const Scalar* row = &values_(0, place);
    SquareSum sum;
    Index j = 0;
    for (; j + simd::kLanes<double> <= values_.rows(); j += simd::kLanes<double>) {
      sum.add(load_doubles(row + j) - simd::load(query + j));
    }
    for (; j < values_.rows(); ++j) sum.add(row[j] - query[j]);
    return sum.total();
  }

  double scale_;
  Eigen::ArrayXd middle_;
  Index cells_;
  Eigen::MatrixXd exact_centers_;
  RoundedTiles centers_;
  std::vector<Index> first_tiles_;  // of each cell, and the end
  std::vector<int> rows_;           // the caller's row at each place, or −1
  Matrix<Scalar> values_;           // a column for each place
  RoundedTiles tiles_;
};

}  // namespace unnorm::detail
