#include "render/page.hpp"

#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace countwise {
namespace {

// So that names are spelt as in the text, and two that differ only in a control character look different.
void make_printable(Json& value) {
  if (value.is_string()) value = as_utf8(printable(value.get_ref<const std::string&>()));
  if (!value.is_structured()) return;
  for (Json& inner : value) make_printable(inner);
}

}  // namespace

std::string page_with(Json data) {
  make_printable(data);
  std::string page(page_before_data);
  // With no "<", no text of the user's can end the element that holds the data.
  for (const char letter : json_line(data)) {
    if (letter == '<') {
      page += "\\u003c";
    } else {
      page += letter;
    }
  }
  return page.append(page_after_data);
}

}  // namespace countwise
