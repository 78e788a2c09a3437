// Reads a table from a compressed NumPy archive: a zip file of .npy files.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace unnorm::test {

/// Expands a stream in the DEFLATE format, whose blocks must have codes of their own.
class Inflater {
 public:
  Inflater(const std::string& bytes, std::size_t start) : bytes_(bytes), position_(8 * start) {}

  /// The expanded bytes.
  std::string read() {
    std::string text;
    for (bool is_last = false; !is_last;) {
      is_last = bits(1) == 1;
      const auto [literals, distances] = read_codes();
      for (int value = symbol(literals); value != 256; value = symbol(literals)) {
        if (value < 256) {
          text += static_cast<char>(value);
          continue;
        }
        const int length = value == 285 ? 258 : 3 + with_extra_bits(value - 257, 4);
        const int distance = 1 + with_extra_bits(symbol(distances), 2);
        for (int i = 0; i < length; ++i) text += text.at(text.size() - distance);
      }
    }
    return text;
  }

 private:
  /// A canonical Huffman code: the symbols of each length, rising.
  using Code = std::array<std::vector<int>, 16>;

  static Code code_of(const int* lengths, int count) {
    Code code;
    for (int i = 0; i < count; ++i) code.at(lengths[i]).push_back(i);
    return code;
  }

  int bits(int count) {
    int value = 0;
    for (int i = 0; i < count; ++i, ++position_) {
      value |= (static_cast<unsigned char>(bytes_.at(position_ / 8)) >> position_ % 8 & 1) << i;
    }
    return value;
  }

  int symbol(const Code& code) {
    for (std::size_t length = 1, rank = 0;; rank -= code[length++].size()) {
      rank = 2 * rank + bits(1);
      if (rank < code.at(length).size()) return code[length][rank];
    }
  }

  /// Lengths and distances come in groups of symbols, each with one more extra bit than the last.
  int with_extra_bits(int value, int group) {
    const int extra = value / group - 1;
    return extra <= 0 ? value : ((group + value % group) << extra) + bits(extra);
  }

  std::array<Code, 2> read_codes() {
    if (bits(2) != 2) throw std::runtime_error("a block of the archive has no codes of its own");
    const int literals = 257 + bits(5);
    const int distances = 1 + bits(5);
    const int given = 4 + bits(4);
    constexpr std::array kOrder{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    std::vector<int> lengths(kOrder.size());
    for (int i = 0; i < given; ++i) lengths[kOrder[i]] = bits(3);
    const Code code = code_of(lengths.data(), kOrder.size());
    for (lengths.clear(); std::ssize(lengths) < literals + distances;) {
      const int value = symbol(code);
      if (value < 16) lengths.push_back(value);
      if (value == 16) lengths.insert(lengths.end(), 3 + bits(2), lengths.at(lengths.size() - 1));
      if (value == 17) lengths.insert(lengths.end(), 3 + bits(3), 0);
      if (value == 18) lengths.insert(lengths.end(), 11 + bits(7), 0);
    }
    return {code_of(lengths.data(), literals), code_of(&lengths[literals], distances)};
  }

  const std::string& bytes_;
  std::size_t position_;  // in bits
};

/// The matrix X of an archive that starts with it. It must hold doubles, column by column.
inline Eigen::MatrixXd read_npz(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string zip = contents.str();
  // The first zip header has 30 bytes, then a name and an extra field whose lengths it ends with.
  const std::string npy = Inflater(zip, 30 + zip.at(26) + zip.at(28)).read();
  const std::string layout = "'<f8', 'fortran_order': True, 'shape': (";
  if (npy.find(layout) == std::string::npos) throw std::runtime_error("X has another layout");
  std::istringstream shape(npy.substr(npy.find(layout) + layout.size()));
  Eigen::Index rows = 0;
  Eigen::Index columns = 0;
  char comma = 0;
  shape >> rows >> comma >> columns;
  Eigen::MatrixXd X(rows, columns);
  const std::size_t size = X.size() * sizeof(double);
  std::memcpy(X.data(), &npy.at(npy.size() - size), size);
  return X;
}

}  // namespace unnorm::test
