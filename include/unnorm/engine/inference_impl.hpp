// Confidence intervals, and the table of estimates.
#pragma once

#include <algorithm>
#include <iomanip>
#include <ostream>

#include "unnorm/core/checks.hpp"
#include "unnorm/engine/inference.hpp"
#include "unnorm/stats/normal_quantile.hpp"

namespace unnorm {

UNNORM_INLINE Eigen::MatrixXd Inference::intervals(double level) const {
  detail::Check("Inference::intervals")
      .that(level > 0 && level < 1, "level", level, "strictly between 0 and 1");
  const double normal = -detail::normal_quantile((1 - level) / 2);
  Eigen::MatrixXd ends(estimates.size(), 2);
  for (Index i = 0; i < estimates.size(); ++i) {
    const double z = degrees_of_freedom.size() > 0
                         ? detail::student_range(level, degrees_of_freedom[i])
                         : normal;
    ends(i, 0) = estimates[i] - z * standard_errors[i];
    ends(i, 1) = estimates[i] + z * standard_errors[i];
  }
  return ends;
}

UNNORM_INLINE std::ostream& operator<<(std::ostream& stream, const Inference& inference) {
  const Eigen::MatrixXd ends = inference.intervals();
  const auto cell = std::setw(14);
  const auto name_of = [&](Index i) {
    return i < std::ssize(inference.names) ? inference.names[i] : detail::text("θ[", i, "]");
  };
  // In UTF-8 a letter such as θ takes several bytes, of which all but the first begin with 10.
  const auto width_of = [](const std::string& name) {
    return std::ranges::count_if(name, [](unsigned char byte) { return byte >> 6 != 2; });
  };
  Index width = 6;
  for (Index i = 0; i < ends.rows(); ++i) width = std::max(width, width_of(name_of(i)));
  stream << std::string(width, ' ') << cell << "estimate" << cell << "std. error"
         << "  95% interval\n";
  for (Index i = 0; i < ends.rows(); ++i) {
    const auto among = [&](const std::vector<Index>& list) {
      return std::find(list.begin(), list.end(), i) != list.end();
    };
    stream << name_of(i) << std::string(width - width_of(name_of(i)), ' ') << cell
           << inference.estimates[i];
    if (among(inference.unidentified) || among(inference.held)) {
      stream << cell << (among(inference.held) ? "held" : "unidentified") << '\n';
      continue;
    }
    stream << cell << inference.standard_errors[i] << "  [" << ends(i, 0) << ", " << ends(i, 1)
           << "]\n";
  }
  if (detail::is_nan(inference.ncic) || !inference.has_constant) return stream;
  return stream << "NCIC " << inference.ncic << ", effective noise size "
                << inference.effective_noise_size << '\n';
}

}  // namespace unnorm
