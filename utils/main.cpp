#include <csignal>
#include <map>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "render/output.hpp"
#include "subcommand.hpp"
#include "wrapper.hpp"

namespace countwise {
namespace {

std::map<std::string, const Subcommand*> subcommands() {
  std::map<std::string, const Subcommand*> by_name;
  for (const Subcommand* each = Subcommand::first; each != nullptr; each = each->next)
    by_name[each->name] = each;
  return by_name;
}

std::string overview() {
  Table table{{{}, {}}, {}};
  for (const auto& [name, subcommand] : subcommands())
    table.rows.push_back({"  " + name, subcommand->summary});
  return "Usage: countwise SUBCOMMAND [OPTIONS]\n"
         "       countwise --version\n\n" +
         table_text(table, {}) + "\nRun \"countwise SUBCOMMAND --help\" to see its options.\n";
}

const Subcommand& subcommand_called(const std::string& typed) {
  std::vector<std::string> names;
  for (const auto& [name, subcommand] : subcommands()) {
    if (name == typed) return *subcommand;
    names.push_back(name);
  }
  const std::optional<std::string> closest = closest_name(typed, names);
  throw Error(Cause::bad_request,
              typed.empty() ? "No subcommand was given." : formatted("There is no subcommand \"{}\".", typed),
              closest ? formatted("Did you mean {}?", *closest)
                      : formatted("The subcommands are {}; see \"countwise --help\".", listed(names)));
}

int run(std::vector<std::string> arguments) {
  if (arguments.empty()) arguments.emplace_back();
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  const std::string& first = arguments[0];
  if (first == "--version") {
    write_stream(stdout, "countwise " PACKAGE_VERSION "\n");
  } else if (first == "--help" || first == "-h" || first == "help") {
    write_stream(stdout, overview());
  } else {
    const Subcommand& subcommand = subcommand_called(first);
    CommandLine line(subcommand.name, subcommand.summary, {arguments.begin() + 1, arguments.end()});
    try {
      return subcommand.run(line);
    } catch (const HelpRequest& help) {
      write_stream(stdout, help.text);
    }
  }
  return exit_success;
}

// Makes a closed pipe or a file-size limit a failed write that can be reported. Unlike SIG_IGN, a handler
// is not passed on to the commands that this one runs.
void survive_failed_writes() {
#ifdef SIGPIPE
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    const auto earlier = std::signal(number, [](int) {});
    if (earlier == SIG_IGN) std::signal(number, SIG_IGN);
  }
#endif
}

}  // namespace
}  // namespace countwise

int main(int argc, char** argv) {
  countwise::survive_failed_writes();
  return countwise::run_as_wrapper([&] { return countwise::run({argv + 1, argv + argc}); });
}
