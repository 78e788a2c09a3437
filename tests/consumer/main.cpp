// Uses only what src/core.cpp defines, so that each route compiles no more than that source.
#include <unnorm/core/support.hpp>

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test, as it should.
#ifndef UNNORM_COMPILED
  static_assert(sizeof(Eigen::LLT<Eigen::Matrix2d>) + sizeof(Eigen::PartialPivLU<Eigen::Matrix2d>) +
                        sizeof(Eigen::JacobiRotation<double>) !=
                    0,
                "header-only programs get these modules of Eigen");
#endif
  const unnorm::Box box(Eigen::Vector2d(0, 0), Eigen::Vector2d(1, 1));
  return unnorm::describe(box) == "[0, 1]^2" ? 0 : 1;
}
