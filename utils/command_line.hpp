#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace countwise {

// Thrown by CommandLine::parse for --help.
struct HelpRequest {
  std::string text;
};

// One subcommand's arguments. Declare each with the variable that is to receive it, then call parse().
// `names` is a list such as "-o,--output", and `value_name` stands for the value in the help.
class CommandLine {
 public:
  CommandLine(const std::string& subcommand, const std::string& summary, std::vector<std::string> arguments);
  ~CommandLine();

  void flag(const std::string& names, bool& is_set, const std::string& help);
  void counted_flag(const std::string& names, std::size_t& times, const std::string& help);
  // Text may not be empty, so an empty variable means that the option was not given.
  void option(const std::string& names, const std::string& value_name, std::string& text,
              const std::string& help);
  void number(const std::string& names, std::optional<std::size_t>& value, const std::string& help);
  void on_or_off(const std::string& names, std::optional<bool>& value, const std::string& help);
  void repeated(const std::string& names, const std::string& value_name, std::vector<std::string>& values,
                const std::string& help);
  void positionals(const std::string& value_name, std::vector<std::string>& values, const std::string& help);
  // All that follows "--" or the first word that is no option, untouched. Not together with positionals.
  void trailing_command(std::vector<std::string>& words);
  // Reads a short flag as that option, where a word that `is_value` follows it or is joined to it.
  void respell(const std::string& flag, bool (*is_value)(const std::string&), const std::string& option);
  // Refuses the two together. Each is one name of an option that has been declared.
  void exclusive(const std::string& one, const std::string& other);

  // Throws Cause::bad_request, or HelpRequest.
  void parse();

  std::string subcommand() const;
  // The options that parse() found, each as one word, without those whose long names are in the list.
  std::vector<std::string> given_options(std::string_view except) const;

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace countwise
