#pragma once

// What a tuned kernel sees of the GPU when it is compiled for the host.

#include "kernels/common/portable.hpp"

namespace poolcheck::kernels {

class Machine {
 public:
  struct Index {
    u32 x = 0;
  };

  Index thread;
  Index block;
  u8* shared = nullptr;

  virtual void load(Space space, void* to, const void* from, int bytes) = 0;
  virtual void store(Space space, void* to, const void* from, int bytes) = 0;
  virtual void start_copy(void* to, const void* from) = 0;
  virtual void finish_copies() = 0;
  virtual void barrier() = 0;
  virtual void cluster_barrier() = 0;
  virtual void send_to_first_block(u32* to, u32 word) = 0;
  /// Gives what the thread whose number differs in the bits of `distance` passed.
  virtual u64 exchange(u64 value, int distance) = 0;

 protected:
  ~Machine() = default;
};

/// Runs the machine's current thread.
using HostKernel = void (*)(Machine& machine, const Tensors& tensors, const void* argument);

}  // namespace poolcheck::kernels
