#include "store/parts.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/files.hpp"
#include "core/format.hpp"
#include "core/json_reader.hpp"
#include "core/parallel.hpp"
#include "core/paths.hpp"
#include "store/node_file.hpp"

namespace countwise {
namespace {

struct NodePart {
  StoredPart place;
  std::string launch, job, kind, id;
  int rank = 0;
  double started = 0, written = 0;
  bool is_whole = false;

  bool is_of(const std::string& name) const { return !name.empty() && (launch == name || job == name); }
};

struct FileContents {
  StoredPart whole;
  bool is_of_a_node = false;
  std::vector<NodePart> parts{};
};

std::unique_ptr<std::istream> stream_of(const StoredPart& part) {
  if (part.text) return std::make_unique<std::istringstream>(*part.text);
  return std::make_unique<std::ifstream>(path_of(*part.file), std::ios::binary);
}

// Nothing for a heading that is torn. The rank's earlier mark then speaks for it.
std::optional<NodePart> part_headed(const std::string& heading, StoredPart place) try {
  const JsonDocument document(heading, format_written_by(*place.file, "countwise"));
  const JsonField root = document.root();
  const bool is_whole = root["bytes"].get<std::uint64_t>() <= place.bytes;
  place.bytes = root["bytes"].get<std::uint64_t>();
  place.rank = root["rank"].get<int>();
  return NodePart{.place = std::move(place),
                  .launch = root["launch"].get<std::string>(),
                  .job = root["job"].get_or<std::string>(),
                  .kind = root["part"].get<std::string>(),
                  .id = root["id"].get<std::string>(),
                  .rank = root["rank"].get<int>(),
                  .started = root["started"].get<double>(),
                  .written = root["written"].get<double>(),
                  .is_whole = is_whole};
} catch (const Error&) {
  return std::nullopt;
}

FileContents contents_of(const std::string& file) {
  FileContents contents{.whole = {.file = &file}};
  if (file.ends_with(".json")) return contents;
  if (is_device(file)) {
    std::string text;
    InputFile input(file);
    std::string_view block;
    // What is no result is refused for its first block, though it may never end.
    while (!(block = input.read()).empty() && text.append(block).find_first_of("\x1e{ \t\r\n") == 0) continue;
    contents.whole.text = std::make_shared<const std::string>(std::move(text));
  }
  const std::unique_ptr<std::istream> stream = stream_of(contents.whole);
  contents.is_of_a_node = stream->get() == part_separator;
  std::uint64_t offset = 1;
  for (std::string text; contents.is_of_a_node && std::getline(*stream, text, part_separator);) {
    const std::size_t body = text.find('\n') + 1;
    if (auto part = part_headed(text.substr(0, body),
                                {&file, offset + body, text.size() - body, {}, contents.whole.text}))
      contents.parts.push_back(std::move(*part));
    offset += text.size() + 1;
  }
  contents.is_of_a_node = !contents.parts.empty();
  return contents;
}

using PartList = std::vector<const NodePart*>;

// The last whole part of each of a rank's processes, the latest process first.
PartList processes_among(const PartList& parts) {
  std::map<std::string_view, const NodePart*> last;
  for (const NodePart* const part : parts) {
    if (part->is_whole) last[part->id] = part;
  }
  PartList processes;
  processes.reserve(last.size());
  for (const auto& [id, part] : last) processes.push_back(part);
  std::ranges::sort(processes, std::greater(), &NodePart::started);
  return processes;
}

// Of one kind of result in one folder.
void choose_current(const PartList& parts, const std::string& wanted_launch,
                    std::set<const NodePart*>& chosen, StoredParts& stored) {
  const NodePart& latest = **std::ranges::max_element(
      parts, {}, [&](const NodePart* part) { return std::pair(part->is_of(wanted_launch), part->started); });
  stored.has_wanted_launch = stored.has_wanted_launch || latest.is_of(wanted_launch);
  std::set<const std::string*> files;
  std::map<int, PartList> by_rank;
  for (const NodePart* const part : parts) {
    if (part->launch != latest.launch) continue;
    by_rank[part->rank].push_back(part);
    files.insert(part->place.file);
  }
  for (const NodePart* const part : parts) {
    if (part->launch != latest.launch && files.contains(part->place.file)) stored.rivals.insert(part->launch);
  }
  // Launches that have no names differ in this: a rank that the last one lost has run less often, and ended
  // before that one began.
  std::pair<std::size_t, double> last_launch;
  for (auto& [rank, own] : by_rank) {
    const NodePart& last = **std::ranges::max_element(own, {}, &NodePart::written);
    own = processes_among(own);
    if (!last.is_whole) {
      stored.torn.push_back(
          formatted("In {}, rank {} wrote only some of its result.", *last.place.file, rank));
      if (!own.empty() && own.front()->id != last.id) own.clear();
    }
    if (own.empty()) continue;
    // A rank may start several programs with regions at once.
    const NodePart* const newest = own.front();
    const auto is_earlier = [&](const NodePart* part) {
      return part != newest && (latest.kind != "regions" || part->written < newest->started);
    };
    const auto runs = static_cast<std::size_t>(std::ranges::count_if(own, is_earlier));
    last_launch = std::max(last_launch, {runs, -newest->started});
  }
  for (const auto& [rank, own] : by_rank) {
    if (own.empty() || (own.size() <= last_launch.first && own.front()->written < -last_launch.second))
      continue;
    chosen.insert(own.front());
    for (const NodePart* const part : own) {
      if (latest.kind == "regions" && part->written >= own.front()->started) chosen.insert(part);
    }
  }
}

}  // namespace

StoredParts parts_in(const std::vector<const std::string*>& files, const std::string& wanted_launch) {
  std::vector<FileContents> all;
  in_parallel<FileContents>(
      files.size(), [&](std::size_t index) { return contents_of(*files[index]); },
      [&](std::size_t /*index*/, FileContents contents) { all.push_back(std::move(contents)); });
  std::map<std::pair<std::string, std::string>, PartList> groups;
  for (const FileContents& contents : all) {
    const std::string folder = text_of(path_of(*contents.whole.file).parent_path());
    for (const NodePart& part : contents.parts) groups[{folder, part.kind}].push_back(&part);
  }
  StoredParts stored;
  std::set<const NodePart*> chosen;
  // A report shows only the later of stat's and profile's, which must not displace the one that is wanted.
  const auto has_counts = [](const std::string& kind) { return kind == "counts" || kind == "time"; };
  std::string wanted_kind;
  for (const auto& [group, parts] : groups) {
    const auto is_wanted = [&](const NodePart* part) { return part->is_of(wanted_launch); };
    if (has_counts(group.second) && std::ranges::any_of(parts, is_wanted)) wanted_kind = group.second;
  }
  for (const auto& [group, parts] : groups) {
    if (wanted_kind.empty() || !has_counts(group.second) || group.second == wanted_kind)
      choose_current(parts, wanted_launch, chosen, stored);
  }
  for (const FileContents& contents : all) {
    const std::size_t before = stored.current.size();
    if (!contents.is_of_a_node) stored.current.push_back(contents.whole);
    for (const NodePart& part : contents.parts) {
      if (chosen.contains(&part)) stored.current.push_back(part.place);
    }
    if (stored.current.size() == before) stored.stale_files.push_back(*contents.whole.file);
  }
  return stored;
}

std::function<std::string_view()> blocks_of(const StoredPart& part) {
  if (part.text) {
    std::string_view text =
        std::string_view(*part.text).substr(part.offset, part.bytes > 0 ? part.bytes : SIZE_MAX);
    return [text, owner = part.text]() mutable { return std::exchange(text, {}); };
  }
  if (part.bytes == 0) return [file = std::make_shared<InputFile>(*part.file)] { return file->read(); };
  const std::shared_ptr<std::istream> stream = stream_of(part);
  stream->seekg(static_cast<std::streamoff>(part.offset));
  return [stream, left = part.bytes, block = std::string(std::size_t{64} << 10, ' ')]() mutable {
    stream->read(block.data(), static_cast<std::streamsize>(std::min<std::uint64_t>(left, block.size())));
    const auto size = static_cast<std::size_t>(stream->gcount());
    left -= size;
    return std::string_view(block.data(), size);
  };
}

}  // namespace countwise
