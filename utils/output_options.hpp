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
struct ViewOptions : ProfileView {
  explicit ViewOptions(CommandLine& line);
  ViewOptions(const ViewOptions&) = delete;
};

}  // namespace countwise
