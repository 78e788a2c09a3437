// A density of any shape: a neural energy on a base, fitted by NCE in mini-batches.
#pragma once

#include "unnorm/engine/row_source.hpp"
#include "unnorm/neural/density.hpp"

namespace unnorm {

/// Learns a normalised density of continuous variables, of any shape, from a matrix or a callback.
/// The network computes in Scalar, whatever the type of the data.
template <Real Scalar = float>
NeuralDensity<Scalar> fit_neural_density(const RowSource& X, const NeuralOptions& options = {});

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/neural/fit_impl.hpp"
#endif
