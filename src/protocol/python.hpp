// What the worker asks of a Python host (python/poolcheck_host/server.py), beside the requests of
// harness.hpp. Any reply may instead be a Failure.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "protocol/harness.hpp"

namespace poolcheck::protocol {

/// What a host sends first, unasked.
struct Hello {
  pid_t process = 0;
  POOLCHECK_FIELDS(process)
};

/// Picks the function that later requests call.
struct Import {
  static constexpr std::string_view kName = "import";
  using Reply = Done;
  std::optional<std::filesystem::path> file;  ///< Without one, `symbol` is a spec's `ref_api`.
  std::string symbol;                         ///< Empty for the default.
  std::vector<std::string> inputs;
  std::vector<std::string> params;
  /// For a function that is no kernel: variables of the environment that would loosen its
  /// arithmetic.
  std::optional<std::vector<std::string>> unset;
  bool eager = false;    ///< It is a reference, to be run as a kernel.
  bool compile = false;  ///< Through torch.compile.
  POOLCHECK_FIELDS(file, symbol, inputs, params, unset, eager, compile)
};

struct SetThreads {
  static constexpr std::string_view kName = "set_threads";
  using Reply = Done;
  int count = 0;  ///< 0 is PyTorch's default.
  POOLCHECK_FIELDS(count)
};

/// The checked call is the backward pass of this call. Its inputs are this call's, then a gradient
/// for each of `outputs`. It gives the gradient of each of `inputs`.
struct Backward {
  Call call;
  std::vector<std::size_t> inputs;
  std::vector<std::size_t> outputs;
  std::vector<std::size_t> mutated;  ///< The inputs that the forward pass writes.
  std::vector<bool> present;         ///< For each of the forward pass's outputs.
  POOLCHECK_FIELDS(call, inputs, outputs, mutated, present)
};

/// How the kernel is called from the next Check on.
struct Configure {
  static constexpr std::string_view kName = "configure";
  using Reply = Done;
  std::optional<std::uint64_t> seed;  ///< For PyTorch's generators, before each call.
  std::optional<int> configuration;   ///< The one that Triton's autotuners use, instead of tuning.
  std::optional<Backward> backward;
  POOLCHECK_FIELDS(seed, configuration, backward)
};

struct Observed {
  std::string alias;       ///< In words, a returned output that is a view of an input.
  int configurations = 0;  ///< The most that an autotuner had, if one was chosen for it.
  /// The outputs in Backward through which autograd finds no way back.
  std::vector<std::size_t> detached;
  POOLCHECK_FIELDS(alias, configurations, detached)
};

/// Asks what Python alone can see of the calls since Check.
struct Observe {
  static constexpr std::string_view kName = "observe";
  using Reply = Observed;
  POOLCHECK_FIELDS()
};

/// A plain call, on the CPU and with no guards. Tensors in the shared memory are contiguous.
struct Arguments {
  Call call;
  std::vector<std::optional<Address>> sources;  ///< Unset for an input whose shape alone is given.
  POOLCHECK_FIELDS(call, sources)
};

struct Returned {
  std::vector<TensorDesc> tensors;  ///< Not `present` for None.
  std::vector<Address> offsets;
  std::size_t bytes = 0;  ///< The shared memory's new size.
  POOLCHECK_FIELDS(tensors, offsets, bytes)
};

struct Evaluate {
  static constexpr std::string_view kName = "evaluate";
  using Reply = Returned;
  Arguments arguments;
  std::uint64_t seed = 0;  ///< For Python's, NumPy's and PyTorch's generators.
  POOLCHECK_FIELDS(arguments, seed)
};

/// As ref::replay_of takes them. The graph is null if the function needs values that it lacked.
// NOLINTNEXTLINE(bugprone-exception-escape): a null Json throws nothing.
struct Traced {
  Json graph;
  Returned constants;
  POOLCHECK_FIELDS(graph, constants)
};

/// Records the ATen calls that the function makes.
struct Trace {
  static constexpr std::string_view kName = "trace";
  using Reply = Traced;
  Arguments arguments;
  POOLCHECK_FIELDS(arguments)
};

struct Loaded {
  std::vector<std::filesystem::path> files;
  std::map<std::string, std::string> packages;
  std::string definition;  ///< Where the function's code is, if that alone says what it does.
  POOLCHECK_FIELDS(files, packages, definition)
};

/// Asks what the function has imported and read so far.
struct ListLoaded {
  static constexpr std::string_view kName = "list_loaded";
  using Reply = Loaded;
  POOLCHECK_FIELDS()
};

}  // namespace poolcheck::protocol
