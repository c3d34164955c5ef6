#pragma once

#include <functional>

#include "dataset/dataset.hpp"

// What a list of files holds: one dataset in each, or in a node's file one for each rank.
namespace countwise {

struct StoredPart {
  const std::string* file = nullptr;
  // In a node's file. Otherwise `bytes` is 0.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::optional<int> rank{};
  std::shared_ptr<const std::string> text{};  // all of a file that cannot be read twice
};

struct StoredParts {
  std::vector<StoredPart> current;
  std::vector<std::string> stale_files;  // those of nodes, with nothing that is current
  std::vector<std::string> torn;         // a sentence for each rank's part that is not whole
  std::set<std::string> rivals;          // other launches that wrote beside the current one
  bool has_wanted_launch = false;
};

// Of each rank in the nodes' files of one folder, it takes only the last result of the latest launch, or of
// the wanted one. That is named by its own name or by its job's. The files' names must outlive the parts.
StoredParts parts_in(const std::vector<const std::string*>& files, const std::string& wanted_launch = {});

// Gives the part's text in blocks, and then an empty one. Throws if the file cannot be read.
std::function<std::string_view()> blocks_of(const StoredPart& part);

}  // namespace countwise
