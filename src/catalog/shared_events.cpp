#include "catalog/shared_events.hpp"

#include <algorithm>
#include <locale>
#include <sstream>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/sensors.hpp"
#include "pmu/shared.hpp"

namespace countwise::catalog {
namespace {

constexpr int most_chips = 256;

std::string file_in(const std::map<std::string, std::string>& files, const std::string& name) {
  const auto found = files.find(name);
  return found == files.end() ? "" : found->second;
}

// The host program chooses the locale, and with it the decimal mark of strtod.
double scale_in(const std::string& text) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  double scale = 0;
  return stream >> scale && scale > 0 ? scale : 1;
}

int package_of(const Pmus& pmus, int number) {
  const auto cpu = std::ranges::find(pmus.cpus(), number, &Cpu::number);
  return cpu == pmus.cpus().end() ? 0 : cpu->package;
}

Encoding for_chip(Pmus& pmus, Encoding encoding, int chip, const Event& event) {
  const std::string term = formatted("chip={}", chip);
  pmus.set_field(encoding, Term(term), event.name);
  encoding.instance = chip;
  return encoding;
}

// The hypervisor's numbers are an upper bound: a socket may hold fewer chips, which then do not open.
void add_chips(Pmus& pmus, const Encoding& encoding, const CatalogOptions& options, Event& event) {
  const auto number = [&](const char* name, int usual) {
    const std::uint64_t given = parse_unsigned(file_in(pmus.files(encoding.pmu).caps, name)).value_or(usual);
    return static_cast<int>(std::clamp<std::uint64_t>(given, 1, most_chips));
  };
  const int sockets = number("sockets", size_of(pmus.machine()).packages);
  const int in_a_socket = number("chipspersocket", 1);
  std::vector<Encoding> chips;
  for (int chip = 0; chip < std::min(sockets * in_a_socket, most_chips); ++chip) {
    const Encoding own = for_chip(pmus, encoding, chip, event);
    if (chip < sockets || !options.opens || options.opens(own)) chips.push_back(own);
  }
  for (Encoding& chip : chips) {
    chip.package = chip.instance * sockets / static_cast<int>(chips.size());
    event.parts.emplace_back(chip);
  }
}

std::string name_of(const Sensor& sensor) {
  return formatted("{}/{}/", sensor.source, sensor.event);
}

}  // namespace

std::optional<Codes> find_outside_cores(Pmus& pmus, const std::vector<Pmu>& owners, std::string_view name) {
  const std::string glob = lower_case(name);
  Codes codes;
  for (const Pmu& owner : owners) {
    const auto& events = pmus.files(owner.name).events;
    const auto event = std::ranges::find_if(events, [&](const auto& each) {
      return each.first.find('.') == std::string::npos && matches_glob(lower_case(each.first), glob);
    });
    if (event == events.end()) {
      if (raw_code(name)) codes.encodings.push_back(pmus.encode(owner, name, name));
      continue;
    }
    codes.encodings.push_back(pmus.encode(owner, event->second, name));
    codes.scale = scale_in(file_in(events, event->first + ".scale"));
    codes.unit = file_in(events, event->first + ".unit");
    for (const std::string_view text : split(event->second, ',')) {
      if (const Term term(text); term.value == "?") codes.parameters.insert(term.key);
    }
  }
  return codes.encodings.empty() ? std::nullopt : std::optional(std::move(codes));
}

void add_instances(Pmus& pmus, const Codes& codes, const CatalogOptions& options, Event& event) {
  for (const std::string& parameter : codes.parameters) {
    if (parameter == "chip" && event.best().is_shared()) continue;
    throw Error(Cause::bad_qualifier,
                formatted("\"{}\" needs a value for {}.", printable(event.name), printable(parameter)),
                formatted("Add \",{}=NUMBER\" before the last slash.", printable(parameter)));
  }
  if (!event.best().is_shared()) return;
  event.update_ns = update_nanoseconds(event.best().pmu);
  for (const EventPart& part : std::exchange(event.parts, {})) {
    Encoding encoding = part.alternatives.front();
    const std::vector<int> usual = pmus.named(encoding.pmu).front().cpus;
    for (const int reader : encoding.cpu >= 0 ? std::vector{encoding.cpu} : usual) {
      encoding.cpu = reader;
      encoding.package = package_of(pmus, reader);
      if (codes.parameters.empty()) {
        event.parts.emplace_back(encoding);
      } else if (usual.size() > 1) {
        event.parts.emplace_back(for_chip(pmus, encoding, encoding.package, event));
      } else {
        add_chips(pmus, encoding, options, event);
      }
    }
  }
  if (event.parts.empty()) {
    throw Error(Cause::unsupported, formatted("No CPU is online to read {}.", printable(event.name)));
  }
}

std::optional<Event> find_sensor(std::string_view name) {
  const std::string wanted = lower_case(name);
  if (!wanted.starts_with("powercap/") && !wanted.starts_with("hwmon/")) return std::nullopt;
  Event event{.name = std::string(name), .parts = {}, .scale = 1e-6, .unit = "Joules"};
  for (std::size_t index = 0; index < host_sensors().size(); ++index) {
    const Sensor& sensor = host_sensors()[index];
    if (name_of(sensor) != wanted) continue;
    event.parts.emplace_back(Encoding{.pmu = sensor.source,
                                      .type = sensor_type,
                                      .config = index,
                                      .scope = Scope::package,
                                      .package = sensor.package,
                                      .instance = static_cast<int>(index)});
    event.update_ns = update_nanoseconds(sensor.source);
  }
  return event.parts.empty() ? std::nullopt : std::optional(std::move(event));
}

std::vector<EventListing> list_sensors() {
  std::vector<EventListing> listing;
  for (const Sensor& sensor : host_sensors()) {
    if (std::ranges::count(listing, name_of(sensor), &EventListing::name) == 0)
      listing.push_back(
          {name_of(sensor), "Microjoules of energy, for all jobs on the node. Only stat polls it"});
  }
  return listing;
}

}  // namespace countwise::catalog
