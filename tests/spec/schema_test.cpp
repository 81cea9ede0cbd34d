// What is shipped beside the program says what the program does.

#include <catch2/catch_test_macros.hpp>
#include <set>

#include "base/files.hpp"
#include "base/json.hpp"
#include "spec/codes.hpp"
#include "spec/expr/functions.hpp"
#include "spec/parametric/generators.hpp"
#include "spec/read/keys.hpp"
#include "support/support.hpp"

namespace poolcheck::test {

using Names = std::set<std::string>;

TEST_CASE("the JSON Schema has the reader's keys and dtypes") {
  namespace keys = spec::keys;
  const Json definitions =
      Json::parse(read_file(source_dir() / "schema/spec.schema.json")).at("definitions");
  const std::vector<std::pair<const char*, std::span<const keys::Key>>> tables{
      {"entry", keys::kEntry},
      {"signature", keys::kSignature},
      {"tensor", keys::kTensor},
      {"param", keys::kParam},
      {"workload", keys::kWorkload},
      {"roofline", keys::kRoofline},
      {"source", keys::kSource},
      {"check", keys::kCheck},
      {"tolerance", keys::kTolerance},
      {"deliberate", keys::kDeliberate},
      {"values", keys::kValues},
      {"waiver", keys::kWaiver},
      {"random", keys::kRandom},
      {"build", keys::kBuild},
      {"overlay", keys::kOverlay},
      {"parametric_entry", keys::kParametricEntry},
      {"parametric_signature", keys::kParametricSignature},
      {"parametric_input", keys::kParametricInput},
      {"parametric_output", keys::kParametricOutput},
      {"type_family", keys::kFamily},
      {"type_family_case", keys::kFamilyCase},
      {"parametric_roofline", keys::kParametricRoofline}};
  for (const auto& [name, table] : tables) {
    INFO(name);
    Names known;
    Names required;
    for (const keys::Key& key : table) {
      known.emplace(key.name);
      if (key.required) required.emplace(key.name);
    }
    Names described;
    for (const auto& item : definitions.at(name).at("properties").items())
      described.insert(item.key());
    CHECK(described == known);
    CHECK(definitions.at(name).value("required", Names{}) == required);
  }
  Names dtypes;
  for (const DtypeInfo& dtype : all_dtypes()) dtypes.emplace(dtype.name);
  CHECK(definitions.at("dtype").at("enum").get<Names>() == dtypes);
}

TEST_CASE("the manual has every diagnostic code, key and helper") {
  const auto check_page = [](const char* page, const auto& rows) {
    const std::string text = read_file(source_dir() / "docs" / page);
    for (const auto& row : rows) {
      INFO(page << " lacks " << row.name);
      CHECK(text.find("`" + std::string(row.name)) != std::string::npos);
    }
  };
  check_page("diagnostics.md", spec::all_codes());
  check_page("spec-format.md", spec::expr::general_functions());
  namespace keys = spec::keys;
  using Keys = std::span<const keys::Key>;
  for (const Keys table :
       std::vector<Keys>{keys::kEntry, keys::kSignature, keys::kTensor, keys::kCheck, keys::kValues,
                         keys::kWaiver, keys::kOverlay})
    check_page("spec-format.md", table);
  for (const Keys table : std::vector<Keys>{keys::kParametricSignature, keys::kParametricInput,
                                            keys::kParametricOutput})
    check_page("tileops.md", table);
  check_page("tileops.md", spec::parametric::generators());
  check_page("tileops.md", spec::parametric::requirements());
}

}  // namespace poolcheck::test
