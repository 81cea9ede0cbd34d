#include "gpu/launch_watch.hpp"

#include <cupti_driver_cbid.h>

#include <exception>
#include <list>
#include <mutex>

#include "gpu/callbacks.hpp"
#include "gpu/device.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {

void watch_launches(const std::function<void()>& call, const std::function<void()>& before,
                    const std::function<void()>& after) {
  // Autograd launches from a thread of its own.
  std::mutex mutex;
  std::exception_ptr error;
  const auto at_launch = [&](const void* data) {
    const bool entering =
        static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER;
    const std::scoped_lock lock(mutex);
    try {
      check(cudaDeviceSynchronize(), "a kernel");
      if (!error) (entering ? before : after)();
    } catch (const Error&) {
      error = std::current_exception();
    }
  };
  std::list<Listener> listeners;
  for (const auto event :
       {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz}) {
    listeners.emplace_back(CUPTI_CB_DOMAIN_DRIVER_API, event, at_launch);
  }
  call();
  if (error) std::rethrow_exception(error);
}

}  // namespace poolcheck::gpu
