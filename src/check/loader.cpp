#include "check/loader.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "check/exact_arithmetic.hpp"
#include "check/libtorch.hpp"
#include "check/system_files.hpp"

namespace poolcheck::check {
namespace {

namespace fs = std::filesystem;

void require_readable(const KernelName& name) {
  if (name.is_file() && (access(name.file.c_str(), R_OK) != 0 || fs::is_directory(name.file))) {
    read_file(name.file);  // For its message.
  }
}

std::optional<KernelName> python_function(const std::optional<KernelName>& name, const char* role) {
  if (!name) return std::nullopt;
  require_readable(*name);
  if (name->kind == KernelKind::python) return name;
  throw UsageError(fmt::format("{} is no {}: give FILE.py:fn", to_string(*name), role));
}

std::optional<KernelName> named(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(parse_kernel(text));
}

/// With no name, it is the op's `ref_api`.
protocol::Import import_of(const spec::OpSpec& op, const std::optional<KernelName>& name) {
  protocol::Import request{.symbol = name ? name->symbol : op.ref_api};
  if (name) request.file = fs::absolute(name->file);
  for (const spec::TensorSpec& input : op.inputs) request.inputs.push_back(input.name);
  for (const spec::ParamSpec& param : op.params) request.params.push_back(param.name);
  return request;
}

bool has_ref_api(const spec::OpSpec& op) { return !op.ref_api.empty() && op.ref_api != "none"; }

void refuse_self_comparison(const KernelName& kernel, const std::optional<KernelName>& reference) {
  const auto symbol = [](const KernelName& name) {
    return name.symbol.empty() ? "run" : name.symbol;
  };
  if (kernel.kind != KernelKind::python || !reference) return;
  if (!fs::equivalent(kernel.file, reference->file) || symbol(kernel) != symbol(*reference)) return;
  throw UsageError(fmt::format(
      "the kernel and the reference are the same function, `{}` of {}, which would pass whatever "
      "it did: name another as the reference. To run the reference as a kernel, give --kernel "
      "torch",
      symbol(kernel), kernel.file.string()));
}

void refuse_backward(const spec::OpSpec& op, const KernelName& kernel) {
  if (kernel.kind == KernelKind::builtin || kernel.is_native_file()) {
    throw UsageError(fmt::format(
        "--backward needs a Python kernel, and {} is native: give its backward pass a spec of its "
        "own, with `check.gradient_of: {}`",
        to_string(kernel), op.name));
  }
  if (op.check.random || !op.check.gradient_of.empty()) {
    throw UsageError(fmt::format("--backward cannot check {}, which is {}", op.name,
                                 op.check.random ? "random" : "itself a gradient"));
  }
}

PythonHost& host_of(PythonHost& host) { return host; }
PythonHost& host_of(PythonRunner& runner) { return runner.host(); }

/// Imports the function in the slot's process, or in a new one if that has held another file.
template <class Slot, class... Arguments>
auto& fill(Slot& slot, const protocol::Import& request, Arguments&... arguments) {
  auto process = std::move(slot.process);  // A failed import may leave modules half made.
  if (!process || !host_of(*process).alive() || slot.request.file != request.file ||
      slot.request.eager != request.eager) {
    process.reset();
    process = std::make_unique<typename decltype(process)::element_type>(arguments...);
  }
  host_of(*process).import(request);
  slot = {std::move(process), request, /*in_use=*/true};
  return *slot.process;
}

}  // namespace

void Candidate::finish() const {
  runner->finish();
  if (python_baseline != nullptr) python_baseline->finish();
}

void Loader::for_each_host(const auto& visit) const {
  if (kernel_.in_use) visit(kernel_.process->host());
  for (const auto* slot : {&reference_, &inputs_, &forward_reference_, &forward_inputs_}) {
    if (slot->in_use) visit(*slot->process);
  }
}

void Loader::release() {
  preparation_.reset();
  kernel_.in_use = baseline_.in_use = false;
  for (auto* slot : {&reference_, &inputs_, &forward_reference_, &forward_inputs_}) {
    slot->in_use = false;
  }
  used_ = {};
  has_grown_ = true;
}

PythonHost& Loader::load_function(Slot<PythonHost>& slot, const spec::OpSpec& op,
                                  const KernelName& name) {
  protocol::Import request = import_of(op, name);
  request.unset = arithmetic_variables();
  return fill(slot, request, launcher_);
}

PythonRunner& Loader::load_runner(Slot<PythonRunner>& slot, const protocol::Import& request,
                                  cost::Level level) {
  const protocol::Open target{machine_.target.gpu, level};
  return fill(slot, request, launcher_, target);
}

SharedReference Loader::load_reference(const spec::OpSpec& op) {
  release();
  const auto name = python_function(named(op.check.reference), "reference");
  return python_reference(op, load_function(reference_, op, name.value()));
}

void Loader::load_references(Candidate& candidate, const std::optional<KernelName>& reference) {
  const auto load_op = [&](LoadedOp& loaded, const std::optional<KernelName>& function, bool needed,
                           Slot<PythonHost>& for_reference, Slot<PythonHost>& for_inputs) {
    const spec::OpSpec& op = *loaded.op;
    if (needed) {
      loaded.reference = function
                             ? python_reference(op, load_function(for_reference, op, *function))
                             : libtorch_reference(op);
    }
    if (const auto name = python_function(named(op.check.inputs), "input function")) {
      loaded.input_function = &load_function(for_inputs, op, *name);
    }
  };
  const spec::CheckSettings& check = candidate.op->check;
  const bool by_autograd = !check.gradient_of.empty() && !reference && !has_ref_api(*candidate.op);
  load_op(candidate, reference, !by_autograd && !check.random, reference_, inputs_);
  if (check.gradient_of.empty()) return;
  candidate.forward.op = specs_.find(check.gradient_of);
  if (candidate.forward.op == nullptr) {
    throw UsageError(fmt::format("the specs have no op '{}'", check.gradient_of));
  }
  load_op(candidate.forward,
          python_function(named(candidate.forward.op->check.reference), "reference"),
          /*needed=*/true, forward_reference_, forward_inputs_);
}

void Loader::load_native(const Candidate& candidate, const std::vector<cases::Case>& cases) {
  Built built =
      build_native(candidate.kernel, candidate.op->check, machine_.target.gpu.has_value());
  // The built-in library hides its symbols, so it may lie beside another.
  auto& library = candidate.kernel.kind == KernelKind::builtin ? builtin_ : native_;
  if (library && library->built().library != built.library) throw NeedsNewProcess();
  if (!library) library.emplace(std::move(built));
  const NativeLibrary::Entries entries = library->find(candidate.kernel);
  local_.use({entries.call});
  if (entries.prepare != nullptr) {
    preparation_.emplace(entries.prepare, *candidate.op, cases, machine_.target.gpu);
  }
  used_.files.assign(library->built().files.begin(), library->built().files.end());
  used_.flags = library->built().flags;
}

void Loader::load_kernel(Candidate& candidate, const std::optional<KernelName>& reference,
                         const std::vector<cases::Case>& cases) {
  const spec::OpSpec& op = *candidate.op;
  const KernelKind kind = candidate.kernel.kind;
  const bool is_reference = kind == KernelKind::torch || kind == KernelKind::torch_compile;
  candidate.runner = &local_;
  if (is_reference && !reference && !has_ref_api(op)) {
    throw UsageError(fmt::format("the kernel {} runs the reference, and {} names none",
                                 to_string(candidate.kernel), op.name));
  }
  // Where LibTorch has the op, `torch` is its kernel, whatever the reference.
  const bool is_aten = is_reference && has_ref_api(op) && (!reference || libtorch_has(op));
  if (kind == KernelKind::torch && is_aten && !options_.backward && !op.check.random) {
    if (machine_.target.gpu && !machine_.why_no_baseline.empty()) {
      throw Unavailable("--kernel torch needs --device cpu here: " + machine_.why_no_baseline);
    }
    local_.use(reference_as_kernel(libtorch_reference(op)));
  } else if (is_reference || kind == KernelKind::python) {
    protocol::Import request = import_of(op, !is_reference ? candidate.kernel
                                             : is_aten     ? std::nullopt
                                                           : reference);
    request.eager = is_reference;
    request.compile = kind == KernelKind::torch_compile;
    candidate.runner = candidate.python = &load_runner(kernel_, request, machine_.target.level);
  } else {
    load_native(candidate, cases);
  }
}

void Loader::load_baseline(Candidate& candidate, const std::optional<KernelName>& reference) {
  const spec::OpSpec& op = *candidate.op;
  const bool in_python = reference || options_.backward || op.check.random;
  if (!machine_.why_no_times.empty()) return;
  if (!reference && !has_ref_api(op)) {
    candidate.why_no_python_baseline = "the op names no reference to time";
  } else if (in_python) {
    protocol::Import request = import_of(op, reference);
    request.eager = true;
    try {
      candidate.python_baseline = &load_runner(baseline_, request, cost::Level::time);
    } catch (const std::runtime_error& error) {
      candidate.why_no_python_baseline = error.what();
    }
  }
}

Candidate Loader::load(const spec::OpSpec& op, const protocol::Load& request) {
  release();
  require_readable(request.kernel);
  const auto reference = python_function(
      request.reference ? request.reference : named(op.check.reference), "reference");
  refuse_self_comparison(request.kernel, reference);
  if (options_.backward) refuse_backward(op, request.kernel);

  Candidate candidate;
  candidate.op = &op;
  candidate.kernel = request.kernel;
  candidate.reference_is_libtorch = !reference;
  candidate.precision = options_.precision;
  candidate.backward = options_.backward;
  // The three fill different members, and each may take seconds to import or compile.
  auto references = std::async(std::launch::async, [&] { load_references(candidate, reference); });
  auto baseline = std::async(std::launch::async, [&] { load_baseline(candidate, reference); });
  load_kernel(candidate, reference, request.cases);
  references.get();
  baseline.get();
  // Now as well as later, as a kernel that crashes can list nothing.
  update_provenance();
  return candidate;
}

void Loader::update_provenance() {
  const std::size_t before = used_.files.size() + used_.packages.size();
  std::vector<std::string> definitions;
  for_each_host([&](PythonHost& host) {
    if (!host.alive()) return;
    const protocol::Loaded loaded = host.ask(protocol::ListLoaded{});
    for (const fs::path& file : loaded.files) {
      if (std::ranges::count(used_.files, file.string()) > 0) continue;
      if (!is_system_file(file)) used_.files.push_back(file);
    }
    used_.packages.insert(loaded.packages.begin(), loaded.packages.end());
    definitions.push_back(loaded.definition);
  });
  if (kernel_.in_use && !kernel_.request.eager && reference_.in_use && !has_lost_python()) {
    used_.kernel_is_reference = !definitions[0].empty() && definitions[0] == definitions[1];
  }
  has_grown_ = has_grown_ || used_.files.size() + used_.packages.size() != before;
}

std::optional<report::Provenance> Loader::take_provenance() {
  update_provenance();
  return std::exchange(has_grown_, false) ? std::optional(used_) : std::nullopt;
}

void Loader::set_threads(int count) {
  set_libtorch_threads(count);
  for_each_host([&](PythonHost& host) { host.set_threads(count); });
}

void Loader::keep_counters(bool keep) const {
  if (kernel_.process) kernel_.process->keep_counters(keep && kernel_.in_use);
  gpu::keep_counters(keep && !kernel_.in_use);
}

bool Loader::has_lost_python() const {
  bool lost = false;
  for_each_host([&](const PythonHost& host) { lost = lost || !host.alive(); });
  return lost;
}

}  // namespace poolcheck::check
