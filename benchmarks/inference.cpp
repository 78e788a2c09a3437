// How close default fits come to maximum likelihood, how often their intervals cover the truth, and
// what NCIC chooses. Usage: inference [SETS [STUDY]], where STUDY is a model's name, designs,
// edges or mixture.

#include <array>
#include <cstdio>
#include <exception>
#include <string>

#include "../tests/support/studies.hpp"
#include "support/markdown.hpp"

namespace {

namespace test = unnorm::test;
using bench::fixed;

void print_accuracy(const std::string& model, const std::string& noise,
                    const test::Accuracy& found) {
  bench::print_row({model, noise, fixed(100 * found.coverage.theta, 1),
                    fixed(100 * found.coverage.c, 1), fixed(found.error_ratio.theta),
                    fixed(found.error_ratio.c)});
}

void run(int sets, const std::string& only) {
  constexpr unnorm::Index kRows = 1000;
  const auto wanted = [&](const std::string& name) { return only.empty() || only == name; };
  bench::print_header({"model", "noise", "coverage of θ, %", "of c, %", "error of θ", "of c"});
  for (const test::Simulation& simulation : test::simulations()) {
    if (!wanted(simulation.name)) continue;
    print_accuracy(simulation.name, "default",
                   test::accuracy(simulation, sets, kRows, {.threads = 1}));
    if (simulation.name != "torus") continue;
    const unnorm::UniformNoise<double> uniform(Eigen::Vector2d::Zero(),
                                               Eigen::Vector2d::Constant(2 * std::numbers::pi));
    print_accuracy(
        simulation.name, "uniform, ν = 1",
        test::accuracy(simulation, sets, kRows, {.noise_ratio = 1, .threads = 1}, uniform));
  }
  if (wanted("designs")) {
    bench::print_header({"design", "rows", "coverage of θ, %"});
    for (const unnorm::Index rows : {500, 2000}) {
      const double weighted = test::weighted_coverage(5 * sets / 2, rows, 1);
      const double grouped = test::grouped_coverage(5 * sets / 2, rows, 100);
      bench::print_row({"sampling weights", std::to_string(rows), fixed(100 * weighted, 1)});
      bench::print_row({"groups of 100", std::to_string(rows), fixed(100 * grouped, 1)});
    }
  }
  if (wanted("edges")) {
    bench::print_header({"s", "edge (1, 2)", "(1, 3)", "(2, 3)"});
    for (const double s : {0.2, 0.3}) {
      const std::array<double, 3> rates = test::edge_rates(s, sets * 5 / 2);
      bench::print_row({fixed(s, 1), fixed(rates[0], 3), fixed(rates[1], 3), fixed(rates[2], 3)});
    }
  }
  if (wanted("mixture")) {
    std::array<int, 5> counts{};
    for (int set = 0; set < sets / 4; ++set) ++counts[test::chosen_components(set)];
    bench::print_header({"components", "times chosen"});
    for (int k = 1; k <= 4; ++k) bench::print_row({std::to_string(k), std::to_string(counts[k])});
  }
}

}  // namespace

int main(int argc, char** argv) try {
  run(argc > 1 ? std::stoi(argv[1]) : 400, argc > 2 ? argv[2] : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
