#pragma once

#include "analysis/gate.hpp"
#include "output_options.hpp"

// What the subcommands that compare runs have in common.
namespace countwise {

// Of a result, a job's folder, a folder of runs or a folder of jobs.
Study study_at(const std::string& path, const Selection& selection = {});
// Throws if `output` is one of their files.
void refuse_to_replace_studies(const std::vector<std::string>& paths, const std::string& output);

// The gate, the values and the form of a comparison.
class ComparisonCommand {
 public:
  explicit ComparisonCommand(CommandLine& line);
  ComparisonCommand(const ComparisonCommand&) = delete;

  // These are for after parse().
  const std::string& output_path() const { return output_.path; }
  std::optional<double> limit() const;
  std::vector<std::string> patterns() const;
  std::optional<Gate> gate_for(const Comparison& comparison) const;
  // Returns the exit status.
  int write(const Comparison& comparison) const;

 private:
  std::string fail_above_;
  std::vector<std::string> only_;
  bool allows_differences_ = false;
  bool markdown_ = false;
  OutputOptions output_;
};

}  // namespace countwise
