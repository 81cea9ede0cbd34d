#include "harness/server.hpp"

#include <bit>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "cost/json.hpp"
#include "gpu/device.hpp"
#include "harness/fault.hpp"

namespace poolcheck::harness {
namespace {

CallData call_data_from(const Json& request) {
  CallData call_data{.call = request.at("call").get<Call>(),
                     .outputs = request.at("outputs").get<std::vector<TensorDesc>>(),
                     .mutated = request.at("mutated").get<std::vector<bool>>(),
                     .upload = request.at("upload").get<bool>()};
  const auto pointer = [](const Json& address) {
    return std::bit_cast<void*>(address.get<std::uintptr_t>());
  };
  for (const Json& address : request.at("sources")) call_data.sources.push_back(pointer(address));
  for (const Json& address : request.at("results")) call_data.results.push_back(pointer(address));
  return call_data;
}

std::unique_ptr<Memory> open_memory(const Json& request) {
  if (request.at("gpu").is_null()) return cpu_memory();
  const int index = request.at("gpu").get<int>();
  gpu::start_measuring(parse_level(request.at("measure")));
  gpu::select_device(index);
  return gpu_memory(index);
}

Json fault(Code code, const char* reason) { return {{"code", code}, {"reason", reason}}; }

}  // namespace

cost::Level parse_level(const std::string& name) {
  if (name == "none") return cost::Level::none;
  if (name == "time") return cost::Level::time;
  if (name == "all") return cost::Level::all;
  throw std::invalid_argument("unknown level of measurement: " + name);
}

bool context_is_lost() {
  // A failed launch is reported once; a fault, for ever.
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      gpu::synchronize();
      return false;
    } catch (const gpu::Error&) {
      continue;
    }
  }
  return true;
}

Json Server::dispatch(const Json& request, const Kernel& kernel) {
  const std::string action = request.at("do");
  Json reply = Json::object();
  if (action == "start") {
    workspace_.memory = open_memory(request);
    workspace_.for_sanitizer = !request.at("gpu").is_null() && request.at("measure") == "none";
  } else if (action == "finish") {
    trial_.reset();
  } else if (action == "check" && workspace_.memory) {
    trial_.reset();
    trial_ = std::make_unique<Trial>(workspace_, kernel, call_data_from(request));
    trial_->check();
    reply = {{"path", trial_->path()}, {"ignored_values", trial_->ignored_values()}};
  } else if (action == "sample" && trial_) {
    reply["samples"] = gpu::sample_times(trial_->work(/*vary=*/true), request.at("count"));
    trial_->settle();
  } else if (action == "count" && trial_) {
    // Counters are gathered over several passes, which must all do the same work.
    reply["counters"] = gpu::read_counters(trial_->work(/*vary=*/false));
    trial_->settle();
  } else {
    throw std::invalid_argument("the harness cannot `" + action + "` now");
  }
  return reply;
}

Json Server::answer(const Json& request, const Kernel& kernel) {
  const bool checking = request.value("do", "") == "check";
  try {
    return dispatch(request, kernel);
  } catch (const Fault& found) {
    return fault(!checking && found.code() == Code::unsupported ? Code::kernel_error : found.code(),
                 found.what());
  } catch (const OutOfMemory& error) {
    return fault(Code::too_large, error.what());
  } catch (const gpu::Error& error) {
    if (context_is_lost()) return fault(Code::cuda_fault, error.what());
    return fault(checking ? Code::launch_failed : Code::measurement_failed, error.what());
  } catch (const std::exception& error) {
    return fault(Code::internal_error, error.what());
  }
}

}  // namespace poolcheck::harness

const char* poolcheck_harness_answer(const char* request, pc_kernel call, pc_kernel collect,
                                     void (*poison)(const pc_call*, unsigned char)) {
  using poolcheck::Json;
  // Never destroyed: at exit the CUDA runtime may be gone first.
  static auto* const server = new poolcheck::harness::Server;
  static std::string reply;
  const Json parsed = Json::parse(request, nullptr, /*allow_exceptions=*/false);
  reply = poolcheck::dump(
      server->answer(parsed.is_object() ? parsed : Json::object(), {call, collect, poison}));
  return reply.c_str();
}
