#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "spec/files.hpp"
#include "spec/read/reader.hpp"

namespace poolcheck::spec {
namespace {

namespace fs = std::filesystem;

/// The folder of the file that holds the text.
fs::path folder_of(const Reader& reader, const Text& text) {
  return normalized((text.file ? *text.file : reader.source).path()).parent_path();
}

fs::path beside_spec(Reader& reader, const Text& path) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  if (path.value.find('\\') != std::string::npos || std::ranges::any_of(path.value, is_control)) {
    reader.report("invalid-value", reader.at(path), "a backslash does not separate folders here",
                  "write the path with '/', relative to this file");
  }
  return normalized(folder_of(reader, path) / path.value);
}

/// FILE or FILE:symbol. A symbol has no slash, so it comes through as part of the file's name.
std::string read_file_and_symbol(Reader& reader, const yaml::Node* node, std::string_view what) {
  std::string text = reader.string(node, what);
  if (text.empty() || text == "builtin" || text == "torch" || text == "torch.compile") return text;
  return beside_spec(reader, node->text).string();
}

void read_tolerance(Reader& reader, const yaml::Node& node) {
  const Fields fields = reader.fields(&node, keys::kTolerance, reader.at(node), "'tolerance'");
  reader.op.check.tolerance = {.relative = reader.amount(fields["rtol"], "'rtol'").value_or(0),
                               .absolute = reader.amount(fields["atol"], "'atol'").value_or(0)};
}

void read_flop_band(Reader& reader, const yaml::Node& node) {
  if (node.items.size() == 2) {
    const std::optional<double> low = reader.amount(node.items[0].get(), "a bound of 'flop_band'");
    const std::optional<double> high = reader.amount(node.items[1].get(), "a bound of 'flop_band'");
    if (!low || !high) return;
    if (*low <= *high) {
      reader.op.check.flop_band = {*low, *high};
      return;
    }
  }
  reader.report("invalid-value", reader.at(node),
                "'flop_band' must be two numbers, the lower first",
                "write the range of measured over predicted FLOPs, such as [0.9, 1.5]");
}

void read_deliberate(Reader& reader, const yaml::Node& node) {
  const Fields fields =
      reader.fields(&node, keys::kDeliberate, reader.at(node), "an item of 'deliberate'");
  std::optional<Expression> when = reader.expression(fields["when"], "'when'");
  std::string reason = reader.string(fields["reason"], "'reason'");
  if (!when || !resolve_condition(reader, *when)) return;
  reader.op.check.deliberate.push_back({when->text.value, std::move(reason)});
  reader.program.deliberate.push_back(std::move(*when));
}

std::vector<std::string> read_strings(Reader& reader, const yaml::Node* node,
                                      std::string_view what) {
  std::vector<std::string> strings;
  for (const Text& text : reader.texts(node, what)) strings.push_back(text.value);
  return strings;
}

std::vector<std::string> read_fills(Reader& reader, const yaml::Node* node) {
  std::vector<std::string> fills;
  for (const Text& text : reader.texts(node, "'fills'")) {
    const yaml::Node word{.kind = yaml::Node::Kind::scalar, .text = text};
    fills.push_back(reader.word(&word, "a fill", {keys::kFills.begin(), keys::kFills.end()}));
  }
  return fills;
}

void read_waiver(Reader& reader, const yaml::Node& node) {
  const int errors = reader.errors();
  const Fields fields = reader.fields(&node, keys::kWaiver, reader.at(node), "an item of 'waive'");
  std::optional<Expression> when = reader.expression(fields["when"], "'when'");
  Waiver waiver{.cases = read_strings(reader, fields["cases"], "'cases'"),
                .fills = read_fills(reader, fields["fills"]),
                .when = when ? when->text.value : "",
                .reason = reader.string(fields["reason"], "'reason'"),
                .location = reader.at(node)};
  // Read as absent, an empty condition would waive more than was meant.
  for (const std::string_view key : {"cases", "fills", "when"}) {
    const yaml::Entry* given = fields.entry(key);
    if (!given || !given->value->text.value.empty() || !given->value->items.empty() ||
        reader.errors() > errors)
      continue;
    reader.report("invalid-value", reader.at(given->key), fmt::format("'{}' is empty", key),
                  "say what it waives, or remove the key");
  }
  if ((when && !resolve_condition(reader, *when)) || reader.errors() > errors) return;
  if (waiver.cases.empty() && waiver.fills.empty() && !when) {
    return reader.report("missing-key", waiver.location, "the waiver does not say what it waives",
                         "add 'cases', 'fills' or 'when'");
  }
  if (waiver.reason.find_first_not_of(" \t\n") == std::string::npos) {
    return reader.report("invalid-value", reader.at(*fields["reason"]),
                         "the waiver's 'reason' is empty", "say why the kernel cannot do this");
  }
  reader.op.check.waive.push_back(std::move(waiver));
  reader.program.waivers.push_back(std::move(when));
}

/// The outputs and the written inputs.
std::vector<std::string> result_names(const OpSpec& op) {
  std::vector<std::string> names = declared_names(op.outputs);
  for (const TensorSpec& input : op.inputs) {
    if (input.mutated && std::ranges::count(names, input.name) == 0) names.push_back(input.name);
  }
  return names;
}

void read_random(Reader& reader, const yaml::Node& node) {
  const int errors = reader.errors();
  const Fields fields = reader.fields(&node, keys::kRandom, reader.at(node), "'random'");
  const auto name = [&](const char* key, const std::vector<std::string>& names, const char* what) {
    const Text* text = reader.text(fields[key], fmt::format("'{}'", key));
    return text && reader.is_among(*text, names, what) ? text->value : "";
  };
  const OpSpec& op = reader.op;
  std::vector<std::string> arguments = declared_names(op.params);
  for (const TensorSpec& input : op.inputs) arguments.push_back(input.name);
  RandomSpec random{.kind = reader.word(fields["kind"], "'kind'", {"dropout"}),
                    .input = name("input", declared_names(op.inputs), "an input"),
                    .output = name("output", result_names(op), "an output or a written input"),
                    .p = name("p", declared_names(op.params), "a param"),
                    .seed = name("seed", arguments, "a param or an input"),
                    .mask = name("mask", declared_names(op.outputs), "an output")};
  if (reader.errors() == errors) reader.op.check.random = std::move(random);
}

void read_build(Reader& reader, const yaml::Node* node) {
  const Fields fields = reader.fields(node, keys::kBuild, reader.op.location, "'build'");
  BuildSettings& build = reader.op.check.build;
  for (const Text& folder : reader.texts(fields["include"], "'include'"))
    build.include.push_back(beside_spec(reader, folder));
  build.flags = read_strings(reader, fields["flags"], "'flags'");
  build.libraries = read_strings(reader, fields["libraries"], "'libraries'");
}

void read_independent(Reader& reader, const yaml::Node* node) {
  std::vector<std::string> symbols;
  for (const TensorSpec& input : reader.op.inputs) {
    for (const std::string& axis : input.axes) {
      if (!axis.empty() && axis != "..." && std::ranges::count(symbols, axis) == 0)
        symbols.push_back(axis);
    }
  }
  for (const Text& symbol : reader.texts(node, "'independent'")) {
    if (reader.is_among(symbol, symbols, "an axis in an input's shape"))
      reader.op.check.independent.push_back(symbol.value);
  }
}

/// The keys that say how results are judged.
void read_judging(Reader& reader, const Fields& fields) {
  CheckSettings& settings = reader.op.check;
  settings.precision = parse_precision(reader.word(
      fields["precision"], "'precision'", {kPrecisionNames.begin(), kPrecisionNames.end()}));
  settings.family =
      reader.word(fields["family"], "'family'",
                  {"matmul", "convolution", "attention", "norm", "softmax", "loss", "reduction",
                   "scan", "indexing", "elementwise", "pooling", "resize", "selection"});
  std::vector<std::string> results = result_names(reader.op);
  for (const TensorSpec& input : reader.op.inputs) results.push_back("grad_" + input.name);
  for (const yaml::Entry& entry : reader.entries(fields["rules"], "'rules'")) {
    const std::string rule =
        reader.word(entry.value.get(), "a rule", {"exact", "measured", "ignore"});
    if (reader.is_among(entry.key, results, "an output, a written input or a gradient") &&
        !rule.empty()) {
      settings.rules[entry.key.value] = rule;
    }
  }
  read_independent(reader, fields["independent"]);
  if (fields["deterministic"])
    settings.deterministic = reader.flag(fields["deterministic"], "'deterministic'");
  settings.gradient_of = reader.string(fields["gradient_of"], "'gradient_of'");
  if (const yaml::Node* random = fields["random"]) read_random(reader, *random);
  for (const yaml::NodePtr& item : reader.items(fields["waive"], "'waive'"))
    read_waiver(reader, *item);
}

}  // namespace

void read_check(Reader& reader, const yaml::Node* check) {
  const Fields fields = reader.fields(check, keys::kCheck, reader.op.location, "'check'");
  CheckSettings& settings = reader.op.check;
  settings.folder =
      folder_of(reader, check && !check->entries.empty() ? check->entries.back().key : Text{});
  settings.kernel = read_file_and_symbol(reader, fields["kernel"], "'kernel'");
  settings.reference = read_file_and_symbol(reader, fields["reference"], "'reference'");
  for (const yaml::NodePtr& item : reader.items(fields["sources"], "'sources'")) {
    if (const Text* path = reader.text(item.get(), "a source"))
      settings.sources.push_back(beside_spec(reader, *path));
  }
  if (const yaml::Node* tolerance = fields["tolerance"]) read_tolerance(reader, *tolerance);
  if (const yaml::Node* band = fields["flop_band"]) read_flop_band(reader, *band);
  settings.bytes_reason = reader.string(fields["bytes_reason"], "'bytes_reason'");
  settings.flops_reason = reader.string(fields["flops_reason"], "'flops_reason'");
  for (const yaml::NodePtr& item : reader.items(fields["layouts"], "'layouts'")) {
    const std::string layout =
        reader.word(item.get(), "a layout", {"contiguous", "channels_last", "strided"});
    settings.any_strides |= layout == "strided";
    settings.channels_last |= layout == "strided" || layout == "channels_last";
  }
  settings.any_offset =
      reader.word(fields["alignment"], "'alignment'", {"element", "vector"}) == "element";
  for (const yaml::NodePtr& item : reader.items(fields["deliberate"], "'deliberate'"))
    read_deliberate(reader, *item);
  read_judging(reader, fields);
  settings.inputs = read_file_and_symbol(reader, fields["inputs"], "'inputs'");
  read_values(reader, fields["values"]);
  read_build(reader, fields["build"]);
  if (const yaml::Node* autotune = fields["autotune"])
    settings.autotune = reader.word(autotune, "'autotune'", {"always", "declared", "each"});
  settings.arithmetic =
      reader.word(fields["arithmetic"], "'arithmetic'",
                  {"float64", "float32", "half", "tf32", "tensor16", "fp8", "int8"});
  for (const keys::Key& key : keys::kCheck) {
    if (const yaml::Node* value = fields[key.name])
      settings.locations.emplace(key.name, reader.at(*value));
  }
}

}  // namespace poolcheck::spec
