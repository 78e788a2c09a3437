#pragma once

#include <span>

#include "support/table/layout.hpp"

namespace example::detail {

/// Whether the first of these rows of numbers is plainly a header: "id,400,410", "5Hz,9Hz", pandas'
/// "0,1,2", or rising whole numbers above many rows of fractions.
bool is_numeric_header(std::span<const Record> rows);

/// Whether the first of these rows could be a header of years, wavelengths or codes: it is ordered
/// as the other rows are not, or lies far from all of them.
bool could_be_header(std::span<const Record> rows, const std::vector<Kind>& kinds);

}  // namespace example::detail
