#include "render/scaling_report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/number_text.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "estimate/status.hpp"
#include "render/breakdown_report.hpp"
#include "render/page.hpp"

namespace countwise {
namespace {

constexpr BreakdownTitles loss_titles{"Ideal", "Measured", "Cost"};

const char* scaling_kind_name(const Scaling& scaling) {
  return scaling.kind == ScalingKind::weak ? "weak" : "strong";
}

const ScalingReading* reading_called(const ScalingSize& size, const std::string& name) {
  const auto found = std::ranges::find(size.readings, name, &ScalingReading::name);
  return found == size.readings.end() ? nullptr : &*found;
}

// The largest size's, in their order, and then those that only another has.
std::vector<const ScalingReading*> all_readings_of(const Scaling& scaling) {
  std::vector<const ScalingReading*> all;
  for (auto size = scaling.sizes.rbegin(); size != scaling.sizes.rend(); ++size) {
    auto place = all.begin();
    for (const ScalingReading& reading : size->readings) {
      const auto known = std::ranges::find(all, reading.name, &ScalingReading::name);
      place = std::next(known == all.end() ? all.insert(place, &reading) : known);
    }
  }
  return all;
}

Table sizes_table(const Scaling& scaling) {
  Table table;
  const bool has_repeats =
      std::ranges::any_of(scaling.sizes, [](const ScalingSize& size) { return size.times.size() > 1; });
  for (const char* const title : {"Ranks", "Threads", "Runs", "Seconds", "", "Speed-up", "", "Efficiency"}) {
    if (has_repeats || *title != '\0') table.columns.push_back({title, Content::number});
  }
  for (const ScalingSize& size : scaling.sizes) {
    std::vector<TableCell>& row = table.rows.emplace_back();
    row = {std::to_string(size.ranks), std::to_string(size.threads), std::to_string(size.times.size()),
           number_text(size.seconds, false)};
    if (has_repeats)
      row.emplace_back(size.seconds_error ? "+-" + number_text(*size.seconds_error, false) : "",
                       Style::faint);
    row.emplace_back(formatted("{:.2f}", size.speedup));
    if (has_repeats)
      row.emplace_back(size.speedup_error ? formatted("+-{:.2f}", *size.speedup_error) : "", Style::faint);
    row.emplace_back(share_text(size.efficiency()));
  }
  return table;
}

// A column for each size. What no size has is left to one line for each reason.
std::string readings_text(const Scaling& scaling, const Screen& screen) {
  Table table{{{}}, {}};
  for (const ScalingSize& size : scaling.sizes)
    table.columns.push_back({formatted("{} x {}", size.ranks, size.threads), Content::number});
  table.columns.front().title = "Ranks x threads";
  std::map<std::string, std::size_t> depths;
  std::set<std::string> notes;
  for (const ScalingReading* const first : all_readings_of(scaling)) {
    const std::string unit =
        first->unit == "s" || first->unit == "GHz" ? formatted(" ({})", first->unit) : "";
    const std::size_t depth = depths.contains(first->parent) ? depths[first->parent] + 1 : 0;
    std::vector<TableCell> row{std::string(2 * depth, ' ') + first->title + unit};
    bool has_any = false;
    for (const ScalingSize& size : scaling.sizes) {
      const ScalingReading* const reading = reading_called(size, first->name);
      const std::optional<double> value = reading == nullptr ? std::nullopt : reading->value;
      has_any = has_any || value.value_or(0) != 0;
      const bool is_marked = value && reading->status != Status::exact;
      row.emplace_back(!value ? "-"
                              : (is_marked ? "~" : "") +
                                    (first->unit.empty() ? share_text(*value) : number_text(*value, false)));
      if (is_marked) notes.insert(formatted("~ is {}: {}.", name_of(reading->status), reading->reason));
      if (reading != nullptr && !value && (first->name == "parallel_efficiency" || first->name == "ipc"))
        notes.insert(formatted(
            "{} not measured: {}.",
            first->name == "ipc" ? "Instructions, IPC and the clock rate are" : "The tree of efficiencies is",
            reading->reason));
    }
    if (!has_any) continue;
    depths[first->name] = depth;
    table.rows.push_back(std::move(row));
  }
  std::string text = table.rows.empty() ? "" : table_text(table, screen);
  for (const std::string& note : notes) text += line_text(note, screen);
  return text;
}

std::string prediction_text(const Prediction& prediction) {
  return magnitude_text(prediction.seconds, "s") +
         (prediction.error ? " +-" + magnitude_text(*prediction.error, "s") : "");
}

std::vector<std::string> extrapolation_lines(const Scaling& scaling) {
  std::vector<std::string> lines;
  if (const std::optional<Extrapolation>& extrapolation = scaling.extrapolation) {
    for (const Prediction& prediction : extrapolation->predictions) {
      lines.push_back(formatted(
          "Extrapolated, and not measured: {:.0f} workers would take {}, a speed-up of about {:.2g}.",
          prediction.workers, prediction_text(prediction), prediction.speedup));
    }
    lines.push_back(
        formatted("The model is {}. With the runs of {} left out, it gives {} for them, and they took {}.",
                  extrapolation->model, scaling.sizes.back().text(), prediction_text(extrapolation->left_out),
                  magnitude_text(extrapolation->measured_seconds, "s")));
  }
  if (!scaling.why_no_extrapolation.empty())
    lines.push_back(formatted("There is no {}extrapolation: {}.", scaling.extrapolation ? "further " : "",
                              scaling.why_no_extrapolation));
  return lines;
}

std::string kind_sentence(const Scaling& scaling) {
  return formatted("This is taken for {} scaling, since {}.", scaling_kind_name(scaling),
                   scaling.kind_reason);
}

std::string scaling_text(const Scaling& scaling, const Screen& screen) {
  const ScalingSize& largest = scaling.sizes.back();
  std::string text = styled(largest.study.first_job().facts.subject, Style::heading, screen) + '\n' +
                     line_text(kind_sentence(scaling), screen);
  for (const std::string& warning : scaling.warnings) text += line_text(warning, screen);
  text += '\n' + table_text(sizes_table(scaling), screen) + '\n';
  for (const Finding& finding : scaling.findings) {
    text += line_text(finding.text, screen);
    if (!finding.next.empty())
      text += formatted("  To see why, run each size under: {}\n", printable(finding.next));
  }
  text += '\n' + readings_text(scaling, screen);
  for (const Breakdown& losses : scaling.losses) {
    text += '\n' +
            styled(formatted("The time of {} by {}", largest.text(), noun_of(losses.kind)), Style::heading,
                   screen) +
            '\n' + table_text(breakdown_table(losses, loss_titles), screen);
  }
  text += '\n';
  for (const std::string& line : extrapolation_lines(scaling)) text += line_text(line, screen);
  return text;
}

Json size_json(const ScalingSize& size) {
  Json readings = Json::array();
  for (const ScalingReading& reading : size.readings) {
    Json& object = readings.emplace_back(Json{{"name", reading.name},
                                              {"value", json_if_known(reading.value)},
                                              {"status", name_of(reading.status)},
                                              {"title", reading.title}});
    put_text(object, "parent", reading.parent);
    put_text(object, "unit", reading.unit);
    put_text(object, "reason", reading.reason);
  }
  return {{"ranks", size.ranks},
          {"threads", size.threads},
          {"label", size.text()},
          {"subject", size.study.first_job().facts.subject},
          {"runs", size.times.size()},
          {"run_seconds", size.times},
          {"seconds", size.seconds},
          {"seconds_error", json_if_known(size.seconds_error)},
          {"speedup", size.speedup},
          {"speedup_error", json_if_known(size.speedup_error)},
          {"ideal_speedup", size.ideal_speedup},
          {"efficiency", size.efficiency()},
          {"readings", std::move(readings)}};
}

Json prediction_json(const Prediction& prediction) {
  return {{"workers", rounded_count(prediction.workers)},
          {"seconds", prediction.seconds},
          {"seconds_error", json_if_known(prediction.error)},
          {"speedup", prediction.speedup}};
}

Json extrapolation_json(const Extrapolation& extrapolation) {
  Json predictions = Json::array(), check = prediction_json(extrapolation.left_out);
  for (const Prediction& prediction : extrapolation.predictions)
    predictions.push_back(prediction_json(prediction));
  check["measured_seconds"] = extrapolation.measured_seconds;
  return {{"model", extrapolation.model},
          {"predictions", std::move(predictions)},
          {"left_out", std::move(check)}};
}

Table scaling_table(const Scaling& scaling) {
  Table table;
  for (const char* const title :
       {"ranks", "threads", "runs", "seconds", "seconds_error", "speedup", "speedup_error", "efficiency"})
    table.columns.push_back({title, Content::number});
  const std::vector<const ScalingReading*> readings = all_readings_of(scaling);
  for (const ScalingReading* const reading : readings)
    table.columns.push_back({reading->name, Content::number});
  for (const ScalingSize& size : scaling.sizes) {
    std::vector<std::optional<double>> numbers{
        size.ranks,         size.threads,       static_cast<double>(size.times.size()),
        size.seconds,       size.seconds_error, size.speedup,
        size.speedup_error, size.efficiency()};
    for (const ScalingReading* const first : readings) {
      const ScalingReading* const reading = reading_called(size, first->name);
      numbers.push_back(reading == nullptr ? std::nullopt : reading->value);
    }
    std::vector<TableCell>& row = table.rows.emplace_back();
    for (const std::optional<double>& number : numbers)
      row.emplace_back(number ? formatted("{}", *number) : "");
  }
  return table;
}

}  // namespace

Json scaling_document(const Scaling& scaling) {
  Json sizes = Json::array();
  for (const ScalingSize& size : scaling.sizes) sizes.push_back(size_json(size));
  return {{"format", 1},
          {"kind", "scaling"},
          {"scaling", scaling_kind_name(scaling)},
          {"scaling_reason", scaling.kind_reason},
          {"sizes", std::move(sizes)},
          {"findings", study_findings_json(scaling.findings)},
          {"losses", breakdowns_json(scaling.losses, loss_titles)},
          {"extrapolation", scaling.extrapolation ? extrapolation_json(*scaling.extrapolation) : Json()},
          {"extrapolation_text", extrapolation_lines(scaling)},
          {"warnings", scaling.warnings}};
}

Forms forms_of(const Scaling& scaling) {
  std::vector<std::string> notes = scaling.warnings;
  notes.insert(notes.begin(), kind_sentence(scaling));
  return {.text = [&](const Screen& screen) { return scaling_text(scaling, screen); },
          .json = [&] { return json_text(scaling_document(scaling)); },
          .csv = [&] { return scaling_table(scaling); },
          .notes = std::move(notes),
          .html = [&] { return page_with(scaling_document(scaling)); }};
}

}  // namespace countwise
