#pragma once

#include <cstdint>
#include <vector>

#include "cases/case.hpp"
#include "spec/model.hpp"

namespace poolcheck::cases {

enum class Depth : std::uint8_t { quick, thorough };

/// A case for each workload and dtype, in the spec's order. A row that the spec does not accept is
/// there too, with as much of its call as is known: `spec::bind_workload` says why.
std::vector<Case> declared(const spec::OpSpec& op, std::uint64_t seed);

/// A default run of an op that is not local (space.hpp) has no more generated cases than this.
inline constexpr std::size_t kMaxQuickCases = 149;

/// The cases that break kernels, all accepted by the spec and within the layouts that it promises.
/// The quick set's calls and ids depend on the spec alone, and `seed` picks the values. The
/// thorough set starts with the quick one, and `seed` picks some of its calls too. A hostile fill
/// on a declared shape keeps that workload's label. A recipe that would be dealt a dtype outside
/// `dtypes` gets one of those instead; none selects every dtype.
std::vector<Case> generated(const spec::OpSpec& op, Depth depth, std::uint64_t seed,
                            const std::vector<Dtype>& dtypes = {});

}  // namespace poolcheck::cases
