#pragma once

#include "command_line.hpp"
#include "report/output.hpp"
#include "report/profile_report.hpp"

// Each set declares itself when made, and is read after parse().
namespace countwise {

// --json, --csv and -o.
struct OutputOptions : Output {
  explicit OutputOptions(CommandLine& line);
  OutputOptions(const OutputOptions&) = delete;

  void offer_html(CommandLine& line);
};

// What to show of a profile.
class ViewOptions {
 public:
  // After the output's options.
  explicit ViewOptions(CommandLine& line);
  ViewOptions(const ViewOptions&) = delete;

  // Folded stacks are text, whatever the file is called.
  ProfileView view(Output& output) const;

 private:
  ProfileView view_;
  std::string least_share_;
};

double percent_in(const std::string& text, const char* option, double most);

}  // namespace countwise
