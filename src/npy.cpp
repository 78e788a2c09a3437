#include "unnorm/npy/array_impl.hpp"
#include "unnorm/npy/files_impl.hpp"
#include "unnorm/npy/matrices_impl.hpp"
#include "unnorm/npy/zip_impl.hpp"

namespace unnorm::detail {

template void Array::copy_to(const FileCheck&, float*, bool) const;
template void Array::copy_to(const FileCheck&, double*, bool) const;
template void Array::copy_to(const FileCheck&, int*, bool) const;
template void Array::copy_to(const FileCheck&, Index*, bool) const;
template void Array::copy_to(const FileCheck&, std::uint64_t*, bool) const;
template void Array::copy_to(const FileCheck&, char*, bool) const;
template void Array::copy_to(const FileCheck&, bool*, bool) const;

}  // namespace unnorm::detail
