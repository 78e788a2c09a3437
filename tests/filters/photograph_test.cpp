#include <filesystem>

#include "support/catch.hpp"
#include "support/patches.hpp"
#include "support/pgm.hpp"
#include "unnorm/filters.hpp"
#include "unnorm/nce.hpp"
#include "unnorm/nce/train.hpp"

namespace unnorm::test::photograph {

constexpr Index kSide = 8;
constexpr Index kDimension = 25;

/// The largest share of a filter's energy that a quarter of the patch holds.
double localisation(const Eigen::MatrixXd& filter) {
  constexpr Index kHalf = kSide / 2;
  double most = 0;
  for (Index i = 0; i <= kHalf; ++i) {
    for (Index j = 0; j <= kHalf; ++j) {
      most = std::max(most, filter.block(i, j, kHalf, kHalf).squaredNorm());
    }
  }
  return most / filter.squaredNorm();
}

/// The coherence of a filter's gradients: 1 for parallel stripes, and 0 if no direction stands out.
double orientation(const Eigen::MatrixXd& filter) {
  const auto corner = [&](Index i, Index j) { return filter.block(i, j, kSide - 1, kSide - 1); };
  const Eigen::MatrixXd rising = corner(0, 1) - corner(1, 0);
  const Eigen::MatrixXd falling = corner(1, 1) - corner(0, 0);
  return std::hypot(rising.squaredNorm() - falling.squaredNorm(),
                    2 * rising.cwiseProduct(falling).sum()) /
         (rising.squaredNorm() + falling.squaredNorm());
}

double mean_of(double (*measure)(const Eigen::MatrixXd&), const Eigen::MatrixXd& filters) {
  double sum = 0;
  for (Index k = 0; k < filters.rows(); ++k) sum += measure(filters.row(k).reshaped(kSide, kSide));
  return sum / static_cast<double>(filters.rows());
}

TEST_CASE("On a photograph a learned density beats Laplace, and two layers beat one", "[slow]") {
  const auto file =
      std::filesystem::path(__FILE__).parent_path() / "../../examples/data/gravel.pgm";
  const example::Patches patches =
      example::cut_patches({example::read_pgm(file)}, kSide, 60'000, 0);
  const Sphering sphering = fit_sphering(patches.training, kDimension);
  const Eigen::MatrixXf training = sphering.transform(patches.training);
  const Eigen::MatrixXf held_out = sphering.transform(patches.held_out);
  const SphereNoise<float> noise(kDimension, sphering.radius());
  const auto train = [&](const auto& model, const Eigen::VectorXd& start) {
    return train_nce(model, training, noise,
                     {.threads = 1, .max_iterations = 2000, .start = start, .learning_rate = 0.01});
  };
  const auto loss = [&](const auto& fit) {
    return held_out_loss(fit, held_out, noise, {.noise_ratio = 10});
  };

  const OneLayerModel<float> laplace(kDimension, {.nonlinearity = Nonlinearity::laplace});
  const OneLayerModel<float> learned(kDimension);
  const TwoLayerModel<float> two(kDimension);
  const auto first = train(laplace, {});
  // Laplace gets the second round of training that the learned density gets.
  const auto longer = train(laplace, first.parameters);
  const auto second = train(learned, learned.start_from(laplace.filters(first.parameters)));
  const auto third = train(two, two.start_from(learned.filters(second.parameters)));
  CHECK(loss(second) < loss(longer) - 0.02);
  CHECK(loss(third) < loss(second) - 0.05);

  const Eigen::MatrixXd random = learned.filters(learned.start(training)) * sphering.whitening;
  const Eigen::MatrixXd filters = learned.filters(second.parameters) * sphering.whitening;
  CHECK(mean_of(localisation, filters) > mean_of(localisation, random) + 0.2);
  CHECK(mean_of(orientation, filters) > mean_of(orientation, random) + 0.2);
}

}  // namespace unnorm::test::photograph
