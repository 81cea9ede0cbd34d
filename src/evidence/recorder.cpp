#include "evidence/recorder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <tuple>
#include <utility>

#include "evidence/evidence.hpp"
#include "report/verdict.hpp"

namespace poolcheck::evidence {
namespace {

namespace fs = std::filesystem;

/// Keeps concurrent shards from losing each other's results. It locks a file, since a folder
/// cannot be locked over NFS, and removes it, since the folder is committed.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder) : path_(folder / ".poolcheck.lock") {
    std::error_code error;
    fs::create_directories(folder, error);
    while (!try_lock()) {
    }
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() {
    unlink(path_.c_str());
    close(file_);
  }

 private:
  /// False if the last holder removed the file while we waited for it.
  bool try_lock() {
    file_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file_ < 0 || TEMP_FAILURE_RETRY(flock(file_, LOCK_EX)) != 0) {
      const std::string cause = std::strerror(errno);
      close(file_);
      throw UsageError(fmt::format("cannot record in {}: {}", path_.parent_path().string(), cause));
    }
    struct stat held{};
    struct stat named{};
    if (fstat(file_, &held) == 0 && stat(path_.c_str(), &named) == 0 &&
        held.st_ino == named.st_ino) {
      return true;
    }
    close(file_);
    return false;
  }

  fs::path path_;
  int file_ = -1;
};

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
  }
  if (!counters.traffic && older.cost.counters.traffic) {
    counters.traffic = older.cost.counters.traffic;
    counters.why_no_traffic.clear();
    assessment.bytes = older.assessment.bytes;
    assessment.reads = older.assessment.reads;
    assessment.writes = older.assessment.writes;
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
  if (!report::failed(older.result) || older.result.code == Code::flops_out_of_band) return true;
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

/// The nodes of one cluster may differ in their drivers, and their shards still make one record.
bool same_model(const report::Device& one, const report::Device& other) {
  return one.kind == other.kind && (one.kind == "cpu" || one.name == other.name);
}

/// Whether the older record has nothing left to say. `of_spec`: the newer is of the spec's kernel.
bool supersedes(const Record& newer, const Record& older, bool of_spec) {
  if (newer.from_gpu() && !older.from_gpu()) return true;
  if (newer.stamp == older.stamp) return false;
  if (newer.stamp.subject != older.stamp.subject) return of_spec && newer.complete;
  return newer.complete || std::ranges::all_of(older.entries, [&](const Entry& old_entry) {
           return std::ranges::any_of(newer.entries,
                                      [&](const Entry& entry) { return redoes(entry, old_entry); });
         });
}

}  // namespace

struct Recorder::Pending {
  const spec::OpSpec* op;
  Subject subject;
  std::vector<cases::Case> required;
  Stamp stamp;
  std::vector<Entry> added;

  /// Merges what was added into the evidence, as its newest record.
  void merge_into(Evidence& evidence, const report::Device& device) {
    Record record{stamp, device};
    const auto same = std::ranges::find_if(evidence.records, [&](const Record& other) {
      return other.stamp == stamp && same_model(other.device, device);
    });
    if (same != evidence.records.end()) {
      record.entries = std::move(same->entries);
      if (!device.ceilings) record.device.ceilings = same->device.ceilings;
      evidence.records.erase(same);
    }
    for (const Entry& entry : added) merge_entry(record.entries, entry, op->check);

    // The order must not hang on which shard came first. The thorough cases go last.
    std::map<std::string, std::size_t> rank;
    for (const cases::Case& item : required) rank.emplace(item.id, rank.size());
    std::ranges::stable_sort(record.entries, {}, [&](const Entry& entry) {
      const auto found = rank.find(entry.result.id);
      return std::tuple(found == rank.end() ? rank.size() : found->second,
                        std::string_view(entry.result.id), entry.seed);
    });
    record.complete = missing_cases(record, required).empty();

    const bool of_spec = stamp.subject == portable(*op, subject_of(*op));
    std::erase_if(evidence.records,
                  [&](const Record& older) { return supersedes(record, older, of_spec); });
    evidence.records.push_back(std::move(record));
  }

  /// Gives the reason if it does not.
  std::string save(const fs::path& folder, const report::Device& device) {
    // The kernel is compiled when its op's turn comes, which may be long after the run began.
    if (take_stamp(*op, subject, required, folder) != stamp) {
      return "the kernel's sources changed during the run";
    }
    const FolderLock lock(folder);
    Evidence evidence = read_evidence(folder, op->name);
    if (device.kind != "cuda" && std::ranges::any_of(evidence.records, &Record::from_gpu)) {
      return "it has evidence from a GPU, which a run on the CPU leaves as it is";
    }
    merge_into(evidence, device);
    write_evidence(folder, evidence);
    return "";
  }
};

Recorder::Recorder(fs::path folder, std::uint64_t seed) : folder_(std::move(folder)), seed_(seed) {
  const FolderLock can_be_written(folder_);
}

Recorder::~Recorder() = default;

void Recorder::begin(const spec::OpSpec& op, const Subject& subject) {
  // A damaged file stops the run now, and not after its work is done.
  try {
    read_evidence(folder_, op.name);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}; restore the file or remove it", error.what()));
  }
  Pending pending{&op, subject, required_cases(op)};
  pending.stamp = take_stamp(op, subject, pending.required, folder_);
  pending_.push_back(std::move(pending));
}

void Recorder::add(const cases::Case& item, const report::CaseResult& result) {
  const auto pending = std::ranges::find_if(
      pending_, [&](const Pending& candidate) { return candidate.op->name == result.op; });
  const auto stands_in = [&](const cases::Case& required) {
    return required.id == item.id && (required.call != item.call || required.fill != item.fill);
  };
  if (pending == pending_.end() || std::ranges::any_of(pending->required, stands_in)) {
    throw std::logic_error(fmt::format("{} is not the case that {} gives", item.id, result.op));
  }
  pending->added.push_back({result, seed_});
}

std::vector<Diagnostic> Recorder::save(const report::Device& device) {
  std::vector<Diagnostic> found;
  for (Pending& pending : pending_) {
    if (pending.added.empty()) continue;
    const spec::OpSpec& op = *pending.op;
    std::string refusal;
    Severity severity = Severity::warning;
    try {
      refusal = pending.save(folder_, device);
    } catch (const UsageError& error) {
      // A full disk must fail the run, but not cost it its report.
      refusal = error.what();
      severity = Severity::error;
    }
    pending.added.clear();
    if (!refusal.empty()) {
      found.push_back({severity, "not-recorded", op.location, op.name, "not recorded: " + refusal});
    } else if (const auto newer = source_newer_than_library(op, pending.stamp); !newer.empty()) {
      found.push_back(
          {severity, "library-outdated", op.location, op.name,
           newer + " is newer than the library that ran, and was recorded as its source",
           "build the library, then record again"});
    }
  }
  return found;
}

}  // namespace poolcheck::evidence
