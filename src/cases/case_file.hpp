#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace poolcheck::cases {

/// The version of the format, which a file may state as "schema". Adding a key does not raise it.
inline constexpr int kCaseSchema = 1;

/// Reads one case or a list. Inputs, with their `values`, and params keep the file's order.
/// Throws UsageError, whose text starts `file:line:column: `.
std::vector<Case> read_case_file(const std::filesystem::path& path);
std::vector<Case> parse_case_file(std::string_view text, const std::string& file_name);

/// Reorders the inputs, and their values and fills with them, as in `bound`, the call that
/// `spec::bind` gave.
Case with_bound_call(Case item, const Call& bound);

/// Whether the case is small enough to be saved with its values.
bool fits_literal(const Case& item);

/// A case without values is written with its `fill` and `seed`.
std::string format_case(const Case& item);
void write_case_file(const std::filesystem::path& path, const Case& item);

}  // namespace poolcheck::cases
