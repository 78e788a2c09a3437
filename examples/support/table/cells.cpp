#include "support/table/cells.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace example::detail {
namespace {

// Word lists, with a space on each side of every word.
constexpr std::string_view kMissingWords =
    " na n/a nan -nan null none nil inf +inf -inf infinity -infinity ? - . #n/a #div/0! #value! "
    "#ref! #num! #name? #null! ";
constexpr std::string_view kUnitWords =
    " s ms us µs ns sec secs seconds min h hz khz v mv uv µv μv ma m mm cm km nm kg mg g pa kpa "
    "hpa db deg rad °c °f % - a.u. au unit units utc volt volts ";
constexpr std::string_view kNotDataWords =
    " time times timestamp date datetime index idx id label labels class target cluster unnamed ";
constexpr std::string_view kClockWords =
    " t n i k no nr num number # row rownames sample samples frame step tick epoch elapsed s ms "
    "sec secs second seconds minute minutes hour hours day year zeit temps tiempo counter packet "
    "seq ";

bool is_listed(std::string_view list, std::string_view word) {
  return word.size() < 12 && word.find(' ') == std::string_view::npos &&
         list.find(' ' + lower_case(word) + ' ') != std::string_view::npos;
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// The words of "time_ms", "Time stamp" or "SampleIndex"; a unit like "mV" is one word.
std::vector<std::string_view> words_of(std::string_view name) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  std::vector<std::string_view> words;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= name.size(); ++i) {
    const bool gap = i == name.size() || name.substr(i, 1).find_first_of(" _-./:,'") == 0;
    const bool hump =
        !gap && i > start + 1 && is_lower(name[i - 1]) && name[i] >= 'A' && name[i] <= 'Z';
    if (!gap && !hump) continue;
    if (i > start) words.push_back(name.substr(start, i - start));
    start = gap ? i + 1 : i;
  }
  return words;
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, char decimal) {
  constexpr std::string_view kMinusSign = "\u2212";
  const bool negative = cell.starts_with(kMinusSign);
  if (negative || cell.starts_with('+')) {
    cell.remove_prefix(negative ? kMinusSign.size() : 1);
    if (cell.starts_with('-') || cell.starts_with('+')) return {};
  }
  std::optional<double> value;
  if (decimal == '.') {
    value = to_double(cell);
  } else if (cell.find('.') == std::string_view::npos && !cell.ends_with(',')) {
    std::string with_point(cell);
    std::replace(with_point.begin(), with_point.end(), ',', '.');
    value = to_double(with_point);
  }
  if (value && negative) return -*value;
  return value;
}

std::optional<double> any_number(std::string_view cell) {
  return parse_number(cell, cell.find(',') == std::string_view::npos ? '.' : ',');
}

bool is_digits(std::string_view cell) {
  return !cell.empty() && std::all_of(cell.begin(), cell.end(), is_digit);
}

bool is_word(std::string_view cell) {
  return !is_missing(cell) && !is_number(cell);
}

bool is_number(std::string_view cell) {
  return any_number(cell).has_value();
}

bool is_missing(std::string_view cell) {
  return cell.empty() || is_listed(kMissingWords, cell);
}

bool is_quantity(std::string_view cell) {
  if (is_number(cell)) return true;
  for (const std::string_view prefix : {"(", "<", ">", "-", "+", "\u2212", "$", "€", "£"}) {
    if (cell.starts_with(prefix)) cell.remove_prefix(prefix.size());
  }
  if (cell.empty() || !is_digit(cell[0])) return false;
  // Dates, clock times and codes have further digits after the first group.
  const std::size_t end =
      std::min(cell.find_first_not_of("0123456789.,' \u00A0\u202F"), cell.size());
  const bool dotted_date =
      std::count(cell.begin(), cell.end(), '.') == 2 && cell.rfind('.') - cell.find('.') <= 3;
  return !dotted_date && std::none_of(cell.begin() + end, cell.end(), is_digit);
}

bool is_unit(std::string_view cell) {
  return cell.starts_with('(') || cell.starts_with('[') || is_listed(kUnitWords, cell);
}

NameHint name_hint(std::string_view name) {
  const std::vector<std::string_view> words = words_of(name.substr(0, name.find_first_of("([")));
  if (words.empty()) return NameHint::kNone;
  const auto says_not_data = [](std::string_view word) { return is_listed(kNotDataWords, word); };
  const auto is_qualifier = [&](std::string_view word) {
    return is_unit(word) || says_not_data(word) || is_listed(kClockWords, word) ||
           is_listed(" stamp 0 ", word);
  };
  const bool hinted = std::any_of(words.begin(), words.end(), says_not_data);
  if (is_listed(" id ", words.back()) ||
      (hinted && std::all_of(words.begin(), words.end(), is_qualifier))) {
    return NameHint::kNotData;
  }
  const bool may_be_clock = hinted || is_listed(kClockWords, words[0]);
  return may_be_clock ? NameHint::kClockIfRising : NameHint::kNone;
}

}  // namespace example::detail
