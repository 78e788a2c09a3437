#!/bin/sh
# Usage: consume.sh ROUTE SOURCE_FOLDER EIGEN_INCLUDE_FOLDER [CMAKE_ARGUMENT...]
# Builds and runs this folder's project outside the checkout, with the compiler $CXX.
set -eu
route=$1 source=$2 eigen=$3
shift 3
cmake=${CMAKE:-cmake}
unset CMAKE_BUILD_TYPE GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
cp "$source/tests/consumer/CMakeLists.txt" "$source"/tests/consumer/*.cpp .
mkdir unnorm
for part in CMakeLists.txt LICENSE benchmarks cmake examples include src tests; do
  cp -R "$source/$part" unnorm
done
# The tests build the whole library. One source is enough to try a route.
find unnorm/src -name '*.cpp' ! -name core.cpp -exec rm {} +

fail() {
  echo "$1" >&2
  exit 1
}

mismatches=
case $route in
  include_path)
    "$CXX" -std=c++20 -I unnorm/include -I "$eigen" main.cpp -o consumer
    ./consumer
    exit
    ;;
  Release)
    [ "$(uname -sm)" = "Linux x86_64" ] || { echo "Skipped: needs Linux on x86-64" && exit 4; }
    "$cmake" -S . -B build -DROUTE=Release -DCMAKE_BUILD_TYPE=Release "$@"
    "$cmake" --build build
    build/dispatch
    if command -v clang++ >/dev/null; then
      CXX=clang++ "$cmake" -S . -B clang -DROUTE=Release -DCMAKE_BUILD_TYPE=Release "$@"
      "$cmake" --build clang
      clang/dispatch
    fi
    command -v qemu-x86_64 >/dev/null || { echo "Skipped older processors: needs QEMU" && exit 4; }
    qemu-x86_64 -cpu Nehalem build/dispatch
    qemu-x86_64 -cpu Haswell build/dispatch
    exit
    ;;
  add_subdirectory)
    mismatches="-DEIGEN_MAX_ALIGN_BYTES=64 -D_GLIBCXX_DEBUG"
    [ "$(uname -m)" != x86_64 ] || mismatches="$mismatches -mavx"
    if echo '#include <omp.h>' | "$CXX" -fopenmp -E -x c++ - >/dev/null 2>&1; then
      mismatches="$mismatches -fopenmp"
    fi
    set -- "$@" -DUNNORM_OPENMP=OFF "-DMISMATCHES=$(echo "$mismatches" | tr ' ' ';')"
    ;;
  FetchContent)
    command -v git >/dev/null || { echo "Skipped: needs git" && exit 4; }
    export GIT_CONFIG_GLOBAL=/dev/null
    git -C unnorm init -q -b main
    git -C unnorm add .
    git -C unnorm -c user.name=test -c user.email=test@example.invalid commit -q -m Copy
    ;;
  find_package)
    "$cmake" -S unnorm -B unnorm/build -DUNNORM_BUILD_TESTS=OFF -DUNNORM_BUILD_EXAMPLES=OFF "$@"
    "$cmake" --install unnorm/build --prefix installed >/dev/null
    diff -r unnorm/include installed/include
    diff -r unnorm/src installed/share/unnorm/src
    # The package must need neither its sources nor the place it was installed to.
    rm -rf unnorm
    mv installed moved
    set -- "$@" "-DCMAKE_PREFIX_PATH=$project/moved"
    ;;
esac
"$cmake" -S . -B build --no-warn-unused-cli "-DROUTE=$route" "$@"
"$cmake" --build build
build/header_only
[ -z "$(find build -name 'core.cpp.o')" ] || fail "The library was built, though nothing links it."
"$cmake" --build build --target compiled shared
build/compiled

for flag in $mismatches; do
  target=$(echo "mismatch$flag" | tr '=-' __)
  said=$("$cmake" --build build --target "$target" 2>&1) && fail "It linked in spite of $flag."
  case $said in
    *link_unnorm_compiled_built_with_the_same_flags*) echo "$said" ;;
    *) fail "$said" ;;
  esac
done
