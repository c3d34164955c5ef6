#include "core/shell.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

bool means_itself_in_shell(unsigned char letter) {
#ifdef _WIN32
  if (letter == '\\') return true;
#endif
  const bool is_letter = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
  return is_letter || letter >= 0x80 ||
         std::string_view("0123456789_-+=/.,:@%").find(static_cast<char>(letter)) != std::string_view::npos;
}

bool is_ascii_control(unsigned char letter) {
  return letter < ' ' || letter == 0x7f;
}

std::string quoted_for_shell(const std::string& word) {
  // Only $'...' can hold a control character and still be one printable line.
  const bool has_controls = std::ranges::any_of(word, is_ascii_control);
  std::string text = has_controls ? "$'" : "'";
  for (const char letter : word) {
    if (is_ascii_control(letter)) {
      text += letter == '\n' ? "\\n" : formatted("\\{:03o}", static_cast<int>(letter));
    } else if (has_controls && (letter == '\'' || letter == '\\')) {
      text += {'\\', letter};
    } else {
      text += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
  }
  return text + "'";
}

}  // namespace

std::string shell_command(const std::vector<std::string>& words) {
  std::vector<std::string> typed;
  for (const std::string& word : words) {
    const bool is_assignment = typed.empty() && word.find('=') != std::string::npos;
    const bool is_plain = !word.empty() && !is_assignment && std::ranges::all_of(word, means_itself_in_shell);
    typed.push_back(is_plain ? word : quoted_for_shell(word));
  }
  return joined(typed, " ");
}

}  // namespace countwise
