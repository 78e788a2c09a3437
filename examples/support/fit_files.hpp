#pragma once

#include <filesystem>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/command_line.hpp"
#include "support/table.hpp"
#include "unnorm/save.hpp"

namespace example {

/// The options --save and --load of an example that scores rows.
class FitFiles {
 public:
  Argument save_option() { return {"--save", &save_, "a .npz file to save the fit to"}; }
  Argument load_option() { return {"--load", &load_, "a saved fit to apply, instead of fitting"}; }
  bool saves() const { return !save_.empty(); }
  bool loads() const { return !load_.empty(); }

  /// Reads a table. With --load, it has the columns of the saved fit, found by their names if both
  /// have names.
  Table read_table(const std::string& file, TableOptions options) const;

  /// The saved fit, or else what `fit_anew` returns. It is saved if that was asked, but never over
  /// the file `input`. The names of its columns go with it.
  template <class Function>
  auto get(const std::string& input, const std::vector<std::string>& names,
           const Function& fit_anew) const {
    if (std::error_code absent; std::filesystem::equivalent(save_, input, absent))
      throw std::runtime_error("--save would overwrite the input " + input);
    auto fit = loads() ? unnorm::load<decltype(fit_anew())>(load_) : fit_anew();
    if (loads()) std::cout << "Applying " << load_ << ". Its summary is that of its own rows.\n";
    if (saves()) {
      std::ostringstream archive;
      unnorm::save(fit, archive);
      write_with_names(archive.str(), loads() ? saved_names() : names);
    }
    return fit;
  }

 private:
  std::vector<std::string> saved_names() const;
  void write_with_names(const std::string& archive, const std::vector<std::string>& names) const;

  std::string save_;
  std::string load_;
};

}  // namespace example
