// A hint to the operating system about large arrays, which changes nothing but their speed.
#pragma once

#include <cstddef>
#include <memory>

#include "unnorm/core/types.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace unnorm::detail {

/// Resizes an Eigen array, and asks that it be backed by pages of 2 MB. The first touch of small
/// pages takes as long as several passes over them.
template <class Array>
void allocate_in_large_pages(Array& array, Index rows, Index columns = 1) {
  array.resize(rows, columns);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kPage = std::size_t{1} << 21;
  void* start = array.data();
  std::size_t bytes = static_cast<std::size_t>(array.size()) * sizeof(*array.data());
  if (std::align(kPage, kPage, start, bytes)) madvise(start, bytes - bytes % kPage, MADV_HUGEPAGE);
#endif
}

}  // namespace unnorm::detail
