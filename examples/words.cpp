// Learns from a text which words are alike, which come next, and which fill a gap.

#include "unnorm/words.hpp"
#include "unnorm/pca.hpp"

#include <algorithm>
#include <iostream>
#include <iterator>
#include <map>
#include <sstream>

#include "support/example.hpp"
#include "support/file.hpp"

namespace {

using Eigen::Index;
using Words = std::vector<std::string>;

/// Text in lower case, with spaces for its ASCII punctuation.
std::string plain(std::string_view text) {
  constexpr std::string_view kPunctuation = "!\"#$%&()*+,-./:;<=>?@[\\]^_`{|}~";
  std::string result = example::lower_case(text);
  for (char& letter : result) {
    if (kPunctuation.find(letter) != std::string_view::npos) letter = ' ';
  }
  return result;
}

unnorm::Corpus corpus_of(std::string text) {
  std::istringstream stream(std::move(text));
  return unnorm::read_corpus(stream);
}

constexpr Index kShown = 6;

/// Prints words with their cosines or probabilities.
template <class Answers>
void print(const Answers& answers) {
  for (const auto& [word, value] : answers) {
    std::cout << "  " << example::printable(word) << ' ' << example::rounded(value, 2);
  }
  std::cout << std::endl;
}

/// Answers queries, and fits each language model when it is first needed.
class Oracle {
 public:
  Oracle(const unnorm::Corpus& corpus, bool raw, Index dimension, std::uint64_t seed)
      : corpus_(corpus), raw_(raw), seed_(seed) {
    // A short text needs more passes.
    const auto epochs =
        static_cast<int>(std::clamp<Index>(5'000'000 / (corpus.size() + 1), 5, 100));
    example::ProgressLine line;
    const auto show = [&](const unnorm::Progress& now) {
      line.show("word vectors: " + std::to_string(now.iteration) + "%");
      return true;
    };
    vectors = unnorm::fit_word_vectors(
        corpus, {.dimension = dimension, .epochs = epochs, .seed = seed, .progress = show});
  }

  void answer(const std::string& query) {
    std::istringstream stream(query);
    const Words fields{std::istream_iterator<std::string>(stream), {}};
    if (fields.empty()) return;
    std::cout << example::printable(example::trimmed(query), 200) << ':' << std::endl;
    if (const auto gap = std::ranges::find(fields, "_"); gap != fields.end()) {
      if (std::ranges::count(fields, "_") > 1) return void(std::cout << "  ask for one gap\n");
      const Words after = tokens({gap + 1, fields.end()});
      auto guesses = model(!after.empty()).predict(tokens({fields.begin(), gap}), after, kShown);
      std::erase_if(guesses, [](auto& one) { return one.word == unnorm::LanguageModel::kUnknown; });
      return print(guesses);
    }
    const Words words = tokens(fields);
    for (const std::string& word : words) {
      if (vectors.contains(word)) continue;
      std::cout << "  " << example::in_quotes(word) << " occurs fewer than 5 times\n";
      return;
    }
    if (words.size() == 1) return show_neighbors(words[0]);
    if (words.size() == 3 && fields.size() == 5 && fields[1] == "-" && fields[3] == "+") {
      return print(vectors.analogy(words[0], words[1], words[2], kShown));
    }
    std::cout << "  ask for a word, for a - b + c, or for words with _ in a gap\n";
  }

  void show_neighbors(const std::string& word) {
    print(vectors.nearest(word, kShown));
    asked.push_back(word);
  }

  unnorm::WordVectors vectors;
  Words asked;

 private:
  Words tokens(const Words& fields) const {
    Words result;
    for (const std::string& field : fields) {
      if (field == "-" || field == "+") continue;
      const unnorm::Corpus split = corpus_of(raw_ ? field : plain(field));
      for (Index i = 0; i < split.size(); ++i) result.push_back(split[i]);
    }
    return result;
  }

  const unnorm::LanguageModel& model(bool fills_gaps) {
    example::ProgressLine line;
    const auto show = [&](const unnorm::Progress& now) {
      line.show("language model: step " + std::to_string(now.iteration) + ", loss " +
                example::rounded(now.loss));
      return true;
    };
    const unnorm::LanguageModelOptions options{
        .before = 4, .after = fills_gaps ? 4 : 0, .min_count = 2, .seed = seed_, .progress = show};
    return models_.try_emplace(fills_gaps, corpus_, options).first->second;
  }

  const unnorm::Corpus& corpus_;
  bool raw_;
  std::uint64_t seed_;
  std::map<bool, unnorm::LanguageModel> models_;
};

/// Some words with their neighbours, on the two principal axes of their vectors.
std::string picture(const unnorm::WordVectors& vectors, const Words& centres) {
  Words names;
  std::vector<int> groups;
  for (int group = 0; group < std::min<Index>(std::ssize(centres), 8); ++group) {
    for (const auto& similar : vectors.nearest(vectors.vector(centres[group]), 8)) {
      if (std::ranges::find(names, similar.word) != names.end()) continue;
      names.push_back(similar.word);
      groups.push_back(group);
    }
  }
  Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(std::ssize(names), vectors.vectors.cols() + 1);
  for (Index i = 0; i < rows.rows(); ++i) {
    rows.row(i).head(rows.cols() - 1) = vectors.vector(names[i]).normalized().cast<double>();
  }
  const Eigen::MatrixXd places = unnorm::fit_pca(rows, {.components = 2}).transform(rows);
  example::Figure figure("Related words", {.panel_width = 760, .panel_height = 560});
  figure.plot({.x_label = "component 1", .y_label = "component 2"})
      .points_by_label(places, Eigen::Map<Eigen::VectorXi>(groups.data(), std::ssize(groups)))
      .names(places, names);
  return figure.svg();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    std::string file;
    std::string queries;
    std::string folder = ".";
    Index dimension = 100;
    std::uint64_t seed = 0;
    bool raw = false;
    bool interactive = false;
    example::parse_arguments(
        argc, argv, "Learns word vectors and language models from a text, and answers queries.",
        {{"FILE", &file,
          "a text with a sentence or paragraph a line; without one, some of WordNet"},
         {"--ask", &queries,
          "queries parted by ';', as in 'paris; paris - france + england; new _; the _ of'"},
         {"--interactive", &interactive, "then read a query from each line of the input"},
         {"--raw", &raw, "keep letter case and punctuation"},
         {"--dimension", &dimension, "the length of the vectors"},
         {"--seed", &seed, "the seed of the random numbers"},
         {"--output", &folder, "the folder for the results"}});
    if (file.empty() && queries.empty()) {
      queries = "bread; wine; artery; month; cheese; a period of _; made from _ milk";
    }
    if (file.empty()) file = EXAMPLE_DATA_DIR "/glosses.txt";
    example::Outputs outputs(folder, {file});
    const unnorm::Corpus corpus =
        corpus_of(raw ? example::read_file(file) : plain(example::read_file(file)));
    std::cout << corpus.size() << " tokens in " << corpus.sentences() << " lines." << std::endl;

    Oracle oracle(corpus, raw, dimension, seed);
    const Words& words = oracle.vectors.words;
    std::istringstream list(queries);
    for (std::string query; std::getline(list, query, ';');) oracle.answer(query);
    for (std::string query; interactive && std::getline(std::cin, query);) oracle.answer(query);
    // The commonest words say little, so those to show by default come a bit later.
    for (std::size_t i = 1, count = oracle.asked.empty() ? 5 : 0; i <= count; ++i) {
      const std::string& word = words[std::min<std::size_t>(words.size() / 2, 1000) * i / count];
      if (!oracle.asked.empty() && oracle.asked.back() == word) continue;
      std::cout << example::printable(word) << ":\n";
      oracle.show_neighbors(word);
    }

    outputs.add("words.svg", picture(oracle.vectors, oracle.asked));
    outputs.add("words_vectors.txt", [&](std::ostream& stream) {
      unnorm::write_word2vec(stream, oracle.vectors, unnorm::Word2VecFormat::text);
    });
    outputs.write();
  });
}
