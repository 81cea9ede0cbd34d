#include "spec/domains.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace poolcheck::spec {
namespace {

/// Why no values of the input lie in the domain, or "".
std::string why_empty(const ValueDomain& domain, const TensorDesc& input) {
  if (std::ranges::count(input.shape, 0) > 0) return "";
  const std::int64_t length = input.shape.empty() ? 1 : input.shape.back();
  if (domain.kind == ValueKind::range && !(domain.low <= domain.high))
    return fmt::format("values from {} to {}", domain.low, domain.high);
  if (domain.kind == ValueKind::index && !domain.sentinel &&
      domain.size < (domain.distinct ? length : 1)) {
    return fmt::format("{} {}indices below {}", length, domain.distinct ? "distinct " : "",
                       domain.size);
  }
  const std::int64_t segments = length - 1;
  if (domain.kind == ValueKind::offsets &&
      (domain.size < (domain.allow_empty ? 0 : segments) || (segments == 0 && domain.size > 0))) {
    return fmt::format("the offsets of {} segments from 0 to {}", segments, domain.size);
  }
  return "";
}

}  // namespace

std::optional<Objection> evaluate_domain(const ValueForm& form, const TensorDesc& input,
                                         const expr::Slots& slots, expr::Budget& budget,
                                         ValueDomain& domain) {
  const auto value = [&](const Expression& bound) {
    return expr::evaluate(bound.root, slots, budget);
  };
  const auto unreadable = [&](const char* cause) {
    return Objection{
        "formula-error", form.location,
        fmt::format("the bounds on the values of '{}' cannot be evaluated: {}", input.name, cause)};
  };
  domain = form.domain;
  try {
    if (form.low) domain.low = value(*form.low).as_real();
    if (form.high) domain.high = value(*form.high).as_real();
    if (form.size) domain.size = value(*form.size).as_int();
    const expr::Value sentinel = form.sentinel ? value(*form.sentinel) : expr::Value();
    if (sentinel.type() != expr::Type::none) domain.sentinel = sentinel.as_int();
  } catch (const expr::Unknown&) {
    return unreadable("one of their names has no value");
  } catch (const std::runtime_error& error) {
    return unreadable(error.what());
  }
  const std::string why = why_empty(domain, input);
  if (why.empty()) return std::nullopt;
  return Objection{"rule-violated",
                   form.location,
                   fmt::format("'{}' cannot hold {}", input.name, why),
                   {input.name}};
}

}  // namespace poolcheck::spec
