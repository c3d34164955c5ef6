#include "metric/formula_binder.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/format.hpp"
#include "core/text.hpp"
#include "metric/formula_builder.hpp"
#include "metric/literals.hpp"

namespace countwise {
namespace {

using Kind = Syntax::Kind;
using Term = FormulaBuilder::Term;

Error no_such_preset_here(const Machine& machine, std::string_view name) {
  if (machine.core_pmus.empty()) return no_counters_for(upper_case(name), machine);
  return {Cause::unsupported,
          formatted("No event of {} has the meaning of {}.", machine.name, upper_case(name)),
          "Run \"countwise list PAPI_\" to see the presets that it has."};
}

class FormulaBinder {
 public:
  FormulaBinder(Dictionary& dictionary, Modes modes) : dictionary_(dictionary), modes_(modes) {}

  Quantity quantity_of(const Definition& definition) {
    Quantity quantity;
    quantity.kind = definition.is_preset ? QuantityKind::preset : QuantityKind::metric;
    quantity.description = definition.description;
    quantity.sample = definition.sample;
    is_for_counting_ = true;
    std::string_view unit = definition.scale_unit;
    const double scale = take_number(unit).value_or(1);
    quantity.unit = trimmed(unit);
    check_scale(definition, scale, quantity.unit);

    const Term unscaled = term_of(definition);
    const Term root = builder_.apply(Operation::multiply, unscaled, builder_.constant(scale));
    try {
      builder_.finish(root, quantity);
    } catch (const Error& error) {
      throw Error(error.cause(), formatted("{}: {}", place_of(definition), error.problem()), error.remedy());
    }
    if (quantity.operands.empty()) settle_constant(definition, quantity);
    quantity.better = definition.better.value_or(quantity.is_count ? Better::lower : Better::neither);
    quantity.approximation = joined(approximations_, "; ");
    quantity.caution = joined({cautions_.begin(), cautions_.end()}, " ");
    return quantity;
  }

  const Definition& first_countable(std::string_view preset) {
    std::optional<Error> first_failure;
    const std::size_t depth = depth_;
    const std::size_t open = open_.size();
    for (const Definition* candidate : dictionary_.presets().candidates(preset)) {
      try {
        term_of(*candidate);
        return *candidate;
      } catch (const Error& error) {
        if (!means_unavailable(error)) throw;
        if (!first_failure) first_failure = error;
        depth_ = depth;
        open_.resize(open);
      }
    }
    throw first_failure.value_or(no_such_preset_here(dictionary_.machine(), preset));
  }

 private:
  const Definition& current() const { return *open_.back(); }

  Error error_at(const Syntax& node, Cause cause, const std::string& problem,
                 const std::string& remedy) const {
    return {cause, formatted("{}, position {}: {}", place_of(current()), node.position, problem), remedy};
  }

  // A place helps only those who can edit the file.
  Error lacking(const Syntax& node, const std::string& need, const std::string& remedy) const {
    if (current().origin == Origin::user)
      return error_at(node, Cause::unsupported, formatted("it needs {}.", need), remedy);
    return {Cause::unsupported, formatted("{} needs {}.", printable(open_.front()->name), need), remedy};
  }

  // "x if has_event(x) else 0" must not pass for a measured zero.
  void settle_constant(const Definition& definition, Quantity& quantity) {
    const Machine& machine = dictionary_.machine();
    if (met_names_) {
      throw Error(Cause::unsupported,
                  formatted("{} does not apply to {}: there its formula leaves no event to count.",
                            printable(definition.name), machine.name));
    }
    // As in perf, a formula of constants alone is carried by the clock.
    quantity.operands.push_back(dictionary_.catalog().resolve("duration_time"));
  }

  // The first that opens. If none does, the first that exists, so that the failure to open it gives the
  // remedy.
  const Definition& best_alternative(const Definition& definition) {
    const Definition* existing = nullptr;
    for (const Definition& alternative : definition.alternatives) {
      try {
        const Quantity tried = FormulaBinder(dictionary_, 0).quantity_of(alternative);
        if (dictionary_.catalog().may_open(tried.operands.front())) return alternative;
        if (existing == nullptr) existing = &alternative;
      } catch (const Error& error) {
        if (!means_unavailable(error)) throw;
      }
    }
    if (existing != nullptr) return *existing;
    const Machine& machine = dictionary_.machine();
    if (definition.alternatives.empty() && machine.core_pmus.empty())
      throw no_counters_for(open_.empty() ? definition.name : open_.front()->name, machine);
    throw Error(Cause::unsupported, formatted("On {}, {}.", machine.name, definition.absence));
  }

  void add_witness(Event& event, const Gaps::Witness& named, const Definition& definition) {
    if (event.part_on(named.pmu) == nullptr) return;
    std::optional<Event> witness =
        named.event.empty() ? event : dictionary_.find_event(std::string(named.event), definition);
    if (!witness || std::ranges::count(event.witnesses, named.reason, &Event::doubt) > 0) return;
    // Its code means something else on another kind of core.
    std::erase_if(witness->parts, [&](const EventPart& part) { return part.pmu() != named.pmu; });
    witness->change_encodings([&](Encoding& encoding) { encoding.modes = event.best().modes; });
    witness->doubt = named.reason;
    event.witnesses.push_back(std::move(*witness));
  }

  // Presets that are made of one another may have the same clause, which is then said once.
  void add_approximation(const Definition& definition) {
    const std::string_view clause = dictionary_.gaps_of(definition).approximation;
    if (!clause.empty() && clauses_.insert(clause).second)
      approximations_.push_back(formatted("{} {}", definition.name, clause));
  }

  // What the definitions that are being bound say of all their events.
  void mark(Event& event) {
    for (const Definition* const definition : open_) {
      for (const Gaps::Witness& witness : dictionary_.gaps_of(*definition).witnesses)
        add_witness(event, witness, *definition);
      const std::string failure = dictionary_.self_test_failure(*definition);
      if (failure.empty()) continue;
      event.doubt = Reason::failed_self_test;
      cautions_.insert(
          formatted("{} is suspect, since {}. {}", definition->name, describe(event.doubt), failure));
    }
  }

  Term term_of(const Definition& definition) {
    if (const auto known = bound_.find(&definition); known != bound_.end()) return known->second;
    if (definition.formula.empty() && !definition.absence.empty())
      return bound_[&definition] = term_of(best_alternative(definition));
    if (is_for_counting_) add_approximation(definition);
    open_.push_back(&definition);
    const Expression& expression = dictionary_.expression_of(definition);
    const Term term = term_of(expression, expression.back());
    open_.pop_back();
    return bound_[&definition] = term;
  }

  Term term_of(const Expression& expression, const Syntax& node) {
    if (++depth_ > max_binding_depth) {
      throw error_at(node, Cause::bad_request,
                     formatted("terms and references are nested more than {} deep.", max_binding_depth),
                     "Shorten the chain of metrics that refer to each other.");
    }
    Term term = 0;
    if (node.kind == Kind::operation) {
      term = node.operation == Operation::choose ? choice(expression, node) : chain(expression, node);
    } else {
      term = node.kind == Kind::name ? named(node) : builder_.constant(constant(node));
    }
    --depth_;
    return term;
  }

  Term choice(const Expression& expression, const Syntax& node) {
    const Syntax& if_true = expression[node.arguments[0]];
    const Syntax& if_false = expression[node.arguments[1]];
    const Term condition = term_of(expression, expression[node.arguments[2]]);
    if (const std::optional<double> settled = builder_.constant_value(condition)) {
      met_names_ = met_names_ || node.has_names;
      if (std::isnan(*settled)) return condition;
      return term_of(expression, *settled != 0 ? if_true : if_false);
    }
    const Term first = term_of(expression, if_true);
    return builder_.choose(condition, first, term_of(expression, if_false));
  }

  // A long sum leans to the left, so a loop down that side keeps the recursion shallow.
  Term chain(const Expression& expression, const Syntax& last) {
    std::vector<const Syntax*> links;
    const Syntax* leftmost = &last;
    for (; leftmost->kind == Kind::operation && leftmost->operation != Operation::choose;
         leftmost = &expression[leftmost->arguments[0]]) {
      links.push_back(leftmost);
    }
    Term term = term_of(expression, *leftmost);
    for (; !links.empty(); links.pop_back()) {
      const Syntax& link = *links.back();
      // The right side of "0 & x" and "1 | x" need not exist.
      const double left = std::abs(builder_.constant_value(term).value_or(NAN));
      const bool is_settled = (link.operation == Operation::both && left == 0) ||
                              (link.operation == Operation::either && left > 0);
      if (is_settled) met_names_ = met_names_ || link.has_names;
      term = builder_.apply(link.operation, term,
                            is_settled ? term : term_of(expression, expression[link.arguments[1]]));
    }
    return term;
  }

  double constant(const Syntax& node) {
    switch (node.kind) {
      case Kind::literal:
        return literal(node);
      case Kind::cpu_id_test:
        return cpu_id_matches(node.name, dictionary_.machine(), dictionary_.core_pmu_of(current()));
      case Kind::has_event:
        return has_event(node);
      case Kind::source_count:
        return static_cast<double>(pmus_counting(node));
      case Kind::aggr_nr:
        return 1;  // each value is of one thread or one CPU
      default:
        return node.number;
    }
  }

  // With a decimal comma, or with digits in groups, only the first digits would be taken for the factor.
  void check_scale(const Definition& definition, double scale, std::string_view unit) const {
    const bool goes_on =
        unit.size() > 1 && unit.find_first_of(",.'_0") == 0 && unit.find_first_of("0123456789", 1) == 1;
    if (scale != 0 && !goes_on) return;
    throw Error(
        Cause::bad_request,
        formatted("{}: its ScaleUnit, \"{}\", {}.", place_of(definition), printable(definition.scale_unit),
                  goes_on ? "has a comma or another mark inside its factor" : "has a factor of 0"),
        "Write the factor with a decimal point and no other marks, as in 0.001kB.");
  }

  double literal(const Syntax& node) {
    if (const std::optional<double> value = dictionary_.literal(node.name, current())) return *value;
    const std::string name = printable(node.name);
    throw lacking(node, formatted("#{}, which is not known for {}", name, dictionary_.machine().name),
                  formatted("If you know it, set COUNTWISE_LITERALS={}=VALUE.", name));
  }

  bool has_event(const Syntax& node) {
    try {
      const std::optional<Event>& event = dictionary_.find_event(node.name, current());
      return event && !event->best().pmu.empty();
    } catch (const Error& error) {
      if (error.cause() == Cause::bad_request) throw;
      return false;
    }
  }

  std::size_t pmus_counting(const Syntax& node) {
    const Meaning meaning = meaning_of(node);
    if (!meaning.event) throw missing_event(node);
    std::set<std::string> pmus;
    for (const EventPart& part : meaning.event->parts) pmus.insert(part.pmu());
    return pmus.size();
  }

  Meaning meaning_of(const Syntax& node) {
    try {
      return dictionary_.find_operand(node.name, current());
    } catch (const Error& error) {
      if (error.cause() == Cause::unsupported && current().origin == Origin::builtin) throw;
      const bool is_mistake = error.cause() == Cause::bad_request ||
                              (error.cause() == Cause::bad_qualifier && current().origin == Origin::user);
      throw error_at(node, is_mistake ? error.cause() : Cause::unsupported, error.problem(), error.remedy());
    }
  }

  // A misspelling and another CPU's event look alike, so both make the metric unavailable.
  Error missing_event(const Syntax& node) const {
    std::string remedy;
    try {
      if (current().origin == Origin::user) dictionary_.catalog().resolve(node.name);
    } catch (const Error& error) {
      remedy = error.remedy();
    }
    return lacking(node,
                   formatted("{}, which is not an event that can be counted on {}", printable(node.name),
                             dictionary_.machine().name),
                   remedy);
  }

  Term named(const Syntax& node) {
    const Meaning meaning = meaning_of(node);
    if (meaning.event) return count(*meaning.event);
    if (!meaning.is_known()) throw missing_event(node);
    for (const Definition* definition : meaning.definitions) refuse_cycle(node, *definition);
    if (meaning.is_preset) return term_of(first_countable(node.name));
    if (meaning.definitions.size() > 1) {
      const Definition& first = *meaning.definitions.front();
      throw error_at(
          node, Cause::bad_request, formatted("{} differs between the kinds of core.", printable(first.name)),
          formatted("Give the metric a \"Unit\", or write {}@{}@.", first.pmu, printable(first.name)));
    }
    return term_of(*meaning.definitions.front());
  }

  void refuse_cycle(const Syntax& node, const Definition& target) const {
    std::string path;
    for (auto step = std::find(open_.begin(), open_.end(), &target); step != open_.end(); ++step) {
      path += (*step)->name + " -> ";
    }
    if (path.empty()) return;
    throw error_at(node, Cause::bad_request,
                   formatted("the references form a cycle: {}.", printable(path + target.name)),
                   "Write one of these formulas with events.");
  }

  Term count(Event event) {
    met_names_ = true;
    if (event.best().pmu.empty()) throw no_counters_for(open_.front()->name, dictionary_.machine());
    // The event counts nanoseconds, and formulas mean seconds.
    if (event.best().type == duration_type) {
      const Term nanoseconds = builder_.operand(event);
      return builder_.apply(Operation::divide, nanoseconds, builder_.constant(1e9));
    }
    event.change_encodings([&](Encoding& encoding) {
      if (encoding.modes == 0 && !encoding.is_shared()) encoding.modes = modes_;
    });
    if (is_for_counting_) mark(event);
    const Term counted = builder_.operand(event);
    if (current().origin != Origin::builtin || event.factor == 1) return counted;
    return event.factor < 1 ? builder_.halved(counted)
                            : builder_.apply(Operation::multiply, counted, builder_.constant(event.factor));
  }

  Dictionary& dictionary_;
  Modes modes_;
  FormulaBuilder builder_;
  std::map<const Definition*, Term> bound_;
  DefinitionList open_;  // from the requested definition down to the one being bound
  std::size_t depth_ = 0;
  std::set<std::string> cautions_;
  std::set<std::string_view> clauses_;
  std::vector<std::string> approximations_;
  bool is_for_counting_ = false;  // and not only to see whether it can be counted
  bool met_names_ = false;        // an event was used, or a branch that names one was pruned
};

}  // namespace

Quantity bind_definition(Dictionary& dictionary, const Definition& definition, Modes modes) {
  return FormulaBinder(dictionary, modes).quantity_of(definition);
}

const Definition& countable_preset(Dictionary& dictionary, std::string_view name) {
  return FormulaBinder(dictionary, 0).first_countable(name);
}

Error no_counters_for(std::string_view name, const Machine& machine) {
  return {Cause::no_pmu,
          formatted("{} needs hardware counters, and {} has none.", printable(name), machine.name),
          "Run \"countwise doctor\" to learn why. Software events still work."};
}

bool means_unavailable(const Error& error) {
  return error.cause() == Cause::unsupported || error.cause() == Cause::no_pmu;
}

}  // namespace countwise
