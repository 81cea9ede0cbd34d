// The harness as a Python host loads it: one C function, which answers the worker's requests.

#include <poolcheck/kernel.h>

#include "harness/local_runner.hpp"
#include "protocol/wire.hpp"

namespace poolcheck::harness {

/// The parts of a Kernel, as python/poolcheck_host/trial.py lays them out.
struct Callbacks {
  pc_kernel call;
  pc_kernel collect;
  void (*poison)(const pc_call*, unsigned char);
  pc_kernel prepare;
  pc_kernel audit;
};

namespace {

struct Handler {
  std::optional<LocalRunner>& runner;
  protocol::Address shared_memory;
  const Callbacks* kernel;

  protocol::Done operator()(const protocol::Open& request) const {
    runner.emplace(request);
    return {};
  }

  protocol::Checked operator()(protocol::Check request) const {
    for (protocol::Buffer& buffer : request.buffers) {
      for (auto* address : {&buffer.source, &buffer.decoy, &buffer.result}) {
        if (*address) **address += shared_memory;
      }
    }
    runner.value().use(
        {kernel->call, kernel->collect, kernel->poison, kernel->prepare, kernel->audit});
    return runner->check(request);
  }

  protocol::Repeated operator()(protocol::Repeat) const { return runner.value().repeat(); }
  protocol::Timed operator()(protocol::Time time) const { return runner.value().time(time.count); }
  protocol::Counted operator()(protocol::Count) const { return runner.value().count(); }

  protocol::Done operator()(protocol::KeepCounters request) const {
    gpu::keep_counters(request.keep);
    return {};
  }

  protocol::Done operator()(protocol::Finish) const {
    runner.value().finish();
    return {};
  }
};

Json answer(const char* request, const Handler& handler) try {
  using namespace protocol;
  return dispatch<Open, Check, Repeat, Time, Count, KeepCounters, Finish>(Json::parse(request),
                                                                          handler);
} catch (const Fault& fault) {
  return protocol::encode(protocol::Failure{fault.code(), fault.what()});
} catch (const std::exception& error) {
  return protocol::encode(protocol::Failure{Code::internal_error, error.what()});
}

}  // namespace

/// Takes a line as the worker sent it, and the address at which their shared memory is mapped. The
/// reply is valid until the next request. Call it from one thread.
PC_EXPORT const char* poolcheck_harness_answer(const char* request, std::uintptr_t shared_memory,
                                               const Callbacks* kernel) {
  // Never destroyed: at exit the CUDA runtime may be gone first.
  static auto* const runner = new std::optional<LocalRunner>;
  static std::string reply;
  reply = dump(answer(request, {*runner, shared_memory, kernel}));
  return reply.c_str();
}

}  // namespace poolcheck::harness
