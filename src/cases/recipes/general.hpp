// Recipes for any op, from its spec alone. Each function proposes the cases for one kind of fault;
// those that do not apply add nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cases/explorer.hpp"
#include "cases/generate.hpp"
#include "cases/suite.hpp"

namespace poolcheck::cases {

// fills.cpp
void add_fills(const Explorer& explorer, Suite& suite);
void add_declared_fills(const Explorer& explorer, Suite& suite);
/// Floating inputs get the fill, and the others normal values. If none is floating, all get it.
Proposal filled(std::string label, Call call, Fill fill);
/// Only this input gets the fill.
Proposal filled_alone(std::string label, Call call, std::size_t input, Fill fill);
/// With values that show a wrong index or a dropped element.
Proposal telling(std::string label, Call call);

// settings.cpp and rules.cpp. Each gives the variants that are worth trying at other sizes.
std::vector<Variant> add_params(const Explorer& explorer, Suite& suite);
std::vector<Variant> add_ranks(const Explorer& explorer, Suite& suite);
std::vector<Variant> add_branches(const Explorer& explorer, Suite& suite);
std::vector<Variant> add_multiples(const Explorer& explorer, Suite& suite);
/// The base with every optional input that it can have.
Variant with_optional_inputs(const Explorer& explorer);

// sizes.cpp
void add_rows(const Explorer& explorer, Suite& suite);
void add_edge_sizes(const Explorer& explorer, Suite& suite);
void add_far_sizes(const Explorer& explorer, Suite& suite, Depth depth);
void add_random_sizes(const Explorer& explorer, Suite& suite, const std::vector<Variant>& variants,
                      std::uint64_t seed);
void add_huge_size(const Explorer& explorer, Suite& suite);

// tiles.cpp
void add_tile_sizes(const Explorer& explorer, Suite& suite, const std::vector<Variant>& variants);

// layouts.cpp
void add_layouts(const Explorer& explorer, Suite& suite);

// family.cpp
void add_family_recipes(const Explorer& explorer, Suite& suite);

}  // namespace poolcheck::cases
