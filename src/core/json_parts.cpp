#include "core/json_parts.hpp"

#include <utility>

#include "core/files.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// It checks nothing: whatever is not JSON ends up in a part, and the parser refuses that.
class JsonCutter {
 public:
  explicit JsonCutter(std::string_view lists) : lists_(lists) {}

  std::size_t head_size() const { return parts_.head.size(); }

  void take(char letter) {
    const bool is_syntax = !in_string_;
    in_string_ = is_syntax ? letter == '"' : is_escaped_ || letter != '"';
    is_escaped_ = !is_syntax && !is_escaped_ && letter == '\\';
    if (is_syntax && (letter == '{' || letter == '[')) ++depth_;
    if (is_syntax && (letter == '}' || letter == ']')) --depth_;
    list_ == nullptr ? take_in_head(letter, is_syntax) : take_in_list(letter, is_syntax);
  }

  JsonParts finish() && {
    if (list_ == nullptr) return std::move(parts_);
    if (depth_ == in_list && !in_string_ && item_.ends_with('}')) end_item();
    parts_.head += "]}";
    parts_.ends_in_list = true;
    return std::move(parts_);
  }

 private:
  static constexpr int in_object = 1, in_list = 2;

  void take_in_head(char letter, bool is_syntax) {
    parts_.head += letter;
    if (depth_ == in_object && in_string_) is_syntax ? key_.clear() : key_.push_back(letter);
    if (is_syntax && letter == '[' && depth_ == in_list && !key_.empty() && has_word(lists_, key_))
      list_ = &parts_.lists[key_];
  }

  void take_in_list(char letter, bool is_syntax) {
    if (is_syntax && depth_ == in_object) {
      if (!item_.empty() || !list_->empty()) end_item();
      list_ = nullptr;
      parts_.head += letter;
    } else if (is_syntax && depth_ == in_list && letter == ',') {
      end_item();
    } else if (!is_syntax || (letter != ' ' && letter != '\n' && letter != '\r' && letter != '\t')) {
      item_ += letter;
    }
  }

  void end_item() {
    list_->push_back(item_);
    item_.clear();
  }

  std::string_view lists_;
  JsonParts parts_;
  std::deque<std::string>* list_ = nullptr;
  std::string key_, item_;
  int depth_ = 0;
  bool in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace

JsonParts read_json_parts(const std::string& path, std::string_view lists) {
  JsonCutter cutter(lists);
  read_file(path, [&](std::string_view block) {
    for (const char letter : block) cutter.take(letter);
    if (cutter.head_size() > max_file_bytes) throw file_too_large(path);
  });
  return std::move(cutter).finish();
}

}  // namespace countwise
