// Succeeds if the library computes as this processor can, although this file is built for any.
#include <unnorm/core/checks.hpp>

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test, as it should.
  // −1 + (1 + ε)(1 − ε) is −ε² with a fused multiply-add, and 0 without.
  unnorm::Block<double> x(unnorm::kBlockRows, 2);
  x.col(0).setConstant(-1);
  x.col(1).setConstant(1 + 0x1p-30);
  unnorm::Block<double> out;
  unnorm::multiply(x, Eigen::RowVector2d(1, 1 - 0x1p-30), out);
  const bool can_fuse = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (out(0, 0) != (can_fuse ? -0x1p-60 : 0)) return 1;

  // The library's matrices are freed here, and its errors are caught here.
  const unnorm::detail::Check check("test");
  if (unnorm::detail::as_vector(check, "x", x.col(0)).sum() != -unnorm::kBlockRows) return 2;
  try {
    check.fail(unnorm::Cause::other, "as asked");
  } catch (const unnorm::FitError&) {
    return 0;
  }
}
