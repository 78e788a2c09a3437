#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "support/table.hpp"

namespace example {

/// Something a program takes on its command line. What `target` holds beforehand is the default.
/// A name like "--seed" is an option, a switch if its target is a bool. A name like "FILE" takes a
/// plain argument, or all of them if its target is a vector. Integers may not be negative.
struct Argument {
  std::string name;
  std::variant<bool*, int*, std::ptrdiff_t*, std::uint64_t*, double*, std::string*,
               std::vector<std::string>*>
      target;
  std::string help;
};

/// Fills in the arguments' targets, and with `table` also the options for reading a table.
/// Call it inside `run`, which ends the program after --help or a mistake.
void parse_arguments(int argc, const char* const* argv, const std::string& description,
                     std::vector<Argument> arguments, TableOptions* table = nullptr);

/// Runs a program's body and returns its exit status: 0, or after printing the cause, 2 for a wrong
/// command line and 1 for any other exception.
int run(const std::function<void()>& body) noexcept;

}  // namespace example
