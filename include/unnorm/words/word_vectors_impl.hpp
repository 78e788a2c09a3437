// The queries of word vectors.
#pragma once

#include <cmath>
#include <ostream>
#include <utility>

#include "unnorm/words/best_scores.hpp"
#include "unnorm/words/word_vectors.hpp"

namespace unnorm {
namespace detail {

/// A vector at length 1, or 0 if it is 0.
UNNORM_LAZY Eigen::VectorXf direction_of(const Eigen::VectorXd& vector) {
  return vector.stableNormalized().cast<float>();
}

/// The words nearest to a direction, other than those in these rows.
UNNORM_LAZY std::vector<SimilarWord> similar_words(const Check& check, const WordVectors& all,
                                                   const Eigen::VectorXf& direction,
                                                   std::initializer_list<Index> others,
                                                   Index count) {
  Eigen::VectorXf cosines(all.vectors.rows());
  constexpr Index kPart = 2048;
  parallel_for((cosines.size() + kPart - 1) / kPart, 0, [&](Index part, int) {
    for (Index i = part * kPart; i < std::min((part + 1) * kPart, cosines.size()); ++i) {
      const float* row = all.vectors.row(i).data();
      simd::Packet<float> squares = {};
      simd::Packet<float> products = {};
      Index j = 0;
      for (; j + simd::kLanes<float> <= direction.size(); j += simd::kLanes<float>) {
        const auto values = simd::load(row + j);
        squares += values * values;
        products += values * simd::load(&direction[j]);
      }
      float square = simd::sum(squares);
      float product = simd::sum(products);
      for (; j < direction.size(); ++j) {
        square += row[j] * row[j];
        product += row[j] * direction[j];
      }
      cosines[i] = square > 1e-30F && is_finite(square)
                       ? product / std::sqrt(square)
                       : direction_of(all.vectors.row(i).cast<double>()).dot(direction);
    }
  });
  for (const Index row : others) cosines[row] = -kInfinity<float>;
  std::vector<SimilarWord> found;
  for (const Index i : best_scores(check, cosines, count)) {
    found.push_back({all.words[i], std::clamp(cosines[i], -1.F, 1.F)});
  }
  return found;
}

}  // namespace detail

UNNORM_INLINE std::ostream& operator<<(std::ostream& stream, const WordVectorSummary& summary) {
  return stream << "status  "
                << (summary.status == Status::cancelled ? "cancelled" : "all epochs run")
                << "\npairs   " << summary.pairs << "\nloss    " << summary.loss << '\n';
}

UNNORM_INLINE WordVectors::WordVectors(std::vector<std::string> all_words,
                                       RowMajorMatrix<float> rows)
    : words(std::move(all_words)), vectors(std::move(rows)), index_(words) {
  const detail::Check check("WordVectors");
  check.size("words", std::ssize(words), vectors.rows());
  check.that(words.empty() || vectors.cols() > 0, "the number of columns of vectors",
             vectors.cols(), "at least 1");
  check.finite("vectors", vectors);
}

UNNORM_INLINE bool WordVectors::contains(std::string_view word) const {
  return index_.find(word) != detail::WordIndex::kAbsent;
}

UNNORM_INLINE Index WordVectors::index(std::string_view word) const {
  const detail::Check check("WordVectors");
  const Index row = index_.find(word);
  if (row < 0) check.refuse("there is no vector for \"", word, "\"; ask `contains` first");
  if (std::ssize(words) != vectors.rows() || row >= vectors.rows() || words[row] != word) {
    check.refuse("`words` has changed; make new WordVectors from the words and vectors");
  }
  return row;
}

template <class>
Eigen::VectorXf WordVectors::vector(std::string_view word) const {
  return vectors.row(index(word));
}

template <class>
double WordVectors::similarity(std::string_view a, std::string_view b) const {
  const auto unit = [&](std::string_view word) -> Eigen::VectorXd {
    return vector(word).template cast<double>().normalized();
  };
  return std::clamp(unit(a).dot(unit(b)), -1.0, 1.0);
}

template <class>
std::vector<SimilarWord> WordVectors::nearest(std::string_view word, Index count) const {
  return detail::similar_words(detail::Check("WordVectors::nearest"), *this,
                               detail::direction_of(vector(word).template cast<double>()),
                               {index(word)}, count);
}

template <class>
std::vector<SimilarWord> WordVectors::nearest(const DataView& target, Index count) const {
  const detail::Check check("WordVectors::nearest");
  const Eigen::VectorXd given = detail::as_vector(check, "target", target);
  check.size("target", given.size(), vectors.cols());
  check.finite("target", given);
  if (given.isZero(0)) check.refuse("target is all zeros, and so has no cosine");
  check.size("words", std::ssize(words), vectors.rows());
  return detail::similar_words(check, *this, detail::direction_of(given), {}, count);
}

template <class>
std::vector<SimilarWord> WordVectors::analogy(std::string_view word, std::string_view minus,
                                              std::string_view plus, Index count) const {
  const auto unit = [&](std::string_view one) -> Eigen::VectorXd {
    return vector(one).template cast<double>().normalized();
  };
  return detail::similar_words(detail::Check("WordVectors::analogy"), *this,
                               detail::direction_of(unit(word) - unit(minus) + unit(plus)),
                               {index(word), index(minus), index(plus)}, count);
}

}  // namespace unnorm
