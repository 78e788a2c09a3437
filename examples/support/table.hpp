#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace example {

/// The most numbers that a table may hold.
inline constexpr std::size_t kMaxTableValues = 500'000'000;

/// Choices that are otherwise made from the file itself; docs/files.md has the rules.
struct TableOptions {
  std::string columns{};         ///< names, numbers and ranges, such as "Fz,3,5-8"
  std::string separator{};       ///< "comma", "semicolon", "tab", "space" or "bar"
  std::string decimal{};         ///< "point" or "comma"
  std::string header{};          ///< the line of the names, counted from 1, or "none"
  std::string skip{};            ///< how many lines at the top are not read
  std::string skip_end{};        ///< how many at the end; "0" reads totals as rows
  std::string array{};           ///< its name, in a .npz file of several
  std::set<std::string> data{};  ///< in lower case: columns that are data, whatever their look
};

/// A column that says which row is which: times, indices or labels.
struct TextColumn {
  std::string name{};
  std::vector<std::string> cells{};
};

/// The measurements in a file.
struct Table {
  Eigen::MatrixXd values{};            ///< one sample a row
  std::vector<std::string> names{};    ///< of the columns of `values`; "column 3" without a header
  std::vector<TextColumn> left_out{};  ///< to pass on to `csv`, so that results keep their labels
  std::vector<std::size_t> lines{};    ///< each row's line in the file
  std::vector<std::string> notes{};    ///< all that was skipped or left out, and why

  /// Adds column j of `values`, as text, to `left_out`.
  void keep_as_label(Eigen::Index j);
};

/// Reads a table from the contents of a text, .npy or .npz file. Throws with the line and column of
/// a bad cell.
Table parse_table(std::string text, const TableOptions& options = {});

/// Reads a table from a file and prints its notes to standard error.
Table read_table(const std::filesystem::path& path, const TableOptions& options = {});

}  // namespace example
