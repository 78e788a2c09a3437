#pragma once

#include <span>

#include "support/table/layout.hpp"

namespace example::detail {

/// The record among those `above` the `rows` that names most columns, if any does.
const Record* find_header(std::span<Record> above, std::span<const Record> rows,
                          const std::vector<Kind>& kinds, char separator);

/// The header that the user named, with an empty name in front if the rows have names of their own.
const Record& fit_given_header(Record& header, std::span<const Record> rows,
                               const std::vector<Kind>& kinds, char separator);

/// Throws that `record` can be read in two ways, and names the options that settle it.
[[noreturn]] void refuse_header(const Record& record, const std::string& doubt);

}  // namespace example::detail
