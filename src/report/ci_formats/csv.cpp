#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/format.hpp"
#include "report/printers.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

/// A spreadsheet takes a cell that starts with = + - or @ for a formula, unless ' leads it.
std::string text_cell(std::string_view text) {
  const std::string plain = printable(text);
  if (plain.empty()) return "";
  const std::size_t first = plain.find_first_not_of(' ');
  const bool formula = first != std::string::npos && plain.find_first_of("=+-@") == first;
  std::string cell = formula ? "\"'" : "\"";
  for (const char byte : plain) cell.append(byte == '"' ? 2 : 1, byte);
  return cell + '"';
}

template <class T>
std::string number_cell(const std::optional<T>& value) {
  return value ? fmt::to_string(*value) : "";
}

template <class Owner, class T>
std::string number_cell(const std::optional<Owner>& owner, T Owner::* member) {
  return owner ? fmt::to_string((*owner).*member) : "";
}

std::string csv_row(const std::vector<std::string>& cells) {
  return fmt::format("{}\n", fmt::join(cells, ","));
}

std::string cases_csv(const Report& report) {
  std::string out =
      "op,id,workload,label,dtype,status,code,reason,predicted_flops,predicted_bytes,predicted_us,"
      "time_us,spread_us,baseline_us,floor_us,floor_efficiency,roofline_efficiency,flops,bytes,"
      "read_bytes,written_bytes,bytes_verdict,why,device,kernel,precision,error_kind\n";
  for (const CaseResult& result : report.cases) {
    const cost::Cost& cost = result.cost;
    const cost::Assessment& assessment = result.assessment;
    out += csv_row({text_cell(result.op),
                    text_cell(result.id),
                    number_cell(result.workload),
                    text_cell(result.label),
                    text_cell(info(result.dtype).name),
                    text_cell(name(result.status)),
                    text_cell(std::string(to_string(result.code))),
                    text_cell(result.reason),
                    number_cell(result.predicted, &Prediction::flops),
                    number_cell(result.predicted, &Prediction::bytes),
                    number_cell(result.predicted_us),
                    number_cell(cost.time, &cost::Timing::median_us),
                    number_cell(cost.time, &cost::Timing::spread_us),
                    number_cell(cost.baseline, &cost::Timing::median_us),
                    number_cell(cost.floor, &cost::Timing::median_us),
                    number_cell(assessment.floor_efficiency),
                    number_cell(assessment.roofline_efficiency),
                    number_cell(measured_flops(result)),
                    number_cell(measured_bytes(result)),
                    number_cell(cost.counters.traffic, &cost::Traffic::read),
                    number_cell(cost.counters.traffic, &cost::Traffic::written),
                    text_cell(assessment.bytes ? cost::name(*assessment.bytes) : ""),
                    text_cell(assessment.why),
                    text_cell(report.device ? report.device->name : ""),
                    text_cell(result.kernel),
                    text_cell(result.precision ? to_string(*result.precision) : ""),
                    text_cell(to_string(result.error_kind))});
  }
  return out;
}

std::string diagnostics_csv(const Report& report) {
  std::string out = "severity,code,file,line,column,op,message,fix\n";
  for (const Diagnostic& diagnostic : report.diagnostics) {
    const Location& at = diagnostic.location;
    out += csv_row({text_cell(name(diagnostic.severity)), text_cell(diagnostic.code),
                    text_cell(at.file), at.line > 0 ? std::to_string(at.line) : "",
                    at.column > 0 ? std::to_string(at.column) : "", text_cell(diagnostic.op),
                    text_cell(diagnostic.message), text_cell(diagnostic.fix)});
  }
  return out;
}

}  // namespace

std::string render_csv(const Report& report) {
  const bool has_cases = runs_kernels(report) || report.command == "roofline";
  return has_cases ? cases_csv(report) : diagnostics_csv(report);
}

}  // namespace poolcheck::report
