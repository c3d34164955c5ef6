#pragma once

#include <functional>
#include <string_view>

#include "core/json.hpp"

namespace countwise {

// Writes one JSON object piece by piece, so that its lists need never be in memory whole.
class JsonStream {
 public:
  using Sink = std::function<void(std::string_view text)>;

  // `members` is an object that is not empty.
  JsonStream(Sink sink, const Json& members);

  // To the list of that name, which is begun if the last item was for another. An item takes one line,
  // unless it `is_indented`.
  void add(std::string_view list, const Json& item, bool is_indented = false);
  // Further members, after the lists.
  void add_members(const Json& members);
  void finish();

 private:
  void end_list();

  Sink sink_;
  std::string list_;
};

}  // namespace countwise
