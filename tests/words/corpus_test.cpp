#include <fstream>

#include "support/catch.hpp"
#include "words/texts.hpp"

namespace unnorm::test::corpus_reading {

using Words = std::vector<std::string>;

std::vector<Words> sentences_of(const Corpus& corpus) {
  std::vector<Words> sentences;
  for (Index i = 0; i < corpus.size(); ++i) {
    if (corpus.begins_sentence(i)) sentences.emplace_back();
    sentences.back().push_back(corpus[i]);
  }
  return sentences;
}

TEST_CASE("a text gives the same corpus however its lines and spaces are saved") {
  const std::vector<Words> clean{{"a", "B", "a"}, {"c", "a"}};
  for (const char* text : {"a B a\nc a\n", "a B a\r\nc a", "a B a\rc a\r", "\357\273\277a B a\nc a",
                           "\n \n  a\tB  a \n\n\nc\va\n\n"}) {
    const Corpus corpus = corpus_of(text);
    CHECK(sentences_of(corpus) == clean);
    CHECK(corpus.words() == Words{"a", "B", "c"});
    CHECK(corpus.counts() == std::vector<Index>{3, 1, 1});
    CHECK(corpus.sentences() == 2);
  }
  CHECK(sentences_of(Corpus(clean)) == clean);
}

TEST_CASE("tokens are bytes, and come back as they were given") {
  const Words given{"\xFF\x80", "caf\xE9", std::string("a\0b", 3), std::string(100'000, 'x'),
                    "\xA0"};
  std::string text;
  for (const std::string& word : given) text += word + ' ';
  CHECK(corpus_of(text).words() == given);
}

TEST_CASE("a corpus takes the caller's own tokens and ids") {
  Corpus corpus(std::vector<std::vector<int>>{{}});
  corpus.add_sentence({7, -1, 7});
  corpus.add_sentence({"new york", "7"});
  CHECK(sentences_of(corpus) == std::vector<Words>{{"7", "-1", "7"}, {"new york", "7"}});
  CHECK(corpus.counts()[0] == 3);
}

TEST_CASE("what is no text is refused by name") {
  std::ifstream missing("no such file");
  CHECK_THROWS_WITH(read_corpus(missing), ContainsText("opened"));
  CHECK_THROWS_WITH(corpus_of(std::string("\xFF\xFE"
                                          "a\0",
                                          4)),
                    ContainsText("UTF-16"));
  CHECK_THROWS_WITH(corpus_of(std::string(2'000'000, 'a')), ContainsText("white space"));
}

}  // namespace unnorm::test::corpus_reading
