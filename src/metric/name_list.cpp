#include "metric/name_list.hpp"

#include <algorithm>

#include "catalog/event_name.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

constexpr std::size_t shown_bytes = 40;
constexpr int highest_precision = 3;

Modes mode_of(char letter) {
  switch (letter) {
    case 'u':
    case 'U':
      return user_mode;
    case 'k':
    case 'K':
      return kernel_mode;
    case 'h':
      return hypervisor_mode;
    default:
      return 0;
  }
}

class ListParser {
 public:
  explicit ListParser(std::string_view list) : list_(list) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (list_.starts_with(byte_order_mark)) list_.remove_prefix(byte_order_mark.size());
  }

  std::vector<ListItem> parse() {
    std::vector<ListItem> items;
    while (skip_separators()) {
      if (list_[next_] == '}') fail(next_, "this \"}\" closes no group");
      items.push_back(list_[next_] == '{' ? group() : ListItem{{name()}, std::nullopt});
    }
    return items;
  }

 private:
  [[noreturn]] void fail(
      std::size_t position, std::string_view problem,
      const std::string& remedy = "Write a list such as a,{b,c}:W,cpu/event=0x3c,umask=1/.") const {
    throw Error(Cause::bad_request,
                formatted("At position {} of the list, \"{}\": {}.", position + 1,
                          printable(list_.substr(position, shown_bytes)), problem),
                remedy);
  }

  // False at the end of the list.
  bool skip_separators() {
    next_ = std::min(list_.find_first_not_of(", \t\r\n", next_), list_.size());
    return next_ < list_.size();
  }

  std::string_view name() {
    if (++names_ > max_request_names) {
      fail(next_, formatted("the list has more than {} names", max_request_names), "Request fewer.");
    }
    const std::size_t start = next_;
    bool in_terms = false;
    // The lone slash of "mem:ADDRESS/LENGTH" opens no terms.
    const bool is_breakpoint = equal_ignoring_case(list_.substr(start, 4), "mem:");
    for (; next_ < list_.size(); ++next_) {
      if (in_terms) next_ = catalog::end_of_quotes(list_, next_);
      const char c = list_[next_];
      if (c == '\n' || c == '\r' || c == '}' || (c == ',' && !in_terms)) break;
      if (c == '{') fail(next_, "a comma must come before a group");
      if (c == '/' && !is_breakpoint) in_terms = !in_terms;
    }
    if (in_terms) fail(start, "the \"/\" that ends the event's terms is missing");
    const std::string_view text = trimmed(list_.substr(start, next_ - start));
    check_name_length(text);
    return text;
  }

  ListItem group() {
    const std::size_t start = next_++;
    ListItem item;
    while (skip_separators() && list_[next_] != '}') {
      if (list_[next_] == '{') fail(next_, "a group cannot hold another");
      item.names.push_back(name());
    }
    if (next_ == list_.size()) fail(start, "the \"}\" that closes this group is missing");
    if (item.names.empty()) fail(start, "the group is empty");
    ++next_;
    item.group = modifiers();
    return item;
  }

  GroupModifiers modifiers() {
    GroupModifiers found;
    bool after_colon = false;
    for (; next_ < list_.size() && list_[next_] != ',' && list_[next_] != '\n' && list_[next_] != '\r';
         ++next_) {
      const char c = list_[next_];
      after_colon = after_colon || c == ':';
      if (c == ':' || c == ' ' || c == '\t') continue;
      if (!after_colon) fail(next_, "a comma or a colon must follow a group");
      if (!add_modifier(c, found)) {
        fail(next_, "a group has no such modifier",
             "A group takes W, u, k, h, G, H, D, P, e and up to three p.");
      }
    }
    return found;
  }

  static bool add_modifier(char letter, GroupModifiers& modifiers) {
    switch (letter) {
      case 'W':
      case 'w':
        modifiers.weak = true;
        return true;
      case 'G':
        modifiers.guest = true;
        return true;
      case 'H':
        modifiers.host = true;
        return true;
      case 'D':  // pins, as an exact set does anyway
        return true;
      case 'P':
        modifiers.most_precise = true;
        return true;
      case 'e':
        modifiers.exclusive = true;
        return true;
      case 'p':
        return ++modifiers.precision <= highest_precision;
      default:
        modifiers.modes |= mode_of(letter);
        return mode_of(letter) != 0;
    }
  }

  std::string_view list_;
  std::size_t next_ = 0;
  std::size_t names_ = 0;
};

}  // namespace

void GroupModifiers::apply_to(Event& event) const {
  if (event.best().type == duration_type) return;
  event.change_encodings([&](Encoding& encoding) {
    encoding.modes |= modes;
    encoding.precise_ip = std::max(encoding.precise_ip, static_cast<std::uint8_t>(precision));
    encoding.exclusive = encoding.exclusive || exclusive;
    if (guest || host) {
      encoding.exclude_host = !host;
      encoding.exclude_guest = !guest;
    }
  });
}

std::vector<ListItem> parse_name_list(std::string_view list) {
  return ListParser(list).parse();
}

void check_name_length(std::string_view name) {
  if (name.size() <= max_name_bytes) return;
  throw Error(Cause::bad_request,
              formatted("The name that begins \"{}\" is longer than {} bytes.",
                        printable(name.substr(0, shown_bytes)), max_name_bytes),
              "Put commas between names.");
}

std::pair<std::string_view, std::string_view> split_modifiers(std::string_view name) {
  std::size_t end = name.rfind('/');
  if (end != std::string_view::npos) {
    ++end;
  } else {
    const std::size_t prefix = name.find("::");
    end = std::min(name.find(':', prefix == std::string_view::npos ? 0 : prefix + 2), name.size());
  }
  return {trimmed(name.substr(0, end)), name.substr(end)};
}

Modes parse_modes(std::string_view modifiers, std::string_view name) {
  const auto refusal = [&](std::string_view problem) {
    return Error(Cause::bad_qualifier,
                 formatted("\"{}\" after {} {}.", printable(modifiers), printable(name), problem),
                 "A preset or a metric takes :u for user mode, :k for the kernel and :h for the hypervisor.");
  };
  Modes on = 0;
  Modes off = 0;
  for (std::string_view letters : split(modifiers, ':')) {
    letters = trimmed(letters);
    Modes& modes = letters.ends_with("=0") ? off : on;
    if (letters.size() == 3 && (letters.ends_with("=0") || letters.ends_with("=1"))) letters.remove_suffix(2);
    for (const char letter : letters) {
      if (mode_of(letter) == 0 && letter != 'D' && letter != 'P') throw refusal("is not a mode");
      modes |= mode_of(letter);
    }
  }
  if (off != 0 && (on & ~off) == 0) throw refusal("turns no mode on");
  return static_cast<Modes>(on & ~off);
}

}  // namespace countwise
