#pragma once

#include "dataset/dataset.hpp"

// The file that a node's ranks share. Each appends its parts: a mark when it begins, and its result when it
// ends. A part is one write, which the node's kernel keeps apart from the others, so ranks need not talk.
namespace countwise {

// Begins each part. JSON cannot hold this byte, so a reader finds the next part after one that is torn.
inline constexpr char part_separator = '\x1e';

// HOST.KIND.cw
std::string node_file_name(const Process& process);

// Whether a rank has begun in that file, and has written no result.
bool has_unfinished_rank(const std::string& path);

class NodeFile {
 public:
  // Makes the folder if it is missing, and empties a file that an earlier launch left. Beside one that is
  // still running, it only appends. Throws on failure.
  NodeFile(std::string path, const Process& begun);
  NodeFile(const NodeFile&) = delete;
  ~NodeFile();

  // Takes the text of a dataset, which replaces this process's earlier parts. Returns errno's value, or 0.
  int append(std::string_view text);
  // A network's file system may report a failed write only now. A later append opens the file again.
  int close();

 private:
  std::string heading(std::size_t bytes) const;
  bool is_of_another_launch() const;
  void empty_if_abandoned();
  bool open_file();

  std::string path_;
  Process begun_;
  std::string launch_;
  int descriptor_ = -1;
  bool is_unchecked_ = false;  // the program has run since the descriptor was last known to be ours
};

}  // namespace countwise
