// The training of a language model. In a step, a few blocks of tokens find their gradients side by
// side, and post them to the owners of the rows, which take a step of Adagrad. Held-out tokens say
// when to lower the rate, and when to stop.
#pragma once

#include <cmath>
#include <memory>
#include <numeric>
#include <tuple>

#include "unnorm/words/language_options.hpp"
#include "unnorm/words/token_block.hpp"

namespace unnorm::detail {

/// One run of `fit_language_model`. Its arguments must outlive it.
class LanguageTraining {
 public:
  /// The weights must have their shape and words. `counts` are those of the words.
  UNNORM_LAZY LanguageTraining(const Check& check, const Corpus& corpus,
                               const LanguageModelOptions& options, std::vector<double> counts,
                               LanguageWeights& weights)
      : check_(check),
        options_(options),
        weights_(weights),
        corpus_(corpus, weights),
        counts_(std::move(counts)),
        random_(options.seed, "language model"),
        run_(std::clamp<Index>(corpus.size() / 256, 1, kRun)),
        senders_(std::clamp<Index>(corpus.size() / 100'000, 1, 4)),
        mail_(senders_, kOwners, options.threads),
        rate_(static_cast<float>(options.learning_rate)) {
    split(corpus.size());
    start();
  }

  UNNORM_LAZY LanguageModelSummary run() {
    constexpr double kLeastGain = 0.01;  // 1% of the perplexity
    constexpr int kLeastSteps = 2000;
    const Index per_epoch = (std::ssize(runs_) - 1) / (senders_ * runs_in_block_) + 1;
    const Index interval =
        std::clamp<Index>(std::max(std::min<Index>(per_epoch, 2000), per_epoch / 3), 50, 16'000);
    const Index most = per_epoch * (options_.max_epochs > 0 ? options_.max_epochs : 1000);
    const auto may_go_on = [&] { return summary_.iterations < most && !monitor_.cancelled(); };
    lowest_loss_ = first_loss_ = summary_.loss = held_out_loss();
    best_ = {weights_.table, weights_.biases};
    int cuts = 0;
    while (cuts < 3 && may_go_on()) {
      // Rare patterns hardly show in the held-out loss, so only a clear rise ends a short run.
      const double gain = train(std::min(interval, most - summary_.iterations));
      if (gain >= (summary_.iterations < kLeastSteps ? -kLeastGain : kLeastGain)) continue;
      rate_ /= 3;
      ++cuts;
    }
    // Dropout flattens the probabilities a little. Steps without it undo that, as long as they
    // gain.
    with_dropout_ = false;
    for (int stage = 0; stage < 4 && may_go_on(); ++stage) {
      if (train(std::min<Index>({interval, 200, most - summary_.iterations})) <= 0) break;
    }
    if (cuts == 3) summary_.status = Status::converged;
    if (monitor_.cancelled()) summary_.status = Status::cancelled;
    summary_.epochs = summary_.iterations / static_cast<double>(per_epoch);
    return summary_;
  }

 private:
  static constexpr Index kRun = 15;  // neighbouring tokens, which share most rows of their contexts
  static constexpr Index kUsualNegatives = 256;  // those that the decay of meanings was chosen for
  static constexpr Index kOwners = 16;
  static constexpr Index kMasks = 1 << 12;

  /// The gradient by a row, as one sender has it.
  struct Letter {
    int row;
    int sender;
    int slot;
  };

  struct Sender {
    TokenBlock block;
    RowGradients gradient;
    std::vector<Place> places{};
  };

  UNNORM_LAZY void split(Index tokens) {
    for (Index first = 0; first < tokens; first += run_) runs_.push_back(first);
    random_.shuffle(runs_);
    const Index held = std::clamp<Index>(std::ssize(runs_) / 10, 1, 10'000 / run_);
    for (Index i = 0; i < held; ++i) {
      corpus_.add_places(runs_.back(), runs_.back() + run_, held_out_);
      runs_.pop_back();
    }
    // A block is about full, unless an epoch would then have only a few steps.
    const Index filling = kBlockRows * held / std::ssize(held_out_);
    runs_in_block_ = std::clamp<Index>(std::ssize(runs_) / 20, 1, filling);
  }

  UNNORM_LAZY void start() {
    const Index d = weights_.dimension;
    RowTable& table = weights_.table = RowTable(weights_.table_rows(), d);
    table.randomize(0, d, 0.05F, Random(options_.seed, "language weights"));
    std::fill_n(table[weights_.place_row(weights_.reach())], d, 0.F);
    for (Index p = 0; p < weights_.reach(); ++p) {
      const auto distance = static_cast<float>(p < weights_.before ? p : p - weights_.before);
      std::fill_n(table[weights_.place_row(p)], d, 1 / (1 + 0.7F * distance));
    }
    const double total = std::reduce(counts_.begin(), counts_.end());
    std::vector<double> noise_weights;
    weights_.biases.resize(weights_.size());
    for (Index w = 0; w < weights_.size(); ++w) {
      weights_.biases[w] = static_cast<float>(std::log(counts_[w] / total));
      noise_weights.push_back(std::pow(counts_[w], 0.75));
    }
    noise_ = WordNoise(noise_weights, options_.negatives);
    set_decays(WordNoise(noise_weights, kUsualNegatives), total);
    // These keep the first steps of a rare word short.
    squares_.setConstant(table.rows(), 3);
    bias_squares_.setOnes(weights_.size());
    masks_ = RowTable(2, kMasks + table.width());
    for (Index m = 0; m < 2; ++m) {
      const double dropout = m == 0 ? options_.dropout : options_.dropout / 2;
      for (Index j = 0; j < masks_.width(); ++j) {
        masks_[m][j] = random_.uniform() < dropout ? 0 : static_cast<float>(1 / (1 - dropout));
      }
    }
    const Index touched = kBlockRows * (1 + 2 * weights_.reach()) + weights_.reach() + 1 +
                          std::min(options_.negatives, weights_.size());
    for (Index s = 0; s < senders_; ++s) {
      blocks_.push_back({TokenBlock(weights_), RowGradients(table, touched)});
    }
  }

  /// A meaning shrinks in each step that touches it. More negatives than usual touch it more often,
  /// so it then shrinks by less.
  UNNORM_LAZY void set_decays(const WordNoise& usual, double tokens) {
    constexpr double kDecay = 0.15;
    for (int w = 0; w < weights_.size(); ++w) {
      const auto touched = [&](const WordNoise& noise) {
        const double in_block = std::exp(noise.log_inclusion(w)) + kBlockRows * counts_[w] / tokens;
        return -std::expm1(-static_cast<double>(senders_) * in_block);
      };
      decays_.push_back(
          static_cast<float>(kDecay * std::min(touched(usual) / touched(noise_), 1.0)));
    }
  }

  /// Takes so many steps, and returns the held-out gain. After a loss, it undoes them.
  UNNORM_LAZY double train(Index steps) {
    while (steps-- > 0 && !monitor_.cancelled()) {
      step();
      if (++summary_.iterations % 100 == 0 && steps > 0) {
        monitor_.report({"training", summary_.iterations, summary_.loss});
      }
    }
    const double loss = held_out_loss();
    if (!(loss < first_loss_ + 5)) fail_as_diverged();
    const double gain = lowest_loss_ - loss;
    lowest_loss_ = std::min(lowest_loss_, loss);
    // Among weights that the held-out tokens cannot tell apart, the latest have learnt the most.
    constexpr double kChance = 0.003;
    if (gain > -kChance) {
      summary_.loss = loss;
      best_ = std::tie(weights_.table, weights_.biases);
    } else {
      std::tie(weights_.table, weights_.biases) = best_;
    }
    monitor_.report({"training", summary_.iterations, summary_.loss});
    return gain;
  }

  UNNORM_LAZY void step() {
    if (next_run_ >= std::ssize(runs_)) {
      random_.shuffle(runs_);
      next_run_ = 0;
    }
    const std::uint64_t seed = random_.bits();
    mail_.fill([&](Index s, int, Mailboxes<Letter>::Outbox& owners) {
      Sender& sender = blocks_[s];
      Random random(seed, "block", s);
      const Index first = next_run_ + s * runs_in_block_;
      sender.places.clear();
      for (Index r = first; r < std::min(first + runs_in_block_, std::ssize(runs_)); ++r) {
        corpus_.add_places(runs_[r], runs_[r] + run_, sender.places);
      }
      // Of too many places, any may be left out.
      while (std::ssize(sender.places) > kBlockRows) {
        sender.places.erase(sender.places.begin() + random.below(std::ssize(sender.places)));
      }
      sender.block.read(corpus_, sender.places);
      perturb(sender.block, random);
      sender.gradient.clear();
      sender.block.loss(noise_);
      sender.block.add_gradient(sender.gradient);
      for (int slot = 0; const int row : sender.gradient.rows()) {
        owners[row / 16 % kOwners].push_back({row, static_cast<int>(s), slot++});
      }
    });
    next_run_ += senders_ * runs_in_block_;
    mail_.open(kOwners, std::identity(),
               [&](Index, int, std::vector<Letter>& letters) { apply(letters); });
  }

  /// Draws the negatives and the dropout. A word that occurs once is unknown half of the time,
  /// which teaches the model where new words occur (Good and Turing).
  UNNORM_LAZY void perturb(TokenBlock& block, Random& random) const {
    for (std::vector<int>* words : {&block.words, &block.contexts}) {
      for (int& word : *words) {
        if (counts_[word] < 1 && word != LanguageWeights::kEnd && random.uniform() < 0.5)
          word = LanguageWeights::kUnknown;
      }
    }
    block.draw_negatives(noise_, random);
    if (!with_dropout_) return;
    for (Index i = 0; const float*& kept : block.kept) {
      kept = masks_[++i % (weights_.reach() + 1) == 0 ? 1 : 0] + random.bits() % kMasks;
    }
  }

  /// Adagrad, with one sum of squares for each row.
  UNNORM_LAZY void apply(std::vector<Letter>& letters) {
    std::ranges::sort(letters, {}, [](const Letter& l) { return std::pair(l.row, l.sender); });
    const Index width = weights_.table.width();
    Eigen::VectorXf sum(width);
    for (auto letter = letters.begin(); letter != letters.end();) {
      const int row = letter->row;
      const Letter ahead = letter[std::min<Index>(4, letters.end() - letter - 1)];
      weights_.table.prefetch_to_write(ahead.row);
      float by_bias = 0;
      sum.setZero();
      for (; letter != letters.end() && letter->row == row; ++letter) {
        const RowGradients& gradient = blocks_[letter->sender].gradient;
        sum += Eigen::Map<const Eigen::VectorXf>(gradient.values(letter->slot), width);
        by_bias += gradient.bias(letter->slot);
      }
      squares_[row] += sum.squaredNorm() / static_cast<float>(weights_.dimension);
      const float length = rate_ / std::sqrt(squares_[row]);
      Eigen::Map<Eigen::VectorXf> own(weights_.table[row], width);
      own -= length * sum;
      if (row >= weights_.size()) continue;
      own /= 1 + length * decays_[row];
      bias_squares_[row] += by_bias * by_bias;
      weights_.biases[row] -= rate_ * by_bias / std::sqrt(bias_squares_[row]);
    }
  }

  /// The mean ranking loss, with the same negatives each time.
  UNNORM_LAZY double held_out_loss() {
    const Index count = std::ssize(held_out_);
    const auto add = [&](Index b, int thread, Totals& sum) {
      TokenBlock& block = held_out_blocks_.get(thread, weights_);
      block.read(corpus_, std::span(held_out_).subspan(b * kBlockRows, rows_in_block(count, b)));
      Random random(options_.seed, "held-out negatives", b);
      block.draw_negatives(noise_, random);
      sum[0] += block.loss(noise_);
    };
    return parallel_sum(block_count(count), 1, options_.threads, add)[0] /
           static_cast<double>(count);
  }

  [[noreturn]] void fail_as_diverged() const {
    check_.fail(Cause::no_finite_optimum,
                "training diverged at options.learning_rate = ", options_.learning_rate,
                "; lower it");
  }

  const Check& check_;
  const LanguageModelOptions& options_;
  LanguageWeights& weights_;
  CodedCorpus corpus_;
  std::vector<double> counts_;
  Random random_;
  Index run_;  // the tokens in each
  Index senders_;
  Mailboxes<Letter> mail_;
  float rate_;
  std::vector<Index> runs_;  // where each begins
  Index runs_in_block_ = 1;
  Index next_run_ = 0;
  std::vector<Place> held_out_;
  PerThread<TokenBlock> held_out_blocks_{options_.threads};
  std::vector<Sender> blocks_;
  WordNoise noise_;
  RowTable masks_;  // of dropout, for the places and for h; each use begins at a random column
  std::vector<float> decays_;
  Eigen::VectorXf squares_;
  Eigen::VectorXf bias_squares_;
  Monitor monitor_{options_.progress};
  std::tuple<RowTable, Eigen::VectorXf> best_;
  double first_loss_ = 0;
  double lowest_loss_ = 0;
  bool with_dropout_ = true;
  LanguageModelSummary summary_;
};

}  // namespace unnorm::detail
