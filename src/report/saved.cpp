#include "report/saved.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "report/format.hpp"

namespace poolcheck::report {
namespace {

void append_by_lines(const Json& json, const std::string& indent, std::string& out) {
  const bool holds_cases =
      indent.empty() || (json.contains("cases") && json.at("cases").is_array());
  const bool lists_objects = json.is_array() && !json.empty() && json.front().is_object();
  if (!holds_cases && !lists_objects) {
    out += dump(json);
    return;
  }
  const std::string inner = indent + ' ';
  const char* separator = holds_cases ? "{\n" : "[\n";
  for (const auto& [key, value] : json.items()) {
    out += std::exchange(separator, ",\n") + inner;
    if (holds_cases) out += dump(key) + ": ";
    append_by_lines(value, inner, out);
  }
  out += '\n' + indent + (holds_cases ? '}' : ']');
}

/// Without the library's "[json.exception.parse_error.101] ".
std::string cause_of(const std::exception& error) {
  std::string_view text = error.what();
  if (text.starts_with("[json.")) text.remove_prefix(text.find(' ') + 1);
  return printable(text.substr(0, text.find("; last read")));
}

bool is_json_report(std::string_view text) {
  const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return json.is_object() && json.contains("schema") && json.contains("command") &&
         json.contains("cases");
}

bool is_page(std::string_view text) {
  constexpr std::size_t kHead = 1000;
  return text.starts_with("<!doctype html>") &&
         text.substr(0, kHead).find("<title>poolcheck ") != std::string_view::npos;
}

/// The last paragraph is a summary, such as "passed: 3 ops checked".
bool is_text_report(std::string_view text) {
  constexpr std::array<std::string_view, 3> kVerdicts{"passed: ", "FAILED: ", "INTERRUPTED: "};
  constexpr std::array<std::string_view, 2> kCounted{" op", " case"};
  const std::size_t gap = text.rfind("\n\n");
  const std::string_view last = gap == std::string_view::npos ? text : text.substr(gap + 2);
  return std::ranges::any_of(kVerdicts, [&](std::string_view verdict) {
    if (!last.starts_with(verdict)) return false;
    const std::size_t end = last.find_first_not_of("0123456789", verdict.size());
    return end != verdict.size() && end != std::string_view::npos &&
           std::ranges::any_of(kCounted,
                               [&](auto noun) { return last.substr(end).starts_with(noun); });
  });
}

/// "## poolcheck run passed: ...", and not a page that someone wrote about poolcheck.
bool is_markdown_report(std::string_view text) {
  constexpr std::string_view kStart = "## poolcheck ";
  if (!text.starts_with(kStart)) return false;
  const std::string_view title = text.substr(0, text.find('\n')).substr(kStart.size());
  return is_text_report(title.substr(title.find(' ') + 1));
}

}  // namespace

std::string dump_by_lines(const Json& json) {
  std::string out;
  append_by_lines(json, "", out);
  return out + '\n';
}

void read_saved(const std::filesystem::path& file, std::string_view what, const char* key,
                const std::function<void(const Json&)>& decode) {
  const std::string text = read_file(file);
  const auto refuse = [&](const std::string& cause) {
    return UsageError(fmt::format("cannot read {} as {}: {}", file.string(), what, cause));
  };
  if (text.empty()) throw refuse("the file is empty");
  try {
    const Json json = Json::parse(text);
    if (!json.contains("schema")) throw std::invalid_argument("it has no `schema` key");
    if (json.at("schema") != kSchema) {
      throw std::invalid_argument(fmt::format(
          "it has schema {}, and this poolcheck reads schema {}; use the version that wrote it",
          dump(json.at("schema")), kSchema));
    }
    if (!json.contains(key)) throw std::invalid_argument(fmt::format("it has no `{}` key", key));
    decode(json);
  } catch (const Json::parse_error& error) {
    throw refuse(error.byte > text.size() ? "it is cut short"
                                          : "it is not JSON: " + cause_of(error));
  } catch (const std::exception& error) {
    throw refuse(cause_of(error));
  }
}

std::string render_json(const Report& report) { return dump_by_lines(report); }

Report read_report(const std::filesystem::path& file) {
  Report report;
  read_saved(file, "a report saved with --format json", "cases",
             [&](const Json& json) { json.get_to(report); });
  return report;
}

bool is_saved_report(std::string_view text) {
  constexpr std::array<std::string_view, 4> kStarts{
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"poolcheck ",
      R"(<svg xmlns="http://www.w3.org/2000/svg" class="plot")",
      "op,id,workload,label,dtype,status,", "severity,code,file,line,column,op,"};
  return std::ranges::any_of(kStarts, [&](auto start) { return text.starts_with(start); }) ||
         is_page(text) || is_markdown_report(text) || is_text_report(text) || is_json_report(text);
}

}  // namespace poolcheck::report
