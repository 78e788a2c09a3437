#pragma once

#include "support/table/rows.hpp"

namespace example::detail {

/// Whether a record is a closing remark, or is labelled as a total, a mean or another statistic.
bool could_be_footer(const Record& record, const Layout& layout);

/// Whether `last`, records that could be footers and end the table, are footers rather than rows.
/// Throws if they could be either.
bool are_footers(const std::vector<Record>& last, const Rows& rows, const Layout& layout,
                 const Plan& plan);

/// Throws if a row that was read could be a summary of others, whatever its label's language.
void refuse_summaries(const Rows& rows, const Plan& plan);

}  // namespace example::detail
