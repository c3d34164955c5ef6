#include "output_options.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {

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

ViewOptions::ViewOptions(CommandLine& line) {
  line.flag("--annotate", view_.annotate, "Show a profile's source lines too");
  line.number("--top", view_.top, "Show only a profile's first N functions; 0 for all");
  line.flag("--callers", view_.callers, "Show who called each hot function");
  line.flag("--callees", view_.callees, "Show the calls from the root down");
  line.flag("--threads", view_.threads, "Show each thread's functions");
  line.flag("--folded", view_.folded, "Print each stack as \"outer;inner COUNT\"");
  line.option("--min-share", "PERCENT", least_share_, "Leave out lines and calls under this share (0.5)");
  for (const char* const other : {"--json", "--csv", "--html"}) line.exclusive("--folded", other);
}

ProfileView ViewOptions::view(Output& output) const {
  ProfileView view = view_;
  if (!least_share_.empty()) view.least_share = percent_in(least_share_, "--min-share", 100) / 100;
  output.text = view.folded;
  return view;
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
