#include "cost/integer_division.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace poolcheck::cost {
namespace {

using Place = Listing::const_iterator;

/// `UFMUL` does on a warp's uniform registers what `FMUL` does on a thread's.
bool is(const Instruction& instruction, std::string_view base) {
  const std::string_view own = instruction.base();
  return own == base || (own.starts_with('U') && own.substr(1) == base);
}

/// The nearest earlier instruction that writes this operand's register or predicate.
std::optional<Place> definition(const Listing& listing, Place at, std::string operand) {
  std::erase_if(operand, [](char mark) { return mark == '|' || mark == '!' || mark == '-'; });
  if (operand.find_first_of("RP") == std::string::npos) return std::nullopt;
  while (at != listing.begin()) {
    const auto& operands = (--at)->second.operands;
    if (!operands.empty() && operands.front() == operand) return at;
  }
  return std::nullopt;
}

/// 32 and 64 bits: the reciprocal of the divisor, which was converted rounding up.
bool starts_wide_division(const Listing& listing, Place at) {
  if (at->second.opcode != "MUFU.RCP") return false;
  const auto divisor = definition(listing, at, at->second.operands.back());
  return divisor && is((*divisor)->second, "I2F") && (*divisor)->second.has("RP");
}

/// Adds `at` and the steps that scale the divisor for it, back to the divisor's conversion.
void add_reciprocal(const Listing& listing, Place at, std::set<std::uint32_t>& steps) {
  const Instruction& step = at->second;
  const auto is_step = [&](const char* base) { return is(step, base); };
  if (std::ranges::none_of(std::array{"FMUL", "MUFU", "FSEL", "FSETP"}, is_step)) return;
  if (!steps.insert(at->first).second) return;
  for (std::size_t i = 1; i < step.operands.size(); ++i) {
    const auto source = definition(listing, at, step.operands[i]);
    if (source) add_reciprocal(listing, *source, steps);
  }
}

/// 8 and 16 bits: the dividend times a reciprocal whose bits were raised by 2, rounding to zero.
void add_narrow_division(const Listing& listing, Place at, std::set<std::uint32_t>& steps) {
  if (!is(at->second, "FMUL") || !at->second.has("RZ")) return;
  for (std::size_t i = 1; i < at->second.operands.size(); ++i) {
    const auto raised = definition(listing, at, at->second.operands[i]);
    if (!raised || (*raised)->second.base().find("IADD") == std::string_view::npos) continue;
    const auto& operands = (*raised)->second.operands;
    const auto two = std::find(operands.begin() + 1, operands.end(), "0x2");
    if (two == operands.end()) continue;
    if (const auto reciprocal = definition(listing, *raised, *(two - 1))) {
      steps.insert(at->first);
      add_reciprocal(listing, *reciprocal, steps);
    }
  }
}

}  // namespace

std::set<std::uint32_t> integer_division_steps(const Listing& listing) {
  std::set<std::uint32_t> steps;
  for (auto at = listing.begin(); at != listing.end(); ++at) {
    if (starts_wide_division(listing, at)) steps.insert(at->first);
    add_narrow_division(listing, at, steps);
  }
  return steps;
}

}  // namespace poolcheck::cost
