#include <random>

#include "support/catch.hpp"
#include "support/table.hpp"

namespace unnorm::test::table_formats {

using example::parse_table;
using Names = std::vector<std::string>;

bool same(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  return a.rows() == b.rows() && a.cols() == b.cols() && a == b;
}

const Eigen::MatrixXd& expected() {
  static const Eigen::MatrixXd values{{1.5, -2}, {0.25, 4000}, {-3, 0.5}};
  return values;
}

TEST_CASE("A table without a header reads the same however it was saved") {
  const std::string text = GENERATE(
      as<std::string>(), "1.5,-2\n0.25,4000\n-3,0.5\n", "1.5, -2\r\n.25, 4e3\r\n-3, +0.5",
      "\uFEFF1.5,\u22122\r0.25,4000\r-3,0.5\r", "1,5;-2\n0,25;4000\n-3;0,5\n",
      "1.5;-2;\n0.25;4000;\n-3;0.5;\n", "1,5\t-2\n0,25\t4000\n-3\t0,5\n",
      "  1.5     -2\n 0.25   4000 \n   -3    0.5\n", "1,5 -2\n0,25 4000\n-3 0,5\n",
      "\"1,5\",\"-2\"\n\"0,25\",\"4000\"\n\"-3\",\"0,5\"\n",
      "\n1.5,-2\n\n,\n0.25,4000\n  \n# pause\n-3,0.5\n\n", ",1.5,,-2\n,0.25,,4000\n,-3,,0.5\n",
      "Recording 3\nRate: 250 Hz\n1.5,-2\n0.25,4000\n-3,0.5\nEnd of file\n");
  INFO(text);
  CHECK(same(parse_table(text).values, expected()));
}

TEST_CASE("A table with a header reads the same however it was saved") {
  const std::string text =
      GENERATE(as<std::string>(), "a,b\n1.5,-2\n0.25,4000\n-3,0.5\n",
               "a,b\n-,kg\n1.5,-2\n0.25,4000\n-3,0.5\n",
               "a,b,tags\n1.5,-2,\"x;y\"\n0.25,4000,\"x;z\"\n-3,0.5,\"y;z\"\n",
               "sep=;\n\"a\" ; \"b\"\n1,5;-2\n0,25;4000\n-3;0,5\n",
               "# made on Monday\n# a b\n1.5 -2\n0.25 4000\n-3 0.5\n",
               "Subject 3, session 2\n\na,b\nmV,µV\n1.5,-2\n0.25,4000\n-3,0.5\n",
               "\"My\" data;\nRate;250\na;b\n[s];(m/s)\n1,5;-2\n0,25;4000\n-3;0,5\n",
               "| a | b |\n|---|--:|\n| 1.5 | -2 |\n| 0.25 | 4000 |\n| -3 | 0.5 |\n",
               "\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 0.25 4000\n\"3\" -3 0.5\n",
               ",a,b\n0,1.5,-2\n1,0.25,4000\n2,-3,0.5\n",
               "TIME (s),a,b\n0,1.5,-2\n0.1,0.25,4000\n0.7,-3,0.5\n",
               "t,a,b,Class\n0,1.5,-2,1\n0.1,0.25,4000,0\n0.7,-3,0.5,1\n",
               "when,a,b\n2024-03-01 10:00,1.5,-2\n02.03.2024,0.25,4000\n3 Mar 2024,-3,0.5\n",
               "Rate,250,Hz\nname,a,b\nx,1.5,-2\n\"y,\n\"\"z\"\"\",0.25,4000\nw,-3,0.5\nTotal,-1."
               "25,3998.5\n",
               "a,b,remark\n1.5,-2,\n0.25,4000,moved\n-3,0.5,\n");
  INFO(text);
  const example::Table table = parse_table(text);
  CHECK(same(table.values, expected()));
  CHECK(table.names == Names{"a", "b"});
}

TEST_CASE("Unfamiliar units are not taken for the header") {
  CHECK(parse_table("a,b,c\nlux,counts,rpm\n1.5,2,3\n").names == Names{"a", "b", "c"});
}

TEST_CASE("A header of numbers is not taken for a row") {
  const std::string rows = "1.5,2.5,0.5\n0.5,1.5,3.5\n";
  CHECK(parse_table("0,1,2\n" + rows).values.rows() == 2);
  CHECK(parse_table("1,2,3\n" + rows).values.rows() == 3);
  CHECK(parse_table("5Hz,9Hz,20Hz\n" + rows).names[2] == "20Hz");
  CHECK(parse_table("id,400,410\nx,1,5\ny,4,2\n").names == Names{"400", "410"});
}

TEST_CASE("An ambiguous table is refused until an option settles it") {
  const std::string thousands = "1,234\t5\n17\t2,500\n";
  CHECK_THROWS_WITH(parse_table(thousands), ContainsText("line 1") && ContainsText("--decimal"));
  CHECK(parse_table(thousands, {.decimal = "comma"}).values(0, 0) == 1.234);
  CHECK(parse_table(thousands + "0,125\t1\n").values(0, 0) == 1.234);
  CHECK_THROWS_WITH(parse_table("1.234;5\n17;2.500\n"), ContainsText("--decimal point"));

  const std::string pairs = "weight\n12,5\n3,25\n";
  CHECK_THROWS_WITH(parse_table(pairs), ContainsText("--separator comma or --decimal comma"));
  CHECK(same(parse_table(pairs, {.decimal = ","}).values, Eigen::Vector2d(12.5, 3.25)));
  CHECK(parse_table(pairs, {.separator = "comma"}).values.cols() == 2);
  CHECK(parse_table("12,5\n3,25\n").values.cols() == 2);
  CHECK(parse_table("12,5\n3,05\n").values.cols() == 1);
  CHECK_THROWS_WITH(parse_table("a,b\n1,5,2,5\n0,5,1,5\n"), ContainsText("2 names"));
}

TEST_CASE("A bad cell is reported with its line and column, in any row") {
  const std::string bad = GENERATE(as<std::string>(), "", "NA", "nan", "inf", "#DIV/0!", "oops",
                                   "12 mV", "1e999", "\"1,234.5\"", "0x10");
  const std::size_t bad_row = GENERATE(0, 1, 4);
  const std::size_t bad_column = GENERATE(0, 2);
  const std::string header = GENERATE(as<std::string>(), "", "a,b,c\n");
  std::string text = header;
  for (std::size_t i = 0; i < 5; ++i) {
    for (std::size_t j = 0; j < 3; ++j) {
      text += i == bad_row && j == bad_column ? bad : "2.5";
      text += j < 2 ? ',' : '\n';
    }
  }
  INFO(text);
  const std::size_t line = bad_row + (header.empty() ? 1 : 2);
  CHECK_THROWS_WITH(parse_table(text), ContainsText("line " + std::to_string(line) + ", column " +
                                                    std::to_string(bad_column + 1)));
}

TEST_CASE("Files that hold no table are refused with the cause") {
  CHECK_THROWS_WITH(parse_table(""), ContainsText("no rows of numbers"));
  CHECK_THROWS_WITH(parse_table("ch1,ch2\n"), ContainsText("no rows of numbers"));
  CHECK_THROWS_WITH(parse_table(std::string("\xFF\xFE"
                                            "1\0",
                                            4)),
                    ContainsText("UTF-8"));
  CHECK_THROWS_WITH(parse_table("1.5,2\n3,4,5\n6,7\n1,1\n"), ContainsText("line 2, column 3"));
  CHECK_THROWS_WITH(parse_table("1,5;2\n3.5;4\n"), ContainsText("decimal commas"));
}

TEST_CASE("Any text gives finite numbers or an error, never a crash") {
  const std::vector<std::string> pieces{"1", "25", "0.5", ",",    ",",    ";",     "\t",
                                        " ", "\n", "\n",  "\r",   "\"",   "#",     "NA",
                                        "x", "-",  "|",   "time", "sep=", "Total", "%y"};
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text;
    for (auto count = random() % 24; count > 0; --count) text += pieces[random() % pieces.size()];
    try {
      const example::Table table = parse_table(text);
      if (table.values.size() == 0 || !table.values.allFinite()) FAIL(text);
      ++accepted;
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  CHECK(accepted > 100);
}

}  // namespace unnorm::test::table_formats
