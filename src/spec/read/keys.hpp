#pragma once

#include <array>
#include <string_view>

/// The keys of each mapping in a spec. A test holds the JSON Schema against these tables.
namespace poolcheck::spec::keys {

struct Key {
  std::string_view name;
  bool required = false;
};

constexpr auto kEntry = std::to_array<Key>({{"ref_api"},
                                            {"family"},
                                            {"status", true},
                                            {"signature", true},
                                            {"workloads"},
                                            {"roofline", true},
                                            {"source"},
                                            {"check"},
                                            {"torch_compile_fullgraph"},
                                            {"variant_of"}});
constexpr auto kSignature = std::to_array<Key>({{"inputs", true},
                                                {"outputs"},
                                                {"params"},
                                                {"shape_rules"},
                                                {"dtype_combos"},
                                                {"static_dims"}});
constexpr auto kTensor = std::to_array<Key>({{"dtype", true},
                                             {"shape"},
                                             {"optional"},
                                             {"mutated"},
                                             {"constraints"},
                                             {"layout"},
                                             {"note"},
                                             {"present"},
                                             {"write_only"}});
constexpr auto kParam = std::to_array<Key>({{"type", true}, {"default"}, {"kw_only"}, {"note"}});
/// Beside these, a workload has shapes, params and its family's own keys.
constexpr auto kWorkload = std::to_array<Key>({{"dtypes", true}, {"label"}, {"memory_format"}});
constexpr auto kRoofline = std::to_array<Key>({{"vars"}, {"flops"}, {"bytes"}, {"func"}});
constexpr auto kSource = std::to_array<Key>(
    {{"kernel"}, {"kernel_map"}, {"op"}, {"test"}, {"bench"}, {"bench_manifest_driven"}});
constexpr auto kCheck = std::to_array<Key>(
    {{"kernel"},       {"reference"},    {"sources"},   {"tolerance"},   {"flop_band"},
     {"bytes_reason"}, {"flops_reason"}, {"layouts"},   {"alignment"},   {"deliberate"},
     {"precision"},    {"family"},       {"rules"},     {"independent"}, {"deterministic"},
     {"inputs"},       {"values"},       {"waive"},     {"gradient_of"}, {"random"},
     {"build"},        {"autotune"},     {"arithmetic"}});
constexpr auto kValues = std::to_array<Key>(
    {{"range"}, {"index"}, {"offsets"}, {"distinct"}, {"sorted"}, {"sentinel"}, {"empty"}});
constexpr auto kWaiver = std::to_array<Key>({{"cases"}, {"fills"}, {"when"}, {"reason", true}});
/// What a waiver's `fills` may name. docs/cases.md describes them.
constexpr auto kFills = std::to_array<std::string_view>(
    {"non-finite", "normal", "negative",  "lowest",     "ties",   "nans",   "specials", "ones",
     "large",      "wide",   "quotients", "neighbours", "mixed",  "offset", "tiny",     "steep",
     "exact",      "zeros",  "scales",    "tails",      "sparse", "masked", "outlier"});
constexpr auto kRandom = std::to_array<Key>(
    {{"kind", true}, {"input", true}, {"output", true}, {"p", true}, {"seed"}, {"mask"}});
constexpr auto kBuild = std::to_array<Key>({{"include"}, {"flags"}, {"libraries"}});
constexpr auto kTolerance = std::to_array<Key>({{"rtol"}, {"atol"}});
constexpr auto kDeliberate = std::to_array<Key>({{"when", true}, {"reason", true}});

constexpr auto kOverlay = std::to_array<Key>({{"ref_api"},
                                              {"status"},
                                              {"signature"},
                                              {"workloads"},
                                              {"roofline"},
                                              {"check"},
                                              {"remove_rules"},
                                              {"rename"},
                                              {"rows"}});

// TileOPs' parametric dialect.
constexpr auto kParametricEntry = std::to_array<Key>({{"ref_api"},
                                                      {"family"},
                                                      {"status", true},
                                                      {"signature", true},
                                                      {"workloads"},
                                                      {"roofline", true},
                                                      {"composition"},
                                                      {"check"},
                                                      {"torch_compile_fullgraph"}});
constexpr auto kParametricSignature = std::to_array<Key>({{"forall"},
                                                          {"params"},
                                                          {"inputs"},
                                                          {"outputs"},
                                                          {"types"},
                                                          {"let"},
                                                          {"shape_rules"},
                                                          {"dtype_combos"}});
constexpr auto kParametricInput = std::to_array<Key>({{"dtype", true},
                                                      {"shape", true},
                                                      {"type"},
                                                      {"default"},
                                                      {"optional"},
                                                      {"mutated"},
                                                      {"write_only"},
                                                      {"values"},
                                                      {"requires"},
                                                      {"contiguous"},
                                                      {"device"},
                                                      {"kw_only"},
                                                      {"overlaps"},
                                                      {"note"}});
constexpr auto kParametricOutput = std::to_array<Key>({{"dtype", true},
                                                       {"shape", true},
                                                       {"nullable"},
                                                       {"buffer"},
                                                       {"alias"},
                                                       {"contiguous"},
                                                       {"device"},
                                                       {"overlaps"},
                                                       {"note"}});
constexpr auto kFamily = std::to_array<Key>({{"params", true}, {"match", true}, {"cases", true}});
constexpr auto kFamilyCase = std::to_array<Key>({{"when", true}, {"is", true}});
constexpr auto kParametricRoofline = std::to_array<Key>({{"flops"}, {"bytes"}, {"func"}});

}  // namespace poolcheck::spec::keys
