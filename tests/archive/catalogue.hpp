// A small fit of every kind that can be saved, with every kind of model and noise.
#pragma once

#include <functional>
#include <sstream>

#include "support/samples.hpp"
#include "unnorm/unnorm.hpp"

namespace unnorm::test {

/// Numbers of any shapes and types, one after another.
struct Results {
  std::vector<double> values{};

  template <class... Parts>
  explicit Results(const Parts&... parts) {
    [[maybe_unused]] const auto add = [&]<class Part>(const Part& part) {
      if constexpr (std::is_arithmetic_v<Part>) {
        values.push_back(static_cast<double>(part));
      } else {
        for (Index k = 0; k < part.size(); ++k)
          values.push_back(static_cast<double>(part.data()[k]));
      }
    };
    (add(parts), ...);
  }
};

template <class Fit>
std::string saved(const Fit& fit) {
  std::ostringstream stream;
  save(fit, stream);
  return stream.str();
}

template <class Fit, class... Parts>
Fit loaded(const std::string& bytes, const Parts&... by_hand) {
  return load<Fit>(std::istringstream(bytes), by_hand...);
}

/// A fit, and all that its functions give.
struct Outcome {
  std::string bytes;
  Results results;
  Results drawn;  ///< Of those that draw random numbers, which may change between versions.
};

struct Specimen {
  std::string name;
  Eigen::MatrixXd data;
  std::function<Outcome()> fit;
  std::function<Outcome(const std::string& bytes)> reload;
  /// The results of a stored fit on these rows.
  std::function<Results(const std::string& bytes, const Eigen::MatrixXd& rows)> apply;
};

const std::vector<Specimen>& catalogue();

}  // namespace unnorm::test
