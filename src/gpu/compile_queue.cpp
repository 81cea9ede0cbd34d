#include "gpu/compile_queue.hpp"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "base/channel.hpp"
#include "base/cores.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "gpu/disassembly.hpp"

namespace poolcheck::gpu {
namespace {

// Each takes about 100 MB.
constexpr std::size_t kMostCompilers = 16;
// A compiler is slow to start, and more work often follows.
constexpr std::chrono::seconds kLongestIdle{1};

thread_local bool will_be_counted = false;

struct CompileJob {
  std::filesystem::path cubin;
  Source source;
  int architecture = 0;
  bool counted = false;
};

/// A `poolcheck-compiler` process. It ends when its socket closes.
class Compiler {
 public:
  Compiler() {
    auto [ours, theirs] = socket_pair();
    process_ = spawn({install_root() / "bin" / "poolcheck-compiler"},
                     {.redirections = {{theirs.get(), kCompilerSocket}}});
    channel_.emplace(std::move(ours));
  }
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  ~Compiler() {
    channel_.reset();
    wait_for(process_);
  }

  /// False if the process has ended.
  bool compile(const CompileJob& job) {
    Json headers = Json::array();
    for (const auto& [name, text] : job.source.headers)
      headers.push_back(Json::array({name, text}));
    const Json request{{"text", job.source.text},
                       {"headers", std::move(headers)},
                       {"this_architecture_only", job.source.this_architecture_only},
                       {"architecture", job.architecture}};
    return channel_->send(dump(request)) && channel_->receive();
  }

 private:
  pid_t process_ = 0;
  std::optional<Channel> channel_;
};

class CompileQueue {
 public:
  void add(CompileJob job) {
    const std::scoped_lock lock(mutex_);
    if (!finished_.try_emplace(job.cubin, false).second) return;
    waiting_.push_back(std::move(job));
    if (waiting_.size() > idle_threads_ && threads_ < most_threads_) {
      std::thread(&CompileQueue::serve, this).detach();
      ++threads_;
      ++idle_threads_;
    }
    has_work_.notify_one();
  }

  void wait_for(const std::filesystem::path& cubin) {
    std::unique_lock lock(mutex_);
    if (!finished_.contains(cubin)) return;
    const auto job = std::ranges::find(waiting_, cubin, &CompileJob::cubin);
    if (job != waiting_.end()) std::rotate(waiting_.begin(), job, job + 1);
    has_finished_.wait(lock, [&] { return finished_[cubin]; });
  }

 private:
  static void run(const CompileJob& job, std::optional<Compiler>& compiler) try {
    if (!std::filesystem::exists(job.cubin)) {
      if (!compiler) compiler.emplace();
      if (!compiler->compile(job)) compiler.reset();
    }
    if (job.counted) disassemble_before_loading(read_file(job.cubin));
  } catch (const std::exception&) {
    return;
  }

  void serve() {
    std::optional<Compiler> compiler;
    std::unique_lock lock(mutex_);
    while (has_work_.wait_for(lock, kLongestIdle, [&] { return !waiting_.empty(); })) {
      const CompileJob job = std::move(waiting_.front());
      waiting_.pop_front();
      --idle_threads_;
      lock.unlock();
      run(job, compiler);
      lock.lock();
      ++idle_threads_;
      finished_[job.cubin] = true;
      has_finished_.notify_all();
    }
    --idle_threads_;
    --threads_;
  }

  const std::size_t most_threads_ = std::min(usable_cores(), kMostCompilers);
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_finished_;
  std::deque<CompileJob> waiting_;
  std::map<std::filesystem::path, bool> finished_;  ///< Of each job that was ever added.
  std::size_t threads_ = 0;
  std::size_t idle_threads_ = 0;
};

CompileQueue& compile_queue() {
  // Never destroyed: its threads may still run while the process exits.
  static auto* const instance = new CompileQueue;
  return *instance;
}

}  // namespace

void compile_ahead(const Source& source, int architecture) {
  compile_queue().add({cubin_path(source, architecture), source, architecture, will_be_counted});
}

void wait_for_compiler(const std::filesystem::path& cubin) { compile_queue().wait_for(cubin); }

void expect_counting(bool expected) { will_be_counted = expected; }

}  // namespace poolcheck::gpu
