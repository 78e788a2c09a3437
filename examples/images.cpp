// Learns filters from patches of photographs, by telling the patches from uniform noise on a
// sphere. None of these models has a normaliser in closed form. Each starts from a simpler one's
// filters, and all are judged on the same held-out patches against the same noise.

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include "support/example.hpp"
#include "support/patches.hpp"
#include "unnorm/filters.hpp"
#include "unnorm/nce.hpp"
#include "unnorm/nce/train.hpp"

namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// Fits one model after another to the same patches, and prints a line for each.
class Contest {
 public:
  Contest(const example::Patches& patches, const unnorm::Sphering& sphering, int steps,
          std::uint64_t seed)
      : training_(sphering.transform(patches.training)),
        held_out_(sphering.transform(patches.held_out)),
        noise_(sphering.dimension(), sphering.radius()),
        steps_(steps),
        seed_(seed) {
    std::cout << training_.rows() << " patches to train on and " << held_out_.rows()
              << " held out, in " << sphering.dimension() << " dimensions\n\n"
              << "held-out J/T (higher is better)\n";
  }

  /// Returns the fitted parameters. An empty start means random filters.
  template <class Model>
  Eigen::VectorXd fit(const std::string& name, const Model& model,
                      const Eigen::VectorXd& start = {}) const {
    example::ProgressLine line;
    const auto show = [&](const unnorm::Progress& now) {
      line.show(name + ": step " + std::to_string(now.iteration));
      return true;
    };
    const auto fit = unnorm::train_nce(model, training_, noise_,
                                       {.noise_ratio = 3,
                                        .seed = seed_,
                                        .max_iterations = steps_,
                                        .start = start,
                                        .progress = show});
    line.clear();
    const double loss = unnorm::held_out_loss(fit, held_out_, noise_, {.noise_ratio = 10});
    std::cout << std::fixed << std::setprecision(3) << std::setw(8) << -loss << "  " << name
              << std::endl;
    return fit.parameters;
  }

 private:
  Eigen::MatrixXf training_;
  Eigen::MatrixXf held_out_;
  unnorm::SphereNoise<float> noise_;
  int steps_;
  std::uint64_t seed_;
};

/// A strip for each of the first pools: its strongest filters side by side, each with a contrast
/// that shows its weight.
MatrixXd pool_strips(const MatrixXd& pooling, const MatrixXd& filters, Index side, Index shown) {
  constexpr Index kPools = 33;
  MatrixXd strips = MatrixXd::Zero(std::min(kPools, pooling.rows()), shown * side * side);
  std::vector<Index> order(filters.rows());
  for (Index pool = 0; pool < strips.rows(); ++pool) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](Index a, Index b) { return pooling(pool, a) > pooling(pool, b); });
    for (Index place = 0; place < std::min(shown, filters.rows()); ++place) {
      const Eigen::RowVectorXd filter = filters.row(order[place]);
      const double contrast = std::sqrt(pooling(pool, order[place])) / filter.cwiseAbs().maxCoeff();
      for (Index y = 0; y < side; ++y) {
        strips.row(pool).segment((y * shown + place) * side, side) =
            contrast * filter.segment(y * side, side);
      }
    }
  }
  return strips;
}

/// Adds a panel with the nonlinearity that a model has learned, from 0 to `end`.
template <class Model>
void plot_nonlinearity(example::Figure& figure, const Model& model, const Eigen::VectorXd& theta,
                       double end, const example::Axes& axes) {
  const Eigen::VectorXd u = Eigen::VectorXd::LinSpaced(200, 0, end);
  figure.plot(axes).line(u, model.nonlinearity(theta, u));
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&] {
    std::vector<std::string> files;
    std::string folder = ".";
    Index side = 16;
    Index dimension = 0;
    Index places = 250'000;
    int steps = 7000;
    std::uint64_t seed = 0;
    example::parse_arguments(
        argc, argv, "Learns filters from patches of photographs, and draws them.",
        {{"FILE", &files, "photographs as PGM files; without any, one that comes with unnorm"},
         {"--side", &side, "the width and height of a patch, in pixels"},
         {"--dimension", &dimension, "the principal components to keep; 0 keeps about 4 in 10"},
         {"--patches", &places, "the number of places to cut patches from"},
         {"--steps", &steps, "the most mini-batches for each model"},
         {"--seed", &seed, "the seed of the random numbers"},
         {"--output", &folder, "the folder for the results"}});
    if (files.empty()) files = {EXAMPLE_DATA_DIR "/gravel.pgm"};
    example::Outputs outputs(folder, files);
    std::vector<MatrixXd> images(files.size());
    std::ranges::transform(files, images.begin(), example::read_pgm);
    const example::Patches patches = example::cut_patches(images, side, places, seed);
    const Index d = dimension > 0 ? dimension : std::max<Index>(2, (2 * side / 3) * (2 * side / 3));
    const unnorm::Sphering sphering = unnorm::fit_sphering(patches.training, d);

    const Contest contest(patches, sphering, steps, seed);
    example::Figure figure("Filters learned by noise-contrastive estimation",
                           {.columns = 3, .panel_width = 440, .panel_height = 440});
    const auto keep = [&](const std::string& title, const std::string& file, const MatrixXd& w) {
      MatrixXd on_pixels = w * sphering.whitening;
      figure.tiles(title, on_pixels, side);
      outputs.add(file, example::csv(example::numbered("pixel", side * side), on_pixels));
      return on_pixels;
    };

    const auto fit_one_layer = [&](const unnorm::OneLayerModel<float>& learned, Index count,
                                   const std::string& file) {
      const std::string name = "one layer, " + std::to_string(count) + " filters";
      const unnorm::OneLayerModel<float> laplace(
          d, {.filters = count, .nonlinearity = unnorm::Nonlinearity::laplace, .seed = seed});
      const MatrixXd start = laplace.filters(contest.fit(name + ", Laplace", laplace));
      Eigen::VectorXd theta =
          contest.fit(name + ", learned nonlinearity", learned, learned.start_from(start));
      keep(name, file, learned.filters(theta));
      return theta;
    };

    const unnorm::OneLayerModel<float> one(d);
    const Eigen::VectorXd first = fit_one_layer(one, d, "one_layer.csv");
    fit_one_layer(unnorm::OneLayerModel<float>(d, {.filters = 2 * d}), 2 * d, "overcomplete.csv");
    plot_nonlinearity(
        figure, one, first, 6,
        {.title = "one layer: the nonlinearity", .x_label = "|w · x|", .y_label = "f"});

    const unnorm::TwoLayerModel<float> two(d, {.seed = seed});
    const Eigen::VectorXd theta =
        contest.fit("two layers", two, two.start_from(one.filters(first)));
    const MatrixXd filters = keep("two layers: the filters", "two_layers.csv", two.filters(theta));
    constexpr Index kShown = 4;
    figure.tiles("two layers: the strongest filters of some pools",
                 pool_strips(two.pooling(theta), filters, side, kShown), kShown * side);
    plot_nonlinearity(
        figure, two, theta, 4,
        {.title = "two layers: the nonlinearity", .x_label = "ln(1 + y)", .y_label = "f"});
    outputs.add("pooling.csv", example::csv(example::numbered("filter", d), two.pooling(theta)));
    outputs.add("images.svg", figure.svg());
    std::cout << '\n';
    outputs.write();
  });
}
