#pragma once

#include "report/profile_report.hpp"

// The views of a profile's call stacks and threads.
namespace countwise {

// "relax", or "libc.so.6+0x1130" and "[signal]" for frames that have no name.
std::string frame_name(const FunctionName& function);

struct CallRow {
  std::size_t depth = 0;
  const FunctionName* function = nullptr;
  Hits hits;
  double share_of_parent = 0;
};

// Each below its parent, the heaviest first, without those under that share of all. They point into the tree.
std::vector<CallRow> call_rows(const CallTree& tree, double least_share, std::size_t most_depth = SIZE_MAX);

// The positions in CallTree::functions, by their own samples and then by their inclusive ones.
std::vector<std::size_t> ranked_functions(const std::vector<CallTree::FunctionHits>& hits, std::size_t top);

Table inclusive_table(const EventProfile& event, std::size_t top);
Table call_table(const EventProfile& event, const std::vector<CallRow>& rows);
Table thread_table(const EventProfile& event, std::size_t top);

// "outer;inner COUNT" lines, for flame-graph tools. With several events, each stack begins with its event.
std::string folded_text(const Profile& profile);

}  // namespace countwise
