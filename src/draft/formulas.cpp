#include "draft/formulas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ops/flops.hpp"

namespace poolcheck::draft {
namespace {

using Counter = std::vector<ops::Term> (*)(const ops::Primitive&);

std::int64_t count_of(const Trace& trace, Counter counter) {
  double sum = 0;
  for (const ops::Primitive& step : trace.steps) sum += ops::total(counter(step));
  return std::llround(sum);
}

/// Fits each factor of each call's count.
std::optional<std::string> fit_by_calls(const Survey& survey, Counter counter) {
  std::vector<Product> products;
  for (std::size_t step = 0; step < survey.base().steps.size(); ++step) {
    const std::vector<ops::Term> terms = counter(survey.base().steps[step]);
    for (std::size_t term = 0; term < terms.size(); ++term) {
      Product& product = products.emplace_back(Product{terms[term].coefficient});
      for (std::size_t factor = 0; factor < terms[term].factors.size(); ++factor) {
        const std::optional<Product> size = survey.fit_alike(
            [&](const Trace& trace) { return counter(trace.steps[step])[term].factors[factor]; });
        if (!size) return std::nullopt;
        product.coefficient *= size->coefficient;
        product.factors.insert(product.factors.end(), size->factors.begin(), size->factors.end());
      }
    }
  }
  return sum_text(products);
}

/// Of the input that the demand is about, or nothing if the demand does not suit its dtype.
std::optional<Line> domain_of(const Survey& survey, std::size_t step, const ops::Demand& demand,
                              const TensorDesc& input) {
  const DtypeKind kind = info(input.dtype).kind;
  const ops::Primitive& call = survey.base().steps[step];
  const std::string why = fmt::format("the reference passes it to {}.", call.op);
  if (demand.kind != ops::Demand::Kind::index) {
    if (kind != DtypeKind::floating) return std::nullopt;
    return Line{demand.kind == ops::Demand::Kind::positive ? "positive" : "{range: [0, 1]}", why};
  }
  if (kind != DtypeKind::integer || demand.axis >= demand.indexed->shape.size())
    return std::nullopt;
  const std::optional<Product> size = survey.fit_alike([&](const Trace& trace) {
    return trace.steps[step].operands[demand.indexed - call.operands.data()].shape[demand.axis];
  });
  if (!size) return std::nullopt;
  return Line{fmt::format("{{index: {}{}{}}}", quote(size->text()),
                          demand.distinct ? ", distinct: true" : "",
                          demand.sentinel ? fmt::format(", sentinel: {}", *demand.sentinel) : ""),
              why};
}

}  // namespace

Line flops_formula(const Space& space, const Survey& survey) {
  const bool has_products = count_of(survey.base(), ops::product_flops) > 0;
  const Counter counter = has_products ? ops::product_flops : ops::other_flops;
  const std::string guess =
      has_products ? "" : "an estimate from the reference's steps. A fused kernel may do less.";
  const auto count = [&](const Trace& trace) { return count_of(trace, counter); };
  const auto fits = [&](const std::string& formula) {
    return std::ranges::equal(
        survey.fitted_points(), survey.traces(), [&](auto& point, auto* trace) {
          // Products of size 1 may become pointwise, and doubles round large counts.
          const double error =
              std::abs(static_cast<double>(space.evaluate(formula, point) - count(*trace)));
          return error <= 1e-12 * static_cast<double>(count(*trace)) ||
                 std::ranges::count(point.values, 1) > 0;
        });
  };
  if (const auto formula = fit_by_calls(survey, counter); formula && fits(*formula)) {
    return {*formula, guess};
  }
  // A loop in Python makes another number of calls at each size.
  if (const std::optional<Product> whole = survey.fit(count)) return {whole->text(), guess};
  const Point& base = survey.fitted_points().front();
  std::vector<Product> sizes(1);
  for (const std::string& size : space.shapes.front()) sizes[0].factors.push_back(size);
  sizes[0].coefficient =
      std::max<std::int64_t>(1, count(survey.base()) / space.evaluate(sizes[0].text(), base));
  return {
      sizes[0].text(),
      "no formula fits the traces. This one only scales one of them by the first input's size."};
}

Lines value_domains(const Space& space, const Survey& survey) {
  const Problem& problem = space.problem();
  const std::vector<TensorDesc>& inputs = problem.examples.front().call.inputs;
  std::map<std::size_t, Line> domains;
  for (std::size_t step = 0; step < survey.base().steps.size(); ++step) {
    for (const ops::Demand& demand : ops::demands_of(survey.base().steps[step])) {
      const std::optional<std::size_t> input = demand.operand->input;
      if (!input || domains.contains(*input)) continue;
      if (auto line = domain_of(survey, step, demand, inputs[*input])) domains[*input] = *line;
    }
  }
  for (const auto& [input, end] : space.offsets) {
    const bool stated = !problem.inputs[input].offsets.empty();
    domains.try_emplace(input, Line{fmt::format("{{offsets: {}}}", quote(end)),
                                    stated ? "" : "its examples rise from 0 to that size."});
  }
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const Shape& range = problem.inputs[input].range;
    if (range.empty()) continue;
    domains.try_emplace(input, Line{fmt::format("{{range: [{}, {}]}}", range[0], range[1]),
                                    "the range of its examples."});
  }
  Lines lines;
  for (const auto& [input, line] : domains) {
    lines.push_back({inputs[input].name + ": " + line.text, line.guess});
  }
  return lines;
}

}  // namespace poolcheck::draft
