#include <algorithm>
#include <array>

#include "analysis/number_text.hpp"
#include "analysis/scaling_steps.hpp"
#include "core/format.hpp"

namespace countwise {
namespace {

// Of the largest size's time.
constexpr double least_cost_share = 0.03;
constexpr std::size_t most_parts_named = 3;

Finding speedup_finding(const Scaling& scaling) {
  const ScalingSize &base = scaling.sizes.front(), &largest = scaling.sizes.back();
  const double lost = largest.seconds * (1 - largest.efficiency());
  std::string text =
      formatted("From {} to {} the {} is {:.2f} of an ideal {:g}, an efficiency of {}.", base.text(),
                largest.text(), scaling.kind == ScalingKind::weak ? "scaled speed-up" : "speed-up",
                largest.speedup, largest.ideal_speedup, share_text(largest.efficiency()));
  if (lost > 0)
    text += formatted(" That costs {} of its {}.", magnitude_text(lost, "s"),
                      magnitude_text(largest.seconds, "s"));
  const ScalingSize& quickest = *std::ranges::min_element(scaling.sizes, {}, &ScalingSize::seconds);
  if (scaling.kind == ScalingKind::strong && &quickest != &largest)
    text += formatted(" It is quickest with {}.", quickest.text());
  const bool has_causes = !scaling.losses.empty() || lost < least_cost_share * largest.seconds;
  const std::string& command = largest.study.first_job().facts.command;
  return {"scaling", text, std::max(lost, 0.0),
          has_causes || command.empty() ? "" : "countwise profile -o job -- " + command};
}

// Karp and Flatt's measure, from the smallest size and the largest.
void add_serial_fraction(Scaling& scaling) {
  const ScalingSize &base = scaling.sizes.front(), &largest = scaling.sizes.back();
  const double divided = (base.seconds - largest.seconds) / (1 / base.workers() - 1 / largest.workers());
  const double serial = base.seconds - divided / base.workers();
  if (scaling.kind != ScalingKind::strong || divided <= 0 || serial < least_cost_share * largest.seconds ||
      largest.ideal_speedup - largest.speedup < largest.speedup_error.value_or(0))
    return;
  scaling.findings.push_back({"serial-fraction",
                              formatted("It scales as if {} of one worker's time, {}, were serial. That "
                                        "includes whatever the workers cost "
                                        "each other.",
                                        share_text(serial / (serial + divided)), magnitude_text(serial, "s")),
                              serial * (1 - 1 / largest.ideal_speedup)});
}

void add_losses(Scaling& scaling, const Breakdown& losses) {
  constexpr std::array codes{"scaling-activity", "scaling-region", "scaling-mpi-site",
                             "scaling-openmp-region", "scaling-function"};
  constexpr std::array leads{"Time in ", "Region ", "", "OpenMP's ", "Function "};
  const auto kind = static_cast<std::size_t>(losses.kind);
  const ScalingSize& largest = scaling.sizes.back();
  std::size_t named = 0;
  for (const TimePart& part : losses.parts) {
    const bool has_a_name = !part.is_rest || losses.kind == Breakdown::Kind::activity;
    if (!has_a_name ||
        part.difference() < std::max(least_cost_share * largest.seconds, part.error.value_or(0)) ||
        ++named > most_parts_named)
      continue;
    scaling.findings.push_back(
        {codes.at(kind),
         formatted("{}{} does not scale: with {} it takes {}, which is {} more than it should.",
                   leads.at(kind), part.name, largest.text(), magnitude_text(part.after, "s"),
                   magnitude_text(part.difference(), "s")),
         part.difference()});
  }
}

}  // namespace

void add_findings(Scaling& scaling) {
  add_serial_fraction(scaling);
  for (const Breakdown& losses : scaling.losses) add_losses(scaling, losses);
  std::ranges::stable_sort(scaling.findings, std::greater(), &Finding::seconds);
  scaling.findings.insert(scaling.findings.begin(), speedup_finding(scaling));
}

}  // namespace countwise
