#include <algorithm>
#include <cmath>

#include "analysis/number_text.hpp"
#include "analysis/scaling_steps.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "estimate/line_fit.hpp"

namespace countwise {
namespace {

// Of the largest size's time. A model that misses it by more says nothing of larger ones.
constexpr double most_miss = 0.25;
constexpr double furthest_factor = 16;
// A cost that the model lacks grows with the size, so its next miss is taken to be this many times its last.
constexpr double miss_growth = 2.5;

// Amdahl's law, or in weak scaling the cost of a tree of messages.
double place_of(double workers, ScalingKind kind) {
  return kind == ScalingKind::strong ? 1 / workers : std::log2(workers);
}

LineFit fit_below(const Scaling& scaling, double workers) {
  std::vector<LineFit::Point> points;
  for (const ScalingSize& size : scaling.sizes) {
    for (const double time : size.workers() < workers ? size.times : std::vector<double>())
      points.push_back({place_of(size.workers(), scaling.kind), time});
  }
  return LineFit(points);
}

Prediction prediction_of(const Scaling& scaling, const LineFit& fit, double workers) {
  const ScalingSize& base = scaling.sizes.front();
  const double place = place_of(workers, scaling.kind), seconds = fit.at(place);
  const double work = scaling.kind == ScalingKind::weak ? workers / base.workers() : 1;
  return {workers, seconds, fit.error_at(place), work * base.seconds / seconds};
}

}  // namespace

void add_extrapolation(Scaling& scaling, std::vector<double> workers) {
  const ScalingSize& largest = scaling.sizes.back();
  if (workers.empty()) workers.push_back(2 * largest.workers());
  std::ranges::sort(workers);
  if (workers.front() <= largest.workers() || workers.back() > furthest_factor * largest.workers()) {
    throw Error(Cause::bad_request,
                formatted("These runs can predict only for {:.0f} to {:.0f} workers.", largest.workers() + 1,
                          furthest_factor * largest.workers()),
                "Give --predict a number in that range. A worker is one thread of one rank.");
  }
  std::set<double> measured;
  for (const ScalingSize& size : scaling.sizes) measured.insert(size.workers());
  if (measured.size() < 3) {
    scaling.why_no_extrapolation = "it takes three sizes, so that the largest can check the model";
    return;
  }
  const LineFit fit = fit_below(scaling, INFINITY);
  const bool is_strong = scaling.kind == ScalingKind::strong;
  Extrapolation extrapolation{
      .model = formatted("{:.3g} s {} {:.3g} s {}", fit.intercept(), fit.slope() < 0 ? '-' : '+',
                         std::abs(fit.slope()), is_strong ? "/ workers" : "* log2(workers)"),
      .predictions = {},
      .left_out = prediction_of(scaling, fit_below(scaling, largest.workers()), largest.workers()),
      .measured_seconds = largest.seconds};
  const double miss = std::abs(extrapolation.left_out.seconds - largest.seconds);
  if (miss > most_miss * largest.seconds) {
    scaling.why_no_extrapolation =
        formatted("without the runs of {}, the model gives {} for them, and they took {}", largest.text(),
                  magnitude_text(extrapolation.left_out.seconds, "s"), magnitude_text(largest.seconds, "s"));
    return;
  }
  const double last_step = std::log(largest.workers() / *std::next(measured.rbegin()));
  for (const double each : workers) {
    Prediction prediction = prediction_of(scaling, fit, each);
    const double steps = std::max(std::log(each / largest.workers()) / last_step, 1.0);
    prediction.error = prediction.error.value_or(0) + miss_growth * miss * steps * steps;
    if (prediction.error >= prediction.seconds) {
      scaling.why_no_extrapolation =
          formatted("at {:.0f} workers its interval would be wider than the time itself", each);
      break;
    }
    extrapolation.predictions.push_back(prediction);
  }
  if (!extrapolation.predictions.empty()) scaling.extrapolation = std::move(extrapolation);
}

}  // namespace countwise
