#include "support/catch.hpp"
#include "support/samples.hpp"
#include "unnorm/stats/resample.hpp"
#include "unnorm/words/token_block.hpp"
#include "words/texts.hpp"

namespace unnorm::test::language_model {

/// Transition probabilities between `states` states, a row for each.
Eigen::MatrixXd transitions(Index states) {
  const Eigen::MatrixXd weights = normal_matrix(states, states, 5).array().exp();
  return weights.array().colwise() / weights.array().rowwise().sum();
}

Corpus markov_chain(const Eigen::MatrixXd& table, Index tokens, std::uint64_t seed) {
  Random random(seed);
  std::vector<Index> states{0};
  while (std::ssize(states) < tokens) {
    states.push_back(detail::DiscreteDistribution(table.row(states.back())).draw(random));
  }
  return Corpus(std::vector<std::vector<Index>>{states});
}

TEST_CASE("the gradient of a block of tokens agrees with finite differences") {
  detail::LanguageWeights weights;
  weights.before = GENERATE(0, 3);
  weights.after = GENERATE_COPY(weights.before == 0 ? 1 : 0, 2);
  weights.dimension = 5;
  const Corpus corpus = corpus_of("a b c a d\nb b\nd c a e");
  weights.words = {"</s>", "<unk>", "a", "b", "c", "d"};
  weights.index = detail::WordIndex(weights.words);
  weights.table = detail::RowTable(weights.table_rows(), 5);
  weights.table.randomize(0, 5, 1, Random(1));
  weights.biases = normal_matrix(6, 1, 2).cast<float>();
  const detail::WordNoise noise({1, 1, 5, 3, 2, 2}, 4);
  const detail::CodedCorpus coded(corpus, weights);
  std::vector<detail::Place> places;
  coded.add_places(0, corpus.size(), places);
  detail::TokenBlock block(weights);
  block.read(coded, places);
  const std::vector<float> shares{2, 0, 2, 2, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
  for (std::size_t i = 0; i < block.kept.size(); i += 3) block.kept[i] = &shares[i % 2];
  Random random(3);
  block.draw_negatives(noise, random);
  detail::RowGradients gradient(weights.table, weights.table_rows());
  block.loss(noise);
  block.add_gradient(gradient);

  const auto slope = [&](float& parameter) {
    constexpr float kStep = 0.005F;
    const float value = std::exchange(parameter, parameter + kStep);
    const double above = block.loss(noise);
    parameter = value - kStep;
    const double below = block.loss(noise);
    parameter = value;
    return (above - below) / (2 * kStep);
  };
  double worst = 0;
  for (Index row = 0; row < weights.table_rows(); ++row) {
    for (Index j = 0; j < 5; ++j)
      worst = std::max(worst, std::abs(slope(weights.table[row][j]) - gradient(row)[j]));
    if (row < 6)
      worst = std::max(worst, std::abs(slope(weights.biases[row]) - gradient.bias_of(row)));
  }
  CHECK(worst < 5e-3);  // a loss of about 30 in float, over the step
}

TEST_CASE("a word is among the negatives as often as its inclusion probability says") {
  const std::vector<double> weights{0, 100, 1, 30, 2, 3, 4, 5, 6};
  const detail::WordNoise noise(weights, 4);
  std::vector<double> counts(weights.size());
  std::vector<int> words;
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    noise.draw(random, words);
    for (const int word : words) ++counts[word];
  }
  CHECK(counts[0] == 0);
  CHECK(counts[1] == 20'000);
  for (int word = 1; word < 9; ++word) {
    const double expected = 20'000 * std::exp(noise.log_inclusion(word));
    CHECK(std::abs(counts[word] - expected) < 4 * std::sqrt(expected));
  }
}

TEST_CASE("a language model recovers the probabilities of a Markov chain", "[slow]") {
  const Index states = 12;
  const Eigen::MatrixXd table = transitions(states);
  const Corpus corpus = markov_chain(table, 120'000, 1);
  const Index negatives = GENERATE(5, 256);
  const auto next =
      fit_language_model(corpus, {.before = 1, .dimension = 64, .negatives = negatives});
  const auto gap = fit_language_model(
      corpus, {.before = 1, .after = 1, .dimension = 64, .negatives = negatives});
  CHECK(next.summary.converged());
  double worst = 0;
  double mean_in_gap = 0;
  for (Index a = 0; a < states; ++a) {
    for (Index b = 0; b < states; ++b) {
      const std::string first = std::to_string(a);
      const std::string middle = std::to_string(b);
      worst = std::max(worst, std::abs(next.probability(middle, {first}) - table(a, b)));
      const double exact = table(a, b) * table(b, 3) / table.row(a).dot(table.col(3));
      mean_in_gap += std::abs(gap.probability(middle, {first}, {"3"}) - exact) / (states * states);
    }
  }
  // Counting would have standard errors of up to 0.005, and about 0.01 in a gap.
  CHECK(worst < 0.025);
  CHECK(mean_in_gap < 0.01);
}

TEST_CASE("a language model has the same bits on 1, 2 and 5 threads", "[slow]") {
  const Corpus corpus = topical_corpus(600, 6, 310'000, 12, 12);
  LanguageModelOptions options{
      .before = 2, .after = 1, .dimension = 12, .negatives = 20, .max_epochs = 1, .threads = 1};
  const Corpus fresh = topical_corpus(600, 6, 9000, 9, 9);
  const Eigen::VectorXd expected = fit_language_model(corpus, options).surprise(fresh);
  for (const int threads : {2, 5}) {
    options.threads = threads;
    CHECK(fit_language_model(corpus, options).surprise(fresh) == expected);
  }
}

TEST_CASE("surprise and perplexity are those of the normalised probabilities") {
  const Index after = GENERATE(0, 2);
  const auto model =
      fit_language_model(topical_corpus(400, 4, 4000, 8, 8),
                         {.before = 2, .after = after, .dimension = 16, .negatives = 30});
  const std::vector<std::vector<std::string>> sentences{{"4", "8", "never seen", "12", "0"}, {"1"}};
  const Corpus fresh(sentences);
  const Eigen::VectorXd surprise = model.surprise(fresh);
  double total = surprise.sum();
  for (Index position = 0; const auto& sentence : sentences) {
    for (auto word = sentence.begin(); word != sentence.end(); ++word) {
      const LanguageModel::Tokens rest(after > 0 ? word + 1 : sentence.end(), sentence.end());
      const double p = model.probability(*word, {sentence.begin(), word}, rest);
      CHECK(surprise[position++] == Approx(-std::log(p)).epsilon(1e-5));
    }
    if (after == 0) total -= std::log(model.probability(LanguageModel::kEnd, sentence));
  }
  const LanguageScore score = model.score(fresh);
  CHECK(score.unknown == 1);
  CHECK(score.predictions == (after == 0 ? 8 : 6));
  CHECK(model.perplexity(fresh) == Approx(std::exp(total / score.predictions)).epsilon(1e-5));
  CHECK(model.probabilities({"4"}).sum() == Approx(1).epsilon(1e-12));
  CHECK(model.predict({"4"}, {}, 3)[0].probability == model.probabilities({"4"}).maxCoeff());
}

TEST_CASE("surprise finds a misplaced word, and a gap is filled") {
  std::string text;
  for (int i = 0; i < 40; ++i) text += "the cat sat on the mat\nthe dog ate a bone\n";
  const auto model =
      fit_language_model(corpus_of(text), {.before = 3, .after = 3, .dimension = 32});
  Index strangest = 0;
  model.surprise(corpus_of("the cat sat bone the mat")).maxCoeff(&strangest);
  CHECK(strangest == 3);
  CHECK(model.predict({"the"}, {"ate", "a"})[0].word == "dog");
  CHECK(model.score(corpus_of(text)).accuracy == 1);
}

TEST_CASE("a rare but certain pattern is learnt among thousands of others", "[slow]") {
  std::string text;
  for (int i = 0; i < 5000; ++i) text += i % 1000 == 500 ? "p q r\n" : "a b c\n";
  CHECK(fit_language_model(corpus_of(text)).predict({"p"})[0].word == "q");
}

TEST_CASE("a language model refuses what would mean nothing") {
  const Corpus corpus = topical_corpus(40, 4, 3000, 10, 10);
  CHECK_THROWS_WITH(fit_language_model(corpus, {.learning_rate = 1e3}), ContainsText("diverged"));
  CHECK_THROWS_WITH(fit_language_model(corpus, {.negatives = 0}), ContainsText("negatives"));
  CHECK_THROWS_WITH(fit_language_model(corpus, {.before = 0}), ContainsText("before"));
  CHECK_THROWS_WITH(fit_language_model(Corpus()), ContainsText("no words"));
  CHECK_THROWS_WITH(fit_language_model(corpus, {.min_count = 1000}), ContainsText("min_count"));
  const auto stopped = fit_language_model(
      corpus, {.dimension = 4, .progress = [](const Progress&) { return false; }});
  CHECK(stopped.summary.status == Status::cancelled);
  CHECK_THROWS_WITH(stopped.predict({"1"}, {"2"}), ContainsText("options.after"));
}

}  // namespace unnorm::test::language_model
