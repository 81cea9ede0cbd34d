#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "cases/case_file.hpp"

namespace poolcheck::cases {
namespace {

/// Keeps a saved case small enough to read, and to attach to a bug report.
constexpr std::int64_t kMaxLiteralElements = 16384;

std::string format_inputs(const Case& item) {
  std::vector<std::string> lines;
  for (std::size_t index = 0; index < item.call.inputs.size(); ++index) {
    const TensorDesc& input = item.call.inputs[index];
    if (!input.present) continue;
    Json json = input;
    json.erase("name");
    if (item.is_literal(index)) {
      json["values"] = item.values.at(index);
    } else if (item.fill_of(index) != item.fill) {
      json["fill"] = to_string(item.fill_of(index));
    }
    lines.push_back(fmt::format("\n    {}: {}", dump(input.name), dump(json)));
  }
  return fmt::format("{{{}\n  }}", fmt::join(lines, ","));
}

}  // namespace

bool fits_literal(const Case& item) {
  std::int64_t elements = 0;
  for (const TensorDesc& input : item.call.inputs) {
    if (input.present) elements += element_count(input.shape);
  }
  return !item.huge && elements <= kMaxLiteralElements;
}

std::string format_case(const Case& item) {
  const Json json = item;
  std::vector<std::string> lines;
  const auto add = [&](std::string_view key, const std::string& value) {
    lines.push_back(fmt::format("  \"{}\": {}", key, value));
  };
  add("schema", dump(kCaseSchema));
  add("id", dump(item.id));
  add("op", dump(item.call.op));
  add("inputs", format_inputs(item));
  add("params", dump(json.at("call").at("params")));
  if (!item.call.symbols.empty()) add("symbols", dump(json.at("call").at("symbols")));
  if (!item.is_all_literal()) {
    add("fill", dump(json.at("fill")));
    add("seed", dump(item.seed));
  }
  if (item.expect) add("expect", dump(json.at("expect")));
  return fmt::format("{{\n{}\n}}\n", fmt::join(lines, ",\n"));
}

void write_case_file(const std::filesystem::path& path, const Case& item) {
  write_file_atomically(path, format_case(item));
}

}  // namespace poolcheck::cases
