#include <sys/resource.h>

#include <csignal>

#include "archive/catalogue.hpp"
#include "support/catch.hpp"
#include "support/draws.hpp"
#include "support/scratch_folder.hpp"
#include "support/shapes.hpp"
#include "unnorm/npy/zip.hpp"

namespace unnorm::test::saving {

template <class Call>
std::optional<FileProblem> problem_of(const Call& call) {
  try {
    call();
  } catch (const FileError& error) {
    return error.problem();
  }
  return {};
}

TEST_CASE("A model and noise that were written by hand are passed in again") {
  const Eigen::MatrixXd X = sample(Checkerboard{}, 500);
  const auto model = feature_model(2, 1, [](const auto& x) { return std::array{x[0]}; });
  const auto fit = fit_nce(model, X, Checkerboard{});
  using Fit = NceFit<FeatureModel<double>>;
  const std::string bytes = saved(fit);
  CHECK(infer(loaded<Fit>(bytes, model, Checkerboard{}), X).covariance == infer(fit, X).covariance);
  CHECK_THROWS_WITH(loaded<Fit>(bytes), ContainsText("needs its model"));
  CHECK_THROWS_WITH(loaded<Fit>(bytes, model), ContainsText("needs its noise"));
  const auto other = feature_model(2, 2, [](const auto& x) { return x; });
  CHECK_THROWS_WITH(loaded<Fit>(bytes, other), ContainsText("the one passed in has 2 and 2"));
}

TEST_CASE("A file's problem is named") {
  const Eigen::MatrixXd X = normal_matrix(100, 2, 1);
  const std::string bytes = saved(fit_pca(X));
  const auto of = [](const std::string& file) {
    return problem_of([&] { loaded<Pca<double>>(file); });
  };
  CHECK(!of(bytes));
  CHECK(of("") == FileProblem::cut);
  CHECK(of("x,y\n1,2\n") == FileProblem::foreign);
  CHECK(of(saved(X)) == FileProblem::foreign);
  CHECK(of(saved(std::vector<NamedArray>{{"X", X}})) == FileProblem::foreign);
  CHECK(of(bytes + bytes) == FileProblem::altered);
  const Eigen::VectorXi two = Eigen::VectorXi::Constant(1, kFormatVersion + 1);
  CHECK(of(saved(std::vector<NamedArray>{{"format_version", two}, {"kind", two}})) ==
        FileProblem::newer);
  CHECK_THROWS_WITH(loaded<Pca<float>>(bytes), ContainsText("Pca<double>, but Pca<float>"));
  CHECK(problem_of([&] {
          loaded<NceFit<IsingModel<double>>>(saved(fit_nce(GaussianModel<double>(2), X)));
        }) == FileProblem::other_kind);
  const ScratchFolder folder;
  CHECK_THROWS_WITH(load<Pca<double>>(folder.path() / "none.npz"),
                    ContainsText("none.npz cannot be read"));
  CHECK(problem_of([&] { load<Pca<double>>(folder.path()); }) == FileProblem::system);
}

TEST_CASE("A fit's members are arrays under their own names") {
  const auto pca = fit_pca(correlated_matrix(50, 3, 2), {.components = 2});
  CHECK(load<Eigen::MatrixXd>(std::istringstream(saved(pca)), "components") == pca.components);
  CHECK(load<Eigen::VectorXi>(std::istringstream(saved(pca)), "rank")[0] == 3);
}

TEST_CASE("A save that fails leaves the old file, and nothing else") {
  const ScratchFolder folder;
  const auto path = folder.save("fit.npz", "old");
  const auto pca = fit_pca(normal_matrix(200, 100, 3));
  // Writing beyond this limit fails as on a full disk.
  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0);
  const rlimit tight{20000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const auto problem = problem_of([&] { save(pca, path); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK(problem == FileProblem::system);
  CHECK(Source(path).read() == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
  CHECK_THROWS_WITH(save(pca, folder.path() / "none/fit.npz"), ContainsText("cannot be written"));

  std::filesystem::create_symlink(path, folder.path() / "link");
  save(pca, folder.path() / "link");
  CHECK(load<Pca<double>>(path).components == pca.components);
}

}  // namespace unnorm::test::saving
