// How far an estimated unmixing matrix is from the truth, whatever the order and signs of its rows.
#pragma once

#include "unnorm/core/types.hpp"

namespace unnorm {

/// The Amari index of P = unmixing · mixing: 0 if each estimate holds one source alone, and at most
/// 1. Sources and estimates should have unit variance.
UNNORM_LAZY double amari_index(const Eigen::MatrixXd& unmixing, const Eigen::MatrixXd& mixing);

/// The rows of `estimate`, reordered and negated to match those of `truth`, nearest pairs first.
UNNORM_LAZY Eigen::MatrixXd matched_rows(const Eigen::MatrixXd& estimate,
                                         const Eigen::MatrixXd& truth);

}  // namespace unnorm

#ifndef UNNORM_COMPILED
#include "unnorm/ica/error_measures_impl.hpp"
#endif
