#include "spec/parametric/costs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

#include "base/params.hpp"
#include "spec/expr/primitives.hpp"

namespace poolcheck::spec::parametric {
namespace {

using expr::Fault;
using expr::narrowed;
using Int = std::int64_t;
using Wide = __int128;

/// Bounds the loops over a window's taps and a call's queries.
constexpr Int kMaxSteps = Int{1} << 24;

Int times(const Shape& factors) {
  Int product = 1;
  for (const Int factor : factors) product = narrowed(Wide{product} * factor);
  return product;
}

void check_steps(Wide steps) {
  if (steps > kMaxSteps)
    throw Fault(fmt::format("it takes more than {} steps, which is the limit", kMaxSteps), true);
}

/// An accepted call, by the names that TileOPs' entries use.
struct BoundCall {
  const OpSpec& op;
  const Binding& binding;
  bool only_rows_needed;  ///< Later revisions count only the rows of attention that a query needs.

  [[nodiscard]] const Literal* find(const std::string& name) const {
    const auto symbol = binding.symbols.find(name);
    return symbol != binding.symbols.end() ? &symbol->second : binding.call.param(name);
  }
  [[nodiscard]] expr::Value value(const std::string& name) const {
    if (const Literal* found = find(name)) return expr::Value(*found);
    throw Fault(fmt::format("it needs '{}', which the entry does not have", name));
  }
  Int operator[](const std::string& name) const { return value(name).as_int(); }
  [[nodiscard]] Int get(const std::string& name, Int otherwise) const {
    return find(name) ? (*this)[name] : otherwise;
  }
  /// Null if the input is absent.
  [[nodiscard]] const TensorDesc* input(std::string_view name) const {
    const auto found = std::ranges::find(binding.call.inputs, name, &TensorDesc::name);
    return found != binding.call.inputs.end() && found->present ? &*found : nullptr;
  }
  /// The lengths between an input's offsets.
  [[nodiscard]] Shape segments(std::string_view name) const {
    if (const TensorDesc* offsets = input(name)) {
      const auto& domain = binding.domains[offsets - binding.call.inputs.data()];
      if (domain && domain->kind == ValueKind::given && !domain->values.empty()) {
        Shape steps(domain->values.size());
        std::adjacent_difference(domain->values.begin(), domain->values.end(), steps.begin());
        return {steps.begin() + 1, steps.end()};
      }
    }
    throw Fault(fmt::format("it needs the values of '{}'", name));
  }
  [[nodiscard]] Int bytes() const { return derived_bytes(op, binding); }
  /// The bytes of an input that are not read, if `read` of its `whole` parts are.
  [[nodiscard]] Int unread(std::string_view name, Int read, Int whole) const {
    const Wide held = input(name) ? byte_count(*input(name)) : 0;
    return whole > 0 ? narrowed(held - held * read / whole) : 0;
  }
};

/// One spatial axis of a pooling or a convolution.
struct WindowAxis {
  Int length;
  Int outputs;
  Int kernel;
  Int stride;
  Int padding;
  Int dilation;
};

struct WindowWork {
  Int taps = 1;  ///< Those inside the input.
  Int seen = 1;  ///< The input positions that some tap reads.
  Int positions = 1;
  Int outputs = 1;

  void add(const WindowAxis& axis) {
    check_steps(axis.kernel);
    // Tap j reads the positions stride * i + remainder, for a range of i.
    std::vector<std::tuple<Int, Int, Int>> ranges;
    Wide inside = 0;
    for (Int j = 0; j < axis.kernel; ++j) {
      const Int start = narrowed(Wide{j} * axis.dilation - axis.padding);
      const Wide shift = -Wide{expr::ceil_div(narrowed(-Wide{start}), axis.stride)};
      const Int remainder = narrowed(start - shift * axis.stride);
      const Int first = narrowed(std::max<Wide>(shift, 0));
      const Int end = narrowed(
          std::min<Wide>(shift + axis.outputs,
                         expr::ceil_div(narrowed(Wide{axis.length} - remainder), axis.stride)));
      if (first >= end) continue;
      inside += end - first;
      ranges.emplace_back(remainder, first, end);
    }
    std::ranges::sort(ranges);
    Int distinct = 0;
    std::pair<Int, Int> reached{-1, 0};
    for (const auto& [remainder, first, end] : ranges) {
      const Int from = reached.first == remainder ? std::max(first, reached.second) : first;
      distinct += std::max<Int>(end - from, 0);
      reached = {remainder, std::max(from, end)};
    }
    taps = times({taps, narrowed(inside)});
    seen = times({seen, distinct});
    positions = times({positions, axis.length});
    outputs = times({outputs, axis.outputs});
  }
};

/// The letters that end the names of the window's sizes, as in kH and kW.
std::string_view axis_letters(const BoundCall& call) {
  return call.find("L_in") ? "W" : call.find("kD") ? "DHW" : "HW";
}

Prediction pooling(const BoundCall& call) {
  WindowWork work;
  for (const char letter : axis_letters(call)) {
    const std::string axis(1, letter);
    const std::string size = call.find("L_in") ? "L" : axis;
    work.add({call[size + "_in"], call[size + "_out"], call["k" + axis], call["s" + axis],
              call["p" + axis], call.get("d" + axis, 1)});
  }
  const Wide divisions = call.find("count_include_pad") ? work.outputs : 0;
  return {times({call["N"], call["C"], narrowed(work.taps + divisions)}),
          call.bytes() - call.unread("input", work.seen, work.positions)};
}

Prediction convolution(const BoundCall& call) {
  WindowWork work;
  const bool same = is_text(param(call.binding.call.params, "padding"), "same");
  const bool one_axis = call.find("L_in") != nullptr;
  for (const char letter : axis_letters(call)) {
    const std::string axis(1, letter);
    const Int kernel = call["k" + axis];
    const Int dilation = call["d" + axis];
    work.add({call[one_axis ? "L_in" : axis], call[one_axis ? "L_out" : "out_" + axis], kernel,
              call["s" + axis],
              same ? narrowed(dilation * (Wide{kernel} - 1) / 2) : call["p" + axis], dilation});
  }
  const Wide additions = call.input("bias") ? work.outputs : 0;
  return {times({call["N"], call["C_out"],
                 narrowed(times({2, call["C_in_g"], work.taps}) + additions)}),
          call.bytes() - call.unread("input", work.seen, work.positions)};
}

Prediction adaptive_pooling(const BoundCall& call) {
  // Two neighbouring bins share a row unless their border falls between rows.
  const auto reads = [](Int length, Int bins) {
    if (length < 0 || bins < 0) throw Fault("a size is negative");
    return narrowed(Wide{length} + bins - std::gcd(length, bins));
  };
  return {times({times(call.value("B").as_shape()), call["C"], reads(call["H_in"], call["H_out"]),
                 reads(call["W_in"], call["W_out"])}),
          call.bytes()};
}

/// What the queries of some requests see. The last query is aligned with the last key.
struct Visible {
  Int scores = 0;
  Int queries = 0;                         ///< That see a key.
  Int keys = 0;                            ///< That some query sees.
  Int requests = 0;                        ///< That have such a query.
  std::vector<std::pair<Int, Int>> spans;  ///< Of each request's keys: the first and the end.

  Visible(const BoundCall& call, const Shape& query_counts, const Shape& key_counts) {
    if (query_counts.size() != key_counts.size()) throw Fault("the numbers of requests differ");
    check_steps(std::accumulate(query_counts.begin(), query_counts.end(), Wide{0}));
    const Int left = call.get("window_size_left", -1);
    const Int right = call["is_causal"] != 0 ? 0 : call.get("window_size_right", -1);
    for (std::size_t i = 0; i < query_counts.size(); ++i)
      add(query_counts[i], key_counts[i], left, right);
  }

  /// A negative `left` or `right` leaves that side of the window open.
  void add(Int query_count, Int key_count, Int left, Int right) {
    std::optional<std::pair<Int, Int>> span;
    for (Wide at = Wide{key_count} - query_count; at < key_count; ++at) {
      const Int first = left < 0 ? 0 : narrowed(std::max<Wide>(at - left, 0));
      const Int end = right < 0 ? key_count : narrowed(std::min<Wide>(at + right + 1, key_count));
      if (first >= end) continue;
      scores = narrowed(Wide{scores} + end - first);
      ++queries;
      span = {span ? span->first : first, end};
    }
    if (!span) return;
    keys = narrowed(Wide{keys} + span->second - span->first);
    ++requests;
    spans.push_back(*span);
  }

  /// The positions below `limit` that some request sees. Later ones count as the last.
  [[nodiscard]] Int positions(Int limit) const {
    std::vector<std::pair<Int, Int>> sorted = spans;
    std::ranges::sort(sorted);
    Int covered = 0;
    Int reached = 0;
    for (const auto& [first, end] : sorted) {
      const Int from = std::max(std::min(first, limit - 1), reached);
      reached = std::max(from, std::min(end, limit));
      covered += reached - from;
    }
    return covered;
  }
};

/// Two products and a softmax for each score, and a division for each output element.
Int attention_flops(const BoundCall& call, const Visible& visible, Wide key_width,
                    Wide value_width) {
  const bool capped = call.find("softcap") && call.value("softcap").truthy();
  const Int per_score = narrowed(2 * key_width + 2 * value_width + (capped ? 8 : 5));
  const Int per_query = narrowed(value_width + (call.input("sinks") ? 3 : 0));
  return times({call["H"], narrowed(Wide{times({visible.scores, per_score})} +
                                    times({visible.queries, per_query}))});
}

/// `copies` batches of the requests with these numbers of queries and keys.
Prediction attention(const BoundCall& call, const Shape& queries, const Shape& keys, Int copies) {
  const Visible visible(call, queries, keys);
  const Int flops = times({copies, attention_flops(call, visible, call["D"], call["D"])});
  Wide bytes = call.bytes();
  if (!call.only_rows_needed) return {flops, narrowed(bytes)};
  const auto total = [](const Shape& counts) {
    return narrowed(std::accumulate(counts.begin(), counts.end(), Wide{0}));
  };
  bytes -= call.unread("q", visible.queries, total(queries));
  for (const char* name : {"k", "v"}) bytes -= call.unread(name, visible.keys, total(keys));
  for (const char* name : {"q_scale", "k_scale", "v_scale"})
    bytes -= call.unread(name, visible.requests, std::ssize(queries));
  for (const char* name : {"rope_cos", "rope_sin"}) {
    const TensorDesc* table = call.input(name);
    if (table && !table->shape.empty())
      bytes -= call.unread(name, visible.positions(table->shape[0]), table->shape[0]);
  }
  return {flops, narrowed(bytes)};
}

Prediction latent_attention(const BoundCall& call) {
  const Shape lengths = call.segments("cu_seqlens");
  return {attention_flops(call, Visible(call, lengths, lengths), Wide{call["DN"]} + call["PE"],
                          call["DV"]),
          call.bytes()};
}

struct Formula {
  std::string_view name;
  Prediction (*predict)(const BoundCall& call);
};
constexpr auto kFormulas = std::to_array<Formula>({
    {"pool_roofline", pooling},
    {"conv_roofline", convolution},
    {"adaptive_pool2d_roofline", adaptive_pooling},
    {"gqa_dense_fwd_roofline",
     [](const BoundCall& call) {
       return attention(call, {call["S_q"]}, {call["S_kv"]}, call["B"]);
     }},
    {"gqa_varlen_fwd_roofline",
     [](const BoundCall& call) {
       return attention(call, call.segments("cu_seqlens_q"), call.segments("cu_seqlens_kv"), 1);
     }},
    {"mla_varlen_fwd_roofline", latent_attention},
});

}  // namespace

std::int64_t derived_bytes(const OpSpec& op, const Binding& binding) {
  std::int64_t bytes = tensor_bytes(op, binding);
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    if (op.program->tensors[i].determined && !binding.written[i])
      bytes -= byte_count(binding.call.inputs[i]);
  }
  return bytes;
}

CostFunction cost_function(std::string_view dotted_name) {
  const auto* formula =
      std::ranges::find(kFormulas, dotted_name.substr(dotted_name.rfind('.') + 1), &Formula::name);
  if (formula == kFormulas.end()) return {};
  const bool later_revision = dotted_name.starts_with("tileops._perf.");
  return [formula, later_revision](const OpSpec& op, const Binding& binding) {
    return formula->predict({op, binding, later_revision});
  };
}

}  // namespace poolcheck::spec::parametric
