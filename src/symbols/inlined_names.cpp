#include "symbols/inlined_names.hpp"

#include <dwarf.h>

#include <tuple>

#include "core/format.hpp"
#include "symbols/symbols.hpp"

namespace countwise {
namespace {

const char* text_in(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

// The entry that stands in the function's own scope.
Dwarf_Die declaration_of(Dwarf_Die entry) {
  constexpr int most_links = 8;
  Dwarf_Attribute link;
  for (int links = 0; links < most_links; ++links) {
    const bool has_link = dwarf_attr(&entry, DW_AT_abstract_origin, &link) != nullptr ||
                          dwarf_attr(&entry, DW_AT_specification, &link) != nullptr;
    if (!has_link || dwarf_formref_die(&link, &entry) == nullptr) break;
  }
  return entry;
}

// The outermost first, without the unit. Entries are stored in order, each before its children, so this skips
// most of what dwarf_getscopes_die would read.
std::vector<Dwarf_Die> scopes_of(Dwarf_Die& entry) {
  std::vector<Dwarf_Die> scopes;
  const Dwarf_Off wanted = dwarf_dieoffset(&entry);
  Dwarf_Die scope;
  if (dwarf_diecu(&entry, &scope, nullptr, nullptr) == nullptr) return scopes;
  while (dwarf_child(&scope, &scope) == 0) {
    for (Dwarf_Die next; dwarf_siblingof(&scope, &next) == 0 && dwarf_dieoffset(&next) <= wanted;)
      scope = next;
    if (dwarf_dieoffset(&scope) >= wanted) return scopes;
    scopes.push_back(scope);
  }
  return {};
}

bool is_unnamed_class(Dwarf_Die& entry) {
  const int tag = dwarf_tag(&entry);
  return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && dwarf_diename(&entry) == nullptr;
}

// By its line, its column and its entry.
using SourcePlace = std::tuple<int, int, Dwarf_Off>;

// GCC gives a lambda's class no line, but its call operator has one.
SourcePlace place_of_class(Dwarf_Die& type) {
  Dwarf_Die entry = type;
  int line = 0;
  int column = 0;
  if (dwarf_decl_line(&entry, &line) != 0) {
    for (int status = dwarf_child(&type, &entry); status == 0 && dwarf_decl_line(&entry, &line) != 0;)
      status = dwarf_siblingof(&entry, &entry);
  }
  dwarf_decl_column(&entry, &column);
  return {line, column, dwarf_dieoffset(&type)};
}

int unnamed_classes_before(Dwarf_Die& scope, const SourcePlace& place) {
  int count = 0;
  Dwarf_Die entry;
  for (int status = dwarf_child(&scope, &entry); status == 0; status = dwarf_siblingof(&entry, &entry)) {
    if (dwarf_tag(&entry) == DW_TAG_lexical_block) count += unnamed_classes_before(entry, place);
    if (is_unnamed_class(entry) && place_of_class(entry) < place) ++count;
  }
  return count;
}

}  // namespace

// A lambda goes by its number in its function, which unlike its line survives an edit elsewhere.
std::string InlinedNames::scoped_name(Dwarf_Die& declaration, bool in_fortran) {
  const char* const own = text_in(declaration, DW_AT_name);
  if (own == nullptr) return "[inlined]";
  std::string prefix;
  Dwarf_Die outer;
  if (dwarf_diecu(&declaration, &outer, nullptr, nullptr) == nullptr) return own;
  for (Dwarf_Die& scope : scopes_of(declaration)) {
    if (dwarf_tag(&scope) == DW_TAG_lexical_block) continue;
    const char* const name = dwarf_diename(&scope);
    if (dwarf_tag(&scope) == DW_TAG_subprogram) {
      prefix = of(scope, in_fortran) + "::";
    } else if (is_unnamed_class(scope)) {
      prefix += formatted("{{lambda#{}}}::", 1 + unnamed_classes_before(outer, place_of_class(scope)));
    } else {
      prefix += formatted("{}::", name != nullptr ? name : "(anonymous namespace)");
    }
    outer = scope;
  }
  return prefix + own;
}

const std::string& InlinedNames::of(Dwarf_Die& entry, bool in_fortran) {
  Dwarf_Die declaration = declaration_of(entry);
  // The entry comes first, so that debug information with a cycle cannot lead here for ever.
  const auto [known, is_new] = known_.try_emplace(declaration.addr);
  std::string& name = known->second;
  if (!is_new) return name;
  const char* symbol = text_in(entry, DW_AT_linkage_name);
  if (symbol == nullptr) symbol = text_in(entry, DW_AT_MIPS_linkage_name);
  return name = symbol != nullptr ? source_name(symbol, in_fortran) : scoped_name(declaration, in_fortran);
}

}  // namespace countwise
