#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.hpp"
#include "core/error.hpp"
#include "core/event.hpp"

namespace countwise::catalog {

// "cmask=1", or "edge" with no value.
struct Term {
  explicit Term(std::string_view whole);

  std::string_view text;
  std::string key;  // in lower case
  std::optional<std::string_view> value;

  // 1 where there is no value.
  std::optional<std::uint64_t> number() const;
};

// If a value in single quotes begins there, as in name='a,b', the position of its closing quote. Else the
// same.
std::size_t end_of_quotes(std::string_view text, std::size_t position);
// As split(), but not inside such a value.
std::vector<std::string_view> split_terms(std::string_view text, char separator);

// The qualifiers that every event takes, in libpfm4's and perf's spellings.
class Modifiers {
 public:
  // False if the qualifier is not one of them, or its value is out of range.
  bool take(std::string_view qualifier);
  // perf's "name=LABEL", which may be in single quotes.
  void set_label(const Term& term, std::string_view event);
  const std::string& label() const { return label_; }
  void apply(Encoding& encoding, std::string_view event) const;
  bool operator==(const Modifiers&) const = default;

 private:
  bool take_letters(std::string_view letters);
  bool take_flag(const Term& term);
  bool take_number(const Term& term);

  Modes wanted_ = 0;
  Modes refused_ = 0;
  bool user_unless_refused_ = false;
  std::optional<bool> host_, guest_;
  bool exclusive_ = false;
  std::uint8_t precise_ = 0;
  int cpu_ = -1;
  std::uint64_t period_ = 0;
  std::string label_;
};

// As stock PAPI lists them.
std::vector<Qualifier> common_qualifiers();

// "PREFIX::EVENT:QUALIFIER:QUALIFIER". The views point into the text that was given.
struct EventName {
  explicit EventName(std::string_view whole);

  std::string_view text;
  std::string_view prefix;
  std::vector<std::string_view> parts;  // the event, then the qualifiers that are not modifiers
  Modifiers modifiers;
};

Error bad_qualifier(std::string_view event, std::string_view qualifier);

}  // namespace countwise::catalog
