// One fit to rows that no process holds together. Run it as
//
//     mpirun -n 3 build/release/examples/spread
//
// Each rank simulates rows of its own. With files, as in `spread a.npy b.npy c.npy`, each reads
// one.

#include <iostream>

#include "unnorm/autodiff.hpp"
#include "unnorm/mpi.hpp"
#include "unnorm/nce.hpp"
#include "unnorm/npy.hpp"

namespace {

/// A gamma variable with θ = (1, 1) and ln Z = 0.
Eigen::MatrixXd simulated_rows(int rank) {
  unnorm::Random random(1, "rows", rank);
  Eigen::VectorXd rows(20'000 * (rank + 1));
  for (double& x : rows) x = random.exponential() + random.exponential();
  return rows;
}

void fit_gamma(const unnorm::Ranks& ranks, std::span<char*> files) {
  Eigen::MatrixXd rows;
  // If one rank cannot read its file, all throw.
  ranks.together([&] {
    if (std::ssize(files) > ranks.size())
      throw std::runtime_error("there are more files than ranks");
    if (files.empty()) rows = simulated_rows(ranks.rank());
    if (ranks.rank() < std::ssize(files)) rows = unnorm::load<Eigen::MatrixXd>(files[ranks.rank()]);
  });
  const auto model = unnorm::autodiff_model(1, 2, [](const auto& theta, const auto& x) {
    return theta[0] * log(x[0]) - theta[1] * x[0];
  });
  const auto fit = unnorm::fit_nce(model, rows, {.ranks = ranks});
  const unnorm::Inference errors = unnorm::infer(fit, rows, {.ranks = ranks});
  const Eigen::Index total = ranks.total(rows.rows());
  if (ranks.rank() == 0)
    std::cout << total << " rows on " << ranks.size() << " ranks\n" << fit.summary << errors;
}

}  // namespace

int main(int argc, char** argv) {
  int granted = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
  int status = 0;
  try {
    fit_gamma(unnorm::mpi_ranks(MPI_COMM_WORLD), std::span(argv + 1, argv + argc));
  } catch (const std::exception& error) {
    std::cerr << "error: " + std::string(error.what()) + '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}
