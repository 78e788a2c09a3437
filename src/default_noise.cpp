// The default noise, for unnorm::compiled.
#include "unnorm/default_noise/noise_like_impl.hpp"

namespace unnorm::detail {

template void check_has_volume(const Check&, const Eigen::MatrixXd&, double, const Support&);
template AnyNoise<double> noise_like(const Eigen::MatrixXd&, const Support&, int);

}  // namespace unnorm::detail
