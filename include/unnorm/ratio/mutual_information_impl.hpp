// Mutual information of continuous columns, labels and codes.
//
// Each side is split into a label, made of columns whose values recur, and numeric columns. With
// X = (A, U), Y = (B, V) and the joint label C = (A, B), the chain rule gives
//
//   I(X; Y) = I(A; B) + I(U; V) + I(C; U, V) − I(A; U) − I(B; V).
//
// The first term is counted, the second is a density ratio, and the others come from classifiers of
// the label, so they cannot exceed its entropy. A table of discrete columns alone is counted as a
// whole.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "unnorm/ratio/counted_information.hpp"
#include "unnorm/ratio/exact_function.hpp"
#include "unnorm/ratio/label_choice.hpp"
#include "unnorm/ratio/label_information.hpp"
#include "unnorm/ratio/mutual_information.hpp"

namespace unnorm {
namespace detail {

/// One call of mutual_information. Its arguments must outlive it.
class InformationRun {
 public:
  /// X is the first `left` columns of the sample.
  UNNORM_LAZY InformationRun(const Check& check, ShuffledSample sample, Index left,
                             const DensityRatioOptions& options)
      : check_(check),
        options_(options),
        sample_(std::move(sample)),
        x_(index_range(0, left)),
        y_(index_range(left, sample_.x.cols())),
        recurring_(recurring_columns(sample_.x, sample_.originals)) {}

  UNNORM_LAZY double run() {
    for (const Indices& side : {x_, y_}) {
      if (!excluding(side, recurring_).empty()) continue;
      // Rows that seldom recur understate the joint entropy. The columns' entropies bound it too.
      const Codes joint(sample_.x, side);
      double sum = 0;
      for (const Index j : side) sum += estimated_entropy(Codes(sample_.x, {j}));
      most_ = std::min(most_, joint.singleton_share() < kSparse ? estimated_entropy(joint) : sum);
    }
    return most_ > 0 ? std::clamp(estimate(), 0.0, most_) : 0;
  }

 private:
  /// Codes are sparse if this share of the rows are singletons.
  static constexpr double kSparse = 0.5;

  /// Counts a full table. The count of a sparse one is rough, so it stands only if it finds clearly
  /// more than the models do.
  UNNORM_LAZY double estimate() {
    constexpr double kFull = 0.002;  // a share of singletons whose bias is of no account
    if (std::ssize(recurring_) < sample_.x.cols() || sample_.repeats > 1) return modelled();
    const CountTable table(sample_.x, x_, y_);
    if (table.both.singleton_share() < kFull) return table.information();
    // The rows of each side have to recur, or the table cannot even give their entropies.
    const double unseen = std::max(table.x.singleton_share(), table.y.singleton_share());
    if (unseen > kSparse / 3 || !table.is_dependent()) return modelled();
    const double count = table.information();
    if (table.both.singleton_share() < kSparse) return count;
    // Sides of several columns have cells of very unequal λ, which makes the count too high.
    if (sample_.x.cols() > 2) return modelled();
    const double model = modelled();
    return count > model + 2 * table.error() ? count : model;
  }

  /// The information from models of the numeric columns and classifiers of the labels.
  UNNORM_LAZY double modelled() {
    const Index columns = sample_.x.cols();
    const auto rows = std::lround(static_cast<double>(sample_.x.rows()) / sample_.repeats);
    if (rows < 2 * columns) {
      check_.refuse("too few rows for ", columns, " columns: X and Y have ", rows,
                    " independent ones, but need ", 2 * columns,
                    "; use more rows, or reduce the columns with fit_pca");
    }
    refuse_functions(sample_.originals);
    if (!recurring_.empty()) {  // a function may differ from code to code
      const Indices own = Codes(sample_.x, recurring_).commonest();
      refuse_functions(excluding(own, excluding(own, sample_.originals)));
    }
    if (recurring_.empty() || has_enough_rows(sample_, recurring_))
      return by_chain_rule(recurring_);
    const auto unordered = unordered_columns(sample_, std::ssize(x_), recurring_);
    const double least = std::max(lower_bound(unordered, x_, y_), lower_bound(unordered, y_, x_));
    if (least > 0.99 * most_) return least;
    return std::max(least, by_chain_rule(choose_label(sample_, unordered)));
  }

  /// H(A) − Σ H(Aⱼ | the other side) over the unordered columns Aⱼ of one side. It needs enough
  /// rows only for each column's labels, not for the joint ones.
  UNNORM_LAZY double lower_bound(const std::vector<UnorderedColumn>& unordered, const Indices& side,
                                 const Indices& other) const {
    constexpr std::size_t kMostColumns = 8;  // the joint entropy of more is beyond most samples
    Indices columns;
    Indices other_codes;
    for (const UnorderedColumn& one : unordered) {
      (std::ranges::binary_search(side, one.column) ? columns : other_codes).push_back(one.column);
    }
    std::ranges::sort(other_codes);
    if (columns.size() < 2 || columns.size() > kMostColumns) return 0;
    double entropies = 0;
    double sum = 0;
    for (const Index j : columns) {
      entropies += estimated_entropy(Codes(sample_.x, {j}));
      // Distances between codes mean nothing and would bias a classifier, so codes are counted.
      double best = classified({j}, excluding(other, other_codes));
      for (const Index k : other_codes) best = std::max(best, counted({j}, {k}));
      sum += best;
    }
    return sum - std::max(0.0, entropies - estimated_entropy(Codes(sample_.x, columns)));
  }

  /// The sum at the top of this file.
  UNNORM_LAZY double by_chain_rule(const Indices& label) const {
    const Indices u = excluding(x_, label);
    const Indices v = excluding(y_, label);
    const Indices a = excluding(x_, u);
    const Indices b = excluding(y_, v);
    const double numeric = numeric_information(check_, sample_, u, v, options_);
    const double added =
        counted(a, b) + classified(label, joined(u, v)) - classified(a, u) - classified(b, v);
    return numeric + std::max(added, 0.0);  // more columns cannot lower the information
  }

  UNNORM_LAZY double classified(const Indices& label, const Indices& numeric) const {
    return label_information(check_, sample_, label, numeric, options_);
  }

  UNNORM_LAZY double counted(const Indices& a, const Indices& b) const {
    if (a.empty() || b.empty()) return 0;
    const Eigen::MatrixXd distinct = rows_of(sample_.x, sample_.originals);
    return CountTable(distinct, a, b).information();
  }

  UNNORM_LAZY void refuse_functions(const Indices& rows) const {
    if (rows.empty() || std::ssize(recurring_) == sample_.x.cols()) return;
    const FunctionSearch search(sample_.x, rows, sample_.epsilon);
    const Indices u = excluding(x_, recurring_);
    const Indices v = excluding(y_, recurring_);
    const auto fail = [&](Index column, const char* side, const char* other) {
      check_.fail(Cause::degenerate_data, "column ", column, " of ", side, " is a function of ",
                  other,
                  ", exactly or with too little noise to measure, so the information is infinite ",
                  "or too large to estimate; drop that column, or add noise to it");
    };
    if (const auto found = find_copy(sample_.x, rows, u, v))
      fail(*found - std::ssize(x_), "Y", "X");
    if (const auto found = search.find(u, v)) fail(*found - std::ssize(x_), "Y", "X");
    if (const auto found = search.find(v, u)) fail(*found, "X", "Y");
  }

  const Check& check_;
  const DensityRatioOptions& options_;
  ShuffledSample sample_;
  Indices x_;
  Indices y_;
  Indices recurring_;
  double most_ = kInfinity<>;  // the entropy of a side that is discrete
};

}  // namespace detail

template <class>
double mutual_information(const DataView& X, const DataView& Y,
                          const DensityRatioOptions& options) {
  const detail::Check check("mutual_information");
  check.data("X", X, options.threads);
  check.data("Y", Y, options.threads);
  check.that(Y.rows() == X.rows(), "the number of rows of Y", Y.rows(), "that of X, ", X.rows());
  check.that(X.rows() >= detail::CommonFrame::kMinRows, "the number of rows of X", X.rows(),
             "at least ", detail::CommonFrame::kMinRows);
  check.between("the number of columns of X and Y together", X.cols() + Y.cols(), 2,
                detail::CommonFrame::kMaxColumns);
  check.between("options.bridges", options.bridges, 0, DensityRatioOptions::kMaxBridges);
  const detail::SerialEigen serial;
  Eigen::MatrixXd pairs(X.rows(), X.cols() + Y.cols());
  const detail::Indices rows = detail::index_range(0, X.rows());
  pairs << X.gather<double>(rows), Y.gather<double>(rows);
  detail::ShuffledSample sample(pairs, options.seed);
  sample.epsilon = std::max(X.epsilon(), Y.epsilon());
  return detail::InformationRun(check, std::move(sample), X.cols(), options).run();
}

}  // namespace unnorm
