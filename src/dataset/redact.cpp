#include "dataset/redact.hpp"

#include <utility>

#include "core/text.hpp"

namespace countwise {

void redact(Dataset& dataset) {
  for (Process& process : dataset.processes) {
    const std::string program(
        split(process.command.empty() ? process.subject : process.command, ' ').front());
    process.subject = program.substr(program.find_last_of("/\\") + 1);
    process.command.clear();
    // That names the commands that it started.
    if (process.cut_off.starts_with("the regions of ")) process.cut_off = "some of its regions are not here";
  }
  // Lines that differ only in their text become one, so all is numbered anew.
  const Interned<Frame> frames = std::exchange(dataset.frames, {});
  const Interned<Context> paths = std::exchange(dataset.contexts, {});
  std::vector<Id> contexts;
  for (Id context = 0; context < paths.size(); ++context) {
    Frame frame = frames[paths[context].frame];
    if (frame.kind == Frame::Kind::line) frame.name.clear();
    contexts.push_back(
        dataset.context_of(contexts.empty() ? root_context : contexts[paths[context].parent], frame));
  }
  for (Row& row : dataset.rows) row.context = contexts[row.context];
}

}  // namespace countwise
