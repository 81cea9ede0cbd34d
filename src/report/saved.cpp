#include "report/saved.hpp"

#include <fmt/format.h>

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

}  // namespace poolcheck::report
