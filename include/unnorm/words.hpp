// Word vectors, and models of the next word and of a missing one.
#pragma once

#include "unnorm/words/corpus.hpp"
#include "unnorm/words/language_model.hpp"
#include "unnorm/words/word_vectors.hpp"
