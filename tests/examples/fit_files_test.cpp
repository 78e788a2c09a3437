#include "support/fit_files.hpp"

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace unnorm::test::fit_files {

/// As after a command line with this option.
example::FitFiles with_options(const std::string& save, const std::string& load) {
  example::FitFiles files;
  *std::get<std::string*>(files.save_option().target) = save;
  *std::get<std::string*>(files.load_option().target) = load;
  return files;
}

TEST_CASE("A saved fit finds its columns by name, whatever their order and look") {
  const ScratchFolder folder;
  const std::string first = (folder.path() / "first.npz").string();
  const std::string second = (folder.path() / "second.npz").string();
  const auto fit = [] { return fit_pca(Eigen::MatrixXd{{1, 5}, {4, 2}, {2, 2}}); };
  with_options(first, "").get("", {"Temp, °C", "Flow"}, fit);
  with_options(second, first).get("", {"column 1", "column 2"}, fit);

  const auto read = [&](const std::string& text) {
    return with_options("", second).read_table(folder.save("new.csv", text).string(), {});
  };
  const example::Table table = read("FLOW;Spare;Temp, °C\n7;3;20\n2;9;21\n5;1;22\n4;6;23\n");
  CHECK(table.values == Eigen::MatrixXd{{20, 7}, {21, 2}, {22, 5}, {23, 4}});
  REQUIRE(table.left_out.size() == 1);
  CHECK(table.left_out[0].name == "Spare");
  CHECK_THROWS_WITH(read("Flow,Spare\n7,3\n2,9\n"), ContainsText("Temp"));
}

}  // namespace unnorm::test::fit_files
