#include "spec/codes.hpp"

#include <algorithm>
#include <array>

namespace poolcheck::spec {
namespace {

using enum Severity;

constexpr auto kCodes = std::to_array<Code>({
    // The file.
    {"yaml-syntax", error},
    {"limit-exceeded", error},
    {"unsupported-dialect", error},
    {"no-ops", error},
    {"duplicate-key", error},
    // The entry.
    {"unknown-key", error},
    {"missing-key", error},
    {"misplaced-key", error},
    {"invalid-value", error},
    {"invalid-dtype", error},
    {"invalid-type", error},
    {"ambiguous-number", warning},
    {"missing-file", warning},
    {"name-clash", error},
    {"no-output-shape", warning},
    // Expressions.
    {"expression-syntax", error},
    {"unbound-name", error},
    {"unused-definition", warning},
    {"duplicate-rule", warning},
    {"invalid-form", error},
    {"misparsed-rule", error},
    {"formula-error", error},
    {"bytes-mismatch", warning},
    // Workloads.
    {"too-few-workloads", error},
    {"duplicate-workload", warning},
    {"empty-workload", warning},
    {"unknown-workload-key", error},
    {"missing-param", error},
    {"missing-shape", warning},
    {"type-mismatch", error},
    {"dtype-mismatch", error},
    {"unlisted-dtypes", warning},
    {"shape-mismatch", error},
    {"rule-violated", error},
    {"not-checked", note},
    // Generated cases.
    {"waiver", note},
    {"no-value-domain", warning},
    // Against LibTorch.
    {"reference-disagrees", error},
    {"formula-mismatch", error},
    {"reference-failed", warning},
});

}  // namespace

std::span<const Code> all_codes() { return kCodes; }

const Code* find_code(std::string_view name) {
  const auto* found = std::ranges::find(kCodes, name, &Code::name);
  return found == kCodes.end() ? nullptr : found;
}

}  // namespace poolcheck::spec
