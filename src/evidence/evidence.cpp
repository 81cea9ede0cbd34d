#include "evidence/evidence.hpp"

#include <fmt/format.h>

#include <set>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "report/fields.hpp"
#include "report/saved.hpp"
#include "report/verdict.hpp"

namespace poolcheck::evidence {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".evidence.json";

/// Digits past these are noise, and a derived figure has seventeen.
void shorten_numbers(Json& json) {
  if (json.is_number_float()) json = std::stod(fmt::format("{:.6g}", json.get<double>()));
  if (!json.is_structured()) return;
  for (Json& part : json) shorten_numbers(part);
}

/// Evidence is committed, so a case keeps only what the gate, `report` and `compare` use.
Json entry_json(const Entry& entry) {
  static const std::set<std::string> always{"id",     "dtype",     "status",           "code",
                                            "reason", "precision", "precision_allowed"};
  static const std::set<std::string> never{"op",          "position", "kernel",       "rerun",
                                           "replay_file", "loaded",   "phase_seconds"};
  static const std::set<std::string> figures{"measured", "analysis", "baseline_us", "floor_us"};
  const bool brief = !entry.result.workload && !report::failed(entry.result);
  const Json whole = entry.result;
  Json json = Json::object();
  for (const auto& [key, value] : whole.items()) {
    if (value.is_null() || (brief ? !always.contains(key) : never.contains(key))) continue;
    json[key] = value;
    if (figures.contains(key)) shorten_numbers(json[key]);
  }
  if (!brief) {
    for (const char* lengthy : {"opcodes", "kernels", "launches"}) json["measured"].erase(lengthy);
  }
  report::put_if_set(json, "seed", entry.seed);
  report::put_if_set(json, "passed_later", entry.passed_later);
  return json;
}

/// Of all but the device, which carries the digest on its own line and so stays with it in a merge.
/// The keys are sorted, so that a formatter may reorder them.
std::string digest_of(const Json& record) {
  nlohmann::json sorted = nlohmann::json::parse(dump(record));
  sorted.erase("device");
  return fingerprint(sorted.dump());
}

Json sources_json(const Record& record) {
  Json json = Json::array();
  for (const auto& [file, content] : record.stamp.sources) {
    json.push_back({{"file", file}, {"fingerprint", content}});
  }
  for (const auto& [name, file] : record.loaded.files) {
    Json item = {{"file", name}, {"fingerprint", file.fingerprint}, {"loaded", true}};
    report::put_if_set(item, "untracked", file.untracked);
    report::put_if_set(item, "outside", file.outside);
    json.push_back(std::move(item));
  }
  return json;
}

void read_sources(const Json& json, Record& record) {
  for (const Json& source : json) {
    const auto name = source.at("file").get<std::string>();
    const auto content = source.at("fingerprint").get<std::string>();
    if (source.value("loaded", false)) {
      record.loaded.files[name] = {content, source.value("untracked", false),
                                   source.value("outside", "")};
    } else {
      record.stamp.sources[name] = content;
    }
  }
}

Json record_json(const Record& record) {
  const Stamp& stamp = record.stamp;
  const Loaded& loaded = record.loaded;
  Json json;
  json["kernel"] = stamp.subject.kernel;
  report::put(json, "reference", stamp.subject.reference);
  if (stamp.subject.precision) json["looser_precision"] = to_string(*stamp.subject.precision);
  report::put_if_set(json, "of_spec", record.of_spec);
  report::put_if_set(json, "kernel_is_reference", loaded.kernel_is_reference);
  json["fingerprints"] = {{"spec", stamp.spec}, {"suite", stamp.suite}};
  report::put_if_set(json["fingerprints"], "options", stamp.options);
  json["sources"] = sources_json(record);
  report::put_if_set(json, "namesakes", loaded.namesakes);
  report::put_if_set(json, "libraries", loaded.libraries);
  report::put_if_set(json, "packages", loaded.packages);
  report::put_if_set(json, "flags", loaded.flags);
  json["rules"] = stamp.rules;
  json["device"] = record.device;
  json["complete"] = record.complete;
  json["cases"] = Json::array();
  for (const Entry& entry : record.entries) json["cases"].push_back(entry_json(entry));
  if (record.digest != Digest::absent) {
    const std::string digest = record.digest == Digest::matches ? digest_of(json) : "";
    json["device"]["record_digest"] = digest;
  }
  return json;
}

Digest check_digest(const Json& record) {
  const Json& device = record.at("device");
  if (!device.contains("record_digest")) return Digest::absent;
  return device.at("record_digest") == digest_of(record) ? Digest::matches : Digest::differs;
}

Record read_record(const Json& json, const std::string& op) {
  Record record{.digest = check_digest(json)};
  Stamp& stamp = record.stamp;
  Loaded& loaded = record.loaded;
  json.at("kernel").get_to(stamp.subject.kernel);
  report::take(json, "reference", stamp.subject.reference);
  stamp.subject.precision = parse_precision(json.value("looser_precision", ""));
  report::take(json, "of_spec", record.of_spec);
  report::take(json, "kernel_is_reference", loaded.kernel_is_reference);
  json.at("fingerprints").at("spec").get_to(stamp.spec);
  json.at("fingerprints").at("suite").get_to(stamp.suite);
  report::take(json.at("fingerprints"), "options", stamp.options);
  read_sources(json.at("sources"), record);
  report::take(json, "namesakes", loaded.namesakes);
  report::take(json, "libraries", loaded.libraries);
  report::take(json, "packages", loaded.packages);
  report::take(json, "flags", loaded.flags);
  json.at("rules").get_to(stamp.rules);
  json.at("device").get_to(record.device);
  json.at("complete").get_to(record.complete);
  for (Json item : json.at("cases")) {
    item["op"] = op;
    item["kernel"] = stamp.subject.kernel;
    Entry& entry = record.entries.emplace_back(Entry{item.get<report::CaseResult>()});
    report::take(item, "seed", entry.seed);
    report::take(item, "passed_later", entry.passed_later);
    if (!item.contains("measured"))
      entry.result.cost = cost::not_measured("it is a generated case");
  }
  return record;
}

}  // namespace

fs::path evidence_file(const fs::path& folder, const std::string& op) {
  std::string name;
  for (const unsigned char byte : op) {
    const bool plain = std::isalnum(byte) != 0 || byte == '_' || byte == '-';
    name += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return folder / name.append(kSuffix);
}

bool is_evidence_file(const fs::path& file) { return file.string().ends_with(kSuffix); }

Evidence read_evidence(const fs::path& file) {
  Evidence evidence;
  report::read_saved(file, "evidence", "records", [&](const Json& json) {
    json.at("op").get_to(evidence.op);
    for (const Json& record : json.at("records")) {
      evidence.records.push_back(read_record(record, evidence.op));
    }
  });
  return evidence;
}

Evidence read_evidence(const fs::path& folder, const std::string& op) {
  const fs::path file = evidence_file(folder, op);
  std::error_code error;
  if (fs::status(file, error).type() == fs::file_type::not_found) return {op};
  Evidence evidence = read_evidence(file);
  if (evidence.op != op) {
    throw UsageError(fmt::format("{} holds the evidence of {}", file.string(), evidence.op));
  }
  return evidence;
}

void write_evidence(const fs::path& folder, const Evidence& evidence) {
  Json json;
  json["schema"] = report::kSchema;
  json["op"] = evidence.op;
  json["records"] = Json::array();
  for (const Record& record : evidence.records) json["records"].push_back(record_json(record));
  write_file_atomically(evidence_file(folder, evidence.op), report::dump_by_lines(json));
}

bool is_unsupported(const report::CaseResult& result) { return result.code == Code::unsupported; }

bool is_failure(const report::CaseResult& result) {
  if (result.code == Code::flops_out_of_band || result.code == Code::bytes_mismatch) return false;
  return report::failed(result) || is_unsupported(result) || result.code == Code::reference_error;
}

bool is_untried(const report::CaseResult& result) {
  return result.status == Status::skipped && !is_failure(result);
}

bool is_excused(const report::CaseResult& result) {
  return is_untried(result) && !result.workload &&
         (result.code == Code::reference_disagrees || result.code == Code::waived ||
          result.code == Code::vacuous);
}

std::vector<std::string> missing_cases(const Record& record,
                                       const std::vector<cases::Case>& required) {
  std::set<std::string_view> present;
  for (const Entry& entry : record.entries) {
    if (!is_untried(entry.result) || is_excused(entry.result)) present.insert(entry.result.id);
  }
  std::vector<std::string> missing;
  for (const cases::Case& item : required) {
    if (!present.contains(item.id)) missing.push_back(item.id);
  }
  return missing;
}

report::CaseResult rejudged(report::CaseResult result, const spec::CheckSettings& check,
                            bool strict) {
  if (result.code == Code::flops_out_of_band || result.code == Code::bytes_mismatch) {
    result.status = Status::pass;
    result.code = Code::none;
    result.reason.clear();
  }
  report::hold_to_spec(result, check, strict);
  return result;
}

}  // namespace poolcheck::evidence
