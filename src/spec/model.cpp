#include "spec/model.hpp"

#include <algorithm>

#include "spec/source.hpp"

namespace poolcheck::spec {

std::vector<std::string> TensorSpec::axes_at(std::size_t rank) const {
  std::vector<std::string> symbols = axes;
  const auto run = std::ranges::find(symbols, "...");
  if (run != symbols.end() && rank + 1 >= axes.size())
    symbols.insert(symbols.erase(run), rank + 1 - axes.size(), "");
  const bool fits = symbols.size() == rank && std::ranges::count(symbols, "...") == 0;
  return fits ? symbols : std::vector<std::string>(rank);
}

Diagnostic OpSpec::diagnostic(std::string_view code, const Location& where, std::string message,
                              std::string fix) const {
  for (const std::shared_ptr<const Source>& other : other_sources) {
    if (other->path() == where.file)
      return other->diagnostic(code, where, name, std::move(message), std::move(fix));
  }
  // An op that was built in memory has no lines to quote.
  const Source nowhere("", "");
  return (source ? *source : nowhere)
      .diagnostic(code, where, name, std::move(message), std::move(fix));
}

const OpSpec* SpecSet::find(std::string_view name) const {
  const auto found = std::ranges::find(ops, name, &OpSpec::name);
  return found == ops.end() ? nullptr : &*found;
}

}  // namespace poolcheck::spec
