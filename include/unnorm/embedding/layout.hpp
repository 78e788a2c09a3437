// Gradient descent on a map, with momentum and a gain for each coordinate (Jacobs, 1988). The
// normaliser follows its estimate, the mean of Σⱼ qᵢⱼ, times the exaggeration. That is large at
// first, so that clusters gather before they spread.
#pragma once

#include <optional>

#include "unnorm/embedding/forces.hpp"
#include "unnorm/embedding/options.hpp"
#include "unnorm/neighbors/nearest.hpp"

namespace unnorm::detail {

/// The share of their neighbours that a sample of the rows has among as many nearest in the map.
UNNORM_LAZY double neighbors_kept(const NeighborTable& table, const Places& places, int threads) {
  const std::vector<Index> sample = Random(0, "neighbors kept").subsample(table.rows(), 4096);
  const Index k = std::min(table.cols() + 1, table.rows());
  const Eigen::MatrixXi found = nearest_neighbors(places, DataView(places).gather<float>(sample), k,
                                                  {.recall = 1, .threads = threads})
                                    .indices;
  Index listed = 0;
  Index kept = 0;
  for (Index i = 0; const Index row : sample) {
    const Index count = (table.row(row).array() >= 0).count();
    for (const int other : found.row(i++).head(count + 1))
      kept += (table.row(row).array() == other).count();
    listed += count;
  }
  return listed > 0 ? static_cast<double>(kept) / static_cast<double>(listed) : 1;
}

/// One run. The options must outlive it.
template <int Dimension>
class MapLayout {
 public:
  MapLayout(NeighborTable table, NeighborGraph graph, Places start, const EmbeddingOptions& options)
      : table_(std::move(table)),
        graph_(std::move(graph)),
        options_(options),
        threads_(table_.rows() < 1000 ? 1 : options.threads),
        places_(std::move(start)),
        tree_(places_.rows(), places_.cols(), threads_),
        views_(tree_.leaves()),
        state_(Columns::Zero(kLeaf, 3 * places_.cols() * tree_.leaves())),
        similarity_(static_cast<double>(table_.rows() - 1)),
        originals_(table_.rows()) {
    std::iota(originals_.begin(), originals_.end(), 0);
  }

  Places run(EmbeddingSummary& summary) {
    constexpr double kEarly = 6;
    Monitor monitor(options_.progress);
    while (summary.iterations < options_.iterations && !monitor.cancelled()) {
      const double done = static_cast<double>(summary.iterations) / options_.iterations;
      const double early = std::clamp((0.15 - done) / 0.1, 0.0, 1.0);
      const double exaggeration =
          options_.exaggeration * std::pow(std::max(kEarly / options_.exaggeration, 1.0), early);
      const bool reorders = summary.iterations % 8 == 0;
      reorders ? reorder() : tree_.update(places_, false);
      if (summary.iterations % 160 == 0 || summary.iterations == 48) renumber();
      const bool reports = ++summary.iterations % 10 == 0 && options_.progress;
      const double loss = step(exaggeration, reorders, reports);
      if (reports) monitor.report({"mapping", summary.iterations, loss});
    }
    if (monitor.cancelled()) summary.status = Status::cancelled;
    graph_.reset();
    summary.neighbors_kept = neighbors_kept(table_, places_, options_.threads);
    Places result(places_.rows(), places_.cols());
    for (Index i = 0; i < result.rows(); ++i) result.row(originals_[i]) = places_.row(i);
    return result;
  }

 private:
  static constexpr Index kLeaf = NoiseTree::kLeaf;
  static constexpr float kFinest = 0.7F;
  using Columns = Eigen::Array<float, kLeaf, Eigen::Dynamic>;
  enum Part { kNext, kVelocity, kGain };  // the last is kept less 1

  float* state(Index leaf, Part part, Index j) {
    return &state_(0, (3 * leaf + part) * places_.cols() + j);
  }

  /// Calls use(position in `places_`, entry) for one part of the state of all points.
  template <class Use>
  void for_each_entry(Part part, const Use& use) {
    const Index d = Dimension > 0 ? Dimension : places_.cols();
    for (Index leaf = 0; leaf < tree_.leaves(); ++leaf) {
      float* entries = state(leaf, part, 0);
      for (Index i = 0, count = tree_.rows_in(leaf); i < count; ++i) {
        for (Index j = 0; j < d; ++j) use(tree_.row(leaf, i) * d + j, entries[j * kLeaf + i]);
      }
    }
  }

  /// Numbers the rows as they lie in the map, so that a step reads memory nearly in order.
  void renumber() {
    const std::vector<int> order = tree_.take_order();
    graph_.reset();
    table_ = renumbered(table_, order, threads_);
    graph_.emplace(table_, threads_);
    const Places places = places_;
    const std::vector<int> originals = originals_;
    for (Index i = 0; i < places.rows(); ++i) {
      places_.row(i) = places.row(order[i]);
      originals_[i] = originals[order[i]];
    }
  }

  void reorder() {
    Eigen::MatrixX2f motion(places_.size(), 2);
    for (const Part part : {kVelocity, kGain}) {
      for_each_entry(part, [&](Index at, float entry) { motion(at, part - 1) = entry; });
    }
    tree_.update(places_, true);
    for (const Part part : {kVelocity, kGain}) {
      for_each_entry(part, [&](Index at, float& entry) { entry = motion(at, part - 1); });
    }
  }

  /// Returns the loss for each row, with the noise's part to first order.
  double step(double exaggeration, bool is_reordered, bool with_loss) {
    const Index d = places_.cols();
    const auto c = static_cast<float>(exaggeration * similarity_);
    const auto add_leaf = [&](Index leaf, int thread, Totals& totals) {
      NoiseTree::View& view = views_[leaf];
      if (is_reordered) tree_.look_from(leaf, coarseness_, view);
      LeafForces<Dimension>& forces = forces_.get(thread);
      const ForceSums sums = forces.find(*graph_, places_, tree_, leaf, view, c, with_loss);
      totals[0] += sums.similarity;
      totals[1] += sums.loss;
      totals[2] += static_cast<double>(kLeaf * (view.nodes.size() + kLeaf * view.leaves.size()));
      for (Index j = 0; j < d; ++j) {
        move(forces, leaf, j);
        const Eigen::Map<Eigen::VectorXf> next(state(leaf, kNext, j), tree_.rows_in(leaf));
        totals[3] += next.squaredNorm();
        totals[4 + j] += next.sum();
      }
    };
    const Eigen::VectorXd means = parallel_sum(tree_.leaves(), 4 + d, threads_, add_leaf, 4) /
                                  static_cast<double>(places_.rows());
    for_each_entry(kNext, [&](Index at, float entry) { places_.data()[at] = entry; });
    similarity_ = std::max(means[0], 1e-3);
    // Where the graph holds together too well, the exaggeration shrinks the map without end.
    constexpr double kLeastSize = 0.01;
    const double size = std::sqrt(std::max(means[3] - means.tail(d).squaredNorm(), 1e-30));
    growth_ = static_cast<float>(std::clamp(kLeastSize / size, 1.0, 10.0));
    centre_ = means.tail(d).template cast<float>();
    // In many dimensions a tree gathers little, so it is made coarser until a step is cheap again.
    constexpr double kMostNoise = 1000;
    coarseness_ = std::clamp(coarseness_ * (means[2] > kMostNoise ? 1.1F : 0.99F), kFinest, 1e6F);
    return means[1] + means[0] / c;
  }

  /// Finds the next value of coordinate j for the points of a leaf.
  void move(const LeafForces<Dimension>& forces, Index leaf, Index j) {
    constexpr float kMomentum = 0.8F;
    const auto longest = simd::broadcast(5.F);
    for (Index i = 0; i < kLeaf; i += simd::kLanes<float>) {
      const auto degree = simd::max(simd::load(forces.degrees + i), simd::broadcast(1.F));
      const auto slope = simd::load(&forces.gradient[j][i]) / degree;
      auto velocity = simd::load(state(leaf, kVelocity, j) + i);
      auto gain = 1 + simd::load(state(leaf, kGain, j) + i);
      gain = slope * velocity < 0 ? gain + 0.2F : simd::max(0.8F * gain, simd::broadcast(0.01F));
      velocity =
          growth_ * simd::min(simd::max(kMomentum * velocity - gain * slope, -longest), longest);
      const auto place = simd::load(tree_.panel(leaf) + j * kLeaf + i) - centre_[j];
      simd::store(state(leaf, kGain, j) + i, gain - 1);
      simd::store(state(leaf, kVelocity, j) + i, velocity);
      simd::store(state(leaf, kNext, j) + i, growth_ * place + velocity);
    }
  }

  NeighborTable table_;
  std::optional<NeighborGraph> graph_;
  const EmbeddingOptions& options_;
  int threads_;
  Places places_;
  NoiseTree tree_;
  std::vector<NoiseTree::View> views_;
  Columns state_;  // in the order of the leaves, so that each task writes memory of its own
  PerThread<LeafForces<Dimension>> forces_{threads_};
  double similarity_;
  std::vector<int> originals_;  // the caller's number of each row
  float coarseness_ = kFinest;
  float growth_ = 1;
  Eigen::VectorXf centre_ = Eigen::VectorXf::Zero(places_.cols());
};

/// The map of a table of at least two rows. x, which may be null, has the rows themselves.
UNNORM_LAZY Places lay_out(NeighborTable table, const DataView* x, const EmbeddingOptions& options,
                           EmbeddingSummary& summary) {
  NeighborGraph graph(table, options.threads);
  Places start = first_places(graph, x, options.dimension, options.seed, options.threads);
  const auto run = [&]<int Dimension>(std::integral_constant<int, Dimension>) {
    return MapLayout<Dimension>(std::move(table), std::move(graph), std::move(start), options)
        .run(summary);
  };
  if (options.dimension == 2) return run(std::integral_constant<int, 2>());
  if (options.dimension == 3) return run(std::integral_constant<int, 3>());
  return run(std::integral_constant<int, 0>());
}

}  // namespace unnorm::detail
