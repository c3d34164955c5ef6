#pragma once

#include <memory>

#include "symbols/symbols.hpp"

namespace countwise {

// The static data of one program or library. Addresses are those that it was linked for.
class Variables {
 public:
  struct Variable {
    std::uint64_t start = 0;
    std::uint64_t bytes = 0;
    std::string name{};  // "table", "fields::table" in a module, or "/scratch/ work" in a common block
  };
  // Where a process has all of the module.
  struct Image {
    std::uint64_t start = 0;
    std::uint64_t bytes = 0;
    std::uint64_t bias = 0;  // what was added to the module's addresses
  };

  // Both must outlive it.
  Variables(const Module& module, const SymbolOptions& options);

  // From a mapping of its code. Nothing if the file cannot be read.
  std::optional<Image> image_of(const CodeMapping& mapping) const;
  // Null if no symbol holds it. The first call reads the symbols.
  const Variable* variable_at(std::uint64_t address);

 private:
  struct Segment {
    std::uint64_t offset, address, bytes;
    bool is_code;
  };

  void read_symbols();

  const Module& module_;
  const SymbolOptions& options_;
  std::vector<Segment> segments_;
  std::map<std::uint64_t, Variable> by_end_;
  bool has_read_ = false;
};

}  // namespace countwise
