#include "draft/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "spec/expr/evaluate.hpp"

namespace poolcheck::draft {
namespace {

/// Real tensors of up to this many elements take about as long as meta tensors.
constexpr double kMostSmallElements = 1 << 16;

bool is_name_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

std::string substituted(const std::string& text, const std::string& name,
                        const std::string& value) {
  if (text == name) return value;
  std::string result;
  for (auto start = text.begin(); start != text.end();) {
    const auto end = std::max(start + 1, std::find_if_not(start, text.end(), is_name_letter));
    const std::string word(start, end);
    result += word == name ? as_factor(value) : word;
    start = end;
  }
  return result;
}

double elements_of(const Call& call) {
  double count = 0;
  for (const TensorDesc& input : call.inputs)
    count += static_cast<double>(element_count(input.shape));
  return count;
}

Shape axis_in_examples(const Problem& problem, std::size_t input, std::size_t axis) {
  Shape sizes;
  for (const auto& example : problem.examples)
    sizes.push_back(example.call.inputs[input].shape[axis]);
  return sizes;
}

}  // namespace

bool Symbol::varies() const { return std::ranges::min(examples) != std::ranges::max(examples); }

Point Point::with(std::size_t symbol, std::int64_t value) const {
  Point changed = *this;
  changed.values[symbol] = value;
  return changed;
}

Space::Space(const Problem& problem, const Source& source)
    : rules(problem.rules), problem_(problem), source_(source) {
  for (std::size_t input = 0; input < problem.inputs.size(); ++input) add_axes(input);
  for (std::size_t input = 0; input < problem.inputs.size(); ++input) find_offsets(input);
}

void Space::add_axes(std::size_t input) {
  const auto& declared = problem_.inputs[input].shape;
  shapes.push_back(declared.value_or(std::vector<std::string>{}));
  if (declared) {
    for (const std::string& size : *declared) {
      if (!problem_.examples.front().symbols.contains(size) ||
          std::ranges::count(symbols, size, &Symbol::name) > 0)
        continue;
      Symbol& symbol = symbols.emplace_back(Symbol{.name = size});
      for (const auto& example : problem_.examples)
        symbol.examples.push_back(example.symbols.at(size));
    }
    return;
  }
  const std::size_t rank = problem_.examples.front().call.inputs[input].shape.size();
  for (std::size_t axis = 0; axis < rank; ++axis) {
    Symbol symbol{fmt::format("_{}_{}", input, axis), axis_in_examples(problem_, input, axis)};
    // An axis of size 1 is most often there to be broadcast.
    const bool constant = !symbol.varies() && symbol.examples.front() <= 1;
    shapes.back().push_back(constant ? std::to_string(symbol.examples.front()) : symbol.name);
    if (!constant) symbols.push_back(std::move(symbol));
  }
}

void Space::find_offsets(std::size_t input) {
  const Problem::Input& described = problem_.inputs[input];
  if (!described.offsets.empty()) offsets[input] = described.offsets;
  const auto end = std::ranges::find(symbols, described.ends, &Symbol::examples);
  if (end != symbols.end()) offsets[input] = end->name;
}

Point Space::example(std::size_t index) const {
  Point point{.example = index};
  for (const Symbol& symbol : symbols) point.values.push_back(symbol.examples[index]);
  return point;
}

Point Space::smallest_example() const {
  const auto smallest = std::ranges::min_element(
      problem_.examples, {}, [](const auto& each) { return elements_of(each.call); });
  return example(smallest - problem_.examples.begin());
}

std::int64_t Space::evaluate(const std::string& expression, const Point& point) const try {
  namespace expr = spec::expr;
  expr::Node root = expr::parse(expression);
  const auto unresolved = expr::resolve(root, [&](const expr::Node& name, bool) {
    const auto symbol = std::ranges::find(symbols, name.text, &Symbol::name);
    return symbol == symbols.end() ? std::nullopt : std::optional<int>(symbol - symbols.begin());
  });
  if (!unresolved.names.empty() || !unresolved.misuses.empty()) {
    throw UsageError(fmt::format("'{}' does not follow from the inputs' shapes", expression));
  }
  expr::Slots slots;
  for (const std::int64_t value : point.values) slots.emplace_back(expr::Value(value));
  expr::Budget budget;
  return expr::evaluate(root, slots, budget).as_int();
} catch (const spec::expr::Error& error) {
  throw UsageError(fmt::format("cannot evaluate '{}': {}", expression, error.what()));
}

Call Space::call_at(const Point& point) const {
  Call call = problem_.examples[point.example].call;
  for (std::size_t input = 0; input < shapes.size(); ++input) {
    call.inputs[input].strides.clear();
    std::ranges::transform(shapes[input], call.inputs[input].shape.begin(),
                           [&](const std::string& size) { return evaluate(size, point); });
  }
  return call;
}

bool Space::allows(const Point& point) const {
  const auto positive = [&](const std::string& text) { return evaluate(text, point) > 0; };
  return std::ranges::all_of(rules, positive) && std::ranges::all_of(shapes, [&](auto& shape) {
           return std::ranges::all_of(shape, positive);
         });
}

bool Space::is_small(const Point& point) const {
  return elements_of(call_at(point)) <= kMostSmallElements;
}

const Trace& Space::trace(const Point& point, bool real, const Params& changed) {
  TraceRequest request{.call = call_at(point), .real = real};
  for (const auto& [name, value] : changed) set_param(request.call.params, name, value);
  for (const auto& [input, end] : offsets) {
    request.offsets[request.call.inputs[input].name] = evaluate(end, point);
  }
  const std::string key = dump(request);
  if (!traces_.contains(key)) traces_[key] = source_.trace(request);
  return traces_.at(key);
}

bool Space::accepts(const Point& point) {
  const auto rank = [](const TensorDesc& output) { return output.shape.size(); };
  const Trace& found = trace(point);
  return !found.refusal &&
         std::ranges::equal(found.outputs, trace(example(point.example)).outputs, {}, rank, rank);
}

void Space::substitute(const std::string& name, const std::string& expression) {
  for (auto& shape : shapes) {
    for (std::string& size : shape) size = substituted(size, name, expression);
  }
  for (auto& [input, end] : offsets) end = substituted(end, name, expression);
  for (std::string& rule : rules) rule = substituted(rule, name, expression);
}

void Space::replace(const std::string& name, const std::string& expression) {
  substitute(name, expression);
  symbols.erase(std::ranges::find(symbols, name, &Symbol::name));
}

void Space::rename(Symbol& symbol, const std::string& name) {
  substitute(symbol.name, name);
  symbol.name = name;
}

std::string as_factor(const std::string& expression) {
  return expression.find(' ') == std::string::npos ? expression : "(" + expression + ")";
}

}  // namespace poolcheck::draft
