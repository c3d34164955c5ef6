#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "backend/backend.hpp"
#include "count/placement.hpp"
#include "metric/library.hpp"

namespace countwise {

struct SessionOptions {
  LibraryOptions library{};
  bool rotates_by_default = false;  // a PAPI set may rotate without being told to
  bool keeps_armed = false;         // as in CountOptions
  bool places_threads = false;      // see Session::place_thread
  Affinity affinity{};
  std::vector<Event> anchors{};  // in place of the catalog's instructions and cycles

  // For a library inside someone's program: the COUNTWISE_ settings. Throws for a bad one.
  static SessionOptions from_environment();
};

// What estimates are scaled by: instructions, then cycles. None on a machine with no counters.
std::vector<Event> anchors_of(const Machine& machine, const Catalog& catalog);

// The machine that a process counts on, with its names and its way to the counters. PAPI, regions, stat and
// record each work through one. Safe to share between threads.
class Session {
 public:
  using BackendMaker = std::function<std::unique_ptr<Backend>(const Machine&)>;

  // For this machine.
  explicit Session(SessionOptions options);
  Session(Machine machine, const BackendMaker& make_backend,
          SessionOptions options = SessionOptions::from_environment());

  const Machine& machine() const { return machine_; }
  const Library& library() const { return library_; }
  Backend& backend() const { return *backend_; }
  const std::vector<Event>& anchors() const;

  // What a PAPI program's values cannot say for themselves. For the first start of a set.
  void print_notes_once() const;

  bool rotates_by_default() const { return options_.rotates_by_default; }
  bool keeps_armed() const { return options_.keeps_armed; }
  bool places_threads() const { return options_.places_threads; }

  const Affinity& affinity() const { return options_.affinity; }
  // Binds the calling thread to where the request fits best, if the options ask for that.
  Placement place_thread(const Request& request) const;

 private:
  LibraryOptions with_trials(LibraryOptions options) const;

  const Machine machine_;
  const SessionOptions options_;
  const Library library_;
  const std::unique_ptr<Backend> backend_;
  const std::unique_ptr<Placer> placer_;
  mutable std::once_flag saying_that_binding_failed_;
  mutable std::atomic<bool> has_printed_notes_ = false;
  mutable std::once_flag finding_anchors_;
  mutable std::vector<Event> anchors_;
};

// How the C entry points make their session: for the host, unless the program that embeds them says
// otherwise.
using SessionMaker = std::shared_ptr<Session> (*)();
extern SessionMaker make_session;

}  // namespace countwise
