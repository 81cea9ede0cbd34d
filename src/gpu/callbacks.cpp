#include "gpu/callbacks.hpp"

#include <map>
#include <mutex>

#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

struct Subscription {
  std::mutex mutex;
  CUpti_SubscriberHandle subscriber = nullptr;
  std::map<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>, Listener::Handler> handlers;
};

Subscription& subscription() {
  // Never destroyed: CUPTI may still call while the process exits.
  static auto* const instance = new Subscription;
  return *instance;
}

void CUPTIAPI dispatch(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId event,
                       const void* data) {
  std::unique_lock lock(subscription().mutex);
  const auto found = subscription().handlers.find({domain, event});
  if (found == subscription().handlers.end()) return;
  const Listener::Handler handler = found->second;
  // A handler may call CUDA, and so cause another event.
  lock.unlock();
  handler(data);
}

}  // namespace

void listen_always(CUpti_CallbackDomain domain, CUpti_CallbackId event, Listener::Handler handler) {
  if (subscription().subscriber == nullptr) {
    POOLCHECK_CALL(cuptiSubscribe, &subscription().subscriber, dispatch, nullptr);
  }
  POOLCHECK_CALL(cuptiEnableCallback, 1, subscription().subscriber, domain, event);
  const std::scoped_lock lock(subscription().mutex);
  subscription().handlers[{domain, event}] = std::move(handler);
}

Listener::Listener(CUpti_CallbackDomain domain, CUpti_CallbackId event, Handler handler)
    : domain_(domain), event_(event) {
  listen_always(domain, event, std::move(handler));
}

Listener::~Listener() {
  cuptiEnableCallback(0, subscription().subscriber, domain_, event_);
  const std::scoped_lock lock(subscription().mutex);
  subscription().handlers.erase({domain_, event_});
}

}  // namespace poolcheck::gpu
