// CUPTI serves one subscriber in a process. This shares it out.
#pragma once

#include <cupti_callbacks.h>

#include <functional>

namespace poolcheck::gpu {

/// Calls a function at each of CUPTI's events of one kind, while it lives. The function gets the
/// event's data, on the thread that caused it, and must not throw.
class Listener {
 public:
  using Handler = std::function<void(const void* data)>;

  /// Throws Error under another profiler.
  Listener(CUpti_CallbackDomain domain, CUpti_CallbackId event, Handler handler);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

 private:
  CUpti_CallbackDomain domain_;
  CUpti_CallbackId event_;
};

/// As a Listener that lives as long as the process.
void listen_always(CUpti_CallbackDomain domain, CUpti_CallbackId event, Listener::Handler handler);

/// What a resource event is about.
template <class Descriptor>
const Descriptor& descriptor_of(const void* data) {
  return *static_cast<const Descriptor*>(
      static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
}

}  // namespace poolcheck::gpu
