#include <algorithm>

#include "collect/job_samples.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "dataset/merge.hpp"

namespace countwise {
namespace {

constexpr const char* mpi_module = "[MPI]";
constexpr const char* openmp_module = "[OpenMP waiting]";

bool is_named_like(const Module& module, std::initializer_list<std::string_view> beginnings) {
  const std::string_view name = std::string_view(module.path).substr(module.path.rfind('/') + 1);
  return std::ranges::any_of(beginnings, [&](std::string_view each) { return name.starts_with(each); });
}

bool is_part_of_mpi(const Module& module) {
  return is_named_like(module, {"libmpi.", "libmpich", "libmpi_", "libopen-pal", "mca_", "libucp.", "libuct",
                                "libfabric", "libpami", "libpsm"});
}

bool is_openmp_runtime(const Module& module) {
  return is_named_like(module, {"libgomp", "libomp.", "libomp-", "libiomp5", "libxlsmp"});
}

// "MPI_Allreduce" from any of its spellings; "" for another function.
std::string mpi_function_of(const std::string& symbol) {
  std::string name = lower_case(symbol.substr(symbol.starts_with('P') ? 1 : 0));
  if (!name.starts_with("mpi_") || name.size() < 5) return {};
  name = name.substr(0, std::min(name.find("_f08"), name.find_last_not_of('_') + 1));
  if (name.ends_with("_c")) name.resize(name.size() - 2);
  return upper_case(name.substr(0, 5)) + name.substr(5);
}

class StackCutter {
 public:
  StackCutter(Recording& recording, const std::string& library) : recording_(recording), library_(library) {
    std::map<const Module*, std::set<std::uint64_t>> own;
    recording.stacks.for_each_address([&](const Address& address) {
      if (is_own(address)) own[address.module].insert(address.offset);
    });
    std::vector<std::string> unused_notes;
    for (const auto& [module, set] : own) {
      const std::vector<std::uint64_t> offsets(set.begin(), set.end());
      const std::vector<CodeLocation> locations = locate(*module, offsets, {}, unused_notes);
      for (std::size_t index = 0; index < offsets.size(); ++index)
        mpi_functions_[offsets[index]] = mpi_function_of(locations[index].function);
    }
  }

  Stacks::Stack cut(Stacks::Stack stack) {
    std::vector<Address>& frames = stack.frames;
    const auto replace_up_to = [&](auto end, const std::string& module) {
      frames.insert(frames.erase(frames.begin(), end), {recording_.module(module), 0});
    };
    const auto is_mpi = [&](const Address& frame) {
      return is_own(frame) ? !mpi_functions_[frame.offset].empty() : is_part_of_mpi(*frame.module);
    };
    const auto is_programs = [&](const Address& frame) {
      return frame.module->is_file() && !is_own(frame) && !is_openmp_runtime(*frame.module) &&
             !is_named_like(*frame.module, {"libc.", "libc-", "libpthread"});
    };
    const auto is_runtimes = [](const Address& frame) { return is_openmp_runtime(*frame.module); };
    if (const auto call = std::find_if(frames.rbegin(), frames.rend(), is_mpi); call != frames.rend()) {
      replace_up_to(call.base(),
                    is_own(*call) ? formatted("[{}]", mpi_functions_[call->offset]) : mpi_module);
    } else if (const auto caller = std::ranges::find_if(frames, is_programs);
               std::any_of(frames.begin(), caller, is_runtimes)) {
      replace_up_to(std::find_if(std::make_reverse_iterator(caller), frames.rend(), is_runtimes).base(),
                    openmp_module);
    }
    if (!frames.empty() && is_own(frames.front())) frames.front() = {recording_.module("[countwise]"), 0};
    std::erase_if(frames, [this](const Address& frame) { return is_own(frame); });
    return stack;
  }

 private:
  bool is_own(const Address& address) const { return address.module->path == library_; }

  Recording& recording_;
  const std::string& library_;
  std::map<std::uint64_t, std::string> mpi_functions_;  // by offset in the library
};

// The libraries that are cut away then need no names either, which saves reading them.
void cut_stacks(Recording& recording, const std::string& library) {
  StackCutter cutter(recording, library);
  Stacks stacks;
  for (EventRecording& event : recording.events) {
    event.hits.clear();
    for (auto& [label, thread] : event.threads) {
      ThreadRecording cut;
      for (const auto& [id, hits] : thread.stacks) {
        const Stacks::Stack stack = cutter.cut(recording.stacks[id]);
        if (stack.frames.empty()) continue;
        cut.stacks[stacks.add(stack)] += hits;
        cut.hits[stack.frames.front()] += hits;
        event.hits[stack.frames.front()] += hits;
      }
      thread = std::move(cut);
    }
  }
  recording.stacks = std::move(stacks);
}

}  // namespace

JobSampleCollector::JobSampleCollector(const Session& session, RecordOptions options, std::string library,
                                       Dataset& dataset)
    : library_(std::move(library)), dataset_(dataset) {
  options.events = {"cpu-clock"};
  if (Unwinder::is_available) {
    options.call_graph = usual_call_graph();
    options.before_naming = [this](Recording& recording) { cut_stacks(recording, library_); };
  }
  try {
    samples_.emplace(session, std::move(options), sampled_);
  } catch (const Error& error) {
    give_up(error);
  }
}

void JobSampleCollector::give_up(const Error& error) {
  samples_.reset();
  dataset_.processes.back().notes.push_back(
      formatted("Functions were not sampled. {} {}", error.problem(), error.remedy()));
}

void JobSampleCollector::open(Run& run) {
  try {
    if (samples_) samples_->open(run);
  } catch (const Error& error) {
    give_up(error);
  }
}

void JobSampleCollector::finish() {
  if (!samples_) return;
  Process& process = dataset_.processes.back();
  Process& own = sampled_.processes.front();
  own.seconds = process.seconds;
  own.system_seconds = process.system_seconds;
  try {
    samples_->finish();
  } catch (const Error& error) {
    return give_up(error);
  }
  process.sampled = own.sampled;
  for (const std::string& note : own.notes) {
    if (std::ranges::count(process.notes, note) == 0) process.notes.push_back(note);
  }
  RowCopier copier(sampled_, dataset_);
  copier.take_as(0, static_cast<Id>(dataset_.processes.size() - 1));
  for (const Row& row : sampled_.rows) dataset_.rows.push_back(copier.copy_of(row));
}

}  // namespace countwise
