// The compiler settings that change the layout or the allocation of what the library passes around.
// A file that uses unnorm::compiled with other settings than the library's fails to link.
#pragma once

#include "unnorm/core/toolchain.hpp"

// g++ 12 warns of uninitialised values inside its own AVX-512 intrinsics (GCC bug 105593).
// The warning can be silenced only where they are first included, which must be before Eigen.
#if defined(__AVX512F__) && defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <Eigen/Core>

namespace unnorm::simd {

/// The width of the widest register that the compiler may use, and how many of them there are.
#if defined(__AVX512F__)
inline constexpr int kBytes = 64, kRegisters = 32;
#elif defined(__AVX__)
inline constexpr int kBytes = 32, kRegisters = 16;
#elif defined(__aarch64__)
inline constexpr int kBytes = 16, kRegisters = 32;
#else
inline constexpr int kBytes = 16, kRegisters = 16;
#endif

}  // namespace unnorm::simd

#ifdef UNNORM_COMPILED
namespace unnorm::flags {

// These only spell out the settings in the linker's message.
template <int>
struct SimdBytes;
template <int...>
struct EigenAlignment;
template <int...>
struct EigenVersion;
#ifdef _OPENMP
using Threads = struct WithOpenMP;
#else
using Threads = struct WithoutOpenMP;
#endif
#ifdef _GLIBCXX_DEBUG
using Containers = struct DebugContainers;
#else
using Containers = struct PlainContainers;
#endif

/// The settings of this file. g++'s address sanitizer changes how Eigen aligns its allocations.
using OfThisFile = void(SimdBytes<simd::kBytes>,
                        EigenAlignment<EIGEN_MAX_ALIGN_BYTES, EIGEN_MAX_STATIC_ALIGN_BYTES,
                                       EIGEN_DEFAULT_ALIGN_BYTES, EIGEN_MALLOC_ALREADY_ALIGNED>,
                        EigenVersion<EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION>,
                        Threads, Containers);

/// src/core.cpp defines this for its own settings alone. It is hidden, so that a shared library
/// too fails when it is linked, and not when it is loaded.
template <class Settings>
[[gnu::visibility("hidden")]] bool link_unnorm_compiled_built_with_the_same_flags() noexcept;

[[maybe_unused]] static const bool kChecked =
    link_unnorm_compiled_built_with_the_same_flags<OfThisFile>();

}  // namespace unnorm::flags
#endif
