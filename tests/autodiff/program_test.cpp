#include <cmath>
#include <memory>

#include "support/catch.hpp"
#include "unnorm/autodiff.hpp"
#include "unnorm/autodiff/compiler.hpp"
#include "unnorm/autodiff/evaluator.hpp"
#include "unnorm/autodiff/formulas.hpp"

namespace autodiff_program_test {

using namespace unnorm;
using namespace unnorm::detail;

/// Those of the compiled library may be for another instruction set than this file's evaluator.
template <Op Code, class Formula = std::tuple_element_t<static_cast<int>(Code), formula::All>>
constexpr Rule kRule{Code, kernels_of<Formula, float>(), kernels_of<Formula, double>()};

Program recorded_program() {
  const FormulaArguments in(1, 1);
  const Var result = exp(in.theta[0]) * sin(in.x[0]);
  return Compiler::compile(*in.tape, Recorder::node(*in.tape, result));
}

TEST_CASE("A program runs from its opcodes alone, after its tape is gone") {
  const auto program = std::make_shared<const Program>(recorded_program());
  Rules rules;
  for (const Rule* rule : {&kRule<Op::exp>, &kRule<Op::sin>, &kRule<Op::multiply>})
    rules.add(*rule);
  const Block<double> x = Block<double>::Constant(kBlockRows, 1, 0.7);
  Column<double> out;
  Evaluator<double>().forward(program, rules, Eigen::VectorXd::Constant(1, 0.3), x, out);
  CHECK(std::abs(out[0] - std::exp(0.3) * std::sin(0.7)) < 1e-14);
}

}  // namespace autodiff_program_test
