#include "symbols/module_finder.hpp"

namespace countwise {

// Windows lets nobody replace the file of a program that is running.
const Module* ModuleFinder::file_of(int /*process*/, const CodeMapping& mapping) {
  return recording_.module(mapping.path, file_version(mapping.path, mapping.age));
}

const Module* ModuleFinder::made_by(int /*process*/, std::filesystem::file_time_type /*started*/) {
  return recording_.module(anonymous_module);
}

}  // namespace countwise
