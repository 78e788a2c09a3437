// The parameters of a language model, and how it reads a corpus.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "unnorm/engine/sparse_updates.hpp"
#include "unnorm/words/corpus.hpp"

namespace unnorm::detail {

/// ln φ(w | context) = h(context) · meaning(w) + bias(w). All parameters are rows of one table.
struct LanguageWeights {
  /// The first two words. The end of a sentence also pads a context beyond either of its ends.
  enum : int { kEnd, kUnknown };

  Index before = 0;
  Index after = 0;
  Index dimension = 0;
  std::vector<std::string> words;
  WordIndex index;
  RowTable table;
  Eigen::VectorXf biases;

  Index size() const { return std::ssize(words); }
  Index sides() const { return after > 0 ? 2 : 1; }
  /// The tokens of a context: those before, the nearest first, and then those after.
  Index reach() const { return before + after; }
  bool fills_gaps() const { return after > 0; }

  /// The rows of the table. Word w has its meaning in row w.
  Index content_row(Index word, Index side) const { return (1 + 2 * side) * size() + word; }
  Index gate_row(Index word, Index side) const { return (2 + 2 * side) * size() + word; }
  /// That of each place of a context, and then that of the product of the sides.
  Index place_row(Index place) const { return (1 + 2 * sides()) * size() + place; }
  Index table_rows() const { return place_row(reach() + 1); }

  int id_of(std::string_view word) const {
    const int id = index.find(word);
    return id == WordIndex::kAbsent ? int{kUnknown} : id;
  }
};

/// A place in a corpus whose word is to be predicted: a token, or the end of the sentence after it.
struct Place {
  Index position;
  bool is_end;
};

/// A corpus in the words of a model. Both must outlive it.
class CodedCorpus {
 public:
  CodedCorpus(const Corpus& corpus, const LanguageWeights& weights)
      : corpus_(corpus), weights_(weights) {
    ids_.reserve(corpus.words().size());
    for (const std::string& word : corpus.words()) {
      // Within a sentence, the name of its end is no word that the model could predict.
      ids_.push_back(std::max<int>(weights.id_of(word), LanguageWeights::kUnknown));
    }
  }

  /// Appends the places of the tokens in [first, last).
  void add_places(Index first, Index last, std::vector<Place>& places) const {
    for (Index i = first; i < std::min(last, corpus_.size()); ++i) {
      places.push_back({i, false});
      if (!weights_.fills_gaps() && is_edge(i + 1)) places.push_back({i, true});
    }
  }

  /// Writes the context of a place, and returns its word.
  int read(Place place, int* context) const {
    Index left = place.position + static_cast<Index>(place.is_end);
    bool beyond = !place.is_end && is_edge(left);
    for (Index p = 0; p < weights_.before; ++p) {
      *context++ = beyond ? int{LanguageWeights::kEnd} : at(--left);
      beyond = beyond || is_edge(left);
    }
    Index right = place.position;
    for (Index p = 0; p < weights_.after; ++p) {
      *context++ = is_edge(right + 1) ? int{LanguageWeights::kEnd} : at(++right);
    }
    return place.is_end ? int{LanguageWeights::kEnd} : at(place.position);
  }

 private:
  int at(Index position) const { return ids_[corpus_.id(position)]; }
  bool is_edge(Index position) const {
    return position == corpus_.size() || corpus_.begins_sentence(position);
  }

  const Corpus& corpus_;
  const LanguageWeights& weights_;
  std::vector<int> ids_;
};

}  // namespace unnorm::detail
