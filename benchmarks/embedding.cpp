// The library's side of embedding.py. Matrices are in float.
//   embedding graph X OUTPUT                       writes the indices of 15 neighbours
//   embedding map X EXAGGERATION OUTPUT [NEW OUTPUT]   0 is the default exaggeration
#include "unnorm/embedding.hpp"

#include <string>
#include <vector>

#include "support/exchange.hpp"
#include "support/memory.hpp"
#include "support/timing.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const Eigen::MatrixXf x = bench::read_matrix<float>(words.at(1));
  if (words[0] == "graph") {
    unnorm::Neighbors found;
    bench::report("seconds",
                  bench::best_seconds([&] { found = unnorm::nearest_neighbors(x, 15); }));
    bench::report("recall", found.recall);
    bench::write_matrix(words.at(2), found.indices.cast<double>());
    return 0;
  }
  unnorm::EmbeddingOptions options;
  if (words.at(2) != "0") options.exaggeration = std::stod(words[2]);
  unnorm::Embedding map;
  bench::report("bytes", bench::peak_bytes_during([&] {
                  bench::report("seconds",
                                bench::seconds([&] { map = fit_embedding(x, options); }));
                }));
  bench::report("kept", map.summary.neighbors_kept);
  bench::write_matrix(words.at(3), map.points);
  if (words.size() > 4) {
    const Eigen::MatrixXf fresh = bench::read_matrix<float>(words[4]);
    Eigen::MatrixXd places;
    bench::report("placing", bench::seconds([&] { places = map.transform(fresh); }));
    bench::write_matrix(words.at(5), places);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "embedding: %s; the top of embedding.cpp gives the usage\n", error.what());
  return 1;
}
