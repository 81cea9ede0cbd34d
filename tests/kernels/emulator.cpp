#include "emulator.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <ucontext.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "support/support.hpp"

namespace poolcheck::kernels {
namespace {

constexpr int warp_size = 32;
constexpr std::size_t stack_bytes = std::size_t{64} * 1024;

class Block final : public Machine {
 public:
  Block(HostKernel kernel, const Launch& launch, const Memory& memory)
      : kernel_(kernel),
        launch_(launch),
        memory_(memory),
        threads_(launch.threads),
        stacks_(std::make_unique_for_overwrite<u8[]>(stack_bytes * launch.threads)),
        shared_(launch.shared_bytes) {
    shared = shared_.data();
  }

  Emulation result;

  /// In each round, every thread runs on to its next barrier or shuffle, or to its end. A cluster's
  /// blocks run from the last to the first, which alone can be sent anything.
  void run(u32 number) {
    running = this;
    block.x = number ^ (launch_.cluster - 1);
    uses_.assign(shared_.size(), {});
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      Thread& one = threads_[i];
      one.state = at_start;
      one.cluster_barriers = 0;
      getcontext(&one.context);
      one.context.uc_stack = {.ss_sp = &stacks_[i * stack_bytes], .ss_size = stack_bytes};
      one.context.uc_link = &scheduler_;
      makecontext(&one.context, run_thread, 0);
    }
    const auto any = [&](State state) {
      return std::ranges::count(threads_, state, &Thread::state) > 0;
    };
    do {
      for (thread.x = 0; thread.x < threads_.size(); ++thread.x) {
        if (current().state != at_end) swapcontext(&scheduler_, &current().context);
      }
      if (any(at_barrier) && any(at_shuffle)) fail("a barrier or a shuffle that only some reach");
      if (any(at_barrier)) ++epoch_;
      for (Thread& one : threads_)
        one.offer = one.state == at_shuffle ? std::optional(one.next_offer) : std::nullopt;
    } while (any(at_barrier) || any(at_shuffle));
  }

  void load(Space space, void* to, const void* from, int bytes) override {
    const bool allowed = space == shared_space
                             ? use_shared(from, bytes, false)
                             : check(memory_.in, from, bytes, bytes, "global load");
    if (allowed) memcpy(to, from, bytes);
  }

  void store(Space space, void* to, const void* from, int bytes) override {
    const bool allowed = space == shared_space
                             ? use_shared(to, bytes, true)
                             : check(memory_.out, to, bytes, bytes, "global store");
    if (allowed) memcpy(to, from, bytes);
    if (space != shared_space) result.stored_bytes += bytes;
  }

  void start_copy(void* to, const void* from) override {
    constexpr int bytes = sizeof(Copy::bytes);
    Copy& copy = current().copies.emplace_back(Copy{to, {}});
    if (check(memory_.in, from, bytes, bytes, "copy")) memcpy(copy.bytes, from, bytes);
  }

  void finish_copies() override {
    for (const Copy& copy : std::exchange(current().copies, {})) {
      store(shared_space, copy.to, copy.bytes, sizeof(copy.bytes));
    }
  }

  void barrier() override { pause(at_barrier); }

  /// What was sent before a barrier arrives just before it, so that an earlier read is a race.
  void cluster_barrier() override {
    if (block.x % launch_.cluster == 0 && thread.x == 0) {
      for (const Sent& sent : std::exchange(sent_[current().cluster_barriers], {})) {
        store(shared_space, sent.to, &sent.word, sizeof(sent.word));
      }
    }
    pause(at_barrier);
    ++current().cluster_barriers;
  }

  void send_to_first_block(u32* to, u32 word) override {
    if (current().cluster_barriers == 0) fail("a store to a block that may not have started");
    sent_[current().cluster_barriers].push_back({to, word});
  }

  u64 exchange(u64 value, int distance) override {
    current().next_offer = value;
    pause(at_shuffle);
    const std::size_t partner = thread.x ^ distance;
    if (distance < warp_size && threads_.size() % warp_size == 0 && threads_[partner].offer) {
      return *threads_[partner].offer;
    }
    fail("a shuffle with an absent thread");
    return 0;
  }

 private:
  enum State : u8 { at_start, at_barrier, at_shuffle, at_end };

  struct Copy {
    void* to;
    u8 bytes[16];
  };

  struct Sent {
    u32* to;
    u32 word;
  };

  struct Thread {
    ucontext_t context;
    State state;
    int cluster_barriers;  ///< Those that it has passed.
    u64 next_offer;
    std::optional<u64> offer;
    std::vector<Copy> copies;
  };

  /// The last access of one kind to a byte of shared memory. Epochs are parted by barriers.
  struct Access {
    int epoch = 0;
    int thread = 0;  ///< Or -1 for several.
  };
  struct Use {
    Access read;
    Access write;
  };

  static inline Block* running = nullptr;

  static void run_thread() {
    running->kernel_(*running, running->memory_.tensors(), running->launch_.argument.data());
    running->current().state = at_end;
  }

  Thread& current() { return threads_[thread.x]; }

  void pause(State state) {
    current().state = state;
    swapcontext(&current().context, &scheduler_);
  }

  void fail(std::string_view what) {
    if (result.fault.empty())
      result.fault = fmt::format("block {}, thread {}: {}", block.x, thread.x, what);
  }

  bool check(std::span<const std::span<u8>> areas, const void* address, int bytes, int alignment,
             const char* what) {
    const auto* first = static_cast<const u8*>(address);
    for (const std::span<u8>& area : areas) {
      if (first < area.data() || first + bytes > area.data() + area.size()) continue;
      if ((first - area.data()) % alignment != 0) fail(fmt::format("misaligned {}", what));
      return true;
    }
    fail(fmt::format("{} out of bounds", what));
    return false;
  }

  bool use_shared(const void* address, int bytes, bool writes) {
    const std::span<u8> areas[] = {shared_};
    if (!check(areas, address, bytes, bytes, "shared access")) return false;
    const auto me = static_cast<int>(thread.x);
    Use* use = &uses_[static_cast<const u8*>(address) - shared];
    for (const Use* end = use + bytes; use < end; ++use) {
      if ((use->write.epoch == epoch_ && use->write.thread != me) ||
          (writes && use->read.epoch == epoch_ && use->read.thread != me)) {
        fail("a race in shared memory");
      }
      if (!writes && use->write.epoch == 0) fail("a read of unwritten shared memory");
      Access& access = writes ? use->write : use->read;
      access = {epoch_, access.epoch == epoch_ && access.thread != me ? -1 : me};
    }
    return true;
  }

  HostKernel kernel_;
  const Launch& launch_;
  const Memory& memory_;
  std::vector<Thread> threads_;
  std::unique_ptr<u8[]> stacks_;
  std::vector<u8> shared_;
  std::vector<Use> uses_;
  std::map<int, std::vector<Sent>> sent_;  ///< By the sender's `cluster_barriers`.
  ucontext_t scheduler_{};
  int epoch_ = 1;
};

}  // namespace

std::vector<HostKernel> compile_for_host(std::span<const Launch> launches) {
  std::string source;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    for (const std::string& header : launches[i].headers)
      source += fmt::format("#include \"{}\"\n", header);
    source += fmt::format(R"(using namespace poolcheck::kernels;
extern "C" void kernel{}(Machine& given, const Tensors& tensors, const void* bytes) {{
  machine = &given;
  const auto& argument = *static_cast<const {}*>(bytes);
  {}
}}
)",
                          i, launches[i].argument_type, launches[i].statement);
  }
  const test::TempDir folder;
  const std::string library = folder.path() / "kernels.so";
  const ProgramResult compiled =
      run_program({POOLCHECK_CXX, "-std=c++20", "-w", "-shared", "-fPIC", "-I",
                   test::source_dir() / "tests/kernels/emulated", "-I", test::source_dir() / "src",
                   folder.write("kernels.cpp", source), "-o", library});
  if (compiled.status != 0) throw std::runtime_error(compiled.err.substr(0, 4000));
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  std::vector<HostKernel> kernels(launches.size());
  for (std::size_t i = 0; i < launches.size(); ++i) {
    kernels[i] = reinterpret_cast<HostKernel>(dlsym(handle, fmt::format("kernel{}", i).c_str()));
  }
  return kernels;
}

Emulation emulate(HostKernel kernel, const Launch& launch, const Memory& memory, i64 resume_at) {
  Block block(kernel, launch, memory);
  block.run(0);
  for (i64 number = resume_at; number < launch.blocks && block.result.fault.empty(); ++number) {
    block.run(static_cast<u32>(number));
  }
  return block.result;
}

}  // namespace poolcheck::kernels
