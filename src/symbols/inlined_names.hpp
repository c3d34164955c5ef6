#pragma once

#include <elfutils/libdw.h>

#include <string>
#include <unordered_map>

namespace countwise {

// Names inlined functions. One that is local to its file has no symbol's name in the debug information, and
// its own may be as little as "operator()", so it is given its scopes: "solve(int)::{lambda#2}::operator()".
class InlinedNames {
 public:
  const std::string& of(Dwarf_Die& entry, bool in_fortran);

 private:
  std::string scoped_name(Dwarf_Die& declaration, bool in_fortran);

  std::unordered_map<const void*, std::string> known_;  // by declaration
};

}  // namespace countwise
