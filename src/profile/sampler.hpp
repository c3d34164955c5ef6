#pragma once

#include <chrono>

#include "backend/backend.hpp"
#include "profile/recording.hpp"

// All that sampling needs of the system. Each has its own sampler_SYSTEM.cpp.
namespace countwise {

struct SampledEvent {
  std::size_t event;  // position in Plan::events
  SampleRate rate;
};

// The caller sets every field.
struct SamplingJob {
  Plan plan;                         // with no rotation
  std::vector<SampledEvent> events;  // Recording::events has their order
  int command = 0;                   // its first thread, which has not been released yet
  std::vector<int> cpus;             // to bind it to; none to leave it free
  Modes modes = user_mode;
  std::size_t buffer_bytes = 0;  // for each event on each CPU, where the system offers a choice
};

// Samples a command, with its threads and children, from its release on.
class Sampler {
 public:
  virtual ~Sampler() = default;

  // Called just before the release, for a system that cannot see it.
  virtual void start() {}
  // Takes samples for about that long at most. False if no more can come.
  virtual bool collect(std::chrono::milliseconds longest) = 0;
  virtual Recording finish() = 0;
};

// `backend` is the host's. It and `machine` must outlive the sampler.
std::unique_ptr<Sampler> host_sampler(Backend& backend, const Machine& machine, const SamplingJob& job);

// The most samples that the system allows in a second. 0 if it samples only by period.
std::uint64_t highest_sample_frequency();

}  // namespace countwise
