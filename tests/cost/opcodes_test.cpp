#include "cost/opcodes.hpp"

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <sstream>

namespace poolcheck::cost {
namespace {

using Classes = std::map<std::string, std::int64_t>;

/// One thread runs each instruction of an nvdisasm listing.
Arithmetic run_once(const std::string& text) {
  const Listing listing = parse_listing(text);
  Arithmetic total;
  Executed once;
  for (const auto& [offset, instruction] : listing) once[offset] = 1;
  tally(total, listing, once);
  return total;
}

TEST_CASE("each instruction is classed by what it computes") {
  struct Row {
    std::string instruction;
    std::string kind;
    std::int64_t flops;
  };
  const std::vector<Row> rows = {
      {"FADD R5, R2, R3", "add", 1},
      {"FADD R5, RZ, R3", "add", 1},
      {"FADD R21, -R10, -RZ", "move", 0},
      {"FADD R13, |R0|, -RZ", "move", 0},
      {"FADD2 R4, R4.F32x2.HI_LO, R6.F32x2.HI_LO", "add", 2},
      {"@!P0 FFMA R7, R0.reuse, 1.84467440737095516160e+19, RZ", "fma", 2},
      {"DFMA R2, R4, R6, R2", "fma", 2},
      {"FSETP.GTU.FTZ.AND P0, PT, |R0|, +INF , PT", "compare", 1},
      {"FMNMX3 R0, R1, R2, R3, !PT", "compare", 2},
      {"FSEL R15, R0, R13, P0", "move", 0},
      {"MUFU.RCP R4, R5", "special", 1},
      {"HADD2 R13, R10, -R13", "add", 2},
      {"HADD2 R6, R15.H0_H0, R6.reuse.H0_H0", "add", 1},
      {"HADD2 R6, R15, R6.H0_H0", "add", 2},
      {"HADD2.F32 R19, -RZ, R4.H0_H0", "conversion", 0},
      {"HADD2 R11, -R0, -RZ.H0_H0", "move", 0},
      {"HMUL2.BF16_V2 R15, R12, R15", "multiply", 2},
      {"HMNMX2.NAN R10, R10, R17, !PT", "compare", 2},
      {"HMNMX2 R10, R10.H0_H0, R17.H0_H0, !PT", "compare", 1},
      {"HSETP2.GT.AND P0, P1, R2, R3, PT", "compare", 2},
      {"HFMA2.MMA R7, -RZ, RZ, 0, 2.384185791015625e-07", "move", 0},
      {"HFMA2.MMA R7, R6, 1, 1, R7", "add", 2},
      {"HFMA2.MMA.BF16_V2 R7, R6, -1, -1, R7", "add", 2},
      {"HFMA2.MMA R7, R6, R5, -RZ", "multiply", 2},
      {"HFMA2.MMA R7, R6, 0.5, 0.5, R7", "fma", 4},
      {"HFMA2.MMA R7, R6, R5, 1, 1", "fma", 4},
      {"HFMA2 R7, R6, R5, R7", "fma", 4},
      {"F2FP.F16.F32.PACK_AB R0, R1, R2", "conversion", 0},
      {"HMMA.16816.F32 R4, R8, R12, R4", "tensor", 128},
      {"HMMA.1688.F32.TF32 R4, R8, R12, R4", "tensor", 64},
      {"DMMA.8x8x4 R4, R8, R12, R4", "tensor", 16},
      {"HGMMA.64x128x16.F32.BF16 R24, gdesc[UR4], R24, gsb0", "tensor", 2048},
      {"REDG.E.ADD.F32.FTZ.RN.STRONG.GPU desc[UR4][R6.64+0xf9c], R9", "add", 1},
      {"ATOM.E.ADD.F16x2.RN.STRONG.GPU P0, RZ, desc[UR4][R2.64], R13", "add", 2},
      {"REDG.E.ADD.STRONG.GPU desc[UR4][R6.64], R9", "memory", 0},
      {"IMAD.MOV.U32 R1, RZ, RZ, c[0x0][0x28]", "move", 0},
      {"IMAD.WIDE R2, R7, 0x4, R2", "integer", 0},
      {"EXIT", "control", 0},
      {"HGMMA.64x8x16.F16 RZ, gdesc[URZ], RZ, !UPT, gsb0", "control", 0},
      {"BMMA.168256.AND.POPC R12, R4.ROW, R8.COL, R12", "tensor", 2048},
      {"QMMA.16832.F32.E4M3.E4M3 R12, R4, R10, R12", "tensor", 256},
      {"FHADD R9, R4, R9", "add", 1},
      {"FHFMA.BF16 R9, R4, R4.H1, R9", "fma", 2},
      {"UFMUL UR5, UR5, UR6", "multiply", 1},
      {"CREDUX.MAX.F32 UR5, R9", "compare", 1},
      {"CREDUX.MAX UR8, R0", "integer", 0},
      {"LDTM R7, tmem[UR4]", "memory", 0},
      {"UTCBAR [UR4], URZ", "control", 0},
      {"UBLKRED.G.S.ADD [UR6], [UR4], UR5", "memory", 0},
      {"UTMAREDG.1D.ADD [UR4], [UR6]", "unknown", 0},
  };
  for (const Row& row : rows) {
    CAPTURE(row.instruction);
    const Arithmetic total = run_once("  /*00a0*/   " + row.instruction + " ;\n");
    CHECK(total.flops == row.flops);
    CHECK(total.flops_by_class == (row.flops > 0 ? Classes{{row.kind, row.flops}} : Classes{}));
    CHECK(total.other_by_class == (row.flops > 0 ? Classes{} : Classes{{row.kind, 1}}));
  }
}

TEST_CASE("the reciprocal that starts an integer division is no FLOP") {
  const Arithmetic total = run_once(R"(
.text.kernel:
        /*03e0*/                   I2F.U32.RP R8, R9 ;
        /*03f0*/                   I2F R4, R9 ;
        /*0400*/                   MUFU.RCP R8, R8 ;
.L_x_0:
        /*0410*/                   MUFU.RCP R5, R4 ;
)");
  CHECK(total.flops_by_class == Classes{{"special", 1}});
  CHECK(total.other_by_class == Classes{{"conversion", 2}, {"integer", 1}});
}

/// A listing of these instructions, one to a line.
std::string numbered(const std::string& instructions) {
  std::istringstream lines(instructions);
  std::string text;
  int offset = 0;
  for (std::string line; std::getline(lines, line); offset += 16) {
    if (!line.empty()) text += fmt::format("/*{:04x}*/ {} ;\n", offset, line);
  }
  return text;
}

TEST_CASE("no step of an 8- or 16-bit division is a FLOP") {
  const std::string hopper = R"(
I2F.U16 R2, R4
IMAD.MOV.U32 R3, RZ, RZ, 0x4b800000
I2FP.F32.U32.RZ R0, R0
FSETP.GEU.AND P1, PT, |R2|.reuse, 1.175494350822287508e-38, PT
FSETP.GT.AND P0, PT, |R2|, 8.50705917302346158658e+37, PT
FSEL R3, R3, 1, !P1
FSEL R3, R3, 0.25, !P0
ISETP.NE.U32.AND P0, PT, R4, RZ, PT
FMUL R5, R2, R3
MUFU.RCP R2, R5
FMUL R2, R3, R2
VIADD R3, R2, 0x2
FMUL.RZ R0, R0, R3
F2I.U32.TRUNC.NTZ R0, R0
)";
  const std::string blackwell = R"(
UI2F.U16 UR5, UR4
UMOV UR6, 0x4b800000
UFSETP.GEU.AND UP1, UPT, |UR5|, 1.175494350822287508e-38, UPT
UFSETP.GT.AND UP0, UPT, |UR5|, 8.50705917302346158658e+37, UPT
UFSEL UR6, UR6, 1, !UP1
UFSEL UR6, UR6, 0.25, !UP0
UFMUL UR5, UR5, UR6
MUFU.RCP R4, UR5
FMUL R4, R4, UR6
IADD3 R5, PT, PT, R4, 0x2, RZ
FMUL.RZ R0, R0, R5
UI2F.U32.RP UR4, UR5
MUFU.RCP R4, UR4
)";
  CHECK(run_once(numbered(hopper)).flops == 0);
  CHECK(run_once(numbered(blackwell)).flops == 0);
  CHECK(run_once(numbered("MUFU.RCP R2, R5\nFMUL R3, R3, R2\nFMUL.RZ R0, R0, R3")).flops == 3);
}

TEST_CASE("the ceiling is that of the instructions that do the work") {
  const auto kind = [](const std::string& text) { return main_kind(run_once(numbered(text))); };
  const std::string fma = "FFMA R0, R1, R2, R0\n";
  CHECK(kind("EXIT") == ArithmeticKind::float32);
  CHECK(kind(fma + "DFMA R2, R4, R6, R2\nDADD R2, R4, R6") == ArithmeticKind::float64);
  CHECK(kind(fma + "HFMA2 R7, R6, R5, R7") == ArithmeticKind::half);
  CHECK(kind(fma + "DMMA.16x8x8 R4, R8, R12, R4") == ArithmeticKind::float64);
  CHECK(kind(fma + "HMMA.1688.F32.TF32 R4, R8, R12, R4") == ArithmeticKind::tf32);
  CHECK(kind(fma + "HMMA.SP.16832.F32 R12, R4, R8, R12, R4, 0x0") == ArithmeticKind::other);
  CHECK(kind(fma + "IGMMA.64x128x32.S8.S8 R24, gdesc[UR4], R24") == ArithmeticKind::int8);
  const std::string half_product = "HGMMA.64x128x16.F32.BF16 R24, gdesc[UR4], R24\n";
  CHECK(kind(fma + half_product) == ArithmeticKind::tensor16);
  CHECK(kind(half_product + half_product + "QGMMA.64x64x32.F32.E4M3.E4M3 R24, gdesc[UR4], R24") ==
        ArithmeticKind::fp8);
  CHECK_FALSE(kind(fma + "UTCHMMA gdesc[UR12], gdesc[UR10], tmem[UR8]"));
}

TEST_CASE("a bulk reduction's FLOPs follow from its bytes, if its type is known") {
  const std::string floats = "UBLKRED.G.S.ADD.F32.RN [UR6], [UR4], UR5\n";
  Arithmetic total = run_once(numbered(floats));
  count_bulk_reductions(total, 1024);
  CHECK(total.flops_by_class == Classes{{"add", 256}});
  CHECK((total.unknown_opcodes.empty() && total.other_by_class.empty()));

  Arithmetic mixed = run_once(numbered(floats + "UBLKRED.G.S.ADD [UR6], [UR4], UR5"));
  count_bulk_reductions(mixed, 1024);
  CHECK(mixed.unknown_opcodes == std::vector<std::string>{"UBLKRED.G.S.ADD.F32.RN"});
}

TEST_CASE("an unknown opcode is reported") {
  const Arithmetic total = run_once("/*0000*/ UTCHMMA gdesc[UR4] ;\n/*0010*/ UTCHMMA gdesc[UR6] ;");
  CHECK(total.unknown_opcodes == std::vector<std::string>{"UTCHMMA"});
  CHECK(total.other_by_class == Classes{{"unknown", 2}});
}

TEST_CASE("counts scale with the threads that ran") {
  const Listing listing = parse_listing("/*0010*/ HMNMX2.NAN R0, R1, R2, !PT ;");
  Arithmetic total;
  tally(total, listing, {{0x10, 2'097'152}});
  CHECK(total.flops == 4'194'304);
  CHECK(total.packed_flops == 4'194'304);
  CHECK(total.opcodes == Classes{{"HMNMX2.NAN", 2'097'152}});
  CHECK_THROWS_AS(tally(total, listing, {{0x20, 1}}), std::out_of_range);
}

TEST_CASE("cp.async's bytes follow from its width, and not from a prefetch's") {
  const Arithmetic executed{.opcodes = {{"LDGSTS.E.BYPASS.128.ZFILL", 1},
                                        {"LDGSTS.E.64", 10},
                                        {"LDGSTS.E.LTC128B", 100},
                                        {"LDG.E.128", 1000}}};
  CHECK(bytes_copied_to_shared(executed) == 16 + 80 + 400);
}

}  // namespace
}  // namespace poolcheck::cost
