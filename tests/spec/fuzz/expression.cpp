// Any text is either refused with a place inside it, or evaluates within the limits.

#include <cstdint>
#include <cstdlib>

#include "spec/expr/evaluate.hpp"

namespace expr = poolcheck::spec::expr;

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using expr::Value;
  // For the names that start with a, b, c and so on.
  static const expr::Slots slots{Value(std::int64_t{-7}),
                                 Value(INT64_MAX),
                                 Value(0.5),
                                 Value(),
                                 Value::tuple_of({2, 0, 3}),
                                 Value::tensor({2, 3, 4}, poolcheck::Dtype::float16)};
  const auto lookup = [](const expr::Node& name, bool) -> std::optional<int> {
    const auto slot = static_cast<std::size_t>(name.text[0] - 'a');
    return slot < slots.size() ? std::optional<int>(slot) : std::nullopt;
  };
  const auto syntax = size % 2 == 0 ? expr::Syntax::classic : expr::Syntax::parametric;
  try {
    expr::Node root = expr::parse({reinterpret_cast<const char*>(data), size}, syntax);
    const expr::Unresolved unresolved = expr::resolve(root, lookup, syntax);
    expr::Budget budget;
    if (unresolved.names.empty() && unresolved.misuses.empty()) {
      repr(expr::evaluate(root, slots, budget));
    }
  } catch (const expr::Error& error) {
    if (error.span.begin > error.span.end || error.span.end > size) std::abort();
  }
  return 0;
}
