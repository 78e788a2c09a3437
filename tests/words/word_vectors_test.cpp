#include "support/catch.hpp"
#include "support/samples.hpp"
#include "unnorm/stats/alias_table.hpp"
#include "unnorm/words/pair_kernel.hpp"
#include "words/texts.hpp"

namespace unnorm::test::word_vectors {

/// The share of words whose nearest neighbour has their topic.
double share_by_topic(const WordVectors& found, Index topics) {
  double right = 0;
  for (const std::string& word : found.words) {
    right += std::stol(found.nearest(word, 1)[0].word) % topics == std::stol(word) % topics;
  }
  return right / static_cast<double>(found.words.size());
}

TEST_CASE("a step on a group of pairs is gradient descent on their loss") {
  using Group = detail::PairGroup;
  const RowMajorMatrix<double> before =
      (0.3 * normal_matrix(21, 32, 1)).cast<float>().cast<double>();
  RowMajorMatrix<float> rows = before.cast<float>();
  Group group;
  group.absent.fill(0);
  group.absent[6] = group.absent[15] = -kInfinity<float>;
  RowMajorMatrix<double> expected = before;
  double loss = 0;
  for (int i = 0; i < Group::kPairs; ++i) {
    group.inputs[i] = &rows(i, 0);
    group.outputs[i] = &rows(8 + i, 0);
    for (int t = 0; t <= Group::kNegatives; ++t) {
      const Index other = t == 0 ? 8 + i : 15 + t;
      if (t > 0) group.negatives[t - 1] = &rows(other, 0);
      if (group.absent[6 * i + t] < 0) continue;
      const double sign = t == 0 ? 1 : -1;
      const double right = 1 / (1 + std::exp(-sign * before.row(i).dot(before.row(other))));
      loss -= std::log(right);
      expected.row(i) += 0.1 * sign * (1 - right) * before.row(other);
      expected.row(other) += 0.1 * sign * (1 - right) * before.row(i);
    }
  }
  CHECK(group.step(32, 0.1F) == Approx(loss).epsilon(1e-6));
  CHECK(largest_gap(rows.cast<double>(), expected) < 1e-6);
}

TEST_CASE("an alias table draws in proportion to its weights") {
  const std::vector<double> weights{50, 1, 0, 9, 40};
  const detail::AliasTable table(std::vector{4, 3, 2, 1, 0}, weights);
  std::vector<double> counts(5);
  Random random(1);
  for (int i = 0; i < 100'000; ++i) ++counts[4 - table.draw(random.bits())];
  for (int k = 0; k < 5; ++k)
    CHECK(std::abs(counts[k] - 1000 * weights[k]) <= 4 * std::sqrt(1000 * weights[k]));
}

TEST_CASE("word vectors find topics, with the same bits on 1, 2 and 5 threads") {
  const Corpus corpus = topical_corpus(2100, 30, 80'000, 20, 20);
  WordVectorOptions options{.dimension = 20, .threads = 1};
  const WordVectors found = fit_word_vectors(corpus, options);
  CHECK(share_by_topic(found, 30) == 1);
  for (const int threads : {2, 5}) {
    options.threads = threads;
    CHECK(fit_word_vectors(corpus, options).vectors == found.vectors);
  }
  options.seed = 1;
  CHECK(fit_word_vectors(corpus, options).vectors != found.vectors);
}

TEST_CASE("word vectors find topics among few words, with any number of negatives") {
  const Index negatives = GENERATE(1, 5, 12);
  const auto found = fit_word_vectors(topical_corpus(12, 3, 6000, 10, 10),
                                      {.dimension = 7, .negatives = negatives});
  CHECK(share_by_topic(found, 3) == 1);
}

TEST_CASE("a line of a million tokens and lines of two are trained whole") {
  const WordVectorOptions options{.dimension = 8, .window = 1, .epochs = 1, .subsampling = 1};
  // Each neighbour gives two pairs, but for those that the cuts between passages part.
  const auto long_line = fit_word_vectors(topical_corpus(40, 4, 1'000'000, 50, 1'000'000), options);
  CHECK(long_line.summary.pairs == Approx(2e6).epsilon(0.0011));
  CHECK(share_by_topic(long_line, 4) == 1);
  const auto short_lines = fit_word_vectors(topical_corpus(40, 4, 100'000, 2, 2), options);
  CHECK(short_lines.summary.pairs == Approx(1e5).epsilon(0.0021));
  CHECK(share_by_topic(short_lines, 4) == 1);
}

TEST_CASE("the loss of skip-gram keeps its digits over many pairs") {
  // At so low a rate all scores stay 0, and each of the six terms of a pair is ln 2.
  const auto found = fit_word_vectors(topical_corpus(40, 4, 400'000, 50, 400'000),
                                      {.dimension = 4, .epochs = 1, .learning_rate = 1e-20});
  REQUIRE(found.summary.pairs > 1'000'000);
  CHECK(found.summary.loss == Approx(6 * std::log(2)).epsilon(1e-6));
}

TEST_CASE("word vectors refuse what would mean nothing") {
  const Corpus corpus = topical_corpus(40, 4, 5000, 10, 10);
  for (const double rate : {5.0, 1e6, 1e300}) {
    CHECK_THROWS_WITH(fit_word_vectors(corpus, {.learning_rate = rate}), ContainsText("diverged"));
  }
  CHECK_THROWS_WITH(fit_word_vectors(corpus, {.negatives = 0}), ContainsText("negatives"));
  CHECK_THROWS_WITH(fit_word_vectors(corpus_of(" \n")), ContainsText("no words"));
  CHECK_THROWS_WITH(fit_word_vectors(corpus_of("a b a")), ContainsText("min_count"));
  CHECK_THROWS_WITH(fit_word_vectors(corpus_of("a\nb\na"), {.min_count = 1}),
                    ContainsText("context"));
  const auto stopped =
      fit_word_vectors(corpus, {.progress = [](const Progress&) { return false; }});
  CHECK(stopped.summary.status == Status::cancelled);
}

TEST_CASE("neighbours and analogies go by the cosine, and leave out the words asked about") {
  RowMajorMatrix<float> rows(6, 3);
  rows << 1, 1, 0, 5, 0, 0, 0, 0, 2, 0, 3, 3, 0, 0, 0, 1e30F, 0, 1e29F;
  const WordVectors all({"paris", "france", "england", "london", "nothing", "vast"}, rows);
  CHECK(all.analogy("paris", "france", "england")[0].word == "london");
  CHECK(all.analogy("paris", "france", "england").size() == 3);
  CHECK(all.nearest("france")[0].word == "vast");
  CHECK(all.nearest("france")[1].similarity == Approx(std::sqrt(0.5)));
  CHECK(all.nearest(Eigen::Vector3d(0, 0, 1), 1)[0].word == "england");
  CHECK(all.similarity("paris", "london") == Approx(0.5));
  CHECK(all.similarity("paris", "nothing") == 0);
  CHECK_FALSE(all.contains("rome"));
  CHECK_THROWS_WITH(all.vector("rome"), ContainsText("\"rome\""));
}

WordVectors read(const std::string& bytes, Word2VecFormat format) {
  std::istringstream stream(bytes);
  return read_word2vec(stream, format);
}

std::string written(const WordVectors& vectors, Word2VecFormat format) {
  std::ostringstream stream;
  write_word2vec(stream, vectors, format);
  return stream.str();
}

TEST_CASE("word2vec's files give back every bit, and a cut one is refused") {
  const auto format = GENERATE(Word2VecFormat::text, Word2VecFormat::binary);
  RowMajorMatrix<float> rows = normal_matrix(3, 5, 1).cast<float>();
  rows.row(0) << 1e-42F, 3e38F, 0, std::bit_cast<float>(0x0a0a200aU), -1;
  const WordVectors vectors({"caf\xE9", "12", "</s>"}, rows);
  const std::string bytes = written(vectors, format);
  CHECK(read(bytes, format).words == vectors.words);
  CHECK(read(bytes, format).vectors == rows);
  for (std::size_t size = 0; size + 16 < bytes.size(); ++size) {
    CHECK_THROWS_AS(read(bytes.substr(0, size), format), std::invalid_argument);
  }
  const auto other = format == Word2VecFormat::text ? Word2VecFormat::binary : Word2VecFormat::text;
  CHECK_THROWS_AS(read(bytes, other), std::invalid_argument);
  CHECK_THROWS_WITH(written({{"a b", "c", "d"}, rows}, format), ContainsText("white space"));
}

TEST_CASE("word2vec's files load as the C tool, gensim and Windows write them") {
  using std::string_literals::operator""s;
  for (const WordVectors& found :
       {read("2 1\na \0\0\200\77\nb \0\0\0\100\n"s, Word2VecFormat::binary),
        read("2 1\na \0\0\200\77b \0\0\0\100"s, Word2VecFormat::binary),
        read("2 1\na 1.000000 \nb 2.000000 \n", Word2VecFormat::text),
        read("\xEF\xBB\xBF"
             "2 1\r\na 1\r\n\r\nb\t2E0",
             Word2VecFormat::text)}) {
    CHECK(found.words == std::vector<std::string>{"a", "b"});
    CHECK(found.vectors == Eigen::Vector2f(1, 2));
  }
  CHECK_THROWS_WITH(read("2 2\na 0.1 0.2\nb 0.3 0.4\n", Word2VecFormat::binary),
                    ContainsText("text"));
  CHECK_THROWS_WITH(read("a 1 2\n", Word2VecFormat::text), ContainsText("first line"));
  CHECK_THROWS_WITH(read("100000000 100000\n", Word2VecFormat::binary),
                    ContainsText("ends after 0"));
  CHECK_THROWS_WITH(read("1 1\na nan\n", Word2VecFormat::text), ContainsText("not finite"));
}

}  // namespace unnorm::test::word_vectors
