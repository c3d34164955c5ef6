#include "metric/papi_csv.hpp"

#include <algorithm>
#include <array>

#include "core/format.hpp"
#include "core/text.hpp"
#include "metric/expression.hpp"
#include "metric/formula.hpp"

namespace countwise {
namespace {

using CsvFields = std::vector<std::string>;

constexpr std::size_t longest_csv_line = 4096;

// In PAPI's formulas "#" is the clock rate in hertz.
constexpr const char* clock_rate_literal = "#cpu_max_freq";

std::optional<std::string> operand_text(std::string_view token, const std::vector<std::string>& events) {
  if (token == "#") return clock_rate_literal;
  if (std::string_view rest = token; take_number(rest) && rest.empty()) return std::string(token);
  if (!token.starts_with('N')) return std::nullopt;
  const std::optional<std::uint64_t> position = parse_unsigned(token.substr(1));
  if (!position || *position >= events.size()) return std::nullopt;
  return events[*position];
}

bool is_operator(std::string_view token) {
  return token.size() == 1 && std::string_view("+-*/%").find(token[0]) != std::string_view::npos;
}

std::vector<std::string_view> formula_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!(text = trimmed(text)).empty()) {
    tokens.push_back(text.substr(
        0, std::min(std::max<std::size_t>(text.find_first_of("+-*/%()|# "), 1), text.find('N', 1))));
    text.remove_prefix(tokens.back().size());
  }
  return tokens;
}

std::optional<std::string> from_postfix(std::string_view postfix, const std::vector<std::string>& events) {
  enum Binding { sum, product, atom };
  std::vector<std::pair<std::string, Binding>> stack;
  const auto pop = [&](bool needs_brackets) {
    std::string text = needs_brackets ? "(" + stack.back().first + ")" : stack.back().first;
    stack.pop_back();
    return text;
  };
  for (const std::string_view token : formula_tokens(postfix)) {
    if (token == "|") continue;
    if (const std::optional<std::string> operand = operand_text(token, events)) {
      stack.emplace_back(*operand, atom);
      continue;
    }
    if (!is_operator(token) || stack.size() < 2) return std::nullopt;
    const Binding binding = token == "+" || token == "-" ? sum : product;
    const std::string right = pop(token != "+" && stack.back().second <= binding);
    const std::string left = pop(stack.back().second < binding);
    stack.emplace_back(formatted("{} {} {}", left, token, right), binding);
  }
  if (stack.size() != 1) return std::nullopt;
  return stack.back().first;
}

std::optional<std::string> from_infix(std::string_view infix, const std::vector<std::string>& events) {
  std::string text;
  for (const std::string_view token : formula_tokens(infix)) {
    if (is_operator(token)) {
      text += formatted(" {} ", token);
    } else if (token == "(" || token == ")") {
      text += token;
    } else if (const std::optional<std::string> operand = operand_text(token, events)) {
      // Two operands in a row would run together into another name.
      if (!text.empty() && text.back() != ' ' && text.back() != '(') return std::nullopt;
      text += *operand;
    } else {
      return std::nullopt;
    }
  }
  return text;
}

// `written` is the formula of the two derivations that have one.
std::optional<std::string> own_formula(const PapiLine& line, std::string_view written) {
  std::vector<std::string> events;
  events.reserve(line.events.size());
  for (const std::string& event : line.events) events.push_back(escaped_name(event));
  const std::string& kind = line.derivation;
  if (kind == "NOT_DERIVED") return events.front();
  if (kind == "DERIVED_ADD") return joined(events, " + ");
  if (kind == "DERIVED_SUB") return joined(events, " - ");
  // The first event gives the value, but only while the others are being counted.
  if (kind == "DERIVED_CMPD") return joined(events, " + 0 * ");
  if (kind == "DERIVED_POSTFIX") return from_postfix(written, events);
  if (kind == "DERIVED_INFIX") return from_infix(written, events);
  if (events.size() < 2) return std::nullopt;
  const std::string cycles = events.front();
  events.erase(events.begin());
  return formatted("({}) * {} / {}", joined(events, " + "), clock_rate_literal, cycles);
}

bool is_derivation(std::string_view field) {
  constexpr std::array kinds{"NOT_DERIVED", "DERIVED_ADD",    "DERIVED_SUB",     "DERIVED_CMPD",
                             "DERIVED_PS",  "DERIVED_ADD_PS", "DERIVED_POSTFIX", "DERIVED_INFIX"};
  return std::any_of(kinds.begin(), kinds.end(),
                     [&](const char* kind) { return equal_ignoring_case(field, kind); });
}

std::string* remark_named(PapiLine& line, std::string_view field) {
  if (equal_ignoring_case(field, "NOTE")) return &line.note;
  if (equal_ignoring_case(field, "LDESC")) return &line.long_description;
  return equal_ignoring_case(field, "SDESC") ? &line.short_description : nullptr;
}

// PAPI takes brackets around a remark for quotes too.
std::string_view without_brackets(std::string_view remark) {
  for (const std::string_view pair : {"()", "<>", "{}", "[]", "\"\""}) {
    if (remark.size() > 1 && remark.front() == pair[0] && remark.back() == pair[1])
      return remark.substr(1, remark.size() - 2);
  }
  return remark;
}

std::string_view without_component(std::string_view event) {
  for (const std::string_view prefix : {"perf_event:::", "countwise:::"}) {
    if (event.starts_with(prefix)) event.remove_prefix(prefix.size());
  }
  return event;
}

bool is_definition_keyword(std::string_view word) {
  return equal_ignoring_case(word, "PRESET") || equal_ignoring_case(word, "EVENT");
}

// Fills `line`, and gives its fault, if any.
std::string read_definition(const CsvFields& fields, PapiLine& line) {
  if (fields.size() > 1) line.name = fields[1];
  if (fields.size() < 4) return "it needs a name, a derivation and an event, with commas between them";
  if (!is_definition_keyword(fields[0])) return formatted("\"{}\" is neither EVENT nor PRESET", fields[0]);
  if (!is_derivation(fields[2]))
    return formatted("\"{}\" is not a derivation, as NOT_DERIVED and DERIVED_ADD are", fields[2]);
  line.derivation = upper_case(fields[2]);
  const bool has_formula = line.derivation.ends_with("FIX");
  std::string* remark = nullptr;
  for (auto field = fields.begin() + (has_formula ? 4 : 3); field != fields.end(); ++field) {
    if (std::string* const next = remark_named(line, *field)) {
      remark = next;
    } else if (remark != nullptr) {
      remark->append(remark->empty() ? "" : ", ").append(without_brackets(*field));
    } else {
      line.events.emplace_back(without_component(*field));
    }
  }
  if (line.events.empty()) return "it names no event";
  if (line.derivation == "DERIVED_POSTFIX") line.postfix = fields[3];
  line.formula = own_formula(line, fields[3]).value_or("");
  if (!line.formula.empty()) return {};
  return has_formula ? formatted("\"{}\" is not a formula of numbers and N0 to N{}", fields[3],
                                 line.events.size() - 1)
                     : "it needs PAPI_TOT_CYC and then another event";
}

// Takes a field off the front of `text`. Inside quotes, two stand for one.
std::string take_csv_field(std::string_view& text, char separator) {
  std::string field;
  if (text.starts_with('"') || text.starts_with('\'')) {
    const char quote = text.front();
    for (text.remove_prefix(1); !text.empty(); text.remove_prefix(1)) {
      if (text.front() == quote) {
        text.remove_prefix(1);
        if (!text.starts_with(quote)) break;
      }
      field += text.front();
    }
  }
  const std::size_t end = std::min(text.find(separator), text.size());
  field += text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return std::string(trimmed(field));
}

// The line's first separator is the one that it uses. As in PAPI, empty fields do not count.
CsvFields csv_fields(std::string_view line) {
  char separator = ',';
  if (const std::size_t first = line.find_first_of(",;\t"); first != std::string_view::npos) {
    const std::string_view rest = trimmed(line.substr(first));
    separator = rest.starts_with(',') || rest.starts_with(';') ? rest.front() : '\t';
  }
  CsvFields fields;
  while (!(line = trimmed(line)).empty()) {
    std::string field = take_csv_field(line, separator);
    if (!field.empty()) fields.push_back(std::move(field));
  }
  // The example in PAPI's manual has "CPU nhm".
  if (fields.size() == 1 && equal_ignoring_case(fields[0].substr(0, 4), "CPU "))
    return {"CPU", std::string(trimmed(std::string_view(fields[0]).substr(4)))};
  return fields;
}

}  // namespace

std::vector<PapiLine> read_papi_csv(std::string_view text, const std::vector<std::string>& pmus) {
  std::vector<PapiLine> lines;
  bool is_wanted = true;
  bool in_heading = false;  // consecutive CPU lines share the definitions that follow them
  std::size_t number = 0;
  for (const std::string_view row : split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
    ++number;
    const CsvFields fields = csv_fields(trimmed(row.substr(0, longest_csv_line)));
    if (fields.empty() || fields[0].starts_with('#')) continue;
    const bool is_cpu = equal_ignoring_case(fields[0], "CPU");
    if (is_definition_keyword(std::string_view(fields[0]).substr(0, fields[0].find(' '))) ||
        (fields.size() > 3 && is_derivation(fields[2]))) {
      in_heading = false;
      if (!is_wanted) continue;
      PapiLine& line = lines.emplace_back(PapiLine{.number = number});
      line.fault = read_definition(fields, line);
      if (row.size() > longest_csv_line) line.fault = formatted("it is over {} bytes long", longest_csv_line);
    } else if (fields.size() == 2 || (is_cpu && fields.size() > 2)) {
      // Any other keyword heads the presets of another component, such as "cuda".
      const auto is_named = [&](const std::string& pmu) { return equal_ignoring_case(fields[1], pmu); };
      is_wanted = (is_wanted && in_heading) || (is_cpu && std::any_of(pmus.begin(), pmus.end(), is_named));
      in_heading = true;
    }
  }
  return lines;
}

std::string Formula::papi_postfix() const {
  constexpr std::size_t longest = 255;  // PAPI's field
  if (is_identity()) return "N0|";
  std::vector<std::string> registers(max_registers);
  for (const Step& step : steps_) {
    std::string text;
    if (step.operation == Operation::constant) {
      text = formatted("{}|", step.constant);
    } else if (step.operation == Operation::operand) {
      text = formatted("N{}|", step.operand);
    } else if (step.operation <= Operation::modulo) {
      const auto sign = static_cast<std::size_t>(step.operation) - static_cast<std::size_t>(Operation::add);
      text = formatted("{}{}{}|", registers[step.arguments[0]], registers[step.arguments[1]], "+-*/%"[sign]);
    }
    if (text.empty() || text.size() > longest) return {};
    registers[step.result] = std::move(text);
  }
  return registers[steps_.back().result];
}

}  // namespace countwise
