// This library in a build without the CUDA toolkit, so that its users need no #ifdef.
#include "base/errors.hpp"
#include "gpu/compile_queue.hpp"
#include "gpu/device.hpp"
#include "gpu/jit.hpp"
#include "gpu/measure.hpp"

namespace poolcheck::gpu {
namespace {

[[noreturn]] void refuse() { throw Unavailable("there is no GPU: " + why_no_device()); }

}  // namespace

bool built_with_cuda() { return false; }
int device_count() { return 0; }
std::string why_no_device() { return "poolcheck was built without the CUDA toolkit"; }
std::string why_no_times() { return why_no_device(); }
std::string why_no_counters() { return why_no_device(); }
void start_measuring(cost::Level) {}
void keep_counters(bool) {}
void expect_counting(bool) {}

void select_device(int) { refuse(); }
const DeviceInfo& current_device() { refuse(); }
std::size_t free_bytes() { refuse(); }
void synchronize() { refuse(); }
Buffer allocate(std::size_t) { refuse(); }
Stream make_stream() { refuse(); }
void copy(void*, const void*, std::size_t) { refuse(); }
void fill(void*, unsigned char, std::size_t) { refuse(); }
void start_copy(void*, const void*, std::size_t, void*) { refuse(); }
void start_fill(void*, unsigned char, std::size_t, void*) { refuse(); }
std::string compile(const Source&, int) { refuse(); }
void compile_ahead(const Source&, int) { refuse(); }
void compile_probes_ahead() { refuse(); }
Kernel::Kernel(const Source&, const char*) { refuse(); }
void Kernel::launch_with(const LaunchShape&, void*, std::span<void*>) const { refuse(); }
std::vector<cost::TimeSample> sample_times(const Work&, int) { refuse(); }
cost::Counters read_counters(const Work&) { refuse(); }
cost::Cost measure(const Measurable&, const Sampler&, const cost::Expected&, cost::Level) {
  refuse();
}
Work streaming_floor(StreamBytes) { refuse(); }
const cost::Ceilings& device_ceilings() { refuse(); }

}  // namespace poolcheck::gpu
