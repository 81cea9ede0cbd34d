#include "check/runner.hpp"

#include "base/json.hpp"
#include "cost/json.hpp"
#include "harness/fault.hpp"

namespace poolcheck::check {
namespace {

template <class Pointer>
Json addresses(const std::vector<Pointer>& pointers) {
  Json list = Json::array();
  for (const Pointer pointer : pointers) list.push_back(reinterpret_cast<std::uintptr_t>(pointer));
  return list;
}

}  // namespace

Json Runner::ask(const Json& request) {
  Json reply = exchange(request);
  if (reply.contains("code")) throw harness::Fault(reply["code"], reply.at("reason"));
  return reply;
}

void Runner::start(const Target& target) {
  ask({{"do", "start"},
       {"gpu", target.gpu ? Json(*target.gpu) : Json()},
       {"measure", target.measure}});
}

Runner::Checked Runner::check(const harness::CallData& task) {
  const Json reply = ask({{"do", "check"},
                          {"call", task.call},
                          {"outputs", task.outputs},
                          {"mutated", task.mutated},
                          {"sources", addresses(task.sources)},
                          {"results", addresses(task.results)},
                          {"upload", task.upload}});
  return {reply.at("path"), reply.at("ignored_values"), reply.value("alias", "")};
}

gpu::Measurable Runner::subject() {
  return {[this](int count) {
            const Json reply = ask({{"do", "sample"}, {"count", count}});
            return reply.at("samples").get<std::vector<cost::TimeSample>>();
          },
          [this] { return ask({{"do", "count"}}).at("counters").get<cost::Counters>(); }};
}

void Runner::finish() {
  try {
    ask({{"do", "finish"}});
  } catch (const harness::Fault&) {
    return;  // Only a dead Python refuses, and its case has said so.
  }
}

Json LocalRunner::exchange(const Json& request) { return server_.answer(request, kernel_); }

}  // namespace poolcheck::check
