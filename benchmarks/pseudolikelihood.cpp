// Times fits in many variables for pseudolikelihood.py: pseudolikelihood TASK X OUTPUT, where TASK
// is chain, pairs, chain_nce, angles_nce or potts, and OUTPUT receives the parameters. For potts,
// the scores of the pairs go to OUTPUT_scores. The task sweeps takes no files.

#include "unnorm/pseudolikelihood.hpp"
#include "unnorm/mcmc/site_moves.hpp"

#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "../tests/support/many_variables.hpp"
#include "support/exchange.hpp"
#include "support/timing.hpp"
#include "unnorm/nce.hpp"

namespace {

using unnorm::Index;
using Model = unnorm::AnyModel<double>;

/// A ring with chords, in which each variable has four neighbours.
std::vector<unnorm::Edge> sparse_graph(Index size) {
  std::vector<unnorm::Edge> edges;
  for (Index i = 0; i < size; ++i) {
    for (const Index step : {1, 10}) edges.emplace_back(i, (i + step) % size);
  }
  return edges;
}

Model coupled_angles(Index size, const std::vector<unnorm::Edge>& edges) {
  const auto formula = [&](const auto& theta, const auto& x) {
    unnorm::Var total = 0;
    for (Index k = 0; const auto& [i, j] : edges) total += theta[k++] * cos(x[i] - x[j]);
    return total;
  };
  return unnorm::autodiff_model(size, std::ssize(edges), formula)
      .with_support(unnorm::ProductSet(size, unnorm::Domain::circle()));
}

/// The time in which the sampler moves each variable of one island of chains once.
double seconds_per_sweep(const Model& model, const Eigen::VectorXd& theta) {
  namespace detail = unnorm::detail;
  constexpr int kSweeps = 20;
  std::vector<detail::Marginal> marginals;
  for (const auto& domain : detail::domains_of(model.support())) marginals.emplace_back(domain);
  const detail::Target<double> target(model, theta, marginals);
  detail::Chains<double> chains(target, unnorm::Random(0));
  chains.start(1);
  detail::SiteMoves<double> moves(chains);
  double least = unnorm::kInfinity<>;
  for (int repeat = 0; repeat < 10; ++repeat) {
    least = std::min(least, bench::seconds([&] {
                       for (Index visit = 0; visit < kSweeps * model.dimension(); ++visit) {
                         moves.move(visit % model.dimension(), 1, 1);
                       }
                     }));
  }
  return least / kSweeps;
}

void time_sweeps() {
  for (const Index size : {100, 1000}) {
    const auto time = [&](const std::string& name, const Model& model) {
      const Eigen::VectorXd theta = Eigen::VectorXd::Constant(model.parameter_count(), 0.3);
      bench::report(name + " " + std::to_string(size), seconds_per_sweep(model, theta));
    };
    time("IsingModel", unnorm::IsingModel<double>(size, sparse_graph(size)));
    time("formula", coupled_angles(size, sparse_graph(size)));
  }
}

void time_fit(const std::string& task, const Eigen::MatrixXd& x, const std::string& output) {
  Eigen::VectorXd theta;
  const auto time_pseudolikelihood = [&](const Model& model) {
    return bench::best_seconds([&] { theta = unnorm::fit_pseudolikelihood(model, x).parameters; });
  };
  const auto time_nce = [&](const Model& model) {
    return bench::best_seconds([&] { theta = unnorm::fit_nce(model, x).parameters; }, 2);
  };
  if (task == "chain") {
    bench::report("seconds", time_pseudolikelihood(unnorm::test::ising_chain(x.cols()).model));
  } else if (task == "pairs") {
    bench::report("seconds", time_pseudolikelihood(unnorm::IsingModel<double>(x.cols())));
  } else if (task == "chain_nce") {
    bench::report("seconds", time_nce(unnorm::test::ising_chain(x.cols()).model));
  } else if (task == "angles_nce") {
    bench::report("seconds", time_nce(unnorm::test::angle_chain(x.cols()).model));
  } else if (task == "potts") {
    const unnorm::PottsModel<double> model(x.cols(), static_cast<Index>(x.maxCoeff()) + 1);
    bench::report("seconds", time_pseudolikelihood(model));
    bench::write_matrix(output + "_scores", model.pair_scores(theta));
  } else {
    throw std::invalid_argument("there is no task " + task);
  }
  bench::write_matrix(output, theta);
}

}  // namespace

int main(int argc, char** argv) try {
  // pseudolikelihood.py supplies the data, and prints the tables.
  if (argc == 2 && std::string(argv[1]) == "sweeps") time_sweeps();
  if (argc == 4) time_fit(argv[1], bench::read_matrix(argv[2]), argv[3]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
