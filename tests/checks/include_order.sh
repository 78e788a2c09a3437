#!/bin/sh
# Usage: include_order.sh LIBRARY_FOLDER
# Checks that the library's folders include each other downwards only, and that what must stay in
# one file does.
set -eu
cd "$1"

# The layers, lowest first. A folder may include those on earlier lines, and those before it on its
# own line. Models and noise lie below the engine, so none of them can include an estimator.
layers='core
linalg stats npy
optimize autodiff cluster neighbors nn
noise
model mixture
default_noise
engine
mcmc
nce contrast flow neural pca regression filters ica ratio anomaly words embedding
autoencoder nonlinear_ica
archive'

fail() {
  echo "$1" >&2
  exit 1
}

# What these files, or those in these folders, include: folders, and topics' headers such as nce.hpp.
included_by() {
  grep -rhE '^#include ["<]unnorm/' "$@" | sed -E 's|.*unnorm/([^/">]*).*|\1|' | sort -u
}

# The folders that a folder includes, directly or through topics' headers.
folders_used_by() {
  for name in $(included_by "$1"); do
    if [ -f "$name" ]; then folders_used_by "$name"; else echo "$name"; fi
  done
}

below=' '
for folder in $layers; do
  below="$below$folder "
  [ -d "$folder" ] || continue
  for used in $(folders_used_by "$folder"); do
    case $below in
      *" $used "*) ;;
      *) fail "$folder/ may not include $used/, which lies above it." ;;
    esac
  done
done
for folder in */; do
  case $below in
    *" ${folder%/} "*) ;;
    *) fail "$folder belongs to no layer: add it to $0." ;;
  esac
done

if grep -rnE '^#include "' . | grep -v '#include "unnorm/'; then
  fail 'Headers must be included as "unnorm/...".'
fi
if grep -rn 'Eigen::internal' .; then
  fail "Eigen::internal may change in any release."
fi
if grep -rlE 'mpi\.h|\bMPI_[A-Za-z]+\(' . | grep -v '^\./mpi\.hpp'; then
  fail "Only mpi.hpp may use MPI."
fi
if grep -rlE 'pragma omp|omp_[a-z_]+\(|_OPENMP' . | grep -vE '^\./core/(parallel|build_flags)'; then
  fail "Only core/parallel.hpp and its definitions may use OpenMP."
fi
