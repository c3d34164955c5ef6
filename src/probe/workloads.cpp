#include "probe/workloads.hpp"

#include <algorithm>
#include <bit>

#include "probe/arena.hpp"

namespace countwise {
namespace {

constexpr std::uint64_t usual_iterations = 400'000;
constexpr std::uint64_t missing_iterations = 5'000;
constexpr std::uint64_t streaming_iterations = 20'000;
constexpr std::size_t pages_beyond_any_tlb = 16384;
// A Power core spills into other cores' L3, and Arm's firmware may not show the system's cache.
constexpr std::uint64_t beyond_hidden_caches = std::uint64_t{512} << 20;

struct Footprint {
  std::size_t bytes = 0;
  std::size_t stride = 0;  // between the links of a chase
  std::size_t line_bytes = 0;
  Arena::Pages pages = Arena::Pages::huge;
  std::uint64_t warm_up = 1;              // iterations
  std::size_t step = 0;                   // as in Cursor
  std::size_t function_instructions = 0;  // if it is to hold code
};

// `traits` are those of the loop's body.
Workload workload_of(std::string name, std::string kind, Loop loop, Traits traits,
                     const Footprint& footprint = {}) {
  traits["instructions"] += 2;
  traits["taken"] += 1;
  traits["branches"] = traits["taken"] + traits["untaken"] + traits["unconditional"];
  const auto prepare = [loop, footprint]() -> Workload::Run {
    const auto arena = std::make_shared<Arena>(footprint.bytes, footprint.pages);
    if (footprint.stride != 0) arena->link(footprint.stride, footprint.line_bytes);
    arena->cursor.step = footprint.step;
    if (footprint.function_instructions != 0 &&
        !arena->fill_with_code(host_kernels().code, footprint.function_instructions))
      return {};
    loop(footprint.warm_up, arena->cursor);
    return [loop, arena](std::uint64_t iterations) { loop(iterations, arena->cursor); };
  };
  return {.name = std::move(name),
          .kind = std::move(kind),
          .traits = std::move(traits),
          .iterations = usual_iterations,
          .prepare = prepare};
}

Workload arithmetic_workload(const ArithmeticKernel& kernel) {
  const auto instructions = static_cast<double>(kernel.instructions);
  const std::string precision = kernel.is_double ? "dp_" : "sp_";
  const bool is_scalar = kernel.lanes == 1;
  return workload_of(kernel.name, kernel.is_matrix ? "matrix" : "arithmetic", kernel.loop,
                     {{"instructions", instructions},
                      {is_scalar ? "scalar_instructions" : "vector_instructions", instructions},
                      {is_scalar ? "scalar_fmas" : "vector_fmas", kernel.is_fused ? instructions : 0},
                      {precision + "instructions", instructions},
                      {precision + "operations", kernel.operations()}});
}

// The sizes that reach each level and then memory, each with the levels that it misses.
std::vector<std::pair<std::size_t, std::size_t>> footprints_in(const std::vector<Cache>& caches,
                                                               std::uint64_t memory_bytes) {
  // A cache that keeps some of a cyclic pattern still misses most of one this much larger.
  constexpr std::size_t well_outside = 4;
  std::vector<std::pair<std::size_t, std::size_t>> sizes;
  for (std::size_t level = 0; !caches.empty() && level <= caches.size(); ++level) {
    std::size_t bytes = level == 0 ? std::bit_floor(caches[0].bytes / 2)
                                   : std::bit_ceil(well_outside * caches[level - 1].bytes);
    if (level == caches.size())
      bytes = std::max<std::size_t>(bytes, std::bit_floor(std::min(beyond_hidden_caches, memory_bytes / 4)));
    if (level > 0 && memory_bytes != 0 && bytes > memory_bytes / 4) continue;
    if (bytes <= (level < caches.size() ? caches[level].bytes / 2 : memory_bytes / 4)) {
      sizes.emplace_back(bytes, level);
    } else if (level > 0 && level < caches.size() &&
               caches[level].bytes >= well_outside * caches[level - 1].bytes) {
      // As on Power10, whose L3 is just four times its L2.
      sizes.emplace_back((well_outside - 1) * caches[level - 1].bytes, level);
    }
  }
  return sizes;
}

void add_cache_workloads(std::vector<Workload>& workloads, const Kernels& kernels,
                         const std::vector<Cache>& caches, std::uint64_t memory_bytes) {
  for (const auto& [bytes, missed] : footprints_in(caches, memory_bytes)) {
    const bool is_memory = missed == caches.size();
    const std::string level = is_memory ? "memory" : "l" + std::to_string(missed + 1);
    const std::size_t line = caches[0].line_bytes;
    // What comes from memory has missed L2, even where the system shows only L1.
    const auto lines_missed = [&, levels = is_memory ? 2 : missed](double lines) {
      Traits traits{{"line_bytes", static_cast<double>(line)}, {"memory_reads", is_memory ? lines : 0}};
      for (std::size_t index = 0; index < std::min<std::size_t>(levels, 2); ++index)
        traits["l" + std::to_string(index + 1) + "_misses"] = lines;
      return traits;
    };
    Traits traits = lines_missed(repeats);
    traits.insert({{"instructions", repeats}, {"loads", repeats}});
    workloads.push_back(workload_of("chase_" + level, "chase", kernels.chase, traits,
                                    {.bytes = bytes,
                                     .stride = line,
                                     .line_bytes = line,
                                     .warm_up = is_memory ? 1 : 2 * bytes / line / repeats}));
    if (missed > 0) workloads.back().iterations = missing_iterations;
    if (missed > 0 && (missed == 1 || is_memory) && std::has_single_bit(bytes)) {
      const double from_memory = is_memory ? repeats : 0;
      workloads.push_back(
          workload_of("scatter_" + level, "scatter", kernels.scatter,
                      {{"instructions", 4 * repeats},
                       {"stores", repeats},
                       {"line_bytes", static_cast<double>(line)},
                       {"l1_store_misses", repeats},
                       {"l2_store_misses", from_memory},
                       {"memory_reads", from_memory},
                       {"memory_writes", from_memory}},
                      {.bytes = bytes,
                       .warm_up = 2 * std::min<std::size_t>(bytes, caches.back().bytes) / line / repeats,
                       .step = line}));
      workloads.back().iterations = missing_iterations;
    }
    for (const StreamKernel& stream : kernels.streams) {
      if (stream.writes_back && !is_memory) continue;
      const double lines = static_cast<double>(stream.bytes) / static_cast<double>(line);
      traits = lines_missed(lines);
      traits.insert({{"instructions", stream.accesses + 3},
                     {"loads", stream_moves},
                     {"stores", stream.accesses - stream_moves},
                     {"memory_writes", stream.writes_back ? lines : 0}});
      workloads.push_back(workload_of(stream.name + "_" + level, stream.writes_back ? "update" : "stream",
                                      stream.loop, traits,
                                      {.bytes = bytes, .warm_up = bytes / stream.bytes}));
      workloads.back().iterations = streaming_iterations;
    }
  }
}

// Calls to functions that lie `step` apart. `traits` are those of one call.
Workload code_workload(std::string name, const Kernels& kernels, Traits traits, Footprint footprint) {
  traits["instructions"] =
      kernels.code.call_instructions + static_cast<double>(footprint.function_instructions);
  traits["unconditional"] = 2;
  traits["mispredictions"] = 1;
  footprint.warm_up = 2 * footprint.bytes / footprint.step;
  Workload workload = workload_of(std::move(name), "code", kernels.calls, std::move(traits), footprint);
  workload.iterations = streaming_iterations;
  return workload;
}

void add_code_workloads(std::vector<Workload>& workloads, const Kernels& kernels,
                        const std::vector<Cache>& caches, std::uint64_t memory_bytes) {
  // An instruction cache is taken to be no larger than this, or than the data cache.
  constexpr std::size_t usual_l1 = 64 << 10, block = 16 << 10, most_code = 32 << 20;
  if (caches.size() < 2) return;
  const std::size_t line = caches[0].line_bytes;
  if (const std::size_t bytes = std::bit_floor(caches[1].bytes / 2);
      bytes >= 4 * std::max<std::size_t>(usual_l1, caches[0].bytes)) {
    workloads.push_back(code_workload("calls_l2", kernels, {{"l1_code_misses", 1}},
                                      {.bytes = bytes, .step = line, .function_instructions = 1}));
    workloads.push_back(code_workload(
        "straight_code_l2", kernels,
        {{"l1_code_misses", static_cast<double>(block) / static_cast<double>(line)}},
        {.bytes = bytes, .step = block, .function_instructions = block / kernels.code.no_operation.size()}));
  }
  for (std::size_t missed = 2; missed <= std::min<std::size_t>(caches.size(), 3); ++missed) {
    const std::size_t bytes = std::bit_ceil(3 * caches[missed - 1].bytes);
    if (bytes > most_code || (memory_bytes != 0 && bytes > memory_bytes / 4)) continue;
    workloads.push_back(
        code_workload("calls_beyond_l" + std::to_string(missed), kernels,
                      {{"l1_code_misses", 1}, {"l2_code_misses", 1}, {"l3_code_misses", missed == 3 ? 1 : 0}},
                      {.bytes = bytes, .step = line, .function_instructions = 1}));
  }
}

// Loops that keep one part of the pipeline waiting.
void add_stalling_workloads(std::vector<Workload>& workloads, const Kernels& kernels) {
  workloads.push_back(workload_of("add_chain", "additions", kernels.add_chain,
                                  {{"instructions", chained_additions}, {"additions", chained_additions}}));
  for (const ChainKernel& chain : kernels.chains) {
    workloads.push_back(
        workload_of(chain.name, "chain", chain.loop,
                    {{"instructions", repeats},
                     {chain.is_vector ? "vector_instructions" : "scalar_instructions", repeats},
                     {chain.operation, repeats}}));
    workloads.back().iterations = streaming_iterations;
  }
  for (const BarrierKernel& barrier : kernels.barriers)
    workloads.push_back(workload_of(barrier.name, "barrier", barrier.loop,
                                    {{"instructions", 1 + barrier.padding}, {"barriers", 1}}));
  if (kernels.reserved_stores == nullptr) return;
  workloads.push_back(workload_of("reserved_stores", "atomic", kernels.reserved_stores,
                                  {{"instructions", 2 * repeats}, {"reserved_stores", repeats}}));
  workloads.push_back(workload_of("unreserved_stores", "atomic", kernels.unreserved_stores,
                                  {{"instructions", repeats}, {"unreserved_stores", repeats}}));
}

}  // namespace

std::vector<Workload> workloads_for(const std::vector<Cache>& caches, std::uint64_t memory_bytes,
                                    const Kernels& kernels) {
  std::vector<Workload> workloads;
  if (kernels.loads == nullptr) return workloads;
  workloads.reserve(kernels.arithmetic.size());
  for (const ArithmeticKernel& kernel : kernels.arithmetic) workloads.push_back(arithmetic_workload(kernel));
  const auto add_repeated = [&](const char* trait, const char* kind, Loop loop) {
    workloads.push_back(workload_of(trait, kind, loop, {{"instructions", repeats}, {trait, repeats}}));
  };
  add_repeated("loads", "access", kernels.loads);
  add_repeated("stores", "access", kernels.stores);
  add_repeated("taken", "branch", kernels.taken_branches);
  add_repeated("untaken", "branch", kernels.untaken_branches);
  add_repeated("unconditional", "branch", kernels.jumps);
  workloads.push_back(
      workload_of("coin_tosses", "toss", kernels.coin_tosses,
                  {{"instructions", 4.5}, {"taken", 0.5}, {"untaken", 0.5}, {"mispredictions", 0.5}}));
  add_stalling_workloads(workloads, kernels);
  add_cache_workloads(workloads, kernels, caches, memory_bytes);
  add_code_workloads(workloads, kernels, caches, memory_bytes);
  if (const std::size_t bytes = pages_beyond_any_tlb * page_bytes(); bytes <= memory_bytes / 4) {
    workloads.push_back(workload_of("chase_pages", "pages", kernels.chase,
                                    {{"instructions", repeats}, {"loads", repeats}, {"tlb_misses", repeats}},
                                    {.bytes = bytes,
                                     .stride = page_bytes(),
                                     .line_bytes = caches.empty() ? 64 : caches[0].line_bytes,
                                     .pages = Arena::Pages::small}));
    workloads.back().iterations = missing_iterations;
    workloads.push_back(code_workload(
        "calls_pages", kernels, {{"code_tlb_misses", 1}},
        {.bytes = bytes, .pages = Arena::Pages::small, .step = page_bytes(), .function_instructions = 1}));
    workloads.back().kind = "code_pages";
  }
  return workloads;
}

}  // namespace countwise
