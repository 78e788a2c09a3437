#include "unnorm/anomaly/fit_impl.hpp"

namespace unnorm {

template AnomalyDetector::AnomalyDetector(const DataView&, const AnomalyOptions&);
template Eigen::VectorXd AnomalyDetector::score(const DataView&) const;
template Eigen::VectorXd AnomalyDetector::noise_score(const DataView&) const;
template double AnomalyDetector::threshold(double) const;

}  // namespace unnorm
