#pragma once

#include <cstdio>
#include <functional>
#include <string>

#include "core/files.hpp"
#include "render/table.hpp"

namespace countwise {

// One result in each of its forms. Only the one that was asked for is made.
struct Forms {
  std::function<std::string(const Screen&)> text{};
  std::function<std::string()> json{};
  std::function<Table()> csv{};
  // CSV has no place for these, so with --csv they go to standard error. The other forms include them.
  std::vector<std::string> notes{};
  std::function<std::string()> html{};  // only with Output::offers_html
  // In place of all those, for a result that may be too large to hold as text.
  std::function<void(std::string_view form, const Screen&, const TextSink&)> stream{};
};

// Where a result goes, and in which form.
struct Output {
  std::string path{};  // "" for a standard stream
  // At most one is set. With none, the path's extension decides.
  bool json = false;
  bool csv = false;
  bool html = false;
  bool text = false;
  bool offers_html = false;
  bool offers_dataset = false;  // it is then what a file holds unless the user chose another form
  bool appends = false;
  bool is_jobs_folder = false;  // known to be no device, so that each rank need not ask

  // As an extension: that of a flag, or else of the file's name, or else a dataset's or "".
  std::string_view form() const;
  bool is_text() const { return form().empty() || form() == "txt"; }
  bool is_file() const;
  // Throws if rows would be appended to CSV with other columns. `heading` is what this result has as CSV.
  void check_heading(std::string_view heading) const;

  // To `path`, all or nothing, or else to `stream`. Throws if any of it cannot be written.
  void write(const Forms& forms, std::FILE* stream = stdout) const;
};

// Colour only on a terminal, and not with NO_COLOR or TERM=dumb.
Screen screen_of(std::FILE* stream);

#ifdef _WIN32
// What the stream's console can do, if it has one.
Screen console_of(std::FILE* stream);
#endif

// Throws if the disk is full or the pipe closed.
void write_stream(std::FILE* stream, std::string_view text);

// "[###...] pass 2 of 4" on standard error, if that is a terminal. It is rubbed out when all is done, unless
// it `keeps_lines` because something else prints there meanwhile.
void show_progress(std::string_view noun, std::size_t done, std::size_t all, bool keeps_lines = false);

}  // namespace countwise
