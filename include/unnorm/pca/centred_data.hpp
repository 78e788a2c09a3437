// The products of centred data that the Gram route and the iteration need, a block at a time.
#pragma once

#include "unnorm/linalg/cross_products.hpp"
#include "unnorm/linalg/dense_products.hpp"
#include "unnorm/pca/columns.hpp"

namespace unnorm::detail {

/// The standard deviation of each column, without the d × d products of `moments`.
UNNORM_LAZY Eigen::VectorXd standard_deviations(const DataView& x, const Centering& center,
                                                int threads) {
  constexpr Index kWindow = 32;  // columns of a block that stay in cache
  const auto n = static_cast<double>(x.rows());
  Eigen::VectorXd deviations(x.cols());
  PerThread<Block<double>> blocks(threads);
  parallel_for((x.cols() + kWindow - 1) / kWindow, threads, [&](Index window, int thread) {
    const Index first = window * kWindow;
    const DataView part = x.middle_cols(first, std::min(kWindow, x.cols() - first));
    const Eigen::VectorXd shift = center.shift.segment(first, part.cols());
    const Eigen::VectorXd scale = center.unit.segment(first, part.cols()).cwiseInverse();
    Block<double>& block = blocks.get(thread);
    double sums[kWindow] = {};
    double squares[kWindow] = {};
    for (Index b = 0; b < x.blocks(); ++b) {
      load_padded_with_zeros(part, b, shift, scale, block);
      for (Index j = 0; j < part.cols(); ++j) {
        sums[j] += block.col(j).sum();
        squares[j] += block.col(j).squaredNorm();
      }
    }
    for (Index j = 0; j < part.cols(); ++j) {
      const double scatter = std::max(0.0, squares[j] - sums[j] * sums[j] / n);
      deviations[first + j] = std::sqrt(scatter / std::max(n - 1, 1.0)) / scale[j];
    }
  });
  return deviations;
}

/// A = (x − mean) · weights / √(n − 1), or its transpose, which is never stored. AᵀA is then the
/// covariance, or the Gram matrix, which has the same eigenvalues.
class CentredData {
 public:
  UNNORM_LAZY CentredData(const DataView& x, const PcaColumns& columns, bool transposed,
                          int threads)
      : x_(transposed ? x.transposed() : x),
        shift_(columns.mean),
        scale_(columns.weights / std::sqrt(static_cast<double>(x.total_rows() - 1))),
        transposed_(transposed),
        threads_(threads) {}

  Index rows() const { return x_.rows(); }
  Index cols() const { return x_.cols(); }

  /// AᵀA.
  UNNORM_LAZY Eigen::MatrixXd square() const {
    const auto source = [&](Index number, Block<double>& out) { load(number, out); };
    return over_ranks(cross_products(x_.blocks(), cols(), source, threads_).products);
  }

  /// A V.
  UNNORM_LAZY Eigen::MatrixXd times(const Eigen::MatrixXd& v) const {
    Eigen::MatrixXd product(rows(), v.cols());
    PerThread<Workspace> workspaces(threads_);
    parallel_for(x_.blocks(), threads_, [&](Index number, int thread) {
      store_block(multiplied(number, v, workspaces.get(thread)), number, product);
    });
    return product;
  }

  /// (A V)ᵀ A V.
  UNNORM_LAZY Eigen::MatrixXd square_of_product(const Eigen::MatrixXd& v) const {
    const auto source = [&](Index number, Block<double>& out) {
      Workspace work;
      out = multiplied(number, v, work);
    };
    return over_ranks(cross_products(x_.blocks(), v.cols(), source, threads_).products);
  }

  /// AᵀA V, in one pass.
  UNNORM_LAZY Eigen::MatrixXd square_times(const Eigen::MatrixXd& v) {
    const auto add = [&](Index number, int thread, Totals& sum) {
      Workspace& work = workspaces_.get(thread);
      const Block<double>& image = multiplied(number, v, work);
      add_column_inner_products<double>(work.block.data(), cols(), image.data(), v.cols(),
                                        {sum.data(), 1, cols()});
    };
    const Eigen::VectorXd sum = parallel_sum(x_.blocks(), v.size(), threads_, add, 2);
    return over_ranks(Eigen::Map<const Eigen::MatrixXd>(sum.data(), v.rows(), v.cols()));
  }

 private:
  struct Workspace {
    Block<double> block;
    Block<double> image;
    Block<double> scratch;
  };

  UNNORM_LAZY Eigen::MatrixXd over_ranks(Eigen::MatrixXd sums) const {
    x_.ranks().reduce(sums);
    return sums;
  }

  UNNORM_LAZY void load(Index number, Block<double>& out) const {
    if (!transposed_) return load_padded_with_zeros(x_, number, shift_, scale_, out);
    const Index count = rows_in_block(rows(), number);
    Column<double> shift = Column<double>::Constant(shift_[rows() - 1]);
    Column<double> scale = Column<double>::Zero();
    shift.head(count) = shift_.segment(number * kBlockRows, count);
    scale.head(count) = scale_.segment(number * kBlockRows, count);
    x_.load(number, out);
    for (Index j = 0; j < cols(); ++j) out.col(j).array() = (out.col(j).array() - shift) * scale;
  }

  const Block<double>& multiplied(Index number, const Eigen::MatrixXd& v, Workspace& work) const {
    load(number, work.block);
    work.image.resize(Eigen::NoChange, v.cols());
    for (Index first = 0; first < cols(); first += kWindowColumns) {
      add_product<double>(&work.block(0, first), std::min(kWindowColumns, cols() - first),
                          {v.data() + first, v.rows(), 1}, first == 0, work.image, work.scratch);
    }
    return work.image;
  }

  DataView x_;
  Eigen::VectorXd shift_;
  Eigen::VectorXd scale_;
  bool transposed_;
  int threads_;
  PerThread<Workspace> workspaces_{threads_};
};

}  // namespace unnorm::detail
