#!/bin/sh
# Usage: include_order.sh LIBRARY_FOLDER
# Checks that the library's folders include each other one way only, and that what must stay in one
# file does.
set -eu
cd "$1"

# Pairs "A B" say that A lies below B. A folder not named here may go wherever it makes no loop.
layers() {
  for middle in optimize autodiff pca cluster; do
    echo "core $middle $middle model $middle noise"
  done
  echo "model nce noise nce nce ica"
}

includes() {
  grep -rE '^#include ["<]unnorm/' . | sed -E 's|^\./([^/:]*)[^#]*#include .unnorm/([^/">]*).*|\2 \1|'
}

fail() {
  echo "$1" >&2
  exit 1
}

# Some versions of tsort report a loop without failing, so its message is what counts.
loop=$({ layers && includes; } | tsort 2>&1 >/dev/null) || true
[ -z "$loop" ] || fail "Includes must point one way. $loop"

if grep -rnE '^#include "' . | grep -v '#include "unnorm/'; then
  fail 'Headers must be included as "unnorm/...".'
fi
if grep -rn 'Eigen::internal' .; then
  fail "Eigen::internal may change in any release."
fi
threaded=$(grep -rlE 'pragma omp|omp_[a-z_]+\(' .)
[ "$threaded" = ./core/parallel.hpp ] || fail "Only core/parallel.hpp may use OpenMP: $threaded"
