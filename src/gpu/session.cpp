#include "gpu/session.hpp"

#include <cupti_version.h>

#include "gpu/activity.hpp"
#include "gpu/disassembly.hpp"
#include "gpu/graphs.hpp"
#include "gpu/probes.hpp"
#include "gpu/traffic.hpp"

namespace poolcheck::gpu {
namespace {

struct Session {
  cost::Level level = cost::Level::time;
  bool watching = false;
  std::string refusal;  ///< Why CUPTI would not show this process its cubins.
};

Session& session() {
  static Session instance;
  return instance;
}

/// A Python kernel's process has the CUPTI of its PyTorch, which may lack functions that are used.
std::string why_too_old() {
  constexpr std::uint32_t kApiOfCuda128 = 26;
  std::uint32_t version = 0;
  cuptiGetVersion(&version);
  if (version >= kApiOfCuda128) return "";
  return "this PyTorch's CUPTI is older than CUDA 12.8: use a cu128 or later wheel";
}

CounterAccess try_counters() {
  CounterAccess access;
  std::string refusal = session().level == cost::Level::time ? "--measure time" : session().refusal;
  if (refusal.empty()) refusal = why_too_old();
  // This needs no kernel, so it passes the time while the probes compile. A failure comes again.
  if (refusal.empty()) failure_of(choose_traffic_metrics);
  if (refusal.empty()) refusal = why_no_times();
  if (refusal.empty()) {
    refusal = failure_of([&] {
      try {
        access.idle_read = count_traffic(empty_work()).read;
      } catch (const MissingCounter& missing) {
        access.why_no_traffic = missing.what();
      }
    });
  }
  if (!refusal.empty()) access.why_no_traffic = access.why_no_arithmetic = refusal;
  return access;
}

}  // namespace

std::string failure_of(const std::function<void()>& step) {
  try {
    step();
    return "";
  } catch (const Error& error) {
    // A fault is sticky, so this throws it again.
    synchronize();
    return error.what();
  }
}

void start_measuring(cost::Level level) {
  session().level = level;
  if (level == cost::Level::none || session().watching || !session().refusal.empty()) return;
  try {
    watch_cubins();
    watch_graphs();
    session().watching = true;
  } catch (const Error& error) {
    session().refusal = error.what();
  }
}

bool can_see_code() { return session().watching && why_no_times().empty(); }

const CounterAccess& counter_access() {
  static const CounterAccess access = try_counters();
  return access;
}

std::string why_no_times() {
  if (session().level == cost::Level::none) return "--measure none";
  static const std::string reason = failure_of([] { record_calls(empty_work(), 1); });
  return reason;
}

std::string why_no_counters() { return counter_access().why_no_traffic; }

}  // namespace poolcheck::gpu
