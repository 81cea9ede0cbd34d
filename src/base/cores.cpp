#include "base/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace poolcheck {

std::size_t usable_cores(const std::filesystem::path& cpu_max) {
  cpu_set_t allowed;
  double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  // The file holds "QUOTA PERIOD", or "max PERIOD".
  double quota = 0;
  double period = 0;
  if (std::ifstream(cpu_max) >> quota >> period && quota > 0 && period > 0) {
    cores = std::min(cores, std::ceil(quota / period));
  }
  return static_cast<std::size_t>(cores);
}

}  // namespace poolcheck
