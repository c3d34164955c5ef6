#include "symbols/variables.hpp"

// Without elfutils, static data has no object.
namespace countwise {

Variables::Variables(const Module& module, const SymbolOptions& options)
    : module_(module), options_(options) {}

std::optional<Variables::Image> Variables::image_of(const CodeMapping& /*mapping*/) const {
  return std::nullopt;
}

const Variables::Variable* Variables::variable_at(std::uint64_t /*address*/) {
  return nullptr;
}

}  // namespace countwise
