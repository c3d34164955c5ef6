#pragma once

#include <cstdio>
#include <memory>

#include "core/json_stream.hpp"
#include "result/result_file.hpp"

namespace countwise {

// Keeps a timeline in a file as it grows, so that a run of any length takes the same memory.
class IntervalLog {
 public:
  // With the `path` of the result, the log is the mark of an unfinished run there, which "report" reads if
  // the run is killed. With "", it has no name. `begun` has its definitions.
  IntervalLog(const std::string& path, Result begun);
  IntervalLog(const IntervalLog&) = delete;

  void add(const Interval& interval);
  // After the last add.
  void for_each(const std::function<void(const Interval&)>& action);
  // Why later intervals are missing, as a sentence; or "".
  const std::string& failure() const { return failure_; }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void write(std::string_view text);

  Result begun_;
  std::unique_ptr<std::FILE, Closer> file_;
  std::optional<JsonStream> stream_;
  std::size_t intervals_ = 0;
  std::string failure_;
};

}  // namespace countwise
