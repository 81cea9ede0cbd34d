#pragma once

#include "protocol/harness.hpp"

namespace poolcheck::harness {

/// Runs a kernel under the guards, one case at a time, in this process or in another. All but
/// `finish` throw Fault. protocol/harness.hpp says what each request does.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual protocol::Checked check(const protocol::Check& request) = 0;
  virtual protocol::Repeated repeat() = 0;
  virtual protocol::Timed time(int count) = 0;
  virtual protocol::Counted count() = 0;
  virtual void finish() = 0;
};

}  // namespace poolcheck::harness
