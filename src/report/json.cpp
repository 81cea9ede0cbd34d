#include "base/json.hpp"

#include <array>

#include "cost/json.hpp"
#include "report/fields.hpp"
#include "report/result.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

constexpr std::array<std::string_view, 5> kStatuses{"pass", "fail", "error", "rejected", "skipped"};
constexpr std::array<std::string_view, 3> kSeverities{"error", "warning", "note"};

template <class Enum, std::size_t count>
Enum parse(const std::array<std::string_view, count>& names, const Json& json, const char* key) {
  const auto found = std::ranges::find(names, json.at(key).get<std::string>());
  if (found == names.end()) {
    throw std::invalid_argument(std::string("unknown ") + key + " " + dump(json.at(key)));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name(Status status) { return kStatuses.at(static_cast<std::size_t>(status)); }

std::string_view name(Severity severity) {
  return kSeverities.at(static_cast<std::size_t>(severity));
}

static void to_json(Json& json, const Provenance& loaded) {
  json = {{"files", loaded.files}, {"packages", loaded.packages}, {"flags", loaded.flags}};
  put_if_set(json, "kernel_is_reference", loaded.kernel_is_reference);
}

static void from_json(const Json& json, Provenance& loaded) {
  take(json, "files", loaded.files);
  take(json, "packages", loaded.packages);
  take(json, "flags", loaded.flags);
  take(json, "kernel_is_reference", loaded.kernel_is_reference);
}

static void to_json(Json& json, const TimeComparison& comparison) {
  json = {{"time_us", comparison.time.median_us}, {"spread_us", comparison.time.spread_us},
          {"samples", comparison.time.samples},   {"speedup", comparison.speedup},
          {"noise_us", comparison.noise_us},      {"verdict", comparison.verdict}};
}

static void from_json(const Json& json, TimeComparison& comparison) {
  json.at("time_us").get_to(comparison.time.median_us);
  json.at("spread_us").get_to(comparison.time.spread_us);
  json.at("samples").get_to(comparison.time.samples);
  json.at("speedup").get_to(comparison.speedup);
  json.at("noise_us").get_to(comparison.noise_us);
  json.at("verdict").get_to(comparison.verdict);
}

static void to_json(Json& json, const SweepPoint& point) {
  json = {{"name", point.name}, {"value", point.value}};
}

static void from_json(const Json& json, SweepPoint& point) {
  json.at("name").get_to(point.name);
  json.at("value").get_to(point.value);
}

static void read_precision(const Json& json, const char* key, std::optional<Precision>& level) {
  if (!json.value(key, Json()).is_null()) level = parse<Precision>(kPrecisionNames, json, key);
}

void to_json(Json& json, const CaseResult& result) {
  json = Json::object();
  json["op"] = result.op;
  json["id"] = result.id;
  json["position"] = result.position;
  put(json, "workload", result.workload);
  json["label"] = result.label;
  json["dtype"] = result.dtype;
  json["status"] = name(result.status);
  json["code"] = result.code;
  put(json, "reason", result.reason);
  put_if_set(json, "expected_rejection", result.expected_rejection);
  put(json, "kernel", result.kernel);
  put(json, "path", result.path);
  put(json, "call", result.call);
  json["outputs"] = result.outputs;
  if (result.precision) json["precision"] = to_string(*result.precision);
  if (result.precision_allowed) json["precision_allowed"] = to_string(*result.precision_allowed);
  if (result.error_kind != ErrorKind::none) json["error_kind"] = result.error_kind;
  put_if_set(json, "reference_on_cpu", result.reference_on_cpu);
  put(json, "predicted", result.predicted);
  put_if_set(json, "predicted_us", result.predicted_us);
  cost::write_cost(json, result.cost, result.assessment);
  put_if_set(json, "excuse", result.excuse);
  put_if_set(json, "rerun", result.rerun);
  put_if_set(json, "smallest", result.smallest);
  put_if_set(json, "replay_file", result.replay_file);
  if (!result.phase_seconds.empty()) json["phase_seconds"] = result.phase_seconds;
  if (result.loaded) json["loaded"] = *result.loaded;
  put_if_set(json, "kernel_index", result.kernel_index);
  put_if_set(json, "comparison", result.comparison);
  put_if_set(json, "sweep", result.sweep);
  put_if_set(json, "backward", result.backward);
}

void from_json(const Json& json, CaseResult& result) {
  result = {};
  json.at("op").get_to(result.op);
  take(json, "id", result.id);
  take(json, "position", result.position);
  take(json, "workload", result.workload);
  take(json, "label", result.label);
  take(json, "dtype", result.dtype);
  result.status = parse<Status>(kStatuses, json, "status");
  take(json, "code", result.code);
  take(json, "reason", result.reason);
  take(json, "expected_rejection", result.expected_rejection);
  take(json, "kernel", result.kernel);
  take(json, "path", result.path);
  take(json, "call", result.call);
  take(json, "outputs", result.outputs);
  read_precision(json, "precision", result.precision);
  read_precision(json, "precision_allowed", result.precision_allowed);
  take(json, "error_kind", result.error_kind);
  take(json, "reference_on_cpu", result.reference_on_cpu);
  take(json, "predicted", result.predicted);
  take(json, "predicted_us", result.predicted_us);
  if (json.contains("measured")) {
    result.cost = cost::read_cost(json);
    result.assessment = cost::read_assessment(json);
  }
  take(json, "excuse", result.excuse);
  take(json, "rerun", result.rerun);
  take(json, "phase_seconds", result.phase_seconds);
  take(json, "loaded", result.loaded);
  take(json, "smallest", result.smallest);
  take(json, "replay_file", result.replay_file);
  take(json, "kernel_index", result.kernel_index);
  take(json, "comparison", result.comparison);
  take(json, "sweep", result.sweep);
  take(json, "backward", result.backward);
}

void to_json(Json& json, const Device& device) {
  json = Json::object();
  json["kind"] = device.kind;
  json["name"] = device.name;
  json["versions"] = device.versions;
  put(json, "ceilings", device.ceilings);
}

void from_json(const Json& json, Device& device) {
  device = {};
  json.at("kind").get_to(device.kind);
  json.at("name").get_to(device.name);
  take(json, "versions", device.versions);
  take(json, "ceilings", device.ceilings);
}

static void to_json(Json& json, const Shard& shard) {
  json["index"] = shard.index;
  json["count"] = shard.count;
  json["plan"] = shard.plan;
  put_if_set(json, "loaded", shard.loaded);
}

static void from_json(const Json& json, Shard& shard) {
  json.at("index").get_to(shard.index);
  json.at("count").get_to(shard.count);
  json.at("plan").get_to(shard.plan);
  take(json, "loaded", shard.loaded);
  if (shard.index < 1 || shard.index > shard.count) {
    throw std::invalid_argument("there is no shard " + dump(json));
  }
}

static void to_json(Json& json, const OpVerdict& verdict) {
  json["op"] = verdict.op;
  json["status"] = verdict.status;
  json["verdict"] = verdict.verdict;
  json["cases"] = verdict.cases;
  put(json, "device", verdict.device);
}

static void from_json(const Json& json, OpVerdict& verdict) {
  json.at("op").get_to(verdict.op);
  json.at("status").get_to(verdict.status);
  json.at("verdict").get_to(verdict.verdict);
  json.at("cases").get_to(verdict.cases);
  take(json, "device", verdict.device);
}

static void to_json(Json& json, const TimeChange& change) {
  json["op"] = change.op;
  json["label"] = change.label;
  json["dtype"] = change.dtype;
  json["old_us"] = change.old_us;
  json["new_us"] = change.new_us;
  json["noise_us"] = change.noise_us;
  json["verdict"] = change.verdict;
}

static void from_json(const Json& json, TimeChange& change) {
  json.at("op").get_to(change.op);
  json.at("label").get_to(change.label);
  json.at("dtype").get_to(change.dtype);
  json.at("old_us").get_to(change.old_us);
  json.at("new_us").get_to(change.new_us);
  json.at("noise_us").get_to(change.noise_us);
  json.at("verdict").get_to(change.verdict);
}

void to_json(Json& json, const Report& report) {
  json = Json::object();
  json["schema"] = kSchema;
  json["command"] = report.command;
  json["passed"] = exit_status(report) == ExitStatus::passed;
  put(json, "device", report.device);
  put_if_set(json, "shard", report.shard);
  put_if_set(json, "interrupted", report.interrupted);
  put_if_set(json, "cases_not_reached", report.cases_not_reached);
  put_if_set(json, "strict", report.strict);
  put_if_set(json, "ops_checked", report.ops_checked);
  put_if_set(json, "cases_compared", report.cases_compared);
  json["diagnostics"] = report.diagnostics;
  json["cases"] = report.cases;
  put_if_set(json, "ops", report.ops);
  put_if_set(json, "changes", report.changes);
}

void from_json(const Json& json, Report& report) {
  report = {};
  report.command = json.value("command", "run");
  take(json, "device", report.device);
  take(json, "shard", report.shard);
  take(json, "interrupted", report.interrupted);
  take(json, "cases_not_reached", report.cases_not_reached);
  take(json, "strict", report.strict);
  take(json, "ops_checked", report.ops_checked);
  take(json, "cases_compared", report.cases_compared);
  take(json, "diagnostics", report.diagnostics);
  json.at("cases").get_to(report.cases);
  take(json, "ops", report.ops);
  take(json, "changes", report.changes);
}

}  // namespace poolcheck::report

namespace poolcheck {

void to_json(Json& json, const Diagnostic& diagnostic) {
  const Location& at = diagnostic.location;
  json = Json::object();
  json["severity"] = report::name(diagnostic.severity);
  json["code"] = diagnostic.code;
  report::put(json, "file", at.file);
  json["line"] = at.line > 0 ? Json(at.line) : Json();
  json["column"] = at.column > 0 ? Json(at.column) : Json();
  json["length"] = at.length;
  report::put(json, "op", diagnostic.op);
  json["message"] = diagnostic.message;
  report::put(json, "fix", diagnostic.fix);
  report::put(json, "source_line", diagnostic.source_line);
}

void from_json(const Json& json, Diagnostic& diagnostic) {
  diagnostic = {};
  diagnostic.severity = report::parse<Severity>(report::kSeverities, json, "severity");
  json.at("code").get_to(diagnostic.code);
  report::take(json, "file", diagnostic.location.file);
  report::take(json, "line", diagnostic.location.line);
  report::take(json, "column", diagnostic.location.column);
  report::take(json, "length", diagnostic.location.length);
  report::take(json, "op", diagnostic.op);
  json.at("message").get_to(diagnostic.message);
  report::take(json, "fix", diagnostic.fix);
  report::take(json, "source_line", diagnostic.source_line);
}

}  // namespace poolcheck
