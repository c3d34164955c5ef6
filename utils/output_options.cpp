#include "output_options.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// As a list of CPUs is written, but ranks and threads have larger numbers.
NumberRanges numbers_in(const std::string& list, const char* option) {
  NumberRanges numbers;
  for (const std::string_view item : list.empty() ? std::vector<std::string_view>() : split(list, ',')) {
    const std::vector<std::string_view> ends = split(item, '-');
    const std::optional<std::uint64_t> first = parse_unsigned(trimmed(ends.front())),
                                       last = parse_unsigned(trimmed(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last || *last > max_ranks) {
      throw Error(Cause::bad_request,
                  formatted("{} takes numbers from 0 to {}, not \"{}\".", option, max_ranks, printable(list)),
                  "Write them as in 0-3,8.");
    }
    numbers.ranges.emplace_back(*first, *last);
  }
  std::ranges::sort(numbers.ranges);
  return numbers;
}

// Each also has perf's names.
ProfileOrder order_named(const std::string& text) {
  const std::string word = lower_case(trimmed(text));
  if (has_word("self function symbol sym", word)) return ProfileOrder::self;
  if (has_word("inclusive children", word)) return ProfileOrder::inclusive;
  if (has_word("module dso", word)) return ProfileOrder::module;
  throw Error(Cause::bad_request, formatted("There is no --sort {}.", printable(text)),
              "Choose self, inclusive or module. --threads and --annotate show threads and lines.");
}

}  // namespace

OutputOptions::OutputOptions(CommandLine& line) {
  line.flag("--json", json, "Write JSON");
  line.flag("--csv", csv, "Write CSV");
  line.exclusive("--json", "--csv");
  line.option("-o,--output", "FILE", path, "Write the result to this file");
}

void OutputOptions::offer_html(CommandLine& line) {
  offers_html = true;
  line.flag("--html", html, "Write one self-contained web page");
  for (const char* const other : {"--json", "--csv"}) line.exclusive("--html", other);
}

ViewOptions::ViewOptions(CommandLine& line, OutputOptions& output, bool has_profiles) : output_(output) {
  output.offer_html(line);
  output.offers_dataset = true;
  line.flag("--all", view_.shows_all, "Show every value, region and interval, however long the text");
  if (!has_profiles) return;
  line.flag("--annotate", view_.annotate, "Show a profile's source lines too");
  line.number("--top", view_.top, "Show only a profile's first N functions; 0 for all");
  line.option("--sort", "self|inclusive|module", order_,
              "Rank functions by their own or inclusive share, or rank modules");
  line.flag("--children", is_inclusive_, "Short for --sort inclusive");
  line.exclusive("--sort", "--children");
  line.flag("--callers", view_.callers, "Show who called each hot function");
  line.flag("--callees", view_.callees, "Show the calls from the root down");
  line.flag("--threads", view_.threads, "Show each thread's functions");
  line.flag("--folded", view_.folded, "Print each stack as \"outer;inner COUNT\"");
  line.option("--min-share", "PERCENT", least_share_, "Leave out lines and calls under this share (0.5)");
  for (const char* const other : {"--json", "--csv", "--html"}) line.exclusive("--folded", other);
}

void ViewOptions::offer_quiet(CommandLine& line) {
  line.flag("-q,--quiet", is_quiet_, "In front of a launcher, only save the job in the folder of -o");
}

ReportView ViewOptions::view() const {
  ReportView view = view_;
  if (!least_share_.empty()) view.least_share = percent_in(least_share_, "--min-share", 100) / 100;
  if (is_inclusive_) view.order = ProfileOrder::inclusive;
  if (!order_.empty()) view.order = order_named(order_);
  output_.text = output_.text || view.folded;
  view.shows_all = view.shows_all || output_.is_file();
  return view;
}

SelectionOptions::SelectionOptions(CommandLine& line) {
  line.option("--rank", "RANKS", ranks_, "Keep only these ranks, such as 0-3,8");
  line.option("--thread", "THREADS", threads_, "Keep only these threads of each process");
  line.repeated("--region", "NAME", names_.regions,
                "Keep only this region and those inside it; takes * and ?");
  line.repeated("--function", "NAME", names_.functions,
                "Keep only this function and its stacks; takes * and ?");
}

Selection SelectionOptions::selection() const {
  Selection selection = names_;
  selection.ranks = numbers_in(ranks_, "--rank");
  selection.threads = numbers_in(threads_, "--thread");
  return selection;
}

double percent_in(const std::string& text, const char* option, double most) {
  char* end = nullptr;
  const double percent = std::strtod(text.c_str(), &end);
  const std::string_view rest = trimmed(end);
  if (end != text.c_str() && (rest.empty() || rest == "%") && percent >= 0 && percent <= most) return percent;
  throw Error(Cause::bad_request, formatted("{} takes a percentage, not \"{}\".", option, printable(text)),
              formatted("Give one from 0 to {}, such as 2.5.", most));
}

}  // namespace countwise
