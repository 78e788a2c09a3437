// Skip-gram with negative sampling, with the same bits on any number of threads.
//
// The words are dealt into B blocks. A round sorts the pairs of some passages into B × B cells, by
// the blocks of their two words, and a cell takes its negatives from the block of its contexts. The
// cells of a diagonal then share no row, and run side by side (Gemulla et al., 2011). The words are
// dealt afresh now and then, so that each meets all others as negatives.
#pragma once

#include <bit>
#include <cmath>
#include <numeric>

#include "unnorm/engine/sparse_updates.hpp"
#include "unnorm/stats/alias_table.hpp"
#include "unnorm/words/pair_kernel.hpp"
#include "unnorm/words/word_vectors.hpp"

namespace unnorm {
namespace detail {

/// One run of `fit_word_vectors`. Its arguments must outlive it.
class SkipGram {
 public:
  UNNORM_LAZY SkipGram(const Check& check, const Corpus& corpus, const WordVectorOptions& options)
      : check_(check),
        corpus_(corpus),
        options_(options),
        ids_(frequent_words(check, corpus, options.min_count)),
        blocks_(block_count(size())),
        senders_(2 * blocks_),
        cells_(senders_, blocks_ * blocks_, options.threads),
        entries_(corpus.words().size()),
        random_(options.seed, "skip-gram") {
    check.that(size() >= 2, "the number of words that occur options.min_count times", size(),
               "at least 2");
    check.that(size() * options.dimension <= kMaxNumbers, "the number of words times the dimension",
               size() * options.dimension, "at most ", kMaxNumbers, "; raise options.min_count");
    inputs_ = RowTable(size(), options.dimension);
    outputs_ = RowTable(size(), options.dimension);
    inputs_.randomize(0, options.dimension, 1 / static_cast<float>(options.dimension),
                      Random(options.seed, "word vectors"));
    set_entries();
  }

  UNNORM_LAZY WordVectors run() {
    Monitor monitor(options_.progress);
    for (int epoch = 0; epoch < options_.epochs && !monitor.cancelled(); ++epoch) {
      run_epoch(epoch, monitor);
    }
    if (monitor.cancelled()) summary_.status = Status::cancelled;
    if (summary_.pairs == 0 && !monitor.cancelled()) {
      check_.refuse("no sentence has two of the frequent words, so no word has a context");
    }
    std::vector<std::string> words;
    words.reserve(ids_.size());
    for (const int id : ids_) words.push_back(corpus_.words()[id]);
    RowMajorMatrix<float> vectors = inputs_.columns(0, options_.dimension);
    if (!all_finite(vectors)) fail_as_diverged();
    WordVectors result(std::move(words), std::move(vectors));
    result.summary = summary_;
    return result;
  }

 private:
  static constexpr Index kMaxNumbers = Index{1} << 33;  // 64 GB in the two tables
  static constexpr Index kPassage = 1024;               // tokens; no window reaches across two

  /// What a word of the corpus is to training.
  struct Entry {
    int row = -1;  // none for a rare word
    float keep = 0;
    int block = 0;
  };

  struct Pair {
    int input;
    int output;
  };

  Index size() const { return std::ssize(ids_); }

  /// The most threads that can be kept busy. A block needs enough words to draw negatives from.
  static Index block_count(Index words) {
    const Index enough = words < 100'000     ? std::min<Index>(words / 256, 8)
                         : words < 1'000'000 ? 16
                                             : 32;
    return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(std::max<Index>(enough, 1))));
  }

  void set_entries() {
    double total = 0;
    for (const int id : ids_) total += static_cast<double>(corpus_.counts()[id]);
    // Among a few words, all are frequent, and the usual threshold would leave hardly any token.
    const double threshold = options_.subsampling > 0
                                 ? options_.subsampling
                                 : std::max(1e-4, 2 / static_cast<double>(size()));
    for (int row = 0; row < size(); ++row) {
      const auto count = static_cast<double>(corpus_.counts()[ids_[row]]);
      const double rarity = threshold * total / count;
      entries_[ids_[row]] = {row, static_cast<float>(std::sqrt(rarity) + rarity)};
      noise_weights_.push_back(std::pow(count, 0.75));
    }
  }

  /// Words of like frequency go to different blocks, which keeps the cells about equally full.
  UNNORM_LAZY void deal() {
    std::vector<std::vector<int>> members(blocks_);
    std::vector<int> turn(blocks_);
    std::iota(turn.begin(), turn.end(), 0);
    for (int row = 0; row < size(); ++row) {
      if (row % blocks_ == 0) random_.shuffle(turn);
      members[entries_[ids_[row]].block = turn[row % blocks_]].push_back(row);
    }
    noise_.resize(blocks_);
    parallel_for(blocks_, options_.threads, [&](Index block, int) {
      std::vector<double> weights;
      for (const int row : members[block]) weights.push_back(noise_weights_[row]);
      noise_[block] = AliasTable(members[block], std::move(weights));
    });
  }

  UNNORM_LAZY void run_epoch(int epoch, Monitor& monitor) {
    // The cuts between passages move, so that no pair is always lost to one.
    const Index offset = random_.below(kPassage);
    std::vector<Index> starts;
    for (Index first = -offset; first < corpus_.size(); first += kPassage) starts.push_back(first);
    random_.shuffle(starts);
    // In each round rows move between the threads' caches, so rounds are long if there are enough.
    const Index cells = blocks_ * blocks_;
    const Index per_round =
        std::clamp<Index>(std::ssize(starts) * options_.epochs / 50, cells, 8 * cells);
    const Index rounds = (std::ssize(starts) - 1) / per_round + 1;
    const Index between_deals = 1 + 64 * size() / (per_round * kPassage);
    double loss = 0;
    Index pairs = 0;
    for (Index round = 0; round < rounds && !monitor.cancelled(); ++round) {
      if (round % between_deals == 0) deal();
      const Index first = std::ssize(starts) * round / rounds;
      const Index last = std::ssize(starts) * (round + 1) / rounds;
      const auto done = [&](double rounds_done) {
        return (epoch + rounds_done / static_cast<double>(rounds)) / options_.epochs;
      };
      const auto [own_loss, own_pairs] =
          run_round(std::span(starts).subspan(first, last - first),
                    options_.learning_rate * (1 - done(static_cast<double>(round) + 0.5)));
      loss += own_loss;
      pairs += own_pairs;
      const double mean = own_loss / static_cast<double>(std::max<Index>(own_pairs, 1));
      // Vectors of zeros have the loss (1 + K) ln 2.
      if (!(mean < 2 * static_cast<double>(1 + options_.negatives))) fail_as_diverged();
      const auto percent = static_cast<int>(100 * done(static_cast<double>(round + 1)));
      if (percent > std::exchange(percent_, percent)) monitor.report({"training", percent, mean});
    }
    summary_.pairs += pairs;
    summary_.loss = loss / static_cast<double>(std::max<Index>(pairs, 1));
  }

  /// Trains on the passages that begin at these positions. Returns their loss, and their pairs.
  UNNORM_LAZY std::pair<double, Index> run_round(std::span<const Index> starts, double rate) {
    const std::uint64_t seed = random_.bits();
    cells_.fill([&](Index sender, int, Mailboxes<Pair>::Outbox& cells) {
      for (Index i = sender; i < std::ssize(starts); i += senders_) {
        post_pairs(starts[i], Random(seed, "pairs", i), cells);
      }
    });
    std::vector<std::pair<double, Index>> of_cells(blocks_ * blocks_);
    // In this order a thread keeps its blocks for as long as possible, also from round to round.
    for (Index turn = 0; turn < blocks_; ++turn) {
      const Index diagonal = is_reversed_ ? blocks_ - 1 - turn : turn;
      cells_.open(
          blocks_, [&](Index block) { return block * blocks_ + (block ^ diagonal); },
          [&](Index cell, int, std::vector<Pair>& pairs) {
            of_cells[cell] = {train(pairs, noise_[cell % blocks_], static_cast<float>(rate),
                                    Random(seed, "negatives", cell)),
                              std::ssize(pairs)};
          });
    }
    is_reversed_ = !is_reversed_;
    std::pair<double, Index> total;
    for (const auto& [loss, pairs] : of_cells) total = {total.first + loss, total.second + pairs};
    return total;
  }

  void post_pairs(Index start, Random random, Mailboxes<Pair>::Outbox& cells) const {
    std::array<Entry, kPassage + 1> kept;
    Index count = 0;
    const auto end_sentence = [&] {
      for (Index i = 0; i < count; ++i) {
        const auto reach = 1 + static_cast<Index>((random.bits() >> 32) * options_.window >> 32);
        std::vector<Pair>* row = &cells[kept[i].block * blocks_];
        for (Index j = std::max<Index>(i - reach, 0); j < std::min(i + reach + 1, count); ++j) {
          if (j != i) row[kept[j].block].push_back({kept[i].row, kept[j].row});
        }
      }
      count = 0;
    };
    for (Index i = std::max<Index>(start, 0); i < std::min(start + kPassage, corpus_.size()); ++i) {
      if (corpus_.begins_sentence(i)) end_sentence();
      kept[count] = entries_[corpus_.id(i)];
      count += static_cast<Index>(random.uniform<float>() < kept[count].keep);
    }
    end_sentence();
  }

  /// Trains on the pairs of a cell, and returns their loss.
  UNNORM_LAZY double train(const std::vector<Pair>& pairs, const AliasTable& noise, float rate,
                           Random random) {
    constexpr int kPairs = PairGroup::kPairs;
    constexpr int kNegatives = PairGroup::kNegatives;
    const Index count = std::ssize(pairs);
    std::array<int, kNegatives> next;
    const auto draw = [&] {
      for (int& row : next) outputs_.prefetch_to_write(row = noise.draw(random.bits()));
    };
    draw();
    // A group takes its pairs from all over the cell. Neighbours often share a word, whose steps
    // would add up.
    const Index groups = (count + kPairs - 1) / kPairs;
    PairGroup group;
    double loss = 0;
    for (Index g = 0; g < groups; ++g) {
      for (Index drawn = 0; drawn < options_.negatives; drawn += kNegatives) {
        const std::array<int, kNegatives> negatives = next;
        draw();
        for (int k = 0; k < kNegatives; ++k) group.negatives[k] = outputs_[negatives[k]];
        group.absent.fill(0);
        for (int i = 0; i < kPairs; ++i) {
          const Index at = i * groups + g;
          const Pair ahead = pairs[std::min(at + 1, count - 1)];
          inputs_.prefetch_to_write(ahead.input);
          outputs_.prefetch_to_write(ahead.output);
          const Pair pair = pairs[std::min(at, count - 1)];
          group.inputs[i] = inputs_[pair.input];
          group.outputs[i] = outputs_[pair.output];
          float* absent = &group.absent[i * (1 + kNegatives)];
          if (at >= count || drawn > 0) absent[0] = -kInfinity<float>;
          if (at >= count || drawn + kNegatives > options_.negatives) {
            const Index present = at >= count ? 0 : options_.negatives - drawn;
            std::fill(absent + 1 + present, absent + 1 + kNegatives, -kInfinity<float>);
          }
        }
        loss += group.step(inputs_.width(), rate);
      }
    }
    return loss;
  }

  [[noreturn]] void fail_as_diverged() const {
    check_.fail(Cause::no_finite_optimum,
                "training diverged at options.learning_rate = ", options_.learning_rate,
                "; lower it");
  }

  const Check& check_;
  const Corpus& corpus_;
  const WordVectorOptions& options_;
  std::vector<int> ids_;  // in the corpus, of the word in each row
  Index blocks_;
  Index senders_;
  Mailboxes<Pair> cells_;
  std::vector<Entry> entries_;
  std::vector<double> noise_weights_;
  std::vector<AliasTable> noise_;  // of each block
  RowTable inputs_;
  RowTable outputs_;
  Random random_;
  WordVectorSummary summary_;
  int percent_ = 0;
  bool is_reversed_ = false;
};

}  // namespace detail

template <class>
WordVectors fit_word_vectors(const Corpus& corpus, const WordVectorOptions& options) {
  const detail::Check check("fit_word_vectors");
  check.between("options.dimension", options.dimension, 1, 1 << 14);
  check.between("options.window", options.window, 1, 256);
  check.between("options.negatives", options.negatives, 1, 1000);
  check.that(options.epochs >= 1, "options.epochs", options.epochs, "at least 1");
  check.positive("options.learning_rate", options.learning_rate);
  check.non_negative("options.subsampling", options.subsampling);
  check.threads(options.threads);
  return detail::SkipGram(check, corpus, options).run();
}

}  // namespace unnorm
