#pragma once

#include "command_line.hpp"
#include "machine/machine.hpp"
#include "metric/library.hpp"

// The options that subcommands share. Each set declares itself when made, and is read after parse().
namespace countwise {

// --machine, --smt, --watchdog and --free-counters.
class MachineOptions {
 public:
  explicit MachineOptions(CommandLine& line);
  MachineOptions(const MachineOptions&) = delete;

  Machine machine() const { return adjusted(named()); }

  // The two steps of machine(): that of --machine or else the host, and the other options' changes.
  Machine named() const;
  Machine adjusted(Machine machine) const;

 private:
  std::string name_;
  std::optional<bool> smt_;
  std::optional<bool> watchdog_;
  std::optional<std::size_t> free_counters_;
};

// --events-dir, --event-file, --metric-file and --literal.
class DefinitionOptions {
 public:
  explicit DefinitionOptions(CommandLine& line);
  DefinitionOptions(const DefinitionOptions&) = delete;

  // On top of the environment's settings.
  LibraryOptions library_options() const;
  // As settings, for the regions of a command.
  void pass_to_commands() const;

 private:
  std::string events_dir_;
  std::vector<std::string> event_files_;
  std::vector<std::string> metric_files_;
  std::vector<std::string> literals_;
};

// The arguments of -e or -M, with the list in each @FILE in its place.
std::vector<std::string> with_files_read(std::vector<std::string> lists);

// -e and -M.
class RequestOptions {
 public:
  explicit RequestOptions(CommandLine& line);
  RequestOptions(const RequestOptions&) = delete;

  bool empty() const { return events_.empty() && metrics_.empty(); }
  Request request(const Library& library) const;
  std::vector<std::string> events() const { return with_files_read(events_); }
  std::vector<std::string> metrics() const { return with_files_read(metrics_); }

 private:
  std::vector<std::string> events_;
  std::vector<std::string> metrics_;
};

}  // namespace countwise
