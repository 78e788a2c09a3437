#include <sstream>

#include "support/catch.hpp"
#include "support/samples.hpp"
#include "support/scratch_folder.hpp"
#include "unnorm/npy.hpp"
#include "unnorm/npy/bytes.hpp"

namespace unnorm::test::matrices {

/// data/README.md says how NumPy wrote these.
std::filesystem::path from_numpy(const std::string& name) {
  return std::filesystem::path(UNNORM_TESTS_DIR) / "npy/data" / name;
}

TEST_CASE("The checksum is that of zip") {
  CHECK(detail::crc32("123456789") == 0xCBF43926);
  CHECK(detail::crc32("The quick brown fox jumps over the lazy dog") == 0x414FA339);
}

TEST_CASE("Matrices that NumPy wrote are read, in any order, type and compression") {
  const Eigen::MatrixXd expected{{0, 1, 2}, {3, 4, 5}};
  for (const char* file : {"stored.npz", "compressed.npz"}) {
    for (const char* name : {"rows", "columns", "big_endian", "half", "bytes"}) {
      CHECK(load<Eigen::MatrixXd>(from_numpy(file), name) == expected);
      CHECK(load<RowMajorMatrix<int>>(from_numpy(file), name) == expected.cast<int>());
    }
    CHECK(load<Eigen::RowVectorXf>(from_numpy(file), "negative") == Eigen::RowVector2f(-1, -300));
    const auto squares = load<Eigen::VectorXd>(from_numpy(file), "squares");
    REQUIRE(squares.size() == 1000);
    for (Index i = 0; i < 1000; ++i) CHECK(squares[i] == static_cast<double>(i * i % 251));
    CHECK_THROWS_WITH(load<Matrix<bool>>(from_numpy(file), "rows"),
                      ContainsText("the type asked for cannot"));
    CHECK_THROWS_WITH(load<Eigen::VectorXd>(from_numpy(file), "rows"),
                      ContainsText("another shape"));
    CHECK_THROWS_WITH(load<Eigen::MatrixXd>(from_numpy(file), "text"),
                      ContainsText("plain numbers"));
    CHECK_THROWS_WITH(load<Eigen::MatrixXd>(from_numpy(file), "cube"), ContainsText("3 axes"));
    CHECK_THROWS_WITH(load<Eigen::MatrixXd>(from_numpy(file)),
                      ContainsText("name one of big_endian, bytes"));
  }
  std::ostringstream stream;
  save(RowMajorMatrix<double>(expected), stream);
  CHECK(stream.str() == Source(from_numpy("rows.npy")).read());
}

TEST_CASE("Any matrix or expression comes back from a file") {
  const ScratchFolder folder;
  const Eigen::MatrixXd X = normal_matrix(150, 70, 1);
  for (const char* name : {"x.npy", "x.NPZ"}) {
    save(X.transpose(), folder.path() / name);
    CHECK(load<Eigen::MatrixXd>(folder.path() / name) == X.transpose());
    save(X.col(2).array() > 0, folder.path() / name);
    CHECK((load<Mask>(folder.path() / name) == (X.col(2).array() > 0)).all());
    save(X.topRows(0), folder.path() / name);
    CHECK(load<Eigen::MatrixXf>(folder.path() / name).cols() == 70);
  }
  CHECK_THROWS_WITH(save({{"X", X}, {"X", X}}, folder.path() / "x.npz"), ContainsText("its own"));
}

TEST_CASE("An archive may hold more arrays than 16 bits count", "[slow]") {
  const Eigen::VectorXi values = Eigen::VectorXi::LinSpaced(70000, 0, 69999);
  std::vector<NamedArray> arrays;
  for (const int k : values) arrays.emplace_back(std::to_string(k), values.segment(k, 1));
  std::stringstream stream;
  save(arrays, stream);
  CHECK(load<Eigen::VectorXi>(stream, "69000")[0] == 69000);
}

TEST_CASE("A damaged file of matrices is refused, or gives the same matrix") {
  const std::string compressed = Source(from_numpy("compressed.npz")).read();
  const auto sound = load<Eigen::VectorXd>(from_numpy("compressed.npz"), "squares");
  int refused = 0;
  for (std::size_t at = 0; at < compressed.size(); ++at) {
    std::string flipped = compressed;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    try {
      const auto found = load<Eigen::VectorXd>(std::istringstream(flipped), "squares");
      CHECK(found == sound);
    } catch (const FileError&) {
      ++refused;
    }
  }
  CHECK(refused > 500);
  std::string npy = Source(from_numpy("rows.npy")).read();
  for (std::size_t size = 0; size < npy.size(); ++size)
    CHECK_THROWS_WITH(load<Eigen::MatrixXd>(std::istringstream(npy.substr(0, size))),
                      ContainsText("cut short"));
  npy.replace(npy.find("(2, 3)"), 24, "(99999999999, 9999999), ");
  CHECK_THROWS_WITH(load<Eigen::MatrixXd>(std::istringstream(npy)), ContainsText("an array needs"));
}

}  // namespace unnorm::test::matrices
