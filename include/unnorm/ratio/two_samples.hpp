// The two samples, and the waymarks between them (Rhodes, Xu and Gutmann, 2020).
#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "unnorm/linalg/centering.hpp"
#include "unnorm/ratio/shuffled_sample.hpp"

namespace unnorm::detail {

/// A distribution between P and Q, by the share of each. They sum to 1, but both are kept, because
/// either may be far below the rounding error of the other.
struct Waymark {
  double p = 1;
  double q = 0;
};

/// A waymark between two others: halfway in log-odds, or a fixed step from the one that is no end.
inline Waymark between(Waymark a, Waymark b) {
  constexpr double kStep = 16;  // in the odds; it changes a deviation fourfold
  double odds = 1;
  if (a.q > 0 && b.p > 0) {
    odds = std::sqrt(a.q / a.p) * std::sqrt(b.q / b.p);
  } else if (a.q > 0) {
    odds = a.q / a.p * kStep;
  } else if (b.p > 0) {
    odds = b.q / b.p / kStep;
  }
  return {1 / (1 + odds), odds / (1 + odds)};
}

/// How a column of a waymark is made from x of P and y of Q.
enum class Mixing {
  rotate,  ///< √p x + √q y about the means, which keeps a variance that both have.
  blend,   ///< A point between x and y, which stays in a convex support.
  choose,  ///< x or y, which keeps the values of a discrete column.
  keep,    ///< x, for a column whose values both samples share.
};

/// The mean of a column of a waymark, and its deviation from that, as multiples of those of P and
/// Q.
struct MixingWeights {
  Waymark mean;
  Waymark deviation;

  UNNORM_LAZY MixingWeights(Mixing mixing, Waymark at) : mean(at), deviation(at) {
    const double p = std::sqrt(at.p);
    const double q = std::sqrt(at.q);
    if (mixing == Mixing::rotate) deviation = {p, q};
    if (mixing == Mixing::blend) mean = deviation = {p / (p + q), q / (p + q)};
    if (mixing == Mixing::keep) mean = deviation = {1, 0};
  }
};

/// The rows that show the shape of a column: its shares are then known to 0.01.
inline constexpr Index kProfileRows = 2000;

/// How a column's values recur, from the finest to the coarsest.
enum class Ties {
  none,    ///< No value fills a twentieth of the rows.
  fine,    ///< Seven or more recur, none in a third of the rows, as counts and rounded values do.
  coarse,  ///< A few values, or one common value among continuous ones.
};

/// The ties of a column whose rows are in random order.
UNNORM_LAZY Ties ties_of(const Eigen::MatrixXd& x, Index column) {
  const Codes codes(x.col(column).head(std::min(x.rows(), kProfileRows)), {0});
  const auto most = static_cast<double>(codes.commonest().size());
  if (most <= std::max(2.0, codes.rows() / 20)) return Ties::none;
  const bool fine = codes.size() >= 7 && codes.singleton_share() < 0.1 && 3 * most < codes.rows();
  return fine ? Ties::fine : Ties::coarse;
}

/// Copies of P and Q, each with its rows in random order.
struct TwoSamples {
  Eigen::MatrixXd p;
  Eigen::MatrixXd q;
  double epsilon;  ///< The machine epsilon of the type that they came in.
  std::vector<Mixing> mixing;
  std::vector<bool> discrete;  ///< Whether a column has ties in both samples.
  bool has_ties = false;       ///< Whether any column has them in either.
  Eigen::VectorXd p_mean;
  Eigen::VectorXd q_mean;
  double p_repeats = 1;           ///< The rows of p for each independent one.
  double q_repeats = 1;           ///< The same for q.
  std::string_view p_name = "P";  ///< For error messages.
  std::string_view q_name = "Q";

  UNNORM_LAZY TwoSamples(Eigen::MatrixXd from_p, Eigen::MatrixXd from_q, double rounding,
                         int threads)
      : p(std::move(from_p)), q(std::move(from_q)), epsilon(rounding) {
    if (p.cols() == 0) return;
    p_mean = centering(p, threads).shift;
    q_mean = centering(q, threads).shift;
    for (Index j = 0; j < p.cols(); ++j) {
      const Ties of_p = ties_of(p, j);
      const Ties of_q = ties_of(q, j);
      has_ties = has_ties || std::max(of_p, of_q) != Ties::none;
      discrete.push_back(of_p != Ties::none && of_q != Ties::none);
      const bool coarse = discrete.back() && std::max(of_p, of_q) == Ties::coarse;
      mixing.push_back(coarse ? Mixing::choose : Mixing::rotate);
    }
  }

  UNNORM_LAZY TwoSamples(ShuffledSample from_p, ShuffledSample from_q, int threads)
      : TwoSamples(std::move(from_p.x), std::move(from_q.x),
                   std::max(from_p.epsilon, from_q.epsilon), threads) {
    p_repeats = from_p.repeats;
    q_repeats = from_q.repeats;
  }

  /// The independent rows of the smaller sample, which limit what can be learnt.
  Index fewer_rows() const {
    return std::lround(std::min(p.rows() / p_repeats, q.rows() / q_repeats));
  }

  /// A sample of a waymark. Each fold of it is made from that fold of P and of Q.
  UNNORM_LAZY Eigen::MatrixXd draw(Waymark at, std::uint64_t seed) const {
    constexpr Index kMostRepeats = 8;  // of a row of the smaller sample; more add cost only
    if (at.q == 0) return p;
    if (at.p == 0) return q;
    const Index rows = std::min(std::max(p.rows(), q.rows()), kMostRepeats * fewer_rows());
    Eigen::MatrixXd points(rows, p.cols());
    for (Index j = 0; j < p.cols(); ++j) {
      const MixingWeights weights(mixing[j], at);
      const double mean = weights.mean.p * p_mean[j] + weights.mean.q * q_mean[j];
      Random random(seed, "waymark", j);
      for (Index i = 0; i < rows; ++i) {
        const double x = p(i * p.rows() / rows, j);
        const double y = q(i * q.rows() / rows, j);
        if (mixing[j] == Mixing::choose) {
          points(i, j) = random.uniform() < at.q ? y : x;
        } else if (mixing[j] == Mixing::keep) {
          points(i, j) = x;
        } else {
          points(i, j) = mean + (weights.deviation.p * (x - p_mean[j]) +
                                 weights.deviation.q * (y - q_mean[j]));
        }
      }
    }
    return points;
  }
};

}  // namespace unnorm::detail
