#!/bin/sh
# Usage: run.sh [NAME...], from the project's root; `make benchmark` calls it.
# Builds and runs the named benchmarks, or all. NAME.py drives NAME.cpp where both exist.
set -eu
peers=${XDG_CACHE_HOME:-$HOME/.cache}/unnorm/peers

install_peers() {
  [ ! -d "$peers/lib/python3.11/site-packages/umap" ] || return 0
  for conda in micromamba mamba conda; do
    command -v $conda >/dev/null || continue
    echo "Installing the peers from conda-forge into $peers"
    $conda create -y -q -p "$peers" --override-channels -c conda-forge python=3.11 numpy scipy \
      scikit-learn faiss-cpu python-picard jax "jaxlib=*=cpu*" matplotlib-base \
      gensim umap-learn opentsne
    return
  done
  echo "The peers come from conda-forge: please install micromamba, mamba or conda." >&2
  exit 1
}

names=${*:-$(cd benchmarks && ls | sed -n -E 's/\.(cpp|py)$//p' | sort -u)}
if [ $# = 0 ] && ! command -v mpirun >/dev/null; then
  echo "Skipping ranks, which needs MPI."
  names=$(echo "$names" | grep -vx ranks)
fi
targets=
for name in $names; do
  if [ ! -f "benchmarks/$name.cpp" ] && [ ! -f "benchmarks/$name.py" ]; then
    echo "There is no benchmarks/$name.cpp or benchmarks/$name.py." >&2
    exit 1
  fi
  [ ! -f "benchmarks/$name.py" ] || install_peers
  [ ! -f "benchmarks/$name.cpp" ] || targets="$targets benchmark_$name"
done
[ -z "$targets" ] || cmake --build --preset benchmark --parallel "${JOBS:-1}" --target $targets

for name in $names; do
  printf '\n## %s\n\n' "$name"
  if [ -f "benchmarks/$name.py" ]; then
    "$peers/bin/python" "benchmarks/$name.py"
  else
    "build/benchmark/benchmarks/$name"
  fi
done
