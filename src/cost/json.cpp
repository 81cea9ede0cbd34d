#include "cost/json.hpp"

#include <array>

#include "base/json.hpp"
#include "cost/launches.hpp"

namespace poolcheck::cost {
namespace {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class Enum>
Json name_or_null(const std::optional<Enum>& value) {
  return value ? Json(name(*value)) : Json();
}

/// The value at `key`; null if there is none, so that a later release can add keys.
const Json& field(const Json& object, const char* key) {
  static const Json null;
  return object.contains(key) ? object.at(key) : null;
}

template <class T>
std::optional<T> optional_at(const Json& object, const char* key) {
  const Json& value = field(object, key);
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

template <class T>
void read_into(T& value, const Json& object, const char* key) {
  value = optional_at<T>(object, key).value_or(T{});
}

std::optional<BytesVerdict> verdict_at(const Json& object, const char* key) {
  const auto text = optional_at<std::string>(object, key);
  if (!text) return std::nullopt;
  for (const auto verdict : {BytesVerdict::match, BytesVerdict::over, BytesVerdict::under}) {
    if (name(verdict) == *text) return verdict;
  }
  throw std::invalid_argument("unknown bytes verdict '" + *text + "'");
}

std::optional<Bound> bound_at(const Json& object, const char* key) {
  const auto text = optional_at<std::string>(object, key);
  if (!text) return std::nullopt;
  return *text == name(Bound::memory) ? Bound::memory : Bound::compute;
}

std::optional<ArithmeticKind> kind_at(const Json& object, const char* key) {
  return parse_arithmetic_kind(optional_at<std::string>(object, key).value_or(""));
}

constexpr auto kTrafficKeys = std::to_array<std::pair<const char*, std::int64_t Traffic::*>>({
    {"read_bytes", &Traffic::read},
    {"written_bytes", &Traffic::written},
    {"copied_bytes", &Traffic::copied},
    {"bulk_written_bytes", &Traffic::written_in_bulk},
    {"dram_written_bytes", &Traffic::dram_written},
    {"l2_read_bytes", &Traffic::l2_read},
    {"l2_written_bytes", &Traffic::l2_written},
    {"l1_read_bytes", &Traffic::l1_read},
    {"requested_bytes", &Traffic::requested},
    {"idle_read_bytes", &Traffic::idle_read},
});

Json timeline_json(const std::vector<Launch>& timeline) {
  Json list = Json::array();
  for (const auto& [name, us, gap_us, resources] : timeline) {
    Json& launch = list.emplace_back(Json{{"name", name}, {"time_us", us}, {"gap_us", gap_us}});
    if (!resources) continue;
    launch.update({{"blocks", resources->blocks},
                   {"threads", resources->threads},
                   {"registers", resources->registers},
                   {"shared_bytes", resources->shared_bytes},
                   {"occupancy", resources->occupancy},
                   {"blocks_per_multiprocessor", resources->blocks_per_multiprocessor}});
  }
  return list;
}

std::vector<Launch> read_timeline(const Json& list) {
  std::vector<Launch> timeline;
  for (const Json& saved : list) {
    if (!saved.contains("time_us")) continue;
    Launch& launch = timeline.emplace_back();
    read_into(launch.name, saved, "name");
    read_into(launch.us, saved, "time_us");
    read_into(launch.gap_us, saved, "gap_us");
    if (!saved.contains("blocks")) continue;
    LaunchResources& resources = launch.resources.emplace();
    read_into(resources.blocks, saved, "blocks");
    read_into(resources.threads, saved, "threads");
    read_into(resources.registers, saved, "registers");
    read_into(resources.shared_bytes, saved, "shared_bytes");
    read_into(resources.occupancy, saved, "occupancy");
    read_into(resources.blocks_per_multiprocessor, saved, "blocks_per_multiprocessor");
  }
  return timeline;
}

void add_counts(Json& launch, const LaunchCounts& counts) {
  launch["name"] = counts.name;
  launch["flops"] = or_null(counts.flops);
  launch["read_bytes"] = or_null(counts.read);
  launch["written_bytes"] = or_null(counts.written);
}

/// One list, with each launch's time and its part of the counters.
Json launches_json(const Cost& cost) {
  Json list = timeline_json(cost.time->timeline);
  const std::vector<LaunchCounts> counts = counts_along_timeline(cost);
  for (std::size_t i = 0; i < counts.size(); ++i) add_counts(list[i], counts[i]);
  return list;
}

/// The contract fixes where each median stands, so only the rest of a timing is in this object.
Json sampling(const std::optional<Timing>& timing) {
  if (!timing) return {};
  return {{"spread_us", timing->spread_us},
          {"samples", timing->samples},
          {"launches", timing->launches},
          {"gap_us", timing->gap_us}};
}

Json median(const std::optional<Timing>& timing) {
  return timing ? Json(timing->median_us) : Json();
}

std::optional<Timing> read_timing(const Json& median_us, const Json& rest) {
  if (median_us.is_null()) return std::nullopt;
  Timing timing{median_us.get<double>()};
  read_into(timing.spread_us, rest, "spread_us");
  read_into(timing.samples, rest, "samples");
  read_into(timing.launches, rest, "launches");
  read_into(timing.gap_us, rest, "gap_us");
  return timing;
}

void add_reason(Json& measured, const char* reading, const std::string& reason) {
  if (!reason.empty()) measured["why_not"][reading] = reason;
}

}  // namespace

void to_json(Json& json, const Counters& counters) {
  const auto& [traffic, arithmetic, why_no_traffic, why_no_arithmetic, kernels, launches,
               listed_kind] = counters;
  json["flops"] = arithmetic ? Json(arithmetic->flops) : Json();
  json["bytes"] = traffic ? Json(traffic->read + traffic->written) : Json();
  json["read_bytes"] = nullptr;
  json["written_bytes"] = nullptr;
  if (traffic) {
    for (const auto& [key, member] : kTrafficKeys) json[key] = *traffic.*member;
  }
  if (arithmetic) {
    json["flops_by_class"] = arithmetic->flops_by_class;
    json["flops_by_kind"] = Json::object();
    for (const auto& [kind, flops] : arithmetic->flops_by_kind) {
      json["flops_by_kind"][name(kind)] = flops;
    }
    json["packed_flops"] = arithmetic->packed_flops;
    json["other_instructions"] = arithmetic->other_by_class;
    json["opcodes"] = arithmetic->opcodes;
    json["unknown_opcodes"] = arithmetic->unknown_opcodes;
  }
  if (!kernels.empty()) json["kernels"] = kernels;
  for (const LaunchCounts& counts : launches) add_counts(json["launches"].emplace_back(), counts);
  if (listed_kind) json["listed_arithmetic"] = name(*listed_kind);
  add_reason(json, "bytes", why_no_traffic);
  add_reason(json, "flops", why_no_arithmetic);
}

void from_json(const Json& json, Counters& counters) {
  counters = {};
  if (!field(json, "read_bytes").is_null()) {
    Traffic& traffic = counters.traffic.emplace();
    for (const auto& [key, member] : kTrafficKeys) read_into(traffic.*member, json, key);
  }
  if (!field(json, "flops").is_null()) {
    Arithmetic& arithmetic = counters.arithmetic.emplace();
    read_into(arithmetic.flops, json, "flops");
    read_into(arithmetic.flops_by_class, json, "flops_by_class");
    read_into(arithmetic.packed_flops, json, "packed_flops");
    read_into(arithmetic.other_by_class, json, "other_instructions");
    read_into(arithmetic.opcodes, json, "opcodes");
    read_into(arithmetic.unknown_opcodes, json, "unknown_opcodes");
    for (const auto& [text, flops] : field(json, "flops_by_kind").items()) {
      arithmetic.flops_by_kind[parse_arithmetic_kind(text).value_or(ArithmeticKind::other)] +=
          flops.get<std::int64_t>();
    }
  }
  for (const Json& saved : field(json, "launches")) {
    counters.launches.push_back({saved.at("name").get<std::string>(),
                                 optional_at<std::int64_t>(saved, "flops"),
                                 optional_at<std::int64_t>(saved, "read_bytes"),
                                 optional_at<std::int64_t>(saved, "written_bytes")});
  }
  counters.listed_kind = kind_at(json, "listed_arithmetic");
  read_into(counters.kernels, json, "kernels");
  read_into(counters.why_no_traffic, field(json, "why_not"), "bytes");
  read_into(counters.why_no_arithmetic, field(json, "why_not"), "flops");
}

void write_cost(Json& item, const Cost& cost, const Assessment& assessment) {
  Json measured = {{"time_us", median(cost.time)}};
  to_json(measured, cost.counters);
  if (cost.time) {
    measured["sampling"] = {{"kernel", sampling(cost.time)},
                            {"baseline", sampling(cost.baseline)},
                            {"floor", sampling(cost.floor)}};
    if (!cost.time->timeline.empty()) measured["launches"] = launches_json(cost);
  }
  if (cost.clocks) {
    measured["clocks"] = {{"sm_mhz", cost.clocks->sm_mhz},
                          {"memory_mhz", cost.clocks->memory_mhz},
                          {"throttled_by", cost.clocks->throttled_by}};
  }
  add_reason(measured, "time", cost.why_no_time);
  add_reason(measured, "baseline", cost.why_no_baseline);
  item["measured"] = std::move(measured);
  item["bytes_verdict"] = name_or_null(assessment.bytes);
  item["baseline_us"] = median(cost.baseline);
  item["floor_us"] = median(cost.floor);
  item["analysis"] = {{"reads", name_or_null(assessment.reads)},
                      {"writes", name_or_null(assessment.writes)},
                      {"rereads", assessment.rereads},
                      {"flop_ratio", or_null(assessment.flop_ratio)},
                      {"flops_in_band", or_null(assessment.flops_in_band)},
                      {"intensity", or_null(assessment.intensity)},
                      {"bound", name_or_null(assessment.bound)},
                      {"arithmetic", name_or_null(assessment.arithmetic)},
                      {"roofline_efficiency", or_null(assessment.roofline_efficiency)},
                      {"floor_efficiency", or_null(assessment.floor_efficiency)},
                      {"share_of_limit", or_null(share_of_limit(assessment))},
                      {"l2_share", or_null(assessment.l2_share)},
                      {"why", or_null(assessment.why)}};
}

Cost read_cost(const Json& item) {
  const Json& measured = field(item, "measured");
  const Json& rest = field(measured, "sampling");
  Cost cost;
  cost.time = read_timing(field(measured, "time_us"), field(rest, "kernel"));
  if (cost.time) cost.time->timeline = read_timeline(field(measured, "launches"));
  cost.baseline = read_timing(field(item, "baseline_us"), field(rest, "baseline"));
  cost.floor = read_timing(field(item, "floor_us"), field(rest, "floor"));
  read_into(cost.why_no_time, field(measured, "why_not"), "time");
  read_into(cost.why_no_baseline, field(measured, "why_not"), "baseline");
  from_json(measured, cost.counters);
  if (const Json& saved = field(measured, "clocks"); !saved.is_null()) {
    Clocks& clocks = cost.clocks.emplace();
    read_into(clocks.sm_mhz, saved, "sm_mhz");
    read_into(clocks.memory_mhz, saved, "memory_mhz");
    read_into(clocks.throttled_by, saved, "throttled_by");
  }
  return cost;
}

Assessment read_assessment(const Json& item) {
  const Json& analysis = field(item, "analysis");
  return {.bytes = verdict_at(item, "bytes_verdict"),
          .reads = verdict_at(analysis, "reads"),
          .writes = verdict_at(analysis, "writes"),
          .flop_ratio = optional_at<double>(analysis, "flop_ratio"),
          .flops_in_band = optional_at<bool>(analysis, "flops_in_band"),
          .intensity = optional_at<double>(analysis, "intensity"),
          .bound = bound_at(analysis, "bound"),
          .roofline_efficiency = optional_at<double>(analysis, "roofline_efficiency"),
          .floor_efficiency = optional_at<double>(analysis, "floor_efficiency"),
          .why = optional_at<std::string>(analysis, "why").value_or(""),
          .arithmetic = kind_at(analysis, "arithmetic"),
          .l2_share = optional_at<double>(analysis, "l2_share"),
          .rereads = optional_at<bool>(analysis, "rereads").value_or(false)};
}

void to_json(Json& json, const TimeSample& sample) {
  json = {{"us", sample.us},
          {"launches", sample.launches},
          {"gap_us", sample.gap_us},
          {"timeline", timeline_json(sample.timeline)}};
}

void from_json(const Json& json, TimeSample& sample) {
  json.at("us").get_to(sample.us);
  json.at("launches").get_to(sample.launches);
  read_into(sample.gap_us, json, "gap_us");
  sample.timeline = read_timeline(field(json, "timeline"));
}

void to_json(Json& json, const Ceilings& ceilings) {
  const auto measured = [](double rate) { return rate > 0 ? Json(rate) : Json(); };
  json = {{"bytes_per_second", ceilings.bytes_per_second},
          {"l2_bytes_per_second", measured(ceilings.l2_bytes_per_second)}};
  for (const CeilingField& each : kCeilingFields) json[each.key] = measured(ceilings.*each.rate);
  json["warp_tensor16_flops_per_second"] = measured(ceilings.warp_tensor16_flops_per_second);
  json["launch_us"] = ceilings.launch_us;
}

void from_json(const Json& json, Ceilings& ceilings) {
  read_into(ceilings.bytes_per_second, json, "bytes_per_second");
  read_into(ceilings.l2_bytes_per_second, json, "l2_bytes_per_second");
  for (const CeilingField& each : kCeilingFields) read_into(ceilings.*each.rate, json, each.key);
  read_into(ceilings.warp_tensor16_flops_per_second, json, "warp_tensor16_flops_per_second");
  read_into(ceilings.launch_us, json, "launch_us");
  if (ceilings.bytes_per_second <= 0 || ceilings.flops_per_second <= 0) {
    throw std::invalid_argument("a device's ceilings must be above 0");
  }
}

}  // namespace poolcheck::cost
