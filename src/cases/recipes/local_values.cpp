#include <algorithm>

#include "cases/geometry.hpp"
#include "cases/recipes/local.hpp"

namespace poolcheck::cases {
namespace {

/// Room for every pairing of special values in each fill's run, then the longest tail there is.
Call value_call(const Space& space) {
  return shaped(space, space.broadcasts ? Shape{22 * 1024 + 1023} : odd_shape(space));
}

bool is_telling(const Space& space, Fill fill, Dtype dtype) {
  const DtypeKind kind = info(dtype).kind;
  if (fill >= Fill::mixed) return fill == Fill::mixed;
  if (fill == Fill::nans) return kind == DtypeKind::floating || kind == DtypeKind::complex;
  if (fill == Fill::quotients || fill == Fill::neighbours) return space.broadcasts;
  return kind != DtypeKind::boolean || fill == Fill::normal;
}

/// Three rows that seldom share their code.
std::vector<DtypeRow> spread_of(const std::vector<DtypeRow>& rows) {
  if (rows.size() <= 3) return rows;
  std::vector<DtypeRow> spread;
  for (const Dtype dtype : {Dtype::float16, Dtype::float32, Dtype::int64}) {
    const auto found = std::ranges::find(rows, dtype, &DtypeRow::dtype);
    spread.push_back(found == rows.end() ? rows[spread.size()] : *found);
  }
  return spread;
}

/// The least whole number that a `float` param cannot carry to the kernel.
void add_long_multipliers(const Space& space, Suite& suite) {
  const auto row = std::ranges::find(space.dtypes, Dtype::int64, &DtypeRow::dtype);
  if (row == space.dtypes.end()) return;
  for (const spec::ParamSpec& param : space.op.params) {
    if (role_of(param.name) != Role::multiplier) continue;
    suite.add(
        {"long-" + param.name, with(value_call(space), {{param.name, integer((1 << 24) + 1)}})},
        *row);
  }
}

/// A mixed fill has its NaNs, specials and unlike signs far from the last block and the scalar
/// tail.
void add_tails(const Space& space, Suite& suite) {
  std::size_t turn = 0;
  for (const DtypeRow& row : space.dtypes) {
    if (row.dtype == Dtype::boolean) continue;
    const Call call = with(value_call(space), space.modes[turn++ % space.modes.size()]);
    const bool has_nan = is_telling(space, Fill::nans, row.dtype);
    suite.add({"tail", call, has_nan ? Fill::specials : Fill::wide}, row);
    if (has_nan) suite.add({"tail", call, Fill::nans}, row);
  }
}

}  // namespace

void add_values(const Space& space, Suite& suite, Depth depth) {
  const Call odd = value_call(space);
  const bool one_by_one = depth == Depth::thorough;
  std::size_t turn = 0;
  for (const Setting& mode : space.modes) {
    for (const DtypeRow& row : space.dtypes) {
      for (const Fill fill : all_fills()) {
        if (!is_telling(space, fill, row.dtype) || (!one_by_one && fill != Fill::mixed)) continue;
        suite.add(suite.in_format({"values", with(odd, mode), fill}, turn++), row);
      }
    }
  }
}

void add_lanes(const Space& space, Suite& suite) {
  if (space.broadcasts) {
    add_tails(space, suite);
    return;
  }
  const Call even = shaped(space, even_shape(space));
  std::size_t turn = 0;
  for (const DtypeRow& row : space.dtypes) {
    if (!is_telling(space, Fill::nans, row.dtype) && row.dtype != Dtype::int8) continue;
    const Proposal proposal{"lanes", with(even, space.modes[turn++ % space.modes.size()]),
                            Fill::mixed};
    suite.add_in_each_format(proposal, {row});
  }
}

void add_settings(const Space& space, Suite& suite) {
  const Call call = laid_out(value_call(space), suite.first_format());
  for (const Setting& setting : space.singles) {
    const Literal& value = setting.front().value;
    if (value.get<std::string>() != nullptr) continue;  // add_values has tried each mode.
    const Proposal proposal{setting.front().name, with(call, setting), Fill::mixed};
    if (space.broadcasts) {
      for (const DtypeRow& row : spread_of(space.dtypes)) suite.add(proposal, row);
    } else if (value.get<bool>() == nullptr) {
      suite.add(proposal);
    }
  }
  add_long_multipliers(space, suite);
}

}  // namespace poolcheck::cases
