#include "region/regions.hpp"

#include <pthread.h>
#include <unistd.h>
#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/settings.hpp"
#include "core/shell.hpp"
#include "core/text.hpp"
#include "store/format_2.hpp"
#include "store/result_json.hpp"
#include "store/this_process.hpp"

namespace countwise {
namespace {

constexpr const char* default_output = "countwise-results/";
// Beyond this, a new thread adds to the counts of one that has ended.
constexpr std::size_t most_threads_apart = 1024;
constexpr std::uint64_t most_spreading_threads = 65'536;

std::vector<std::string> list_setting(const char* name) {
  const std::string text = text_setting(name);
  return text.empty() ? std::vector<std::string>() : std::vector{text};
}

Request request_from_environment(const Session& session, const std::optional<StatLink>& stat,
                                 bool& is_stats) {
  try {
    is_stats = stat && !(stat->events().empty() && stat->metrics().empty());
    if (is_stats) return session.library().parse_request(stat->events(), stat->metrics());
  } catch (const Error&) {
    // stat has asked for what only it can count, so the regions count their usual events.
    is_stats = false;
  }
  std::vector<std::string> events = list_setting("COUNTWISE_EVENTS");
  std::vector<std::string> metrics = list_setting("COUNTWISE_METRICS");
  if (events.empty() && metrics.empty()) {
    const bool has_pmu = !session.machine().core_pmus.empty();
    events = {has_pmu ? "cycles,instructions" : "task-clock,page-faults"};
    if (has_pmu) metrics = {"ipc"};
  }
  return session.library().parse_request(events, metrics);
}

// OpenMP's variable may list a number for each level of nesting.
std::size_t spreading_threads() {
  const char* const name =
      text_setting("COUNTWISE_THREADS").empty() ? "OMP_NUM_THREADS" : "COUNTWISE_THREADS";
  const std::string text = text_setting(name);
  if (text.empty()) return 1;
  const std::uint64_t threads = parse_unsigned(trimmed(split(text, ',').front())).value_or(0);
  if (threads >= 1 && threads <= most_spreading_threads) return threads;
  throw Error(Cause::bad_request,
              formatted("{} is \"{}\", which is no number from 1 to {}.", name, text, most_spreading_threads),
              "Set COUNTWISE_THREADS to the number of threads in each rank that run the regions.");
}

std::string command_line() {
  std::string text = read_system_file("/proc/self/cmdline").value_or("");
  if (text.empty()) return {};
  if (text.back() == '\0') text.pop_back();
  const std::vector<std::string_view> words = split(text, '\0');
  return shell_command({words.begin(), words.end()});
}

// "" for standard error. A file that cannot be written is better found now than at the end.
std::string claim_file(std::optional<ResultFile>& file, const std::optional<StatLink>& stat,
                       const Process& begun, const std::string& failure = {}) {
  std::string output = stat ? stat->result_path() : text_setting("COUNTWISE_OUTPUT");
  if (output == "-") return {};
  if (output.empty()) output = default_output;
  try {
    // The program may change its folder.
    std::string path = text_of(std::filesystem::absolute(
        path_of(stat ? output : result_path(output, begun, begun.rank ? dataset_extension : "json"))));
    if (!(begun.rank && names_jobs_folder(output)) && is_device(path)) return path;
    file.emplace(path, begun).mark(begun, failure);
    if (!file->warning().empty() && !is_folder(output)) print_message(file->warning());
    return path;
  } catch (const Error& error) {
    print_message(error.problem() +
                  "\nThe regions' results will go to standard error. Set COUNTWISE_OUTPUT to keep them.");
    return {};
  }
}

std::string as_clause(std::string sentences) {
  std::ranges::replace(sentences, '\n', ' ');
  if (sentences.ends_with('.')) sentences.pop_back();
  return sentences;
}

// The calling thread's CPU time from now on. Any thread may ask, while that one lives.
std::function<double()> busy_time_from_now() {
#ifdef _WIN32
  return {};
#else
  clockid_t clock{};
  pthread_getcpuclockid(pthread_self(), &clock);
  const auto now = [clock] {
    timespec time{};
    clock_gettime(clock, &time);
    return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
  };
  return [now, began = now()] { return now() - began; };
#endif
}

}  // namespace

Regions::Regions(std::shared_ptr<Session> session, Render render)
    : session_(std::move(session)),
      render_(std::move(render)),
      stat_(StatLink::from_environment()),
      request_(request_from_environment(*session_, stat_, has_stats_request_)),
      began_(session_->backend().nanoseconds()),
      process_(begin_process(ResultKind::regions)),
      definitions_(definitions_of(request_)) {
  process_.subject = process_.command = command_line();
  process_.modes = "u";
  if (!session_->machine().core_pmus.empty()) process_.notes = machine_notes(session_->machine());
  for (const Quantity& quantity : request_.quantities) add_note(quantity.caution);
  process_.spread = !stat_ && flag_setting("COUNTWISE_SPREAD", false);
  if (process_.spread) takers_.resize(spreading_threads());
  if (process_.spread && process_.rank && process_.rank->size == 0) {
    throw Error(Cause::bad_request,
                "COUNTWISE_SPREAD needs the number of ranks, and the launcher does not give it.",
                "Set COUNTWISE_RANKS.");
  }
  if (process_.rank) locate_rank(*process_.rank, session_->machine());
  path_ = claim_file(file_, stat_, process_);
  has_stats_counters_ = stat_ && has_stats_request_ && stat_->take_counters();
}

void Regions::mark_failure(const std::string& cause) {
  std::optional<ResultFile> file;
  claim_file(file, StatLink::from_environment(), begin_process(ResultKind::regions),
             as_clause("it counted nothing. " + cause));
}

void Regions::add_note(const std::string& note) {
  const std::lock_guard lock(mutex_);
  std::vector<std::string>& notes = process_.notes;
  if (!note.empty() && std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
}

// Threads arrive in any order. Each takes a position in the run that belongs to its package and kind of core,
// so that the turns are spread over those as they are for ranks.
std::optional<Worker> Regions::next_worker() {
  if (takers_.empty()) return std::nullopt;
  const Worker rank = worker_of(process_.rank.value_or(Rank{.size = 1}), session_->machine());
  const std::vector<int> binding = session_->affinity().binding();
  const std::size_t place = binding.empty() ? 0 : places_of_cpus(session_->machine())[binding.front()];
  const std::size_t threads = takers_.size();
  const std::size_t fewest = *std::min_element(takers_.begin(), takers_.end());
  std::size_t position = place * threads / rank.places;
  while (takers_[position] != fewest) position = (position + 1) % threads;
  ++takers_[position];
  return Worker{rank.index * threads + position, rank.count * threads, rank.per_node * threads, rank.places};
}

Regions::Thread& Regions::enrol() {
  std::unique_lock lock(mutex_);
  const auto ended =
      std::find_if(threads_.begin(), threads_.end(), [](const Thread& each) { return each.has_ended; });
  if (threads_.size() >= most_threads_apart && ended != threads_.end()) {
    ended->has_ended = false;
    return *ended;
  }
  const std::optional<Worker> worker = next_worker();
  // One reader is enough for a node. The first thread may enter no region, so the first to enter one reads
  // too.
  const bool reads_shared_pmus = (!process_.rank || process_.rank->local_number == 0) &&
                                 (threads_.empty() || session_->backend().thread_id() == getpid());
  Thread& thread = threads_.emplace_back();
  // Placing is slow, and threads tend to arrive together.
  lock.unlock();
  add_note(session_->place_thread(request_).note());
  auto counts = std::make_unique<RegionThread>(*session_, request_, worker, reads_shared_pmus);
  try {
    if (has_stats_counters_) counts->begin(whole_thread);
  } catch (const Error& error) {
    add_note(error.problem());
  }
  const std::lock_guard own(thread.mutex);
  thread.counts = std::move(counts);
  if (has_stats_counters_) thread.busy_time = busy_time_from_now();
  return thread;
}

void Regions::retire(Thread& thread) {
  const std::lock_guard lock(mutex_);
  const std::lock_guard own(thread.mutex);
  for (const std::string& name : thread.counts->open_regions()) {
    add_note(
        formatted("Region {} was not ended, and was counted until its thread or the program ended.", name));
  }
  thread.counts->finish();
  if (thread.busy_time) thread.busy_time = [time = thread.busy_time()] { return time; };
  thread.has_ended = true;
}

Value Regions::value(Thread& thread, std::string_view region, std::string_view name) const {
  const auto found = std::ranges::find_if(definitions_, [&](const ValueDefinition& each) {
    return equal_ignoring_case(trimmed(each.name), name);
  });
  if (found == definitions_.end()) {
    throw Error(Cause::bad_request, formatted("\"{}\" is not being counted.", printable(name)),
                "Add it to COUNTWISE_EVENTS or COUNTWISE_METRICS, and spell it as it is there.");
  }
  const std::lock_guard own(thread.mutex);
  thread.counts->catch_up();
  return thread.counts->values_of(region)[static_cast<std::size_t>(found - definitions_.begin())];
}

RowSource Regions::rows_for(Dataset& head) {
  std::vector<ValueDefinition> definitions = definitions_;
  describe_events(session_->library().catalog(), definitions);
  return [this, &head, measures = head.measures_of(definitions)](const RowSink& sink) {
    int number = 0;
    for (Thread& thread : threads_) {
      const std::lock_guard own(thread.mutex);
      if (!thread.counts) continue;
      const Id location = head.locations.id_of({.kind = Location::Kind::thread, .number = number++});
      thread.counts->for_each_row(head, location, measures, [&](Row row) {
        if (row.context == root_context && thread.busy_time) row.add(Role::busy_time, thread.busy_time());
        sink(row);
      });
    }
  };
}

Dataset Regions::dataset() {
  const std::lock_guard lock(mutex_);
  Dataset all = head();
  rows_for(all)([&](const Row& row) { all.rows.push_back(row); });
  return all;
}

// All but the rows.
Dataset Regions::head() {
  Dataset dataset;
  Process& process = dataset.processes.emplace_back(process_);
  process.platform = platform_of(session_->machine());
  process.seconds = static_cast<double>(session_->backend().nanoseconds() - began_) / 1e9;
  process.last_threads = static_cast<int>(list_folder("/proc/self/task").size());
  for (std::string& note : session_->backend().notes()) process.notes.push_back(std::move(note));
  int number = 0;
  for (Thread& thread : threads_) {
    const std::lock_guard own(thread.mutex);
    if (!thread.counts) continue;
    if (const std::vector<std::string> open = thread.counts->open_regions(); !open.empty()) {
      process.notes.push_back(formatted("Thread {} was still in {}, whose last call is counted up to then.",
                                        number, listed(open)));
    }
    if (thread.counts->has_too_many_paths()) {
      process.notes.push_back(
          formatted("Thread {} entered its regions along more than {} paths, so some are shown outside those "
                    "around them.",
                    number, max_region_paths));
    }
    ++number;
  }
  if (static_cast<std::size_t>(number) < takers_.size()) {
    process.notes.push_back(
        formatted("The groups were spread over {} threads, but only {} ran a region, so some may not be "
                  "counted. Set COUNTWISE_THREADS.",
                  takers_.size(), number));
  }
  return dataset;
}

void Regions::write_to(const TextSink& sink, const std::string& form, bool is_final) {
  const bool is_for_people = has_word("txt csv html", form);
  Dataset all = is_for_people ? dataset() : head();
  if (!is_final) all.processes.front().cut_off = "this was written before the program ended";
  if (is_for_people) return sink(render_(all, form));
  form == dataset_extension ? write_dataset(sink, all, rows_for(all))
                            : write_result_json(sink, all, rows_for(all));
}

void Regions::write(bool is_final) {
  // The JSON library allocates in its destructors, where a failure would end the program.
  constexpr std::size_t working_bytes = std::size_t{8} << 20;
  void* const volatile room = std::malloc(working_bytes);
  if (room == nullptr)
    throw Error(Cause::system, "There is no memory left to write the regions' results.",
                "Raise \"ulimit -v\".");
  std::free(room);
  const std::lock_guard lock(mutex_);
  const auto print = [&] {
    std::string text;
    const auto add = [&](std::string_view piece) { text += piece; };
    try {
      write_to(add, "txt", is_final);
    } catch (const Error& error) {
      print_message(error.what());
      write_to(add, "json", is_final);
    }
    print_on_standard_error(text);
  };
  if (path_.empty()) return print();
  const std::string form = lower_case(path_.substr(path_.rfind('.') + 1));
  const auto produce = [&](const TextSink& sink) { write_to(sink, form, is_final); };
  try {
    file_ ? file_->write(produce) : stream_to_file(path_, produce);
  } catch (const Error& error) {
    if (!is_final) throw;
    if (file_) file_->mark(process_, as_clause("it could not write its result. " + error.problem()));
    // The run may have taken hours.
    print();
    throw;
  }
  if (file_) is_final ? file_->finish() : file_->mark_written();
}

}  // namespace countwise
