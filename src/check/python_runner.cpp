#include "check/python_runner.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "gpu/device.hpp"
#include "harness/fault.hpp"
#include "harness/layout.hpp"

namespace poolcheck::check {

PythonRunner::PythonRunner(PythonLauncher& launcher, const protocol::Open& target)
    : host_(launcher), on_gpu_(target.gpu.has_value()) {
  try {
    host_.ask(target);
  } catch (const harness::Fault& fault) {
    launcher.refuse(fault.what());
  }
}

void PythonRunner::copy(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  if (on_gpu_) {
    gpu::copy(to, from, bytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

protocol::Checked PythonRunner::check(const protocol::Check& request) {
  SharedMemory& memory = host_.memory();
  protocol::Check shared = request;
  shared.upload = on_gpu_;
  std::vector<Transfer> sources;
  results_.clear();
  memory.clear();
  const std::size_t inputs = request.call.inputs.size();
  for (std::size_t i = 0; i < shared.buffers.size(); ++i) {
    const std::size_t bytes =
        harness::span_bytes(i < inputs ? request.call.inputs[i] : request.outputs[i - inputs]);
    const auto share = [&](std::optional<protocol::Address>& address, std::vector<Transfer>& list) {
      if (!address) return;
      list.push_back({std::bit_cast<void*>(*address), memory.reserve(bytes), bytes});
      address = list.back().offset;
    };
    share(shared.buffers[i].source, sources);
    share(shared.buffers[i].decoy, sources);
    share(shared.buffers[i].result, results_);
  }
  memory.map();
  for (const Transfer& source : sources) copy(memory.at(source.offset), source.own, source.bytes);
  protocol::Checked checked = host_.ask(shared);
  fetch_results();
  return checked;
}

void PythonRunner::fetch_results() {
  for (const Transfer& result : results_) {
    copy(result.own, host_.memory().at(result.offset), result.bytes);
  }
}

void PythonRunner::keep_counters(bool keep) {
  if (!on_gpu_ || !host_.alive() || std::exchange(keeps_counters_, keep) == keep) return;
  host_.ask(protocol::KeepCounters{keep});
}

void PythonRunner::finish() {
  try {
    host_.ask(protocol::Finish{});
  } catch (const harness::Fault&) {
    return;  // Only a dead Python refuses, and its case has said so.
  }
}

}  // namespace poolcheck::check
