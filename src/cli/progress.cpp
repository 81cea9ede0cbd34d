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

Progress::Progress(std::size_t total)
    : terminal_(terminal_width(STDERR_FILENO).has_value()), total_(total) {}

Progress::~Progress() {
  if (terminal_) std::cerr << kClearLine;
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
  if (!terminal_) std::cerr << report::printable(tally() + op) + '\n';
}

std::string Progress::tally() const {
  return fmt::format("[{}/{}{}] ", done_, total_,
                     failed_ > 0 ? fmt::format(", {} failed", failed_) : "");
}

}  // namespace poolcheck::cli
