#pragma once

#include "analysis/report.hpp"
#include "output_options.hpp"

namespace countwise {

// report's --export.
class ExportOption {
 public:
  // After the options of the other forms.
  explicit ExportOption(CommandLine& line);
  ExportOption(const ExportOption&) = delete;

  // Throws if it names no format.
  bool is_wanted() const;
  // The report's maker must not have drained. Returns the exit status.
  int write(const Report& report, const Output& output) const;

 private:
  std::string format_;
};

}  // namespace countwise
