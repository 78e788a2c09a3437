// The library's side of speed.py: speed FAMILY float32|float64 X [ARGUMENT...].
// A family reports the seconds of its fit, and of each function of the result: for all rows, and
// under "<name> of one" for a single row.

#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "support/exchange.hpp"
#include "support/memory.hpp"
#include "support/timing.hpp"
#include "unnorm/unnorm.hpp"

namespace {

using namespace unnorm;  // NOLINT(google-build-using-namespace)
using Arguments = std::vector<std::string>;

/// Reports the time of some work, and returns its result. Slow work runs only once.
template <class Work>
auto timed(const std::string& name, const Work& work) {
  std::optional<decltype(work())> result;
  const auto run = [&] { result.emplace(work()); };
  const double first = bench::seconds(run);
  bench::report(name, first > 1 ? first : std::min(first, bench::best_seconds(run, 2, 0.1)));
  return *result;
}

/// Times a function of rows on all of them, and on one.
template <class Scalar, class Function>
void time_rows(const std::string& name, const Matrix<Scalar>& x, const Function& function) {
  timed(name, [&] { return function(x); });
  const Matrix<Scalar> one = x.topRows(1);
  const auto ten_calls = [&] {
    for (int call = 0; call < 10; ++call) bench::keep(function(one));
  };
  bench::report(name + " of one", bench::best_seconds(ten_calls, 3, 0.02) / 10);
}

/// Argument: the number of components. It writes the variances over it.
template <class Scalar>
void pca(const Matrix<Scalar>& x, const Arguments& words) {
  const auto fit = timed("fit", [&] { return fit_pca(x, {.components = std::stol(words.at(0))}); });
  bench::write_matrix(words.at(1), fit.variances);
  time_rows("transform", x, [&](const auto& rows) { return fit.transform(rows); });
  time_rows("inverse_transform", fit.transform(x),
            [&](const auto& rows) { return fit.inverse_transform(rows); });
  time_rows("reconstruction_error", x,
            [&](const auto& rows) { return fit.reconstruction_error(rows); });
}

/// Argument: k. The plain run starts from the first k rows.
template <class Scalar>
void kmeans(const Matrix<Scalar>& x, const Arguments& words) {
  const Index k = std::stol(words.at(0));
  const auto fit = timed("fit", [&] { return fit_kmeans(x, k); });
  bench::report("fit quality", fit.inertia);
  const auto quick = timed("quick", [&] { return fit_kmeans(x, k, {.quick = true}); });
  bench::report("quick quality", quick.inertia);
  const KMeansOptions plain{.max_iterations = 25,
                            .tolerance = 0,
                            .initial_centers = x.topRows(k).template cast<double>()};
  bench::report("plain quality", timed("plain", [&] { return fit_kmeans(x, k, plain); }).inertia);
  time_rows("predict", x, [&](const auto& rows) { return fit.predict(rows); });
  time_rows("distances", x, [&](const auto& rows) { return fit.distances(rows); });
}

/// Argument: eps.
template <class Scalar>
void dbscan(const Matrix<Scalar>& x, const Arguments& words) {
  const auto fit = timed("fit", [&] { return fit_dbscan(x, std::stod(words.at(0)), 10); });
  bench::report("fit quality", static_cast<double>(fit.core.count()));
}

/// Argument: the file for the unmixing matrix.
template <class Scalar>
void ica(const Matrix<Scalar>& x, const Arguments& words) {
  const auto fit = timed("fit", [&] { return fit_ica(x); });
  bench::write_matrix(words.at(0), fit.unmixing);
  time_rows("transform", x, [&](const auto& rows) { return fit.transform(rows); });
  time_rows("inverse_transform", x, [&](const auto& rows) { return fit.inverse_transform(rows); });
  time_rows("log_density", x, [&](const auto& rows) { return fit.log_density(rows); });
}

/// Argument: the number of components.
template <class Scalar>
void mixture(const Matrix<Scalar>& x, const Arguments& words) {
  const auto fit = timed("fit", [&] { return fit_gaussian_mixture(x, std::stol(words.at(0))); });
  bench::report("fit quality", fit.log_likelihood / static_cast<double>(x.rows()));
  time_rows("log_density", x, [&](const auto& rows) { return fit.log_density(rows); });
  time_rows("responsibilities", x, [&](const auto& rows) { return fit.responsibilities(rows); });
  time_rows("predict", x, [&](const auto& rows) { return fit.predict(rows); });
  timed("sample", [&] { return fit.sample(x.rows()); });
}

/// Arguments: the labels, and the file for the log-odds.
template <class Scalar>
void logistic(const Matrix<Scalar>& x, const Arguments& words) {
  const Eigen::VectorXd y = bench::read_matrix(words.at(0));
  const auto fit = timed("fit", [&] { return fit_logistic(x, y, {.l2_penalty = 1}); });
  bench::report("fit quality", fit.summary.loss);
  time_rows("probabilities", x, [&](const auto& rows) { return fit.probabilities(rows); });
  time_rows("predict", x, [&](const auto& rows) { return fit.predict(rows); });
}

template <class Scalar>
void anomaly(const Matrix<Scalar>& x, const Arguments&) {
  const auto fit = timed("fit", [&] { return fit_anomaly_detector(x); });
  time_rows("score", x, [&](const auto& rows) { return fit.score(rows); });
}

/// Every estimator of a Gaussian's natural parameters.
template <class Scalar>
void estimators(const Matrix<Scalar>& x, const Arguments&) {
  const GaussianModel<Scalar> model(x.cols());
  const auto fit = timed("fit_nce", [&] { return fit_nce(model, x); });
  bench::report("noise ratio", fit.summary.noise_ratio);
  timed("infer", [&] { return infer(fit, x); });
  time_rows("log_density", x, [&](const auto& rows) { return fit.log_density(rows); });
  timed("train_nce", [&] { return train_nce(model, x); });
  timed("fit_conditional_nce", [&] { return fit_conditional_nce(model, x); });
  timed("fit_ranking_nce", [&] { return fit_ranking_nce(model, x); });
}

/// Argument: the rows to test on.
template <class Scalar>
void neural(const Matrix<Scalar>& x, const Arguments& words) {
  const auto fit = timed("fit", [&] { return fit_neural_density(x); });
  const Matrix<Scalar> fresh = bench::read_matrix<Scalar>(words.at(0));
  bench::report("fit quality", fit.log_density(fresh).mean());
  time_rows("log_density", fresh, [&](const auto& rows) { return fit.log_density(rows); });
}

/// Argument: the second sample.
template <class Scalar>
void ratio(const Matrix<Scalar>& x, const Arguments& words) {
  const Matrix<Scalar> y = bench::read_matrix<Scalar>(words.at(0));
  const auto fit = timed("fit", [&] { return fit_density_ratio(x, y); });
  bench::report("fit quality", fit.divergence);
  time_rows("log_ratio", x, [&](const auto& rows) { return fit.log_ratio(rows); });
}

/// The information between the two halves of the columns.
template <class Scalar>
void information(const Matrix<Scalar>& x, const Arguments&) {
  const Index half = x.cols() / 2;
  const auto estimate = [&] { return mutual_information(x.leftCols(half), x.rightCols(half)); };
  bench::report("bytes", bench::peak_bytes_during([&] { bench::keep(estimate()); }));
  bench::report("fit quality", timed("fit", estimate));
}

template <class Scalar>
void run(const Arguments& words) {
  const std::map<std::string, void (*)(const Matrix<Scalar>&, const Arguments&)> families{
      {"pca", pca},         {"kmeans", kmeans},          {"dbscan", dbscan},
      {"ica", ica},         {"mixture", mixture},        {"logistic", logistic},
      {"anomaly", anomaly}, {"estimators", estimators},  {"neural", neural},
      {"ratio", ratio},     {"information", information}};
  families.at(words[0])(bench::read_matrix<Scalar>(words[2]), {words.begin() + 3, words.end()});
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("run speed.py, which calls this program");
  const Arguments words(argv + 1, argv + argc);
  words[1] == "float32" ? run<float>(words) : run<double>(words);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
