// The library's side of words.py.
//   words vectors TEXT DIMENSION THREADS SEED OUTPUT          also writes OUTPUT.bin and OUTPUT.txt
//   words model TRAINING TEST AFTER NEGATIVES EPOCHS          0 negatives are the default
#include "unnorm/words.hpp"

#include <fstream>
#include <optional>

#include "support/exchange.hpp"
#include "support/timing.hpp"

namespace {

using Arguments = std::vector<std::string>;

unnorm::Corpus read_text(const std::string& path) {
  std::ifstream file(path);
  return unnorm::read_corpus(file);
}

void vectors(const Arguments& words) {
  unnorm::Corpus corpus;
  unnorm::WordVectors found;
  const unnorm::WordVectorOptions options{.dimension = std::stol(words.at(2)),
                                          .seed = std::stoul(words.at(4)),
                                          .threads = std::stoi(words.at(3))};
  bench::report("reading", bench::seconds([&] { corpus = read_text(words[1]); }));
  bench::report("seconds", bench::seconds([&] { found = fit_word_vectors(corpus, options); }));
  bench::report("tokens", static_cast<double>(corpus.size()));
  bench::report("query", bench::best_seconds([&] { bench::keep(found.nearest(found.words[1])); }));
  std::ofstream binary(words.at(5) + ".bin", std::ios::binary);
  write_word2vec(binary, found, unnorm::Word2VecFormat::binary);
  std::ofstream text(words[5] + ".txt");
  write_word2vec(text, found, unnorm::Word2VecFormat::text);
}

void model(const Arguments& words) {
  const unnorm::Corpus corpus = read_text(words.at(1));
  unnorm::LanguageModelOptions options{.after = std::stol(words.at(3)),
                                       .max_epochs = std::stoi(words.at(5))};
  if (words[4] != "0") options.negatives = std::stol(words[4]);
  std::optional<unnorm::LanguageModel> fit;
  bench::report("seconds", bench::seconds([&] { fit = fit_language_model(corpus, options); }));
  bench::report("steps", fit->summary.iterations);
  const unnorm::LanguageScore score = fit->score(read_text(words[2]));
  bench::report("perplexity", score.perplexity);
  bench::report("accuracy", score.accuracy);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments words(argv + 1, argv + argc);
  words.at(0) == "vectors" ? vectors(words) : model(words);
} catch (const std::exception& error) {
  std::fprintf(stderr, "words: %s; the top of words.cpp gives the usage\n", error.what());
  return 1;
}
