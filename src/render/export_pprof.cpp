#include <algorithm>

#include "analysis/profile.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "estimate/status.hpp"
#include "render/export_cells.hpp"
#include "render/exports.hpp"

namespace countwise {
namespace {

// The two wire types of Protocol Buffers that a profile needs.
class ProtoMessage {
 public:
  ProtoMessage& number(int field, std::uint64_t value) {
    put(static_cast<std::uint64_t>(field) << 3);
    put(value);
    return *this;
  }
  ProtoMessage& text(int field, std::string_view value) {
    put(static_cast<std::uint64_t>(field) << 3 | 2);
    put(value.size());
    bytes_ += value;
    return *this;
  }
  ProtoMessage& message(int field, const ProtoMessage& inner) { return text(field, inner.bytes_); }
  const std::string& bytes() const { return bytes_; }

 private:
  void put(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
    bytes_ += static_cast<char>(value);
  }

  std::string bytes_;
};

// The fields of profile.proto's messages.
namespace proto {
enum Profile {
  sample_type = 1,
  sample,
  mapping,
  location,
  function,
  string_table,
  time_nanos = 9,
  duration_nanos,
  comment = 13,
  default_sample_type
};
enum ValueType { type = 1, unit };
enum Sample { location_id = 1, value, label };
enum Label { key = 1, str, num, num_unit };
enum Mapping { filename = 5, has_functions = 7, has_filenames, has_line_numbers, has_inline_frames };
enum Location { mapping_id = 2, line = 4 };
enum Line { function_id = 1, line_number };
enum Function { name = 2, source_file = 4 };
constexpr int id = 1;
}  // namespace proto

// A message's repeated fields may come in any order, so each string, function and location is written when it
// is first used.
class PprofWriter {
 public:
  PprofWriter(const TextSink& sink, const Dataset& dataset) : sink_(sink), dataset_(dataset) {
    for (const Row& row : dataset.rows) {
      if (event_of(row) == nullptr) continue;
      const Frame& frame = dataset.frame_of(row.context);
      const Id process = dataset.locations[row.location].process;
      if (frame.kind == Frame::Kind::call) has_stacks_.insert(process);
      if (frame.kind == Frame::Kind::line) {
        const Frame& function = dataset.frame_of(dataset.contexts[row.context].parent);
        files_at_[{function.file, function.name, frame.line}].insert(frame.file);
      }
      if (std::ranges::count(events_, row.cells.front().measure) == 0)
        events_.push_back(row.cells.front().measure);
    }
    if (events_.empty()) {
      throw Error(Cause::bad_request, "This result has no samples, so there is nothing for pprof.",
                  "Make one with \"countwise record -g\" or \"countwise profile\", or use --export table.");
    }
  }

  void write() {
    string_number("");
    write_sample_types();
    double start = dataset_.processes.front().started, end = 0;
    for (const Process& process : dataset_.processes) {
      start = std::min(start, process.started);
      end = std::max(end, process.seconds);
      for (const Sampling& sampling : process.sampled) {
        const EventProfile event{{sampling}};
        if (event.status() != Status::exact)
          comments_.insert(
              formatted("{} is {} in some or all processes", event.name, name_of(event.status())));
      }
    }
    for (const std::string& text : comments_) put(ProtoMessage().number(proto::comment, string_number(text)));
    put(ProtoMessage()
            .number(proto::time_nanos, rounded_count(1e9 * start))
            .number(proto::duration_nanos, rounded_count(1e9 * end)));
    for (const Row& row : dataset_.rows) write_sample(row);
  }

 private:
  // Null unless the row has samples, of code or of data, on a line or a stack.
  const Measure* event_of(const Row& row) const {
    const Frame::Kind kind = dataset_.frame_of(row.context).kind;
    if (row.cells.empty() || (kind != Frame::Kind::line && kind != Frame::Kind::call)) return nullptr;
    const Measure& measure = dataset_.measures[row.cells.front().measure];
    return measure.role == Role::samples || measure.role == Role::accesses ? &measure : nullptr;
  }

  void put(const ProtoMessage& fields) { sink_(fields.bytes()); }

  std::uint64_t string_number(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) put(ProtoMessage().text(proto::string_table, text));
    return entry->second;
  }

  // Each event has two: its samples, and the events that they stand for.
  void write_sample_types() {
    const auto write_type = [&](const std::string& name, const char* unit) {
      ProtoMessage type;
      type.number(proto::type, string_number(name)).number(proto::unit, string_number(unit));
      put(ProtoMessage().message(proto::sample_type, type));
    };
    for (const Id id : events_) {
      const Measure& measure = dataset_.measures[id];
      const std::string name = measure.definition.name + (measure.role == Role::accesses ? "_data" : "");
      const bool is_time = std::ranges::any_of(dataset_.processes, [&](const Process& process) {
        return std::ranges::any_of(
            process.sampled, [&](const Sampling& each) { return each.name == name && each.unit == "ns"; });
      });
      write_type(id == events_.front() ? "samples" : name + "_samples", "count");
      write_type(name, is_time ? "nanoseconds" : "count");
      if (id == events_.front()) put(ProtoMessage().number(proto::default_sample_type, string_number(name)));
    }
  }

  // The number of the item with that key. `describe` is called if it is new.
  template <typename Key>
  std::uint64_t item_number(std::map<Key, std::uint64_t>& known, const Key& key, int field,
                            const std::function<void(ProtoMessage&)>& describe) {
    const auto [entry, is_new] = known.try_emplace(key, known.size() + 1);
    if (!is_new) return entry->second;
    ProtoMessage item;
    describe(item.number(proto::id, entry->second));
    put(ProtoMessage().message(field, item));
    return entry->second;
  }

  std::uint64_t location_number(const Frame& code, const std::string& file, int line) {
    // These flags keep pprof from looking for the binary.
    const std::uint64_t mapping = item_number(mappings_, code.file, proto::mapping, [&](ProtoMessage& item) {
      item.number(proto::filename, string_number(code.file));
      for (const int flag :
           {proto::has_functions, proto::has_filenames, proto::has_line_numbers, proto::has_inline_frames})
        item.number(flag, 1);
    });
    const std::string name = exported_name(code);
    const std::uint64_t function =
        item_number(functions_, {name, file}, proto::function, [&](ProtoMessage& item) {
          item.number(proto::name, string_number(name)).number(proto::source_file, string_number(file));
        });
    return item_number(locations_, {mapping, function, line}, proto::location, [&](ProtoMessage& item) {
      item.number(proto::mapping_id, mapping)
          .message(proto::line,
                   ProtoMessage().number(proto::function_id, function).number(proto::line_number, line));
    });
  }

  // A stack's last frame has only its line's number. The file is among the lines of the function that ran,
  // which is the nearest frame that was not inlined. "" if two of those have that number.
  std::string file_of_stack(Id context) const {
    const int line = dataset_.frame_of(context).line;
    for (; line > 0 && context != root_context; context = dataset_.contexts[context].parent) {
      const Frame& frame = dataset_.frame_of(context);
      if (const auto files = files_at_.find({frame.file, frame.name, line}); files != files_at_.end())
        return files->second.size() == 1 ? *files->second.begin() : "";
    }
    return {};
  }

  void add_labels(ProtoMessage& sample, const Row& row) {
    const Process& process = dataset_.process_of(row);
    const Location& location = dataset_.locations[row.location];
    const auto add_text = [&](const char* key, const std::string& text) {
      if (!text.empty())
        sample.message(
            proto::label,
            ProtoMessage().number(proto::key, string_number(key)).number(proto::str, string_number(text)));
    };
    // Without a unit, a 0 would be taken for no label.
    const auto add_number = [&](const char* key, int number) {
      sample.message(proto::label, ProtoMessage()
                                       .number(proto::key, string_number(key))
                                       .number(proto::num, number)
                                       .number(proto::num_unit, string_number("count")));
    };
    if (process.rank) add_number("rank", process.rank->number);
    if (location.kind == Location::Kind::thread && location.number >= 0)
      add_number("thread", location.number);
    add_text("host", process.host);
    add_text("object", exported_object(dataset_, row.context));
  }

  void write_sample(const Row& row) {
    const Measure* const event = event_of(row);
    if (event == nullptr) return;
    const Frame& frame = dataset_.frame_of(row.context);
    ProtoMessage sample;
    if (frame.kind == Frame::Kind::line) {
      // The stacks have the same samples.
      if (event->role == Role::samples && has_stacks_.contains(dataset_.locations[row.location].process))
        return;
      sample.number(
          proto::location_id,
          location_number(dataset_.frame_of(dataset_.contexts[row.context].parent), frame.file, frame.line));
    } else {
      const std::string file = file_of_stack(row.context);
      sample.number(proto::location_id, location_number(frame, file, file.empty() ? 0 : frame.line));
      for (Id outer = dataset_.contexts[row.context].parent; outer != root_context;
           outer = dataset_.contexts[outer].parent)
        sample.number(proto::location_id, location_number(dataset_.frame_of(outer), "", 0));
    }
    const auto is_weight = [&](const Cell& cell) {
      return dataset_.measures[cell.measure].role == Role::weight;
    };
    const auto weight = std::ranges::find_if(row.cells, is_weight);
    for (const Id each : events_) {
      const bool is_own = each == row.cells.front().measure;
      sample.number(proto::value, is_own ? rounded_count(row.cells.front().number) : 0)
          .number(proto::value, is_own && weight != row.cells.end() ? rounded_count(weight->number) : 0);
    }
    add_labels(sample, row);
    put(ProtoMessage().message(proto::sample, sample));
  }

  const TextSink& sink_;
  const Dataset& dataset_;
  std::vector<Id> events_;   // the measures of their samples
  std::set<Id> has_stacks_;  // processes
  std::map<std::tuple<std::string, std::string, int>, std::set<std::string>>
      files_at_;  // by module, function and line
  std::set<std::string> comments_;
  std::map<std::string, std::uint64_t> strings_, mappings_;
  std::map<std::pair<std::string, std::string>, std::uint64_t> functions_;
  std::map<std::tuple<std::uint64_t, std::uint64_t, int>, std::uint64_t> locations_;
};

}  // namespace

void export_pprof(const TextSink& sink, const Dataset& dataset) {
  PprofWriter(sink, dataset).write();
}

}  // namespace countwise
