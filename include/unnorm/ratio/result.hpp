// The result of estimating a density ratio.
#pragma once

#include <optional>
#include <ostream>
#include <variant>
#include <vector>

#include "unnorm/ratio/code_term.hpp"
#include "unnorm/ratio/default_bridge.hpp"
#include "unnorm/ratio/frame.hpp"

namespace unnorm {
namespace detail {

/// ln φ(x; θ) + c of a caller's model.
template <Real Scalar>
struct ModelTerm {
  AnyModel<Scalar> model;
  Vector<Scalar> theta;
  double c;

  void operator()(const Block<double>& x, Column<double>& out) const {
    typename AnyModel<Scalar>::Workspace workspace;
    Column<Scalar> values;
    model.log_density(theta, x.cast<Scalar>(), values, workspace);
    out = values.template cast<double>() + c;
  }
};

/// The log-ratio of two samples that have no coordinate to differ in.
struct ZeroTerm {
  void operator()(const Block<double>& /*x*/, Column<double>& out) const { out.setZero(); }
};

}  // namespace detail

/// One term of the log-ratio: that between two neighbouring waymarks.
struct Bridge {
  /// The fitted term, which DensityRatioFit::log_ratio evaluates.
  std::variant<detail::ZeroTerm, detail::DefaultBridge, detail::ModelTerm<float>,
               detail::ModelTerm<double>>
      term{};
  /// How alike the two waymarks are: 1 if they cannot be told apart, and 0 if they never meet.
  double overlap = 0;
  /// For a model of the caller's, θ followed by c. The term is ln φ(x; θ) + c.
  Eigen::VectorXd parameters{};
  /// For the default model, whether a network improved on the ratio of fitted densities.
  bool has_network = false;
  /// Why its training stopped.
  Status status = Status::converged;
};

/// How the fit of a density ratio went.
struct DensityRatioSummary {
  Status status = Status::converged;  ///< That of a bridge which did not converge, if any.
  Index bridges = 0;                  ///< 1 means that no telescoping was needed.
  Index networks = 0;                 ///< The number of bridges that hold a network.
  double overlap = 1;                 ///< The least of any bridge.

  /// Whether every bridge met its stopping rule.
  bool converged() const { return status == Status::converged; }
};

/// Prints a line for each field.
inline std::ostream& operator<<(std::ostream& stream, const DensityRatioSummary& summary) {
  return stream << "status    " << summary.status << '\n'
                << "bridges   " << summary.bridges << '\n'
                << "networks  " << summary.networks << '\n'
                << "overlap   " << summary.overlap << '\n';
}

/// An estimate of ln p(x)/q(x).
struct DensityRatioFit {
  Index dimension = 0;            ///< The number of variables.
  std::vector<Bridge> bridges{};  ///< The terms of the sum, from P to Q.
  double divergence = 0;          ///< KL(p ‖ q) in nats: the mean log-ratio over the rows of P.
  DensityRatioSummary summary{};  ///< How the fit went.
  int threads = 0;                ///< Those that `log_ratio` uses.
  /// For the default model, the coordinates that its bridges read.
  std::optional<detail::CommonFrame> frame{};
  /// For the default model, the corrections for columns of codes.
  detail::CodeTerms code_terms{};

  /// ln p(x)/q(x) for each row of X.
  UNNORM_LAZY Eigen::VectorXd log_ratio(const DataView& X) const {
    const detail::Check check("DensityRatioFit::log_ratio");
    check.data_with_columns("X", X, dimension, threads);
    Eigen::VectorXd result(X.rows());
    detail::PerThread<Block<double>> blocks(threads);
    detail::parallel_for(X.blocks(), threads, [&](Index b, int thread) {
      Block<double>& x = blocks.get(thread);
      X.load(b, x);
      Column<double> sum = Column<double>::Zero();
      Column<double> term;
      const Block<double> z = frame ? (*frame)(x) : x;
      for (const Bridge& bridge : bridges) {
        std::visit([&](const auto& fitted) { fitted(z, term); }, bridge.term);
        sum += term;
      }
      for (Index i = 0; i < detail::rows_in_block(X.rows(), b); ++i) {
        sum[i] = code_terms(x, i, sum[i]);
        if (!detail::is_nan(sum[i])) continue;
        check.refuse("the model is undefined at row ", b * kBlockRows + i, " of X");
      }
      detail::store_block(sum, b, result);
    });
    return result;
  }
};

}  // namespace unnorm
