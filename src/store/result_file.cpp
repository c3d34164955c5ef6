#include "store/result_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "store/format_2.hpp"
#include "store/ranks.hpp"

namespace countwise {
namespace {

// Shorter than any other mark.
constexpr std::string_view written_mark = "written\n";

// Folders have dots in their names too, as in run.2.
bool names_a_file(const std::filesystem::path& path) {
  const std::string extension = lower_case(text_of(path.extension()));
  return !extension.empty() && has_word(".cw .json .csv .html .txt", extension);
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code failure;
  if (!folder.empty()) std::filesystem::create_directories(folder, failure);
  if (!failure) return;
  throw Error(Cause::system, formatted("Cannot make the folder {}: {}.", text_of(folder), failure.message()),
              "Name a folder that you may write in.");
}

std::string mark_of(const std::string& path) {
  return path + std::string(unfinished_suffix);
}

#ifdef _WIN32
// There only one process at a time can count, so nothing is locked.
int open_mark(const std::string& path, int creation) {
  return open(mark_of(path).c_str(), O_RDWR | O_APPEND | O_BINARY | O_NOINHERIT | creation, 0666);
}

bool is_locked_by_another(int /*descriptor*/) {
  return false;
}
#else
int open_mark(const std::string& path, int creation) {
  return above_standard_streams(open(mark_of(path).c_str(), O_RDWR | O_APPEND | O_CLOEXEC | creation, 0666));
}

// Otherwise it is now ours, or the file system has no locks. This kind of lock works between hosts, ends with
// its process, and is not passed on to a child.
bool is_locked_by_another(int descriptor) {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  return fcntl(descriptor, F_SETLK, &lock) != 0 && (errno == EACCES || errno == EAGAIN);
}
#endif

bool is_being_written(const std::string& path) {
  const int descriptor = open_mark(path, 0);
  if (descriptor < 0) return false;
  const bool is_locked = is_locked_by_another(descriptor);
  close(descriptor);
  return is_locked;
}

std::pair<std::uint64_t, std::uint64_t> identity_of(const struct stat& status) {
  return {status.st_dev, status.st_ino};
}

Error claim_error(const std::string& path, int number) {
  return {Cause::system, formatted("Cannot write {}: {}.", path, std::strerror(number)),
          "Check that its folder exists, is yours to write and has room."};
}

// So "stat -o job" and then "record -o job" give one folder, as they do under a launcher.
void make_room_beside_other_kind(const std::string& path, const std::string& own, bool says_so) {
  const SavedKinds saved = saved_kinds_in(current_result_at(path));
  if (!saved.is_dataset || saved.kinds.size() != 1 || saved.kinds.contains(own) || is_being_written(path))
    return;
  const std::string moved = formatted("{}.{}.part", path, getpid());
  const std::string inside = formatted("{}/{}.{}", path, *saved.kinds.begin(), dataset_extension);
  const bool has_file = std::rename(path.c_str(), moved.c_str()) == 0;
  std::error_code failure;
  std::filesystem::create_directory(path_of(path), failure);
  if (has_file) std::rename(moved.c_str(), (failure ? path : inside).c_str());
  if (failure) return;
  std::rename(mark_of(path).c_str(), mark_of(inside).c_str());
  if (says_so)
    print_message(formatted("{} held another kind of result, so it is now a folder with both.", path));
}

}  // namespace

#ifndef _WIN32
int above_standard_streams(int descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  const int high = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return high;
}
#endif

bool names_jobs_folder(const std::string& wanted) {
  const bool is_special = (wanted.starts_with("/dev/") && !wanted.starts_with("/dev/shm/")) ||
                          wanted.starts_with("/proc/self/fd/");
  return !wanted.empty() && wanted != "-" && !is_special && wanted.find("%r") == std::string::npos &&
         !names_a_file(path_of(wanted));
}

std::string folder_for_job(const std::string& wanted) {
  const std::string task = array_task_name();
  const std::filesystem::path folder = path_of(wanted);
  return task.empty() || std::count(folder.begin(), folder.end(), task) > 0 ? wanted : text_of(folder / task);
}

void clear_way_for_folder(const std::string& folder, const Process& begun, bool says_so) {
  const std::string own = stored_kind_of(begun);
  const SavedKinds saved = saved_kinds_in(folder);
  // Unlike remove(), this spares the folder that another rank has just made.
  if (saved.is_dataset && saved.kinds == std::set{own}) unlink(folder.c_str());
  make_room_beside_other_kind(folder, own, says_so);
}

std::string result_path(const std::string& wanted, const Process& process, std::string_view extension) {
  const std::optional<Rank>& rank = process.rank;
  const std::string number = std::to_string(rank ? rank->number : 0);
  std::string named = wanted;
  for (std::size_t at = 0; (at = named.find("%r", at)) != std::string::npos;) named.replace(at, 2, number);
  std::filesystem::path path = path_of(named);
  if (rank && extension == dataset_extension && (names_jobs_folder(wanted) || is_folder(wanted)))
    return text_of(path_of(folder_for_job(wanted)) / path_of(node_file_name(process)));
  if (wanted == "-" || is_device(named)) return named;

  const bool needs_rank = rank && named == wanted;
  const bool is_stored = extension == dataset_extension || process.kind == ResultKind::regions;
  if (is_stored && named == wanted && !names_a_file(path) && !is_folder(named))
    make_room_beside_other_kind(named, stored_kind_of(process), !rank || rank->number == 0);
  const std::string task = array_task_name();
  const bool is_shared = needs_rank || (is_stored && !task.empty() && named == wanted && !file_exists(named));
  if (is_folder(named) || !path.has_filename() || (is_shared && !names_a_file(path))) {
    std::vector<std::string> words;
    if (!task.empty()) words.push_back(task);
    if (rank) words.push_back("rank-" + number);
    if (extension == dataset_extension || process.kind == ResultKind::profile)
      words.emplace_back(stored_kind_of(process));
    path /= formatted("{}.{}", words.empty() ? "result" : joined(words, "."), extension);
  } else if (needs_rank) {
    path.replace_extension(path_of(number + text_of(path.extension())));
  } else if (named == wanted) {
    return named;
  }
  make_folder(path.parent_path());
  return text_of(path);
}

std::string first_name_of(const std::string& file) {
  std::string_view name = file;
  if (name.ends_with(unfinished_suffix)) name.remove_suffix(unfinished_suffix.size());
  const std::size_t kept = name.rfind(kept_infix);
  const bool is_kept =
      kept != std::string_view::npos && parse_unsigned(name.substr(kept + kept_infix.size()));
  return std::string(is_kept ? name.substr(0, kept) : name);
}

std::vector<std::string> results_in(const std::string& folder, bool only_kept) {
  std::set<std::string> results;
  for (std::string name : list_folder(folder)) {
    const bool is_mark = name.ends_with(unfinished_suffix);
    if (is_mark) name.resize(name.size() - unfinished_suffix.size());
    const std::string first = lower_case(first_name_of(name));
    if (only_kept && first.size() == name.size()) continue;
    const bool is_stored = first.ends_with(".json") || first.ends_with(".cw");
    if (is_stored || (!names_a_file(path_of(first)) && !name.ends_with(".part") &&
                      (is_mark || first.size() < name.size() ||
                       saved_kinds_in(formatted("{}/{}", folder, name)).is_dataset)))
      results.insert(name);
  }
  return {results.begin(), results.end()};
}

std::string current_result_at(const std::string& path) {
  std::error_code absent;
  const auto bytes = std::filesystem::file_size(path_of(mark_of(path)), absent);
  return absent || bytes == written_mark.size() ? path : mark_of(path);
}

SavedKinds saved_kinds_in(const std::string& path) {
  SavedKinds saved;
  const auto look_at = [&](const JsonField& root, bool has_readings) {
    const auto kind = root["kind"].get_or<std::string>();
    if (kind == "profile" || kind == "ceilings") saved.kinds = {kind};
    if (kind == "counts") saved.kinds = {has_readings ? "counts" : "regions"};
    if (kind == "merged" && root["profiled"].get_or(false)) saved.kinds = {time_kind};
    if (root["format"].is_present() && root["checks"].is_present()) saved.kinds = {"doctor"};
    saved.is_dataset = kind == "dataset";
    if (root["platform"].is_object()) saved.version = root["platform"]["countwise"].get_or<std::string>();
    for (const JsonField& each : root["holds"].items_if_any())
      saved.kinds.insert(each.get<std::string>() == time_kind
                             ? time_kind
                             : saved_name(kind_names, named_in<ResultKind>(kind_names, each)));
  };
  try {
    if (!file_exists(path) || is_device(path)) return saved;
    InputFile file(path);
    JsonInput input([&] { return file.read(); });
    const JsonDocument whole(
        input, format_written_by(path, "countwise"),
        [&](const JsonField& root, const std::string& list, const JsonField& /*item*/) -> bool {
          look_at(root, list != "regions");
          throw Error(Cause::bad_request, "The rest may be long, and is not needed.");
        });
    look_at(whole.root(), false);
  } catch (const Error&) {
    // What is no result is the user's to replace.
  }
  return saved;
}

std::set<std::string> replaced_among(const std::vector<std::string>& files) {
  const std::set<std::string_view> all(files.begin(), files.end());
  std::map<std::string, std::set<std::pair<std::filesystem::file_time_type, std::string>>> copies_of;
  for (const std::string& file : files) {
    const std::filesystem::path stem = path_of(file).replace_extension();
    const std::string label = text_of(stem.extension()),
                      plain = text_of(stem.parent_path() / stem.stem()) + ".json";
    const std::string kind = label.empty() ? "" : label.substr(1, label.find('-') - 1);
    if ((kind != time_kind && std::ranges::count(kind_names, kind) == 0) || !all.contains(plain)) continue;
    for (const std::string& copy : {file, plain}) {
      std::error_code absent;
      if (copy == plain && !saved_kinds_in(plain).kinds.contains(kind)) continue;
      copies_of[plain + kind].emplace(std::filesystem::last_write_time(path_of(copy), absent), copy);
    }
  }
  std::set<std::string> replaced;
  for (const auto& [result, copies] : copies_of) {
    for (auto copy = std::next(copies.rbegin()); copy != copies.rend(); ++copy) replaced.insert(copy->second);
  }
  return replaced;
}

void move_other_kinds_aside(const std::string& path, const std::set<std::string>& kinds, bool says_so) {
  const SavedKinds saved = saved_kinds_in(path);
  const auto other =
      std::ranges::find_if(saved.kinds, [&](const std::string& kind) { return !kinds.contains(kind); });
  if (other == saved.kinds.end()) return;
  const std::string stem = names_a_file(path_of(path)) ? path.substr(0, path.rfind('.')) : path;
  std::string aside;
  for (int copy = 1; aside.empty() || file_exists(aside); ++copy) {
    aside = formatted("{}.{}{}.{}", stem, *other, copy == 1 ? "" : formatted("-{}", copy),
                      saved.is_dataset ? dataset_extension : "json");
  }
  if (std::rename(path.c_str(), aside.c_str()) != 0) throw claim_error(aside, errno);
  if (says_so) print_message(formatted("{} held another kind of result, which is now {}.", path, aside));
}

bool ResultFile::try_claim(const std::string& path) {
  while (true) {
    descriptor_ = open_mark(path, O_CREAT);
    if (descriptor_ < 0) throw claim_error(path, errno);
    const bool is_taken = is_locked_by_another(descriptor_);
    struct stat opened = {}, named = {};
    fstat(descriptor_, &opened);
    identity_ = identity_of(opened);
    // Its owner may have finished, and removed it, between the open and the lock.
    if (!is_taken && stat(mark_of(path).c_str(), &named) == 0 && named.st_ino == opened.st_ino) break;
    close(std::exchange(descriptor_, -1));
    if (is_taken) return false;
  }
  path_ = path;
  return true;
}

ResultFile::ResultFile(const std::string& path, const Process& begun)
    : wanted_(path), kind_(stored_kind_of(begun)), is_first_rank_(!begun.rank || begun.rank->number == 0) {
  const std::filesystem::path folder = path_of(path).parent_path();
  if (begun.rank && path_of(path).filename() == path_of(node_file_name(begun))) {
    path_ = path;
    try {
      node_ = std::make_unique<NodeFile>(path, begun);
    } catch (const Error&) {
      clear_way_for_folder(text_of(folder), begun, is_first_rank_);
      node_ = std::make_unique<NodeFile>(path, begun);
    }
    return;
  }
  const std::string prefix = text_of(path_of(path).filename()) + std::string(kept_infix);
  // A job's folder is too large for each rank to list, and there the job's name tells earlier files apart.
  for (const std::string& name :
       begun.rank ? std::vector<std::string>() : list_folder(text_of(folder / "."))) {
    if (name.starts_with(prefix) && first_name_of(name).size() + kept_infix.size() == prefix.size())
      earlier_.push_back(text_of(folder / path_of(name)));
  }
  const bool joins_a_run = std::ranges::any_of(earlier_, [](const std::string& file) {
    return file.ends_with(unfinished_suffix) &&
           is_being_written(file.substr(0, file.size() - unfinished_suffix.size()));
  });
  if (joins_a_run || !try_claim(path)) {
    earlier_.clear();
    // Processes on two hosts may have the same number.
    for (int number = getpid();; ++number) {
      const std::string kept = formatted("{}{}{}", path, kept_infix, number);
      if (!file_exists(kept) && try_claim(kept)) break;
    }
  }
}

// The program may have closed it, and opened a file of its own under that number.
bool ResultFile::has_descriptor() const {
  struct stat status {};
  return descriptor_ >= 0 && fstat(descriptor_, &status) == 0 && identity_of(status) == identity_;
}

ResultFile::~ResultFile() {
  if (has_descriptor()) close(descriptor_);
}

std::string ResultFile::warning() const {
  if (path_ == wanted_) return {};
  return formatted("Another process is writing {}, so this one's result goes to {}.", wanted_, path_);
}

int ResultFile::descriptor_for_log() const {
  return has_descriptor() && ftruncate(descriptor_, 0) == 0 ? descriptor_ : -1;
}

int ResultFile::mark(Process process, const std::string& cause) const {
  process.notes.clear();
  process.sampled.clear();
  process.cut_off =
      !cause.empty() ? cause : "it began but wrote no result: it failed, was killed, or is still running";
  Dataset dataset;
  dataset.processes.push_back(std::move(process));
  std::string text;
  write_dataset([&](std::string_view piece) { text += piece; }, dataset);
  if (node_) return node_->append(text);
  const SignalFreeWrites no_signals;
  const auto written = ::write(descriptor_for_log(), text.data(), text.size());
  return written == std::ssize(text) ? 0 : written < 0 ? errno : ENOSPC;
}

void ResultFile::mark_written() const {
  if (node_) return;
  const SignalFreeWrites no_signals;
  if (::write(descriptor_for_log(), written_mark.data(), written_mark.size()) < 0)
    std::remove(mark_of(path_).c_str());
}

// Release 0.2.0 promised to keep such files, and the kinds that this run does not replace stay too.
void ResultFile::remove_earlier_run() {
  for (const std::string& file : std::exchange(earlier_, {})) {
    const SavedKinds saved = saved_kinds_in(file);
    const bool is_bare_mark = saved.kinds.empty() && file.ends_with(unfinished_suffix);
    const bool is_replaced = saved.kinds == std::set{kind_} &&
                             (saved.is_dataset || (!saved.version.empty() && saved.version != "0.2.0"));
    if (is_bare_mark || is_replaced) std::remove(file.c_str());
  }
}

void ResultFile::write(const TextSource& produce) {
  if (node_) {
    std::string text;
    produce([&](std::string_view piece) { text += piece; });
    const int failure = node_->append(text), late_failure = node_->close();
    if (failure != 0 || late_failure != 0) throw claim_error(path_, failure != 0 ? failure : late_failure);
    return;
  }
  if (!has_written_) move_other_kinds_aside(path_, {kind_}, is_first_rank_);
  stream_to_file(path_, produce);
  has_written_ = true;
  remove_earlier_run();
}

void ResultFile::finish() {
  if (descriptor_ < 0) return;
  // It goes while it is still locked, except that Windows cannot remove a file that is open.
  const bool is_ours = has_descriptor();
  const bool is_gone = std::remove(mark_of(path_).c_str()) == 0;
  if (is_ours) close(descriptor_);
  descriptor_ = -1;
  if (!is_gone) std::remove(mark_of(path_).c_str());
}

}  // namespace countwise
