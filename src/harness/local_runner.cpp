#include "harness/local_runner.hpp"

#include "base/errors.hpp"
#include "gpu/device.hpp"

namespace poolcheck::harness {
namespace {

enum class Stage : std::uint8_t { checking, measuring };

/// Runs the step, and throws whatever stops it as a Fault.
template <class Step>
auto with_faults(Stage stage, const Step& step) {
  const bool checking = stage == Stage::checking;
  try {
    return step();
  } catch (const Fault& fault) {
    if (checking || fault.code() != Code::unsupported) throw;
    throw Fault(Code::kernel_error, fault.what());
  } catch (const OutOfMemory& error) {
    throw Fault(Code::too_large, error.what());
  } catch (const gpu::Error& error) {
    if (context_is_lost()) throw Fault(Code::cuda_fault, error.what());
    throw Fault(checking ? Code::launch_failed : Code::measurement_failed, error.what());
  } catch (const std::exception& error) {
    throw Fault(Code::internal_error, error.what());
  }
}

std::unique_ptr<Memory> open_memory(const protocol::Open& request) {
  if (!request.gpu) return cpu_memory();
  select_gpu(*request.gpu, request.level);
  return gpu_memory(*request.gpu);
}

}  // namespace

void select_gpu(int index, cost::Level level) {
  with_faults(Stage::checking, [&] {
    gpu::start_measuring(level);
    gpu::select_device(index);
  });
}

LocalRunner::LocalRunner(const protocol::Open& request)
    : workspace_{.memory = with_faults(Stage::checking, [&] { return open_memory(request); }),
                 .for_sanitizer = request.gpu && request.level == cost::Level::none} {}

Trial& LocalRunner::trial() {
  if (!trial_) throw std::logic_error("the harness has no case");
  return *trial_;
}

protocol::Checked LocalRunner::check(const protocol::Check& request) {
  return with_faults(Stage::checking, [&] {
    trial_.reset();
    trial_ = std::make_unique<Trial>(workspace_, kernel_, request);
    return trial_->check();
  });
}

protocol::Repeated LocalRunner::repeat() {
  return with_faults(Stage::checking, [&] { return trial().repeat(); });
}

protocol::Timed LocalRunner::time(int count) {
  return with_faults(Stage::measuring, [&] {
    return protocol::Timed{gpu::sample_times(trial().work(/*vary=*/true), count),
                           trial().end_measuring()};
  });
}

protocol::Counted LocalRunner::count() {
  return with_faults(Stage::measuring, [&] {
    // Counters are gathered over several passes, which must all do the same work.
    return protocol::Counted{gpu::read_counters(trial().work(/*vary=*/false)),
                             trial().end_measuring()};
  });
}

bool context_is_lost() {
  // A failed launch is reported once; a fault, for ever.
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      gpu::synchronize();
      return false;
    } catch (const gpu::Error&) {
      continue;
    }
  }
  return true;
}

}  // namespace poolcheck::harness
