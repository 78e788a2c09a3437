// How close default fits in many variables come to maximum likelihood and to the exact ln Z, and
// how often their intervals cover the truth. It fails if fit_nce misses a target. Usage:
// many_variables [SCALE [MODEL]], where SCALE multiplies the number of trials, and MODEL is a part
// of a model's name.

#include "../tests/support/many_variables.hpp"
#include "unnorm/noise/chart.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/markdown.hpp"
#include "support/timing.hpp"
#include "unnorm/nce.hpp"
#include "unnorm/pseudolikelihood.hpp"

namespace {

namespace test = unnorm::test;
using bench::fixed;
using unnorm::Index;

constexpr Index kRows = 2000;

struct Study {
  test::Oracle oracle;
  int trials;  ///< More where there are few parameters to average over.
  bool has_targets = true;
};

std::vector<Study> studies() {
  return {{test::ising_grid(10, 20, 0.2), 2, false},
          {test::ising_grid(10, 20, 0.44), 3},
          {test::ising_grid(10, 20, 0.5), 2, false},
          {test::angle_chain(), 4},
          {test::well_chain(), 5},
          {test::potts_chain(), 2},
          {test::dirichlet(), 16},
          {test::wishart(), 16},
          {test::mallows(), 30}};
}

/// A data set, and the best that can be made of it.
struct Trial {
  const test::Oracle& oracle;
  std::uint64_t seed;
  Eigen::MatrixXd x = oracle.draw(oracle.truth, kRows, seed);
  Eigen::VectorXd best = oracle.maximum_likelihood(x);

  /// The parameters whose intervals are checked: all, or a sample if `infer` cannot take all.
  std::vector<Index> positions() const {
    const Index count = best.size();
    return unnorm::Random(seed, "positions").subsample(count, count > 5000 ? 300 : count);
  }
};

/// The greater error, or NaN once there has been one.
double worse(double a, double b) {
  return std::isnan(a) || a > b ? a : b;
}

/// The results of one method over the trials of one model.
class Tally {
 public:
  /// Times `fit_model`, and scores the fit that it returns.
  template <class FitModel>
  void add(const Trial& trial, const FitModel& fit_model) try {
    ++trials_;
    std::optional<decltype(fit_model())> fit;
    seconds_.push_back(bench::seconds([&] { fit.emplace(fit_model()); }));
    add_parameters(trial, fit->parameters);
    if constexpr (requires { fit->log_partition; }) {
      const double gap = std::abs(fit->log_partition - trial.oracle.log_partition(fit->parameters));
      worst_gap_ = worse(worst_gap_.value_or(0), gap);
      worst_deviation_ = worse(worst_deviation_, gap / fit->summary.log_partition_error);
    }
    add_intervals(trial, unnorm::infer(*fit, trial.x, {.parameters = trial.positions()}));
  } catch (const std::exception& error) {
    if (refusals_++ == 0) std::fprintf(stderr, "%s: %s\n", trial.oracle.name.c_str(), error.what());
  }

  /// The names of the targets that were missed, each after a space.
  std::string misses() const {
    if (refusals_ > 0) return " refused";
    std::string names;
    if (!(error_ratio() <= 1.25)) names += " error";
    if (!(worst_gap_.value_or(0) <= 0.05 && worst_deviation_ <= 3)) names += " ln Z";
    if (!(92 <= coverage() && coverage() <= 98)) names += " coverage";
    return names;
  }

  void print(const std::string& model, const std::string& method) const {
    std::vector<std::string> cells{model, method, std::to_string(trials_)};
    if (refusals_ > 0) cells.back() += ", " + std::to_string(refusals_) + " refused";
    if (!seconds_.empty()) {
      cells.insert(cells.end(), {fixed(bench::median(seconds_), 3), fixed(error_ratio()),
                                 fixed(excess_ / std::ssize(seconds_), 3),
                                 worst_gap_ ? fixed(*worst_gap_, 3) : "",
                                 worst_gap_ ? fixed(worst_deviation_, 1) : "", fixed(coverage(), 1),
                                 std::to_string(infinite_intervals_)});
    }
    bench::print_row(cells);
  }

 private:
  void add_parameters(const Trial& trial, const Eigen::VectorXd& theta) {
    const test::Oracle& oracle = trial.oracle;
    error_ += (theta - oracle.truth).squaredNorm();
    least_error_ += (trial.best - oracle.truth).squaredNorm();
    const double lost = oracle.log_likelihood(trial.best, trial.x).value -
                        oracle.log_likelihood(theta, trial.x).value;
    excess_ += 2 * lost / theta.size();
  }

  /// An infinite interval says nothing, so it is counted apart.
  void add_intervals(const Trial& trial, const unnorm::Inference& inference) {
    const Eigen::MatrixXd ends = inference.intervals();
    for (Index k = 0; const Index position : trial.positions()) {
      const double truth = trial.oracle.truth[position];
      if (std::isinf(ends(k, 1) - ends(k, 0))) {
        ++infinite_intervals_;
      } else {
        ++intervals_;
        covered_ += ends(k, 0) < truth && truth < ends(k, 1) ? 1 : 0;
      }
      ++k;
    }
  }

  double error_ratio() const { return error_ / least_error_; }
  double coverage() const { return 100.0 * covered_ / intervals_; }

  std::vector<double> seconds_;
  double error_ = 0;
  double least_error_ = 0;
  double excess_ = 0;
  std::optional<double> worst_gap_;  ///< Of ln Z, if the method gives it.
  double worst_deviation_ = 0;       ///< The same in standard errors.
  int intervals_ = 0;
  int covered_ = 0;
  int infinite_intervals_ = 0;
  int refusals_ = 0;
  int trials_ = 0;
};

/// Prints a row for each method, and returns the targets that fit_nce missed.
std::string measure(const test::Oracle& oracle, int trials) {
  Tally full;
  Tally pseudo;
  for (int k = 0; k < trials; ++k) {
    const Trial trial{oracle, static_cast<std::uint64_t>(k)};
    const unnorm::NceOptions options{.seed = trial.seed};
    full.add(trial, [&] { return unnorm::fit_nce(oracle.model, trial.x, options); });
    // Without conditionals, its error bars take many times as long as all the rest.
    if (k >= 5 && unnorm::detail::Chart::exists(oracle.model.support())) continue;
    pseudo.add(trial, [&] { return unnorm::fit_pseudolikelihood(oracle.model, trial.x, options); });
  }
  full.print(oracle.name, "fit_nce");
  pseudo.print(oracle.name, "fit_pseudolikelihood");
  return full.misses();
}

void run(double scale, const std::string& only) {
  std::vector<Study> chosen;
  for (const Study& study : studies()) {
    if (study.oracle.name.find(only) != std::string::npos) chosen.push_back(study);
  }
  if (chosen.empty()) throw std::invalid_argument("No model's name contains " + only);
  std::puts(
      "Error is the squared error of θ over that of maximum likelihood. Excess is twice the\n"
      "log-likelihood lost against it, for each parameter.");
  bench::print_header({"model", "method", "trials", "seconds", "error", "excess",
                       "worst error of ln Z", "in standard errors", "coverage, %",
                       "infinite intervals"});
  std::string missed;
  for (const Study& study : chosen) {
    const int trials = std::max(1, static_cast<int>(std::lround(scale * study.trials)));
    const std::string misses = measure(study.oracle, trials);
    if (study.has_targets && !misses.empty()) missed += "\n  " + study.oracle.name + ":" + misses;
  }
  if (!missed.empty()) throw std::runtime_error("Missed targets:" + missed);
}

}  // namespace

int main(int argc, char** argv) try {
  run(argc > 1 ? std::stod(argv[1]) : 1, argc > 2 ? argv[2] : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
