#include "evidence/history.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "cases/generate.hpp"
#include "evidence/namesakes.hpp"
#include "evidence/staleness.hpp"
#include "report/verdict.hpp"

namespace poolcheck::evidence {
namespace {

/// A run that measured less has not redone the rest. Else `--measure none` would clear a finding.
void keep_readings(report::CaseResult& newer, const report::CaseResult& older) {
  cost::Counters& counters = newer.cost.counters;
  cost::Assessment& assessment = newer.assessment;
  if (!newer.cost.time && older.cost.time) {
    const cost::Counters own = counters;
    newer.cost = older.cost;
    counters = own;
    assessment.roofline_efficiency = older.assessment.roofline_efficiency;
    assessment.floor_efficiency = older.assessment.floor_efficiency;
    assessment.bound = older.assessment.bound;
    assessment.arithmetic = older.assessment.arithmetic;
    assessment.l2_share = older.assessment.l2_share;
  }
  if (!counters.traffic && older.cost.counters.traffic) {
    counters.traffic = older.cost.counters.traffic;
    counters.why_no_traffic.clear();
    assessment.bytes = older.assessment.bytes;
    assessment.reads = older.assessment.reads;
    assessment.writes = older.assessment.writes;
    assessment.rereads = older.assessment.rereads;
    assessment.why = older.assessment.why;
  }
  if (!counters.arithmetic && older.cost.counters.arithmetic) {
    counters.arithmetic = older.cost.counters.arithmetic;
    counters.why_no_arithmetic.clear();
    assessment.flop_ratio = older.assessment.flop_ratio;
    assessment.flops_in_band = older.assessment.flops_in_band;
  }
}

/// Whether the newer result takes the older's place. A failure gives way only to a run that could
/// have shown it again: one with the same values and, if it took the timed calls, with those.
bool redoes(const Entry& newer, const Entry& older) {
  if (newer.result.id != older.result.id) return false;
  if (is_untried(newer.result)) return is_untried(older.result);
  if (!is_failure(older.result)) return true;
  if (older.result.code == Code::wrong_when_timed && report::passed(newer.result) &&
      !newer.result.cost.time) {
    return false;
  }
  return newer.seed == older.seed;
}

void merge_entry(std::vector<Entry>& entries, Entry entry, const spec::CheckSettings& check) {
  const auto same_case = [&](const Entry& older) { return older.result.id == entry.result.id; };
  const auto says_more = [&](const Entry& older) {
    return same_case(older) && (!is_untried(older.result) || is_excused(older.result));
  };
  if (is_untried(entry.result) && std::ranges::any_of(entries, says_more)) return;
  Entry merged = entry;
  for (const Entry& older : entries) {
    if (same_case(older)) keep_readings(merged.result, older.result);
  }
  merged.result = rejudged(std::move(merged.result), check, /*strict=*/false);
  std::erase_if(entries, [&](const Entry& older) { return redoes(entry, older); });
  entries.push_back(std::move(merged));
}

/// The order must not hang on which shard came first. The thorough cases go last.
void sort_entries(std::vector<Entry>& entries, const std::vector<cases::Case>& required) {
  std::map<std::string, std::size_t> rank;
  for (const cases::Case& item : required) rank.emplace(item.id, rank.size());
  std::ranges::stable_sort(entries, {}, [&](const Entry& entry) {
    const auto found = rank.find(entry.result.id);
    return std::tuple(found == rank.end() ? rank.size() : found->second,
                      std::string_view(entry.result.id), entry.seed);
  });
}

/// Whether a result of `run` says that a failure in `older` is over.
bool clears(const Record& run, const Record& older, const Entry& failure, bool same_code) {
  if (!run.of_spec && run.stamp.subject != older.stamp.subject) return false;
  return std::ranges::any_of(run.entries, [&](const Entry& entry) {
    if (entry.result.id != failure.result.id) return false;
    const bool repeated = same_model(run.device, older.device) && entry.seed == failure.seed;
    // After an edit, the spec may waive the case or the reference may no longer judge it.
    if (is_excused(entry.result))
      return !same_code && (repeated || entry.result.code == Code::waived);
    return repeated && redoes(entry, failure);
  });
}

/// Whether the older record has nothing left to say, beside its failures.
bool supersedes(const Record& newer, const Record& older, bool older_is_fresh) {
  if (older.digest == Digest::differs) return true;
  if (older_is_fresh && !same_model(newer.device, older.device)) return false;
  if (newer.stamp.subject != older.stamp.subject) return newer.of_spec && newer.complete;
  return newer.complete || std::ranges::all_of(older.entries, [&](const Entry& old_entry) {
           return std::ranges::any_of(newer.entries,
                                      [&](const Entry& entry) { return redoes(entry, old_entry); });
         });
}

void keep_only_open_failures(Record& older, const Subject& subject, KnownCases& known) {
  const bool relevant = counts_against(older, subject);
  std::erase_if(older.entries, [&](const Entry& entry) {
    return !relevant || !is_failure(entry.result) || entry.passed_later || !known.has(older, entry);
  });
  older.complete = false;
  if (older.digest == Digest::differs) older.digest = Digest::matches;
}

}  // namespace

bool same_model(const report::Device& one, const report::Device& other) {
  return one.kind == other.kind && (one.kind == "cpu" || one.name == other.name);
}

bool counts_against(const Record& record, const Subject& subject) {
  const Subject& then = record.stamp.subject;
  return record.of_spec || (then.kernel == subject.kernel && then.reference == subject.reference);
}

bool passes_again(const Record& record, const Record& other, const Entry& failure) {
  return same_model(record.device, other.device) &&
         std::ranges::any_of(record.entries, [&](const Entry& entry) {
           return report::passed(entry.result) && redoes(entry, failure);
         });
}

bool KnownCases::has(const Record& record, const Entry& entry) {
  if (record.stamp.spec == op_.fingerprint && record.stamp.suite == fingerprint_suite(required_)) {
    return true;
  }
  return options_for(entry).has_value();
}

std::optional<std::string> KnownCases::options_for(const Entry& entry) {
  if (std::ranges::count(required_, entry.result.id, &cases::Case::id) > 0) return "";
  if (thorough_ids(entry.seed, {}).contains(entry.result.id)) return "--thorough";
  // With --dtype, a recipe gets that dtype in place of its own.
  const Dtype dtype = entry.result.dtype;
  if (!thorough_ids(entry.seed, {dtype}).contains(entry.result.id)) return std::nullopt;
  return "--thorough --dtype " + std::string(info(dtype).name);
}

const std::set<std::string>& KnownCases::thorough_ids(std::uint64_t seed,
                                                      const std::vector<Dtype>& dtypes) {
  const auto [ids, is_new] = thorough_.try_emplace({seed, dtypes});
  if (is_new) {
    for (const cases::Case& item : cases::generated(op_, cases::Depth::thorough, seed, dtypes)) {
      ids->second.insert(item.id);
    }
  }
  return ids->second;
}

void add_run(Evidence& evidence, const Record& run, const spec::OpSpec& op,
             const std::vector<cases::Case>& required) {
  Record record = run;
  record.entries.clear();
  bool continued = false;
  std::vector<std::pair<Record, bool>> others;  // Each with whether it is fresh.
  for (Record& older : evidence.records) {
    if (run.from_gpu() && !older.from_gpu()) continue;
    const Staleness state = staleness(op, older, run.stamp);
    const bool fresh = state.fresh() && older.digest == Digest::matches;
    if (fresh && !continued && same_model(older.device, run.device) &&
        same_build(older.loaded, run.loaded)) {
      continued = true;
      record.entries = std::move(older.entries);
      add_to(record.loaded, older.loaded);
      if (!run.device.ceilings) record.device.ceilings = older.device.ceilings;
      continue;
    }
    for (Entry& entry : older.entries) {
      entry.passed_later |= is_failure(entry.result) && clears(run, older, entry, fresh);
    }
    // The files are the same, so the newer result simply replaces the failure.
    if (fresh)
      std::erase_if(older.entries, [&](const Entry& entry) {
        return is_failure(entry.result) && clears(run, older, entry, fresh);
      });
    others.emplace_back(std::move(older), fresh);
  }
  // This record's code is back, and with it any failure that an edit had ended.
  for (Entry& entry : record.entries) entry.passed_later = false;
  for (const Entry& entry : run.entries) merge_entry(record.entries, entry, op.check);
  sort_entries(record.entries, required);
  record.complete = missing_cases(record, required).empty();
  record.loaded.namesakes = find_namesakes(op, record.stamp, record.loaded);

  evidence.records.clear();
  KnownCases known(op, required);
  for (auto& [older, fresh] : others) {
    if (supersedes(record, older, fresh)) keep_only_open_failures(older, run.stamp.subject, known);
    if (!older.entries.empty()) evidence.records.push_back(std::move(older));
  }
  evidence.records.push_back(std::move(record));
}

}  // namespace poolcheck::evidence
