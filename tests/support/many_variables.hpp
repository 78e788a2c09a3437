// The models in many variables on which fits and draws are measured against exact answers.
#pragma once

#include <vector>

#include "closed_form_oracles.hpp"
#include "transfer_oracles.hpp"

namespace unnorm::test {

/// At full size. Tests that must be quick make smaller ones with the same functions.
inline std::vector<Oracle> many_variables() {
  return {ising_grid(10, 20, 0.44),
          angle_chain(),
          well_chain(),
          potts_chain(),
          dirichlet(),
          wishart(),
          mallows()};
}

}  // namespace unnorm::test
