#include "api/messages.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>
#include <new>

#include "core/error.hpp"

namespace countwise {
namespace {

std::atomic<unsigned> printed_results = 0;
thread_local std::array<char, 2048> last_error;

void keep_error(std::string_view message) noexcept {
  *std::copy_n(message.begin(), std::min(message.size(), last_error.size() - 1), last_error.begin()) = '\0';
}

countwise_result result_for(Cause cause) {
  switch (cause) {
    case Cause::bad_request:
      return COUNTWISE_BAD_REQUEST;
    case Cause::unknown_name:
      return COUNTWISE_UNKNOWN_NAME;
    case Cause::bad_qualifier:
      return COUNTWISE_BAD_QUALIFIER;
    case Cause::conflict:
    case Cause::counters_taken:
      return COUNTWISE_CONFLICT;
    case Cause::unsupported:
      return COUNTWISE_UNSUPPORTED;
    case Cause::no_pmu:
      return COUNTWISE_NO_PMU;
    case Cause::permission:
      return COUNTWISE_PERMISSION;
    case Cause::no_descriptors:
    case Cause::system:
      break;
  }
  return COUNTWISE_SYSTEM;
}

countwise_result report(countwise_result result, const char* message) {
  keep_error(message);
  const unsigned bit = 1U << result;
  // A name that countwise does not know may be another component's.
  const bool is_news = result != COUNTWISE_UNKNOWN_NAME && (printed_results.fetch_or(bit) & bit) == 0;
  const WarningMode mode = warning_mode();
  if (mode == WarningMode::all || (is_news && mode != WarningMode::off)) print_message(message);
  return result;
}

}  // namespace

countwise_result report_current_exception() noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      return report(result_for(error.cause()), error.what());
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      return report(COUNTWISE_SYSTEM, error.what());
    }
  } catch (...) {
    keep_error("There is no memory left.");
    return COUNTWISE_NO_MEMORY;
  }
}

void FixedMessage::put(char letter) noexcept {
  if (length_ < text_.size()) text_[length_++] = letter;
}

FixedMessage& FixedMessage::operator<<(std::string_view text) noexcept {
  for (const char letter : text) put(static_cast<unsigned char>(letter) < ' ' ? '?' : letter);
  return *this;
}

// With two decimals, since a starved event's coverage can be a few hundredths of a per cent.
FixedMessage& FixedMessage::percentage(double share) noexcept {
  const long hundredths = std::lround(share * 10'000);
  std::array<char, 24> digits{};
  const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), hundredths / 100).ptr;
  *this << std::string_view(digits.data(), static_cast<std::size_t>(end - digits.data())) << ".";
  put(static_cast<char>('0' + hundredths / 10 % 10));
  put(static_cast<char>('0' + hundredths % 10));
  return *this << "%";
}

FixedMessage& FixedMessage::next_line() noexcept {
  if (!empty()) put('\n');
  return *this;
}

void FixedMessage::print() const noexcept {
  constexpr std::string_view first = "countwise: ";
  std::array<char, 2 * sizeof text_> output;
  char* end = std::copy(first.begin(), first.end(), output.data());
  for (std::size_t index = 0; index < length_ && end + first.size() + 2 < output.data() + output.size();
       ++index) {
    *end++ = text_[index];
    if (text_[index] == '\n') end = std::fill_n(end, first.size(), ' ');
  }
  *end++ = '\n';
  const SignalFreeWrites no_signals;
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, output.data(), static_cast<unsigned>(end - output.data()));
}

void FixedMessage::keep_as_last_error() const noexcept {
  keep_error({text_.data(), length_});
}

}  // namespace countwise

const char* countwise_last_error() {
  return countwise::last_error.data();
}

const char* countwise_version() {
  return PACKAGE_VERSION;
}
