// The Potts model: sites with several states, such as the amino acids of a protein family.
#pragma once

#include <string>
#include <vector>

#include "unnorm/model/any_model.hpp"
#include "unnorm/model/graph.hpp"

namespace unnorm {

/// ln φ = Σᵢ hᵢ(xᵢ) + Σ_{i<j} Jᵢⱼ(xᵢ, xⱼ), for states xᵢ = 0, …, q − 1. The parameters are q of h
/// for each site, and then for each edge a table of q × q, row by row.
///
/// Many θ give the same density, and data leaves many cells of a table empty. So unless a fit is
/// given a penalty, it takes a standard normal prior on each parameter.
template <Real S = double>
class PottsModel {
 public:
  using Scalar = S;
  /// The most parameters: all pairs of 670 sites with 21 states.
  static constexpr Index kMaxParameters = 100'000'000;

  /// Scratch space for one thread.
  struct Workspace {
    std::vector<int> states;  ///< Of the sites that are read, kBlockRows each.
    /// Those at one site. For each packet of its states: each neighbour, and each of its states.
    Vector<S> tables;
    Vector<S> rows;  ///< For each packet of that site's states, each sample.
  };

  /// Of this many sites and states, coupled along the edges of a graph: by default, all pairs.
  PottsModel(Index dimension, Index states, const Graph& graph = {});

  /// The number of sites.
  Index dimension() const { return dimension_; }
  /// The number of states, q.
  Index states() const { return states_; }
  /// The number of parameters.
  Index parameter_count() const { return table_of(std::ssize(edges_)); }
  /// True: the loss is convex.
  bool is_linear() const { return true; }
  /// The deviation of the prior.
  double prior_scale() const { return 1; }
  /// All qᵈ states.
  Support support() const {
    return ProductSet(dimension_, Domain::integers(0, static_cast<double>(states_ - 1)));
  }
  /// "h(i; a)" or "J(i, j; a, b)".
  std::string parameter_name(Index k) const;
  /// The edge of each table, in the order of the parameters.
  const std::vector<Edge>& edges() const { return edges_; }

  /// h, with a row for each site, from a fit's parameters.
  Eigen::MatrixXd fields(const Eigen::VectorXd& parameters) const;

  /// Jᵢⱼ, with a row for each state of site i. It is 0 if the two are not joined.
  Eigen::MatrixXd couplings(const Eigen::VectorXd& parameters, Index i, Index j) const;

  /// How strongly each pair of sites interacts, as a symmetric matrix: the Frobenius norm of their
  /// table less its means by row and by column. Rare states and conserved sites count less.
  /// If all pairs of more than three sites are coupled, the average product correction (Dunn,
  /// Wahl and Gloor, 2008) removes what noise adds to all.
  Eigen::MatrixXd pair_scores(const Eigen::VectorXd& parameters) const;

  /// Independent sites with the data's frequencies.
  Eigen::VectorXd start(const DataView& data) const;

  /// ln φ of each sample.
  void log_density(const Vector<S>& theta, const Block<S>& x, Column<S>& out,
                   Workspace& workspace) const;

  /// Adds Σᵢ weightsᵢ ∇ ln φ(xᵢ), after `log_density`.
  void add_gradient(const Vector<S>&, const Block<S>&, const Column<S>& weights,
                    Vector<S>& gradient, Workspace& workspace) const;

  /// The terms of site j, at other states of it.
  void conditional(const Vector<S>& theta, const Block<S>& x, Index j, const Block<S>& values,
                   Block<S>& out, Workspace& workspace) const;

  /// Adds their weighted gradients.
  void add_conditional_gradient(const Vector<S>&, const Block<S>& x, Index j,
                                const Block<S>& values, const Block<S>& weights,
                                Vector<S>& gradient, Workspace& workspace) const;

 private:
  template <class>
  friend struct detail::Fields;

  Index table_of(Index edge) const { return states_ * (dimension_ + states_ * edge); }
  void clear_for_site(Index j, Workspace& workspace) const;
  /// About how often each state occurs, with a column for each site.
  Eigen::MatrixXd rough_frequencies(const Eigen::VectorXd& parameters) const;
  void read_states(const S* values, int* states) const;
  void check_parameters(std::string_view function, const Eigen::VectorXd& parameters) const;

  /// Calls use(parameter, its place in `tables`) for each cell of the tables at site j.
  template <class Use>
  void for_each_cell(Index j, Workspace& workspace, const Use& use) const;

  /// Calls use(packet of `rows`, place in `tables`) for each place that a neighbour's state picks.
  /// It takes so many samples at a time.
  template <Index Rows, class Use>
  void for_each_picked(const Block<S>& x, Index j, Workspace& workspace, const Use& use) const;

  /// The place in `rows` of a state for sample i.
  static Index place_of(Index i, unsigned state);

  Index dimension_;
  Index states_;
  std::vector<Edge> edges_;
  detail::Adjacency adjacency_;
};

UNNORM_HELD_IN_LIBRARY(AnyModel, PottsModel)

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/model/potts_impl.hpp"
#endif
