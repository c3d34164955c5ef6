#pragma once

#include "analysis/report.hpp"
#include "command_line.hpp"
#include "render/output.hpp"

// Each set declares itself when made, and is read after parse().
namespace countwise {

// --json, --csv and -o.
struct OutputOptions : Output {
  explicit OutputOptions(CommandLine& line);
  OutputOptions(const OutputOptions&) = delete;

  void offer_html(CommandLine& line);
};

// What to show of a result.
class ViewOptions {
 public:
  // After the output's options, which gain the page and the dataset.
  ViewOptions(CommandLine& line, OutputOptions& output, bool has_profiles);
  ViewOptions(const ViewOptions&) = delete;

  // Folded stacks are text, whatever the file is called. Text in a file may be the only copy, so it has
  // everything.
  ReportView view() const;

  // For a subcommand that may stand in front of a launcher.
  void offer_quiet(CommandLine& line);
  bool is_quiet() const { return is_quiet_; }

 private:
  Output& output_;
  ReportView view_;
  std::string least_share_;
  std::string order_;
  bool is_inclusive_ = false;
  bool is_quiet_ = false;
};

// What to cut a saved result to.
class SelectionOptions {
 public:
  explicit SelectionOptions(CommandLine& line);
  SelectionOptions(const SelectionOptions&) = delete;

  Selection selection() const;

 private:
  std::string ranks_, threads_;
  Selection names_;
};

double percent_in(const std::string& text, const char* option, double most);

}  // namespace countwise
