// The files of version_1 are a promise to users: they must load for ever, and are never rewritten.
#include <cstdlib>

#include "archive/catalogue.hpp"
#include "support/catch.hpp"
#include "unnorm/npy/zip.hpp"

namespace unnorm::test::stored {

std::filesystem::path path_of(const Specimen& specimen, const std::string& ending = ".npz") {
  return std::filesystem::path(UNNORM_TESTS_DIR) / "archive/version_1" / (specimen.name + ending);
}

TEST_CASE("Writes the files that a new kind of fit lacks", "[.write_stored_fits]") {
  for (const Specimen& specimen : catalogue()) {
    if (std::filesystem::exists(path_of(specimen))) continue;
    const std::string bytes = specimen.fit().bytes;
    Destination(path_of(specimen)).write([&](std::ostream& stream) { stream << bytes; });
    const Eigen::MatrixXd rows = specimen.data.topRows(std::min<Index>(specimen.data.rows(), 8));
    const std::vector<double> results = specimen.apply(bytes, rows).values;
    save({{"rows", rows}, {"results", Eigen::VectorXd::Map(results.data(), std::ssize(results))}},
         path_of(specimen, ".results.npz"));
  }
}

TEST_CASE("Fits stored in version 1 give the results that they gave then") {
  for (const Specimen& specimen : catalogue()) {
    INFO(specimen.name);
    const auto rows = load<Eigen::MatrixXd>(path_of(specimen, ".results.npz"), "rows");
    const auto expected = load<Eigen::VectorXd>(path_of(specimen, ".results.npz"), "results");
    const Results found = specimen.apply(Source(path_of(specimen)).read(), rows);
    REQUIRE(std::ssize(found.values) == expected.size());
    // Some fits compute in float, which processors round differently.
    for (Index k = 0; k < expected.size(); ++k)
      CHECK(found.values[k] == Approx(expected[k]).epsilon(1e-4).margin(1e-4));
  }
}

/// The rounds of fuzzing for each kind of fit. UNNORM_FUZZ_ROUNDS asks for more.
int fuzz_rounds() {
  const char* asked = std::getenv("UNNORM_FUZZ_ROUNDS");
  return asked != nullptr ? std::stoi(asked) : 25;
}

TEST_CASE("A stored fit that is cut or has a bit flipped is refused, or is still the same") {
  Random random(1);
  for (const Specimen& specimen : catalogue()) {
    INFO(specimen.name);
    const std::string bytes = Source(path_of(specimen)).read();
    const Eigen::MatrixXd rows = specimen.data.topRows(1);
    const Results sound = specimen.apply(bytes, rows);
    for (int round = 0; round < fuzz_rounds(); ++round) {
      const Index at = random.below(std::ssize(bytes));
      CHECK_THROWS_WITH(specimen.apply(bytes.substr(0, at), rows), ContainsText("cut short"));
      std::string flipped = bytes;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << random.below(8)));
      try {
        const Results found = specimen.apply(flipped, rows);
        CHECK(found.values == sound.values);
      } catch (const FileError& error) {
        CHECK((error.problem() == FileProblem::altered || error.problem() == FileProblem::cut));
      }
    }
  }
}

/// The archive with one array changed in its shape or in one entry, and with sound checksums.
std::string with_array_changed(const std::string& bytes, Random& random, std::string& changed) {
  const detail::FileCheck check{"test"};
  detail::ZipReader reader(check, bytes);
  std::ostringstream stream;
  detail::ZipWriter writer(stream);
  Index until = random.below(std::ssize(reader.entries()));
  for (const auto& [name, entry] : reader.entries()) {
    detail::Array array = detail::Array::parse(check, reader.contents(name));
    std::string entries(array.bytes);
    if (until-- == 0) {
      changed = name;
      if (!array.shape.empty() && (entries.empty() || random.below(2) == 0)) {
        Index& extent = array.shape[random.below(std::ssize(array.shape))];
        extent = std::array{Index{0}, extent / 2, extent + 1, 2 * extent}[random.below(4)];
        entries.resize(std::accumulate(array.shape.begin(), array.shape.end(), array.type.size,
                                       std::multiplies<>()));
      } else {
        const auto put = [&, at = random.below(array.size()) * array.type.size](auto value) {
          std::memcpy(&entries[at], &value, array.type.size);
        };
        const double real =
            std::array{0.0, -1.0, 1e300, kInfinity<>, std::nan("")}[random.below(5)];
        if (array.type.kind != 'f') {
          put(std::array<Index, 7>{-1, 0, 1, 3, 1000, (Index{1} << 31) - 1,
                                   Index{1} << 62}[random.below(7)]);
        } else {
          put(array.type.size == 8
                  ? std::bit_cast<std::uint64_t>(real)
                  : std::bit_cast<std::uint32_t>(static_cast<float>(std::min(real, 1e38))));
        }
      }
    }
    writer.add(std::string(name), array.header(), entries);
  }
  writer.finish();
  return stream.str();
}

TEST_CASE("A stored fit whose arrays were edited is refused, or stays within its memory") {
  Random random(2);
  int refused = 0;
  for (const Specimen& specimen : catalogue()) {
    const std::string bytes = Source(path_of(specimen)).read();
    for (int round = 0; round < fuzz_rounds(); ++round) {
      std::string changed;
      const std::string edited = with_array_changed(bytes, random, changed);
      INFO(specimen.name << ' ' << changed);
      const auto try_it = [&] {
        try {
          specimen.apply(edited, specimen.data.topRows(1));
        } catch (const FileError&) {
          ++refused;
        } catch (const std::invalid_argument&) {  // from a function, which checks its fit too
          ++refused;
        }
      };
      CHECK_NOTHROW(try_it());
    }
  }
  CHECK(refused > 0);
}

}  // namespace unnorm::test::stored
