// word2vec's files. The first line has the count and the dimension. Each entry is a word, a space,
// and the vector as decimals or as little-endian floats, with or without a newline after it.
// These are templates so that only their callers need the <charconv> of floats.
#pragma once

#include <bit>
#include <charconv>
#include <istream>
#include <ostream>
#include <sstream>

#include "unnorm/words/word_vectors.hpp"

namespace unnorm {
namespace detail {

inline constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";

/// Removes the next field from a line, and returns it.
inline std::string_view take_field(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
  const std::string_view field = line.substr(0, line.find_first_of(" \t\r"));
  line.remove_prefix(field.size());
  return field;
}

/// Whether a whole field is a number, which is then stored.
template <class Number>
bool parse_number(std::string_view field, Number& value) {
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  return error == std::errc() && end == field.data() + field.size();
}

/// Reads an entry of the text format, and returns whether it has exactly these numbers.
template <class Float>
bool read_text_entry(std::istream& stream, std::string& word, std::span<Float> numbers) {
  std::string line;
  std::getline(stream >> std::ws, line);
  std::string_view rest = line;
  word = take_field(rest);
  for (Float& number : numbers) {
    std::common_type_t<Float, double> wide = 0;  // in which a tiny number is not out of range
    if (!parse_number(take_field(rest), wide)) return false;
    number = static_cast<Float>(wide);
  }
  return take_field(rest).empty();
}

/// The same of the binary format.
template <class Float>
bool read_binary_entry(std::istream& stream, std::string& word, std::span<Float> numbers) {
  static_assert(std::endian::native == std::endian::little && sizeof(Float) == 4);
  if (stream.peek() == '\n') stream.get();
  std::getline(stream, word, ' ');
  stream.read(reinterpret_cast<char*>(numbers.data()), std::ssize(numbers) * 4);
  return !stream.fail() && word.find('\n') == std::string::npos;
}

}  // namespace detail

template <class Float>
void write_word2vec(std::ostream& stream, const WordVectors& vectors, Word2VecFormat format) {
  const detail::Check check("write_word2vec");
  check.size("words", std::ssize(vectors.words), vectors.vectors.rows());
  check.finite("vectors", vectors.vectors);
  for (const std::string& word : vectors.words) {
    if (!word.empty() && word.find_first_of(detail::kWhiteSpace) == std::string::npos) continue;
    check.refuse("the word \"", word,
                 "\" is empty or has white space, which the format cannot hold");
  }
  const Index dimension = vectors.vectors.cols();
  stream << detail::text(vectors.words.size(), ' ', dimension, '\n');
  std::string entry;
  for (Index i = 0; i < vectors.vectors.rows(); ++i) {
    const Float* numbers = vectors.vectors.row(i).data();
    entry = vectors.words[i];
    if (format == Word2VecFormat::binary) {
      (entry += ' ').append(reinterpret_cast<const char*>(numbers), sizeof(Float) * dimension);
    }
    for (Index j = 0; format == Word2VecFormat::text && j < dimension; ++j) {
      char digits[32];
      (entry += ' ').append(digits, std::to_chars(digits, std::end(digits), numbers[j]).ptr);
    }
    stream << (entry += '\n');
  }
  if (!stream.flush()) throw std::runtime_error("unnorm::write_word2vec: the stream failed");
}

template <class Float>
WordVectors read_word2vec(std::istream& stream, Word2VecFormat format) {
  constexpr Index kMaxDimension = Index{1} << 20;
  const detail::Check check("read_word2vec");
  if (!stream) check.refuse("the stream cannot be read; was its file opened?");
  std::string line;
  std::getline(stream, line);
  std::string_view header = line;
  if (header.starts_with("\xEF\xBB\xBF")) header.remove_prefix(3);
  Index count = 0;
  Index dimension = 0;
  if (!detail::parse_number(detail::take_field(header), count) ||
      !detail::parse_number(detail::take_field(header), dimension) ||
      !detail::take_field(header).empty()) {
    check.refuse(
        "the first line must hold the number of words and the dimension, and nothing else");
  }
  check.between("the number of words", count, 0, Corpus::kMaxWords);
  check.between("the dimension", dimension, 1, kMaxDimension);

  // Memory grows with the entries that are there, whatever the first line claims.
  const bool is_text = format == Word2VecFormat::text;
  const char* doubt = is_text ? "; is the file binary?" : "; is the file text?";
  std::vector<std::string> words;
  RowMajorMatrix<Float> rows(0, dimension);
  for (Index i = 0; i < count; ++i) {
    if (i == rows.rows()) rows.conservativeResize(std::min(2 * i + 1, count), Eigen::NoChange);
    const std::span<Float> numbers(&rows(i, 0), static_cast<std::size_t>(dimension));
    std::string& word = words.emplace_back();
    if (!(is_text ? detail::read_text_entry(stream, word, numbers)
                  : detail::read_binary_entry(stream, word, numbers))) {
      if (stream.eof()) check.refuse("the file ends after ", i, " of its ", count, " words");
      check.refuse("entry ", i, " is not a word and ", dimension, " numbers", doubt);
    }
    if (!detail::all_finite(numbers.data(), dimension)) {
      check.refuse("the vector of entry ", i, " is not finite");
    }
  }
  if (!(stream >> std::ws).eof()) check.refuse("there is more after the ", count, " words", doubt);
  const std::string_view bytes(reinterpret_cast<const char*>(rows.data()),
                               sizeof(Float) * rows.size());
  if (!is_text && count > 0 &&
      bytes.find_first_not_of("0123456789.+-eE \r\n") == std::string_view::npos) {
    check.refuse("the vectors are all made of digits", doubt);
  }
  return {std::move(words), std::move(rows)};
}

}  // namespace unnorm
