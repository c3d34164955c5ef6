#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Paths are UTF-8.
#include "core/error.hpp"

namespace countwise {

inline constexpr std::size_t max_file_bytes = std::size_t{64} << 20;

using TextSink = std::function<void(std::string_view text)>;

// A user's file, less any byte-order mark. Throws if it is unreadable or over max_file_bytes.
std::string read_file(const std::string& path);
// The same, piece by piece and with no limit.
void read_file(const std::string& path, const TextSink& sink);
Error file_too_large(const std::string& path);

// A short file under /proc or /sys, trimmed. Nothing if it is absent or unreadable.
std::optional<std::string> read_system_file(const std::string& path);

bool file_exists(const std::string& path);
bool is_folder(const std::string& path);
// Neither a file nor a folder: a terminal, a pipe, /dev/null.
bool is_device(const std::string& path);

// The names in a folder, sorted. None if it is absent or unreadable.
std::vector<std::string> list_folder(const std::string& path);

// All or nothing: a failure throws, and leaves an earlier file of that name whole.
void write_file(const std::string& path, std::string_view text);
// The same, for text that `produce` gives piece by piece.
using TextSource = std::function<void(const TextSink& sink)>;
void stream_to_file(const std::string& path, const TextSource& produce);
void append_to_file(const std::string& path, const TextSource& produce);

}  // namespace countwise
