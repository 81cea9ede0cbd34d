// Reads a problem at reduced sizes.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "cases/case.hpp"
#include "draft/from_problem.hpp"
#include "draft/space.hpp"

namespace poolcheck::draft {
namespace {

/// Smaller constants are more often windows, strides and axes than sizes.
constexpr std::int64_t kLeastHalved = 4;

/// The elements of each input and result in the examples, largest first. Throws UsageError.
Shape tensor_sizes(const Problem& problem, const Source& source) {
  Space space(problem, source);
  Shape sizes;
  for (std::size_t index = 0; index < problem.examples.size(); ++index) {
    const Call& call = problem.examples[index].call;
    const Trace& trace = space.trace(space.example(index));
    if (trace.refusal) {
      throw UsageError(fmt::format("the reference fails on the example ({}): {}",
                                   cases::describe(call), *trace.refusal));
    }
    for (const TensorDesc& input : call.inputs) sizes.push_back(element_count(input.shape));
    for (const ops::Primitive& step : trace.steps) sizes.push_back(element_count(step.results[0]));
  }
  std::ranges::sort(sizes, std::greater{});
  return sizes;
}

/// Ways to halve sizes, the largest first: all of one value, which may be tied, and then each
/// alone.
std::vector<NamedSizes> halvings(const NamedSizes& sizes) {
  std::set<std::int64_t, std::greater<>> values;
  for (const auto& [name, value] : sizes) {
    if (value >= kLeastHalved) values.insert(value);
  }
  std::vector<NamedSizes> ways;
  for (const std::int64_t value : values) {
    const std::size_t together = ways.size();
    ways.push_back(sizes);
    for (const auto& [name, own] : sizes) {
      if (own != value) continue;
      ways[together][name] = ways.emplace_back(sizes)[name] = value / 2;
    }
    if (ways.back() == ways[together]) ways.pop_back();
  }
  return ways;
}

}  // namespace

Problem read_problem(const Source& source, double most_elements) {
  Problem given = source.read({});
  if (most_elements == 0) {
    tensor_sizes(given, source);
    return given;
  }
  NamedSizes sizes = given.sizes;
  Shape tensors = tensor_sizes(given, source);
  const auto shrinks = [&](const NamedSizes& halved) {
    try {
      const Shape smaller = tensor_sizes(source.read(halved), source);
      const auto excess = [&](const Shape& counts) {
        double sum = 0;
        for (const std::int64_t count : counts) sum += count > most_elements ? count : 0;
        return sum;
      };
      if (excess(smaller) >= excess(tensors)) return false;
      sizes = halved;
      tensors = smaller;
      return true;
    } catch (const UsageError&) {
      return false;
    }
  };
  while (tensors.front() > most_elements && std::ranges::any_of(halvings(sizes), shrinks)) {
  }
  Problem reduced = source.read(sizes);
  for (const auto& [name, value] : sizes) {
    if (const std::int64_t original = given.sizes.at(name); value != original) {
      reduced.notes.push_back(fmt::format("Reduced: {} from {} to {}.", name, original, value));
    }
  }
  if (tensors.front() > most_elements) {
    reduced.notes.push_back(fmt::format(
        "A tensor still has {} elements, as no size that the file names can be halved further.",
        tensors.front()));
  }
  return reduced;
}

}  // namespace poolcheck::draft
