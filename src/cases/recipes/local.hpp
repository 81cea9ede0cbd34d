// Recipes for ops that pool, resize or broadcast (Space::is_local). Each function proposes the
// cases for one kind of fault; those that do not apply add nothing.
#pragma once

#include <cstdint>
#include <vector>

#include "cases/generate.hpp"
#include "cases/suite.hpp"

namespace poolcheck::cases {

// windows.cpp
void add_windows(const Space& space, Suite& suite);
void add_resizes(const Space& space, Suite& suite);

// broadcasts.cpp
void add_broadcasts(const Space& space, Suite& suite);

// local_values.cpp
void add_values(const Space& space, Suite& suite, Depth depth);
void add_lanes(const Space& space, Suite& suite);
void add_settings(const Space& space, Suite& suite);

// local_shapes.cpp
void add_views(const Space& space, Suite& suite);
void add_alignments(const Space& space, Suite& suite);
void add_edges(const Space& space, Suite& suite);
void add_long_axes(const Space& space, Suite& suite);
void add_near_workloads(const Space& space, Suite& suite);

// local_thorough.cpp
void add_one_off_workloads(const Space& space, Suite& suite);
void add_random(const Space& space, Suite& suite, std::uint64_t seed);
void add_huge(const Space& space, Suite& suite);

/// Values that show a wrong index. Distinct ones would not: they make an equality false everywhere.
inline Fill telling_fill(const Space& space) {
  const auto& outputs = space.op.outputs;
  const bool compares = !outputs.empty() && outputs.front().dtypes == std::vector{Dtype::boolean};
  return compares ? Fill::ties : Fill::normal;
}

}  // namespace poolcheck::cases
