#include "cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "cli/terminal.hpp"
#include "report/format.hpp"
#include "report/verdict.hpp"

namespace poolcheck::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

}  // namespace

Progress::Progress() : terminal_(terminal_width(STDERR_FILENO).has_value()) {}

Progress::~Progress() {
  if (terminal_) std::cerr << kClearLine;
}

void Progress::started(const run::Machine& machine, std::size_t devices, cost::Level level) {
  std::string text =
      fmt::format("Running on {}: {}{}\n", machine.device.kind,
                  devices > 1 ? fmt::format("{} x ", devices) : "", machine.device.name);
  if (level == cost::Level::none) {
    // Nothing was asked for that could be missing.
  } else if (machine.device.kind == "cpu") {
    text += fmt::format("Only values are checked; time, bytes and FLOPs are not measured{}\n",
                        machine.why_no_gpu.empty() ? "" : ": " + machine.why_no_gpu);
  } else if (!machine.why_no_times.empty()) {
    text += fmt::format("Time is not measured: {}\n", machine.why_no_times);
  } else if (level == cost::Level::all && !machine.why_no_counters.empty()) {
    text += fmt::format("Bytes and FLOPs are not measured: {}\n", machine.why_no_counters);
  }
  std::cerr << text;
}

void Progress::show(const std::string& activity) {
  if (!terminal_) return;
  const std::scoped_lock lock(mutex_);
  std::cerr << fmt::format("{}{:.{}}", kClearLine, report::printable(tally() + activity),
                           terminal_width(STDERR_FILENO).value_or(1) - 1);
}

void Progress::count(const report::CaseResult& result) {
  const std::scoped_lock lock(mutex_);
  ++done_;
  if (report::failed(result)) ++failed_;
}

void Progress::finish(const std::string& op) {
  const std::scoped_lock lock(mutex_);
  if (!terminal_) std::cerr << report::printable(tally() + op) + '\n';
}

std::string Progress::tally() const {
  return fmt::format("[{}/{}{}] ", done_, total_,
                     failed_ > 0 ? fmt::format(", {} failed", failed_) : "");
}

}  // namespace poolcheck::cli
