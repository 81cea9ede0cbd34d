// Reads one call's counters: which passes it needs, and what each launch's part is.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "cost/opcodes.hpp"
#include "gpu/activity.hpp"
#include "gpu/disassembly.hpp"
#include "gpu/graphs.hpp"
#include "gpu/instructions.hpp"
#include "gpu/session.hpp"
#include "gpu/traffic.hpp"

namespace poolcheck::gpu {
namespace {

// Counting kernel by kernel costs a few milliseconds for each.
constexpr std::size_t kMostKernelsApart = 128;

class CallCounter {
 public:
  /// Traces one call. Its kernels are disassembled in the background.
  explicit CallCounter(const Work& work) : work_(work) {
    const auto trace = [&] { records_ = record_calls(work_, 1).front(); };
    const bool has_graphs = launches_graphs(trace);
    if (has_graphs) {
      work_ = without_graphs(work);
      refusal_ = failure_of(trace);
    }
    std::set<std::uint32_t> streams;
    for (const Record& record : records_) {
      if (!record.is_kernel()) continue;
      kernels_.push_back(record.name());
      streams.insert(record.stream);
      if (std::ranges::count(counters_.kernels, record.name()) > 0) continue;
      counters_.kernels.push_back(record.name());
      code_.disassemble_ahead(record.name());
    }
    // Kernels on two streams may wait for each other, and so must be left to run together. A call
    // may capture its graph anew, and waiting for a kernel would end the capture.
    in_sequence_ = streams.size() == 1 && !has_graphs && kernels_.size() <= kMostKernelsApart;
  }

  cost::Counters read() && {
    const CounterAccess& access = counter_access();
    if (!refusal_.empty() && access.why_no_arithmetic.empty()) {
      return cost::not_measured(refusal_).counters;
    }
    counters_.why_no_traffic = access.why_no_traffic;
    counters_.why_no_arithmetic = access.why_no_arithmetic;
    if (access.why_no_traffic.empty()) {
      counters_.why_no_traffic = failure_of([&] { count_bytes(access.idle_read); });
    }
    if (access.why_no_arithmetic.empty()) {
      counters_.why_no_arithmetic = failure_of([&] { count_arithmetic(); });
    }
    require_known_opcodes();
    if (!counters_.arithmetic) failure_of([&] { list_arithmetic(); });
    if (counters_.traffic || counters_.arithmetic) share_among_launches();
    return std::move(counters_);
  }

 private:
  void count_bytes(std::int64_t idle_read) {
    const CountedTraffic counted = count_traffic(work_);
    reduced_in_bulk_ = counted.reduced_in_bulk;
    cost::Traffic& traffic = counters_.traffic.emplace(counted);
    for (const Record& record : records_) traffic.copied += record.stored_bytes;
    traffic.written += traffic.copied;
    traffic.idle_read = idle_read;
  }

  void count_arithmetic() {
    InstructionCounts counts = count_instructions(work_, code_, kernels_, in_sequence_);
    if (counters_.traffic) {
      counters_.traffic->requested += cost::bytes_copied_to_shared(counts.total);
      cost::count_bulk_reductions(counts.total, reduced_in_bulk_);
    }
    counters_.arithmetic = std::move(counts.total);
    flops_ = std::move(counts.flops);
  }

  void require_known_opcodes() {
    if (!counters_.arithmetic || counters_.arithmetic->unknown_opcodes.empty()) return;
    counters_.why_no_arithmetic = fmt::format(
        "the FLOPs of {} are not known", fmt::join(counters_.arithmetic->unknown_opcodes, ", "));
    counters_.arithmetic.reset();
  }

  void list_arithmetic() {
    cost::Arithmetic listed;
    for (const std::string& kernel : counters_.kernels) {
      cost::tally_each_once(listed, code_.disassemble(kernel).listing);
    }
    counters_.listed_kind = cost::main_kind(listed);
  }

  std::vector<CountedTraffic> traffic_by_kernel() {
    if (!counters_.traffic) return {};
    if (records_.size() == 1) return {{*counters_.traffic}};
    std::vector<CountedTraffic> each;
    if (in_sequence_ && !kernels_.empty()) {
      failure_of([&] { each = count_traffic_by_kernel(work_, kernels_.size()); });
    }
    return each;
  }

  void share_among_launches() {
    const std::vector<CountedTraffic> traffic = traffic_by_kernel();
    std::size_t kernel = 0;
    for (const Record& record : records_) {
      cost::LaunchCounts& counts =
          counters_.launches.emplace_back(cost::LaunchCounts{record.name()});
      if (!record.is_kernel()) {
        counts.flops = 0;
        counts.written = record.stored_bytes;
        continue;
      }
      if (kernel < traffic.size()) {
        counts.read = traffic[kernel].read;
        counts.written = traffic[kernel].written;
      }
      if (kernel < flops_.size()) counts.flops = flops_[kernel];
      if (kernels_.size() == 1 && counters_.arithmetic) counts.flops = counters_.arithmetic->flops;
      ++kernel;
    }
  }

  Work work_;
  LaunchedCode code_;  ///< Made before the trace: CUPTI 12.8 names a launch's cubin only then.
  std::vector<Record> records_;
  std::vector<std::string> kernels_;  ///< Of each launch of a kernel.
  std::string refusal_;               ///< Why this call cannot be counted.
  bool in_sequence_ = false;
  std::int64_t reduced_in_bulk_ = 0;
  std::vector<std::optional<std::int64_t>> flops_;
  cost::Counters counters_;
};

}  // namespace

cost::Counters read_counters(const Work& work) {
  if (!can_see_code()) return cost::not_measured(why_no_counters()).counters;
  return CallCounter(work).read();
}

}  // namespace poolcheck::gpu
