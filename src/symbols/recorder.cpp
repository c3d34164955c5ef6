#include "symbols/recorder.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_labelled_threads = 256;

// Code that a program made while it ran, or that it moved onto huge pages.
bool is_anonymous(const std::string& path) {
  return path != "[vdso]" &&
         (path.empty() || path.starts_with('[') || path.starts_with("//") || path.starts_with("/memfd:") ||
          path.starts_with("/dev/zero") || path.starts_with("/anon_hugepage"));
}

}  // namespace

Recorder::Recorder(const SamplingJob& job, CodeFinder find_code, const SymbolOptions& options)
    : find_code_(std::move(find_code)),
      call_graph_(job.call_graph),
      recording_(job.events.size()),
      unwinder_(recording_.module(signal_module), options),
      kernel_(recording_.module(kernel_module)),
      anonymous_(recording_.module(anonymous_module)),
      unknown_(recording_.module(unknown_module)) {
  if (job.starts_on_exec) processes_.try_emplace(job.threads.front());
}

Recorder::Process& Recorder::process_called(int process) {
  const auto [entry, is_new] = processes_.try_emplace(process);
  if (!is_new || process == Sample::no_process) return entry->second;
  const LoadedCode code = find_code_(process, 0);
  for (const CodeMapping& mapping : code.mappings) map(process, entry->second, mapping);
  for (const auto& [thread, name] : code.threads) named(thread, name);
  entry->second.threads = std::max(1, static_cast<int>(code.threads.size()));
  return entry->second;
}

Recorder::Thread& Recorder::thread_called(int thread) {
  const auto [entry, is_new] = threads_.try_emplace(thread);
  if (is_new) entry->second.number = threads_begun_++;
  return entry->second;
}

const ThreadLabel& Recorder::label_of(int thread) {
  Thread& known = thread_called(thread);
  if (known.label) return *known.label;
  if (labels_++ >= most_labelled_threads) return known.label.emplace(-1, "later threads");
  return known.label.emplace(static_cast<int>(known.number), known.name.empty() ? "thread" : known.name);
}

void Recorder::map(int number, Process& process, const CodeMapping& mapping) {
  if (is_anonymous(mapping.path))
    return process.space.map(mapping.start, mapping.bytes, {anonymous_, mapping.start});
  const Module* const module = finder_.file_of(number, mapping);
  process.space.map(mapping.start, mapping.bytes, {module, module->is_file() ? mapping.offset : 0});
}

void Recorder::mapped(int process, const CodeMapping& mapping) {
  map(process, process_called(process), mapping);
}

void Recorder::executed(int process) {
  processes_[process] = {.started = began_};
}

void Recorder::started(int process, int thread, int parent, int parent_thread) {
  const std::string name = thread_called(parent_thread).name;
  threads_.erase(thread);
  named(thread, name);
  if (process == parent) {
    ++process_called(process).threads;
  } else {
    AddressSpace space = process_called(parent).space;
    processes_[process] = {.space = std::move(space), .started = began_};
  }
}

void Recorder::named(int thread, const std::string& name) {
  Thread& known = thread_called(thread);
  if (known.name != name) known = {.name = name, .number = known.number};
}

void Recorder::ended(int process, int thread) {
  threads_.erase(thread);
  const auto found = processes_.find(process);
  if (found != processes_.end() && --found->second.threads == 0) processes_.erase(found);
}

// A late sample has no time, so where one module has taken another's place it cannot be given to either.
void Recorder::note_command_code() {
  are_samples_late_ = true;
  Process& command = process_called(Sample::no_process);
  for (const CodeMapping& mapping : find_code_(Sample::no_process, every_address).mappings) {
    const Address first = command.space.find(mapping.start);
    const std::set<const Module*> earlier = command.space.modules_in(mapping.start, mapping.bytes);
    const bool is_known = earlier.size() == 1 && first.module != nullptr &&
                          first.module->path == mapping.path && first.offset == mapping.offset;
    if (earlier.empty()) {
      map(Sample::no_process, command, mapping);
    } else if (is_known) {
      command.space.map(mapping.start, mapping.bytes, first);  // it may have grown
    } else {
      replaced_ = recording_.module(replaced_module);
      command.space.map(mapping.start, mapping.bytes, {replaced_, 0});
    }
  }
}

void Recorder::add_flaws_of_late_samples(EventRecording& event) {
  std::set<const Module*> sampled;
  for (const auto& [address, hits] : event.hits) sampled.insert(address.module);
  if (sampled.contains(recording_.module(outside_module)) || sampled.contains(kernel_)) {
    event.losses.flaws.emplace_back(
        "the samples outside the program may be the core's other work, from before or after the command too");
  }
  if (sampled.contains(replaced_))
    event.losses.flaws.emplace_back("some samples fell where the program had two modules in turn");
}

// Whatever is not the command's was another program's. It may load a library later, so misses are forgotten.
Address Recorder::place_on_core(const Sample& sample) {
  constexpr std::uint64_t page_bytes = 4096;
  constexpr std::size_t remembered_misses = 128;
  if (sample.mode == Sample::Mode::kernel) return {kernel_, sample.address};
  if (sample.mode == Sample::Mode::other) return {unknown_, 0};
  Process& command = process_called(Sample::no_process);
  if (!are_samples_late_ && command.space.find(sample.address).module == nullptr) {
    if (++misses_ % remembered_misses == 0) pages_tried_.clear();
    if (pages_tried_.insert(sample.address / page_bytes).second) {
      for (const CodeMapping& mapping : find_code_(Sample::no_process, sample.address).mappings)
        map(Sample::no_process, command, mapping);
    }
  }
  const Address found = command.space.find(sample.address);
  return found.module != nullptr ? found : Address{recording_.module(outside_module), 0};
}

// The same address is other code in each process.
void Recorder::claim_made_code(Address& address, int number, Process& process) {
  if (address.module != anonymous_) return;
  if (process.made_code == nullptr) process.made_code = finder_.made_by(number, process.started);
  address.module = process.made_code;
}

// Power10 sometimes mistakes user mode for kernel mode and the reverse, so between those the address decides.
Address Recorder::place(const Sample& sample, const Process& process) const {
  if (sample.mode == Sample::Mode::other) return {unknown_, 0};
  const Address address = process.space.find(sample.address);
  if (address.module != nullptr) return address;
  const bool is_in_kernel = sample.mode == Sample::Mode::kernel || sample.address >= first_kernel_address;
  return is_in_kernel ? Address{kernel_, sample.address} : Address{unknown_, 0};
}

Stacks::Stack Recorder::stack_of(const Sample& sample, Process& process, const Address& place) {
  Stacks::Stack stack;
  for (const std::uint64_t address : sample.kernel_chain)
    stack.frames.push_back({kernel_, stack.frames.empty() ? address : address - 1});
  const bool is_kernels_thread =
      sample.registers.empty() && sample.user_chain.empty() && !stack.frames.empty();
  if (!is_kernels_thread) {
    stack.end = call_graph_ == CallGraph::dwarf ? unwinder_.unwind(sample, process.space, stack.frames)
                                                : unwinder_.follow_chain(sample, process.space, stack.frames);
  }
  for (Address& frame : stack.frames) claim_made_code(frame, sample.process, process);
  if (stack.frames.empty()) return {.frames = {place}, .end = StackEnd::cut};
  return stack;
}

void Recorder::sampled(const Sample& sample) {
  const Hits hit{.samples = sample.count,
                 .weight = static_cast<double>(sample.count) * static_cast<double>(sample.period)};
  EventRecording& event = recording_.events[sample.event];
  if (sample.process == Sample::no_process) {
    event.hits[place_on_core(sample)] += hit;
    return;
  }
  Process& process = process_called(sample.process);
  Address address = place(sample, process);
  claim_made_code(address, sample.process, process);
  event.hits[address] += hit;
  ThreadRecording& thread = event.threads[label_of(sample.thread)];
  thread.hits[address] += hit;
  if (call_graph_ != CallGraph::none) recording_.add_stack(thread, stack_of(sample, process, address), hit);
}

Recording Recorder::finish(const SamplingSummary& summary) {
  for (std::size_t event = 0; event < summary.losses.size(); ++event)
    recording_.events[event].losses = summary.losses[event];
  if (are_samples_late_) {
    for (EventRecording& event : recording_.events) add_flaws_of_late_samples(event);
  }
  recording_.notes = summary.notes;
  return std::move(recording_);
}

}  // namespace countwise
