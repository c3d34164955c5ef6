#include "run/launch_line.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/tables.hpp"
#include "core/text.hpp"
#include "run/process.hpp"

namespace countwise {
namespace {

// They run the rest of their command line.
constexpr std::string_view prefix_commands =
    "chrt env ionice nice nohup numactl salloc setsid stdbuf taskset time timeout";
// They start a job somewhere else, and only wait for it.
constexpr std::string_view remote_commands = "aprun bsub ibrun jsrun lrun mpirun_rsh qsub sbatch srun";

// "mpirun", for /usr/bin/mpirun.openmpi.
std::string command_name(std::string_view word) {
  word.remove_prefix(word.find_last_of("/\\") + 1);
  for (const std::string_view name : {"mpirun", "mpiexec"}) {
    if (word.starts_with(name) && word.substr(name.size()).find_first_of(".-") == 0 && !word.ends_with(".sh"))
      return std::string(name);
  }
  return std::string(word);
}

class LauncherOptions {
 public:
  explicit LauncherOptions(const std::string& launcher) {
    for (TableRow& row : table_rows(builtin_table("launcher-options.tsv"))) {
      if (has_word(row.fields[launchers], launcher)) rows_.push_back(std::move(row));
    }
  }

  bool empty() const { return rows_.empty(); }

  // The number of words that follow the option as its values. Nothing if it is unknown.
  std::optional<std::size_t> values_after(std::string_view option, std::string_view next) const {
    const bool is_long = option.starts_with("--");
    if (has_word("--app --bcast", option.substr(0, option.find('=')))) return std::nullopt;
    if (rows_.front().fields[style] == "words") {
      if (option.find('=') != std::string_view::npos) return 0;
      return values_of(option.substr(is_long ? 2 : 1), next);
    }
    if (is_long) return option.find('=') != std::string_view::npos ? 0 : values_of(option, next);
    for (std::size_t at = 1; at < option.size(); ++at) {
      const std::optional<std::size_t> count = values_of(std::string{'-', option[at]}, next);
      // As in -K1, whose value is optional.
      if (!count) return at > 1 && parse_unsigned(option.substr(at)) ? std::optional<std::size_t>(0) : count;
      if (*count > 0) return at + 1 == option.size() ? 1 : 0;
    }
    return 0;
  }

 private:
  enum Column { launchers, style, values, options };

  std::optional<std::size_t> values_of(std::string_view name, std::string_view next) const {
    for (const TableRow& row : rows_) {
      if (!has_word(row.fields[options], name)) continue;
      return parse_unsigned(row.fields[values]).value_or(next.find('=') == std::string_view::npos ? 2 : 1);
    }
    return std::nullopt;
  }

  std::vector<TableRow> rows_;
};

bool is_launcher(const std::string& word) {
  const std::string name = command_name(word);
  return has_word(remote_commands, name) || !LauncherOptions(name).empty();
}

// Past such as "env A=1 timeout 10". A word that is none of theirs begins the user's own command.
LaunchLine::Words::const_iterator after_prefixes(const LaunchLine::Words& command) {
  auto word = command.begin();
  if (!has_word(prefix_commands, command_name(*word))) return word;
  for (++word; word != command.end() && !is_launcher(*word); ++word) {
    if (!has_word(prefix_commands, command_name(*word)) && !file_of_program(*word).empty()) break;
  }
  return word;
}

// The one with which a command of a shell's script begins, or "".
std::string remote_command_in(const LaunchLine::Words& command) {
  if (command.size() < 3 || !has_word("sh bash dash ksh zsh", command_name(command[0])) ||
      !command[1].starts_with('-') || !command[1].ends_with('c'))
    return {};
  std::string script = command[2];
  std::ranges::replace_if(
      script, [](char each) { return each == '&' || each == '|' || each == '\n'; }, ';');
  for (const std::string_view part : split(script, ';')) {
    for (const std::string_view word : split(part, ' ')) {
      if (word.empty() || word == "exec" || word.find('=') != std::string_view::npos) continue;
      if (has_word(remote_commands, command_name(word))) return command_name(word);
      if (!has_word(prefix_commands, word)) break;
    }
  }
  return {};
}

}  // namespace

std::optional<LaunchLine> LaunchLine::of(const Words& command, const std::string& wrapper) {
  const auto refusal = [&](const std::string& launcher, const std::string& reason) {
    const bool submits = has_word("bsub qsub sbatch", launcher);
    return Error(Cause::bad_request, formatted("Cannot measure the ranks of {}: {}.", launcher, reason),
                 formatted("Put countwise in front of the program, and then run \"countwise report job\":\n"
                           "{} ... {} -o job -- PROGRAM",
                           submits ? "In the job's script: srun" : launcher, wrapper));
  };
  if (const std::string inner = remote_command_in(command); !inner.empty())
    throw refusal(inner, "it is inside a shell's script");
  if (command.empty()) return std::nullopt;
  const auto start = after_prefixes(command);
  if (start == command.end() || !is_launcher(*start)) return std::nullopt;
  const std::string launcher = command_name(*start);
  const LauncherOptions options(launcher);
  if (options.empty()) throw refusal(launcher, "countwise cannot take its command line apart");
  auto at = static_cast<std::size_t>(start - command.begin()) + 1;
  if (launcher == "flux" && (at == command.size() || command[at++] != "run")) return std::nullopt;

  LaunchLine line;
  line.words_ = command;
  while (true) {
    while (at < command.size() && command[at].starts_with('-')) {
      const std::string& option = command[at++];
      if (option == "--") break;
      const auto values = options.values_after(option, at < command.size() ? command[at] : "");
      if (!values)
        throw refusal(launcher,
                      formatted("with its option {}, the program cannot be found", printable(option)));
      at += *values;
    }
    if (at >= command.size() || command[at] == ":") throw refusal(launcher, "it is given no program");
    line.programs_.push_back(at);
    // Launchers also look in the working folder.
    std::string& program = line.words_[at];
    if (file_of_program(program).empty() && !file_of_program("./" + program).empty()) program.insert(0, "./");
    while (at < command.size() && command[at] != ":") ++at;
    if (at++ == command.size()) return line;
  }
}

LaunchLine::Words LaunchLine::with_wrapper(const Words& wrapper) const {
  Words words;
  for (std::size_t at = 0; at < words_.size(); ++at) {
    if (std::ranges::count(programs_, at) > 0) words.insert(words.end(), wrapper.begin(), wrapper.end());
    words.push_back(words_[at]);
  }
  return words;
}

}  // namespace countwise
