#include "author/misspelt_api.hpp"

#include <ATen/core/dispatch/Dispatcher.h>

#include <set>

#include "ops/api_name.hpp"
#include "ref/dispatch.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::author {

std::string suggest_api(const std::string& ref_api, std::string otherwise) {
  if (!ref::schemas_of(ops::aten_name(ref_api)).empty()) return otherwise;
  constexpr std::string_view kPrefix = "aten::";
  std::set<std::string> names;
  for (const c10::OperatorName& op : c10::Dispatcher::singleton().getAllOpNames()) {
    if (op.name.starts_with(kPrefix) && !op.name.ends_with('_'))
      names.insert(op.name.substr(kPrefix.size()));
  }
  return spec::did_you_mean(ref_api.substr(ref_api.rfind('.') + 1), {names.begin(), names.end()},
                            std::move(otherwise));
}

}  // namespace poolcheck::author
