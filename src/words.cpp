#include "unnorm/words/corpus_impl.hpp"
#include "unnorm/words/language_model_impl.hpp"
#include "unnorm/words/skip_gram_impl.hpp"
#include "unnorm/words/word2vec_impl.hpp"
#include "unnorm/words/word_vectors_impl.hpp"

namespace unnorm {

template WordVectors fit_word_vectors(const Corpus&, const WordVectorOptions&);
template Eigen::VectorXf WordVectors::vector(std::string_view) const;
template double WordVectors::similarity(std::string_view, std::string_view) const;
template std::vector<SimilarWord> WordVectors::nearest(std::string_view, Index) const;
template std::vector<SimilarWord> WordVectors::nearest(const DataView&, Index) const;
template std::vector<SimilarWord> WordVectors::analogy(std::string_view, std::string_view,
                                                       std::string_view, Index) const;
template void write_word2vec(std::ostream&, const WordVectors&, Word2VecFormat);
template WordVectors read_word2vec(std::istream&, Word2VecFormat);

template LanguageModel::LanguageModel(const Corpus&, const LanguageModelOptions&);
template Eigen::VectorXd LanguageModel::probabilities(const Tokens&, const Tokens&) const;
template double LanguageModel::probability(std::string_view, const Tokens&, const Tokens&) const;
template std::vector<Prediction> LanguageModel::predict(const Tokens&, const Tokens&, Index) const;
template Eigen::VectorXd LanguageModel::surprise(const Corpus&) const;
template LanguageScore LanguageModel::score(const Corpus&) const;

}  // namespace unnorm
