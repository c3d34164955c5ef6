#include "core/json_reader.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// Not ordered_json, which searches an object from its start for each member that it adds.
using Parsed = nlohmann::json;

// Ahead of the parser, whose own way to stop at a depth halves its speed.
void check_size(std::string_view text, const JsonFormat& format) {
  int depth = 0;
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (in_string) {
      if (letter == '\\') ++at;
    } else if (letter == '/') {
      const bool is_block = text.substr(at).starts_with("/*");
      at = is_block ? text.find("*/", at + 2) : text.find_first_of({"\n\r\0", 3}, at);
      if (at == std::string_view::npos) return;
      if (is_block) ++at;
    } else if (letter == ',' && ++values > format.most_values) {
      throw format.error_for({.kind = JsonFault::Kind::too_large});
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if ((letter == '[' || letter == '{') && ++depth > format.deepest_nesting) {
      throw format.error_for({.kind = JsonFault::Kind::too_deep});
    }
  }
}

// Searched for only after a fault, so that a field need not carry its path.
bool find_path(const Parsed& from, const Parsed* wanted, JsonFault& fault) {
  if (&from == wanted) return true;
  if (!from.is_structured()) return false;
  std::size_t index = 0;
  for (auto child = from.begin(); child != from.end(); ++child, ++index) {
    if (!find_path(*child, wanted, fault)) continue;
    if (from.is_object() && fault.key.empty()) fault.key = child.key();
    fault.path.insert(0, from.is_object() ? '.' + child.key() : formatted("[{}]", index));
    return true;
  }
  return false;
}

}  // namespace

JsonFormat format_written_by(const std::string& path, const std::string& command) {
  const auto error_for = [path, command](const JsonFault& fault) {
    const bool is_large = fault.kind == JsonFault::Kind::too_deep || fault.kind == JsonFault::Kind::too_large;
    const std::string detail =
        fault.kind == JsonFault::Kind::field
            ? formatted("{} {}", fault.path.empty() ? "it" : fault.path, fault.complaint)
            : fault.complaint;
    return Error(Cause::bad_request,
                 formatted("{} cannot be read: {}.", path,
                           is_large ? "it is too large, or nested too deeply" : detail),
                 formatted("Give a file that \"{}\" wrote.", command));
  };
  return {.deepest_nesting = 16, .most_values = 1'000'000, .error_for = error_for};
}

JsonDocument::JsonDocument(const std::string& text, JsonFormat format) : format_(std::move(format)) {
  check_size(text, format_);
  try {
    root_ = std::make_unique<Parsed>(Parsed::parse(text, nullptr, true, format_.allows_comments));
  } catch (const Parsed::exception& error) {
    constexpr std::size_t longest_complaint = 199;
    const std::string message = error.what();
    throw format_.error_for({.kind = JsonFault::Kind::syntax,
                             .complaint = message.substr(message.find(' ') + 1, longest_complaint)});
  }
}

JsonDocument::~JsonDocument() = default;

Error JsonField::wrong(const std::string& complaint) const {
  JsonFault fault{.complaint = complaint};
  if (!is_present()) fault.path = '.' + (fault.key = key_);
  find_path(*document_->root_, is_present() ? value_ : holder_, fault);
  if (fault.path.starts_with('.')) fault.path.erase(0, 1);
  return document_->format_.error_for(fault);
}

const Parsed& JsonField::value() const {
  if (!is_present()) throw wrong("is missing");
  return *value_;
}

bool JsonField::has_value() const {
  return is_present() && !value_->is_null();
}

bool JsonField::is_object() const {
  return is_present() && value_->is_object();
}

bool JsonField::is_text() const {
  return is_present() && value_->is_string();
}

bool JsonField::is_fraction() const {
  return is_present() && value_->is_number_float();
}

JsonField JsonField::operator[](const char* key) const {
  if (!value().is_object()) throw wrong("must be an object");
  const auto found = value_->find(key);
  JsonField member(*document_, found == value_->end() ? nullptr : &*found);
  member.holder_ = value_;
  member.key_ = key;
  return member;
}

std::vector<JsonField> JsonField::items(std::size_t most) const {
  if (!value().is_array() || value_->size() > most)
    throw wrong(most == SIZE_MAX ? "must be a list" : formatted("must be a list of at most {} items", most));
  std::vector<JsonField> fields;
  fields.reserve(value_->size());
  for (const Parsed& item : *value_) fields.push_back({*document_, &item});
  return fields;
}

std::vector<JsonField> JsonField::items_if_any(std::size_t most) const {
  return is_present() ? items(most) : std::vector<JsonField>();
}

std::uint64_t JsonField::whole_number(std::uint64_t least, std::uint64_t most) const {
  std::optional<std::uint64_t> number;
  if (value().is_number_unsigned()) number = value_->get<std::uint64_t>();
  if (is_text()) number = parse_unsigned(trimmed(value_->get_ref<const std::string&>()));
  if (number && least <= *number && *number <= most) return *number;
  throw wrong(formatted("must be a whole number from {} to {}", least, most));
}

template <typename Type>
Type JsonField::get() const {
  const Parsed& parsed = value();
  if constexpr (std::is_same_v<Type, bool>) {
    if (!parsed.is_boolean()) throw wrong("must be true or false");
  } else if constexpr (std::is_same_v<Type, std::string>) {
    if (!parsed.is_string()) throw wrong("must be text");
  } else if constexpr (std::is_same_v<Type, int>) {
    if (!parsed.is_number_integer() || std::abs(parsed.get<double>()) > INT_MAX)
      throw wrong("must be a whole number of at most 31 bits");
  } else if constexpr (std::is_same_v<Type, std::uint64_t>) {
    if (!parsed.is_number_unsigned()) throw wrong("must be a whole number, and not negative");
  } else if constexpr (std::is_same_v<Type, std::int64_t>) {
    if (!parsed.is_number() || std::abs(parsed.get<double>()) >= 0x1p63)
      throw wrong("must be a number of at most 63 bits");
  } else if constexpr (std::is_same_v<Type, double>) {
    if (!parsed.is_number()) throw wrong("must be a number");
  } else {
    constexpr bool is_list = std::is_same_v<Type, std::vector<std::string>>;
    if (is_list ? !parsed.is_array() : !parsed.is_object())
      throw wrong(is_list ? "must be a list" : "must be an object");
    for (const Parsed& item : parsed) {
      if (!item.is_string()) throw JsonField(*document_, &item).wrong("must be text");
    }
  }
  return parsed.get<Type>();
}

template bool JsonField::get() const;
template int JsonField::get() const;
template std::int64_t JsonField::get() const;
template std::uint64_t JsonField::get() const;
template double JsonField::get() const;
template std::string JsonField::get() const;
template std::vector<std::string> JsonField::get() const;
template std::map<std::string, std::string> JsonField::get() const;

}  // namespace countwise
