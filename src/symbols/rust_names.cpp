#include "symbols/rust_names.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// Takes a length and that many letters off the front. The newer mangling may put "_" between them.
std::optional<std::string_view> take_counted(std::string_view& text, bool may_have_separator) {
  const std::size_t digits = text.starts_with('0') ? 1 : text.find_first_not_of("0123456789");
  const std::optional<std::uint64_t> length = parse_unsigned(text.substr(0, digits));
  if (!length) return std::nullopt;
  text.remove_prefix(std::min(digits, text.size()));
  if (may_have_separator && text.starts_with('_')) text.remove_prefix(1);
  if (*length > text.size()) return std::nullopt;
  return std::exchange(text, text.substr(*length)).substr(0, *length);
}

std::string without_escapes(std::string_view part) {
  constexpr std::array<std::pair<std::string_view, const char*>, 9> escapes{{{"..", "::"},
                                                                             {"$SP$", "@"},
                                                                             {"$BP$", "*"},
                                                                             {"$RF$", "&"},
                                                                             {"$LT$", "<"},
                                                                             {"$GT$", ">"},
                                                                             {"$LP$", "("},
                                                                             {"$RP$", ")"},
                                                                             {"$C$", ","}}};
  std::string text;
  if (part.starts_with("_$")) part.remove_prefix(1);
  while (!part.empty()) {
    const auto escape =
        std::ranges::find_if(escapes, [&](const auto& each) { return part.starts_with(each.first); });
    const bool has_code = part.starts_with("$u") && part.find('$', 1) == 4;
    if (escape != escapes.end()) {
      text += escape->second;
      part.remove_prefix(escape->first.size());
    } else if (const auto code =
                   has_code ? parse_unsigned(formatted("0x{}", part.substr(2, 2))) : std::nullopt) {
      text += static_cast<char>(*code);
      part.remove_prefix(5);
    } else {
      text += part.front();
      part.remove_prefix(1);
    }
  }
  return text;
}

// C++'s nested name, whose last part is "h" and a hash of 16 digits.
std::optional<std::string> legacy_name(std::string_view rest) {
  std::vector<std::string> parts;
  while (const std::optional<std::string_view> part = take_counted(rest, false))
    parts.push_back(without_escapes(*part));
  if (parts.size() < 2 || (rest != "E" && !rest.starts_with("E.")) || parts.back().size() != 17 ||
      !parts.back().starts_with('h') || !parse_unsigned("0x" + parts.back().substr(1)))
    return std::nullopt;
  parts.pop_back();
  return joined(parts, "::");
}

// The grammar is in the rustc book, under "v0 Symbol Format". Lifetimes are left out.
class V0Parser {
 public:
  struct Malformed {};

  explicit V0Parser(std::string_view symbol) : symbol_(symbol), rest_(symbol) {}

  std::string path(bool is_value) {
    const char tag = take();
    if (tag == 'B') return referred([&] { return path(is_value); });
    if (tag == 'I') {
      const std::string name = path(is_value);
      return formatted("{}{}<{}>", name, is_value ? "::" : "", list(&V0Parser::argument, ", "));
    }
    if (tag == 'N') return nested_path(is_value);
    if (tag != 'Y') optional_number('s');
    if (tag == 'C') return identifier();
    if (tag == 'M' || tag == 'X') {
      path(false);  // where the impl stands
    } else if (tag != 'Y') {
      throw Malformed();
    }
    const std::string self = type();
    return tag == 'M' ? formatted("<{}>", self) : formatted("<{} as {}>", self, path(false));
  }

 private:
  // References can repeat text without end, and each letter that is taken may go one call deeper.
  static constexpr int most_steps = 4000;

  char take() {
    if (rest_.empty() || ++steps_ > most_steps) throw Malformed();
    return std::exchange(rest_, rest_.substr(1)).front();
  }
  bool takes(char tag) { return rest_.starts_with(tag) && take() == tag; }

  std::uint64_t number() {
    constexpr std::string_view digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (takes('_')) return 0;
    std::uint64_t value = 0;
    while (!takes('_')) value = value * digits.size() + digits.find(take());
    return value + 1;
  }
  std::uint64_t optional_number(char tag) { return takes(tag) ? number() + 1 : 0; }

  // One that is not ASCII stays in Punycode.
  std::string identifier() {
    takes('u');
    const std::optional<std::string_view> name = take_counted(rest_, true);
    if (!name) throw Malformed();
    return std::string(*name);
  }

  template <typename Parse>
  std::string referred(Parse parse) {
    const std::uint64_t position = number();
    if (position >= symbol_.size() - rest_.size()) throw Malformed();
    const std::string_view resumed = std::exchange(rest_, symbol_.substr(position));
    std::string text = parse();
    rest_ = resumed;
    return text;
  }

  std::string list(std::string (V0Parser::*item)(), std::string_view separator) {
    std::vector<std::string> items;
    while (!takes('E')) items.push_back((this->*item)());
    return joined(items, separator);
  }

  std::string nested_path(bool is_value) {
    const char kind = take();
    const std::string parent = path(is_value);
    const std::uint64_t position = optional_number('s');
    const std::string name = identifier();
    if (kind >= 'a') return name.empty() ? parent : parent + "::" + name;
    return formatted("{}::{{{}{}{}#{}}}", parent,
                     kind == 'C'   ? "closure"
                     : kind == 'S' ? "shim"
                                   : std::string(1, kind),
                     name.empty() ? "" : ":", name, position);
  }

  std::string argument() {
    if (optional_number('L') != 0) return "'_";
    return takes('K') ? constant() : type();
  }

  std::string constant() {
    const char tag = take();
    if (tag == 'B') return referred([&] { return constant(); });
    if (tag == 'p') return "_";
    const bool is_negative = takes('n');
    std::string digits = "0x0";
    while (!takes('_')) digits += take();
    const std::optional<std::uint64_t> value = parse_unsigned(digits);
    if (tag == 'b') return value == 0 ? "false" : "true";
    return (is_negative ? "-" : "") + (value ? std::to_string(*value) : digits);
  }

  std::string trait() {
    std::string text = path(false);
    while (takes('p')) {
      const std::string name = identifier();
      const bool has_arguments = text.ends_with('>');
      if (has_arguments) text.pop_back();
      text += formatted("{}{} = {}>", has_arguments ? ", " : "<", name, type());
    }
    return text;
  }

  std::string function_type() {
    optional_number('G');
    std::string text = takes('U') ? "unsafe " : "";
    if (takes('K')) text += formatted("extern \"{}\" ", takes('C') ? "C" : identifier());
    text += formatted("fn({})", list(&V0Parser::type, ", "));
    return takes('u') ? text : text + " -> " + type();
  }

  std::string type() {
    // By their letters, from a.
    constexpr std::array<std::string_view, 26> basic{
        "i8",   "bool", "char", "f64", "str", "f32", "",    "u8", "isize", "usize", "",    "i32", "u32",
        "i128", "u128", "_",    "",    "",    "i16", "u16", "()", "...",   "",      "i64", "u64", "!"};
    if (!rest_.empty() && rest_.front() >= 'a' && rest_.front() <= 'z')
      return std::string(basic.at(take() - 'a'));
    if (takes('B')) return referred([&] { return type(); });
    if (takes('S')) return formatted("[{}]", type());
    if (takes('T')) {
      if (takes('E')) return "()";
      const std::string first = type();
      const std::string others = list(&V0Parser::type, ", ");
      return formatted("({},{}{})", first, others.empty() ? "" : " ", others);
    }
    if (takes('P')) return "*const " + type();
    if (takes('O')) return "*mut " + type();
    if (takes('F')) return function_type();
    if (takes('A')) {
      const std::string element = type();
      return formatted("[{}; {}]", element, constant());
    }
    if (const bool is_shared = takes('R'); is_shared || takes('Q')) {
      optional_number('L');
      return (is_shared ? "&" : "&mut ") + type();
    }
    if (!takes('D')) return path(false);
    optional_number('G');
    std::string text = "dyn " + list(&V0Parser::trait, " + ");
    optional_number('L');
    return text;
  }

  std::string_view symbol_;
  std::string_view rest_;
  int steps_ = 0;
};

}  // namespace

std::optional<std::string> rust_name(std::string_view symbol) {
  if (symbol.starts_with("_ZN")) return legacy_name(symbol.substr(3));
  if (!symbol.starts_with("_R")) return std::nullopt;
  try {
    return V0Parser(symbol.substr(2)).path(true);
  } catch (const V0Parser::Malformed&) {
    return std::nullopt;
  }
}

}  // namespace countwise
