#include "gpu/activity.hpp"

#include <cupti_activity.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "gpu/device.hpp"
#include "gpu/graph_copies.hpp"
#include "gpu/occupancy.hpp"
#include "gpu/probes.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{64} << 10;
constexpr std::array kKinds = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                               CUPTI_ACTIVITY_KIND_MEMSET};

/// CUPTI delivers on a thread of its own.
struct Inbox {
  std::mutex mutex;
  std::vector<Record> records;
  std::size_t dropped = 0;
};

Inbox& inbox() {
  // Never destroyed: CUPTI may still deliver while the process exits.
  static auto* const instance = new Inbox;
  return *instance;
}

int living_recordings = 0;

template <class Activity>
Record record_of(const Activity& activity, std::string name) {
  return {.timed = {activity.start, activity.end, {std::move(name)}},
          .correlation = activity.correlationId,
          .stream = activity.streamId,
          .graph_node = activity.graphNodeId};
}

/// Later record versions only append fields, so these oldest supported ones read them all.
void add_record(std::vector<Record>& records, const CUpti_Activity* activity) {
  if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(activity);
    records.push_back(record_of(kernel, kernel.name == nullptr ? "?" : kernel.name));
    records.back().timed.launch.resources = {
        .blocks = std::int64_t{kernel.gridX} * kernel.gridY * kernel.gridZ,
        .threads = kernel.blockX * kernel.blockY * kernel.blockZ,
        .registers = kernel.registersPerThread,
        .shared_bytes = kernel.staticSharedMemory + kernel.dynamicSharedMemory};
  } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpy5*>(activity);
    const bool to_host = copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                         copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
    records.push_back(record_of(copy, "memcpy"));
    records.back().stored_bytes = to_host ? 0 : static_cast<std::int64_t>(copy.bytes);
  } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    const auto& set = *reinterpret_cast<const CUpti_ActivityMemset4*>(activity);
    records.push_back(record_of(set, "memset"));
    records.back().stored_bytes = static_cast<std::int64_t>(set.bytes);
  }
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = new std::uint8_t[kBufferBytes];
  *size = kBufferBytes;
  *most_records = 0;
}

void CUPTIAPI read_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t filled) {
  const std::scoped_lock lock(inbox().mutex);
  CUpti_Activity* activity = nullptr;
  while (cuptiActivityGetNextRecord(buffer, filled, &activity) == CUPTI_SUCCESS) {
    add_record(inbox().records, activity);
  }
  std::size_t dropped = 0;
  cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  inbox().dropped += dropped;
  delete[] buffer;
}

std::vector<Record> take_records() {
  synchronize();
  POOLCHECK_CALL(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::scoped_lock lock(inbox().mutex);
  if (inbox().dropped > 0) {
    throw Error(fmt::format("CUPTI dropped {} timing records", inbox().dropped));
  }
  return std::exchange(inbox().records, {});
}

/// Correlation ids grow with each CUDA call of any thread, so they put launches in the order in
/// which they were made, whatever their stream. Before CUPTI 13.1 Update 1 a graph's ids can be
/// wrong, so its launches take the id of the marker that ran last before them.
void sort_as_launched(std::vector<Record>& records) {
  std::ranges::sort(records, {}, [](const Record& record) { return record.timed.start; });
  std::uint32_t marker = 0;
  for (Record& record : records) {
    if (record.timed.start == 0 || record.timed.end < record.timed.start) {
      throw Error("CUPTI gave a launch no time");
    }
    if (record.name() == kEmptyL2Kernel || record.name() == kEndOfCallKernel) {
      marker = record.correlation;
    } else if (record.graph_node != 0) {
      record.correlation = marker;
    }
  }
  std::ranges::stable_sort(records, {}, &Record::correlation);
}

/// Puts a call's launches in order, and describes those that CUPTI's record does not.
std::vector<Record> completed(std::vector<Record> call) {
  std::ranges::stable_sort(call, {}, [](const Record& record) { return record.timed.start; });
  for (Record& record : call) {
    if (!record.is_kernel()) continue;
    cost::Launch& launch = record.timed.launch;
    if (const char* copy = copy_at_node(record.graph_node)) {
      launch = {copy};
    } else {
      work_out_occupancy(*launch.resources);
    }
  }
  return call;
}

std::vector<std::vector<Record>> split_into_calls(std::vector<Record> records) {
  sort_as_launched(records);
  std::vector<std::vector<Record>> calls;
  std::optional<std::vector<Record>> open;
  for (Record& record : records) {
    if (record.name() == kEmptyL2Kernel) {
      open.emplace();
    } else if (open && record.name() == kEndOfCallKernel) {
      calls.push_back(completed(*std::exchange(open, std::nullopt)));
    } else if (open) {
      open->push_back(std::move(record));
    }
  }
  return calls;
}

}  // namespace

Recording::Recording() {
  if (living_recordings == 0) {
    POOLCHECK_CALL(cuptiActivityRegisterCallbacks, lend_buffer, read_buffer);
    for (const auto kind : kKinds) POOLCHECK_CALL(cuptiActivityEnable, kind);
  }
  ++living_recordings;
}

Recording::~Recording() {
  if (--living_recordings > 0) return;
  for (const auto kind : kKinds) cuptiActivityDisable(kind);
  // What an interrupted recording left behind must not reach the next one.
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::scoped_lock lock(inbox().mutex);
  inbox().records.clear();
  inbox().dropped = 0;
}

std::vector<std::vector<Record>> record_calls(const Work& work, int count) {
  const Recording recording;
  for (int call = 0; call < count; ++call) {
    prepare_cold(work);
    work.call();
    // The marker must not run beside the work's own streams.
    synchronize();
    mark_end_of_call();
  }
  auto calls = split_into_calls(take_records());
  if (std::cmp_not_equal(calls.size(), count)) {
    throw Error(fmt::format("CUPTI recorded {} of {} timed calls", calls.size(), count));
  }
  return calls;
}

}  // namespace poolcheck::gpu
