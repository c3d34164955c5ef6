// The only user of CLI11.
#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// From release 2.4, CLI11 refuses a name with a space.
std::string without_spaces(std::string name) {
  std::replace(name.begin(), name.end(), ' ', '_');
  return name;
}

}  // namespace

struct CommandLine::Parser {
  CLI::App app;
  std::vector<std::string> arguments;
  std::string positionals;  // as the help names them
  std::vector<std::string>* command = nullptr;
  struct Respelling {
    std::string flag;
    bool (*is_value)(const std::string&);
    std::string option;
  };
  std::vector<Respelling> respellings;

  // Whether the next word is its value, as with "--output" and "-gF".
  bool awaits_value(const std::string& word) const {
    const auto takes_value = [&](const std::string& name) {
      const CLI::Option* const option = app.get_option_no_throw(name);
      return option != nullptr && option->get_expected_min() > 0;
    };
    if (word.starts_with("--")) return takes_value(word);
    const auto first = std::find_if(word.begin() + 1, word.end(), [&](char letter) {
      return takes_value({'-', letter});
    });
    return word.end() - first == 1;
  }

  // Only among the options: the command's own words stay as they are.
  void respell() {
    for (std::size_t at = 0; at < arguments.size() && arguments[at].starts_with('-') && arguments[at] != "--";
         ++at) {
      std::string& word = arguments[at];
      for (const auto& [flag, is_value, option] : respellings) {
        if (word == flag && at + 1 < arguments.size() && is_value(arguments[at + 1])) word = option;
        if (word.starts_with(flag) && is_value(word.substr(flag.size())))
          word.replace(0, flag.size(), option + '=');
      }
      if (awaits_value(word)) ++at;
    }
  }

  Error usage_error(std::string problem) const {
    if (!problem.ends_with('.')) problem += '.';
    return {Cause::bad_request, problem, formatted("Run \"{} --help\" to see the options.", app.get_name())};
  }

  std::string help() const {
    std::string text = app.help();
    const std::string name = without_spaces(positionals);
    for (std::size_t at = 0; name != positionals && (at = text.find(name, at)) != std::string::npos;)
      text.replace(at, name.size(), positionals);
    return text;
  }

  // `store` gets each value, and says whether it is one of those that `expected` describes.
  CLI::Option* add(const std::string& names, const std::string& value_name, const std::string& help,
                   const std::string& expected, const std::function<bool(const std::string&)>& store) {
    const std::string name(split(names, ',').back());
    const auto store_all = [=, this](const CLI::results_t& values) {
      for (const std::string& value : values) {
        if (!store(value)) throw usage_error(formatted("{} takes {}, not \"{}\".", name, expected, value));
      }
      return true;
    };
    return app.add_option(names, CLI::callback_t(store_all), help)->option_text(value_name);
  }

  Error unexpected(const std::string& word) const {
    if (!word.starts_with('-')) return usage_error(formatted("The argument \"{}\" was not expected.", word));
    std::vector<std::string> known;
    for (const CLI::Option* const option : app.get_options()) known.push_back(option->get_name());
    const auto closest = closest_name(split(word, '=').front(), known);
    const Error error = usage_error(formatted("There is no option {}.", word));
    return closest ? Error(error.cause(), error.problem(), formatted("Did you mean {}?", *closest)) : error;
  }
};

CommandLine::CommandLine(const std::string& subcommand, const std::string& summary,
                         std::vector<std::string> arguments)
    : parser_(std::make_unique<Parser>()) {
  parser_->arguments = std::move(arguments);
  parser_->app.name("countwise " + subcommand)->description(summary)->allow_extras();
  parser_->app.allow_windows_style_options(false)->set_help_flag("-h,--help", "Show this help");
}

CommandLine::~CommandLine() = default;

void CommandLine::flag(const std::string& names, bool& is_set, const std::string& help) {
  parser_->app.add_flag_callback(
      names, [&is_set] { is_set = true; }, help);
}

void CommandLine::counted_flag(const std::string& names, std::size_t& times, const std::string& help) {
  parser_->app.add_flag_function(
      names, [&times](std::int64_t count) { times = static_cast<std::size_t>(count); }, help);
}

void CommandLine::option(const std::string& names, const std::string& value_name, std::string& text,
                         const std::string& help) {
  const auto store = [&text](const std::string& value) { return !(text = value).empty(); };
  parser_->add(names, value_name, help, value_name, store);
}

void CommandLine::number(const std::string& names, std::optional<std::size_t>& value,
                         const std::string& help) {
  const auto store = [&value](const std::string& text) {
    value = parse_unsigned(trimmed(text));
    return value.has_value();
  };
  parser_->add(names, "N", help, "a whole number", store);
}

void CommandLine::on_or_off(const std::string& names, std::optional<bool>& value, const std::string& help) {
  const auto store = [&value](const std::string& text) {
    const std::string word = lower_case(trimmed(text));
    value = word == "on";
    return word == "on" || word == "off";
  };
  parser_->add(names, "on|off", help, "on or off", store);
}

void CommandLine::repeated(const std::string& names, const std::string& value_name,
                           std::vector<std::string>& values, const std::string& help) {
  const auto store = [&values](const std::string& value) { return !values.emplace_back(value).empty(); };
  parser_->add(names, value_name, help, value_name, store)->take_all();
}

void CommandLine::positionals(const std::string& value_name, std::vector<std::string>& values,
                              const std::string& help) {
  const auto store = [&values](const std::string& value) {
    values.push_back(value);
    return true;
  };
  parser_->positionals = value_name;
  parser_->add(without_spaces(value_name), " ", help, value_name, store)
      ->expected(0, CLI::detail::expected_max_vector_size)
      ->allow_extra_args();
}

void CommandLine::trailing_command(std::vector<std::string>& words) {
  parser_->command = &words;
  parser_->app.prefix_command()->footer("The command to run follows the options, after --.");
}

void CommandLine::respell(const std::string& flag, bool (*is_value)(const std::string&),
                          const std::string& option) {
  parser_->respellings.push_back({flag, is_value, option});
}

void CommandLine::exclusive(const std::string& one, const std::string& other) {
  parser_->app.get_option(one)->excludes(other);
}

std::string CommandLine::subcommand() const {
  return std::string(split(parser_->app.get_name(), ' ').back());
}

std::vector<std::string> CommandLine::given_options(std::string_view except) const {
  std::vector<std::string> words;
  for (const CLI::Option* const option : std::as_const(parser_->app).get_options()) {
    const std::string name = option->get_name();
    if (has_word(except, name)) continue;
    for (const std::string& value : option->results())
      words.push_back(option->get_expected_max() == 0 ? name : formatted("{}={}", name, value));
  }
  return words;
}

void CommandLine::parse() {
  parser_->respell();
  const std::vector<std::string>& arguments = parser_->arguments;
  std::vector<std::string>* const command = parser_->command;
  const auto dashes =
      command == nullptr ? arguments.end() : std::find(arguments.begin(), arguments.end(), "--");
  try {
    std::vector<std::string> reversed(std::make_reverse_iterator(dashes), arguments.rend());
    parser_->app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    throw HelpRequest{parser_->help()};
  } catch (const CLI::ParseError& error) {
    throw parser_->usage_error(error.what());
  }
  std::vector<std::string> rest = parser_->app.remaining();
  std::erase(rest, "--");
  if (!rest.empty() && (command == nullptr || rest[0].starts_with('-'))) throw parser_->unexpected(rest[0]);
  if (command == nullptr) return;
  // Once the command has begun, a "--" is its own.
  const bool begins_at_dashes = rest.empty() && dashes != arguments.end();
  command->assign(begins_at_dashes ? dashes + 1 : dashes - std::ssize(rest), arguments.end());
}

}  // namespace countwise
