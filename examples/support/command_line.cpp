#include "support/command_line.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include "support/text.hpp"

namespace example {
namespace {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct HelpRequest : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool is_option(const Argument& argument) {
  return argument.name.starts_with("--");
}

template <class T>
bool takes(const Argument& argument) {
  return std::holds_alternative<T*>(argument.target);
}

/// Stores `text` in an argument's target.
struct Assign {
  const std::string& name;
  const std::string& text;

  void operator()(bool* target) const { *target = true; }
  void operator()(std::string* target) const { *target = text; }
  void operator()(std::vector<std::string>* target) const { target->push_back(text); }

  void operator()(double* target) const {
    const std::optional<double> value = to_double(text);
    if (!value) refuse("but must be a number such as 1.5");
    *target = *value;
  }

  template <class Integer>
  void operator()(Integer* target) const {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, *target);
    if (error == std::errc::result_out_of_range) refuse("which is out of range");
    if (error != std::errc() || stop != end || text.starts_with('-')) {
      refuse("but must be a whole number, 0 or more");
    }
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw UsageError(name + " is " + in_quotes(text) + ", " + reason);
  }
};

/// A target's value as --help shows it. Zero and empty mean "automatic", which the help explains.
struct DefaultText {
  std::string operator()(const bool* /*target*/) const { return ""; }
  std::string operator()(const std::string* target) const { return *target; }
  std::string operator()(const std::vector<std::string>* /*target*/) const { return ""; }

  template <class Number>
  std::string operator()(const Number* target) const {
    return *target == 0 ? "" : rounded(static_cast<double>(*target), 12);
  }
};

std::string help_text(const std::string& program, const std::string& description,
                      const std::vector<Argument>& arguments) {
  std::string usage = "Usage: " + program + " [OPTION...]";
  std::string lines;
  for (const Argument& argument : arguments) {
    std::string left = "  " + argument.name;
    if (!is_option(argument)) {
      usage += " [" + argument.name + (takes<std::vector<std::string>>(argument) ? "...]" : "]");
    } else if (!takes<bool>(argument)) {
      left += takes<std::string>(argument) ? " TEXT" : takes<double>(argument) ? " X" : " N";
    }
    left.resize(std::max<std::size_t>(left.size() + 2, 22), ' ');
    const std::string value =
        std::visit([](const auto* target) { return DefaultText()(target); }, argument.target);
    lines += left + argument.help + (value.empty() ? "" : " (default: " + value + ")") + '\n';
  }
  return usage + "\n\n" + description + "\n\n" + lines + "  --help              show this text\n";
}

/// Takes the option at `words[i]` with its value, and returns the index of the last word used.
std::size_t take_option(const std::vector<std::string>& words, std::size_t i,
                        const std::vector<Argument>& arguments) {
  const std::size_t equals = words[i].find('=');
  const std::string name = words[i].substr(0, equals);
  const auto option = std::find_if(arguments.begin(), arguments.end(),
                                   [&](const Argument& argument) { return argument.name == name; });
  if (option == arguments.end()) throw UsageError("there is no option " + printable(name));
  std::string value;
  if (takes<bool>(*option)) {
    if (equals != std::string::npos) throw UsageError(name + " takes no value");
  } else {
    if (equals != std::string::npos) {
      value = words[i].substr(equals + 1);
    } else if (i + 1 < words.size() && !words[i + 1].starts_with("--")) {
      value = words[++i];
    }
    if (value.empty()) throw UsageError(name + " needs a value");
  }
  std::visit(Assign{name, value}, option->target);
  return i;
}

}  // namespace

void parse_arguments(int argc, const char* const* argv, const std::string& description,
                     std::vector<Argument> arguments, TableOptions* table) {
  if (table != nullptr) {
    arguments.insert(
        arguments.end(),
        {{"--columns", &table->columns, "such as Fz,3,5-8 (default: all but times and labels)"},
         {"--separator", &table->separator, "comma, semicolon, tab, space or bar, if in doubt"},
         {"--decimal", &table->decimal, "point or comma, if in doubt"},
         {"--header", &table->header, "the number of the line that names the columns, or none"},
         {"--skip", &table->skip, "how many lines to skip at the top"},
         {"--skip-end", &table->skip_end, "how many to skip at the end; 0 reads totals as rows"},
         {"--array", &table->array, "the array to read, if a .npz file has several"}});
  }
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto options_end = std::find(words.begin(), words.end(), "--");
  if (std::any_of(words.begin(), options_end,
                  [](const std::string& word) { return word == "--help" || word == "-h"; })) {
    const std::string program = std::filesystem::path(argv[0]).filename().string();
    throw HelpRequest(help_text(program, description, arguments));
  }
  const std::size_t option_count = options_end - words.begin();
  auto plain = std::find_if_not(arguments.begin(), arguments.end(), is_option);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i < option_count && words[i].starts_with('-')) {
      i = take_option(words, i, arguments);
    } else if (i != option_count) {
      // An unset shell variable must not pass for "no file, so run the demonstration".
      if (plain == arguments.end() || words[i].empty()) {
        throw UsageError("did not expect the argument " + in_quotes(words[i]));
      }
      std::visit(Assign{plain->name, words[i]}, plain->target);
      if (!takes<std::vector<std::string>>(*plain)) {
        plain = std::find_if_not(plain + 1, arguments.end(), is_option);
      }
    }
  }
}

int run(const std::function<void()>& body) noexcept {
  try {
    body();
    return 0;
  } catch (const HelpRequest& help) {
    std::cout << help.what();
    return 0;
  } catch (const UsageError& error) {
    std::cerr << "error: " << error.what() << "; see --help\n";
    return 2;
  } catch (const std::bad_alloc&) {
    std::cerr << "error: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return 1;
}

}  // namespace example
