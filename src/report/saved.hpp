#pragma once

// Reports and evidence as files.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "report/result.hpp"

namespace poolcheck::report {

std::string render_json(const Report& report);

/// Throws UsageError, naming the file and what is wrong with it.
Report read_report(const std::filesystem::path& file);

/// Whether the text is a report that poolcheck saved, in any format and by any release. Evidence
/// is none.
bool is_saved_report(std::string_view text);

/// JSON with each case and diagnostic on one line, so that it stays small and diffs well.
std::string dump_by_lines(const Json& json);

/// Parses the file, checks its `schema` and that it has the key that marks its kind, and hands it
/// to `decode`. Any failure becomes a UsageError that names the file as `what`.
void read_saved(const std::filesystem::path& file, std::string_view what, const char* key,
                const std::function<void(const Json&)>& decode);

}  // namespace poolcheck::report
