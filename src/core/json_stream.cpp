#include "core/json_stream.hpp"

#include <nlohmann/json.hpp>

#include "core/format.hpp"

namespace countwise {
namespace {

// Without its braces, and the line ends beside them.
std::string members_text(const Json& members) {
  const std::string text = json_text(members);
  return text.substr(2, text.size() - 5);
}

}  // namespace

JsonStream::JsonStream(Sink sink, const Json& members) : sink_(std::move(sink)) {
  sink_("{\n" + members_text(members));
}

void JsonStream::add(std::string_view list, const Json& item, bool is_indented) {
  std::string line;
  for (const char letter : item.dump(is_indented ? 2 : -1, ' ', true, Json::error_handler_t::replace))
    letter == '\n' ? line.append("\n    ") : line += letter;
  if (list == list_) return sink_(",\n    " + line);
  end_list();
  list_ = list;
  sink_(formatted(",\n  \"{}\": [\n    {}", list, line));
}

void JsonStream::add_members(const Json& members) {
  end_list();
  sink_(",\n" + members_text(members));
}

void JsonStream::end_list() {
  if (!list_.empty()) sink_("\n  ]");
  list_.clear();
}

void JsonStream::finish() {
  end_list();
  sink_("\n}\n");
}

}  // namespace countwise
