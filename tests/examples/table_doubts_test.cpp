// Files that a reader could misread without a word: each is read right, or refused until an option
// settles it.

#include <cmath>
#include <functional>

#include "support/catch.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace unnorm::test::table_doubts {

using example::parse_table;
using Names = std::vector<std::string>;
using Shape = std::pair<Eigen::Index, Eigen::Index>;

Shape shape(const std::string& text, const example::TableOptions& options = {}) {
  const example::Table table = parse_table(text, options);
  return {table.values.rows(), table.values.cols()};
}

/// Rows of two signals, each after `start(i)`.
std::string signals(int count, char separator, const std::function<std::string(int)>& start) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    text += start(i) + separator + example::rounded(std::sin(3 * i + 1)) + separator +
            example::rounded(std::cos(5 * i + 2)) + '\n';
  }
  return text;
}

TEST_CASE("A first row that could be a header of numbers is refused until --header says") {
  const std::string text =
      GENERATE(as<std::string>(), "town,2001,2002,2003\nUr,3,9,4\nKish,50,20,61\nMari,8,7,9\n",
               "town;1990;2020\nUr;3100;900\nKish;520;2400\nMari;1800;7000\n",
               "500.5,501.5,502.5\n0.3,0.1,0.2\n0.6,0.9,0.4\n0.2,0.4,0.8\n",
               "7731,1204,5518\n0.3,0.1,0.2\n0.6,0.9,0.4\n0.2,0.4,0.8\n",
               "0.5,1,1.5,2\n3,0.1,2,0.7\n0.6,1.9,0.4,3\n2,0.4,0.8,1\n",
               "910 871 830 793 751 712\n5 900 40 7 1200 3\n800 2 950 1000 6 740\n1 5 3 9 2 8\n");
  INFO(text);
  CHECK_THROWS_WITH(parse_table(text), ContainsText("--header 1") && ContainsText("--header none"));
  CHECK(shape(text, {.header = "1"}).first == 3);
  CHECK(shape(text, {.header = "none"}).first == 4);
}

TEST_CASE("A first row like the others is a row") {
  CHECK(shape("1,2,3,4\n9,10,11,12\n5,6,7,8\n") == Shape{3, 4});
  CHECK(shape("Ur,2001,2005\nKish,1987,1999\nMari,2010,2011\n") == Shape{3, 2});
}

TEST_CASE("A label may begin with a comment mark") {
  const example::Table table =
      parse_table("item,a,b\n#7,1,9\nnut,5,2\n# new box,1,1\n%fat,3,8\n//b,0,4\n");
  CHECK(table.values == Eigen::MatrixXd{{1, 9}, {5, 2}, {3, 8}, {0, 4}});
  CHECK(table.left_out.at(0).cells == Names{"#7", "nut", "%fat", "//b"});
  CHECK_THROWS_WITH(parse_table("item,a,b\nnut,5,2\n#7,1,\nbolt,3,3\n"), ContainsText("line 3"));
  CHECK(shape("a,b\n1.5,2\n#9,9\n0.5,3\n") == Shape{2, 2});
  CHECK(shape("day,a\n2024-01-01,2\n#2024-01-02,9\n2024-01-03,1\n") == Shape{2, 1});
  CHECK_THROWS_WITH(parse_table("item,a\n#1,5\n#2,3\n"), ContainsText("is a comment"));
}

TEST_CASE("Summaries below a table are skipped if they add up, and otherwise refused") {
  const std::string rows = "plot,a,b\nu,2,9\nv,7,1\nw,3,4\n";
  CHECK(shape(rows + "Mean,4,4.67\nSD,2.65,4.04\n") == Shape{3, 2});
  CHECK(shape(rows + "Total:,12,14\nMin,2,1\nMax,7,9\n") == Shape{3, 2});
  for (const std::string last :
       {"Total,5,6\n", "Median,3,4\n", "Summe,12,14\n", "Moyenne,4,4.667\n"}) {
    INFO(last);
    CHECK_THROWS_WITH(parse_table(rows + last),
                      ContainsText("line 5") && ContainsText("--skip-end"));
    CHECK(shape(rows + last + "\n", {.skip_end = "1"}) == Shape{3, 2});
    CHECK(shape(rows + last, {.skip_end = "0"}) == Shape{4, 2});
  }
  CHECK_THROWS_WITH(parse_table(rows + "Subtotal,12,14\nx,1,1\n"), ContainsText("line 5"));
  CHECK(shape("grade,a,b\ngood,2,9\naverage,7,1\npoor,3,4\naverage,4,2\n") == Shape{4, 2});
}

TEST_CASE("Row names without a name of their own are not data") {
  const char separator = GENERATE(' ', '\t', ',');
  const std::string header = std::string("u") + separator + "v\n";
  const std::string shuffled =
      header + signals(25, separator, [](int i) { return std::to_string(i * 37 % 101); });
  CHECK_THROWS_WITH(parse_table(shuffled), ContainsText("--header 1") && ContainsText("--skip 1"));
  CHECK(parse_table(shuffled, {.header = "1"}).names == Names{"u", "v"});
  CHECK(shape(shuffled, {.skip = "1"}) == Shape{25, 3});
  const std::string counted =
      header + signals(25, separator, [](int i) { return std::to_string(i + 1); });
  CHECK(parse_table(counted).names == Names{"u", "v"});
}

TEST_CASE("A counter that wraps or counts down is not taken for a measurement") {
  const auto counter = GENERATE(
      as<std::function<double(int)>>(), [](int i) { return (i + 90) % 128; },
      [](int i) { return 500 - i; }, [](int i) { return i % 50 * 0.004; });
  const std::string text = signals(200, ',', [&](int i) { return example::rounded(counter(i)); });
  CHECK_THROWS_WITH(parse_table(text), ContainsText("column 1") && ContainsText("--columns"));
  CHECK(shape(text, {.columns = "2-"}) == Shape{200, 2});
  CHECK(shape("packet,u,v\n" + text) == Shape{200, 2});
}

TEST_CASE("Settings above a table are passed over, or skipped by an option") {
  const std::string text =
      "Channels\t2\t2\nY_Unit\tPa\tPa\nDelta_X\t0.5\t0.5\nX_Value\tu\tv\tComment\n" +
      signals(12, '\t', [](int) { return ""; });
  for (const example::TableOptions& options :
       {example::TableOptions{}, {.header = "4"}, {.skip = "3"}}) {
    const example::Table table = parse_table(text, options);
    CHECK(table.names == Names{"u", "v"});
    CHECK(table.lines.front() == 5);
    CHECK(table.values.rows() == 12);
  }
  CHECK(shape("250,16\r\n1.5,2\r\n0.5,7\r\n", {.header = "none", .skip = "1"}) == Shape{2, 2});
  CHECK_THROWS_WITH(parse_table(text, {.header = "99"}), ContainsText("--header is 99"));
  CHECK_THROWS_WITH(parse_table(text, {.header = "0"}), ContainsText("count from 1"));
  CHECK_THROWS_WITH(parse_table(text, {.skip = "-1"}), ContainsText("whole number"));
}

TEST_CASE("Numbered channels above a row of units keep their numbers as names") {
  CHECK(parse_table("x,3,4\ns,Ampere,Ampere\n0.5,1.5,7\n0.1,2.5,3\n").names ==
        Names{"x", "3", "4"});
}

TEST_CASE("Fortran's exponents are read, and a number too small for a double is 0") {
  CHECK(parse_table(" 0.25D+01 -5.0d-1\n 1e-999 4.D0\n").values ==
        Eigen::MatrixXd{{2.5, -0.5}, {0, 4}});
  CHECK(shape("well,a\n1D2,0.5\n3D4,0.1\n") == Shape{2, 1});
}

TEST_CASE("A damaged row is never passed over") {
  const std::string rows = "0.5,2,1\n0.1,7,3\n0.9,4,2\n0.3,1,8\n";
  CHECK_THROWS_WITH(parse_table("a,b,c\n1.5,err,err\n" + rows), ContainsText("line 2, column 2"));
  CHECK_THROWS_WITH(parse_table(rows + "--,--,--\n" + rows), ContainsText("line 5"));
  CHECK_THROWS_WITH(parse_table("p,1,2\nq,lost,lost\nr,5,1\ns,2,2\nt,7,4\n"),
                    ContainsText("line 2"));
}

}  // namespace unnorm::test::table_doubts
