// The functions that the code of combine.cmake calls.
#include <cstdint>
#include <cstdlib>
#include <cstring>

constexpr std::size_t kLine = 64;

extern "C" {

/// The variant of a function that suits this processor. The loader calls this once for each
/// function that a program uses, before any constructor has run.
[[gnu::visibility("hidden")]] void* unnorm_choose_variant(void* baseline, void* avx2,
                                                          void* avx512) {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) {
    return baseline;
  }
  const bool widest = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512vnni");
  return widest ? avx512 : avx2;
}

/// Stands in for realloc in the AVX variants. Eigen's results depend on where an array begins
/// within a cache line. Unlike Eigen's own aligned memory, this goes back by `free`.
[[gnu::visibility("hidden")]] void* unnorm_aligned_realloc(void* old, std::size_t bytes) {
  void* memory = std::realloc(old, bytes);
  if (reinterpret_cast<std::uintptr_t>(memory) % kLine == 0) return memory;
  void* aligned = std::aligned_alloc(kLine, bytes);
  if (aligned == nullptr) return memory;
  if (old != nullptr) std::memcpy(aligned, memory, bytes);
  std::free(memory);
  return aligned;
}

/// Stands in for malloc, which is tried first since it is much the faster. If all blocks fill whole
/// lines, with the 8 bytes that glibc adds to each, it mostly hands back an aligned one.
[[gnu::visibility("hidden")]] void* unnorm_aligned_malloc(std::size_t bytes) {
  constexpr std::size_t kMapped = 128 * 1024;  // from here on, glibc may map a block afresh
  if (bytes >= kMapped) return std::aligned_alloc(kLine, bytes);
  return unnorm_aligned_realloc(nullptr, (bytes + 8 + kLine - 1) / kLine * kLine - 8);
}
}
