#pragma once

#include "diagnose/meanings.hpp"

// The file to send back: the findings, the machine, and the counts from which the meanings were judged.
namespace countwise {

std::string doctor_json(const std::vector<Finding>& findings, const Machine& machine,
                        const std::vector<Observation>& observations);
// load_machine() reads its machine. Errors name the file and the field.
std::vector<Observation> load_observations(const std::string& path);

}  // namespace countwise
