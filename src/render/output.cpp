#include "render/output.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#ifndef _WIN32
#include <sys/ioctl.h>
#include <utility>
#endif

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "store/result_file.hpp"

namespace countwise {

std::string_view Output::form() const {
  if (text) return "txt";
  if (json || csv || html) return json ? "json" : csv ? "csv" : "html";
  for (const std::string_view extension : {".json", ".csv", ".txt", ".html"}) {
    if (lower_case(path).ends_with(extension) && (offers_html || extension != ".html"))
      return extension.substr(1);
  }
  return offers_dataset && is_file() && !appends ? dataset_extension : "";
}

bool Output::is_file() const {
  return !path.empty() && path != "-" && (is_jobs_folder || !is_device(path));
}

void Output::check_heading(std::string_view heading) const {
  if (!appends || !is_file() || !file_exists(path)) return;
  InputFile file(path);
  const std::string_view text = file.read();
  std::string found(trimmed(text.substr(0, text.find('\n'))));
  // A spreadsheet may have quoted the titles.
  std::erase(found, '"');
  if (form() == "csv" ? text.empty() || found == trimmed(heading) : !found.starts_with("name,value,unit,"))
    return;
  throw Error(Cause::bad_request, formatted("{} has other columns than this result.", path),
              "Append to another file, or use the options with which that one was written.");
}

void Output::write(const Forms& forms, std::FILE* stream) const {
  const auto produce = [&](const Screen& screen, const TextSink& sink) {
    if (forms.stream) return forms.stream(form(), screen, sink);
    sink(form() == "json"   ? forms.json()
         : form() == "html" ? forms.html()
         : form() == "csv"  ? csv_text(forms.csv())
                            : forms.text(screen));
  };
  if (path.empty() || path == "-") {
    std::FILE* const destination = path.empty() ? stream : stdout;
    produce(screen_of(destination), [&](std::string_view piece) { write_stream(destination, piece); });
  } else {
    std::error_code absent;
    bool has_heading =
        appends && form() == "csv" && std::filesystem::file_size(path_of(path), absent) > 0 && !absent;
    (appends ? append_to_file : stream_to_file)(path, [&](const TextSink& sink) {
      produce(Screen(), [&](std::string_view piece) {
        if (!std::exchange(has_heading, false)) return sink(piece);
        const std::size_t first_row = piece.find('\n') + 1;
        check_heading(piece.substr(0, first_row));
        sink(piece.substr(first_row));
      });
    });
  }
  if (form() != "csv") return;
  for (const std::string& note : forms.notes) print_message(note);
}

Screen screen_of(std::FILE* stream) {
  Screen screen;
#ifdef _WIN32
  screen = console_of(stream);
#else
  screen.colour = screen.is_terminal = isatty(fileno(stream)) != 0;
  winsize window{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &window) == 0 && window.ws_col > 0) screen.width = window.ws_col;
#endif
  screen.colour = screen.colour && text_setting("NO_COLOR").empty() && text_setting("TERM") != "dumb";
  return screen;
}

void write_stream(std::FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0) return;
  throw Error(Cause::system, formatted("Cannot write the output: {}.", std::strerror(errno)),
              "It is incomplete. Use -o FILE to write all of it or none.");
}

void show_progress(std::string_view noun, std::size_t done, std::size_t all, bool keeps_lines) {
  constexpr std::size_t width = 24;
  if (!screen_of(stderr).is_terminal || all <= 1) return;
  std::string bar(width * done / all, '#');
  bar.resize(width, '.');
  const std::string line = formatted("[{}] {} {} of {}", bar, noun, std::min(done + 1, all), all);
  if (done < all) write_stream(stderr, line + (keeps_lines ? '\n' : '\r'));
  if (done == all && !keeps_lines) write_stream(stderr, std::string(line.size(), ' ') + '\r');
}

}  // namespace countwise
