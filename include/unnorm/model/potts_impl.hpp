// The Potts model's kernels. A sample reads one cell of each table, so they loop over samples, and
// SIMD runs along the states of a site instead.
#pragma once

#include <algorithm>
#include <cmath>

#include "unnorm/core/simd.hpp"
#include "unnorm/model/potts.hpp"

namespace unnorm {

template <Real S>
PottsModel<S>::PottsModel(Index dimension, Index states, const Graph& graph)
    : dimension_(dimension),
      states_(states),
      edges_(graph.edges(dimension, detail::Check("PottsModel"))),
      adjacency_(dimension, edges_) {
  const detail::Check check("PottsModel");
  check.between("states", states, 2, 10'000);
  check.between("the number of parameters", parameter_count(), 0, kMaxParameters);
}

template <Real S>
std::string PottsModel<S>::parameter_name(Index k) const {
  if (k < table_of(0)) return detail::text("h(", k / states_, "; ", k % states_, ")");
  const Index row = (k - table_of(0)) / states_;
  const auto [i, j] = edges_[row / states_];
  return detail::text("J(", i, ", ", j, "; ", row % states_, ", ", k % states_, ")");
}

template <Real S>
void PottsModel<S>::check_parameters(std::string_view function,
                                     const Eigen::VectorXd& parameters) const {
  if (parameters.size() == parameter_count() + 1) return;  // with c
  detail::Check(function).size("parameters", parameters.size(), parameter_count());
}

template <Real S>
Eigen::MatrixXd PottsModel<S>::fields(const Eigen::VectorXd& parameters) const {
  check_parameters("fields", parameters);
  return Eigen::Map<const RowMajorMatrix<double>>(parameters.data(), dimension_, states_);
}

template <Real S>
Eigen::MatrixXd PottsModel<S>::couplings(const Eigen::VectorXd& parameters, Index i,
                                         Index j) const {
  check_parameters("couplings", parameters);
  detail::Check("couplings").between("i", i, 0, dimension_ - 1);
  detail::Check("couplings").between("j", j, 0, dimension_ - 1);
  const auto edge = std::ranges::lower_bound(edges_, Edge(std::minmax(i, j)));
  if (edge == edges_.end() || *edge != Edge(std::minmax(i, j))) {
    return Eigen::MatrixXd::Zero(states_, states_);
  }
  const double* table = &parameters[table_of(edge - edges_.begin())];
  if (i < j) return Eigen::Map<const RowMajorMatrix<double>>(table, states_, states_);
  return Eigen::Map<const Eigen::MatrixXd>(table, states_, states_);
}

/// Two steps of mean-field theory from equal shares. More could fall into one phase.
template <Real S>
Eigen::MatrixXd PottsModel<S>::rough_frequencies(const Eigen::VectorXd& parameters) const {
  Eigen::MatrixXd shares =
      Eigen::MatrixXd::Constant(states_, dimension_, 1 / static_cast<double>(states_));
  for (int step = 0; step < 2; ++step) {
    Eigen::MatrixXd logs = fields(parameters).transpose();
    for (const auto& [i, j] : edges_) {
      const Eigen::MatrixXd table = couplings(parameters, i, j);
      logs.col(i) += table.lazyProduct(shares.col(j));
      logs.col(j) += table.transpose().lazyProduct(shares.col(i));
    }
    for (Index j = 0; j < dimension_; ++j) {
      shares.col(j) = (logs.col(j).array() - logs.col(j).maxCoeff()).exp();
      shares.col(j) /= shares.col(j).sum();
    }
  }
  return shares;
}

template <Real S>
Eigen::MatrixXd PottsModel<S>::pair_scores(const Eigen::VectorXd& parameters) const {
  check_parameters("pair_scores", parameters);
  Eigen::MatrixXd scores = Eigen::MatrixXd::Zero(dimension_, dimension_);
  const Eigen::MatrixXd shares = rough_frequencies(parameters);
  const auto q = static_cast<double>(states_);
  // The chance that two rows differ at a site, over its greatest value.
  const auto variety = [&](Index j) {
    return std::max(0.0, 1 - shares.col(j).squaredNorm()) / (1 - 1 / q);
  };
  for (const auto& [i, j] : edges_) {
    Eigen::MatrixXd table = couplings(parameters, i, j);
    for (Index a = 0; a < states_; ++a) table.row(a).array() -= table.row(a).dot(shares.col(j));
    double squares = 0;
    for (Index b = 0; b < states_; ++b) {
      table.col(b).array() -= table.col(b).dot(shares.col(i));
      squares += std::min(1.0, q * shares(b, j)) *
                 ((q * shares.col(i).array()).min(1) * table.col(b).array().square()).sum();
    }
    scores(i, j) = scores(j, i) = std::sqrt(squares * variety(i) * variety(j));
  }
  const Eigen::VectorXd means = scores.rowwise().sum() / static_cast<double>(dimension_ - 1);
  const bool complete = 2 * std::ssize(edges_) == dimension_ * (dimension_ - 1);
  if (!complete || dimension_ <= 3 || !(means.mean() > 0)) return scores;
  for (const auto& [i, j] : edges_) {
    scores(j, i) = scores(i, j) -= means[i] * means[j] / means.mean();
  }
  return scores;
}

template <Real S>
Eigen::VectorXd PottsModel<S>::start(const DataView& data) const {
  detail::Check("PottsModel").data_to_fit("X", data, dimension_);
  Eigen::VectorXd result = Eigen::VectorXd::Zero(parameter_count());
  for (Index j = 0; j < dimension_; ++j) {
    auto field = result.segment(j * states_, states_).array();
    for (Index i = 0; i < data.rows(); ++i) {
      field[std::lround(std::clamp<double>(data(i, j), 0, static_cast<double>(states_ - 1)))] += 1;
    }
    field = (field + 1).log();
    field -= field.mean();
  }
  return result;
}

/// A value that is no state is read as the nearest one, so that no table is overrun.
template <Real S>
void PottsModel<S>::read_states(const S* values, int* states) const {
  const auto last = static_cast<S>(states_ - 1);
  for (Index i = 0; i < kBlockRows; ++i) {
    states[i] = static_cast<int>(std::min(last, std::max(S(0), values[i])));
  }
}

template <Real S>
void PottsModel<S>::log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                                Workspace& workspace) const {
  workspace.states.resize(dimension_ * kBlockRows);
  out.setZero();
  for (Index j = 0; j < dimension_; ++j) {
    int* own = &workspace.states[j * kBlockRows];
    read_states(&x(0, j), own);
    for (Index i = 0; i < kBlockRows; ++i) {
      out[i] += static_cast<S>(own[i]) == x(i, j) ? theta[j * states_ + own[i]] : -kInfinity<S>;
    }
  }
  for (Index edge = 0; const auto& [first, second] : edges_) {
    const S* table = &theta[table_of(edge++)];
    const int* a = &workspace.states[first * kBlockRows];
    const int* b = &workspace.states[second * kBlockRows];
    for (Index i = 0; i < kBlockRows; ++i) out[i] += table[a[i] * states_ + b[i]];
  }
}

template <Real S>
void PottsModel<S>::add_gradient(const Vector<S>&, const Block<S>&, const Column<S>& weights,
                                 Vector<S>& gradient, Workspace& workspace) const {
  for (Index j = 0; j < dimension_; ++j) {
    const int* own = &workspace.states[j * kBlockRows];
    for (Index i = 0; i < kBlockRows; ++i) gradient[j * states_ + own[i]] += weights[i];
  }
  for (Index edge = 0; const auto& [first, second] : edges_) {
    S* table = &gradient[table_of(edge++)];
    const int* a = &workspace.states[first * kBlockRows];
    const int* b = &workspace.states[second * kBlockRows];
    for (Index i = 0; i < kBlockRows; ++i) table[a[i] * states_ + b[i]] += weights[i];
  }
}

template <Real S>
Index PottsModel<S>::place_of(Index i, unsigned state) {
  return (state / simd::kLanes<S> * kBlockRows + i) * simd::kLanes<S> + state % simd::kLanes<S>;
}

template <Real S>
void PottsModel<S>::clear_for_site(Index j, Workspace& workspace) const {
  const Index padded = (states_ + simd::kLanes<S> - 1) / simd::kLanes<S> * simd::kLanes<S>;
  workspace.tables.setZero(padded * std::ssize(adjacency_[j]) * states_);
  workspace.rows.setZero(padded * kBlockRows);
}

template <Real S>
template <class Use>
void PottsModel<S>::for_each_cell(Index j, Workspace& workspace, const Use& use) const {
  constexpr Index kLanes = simd::kLanes<S>;
  const Index q = states_;
  S* place = workspace.tables.data();
  for (Index first = 0; first < q; first += kLanes) {
    const Index lanes = std::min(kLanes, q - first);
    for (const auto& [other, edge] : adjacency_[j]) {
      const Index own_stride = other < j ? 1 : q;
      for (Index b = 0; b < q; ++b, place += kLanes) {
        const Index start = table_of(edge) + (other < j ? b * q : b) + first * own_stride;
        for (Index a = 0; a < lanes; ++a) use(start + a * own_stride, place[a]);
      }
    }
  }
}

/// One packet of all the tables stays in the first-level cache, and a few rows in registers.
template <Real S>
template <Index Rows, class Use>
void PottsModel<S>::for_each_picked(const Block<S>& x, Index j, Workspace& workspace,
                                    const Use& use) const {
  constexpr Index kLanes = simd::kLanes<S>;
  const Index neighbors = std::ssize(adjacency_[j]);
  const Index stride = states_ * kLanes;
  workspace.states.resize(neighbors * kBlockRows);
  int* const states = workspace.states.data();
  for (Index n = 0; n < neighbors; ++n) {
    read_states(&x(0, adjacency_[j][n].variable), states + n * kBlockRows);
  }
  for (Index first = 0; first < states_; first += kLanes) {
    S* const tables = workspace.tables.data() + first * neighbors * states_;
    S* const rows = workspace.rows.data() + first * kBlockRows;
    for (Index i = 0; i < kBlockRows; i += Rows) {
      simd::Packet<S> packets[Rows];
#pragma GCC unroll 8
      for (Index k = 0; k < Rows; ++k) packets[k] = simd::load(rows + (i + k) * kLanes);
      for (Index n = 0; n < neighbors; ++n) {
#pragma GCC unroll 8
        for (Index k = 0; k < Rows; ++k) {
          use(packets[k], tables + n * stride + states[n * kBlockRows + i + k] * kLanes);
        }
      }
#pragma GCC unroll 8
      for (Index k = 0; k < Rows; ++k) simd::store(rows + (i + k) * kLanes, packets[k]);
    }
  }
}

template <Real S>
void PottsModel<S>::conditional(const Vector<S>& theta, const Block<S>& x, Index j,
                                const Block<S>& values, Block<S>& out, Workspace& workspace) const {
  clear_for_site(j, workspace);
  for_each_cell(j, workspace, [all = theta.data()](Index k, S& cell) { cell = all[k]; });
  for_each_picked<8>(x, j, workspace, [](auto& row, const S* cells) { row += simd::load(cells); });
  int own[kBlockRows];
  for (Index k = 0; k < values.cols(); ++k) {
    read_states(&values(0, k), own);
    for (Index i = 0; i < kBlockRows; ++i) {
      out(i, k) = theta[j * states_ + own[i]] + workspace.rows[place_of(i, own[i])];
    }
  }
}

template <Real S>
void PottsModel<S>::add_conditional_gradient(const Vector<S>&, const Block<S>& x, Index j,
                                             const Block<S>& values, const Block<S>& weights,
                                             Vector<S>& gradient, Workspace& workspace) const {
  clear_for_site(j, workspace);
  int own[kBlockRows];
  for (Index k = 0; k < values.cols(); ++k) {
    read_states(&values(0, k), own);
    for (Index i = 0; i < kBlockRows; ++i) workspace.rows[place_of(i, own[i])] += weights(i, k);
  }
  for (Index first = 0; first < states_; first += simd::kLanes<S>) {
    simd::Packet<S> sum{};
    for (Index i = 0; i < kBlockRows; ++i) sum += simd::load(&workspace.rows[place_of(i, first)]);
    for (Index a = first; a < std::min(states_, first + simd::kLanes<S>); ++a) {
      gradient[j * states_ + a] += sum[a - first];
    }
  }
  // Samples may pick the same cell, and a load just after such a store is slow.
  for_each_picked<1>(x, j, workspace,
                     [](auto row, S* cells) { simd::store(cells, simd::load(cells) + row); });
  for_each_cell(j, workspace, [all = gradient.data()](Index k, S cell) { all[k] += cell; });
}

}  // namespace unnorm
