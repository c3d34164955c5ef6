#include "result/interval_log.hpp"

#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {

IntervalLog::IntervalLog(const std::string& path, Result begun)
    : begun_(std::move(begun)),
#ifdef _WIN32
      file_(path.empty() ? std::tmpfile()
                         : std::fopen((path + std::string(unfinished_suffix)).c_str(), "w+b")) {
#else
      file_(path.empty() ? std::tmpfile()
                         : std::fopen((path + std::string(unfinished_suffix)).c_str(), "w+be")) {
#endif
  if (!file_) {
    throw Error(Cause::system, formatted("Cannot make a file for the intervals: {}.", std::strerror(errno)),
                "Give -o a file in a folder that you may write in.");
  }
  begun_.cut_off = "it was killed, or is still running";
  begun_.values.assign(begun_.definitions.size(),
                       missing_value(Reason::never_scheduled, "the run wrote only its intervals"));
  stream_.emplace([this](std::string_view text) { write(text); }, Json::parse(result_json(begun_)));
}

void IntervalLog::write(std::string_view text) {
  if (!failure_.empty() ||
      (std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size() && std::fflush(file_.get()) == 0))
    return;
  failure_ = formatted("Only the first {} could be kept: {}.", counted(intervals_, "interval"),
                       std::strerror(errno));
}

void IntervalLog::add(const Interval& interval) {
  if (stream_) stream_->add("intervals", interval_json(begun_, interval));
  if (failure_.empty()) ++intervals_;
}

// Each interval is a line, and no other line begins as they do.
void IntervalLog::for_each(const std::function<void(const Interval&)>& action) {
  std::rewind(file_.get());
  std::string line;
  for (std::size_t left = intervals_; left > 0;) {
    const int letter = std::getc(file_.get());
    if (letter != '\n' && letter != EOF) {
      line += static_cast<char>(letter);
      continue;
    }
    if (line.starts_with("    {\"end\"")) {
      action(interval_in(line.substr(0, line.rfind('}') + 1), begun_.definitions));
      --left;
    }
    if (letter == EOF) return;
    line.clear();
  }
}

}  // namespace countwise
