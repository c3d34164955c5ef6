#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>

namespace countwise {

// A file that holds one JSON object, cut up so that its long lists can be parsed one item at a time.
struct JsonParts {
  std::string head;  // the object, with those lists left empty
  std::map<std::string, std::deque<std::string>, std::less<>> lists;
  bool ends_in_list =
      false;  // the file was cut short there. The head has been closed, and the items are whole
};

// `lists` are names with spaces between them. Only the head is limited, to max_file_bytes.
JsonParts read_json_parts(const std::string& path, std::string_view lists);

}  // namespace countwise
