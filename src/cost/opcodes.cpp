#include "cost/opcodes.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <span>
#include <sstream>

#include "cost/integer_division.hpp"

namespace poolcheck::cost {
namespace {

/// What one thread does by executing an instruction once.
struct Effect {
  std::string_view kind;
  std::int64_t flops = 0;
  ArithmeticKind unit = ArithmeticKind::float32;
};

struct OpcodeGroup {
  std::string_view kind;
  int flops_per_lane;
  std::string_view opcodes;
};

// Turing to Blackwell. Blackwell's UTC*MMA keep their shape in a descriptor, which no listing
// shows, so they stay unknown.
constexpr auto kGroups = std::to_array<OpcodeGroup>({
    {"add", 1, "FADD FADD32I FADD2 DADD HADD2 HADD2_32I FSWZADD FHADD UFADD"},
    {"multiply", 1, "FMUL FMUL32I FMUL2 DMUL HMUL2 HMUL2_32I UFMUL"},
    {"fma", 2, "FFMA FFMA32I FFMA2 DFMA HFMA2 HFMA2_32I FHFMA UFFMA"},
    {"compare", 1, "FSETP FSET FMNMX FCHK DSETP DMNMX HSETP2 HSET2 HMNMX2 UFSETP UFSET UFMNMX"},
    {"compare", 2, "FMNMX3 VHMNMX"},
    {"special", 1, "MUFU FRND UFRND"},
    {"tensor", 0, "HMMA DMMA IMMA QMMA OMMA BMMA HGMMA QGMMA IGMMA BGMMA"},
    {"conversion", 0,
     "F2F F2FP F2I F2IP I2F I2FP I2I I2IP UF2FP UI2F UI2FP UF2I UF2IP UF2F UI2I UI2IP"},
    {"move", 0,
     "MOV MOV32I MOVM UMOV PRMT UPRMT SEL USEL FSEL SHFL S2R S2UR CS2R CS2UR R2UR R2P P2R UP2UR "
     "UR2UP LEPC ULEPC B2R R2B UFSEL"},
    {"integer", 0,
     "IADD IADD3 IADD32I IMAD IMUL IMUL32I IABS IMNMX ISETP ISCADD ISCADD32I IDP IDP4A LEA LOP "
     "LOP3 LOP32I PLOP3 PSETP SHF SHL SHR SGXT BMSK BREV FLO POPC VIADD VIADDMNMX VIMNMX VIMNMX3 "
     "VABSDIFF VABSDIFF4 REDUX UIADD3 UIMAD UIMNMX UISETP ULEA ULOP ULOP3 ULOP32I UPLOP3 UPSETP "
     "USHF USHL USHR USGXT UBMSK UBREV UFLO UPOPC UCLEA UVIADD UVIMNMX UIABS CREDUX"},
    {"memory", 0,
     "LD LDG LDS LDL LDC LDCU ULDC LDSM LDGSTS ST STG STS STL STSM STAS ATOM ATOMG ATOMS RED REDG "
     "REDAS UBLKCP UBLKPF UBLKRED UTMALDG UTMASTG UTMAREDG UTMAPF UTMACCTL UTMACMDFLUSH CCTL "
     "CCTLL CCTLT QSPC TEX TLD TLD4 TXD TXQ TMML SULD SUST SUATOM SURED LDTM STTM LDT STT UTCCP "
     "UTCSHIFT LDGMC UMEMSETS USTGR UCCTL SUQUERY"},
    {"control", 0,
     "BRA BRX BRXU JMP JMX JMXU CALL RET EXIT KILL NOP BAR BSSY BSYNC BREAK BMOV BPT WARPSYNC "
     "YIELD NANOSLEEP DEPBAR LDGDEPBAR MEMBAR ERRBAR CGAERRBAR FENCE SYNCS ARRIVES VOTE VOTEU "
     "MATCH ELECT WARPGROUP WARPGROUPSET USETMAXREG UCGABAR_ARV UCGABAR_WAIT ACQBULK PREEXIT "
     "ENDCOLLECTIVE RPCMOV PMTRIG UTCBAR UTCATOMSWS UGETNEXTWORKID UVIRTCOUNT ACQSHMINIT "
     "UCGABAR_GET UCGABAR_SET USETSHMSZ SETCTAID SETLMEMBASE GETLMEMBASE RTT NANOTRAP"},
});

const OpcodeGroup* find_group(std::string_view base) {
  static const auto by_opcode = [] {
    std::map<std::string, const OpcodeGroup*, std::less<>> index;
    for (const OpcodeGroup& group : kGroups) {
      std::istringstream names{std::string(group.opcodes)};
      for (std::string name; names >> name;) index[name] = &group;
    }
    return index;
  }();
  const auto found = by_opcode.find(base);
  return found == by_opcode.end() ? nullptr : found->second;
}

std::span<const std::string> sources(const Instruction& instruction) {
  return std::span(instruction.operands).subspan(instruction.operands.empty() ? 0 : 1);
}

bool is_negative_zero(const std::string& operand) { return operand.starts_with("-RZ"); }

/// A scalar half runs on a packed instruction, with every register's one half in both lanes.
int half_lanes(const Instruction& instruction) {
  const bool packed = std::ranges::any_of(sources(instruction), [](const std::string& operand) {
    const auto start = operand.find_first_not_of("-|U");
    const bool is_register =
        start != std::string::npos && operand[start] == 'R' && operand[start + 1] != 'Z';
    return is_register && operand.find(".H0_H0") == std::string::npos &&
           operand.find(".H1_H1") == std::string::npos;
  });
  return packed ? 2 : 1;
}

/// The compiler spells moves, adds and multiplies of halves as HFMA2, to use an idle pipe.
Effect half_fma(const Instruction& instruction, int lanes) {
  const auto from = sources(instruction);
  const auto is_unit = [](const std::string& operand) { return operand == "1" || operand == "-1"; };
  const auto unit = lanes == 2 ? ArithmeticKind::half : ArithmeticKind::float32;
  if (from[0].ends_with("RZ") || from[1] == "RZ") return {"move"};
  const bool adds = !is_negative_zero(from.back());
  // A constant factor is spelt as one operand for each lane.
  const bool multiplies = !(from.size() == 4 && is_unit(from[1]) && is_unit(from[2]));
  if (adds && multiplies) return {"fma", std::int64_t{2} * lanes, unit};
  if (adds || multiplies) return {adds ? "add" : "multiply", lanes, unit};
  return {"move"};
}

ArithmeticKind tensor_kind(const Instruction& instruction) {
  if (instruction.has("SP") || instruction.has("S4") || instruction.has("U4")) {
    return ArithmeticKind::other;
  }
  switch (instruction.opcode.front()) {
    case 'D':
      return ArithmeticKind::float64;
    case 'H':
      return instruction.has("TF32") ? ArithmeticKind::tf32 : ArithmeticKind::tensor16;
    case 'Q':
      return ArithmeticKind::fp8;
    case 'I':
      return ArithmeticKind::int8;
    default:
      return ArithmeticKind::other;
  }
}

/// An MMA's shape is a modifier: `16816` is 16 x 8 x 16, as is `16x8x16`.
Effect tensor(const Instruction& instruction) {
  // A product with no destination only closes a group of earlier ones.
  if (!instruction.operands.empty() && instruction.operands.front() == "RZ") return {"control"};
  std::istringstream modifiers(instruction.opcode);
  for (std::string shape; std::getline(modifiers, shape, '.');) {
    if (shape.size() < 3 || std::isdigit(static_cast<unsigned char>(shape[0])) == 0) continue;
    if (shape.find('x') == std::string::npos) {
      const std::size_t rows = shape.starts_with("16") ? 2 : 1;
      shape.insert(rows + 1, "x").insert(rows, "x");
    }
    std::int64_t flops = 2;
    std::istringstream sizes(shape);
    for (std::string size; std::getline(sizes, size, 'x');) flops *= std::stoll(size);
    // A warp shares the product; a warpgroup of four, if it is a GMMA.
    return {"tensor", flops / (instruction.base().ends_with("GMMA") ? 128 : 32),
            tensor_kind(instruction)};
  }
  return {"unknown"};
}

/// A float atomic names its type and lanes: `REDG.E.ADD.F32x4`.
std::optional<Effect> float_atomic(const Instruction& instruction) {
  const std::string_view base = instruction.base();
  if (!base.starts_with("ATOM") && !base.starts_with("RED") && base != "CREDUX") return {};
  for (const std::string type : {"F16", "BF16", "F32", "F64"}) {
    for (const int lanes : {1, 2, 4, 8}) {
      if (instruction.has(lanes == 1 ? type : type + 'x' + std::to_string(lanes))) {
        return Effect{instruction.has("ADD") ? "add" : "compare", lanes,
                      type == "F64" ? ArithmeticKind::float64 : ArithmeticKind::float32};
      }
    }
  }
  return {};
}

/// The bytes of an element of a bulk reduction of floats; 0 for any other instruction.
int bulk_float_bytes(const Instruction& instruction) {
  if (instruction.base() != "UBLKRED") return 0;
  if (instruction.has("F16") || instruction.has("BF16")) return 2;
  return instruction.has("F32") ? 4 : instruction.has("F64") ? 8 : 0;
}

Effect classify(const Instruction& instruction) {
  const std::string_view base = instruction.base();
  const OpcodeGroup* group = find_group(base);
  // A tensor map, and not the instruction, holds the type that UTMAREDG reduces.
  if (group == nullptr || base == "UTMAREDG" || bulk_float_bytes(instruction) > 0) {
    return {"unknown"};
  }
  if (group->kind == "tensor") return tensor(instruction);
  if (const auto atomic = float_atomic(instruction)) return *atomic;
  if (base == "IMAD" && instruction.has("MOV")) return {"move"};
  if (group->flops_per_lane == 0) return {group->kind};

  // Adding -0 changes nothing: it carries a widening, a negation or an absolute value.
  if (group->kind == "add" && std::ranges::any_of(sources(instruction), is_negative_zero)) {
    return {instruction.has("F32") || base == "FHADD" ? "conversion" : "move"};
  }
  const bool is_half = base.starts_with('H') || base == "VHMNMX";
  const int lanes = is_half ? half_lanes(instruction) : base.ends_with('2') ? 2 : 1;
  if (is_half && group->kind == "fma") return half_fma(instruction, lanes);
  const auto unit = base.starts_with('D')   ? ArithmeticKind::float64
                    : is_half && lanes == 2 ? ArithmeticKind::half
                                            : ArithmeticKind::float32;
  return {group->kind, std::int64_t{group->flops_per_lane} * lanes, unit};
}

void add_flops(Arithmetic& total, const Effect& effect, std::int64_t times) {
  const std::int64_t flops = effect.flops * times;
  total.flops += flops;
  total.flops_by_class[std::string(effect.kind)] += flops;
  total.flops_by_kind[effect.unit] += flops;
  if (effect.unit == ArithmeticKind::half) total.packed_flops += flops;
}

/// What the loads or stores of this opcode moved.
std::int64_t bytes_moved_by(const Arithmetic& executed, std::string_view base) {
  constexpr auto kWidths = std::to_array<std::pair<const char*, int>>(
      {{"U8", 1}, {"S8", 1}, {"U16", 2}, {"S16", 2}, {"64", 8}, {"128", 16}});
  std::int64_t bytes = 0;
  for (const auto& [opcode, threads] : executed.opcodes) {
    const Instruction instruction{opcode};
    if (instruction.base() != base) continue;
    const auto* width = std::ranges::find_if(
        kWidths, [&](const auto& entry) { return instruction.has(entry.first); });
    bytes += threads * (width == kWidths.end() ? 4 : width->second);
  }
  return bytes;
}

}  // namespace

void tally(Arithmetic& total, const Listing& listing, const Executed& executed) {
  const std::set<std::uint32_t> dividing = integer_division_steps(listing);
  for (const auto& [offset, threads] : executed) {
    const Instruction& instruction = listing.at(offset);
    if (threads == 0) continue;
    const Effect effect = dividing.contains(offset) ? Effect{"integer"} : classify(instruction);
    total.opcodes[instruction.opcode] += threads;
    if (effect.flops > 0) {
      add_flops(total, effect, threads);
    } else {
      total.other_by_class[std::string(effect.kind)] += threads;
    }
    if (effect.kind == "unknown" &&
        std::ranges::count(total.unknown_opcodes, instruction.opcode) == 0) {
      total.unknown_opcodes.push_back(instruction.opcode);
    }
  }
}

void tally_each_once(Arithmetic& total, const Listing& listing) {
  Executed once;
  for (const auto& [offset, instruction] : listing) {
    // Bulk reductions add too little to decide the kind.
    if (!instruction.opcode.starts_with("UBLKRED") && !instruction.opcode.starts_with("UTMAREDG")) {
      once[offset] = 1;
    }
  }
  tally(total, listing, once);
}

void count_bulk_reductions(Arithmetic& total, std::int64_t reduced_bytes) {
  std::vector<Instruction> reductions;
  for (const auto& [opcode, threads] : total.opcodes) {
    if (opcode.starts_with("UBLKRED") || opcode.starts_with("UTMAREDG")) {
      reductions.push_back({opcode});
    }
  }
  if (reductions.size() != 1 || bulk_float_bytes(reductions.front()) == 0) return;
  const Instruction& only = reductions.front();
  const int bytes = bulk_float_bytes(only);
  const auto unit = bytes == 8 ? ArithmeticKind::float64 : ArithmeticKind::float32;
  add_flops(total, {only.has("ADD") ? "add" : "compare", 1, unit}, reduced_bytes / bytes);
  std::erase(total.unknown_opcodes, only.opcode);
  total.other_by_class["unknown"] -= total.opcodes.at(only.opcode);
  if (total.other_by_class["unknown"] == 0) total.other_by_class.erase("unknown");
}

std::optional<ArithmeticKind> main_kind(const Arithmetic& executed) {
  if (!executed.unknown_opcodes.empty()) return std::nullopt;
  ArithmeticKind chosen = ArithmeticKind::float32;
  std::int64_t most = 0;
  for (const auto& [kind, flops] : executed.flops_by_kind) {
    if (on_tensor_cores(kind) ? 10 * flops >= executed.flops : flops > most) chosen = kind;
    most = std::max(most, flops);
  }
  return chosen;
}

std::int64_t bytes_copied_to_shared(const Arithmetic& executed) {
  return bytes_moved_by(executed, "LDGSTS");
}

std::int64_t local_bytes(const Arithmetic& executed) {
  return bytes_moved_by(executed, "LDL") + bytes_moved_by(executed, "STL");
}

}  // namespace poolcheck::cost
