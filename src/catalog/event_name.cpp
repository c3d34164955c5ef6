#include "catalog/event_name.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"

namespace countwise::catalog {
namespace {

constexpr std::uint8_t most_precise = 3;

std::optional<bool> truth_of(const Term& term) {
  const std::string value = lower_case(term.value.value_or("1"));
  if (value == "1" || value == "y" || value == "yes" || value == "t" || value == "true") return true;
  if (value == "0" || value == "n" || value == "no" || value == "f" || value == "false") return false;
  return std::nullopt;
}

Modes mode_named(std::string_view letter) {
  if (letter == "u") return user_mode;
  if (letter == "k") return kernel_mode;
  return letter == "h" ? hypervisor_mode : 0;
}

}  // namespace

Term::Term(std::string_view whole) : text(trimmed(whole)) {
  const std::size_t equals = text.find('=');
  key = lower_case(trimmed(text.substr(0, equals)));
  if (equals != std::string_view::npos) value = trimmed(text.substr(equals + 1));
}

std::optional<std::uint64_t> Term::number() const {
  return parse_unsigned(value.value_or("1"));
}

std::size_t end_of_quotes(std::string_view text, std::size_t position) {
  if (text[position] != '\'' || !trimmed(text.substr(0, position)).ends_with('=')) return position;
  const std::size_t end = text.find_first_of("'\n", position + 1);
  return end != std::string_view::npos && text[end] == '\'' ? end : position;
}

std::vector<std::string_view> split_terms(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  for (std::size_t next = 0; next < text.size(); ++next) {
    next = end_of_quotes(text, next);
    if (text[next] != separator) continue;
    pieces.push_back(text.substr(start, next - start));
    start = next + 1;
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

bool Modifiers::take(std::string_view qualifier) {
  const Term term(qualifier);
  return take_letters(term.text) || take_flag(term) || take_number(term);
}

// perf's "ukpp". Letter case matters only in "h", the hypervisor, against "H", the host.
bool Modifiers::take_letters(std::string_view letters) {
  // W asks only that a group may be split, and D, which pins, is what an exact set does anyway.
  // P matters only to the sampler, which finds the highest precision by trial.
  if (letters.empty() || letters.find_first_not_of("ukhpPUKGHDW") != std::string_view::npos) return false;
  const auto precision = precise_ + std::count(letters.begin(), letters.end(), 'p');
  if (precision > most_precise) return false;
  precise_ = static_cast<std::uint8_t>(precision);
  for (const char& letter : letters) {
    if (letter == 'G') {
      guest_ = true;
    } else if (letter == 'H') {
      host_ = true;
    } else {
      wanted_ |= mode_named(lower_case({&letter, 1}));
    }
  }
  return true;
}

bool Modifiers::take_flag(const Term& term) {
  const std::optional<bool> on = truth_of(term);
  if (!on) return false;
  if (const Modes mode = mode_named(term.key); mode != 0) {
    (*on ? wanted_ : refused_) |= mode;
    // In stock PAPI "k=1" adds to the default domain, which is user mode.
    user_unless_refused_ = true;
  } else if (term.key == "mg") {
    guest_ = on;
  } else if (term.key == "mh") {
    host_ = on;
  } else if (term.key == "excl") {
    exclusive_ = *on;
  } else if (term.key == "hw_smpl") {
    precise_ = std::max<std::uint8_t>(precise_, *on ? 1 : 0);
  } else {
    return term.key == "pinned";  // accepted for stock PAPI's sake: the plan decides what stays on a counter
  }
  return true;
}

bool Modifiers::take_number(const Term& term) {
  const std::optional<std::uint64_t> number = term.number();
  if (!number) return false;
  if (term.key == "precise" && *number <= most_precise) {
    precise_ = static_cast<std::uint8_t>(*number);
  } else if (term.key == "cpu" && term.value && *number < max_cpus) {
    cpu_ = static_cast<int>(*number);
  } else if (term.key == "period" && term.value) {
    period_ = *number;
  } else {
    return term.key == "freq" && term.value;  // has no effect on a count
  }
  return true;
}

void Modifiers::set_label(const Term& term, std::string_view event) {
  std::string_view label = term.value.value_or("");
  if (label.size() >= 2 && label.front() == '\'' && label.back() == '\'')
    label = label.substr(1, label.size() - 2);
  if (trimmed(label).empty()) {
    throw Error(Cause::bad_qualifier, formatted("In \"{}\", the name is blank.", printable(event)),
                "Write it as in page-faults/name=my_faults/.");
  }
  label_ = label;
}

void Modifiers::apply(Encoding& encoding, std::string_view event) const {
  Modes modes = wanted_;
  if (user_unless_refused_) modes |= user_mode & ~refused_;
  if (modes == 0 && refused_ != 0) modes = kernel_mode & ~refused_;
  const bool in_guest = guest_.value_or(host_ != true);
  const bool in_host = host_.value_or(guest_ != true);
  if ((modes == 0 && refused_ != 0) || (!in_guest && !in_host)) {
    throw Error(Cause::bad_qualifier, formatted("\"{}\" leaves no mode to count in.", printable(event)),
                "Set one of u, k and h to 1, and one of mg and mh.");
  }
  if ((wanted_ & refused_) != 0) {
    throw Error(Cause::bad_qualifier, formatted("\"{}\" turns one mode both on and off.", printable(event)),
                "Give each of u, k and h once.");
  }
  if (modes != 0) encoding.modes = modes;
  encoding.exclude_guest = !in_guest;
  encoding.exclude_host = !in_host;
  encoding.exclusive = exclusive_;
  encoding.precise_ip = precise_;
  encoding.cpu = cpu_;
  encoding.period = period_;
}

std::vector<Qualifier> common_qualifiers() {
  return {{"u=0", "count in user mode"},          {"k=0", "count in kernel mode"},
          {"h=0", "count in the hypervisor"},     {"period=0", "events between samples"},
          {"freq=0", "accepted, with no effect"}, {"excl=0", "keep other events off the counters"},
          {"mg=0", "count while a guest runs"},   {"mh=0", "count while the host runs"},
          {"cpu=0", "count only on this CPU"},    {"pinned=0", "accepted, with no effect"}};
}

EventName::EventName(std::string_view whole) : text(trimmed(whole)) {
  std::string_view rest = text;
  if (const std::size_t end = rest.find("::"); end != std::string_view::npos && end > 0) {
    prefix = trimmed(rest.substr(0, end));
    rest.remove_prefix(end + 2);
  }
  for (const std::string_view piece : split(rest, ':')) {
    const std::string_view part = trimmed(piece);
    if (parts.empty() || (!part.empty() && !modifiers.take(part))) parts.push_back(part);
  }
}

Error bad_qualifier(std::string_view event, std::string_view qualifier) {
  constexpr std::pair<char, const char*> perfs_letters[] = {
      {'I', "few PMUs can leave out idle time, and a thread is not counted while it is idle"},
      {'S', "counts are not read at each sample"},
      {'b', "nothing is counted through BPF"},
      {'R', "retirement latencies are not sampled"},
      {'e', "only a group can have the PMU to itself: write {EVENT}:e"}};
  for (const auto& [letter, reason] : perfs_letters) {
    if (qualifier.find(letter) == std::string_view::npos ||
        qualifier.find_first_not_of("ukhpGHDWIPSbRe") != std::string_view::npos)
      continue;
    return {
        Cause::bad_qualifier,
        formatted("In \"{}\", perf's modifier {} is not supported: {}.", printable(event), letter, reason),
        "Leave it out."};
  }
  return {Cause::bad_qualifier,
          formatted("In \"{}\", \"{}\" is not a qualifier of that event, or its value is out of range.",
                    printable(event), printable(qualifier)),
          "papi_native_avail -e EVENT shows the qualifiers of an event."};
}

}  // namespace countwise::catalog
