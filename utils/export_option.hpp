#pragma once

#include "output_options.hpp"
#include "saved_results.hpp"

namespace countwise {

// report's --export.
class ExportOption {
 public:
  // After the options of the other forms.
  explicit ExportOption(CommandLine& line);
  ExportOption(const ExportOption&) = delete;

  // Throws if it names no format.
  bool is_wanted() const;
  // Returns the exit status.
  int write(const SavedResults& saved, const ReportView& view, const Output& output) const;

 private:
  std::string format_;
};

}  // namespace countwise
