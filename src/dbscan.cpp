#include "unnorm/cluster/fit_dbscan_impl.hpp"

namespace unnorm {

template DbscanFit fit_dbscan(const DataView&, double, Index, const DbscanOptions&);

}  // namespace unnorm
