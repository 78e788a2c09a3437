// Corpora whose structure is known.
#pragma once

#include <sstream>
#include <string>

#include "unnorm/core/random.hpp"
#include "unnorm/words.hpp"

namespace unnorm::test {

inline Corpus corpus_of(const std::string& text) {
  std::istringstream stream(text);
  return read_corpus(stream);
}

/// Each run of `run` tokens draws from one topic, whose words are those equal modulo `topics`.
inline Corpus topical_corpus(Index words, Index topics, Index tokens, Index run, Index line) {
  Random random(1);
  Corpus corpus;
  for (Index i = 0, topic = 0; i < tokens; ++i) {
    if (i % run == 0) topic = random.below(topics);
    if (i % line == 0) corpus.end_sentence();
    corpus.add_token(std::to_string(topic + topics * random.below(words / topics)));
  }
  return corpus;
}

}  // namespace unnorm::test
