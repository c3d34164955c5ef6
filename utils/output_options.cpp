#include "output_options.hpp"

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
  line.flag("--annotate", annotate, "Show a profile's source lines too");
  line.number("--top", top, "Show only a profile's first N functions; 0 for all");
}

}  // namespace countwise
