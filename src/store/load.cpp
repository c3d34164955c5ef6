#include "store/load.hpp"

#include <algorithm>
#include <atomic>

#include "core/format.hpp"
#include "core/parallel.hpp"
#include "core/paths.hpp"
#include "core/text.hpp"
#include "store/format_1.hpp"
#include "store/parts.hpp"
#include "store/result_file.hpp"
#include "store/result_json.hpp"

namespace countwise {
namespace {

constexpr int max_nesting = 32;
// Of a document without its long lists, or of one record.
constexpr std::size_t max_values = 4'000'000;
// An event's stacks are one item, and release 0.2.0 kept any number of them.
constexpr std::size_t max_values_in_item = 200'000'000;

Error error_in_result(const JsonFault& fault) {
  if (fault.kind == JsonFault::Kind::too_deep)
    return {Cause::bad_request, formatted("it is nested more than {} deep", max_nesting)};
  if (fault.kind == JsonFault::Kind::too_large)
    return {Cause::bad_request, formatted("it is over the limit of {} values", max_values)};
  if (fault.kind == JsonFault::Kind::syntax)
    return {Cause::bad_request, formatted("it is not a whole JSON object{}{}",
                                          fault.complaint.empty() ? "" : ": ", printable(fault.complaint))};
  if (fault.key.empty()) return {Cause::bad_request, formatted("one of its values {}", fault.complaint)};
  return {Cause::bad_request, formatted("its \"{}\" is missing or wrong", fault.key)};
}

// Returns whether the text was whole. Throws if it is wrong before its end.
bool read_values(JsonInput& input, Dataset& dataset, const RowSink& take_row) {
  bool is_cut = false;
  const auto error_for = [&](const JsonFault& fault) {
    is_cut = fault.kind == JsonFault::Kind::syntax && !input.has_value();
    return error_in_result(fault);
  };
  const JsonFormat limits{.deepest_nesting = max_nesting,
                          .most_values = max_values,
                          .most_values_in_item = max_values_in_item,
                          .error_for = std::ref(error_for)};
  try {
    Format1Reader document(dataset);
    const JsonDocument first(input, limits, std::bind_front(&Format1Reader::take, &document));
    const auto kind = first.root()["kind"].get_or<std::string>("counts");
    if (!has_word("dataset counts profile merged merged-profile", kind))
      throw Error(Cause::bad_request, formatted("it is of the kind \"{}\"", printable(kind)));
    const int format = first.root()["format"].get<int>();
    if (format != (kind == "dataset" ? dataset_format : json_format))
      throw Error(Cause::bad_request,
                  formatted("it has format {}, which a later version of countwise wrote", format));
    if (format == json_format) {
      if (input.has_value()) throw error_in_result({.kind = JsonFault::Kind::syntax});
      document.finish(first.root());
      return true;
    }
    RecordReader records(dataset, take_row);
    while (input.has_value()) records.read(JsonDocument(input, limits).root());
    return records.has_ended();
  } catch (const Error&) {
    if (!is_cut) throw;
    return false;
  }
}

// Format 1 has no identities, so the same text is taken for the same process. It may not say what -I was.
void complete_processes(Dataset& dataset, std::uint64_t hash, bool is_whole) {
  std::vector<std::vector<std::int64_t>> ends(dataset.processes.size());
  for (const Row& row : dataset.rows) {
    std::vector<std::int64_t>& own = ends[dataset.locations[row.location].process];
    if (row.is_timed() && (own.empty() || own.back() != row.end)) own.push_back(row.end);
  }
  for (std::size_t index = 0; index < ends.size(); ++index) {
    Process& process = dataset.processes[index];
    if (process.id.empty()) process.id = process.run = formatted("{:016x}-{:05}", hash, index);
    if (ends[index].empty()) continue;
    if (!is_whole) process.seconds = static_cast<double>(ends[index].back()) / 1e6;
    // The last interval is a short one.
    const std::size_t full = std::max<std::size_t>(ends[index].size() - 1, 1);
    if (process.interval == 0)
      process.interval = static_cast<double>(ends[index][full - 1]) / 1e6 / static_cast<double>(full);
  }
}

std::string some_of(const std::vector<std::string>& items) {
  constexpr std::size_t most_named = 5;
  if (items.size() <= most_named) return joined(items, ", ");
  return formatted("{} (and {} more)", joined({items.begin(), items.begin() + most_named}, ", "),
                   items.size() - most_named);
}

std::string inside(const std::string& folder, const std::string& name) {
  return formatted("{}{}{}", folder, folder.empty() || folder.ends_with('/') ? "" : "/", name);
}

Process brief_of(const Process& process) {
  return {.id = process.id,
          .run = process.run,
          .kind = process.kind,
          .rank = process.rank,
          .started = process.started,
          .spread = process.spread,
          .is_profiled = process.is_profiled};
}

// Whether a process that kept its result beside the first one's is no part of the same run.
bool is_displaced_by(const Process& first, const Process& kept) {
  if (first.id == kept.id || job_key_of(first) != job_key_of(kept)) return false;
  const bool ended_earlier = kept.cut_off.empty() && kept.started + kept.seconds < first.started;
  return ended_earlier || (kept.rank && kept.kind != ResultKind::regions);
}

// Refuses two files for one process: of two launches that the launcher does not name, or two cuts.
class OverlapCheck {
 public:
  void add(const Process& process, const std::string& file) {
    const auto key =
        std::tuple(process.kind, process.host, process.started, process.rank.value_or(Rank()).number);
    const auto& [cuts, other] = cuts_.try_emplace(key, process.inner_cuts(), file).first->second;
    if (cuts != process.inner_cuts()) {
      throw Error(Cause::bad_request, formatted("{} and {} hold different cuts of one run.", other, file),
                  "Give the whole result alone, with --thread, --region or --function.");
    }
    if (!process.rank) return;
    const auto& [id, earlier] =
        seen_.try_emplace({job_key_of(process), process.rank->number}, process.id, file).first->second;
    // A rank may start several programs that have regions.
    if (id == process.id ||
        (process.kind == ResultKind::regions && first_name_of(earlier) == first_name_of(file)))
      return;
    throw Error(Cause::bad_request,
                formatted("{} and {} are both rank {}.", earlier, file, process.rank->number),
                "Give the files of one job, each once.");
  }

 private:
  std::map<std::pair<JobKey, int>, std::pair<std::string, std::string>> seen_;
  // A JSON file does not keep its process's identity, but no two begin at the same moment on one host.
  std::map<std::tuple<ResultKind, std::string, double, int>, std::pair<std::vector<Selection>, std::string>>
      cuts_;
};

}  // namespace

Dataset read_dataset(const std::function<std::string_view()>& next_block, bool may_be_cut,
                     const RowSink& take_row) {
  std::uint64_t hash = hash_of("");
  JsonInput input([&] {
    const std::string_view block = next_block();
    hash = hash_of(block, hash);
    return block;
  });
  Dataset dataset;
  const bool is_whole = read_values(input, dataset, take_row);
  if (may_be_cut && dataset.processes.empty()) {
    throw Error(Cause::bad_request,
                "its process could write nothing, as on a full disk, over a quota or under \"ulimit -f\"");
  }
  if ((!is_whole && !may_be_cut) || (dataset.processes.empty() && dataset.unreadable.empty()))
    throw error_in_result({.kind = JsonFault::Kind::syntax});
  complete_processes(dataset, hash, is_whole);
  return dataset;
}

static Dataset load_part(const StoredPart& part) {
  const std::string& path = *part.file;
  const std::function<std::string_view()> next_block = blocks_of(part);
  std::string_view first = next_block();
  try {
    // Only the mark of a run that was killed may end in the middle.
    return read_dataset([&] { return first.empty() ? next_block() : std::exchange(first, {}); },
                        path.ends_with(unfinished_suffix));
  } catch (const Error& error) {
    throw Error(error.cause(),
                formatted("{}{} cannot be read as a result: {}.", part.bytes > 0 ? "A rank's part of " : "",
                          path, error.problem()),
                "Give a file that \"countwise stat -o FILE\" or \"countwise record -o FILE\" wrote.");
  }
}

Dataset load_dataset(const std::string& path) {
  return load_part({.file = &path});
}

std::vector<std::string> files_in(const std::vector<std::string>& paths) {
  std::set<std::string> names;
  std::map<std::string, std::vector<std::string>> kept_in;  // by folder
  for (const std::string& path : paths) {
    if (is_folder(path)) {
      const std::vector<std::string> found = results_in(path);
      if (found.empty() && jobs_in(path).front() != path) {
        throw Error(
            Cause::bad_request,
            formatted("The folder {} holds several jobs, which cannot be merged with others.", path),
            "Report on it alone, or give the folders to \"countwise compare\" or \"countwise scaling\".");
      }
      if (found.empty()) {
        throw Error(Cause::bad_request, formatted("The folder {} holds no result.", path),
                    "Name the folder that was given to \"countwise stat -o\".");
      }
      for (const std::string& name : found) names.insert(inside(path, name));
      continue;
    }
    names.insert(path);
    const std::string folder = text_of(path_of(path).parent_path());
    const auto [kept, is_new] = kept_in.try_emplace(folder);
    if (is_new && !is_device(path)) {
      kept->second = results_in(folder.empty() ? "." : folder, true);
    }
    for (const std::string& name : kept->second) {
      if (first_name_of(name) == text_of(path_of(path).filename())) names.insert(inside(folder, name));
    }
  }
  std::vector<std::string> files;
  std::ranges::transform(names, std::back_inserter(files), current_result_at);
  return files;
}

std::vector<std::string> jobs_in(const std::string& path) {
  std::vector<std::string> folders;
  if (!results_in(path).empty()) return {path};
  for (const std::string& name : list_folder(path)) {
    if (!name.starts_with('.') && is_folder(inside(path, name))) folders.push_back(inside(path, name));
  }
  return folders.empty() ? std::vector{path} : folders;
}

void load_files(const std::vector<std::string>& files, Dataset& merged,
                const std::function<void(std::size_t first_row)>& drain, const LoadSteps& steps) {
  Merger merger(merged);
  OverlapCheck overlaps;
  std::map<JobKey, std::vector<std::string>> files_of;
  std::map<std::string, Process> first_at;  // by the name that its processes all wanted
  const std::set<std::string> replaced = replaced_among(files);
  std::vector<std::string> stale(replaced.begin(), replaced.end());
  std::vector<const std::string*> kept;
  for (const std::string& file : files) {
    if (!replaced.contains(file)) kept.push_back(&file);
  }
  StoredParts stored = parts_in(kept, steps.launch);
  if (steps.needs_launch && !stored.has_wanted_launch) {
    throw Error(Cause::bad_request, formatted("These files have no launch {}.", printable(steps.launch)),
                "Leave out --launch: the report then names the others.");
  }
  for (const std::string& rival : stored.rivals) {
    merged.stale.insert(formatted(
        "Another job wrote to this folder at the same time. To see that one, give report --launch {}.",
        rival));
  }
  std::erase_if(stored.current, [&](const StoredPart& part) {
    return steps.is_wanted && part.rank && !steps.is_wanted(*part.rank);
  });
  const std::vector<StoredPart>& parts = stored.current;
  stale.insert(stale.end(), stored.stale_files.begin(), stored.stale_files.end());
  merged.unreadable.insert(stored.torn.begin(), stored.torn.end());
  std::atomic<std::size_t> failures = 0;
  const auto load = [&](std::size_t index) {
    Dataset more;
    try {
      more = load_part(parts[index]);
    } catch (const Error& error) {
      if (!parts[index].file->ends_with(unfinished_suffix) && ++failures == parts.size()) throw;
      more.unreadable.insert(error.problem());
    }
    if (steps.prepare) steps.prepare(more);
    return more;
  };
  in_parallel<Dataset>(parts.size(), load, [&](std::size_t index, Dataset more) {
    const std::string& file = *parts[index].file;
    if (steps.show_progress) steps.show_progress(index, parts.size());
    if (parts[index].bytes == 0 && more.processes.size() == 1) {
      Process& process = more.processes.front();
      const Process& first = first_at.try_emplace(first_name_of(file), brief_of(process)).first->second;
      if (is_displaced_by(first, process)) {
        stale.push_back(file);
        return;
      }
      if (process.kind == ResultKind::regions && first.kind == process.kind) process.run = first.run;
    }
    for (const Process& process : more.processes) {
      overlaps.add(process, file);
      std::vector<std::string>& of_job = files_of[job_key_of(process)];
      if (of_job.empty() || of_job.back() != file) of_job.push_back(file);
    }
    const std::size_t first_row = merger.add(std::move(more));
    if (drain) drain(first_row);
  });
  if (steps.show_progress) steps.show_progress(parts.size(), parts.size());
  for (const JobKey& job : latest_jobs(merged)) files_of.erase(job);
  for (const auto& [job, of_job] : files_of) stale.insert(stale.end(), of_job.begin(), of_job.end());
  if (!stale.empty()) {
    merged.stale.insert(
        formatted("Left out {} of an earlier job: {}", counted(stale.size(), "file"), some_of(stale)));
  }
}

}  // namespace countwise
