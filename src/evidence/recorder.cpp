#include "evidence/recorder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <optional>
#include <utility>

#include "base/errors.hpp"
#include "evidence/evidence.hpp"
#include "evidence/file_names.hpp"
#include "evidence/history.hpp"
#include "evidence/libraries.hpp"
#include "evidence/op_check.hpp"
#include "report/format.hpp"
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

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  /// False if the last holder removed the file while we waited for it.
  bool try_lock() {
    file_ = open(path_.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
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

/// Whether the worker must have compiled or imported something to run it.
bool loads_files(const Subject& subject) {
  return names_a_file(subject.kernel) && !is_library(file_of(subject.kernel));
}

}  // namespace

struct Recorder::Pending {
  const spec::OpSpec* op;
  Subject subject;
  std::vector<cases::Case> required;
  Stamp stamp;
  std::optional<report::Provenance> used;
  std::vector<Entry> added;

  [[nodiscard]] Diagnostic not_recorded(Severity severity, const std::string& reason) const {
    return {severity, "not-recorded", op->location, op->name, "not recorded: " + reason};
  }

  std::optional<Diagnostic> save(const fs::path& folder, const report::Device& device,
                                 FileTime run_began) {
    const auto passed = [](const Entry& entry) { return report::passed(entry.result); };
    if (!used && loads_files(subject) && std::ranges::any_of(added, passed)) {
      return not_recorded(Severity::error, "the worker did not say which files it loaded");
    }
    std::vector<std::string> edited;
    const Record run{
        .stamp = stamp,
        .loaded = fingerprint_provenance(*op, stamp, used.value_or(report::Provenance{}), folder,
                                         run_began, edited),
        .device = device,
        .of_spec = stamp.subject == portable(*op, subject_of(*op)),
        .entries = added};
    // The kernel is compiled when its op's turn comes, which may be long after the run began.
    if (!edited.empty() || take_stamp(*op, subject, required, folder) != stamp) {
      return not_recorded(
          Severity::warning,
          report::join({"the kernel's sources changed during the run", report::some_of(edited)},
                       ": "));
    }
    const FolderLock lock(folder);
    Evidence evidence = read_evidence(folder, op->name);
    if (!run.from_gpu() && std::ranges::any_of(evidence.records, &Record::from_gpu)) {
      return not_recorded(Severity::warning,
                          "it has evidence from a GPU, which a run on the CPU leaves as it is");
    }
    std::optional<Diagnostic> finding = check_libraries(*op, run, evidence, folder);
    if (finding && finding->severity == Severity::error) return finding;
    add_run(evidence, run, *op, required);
    write_evidence(folder, evidence);
    if (is_own_reference(*op, subject) || run.loaded.kernel_is_reference) {
      return kernel_is_reference(*op, Severity::warning);
    }
    return finding;
  }
};

Recorder::Recorder(fs::path folder, std::uint64_t seed) : folder_(std::move(folder)), seed_(seed) {
  const FolderLock can_be_written(folder_);
  began_ = changed_at(can_be_written.path());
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
  if (!result.loaded) return;
  if (!pending->used) pending->used.emplace();
  accumulate(*pending->used, *result.loaded);
}

std::vector<Diagnostic> Recorder::save(const report::Device& device) {
  std::vector<Diagnostic> found;
  for (Pending& pending : pending_) {
    if (pending.added.empty()) continue;
    try {
      if (auto finding = pending.save(folder_, device, began_))
        found.push_back(std::move(*finding));
    } catch (const UsageError& error) {
      // A full disk must fail the run, but not cost it its report.
      found.push_back(pending.not_recorded(Severity::error, error.what()));
    }
    pending.added.clear();
  }
  return found;
}

}  // namespace poolcheck::evidence
