#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "diagnose/device/copy_count.h"
#include "diagnose/device/cores.h"
#include "diagnose/device/device_rules.h"
#include "diagnose/device/evidence.h"
#include "diagnose/device/global_memory.h"
#include "model/text.h"

namespace coretriage::diagnose {
namespace {

std::optional<Match> match_illegal_access(const Crash& crash, std::initializer_list<std::string_view> spaces) {
  return match_records(crash, [spaces](const SanitizerRecord& record) {
    return is_illegal_access(record) && is_any_of(record.space, spaces);
  });
}

std::optional<Match> ub_out_of_bounds(const Crash& crash) {
  if (auto match = either(match_bits(crash, "ub-out-of-bounds"), match_illegal_access(crash, {"UB"}))) return match;
  // The vendor's name for this bit says one thing, and its text another.
  const ErrorBit* bit = first_bit(crash, "misaligned-access");
  if (bit == nullptr || !contains(bit->name, "ub_addr_overflow")) return std::nullopt;
  return Match{Confidence::possible,
               {bit->name + " is named for an overrun, though it is documented as a misalignment"}};
}

/// Names the buffer in the title, if the evidence names just one.
void name_cube_buffer(Match& match) {
  const std::string evidence = join(match.evidence, "\n");
  std::vector<std::string_view> named;
  for (const std::string_view buffer : {"L1", "L0A", "L0B", "L0C"}) {
    if (contains_any(evidence, {fmt::format("end of {}", buffer), fmt::format(" on {} ", buffer)}))
      named.push_back(buffer);
  }
  if (named.size() == 1)
    match.title = fmt::format("A matrix tile runs past the end of its buffer in {}", named.front());
}

std::optional<Match> cube_buffer_out_of_bounds(const Crash& crash) {
  auto match = match_bits(crash, "cube-buffer-out-of-bounds");
  if (match && crash.chip == "legacy" && match->confidence != Confidence::certain) {
    match->title = "A copy ran past the end of an on-chip buffer";
    match->evidence.emplace_back("On this chip one core has both L1 and UB, and the bit does not say which it was");
    match->fix = "Compare the copy's length with the size that its buffer was given, and all buffers with L1 and UB.";
  }
  match = either(std::move(match), match_illegal_access(crash, {"L1", "L0A", "L0B", "L0C", "BT", "FB"}));
  if (match) name_cube_buffer(*match);
  return match;
}

std::optional<Match> scalar_local_out_of_bounds(const Crash& crash) {
  return either(match_bits(crash, "scalar-local-out-of-bounds"), match_illegal_access(crash, {"PRIVATE"}));
}

std::optional<Match> misaligned_access(const Crash& crash) {
  auto match = match_bits(crash, "misaligned-access");
  if (match && match->confidence != Confidence::certain && crash.npu.overwritten_code) {
    cast_doubt(*match, "But the kernel's code was overwritten, which gives the same error");
  }
  return either(std::move(match), match_records(crash, {"misaligned_access"}));
}

std::optional<Match> match_stray_pc(const Crash& crash) {
  const Unit* core = leading_core(crash);
  if (core == nullptr || !core->raw_pc || (*core->raw_pc != 0 && !core->core.outside_kernel)) return std::nullopt;
  return Match{Confidence::possible,
               {fmt::format("The pc of {}, {}, is not in the kernel's code", core->name, hex(*core->raw_pc))}};
}

std::optional<Match> kernel_stack_overflow(const Crash& crash) {
  auto match = either(match_bits(crash, "kernel-stack-overflow"), match_stray_pc(crash));
  if (match && match->confidence == Confidence::possible) {
    match->title = "The core jumped to where there is no code, as it does when an array overruns the stack";
    match->fix =
        "Look for a large local array, or a write past the end of one, and move it to UB. If there is none, check that "
        "the host does not unload the kernel's binary before the stream has been synchronised.";
  }
  return match;
}

Match match_overwritten_launch(const Crash& crash) {
  Match match{Confidence::likely, {}};
  for (const ChangedArgument& argument : crash.log.changed_arguments) {
    if (match.evidence.size() == kMaxEvidenceLines) break;
    match.evidence.push_back(fmt::format("Argument {} was {} at the launch, and {} after the fault", argument.index,
                                         hex(argument.before), hex(argument.after)));
  }
  for (std::size_t i = 0; i < crash.npu.arguments.size() && match.evidence.size() < kMaxEvidenceLines; ++i) {
    const KernelArgument& argument = crash.npu.arguments[i];
    if (!argument.cached) continue;
    match.evidence.push_back(fmt::format("Argument {} is {} in memory, but {} in the failing core's cache", i,
                                         hex(argument.value), hex(*argument.cached)));
  }
  if (crash.npu.overwritten_code) {
    match.title = "Something overwrote this kernel's code on the device";
    match.evidence.push_back(
        fmt::format("The instruction at {} is not the one that was loaded", hex(*crash.npu.overwritten_code)));
  }
  return match;
}

std::optional<Match> corrupted_by_earlier_kernel(const Crash& crash) {
  if (auto match = if_supported(match_overwritten_launch(crash))) return match;
  if (crash.log.other_kernels.size() < 2 || crash.log.recurrence || !used_bad_gm_address(crash)) return std::nullopt;
  return Match{Confidence::possible,
               {"The kernel that fails changes from run to run: " + join(crash.log.other_kernels, ", ")},
               "This kernel may only be the victim of another one's stray write"};
}

constexpr auto kAddressRules = std::to_array<Rule>({
    {"corrupted-by-earlier-kernel", Rank::root, corrupted_by_earlier_kernel,
     "Something overwrote this kernel's arguments, so it may only be the victim",
     "A write that overruns its tensor seldom faults: it lands in whatever lies next, such as the arguments or the "
     "code of a later kernel. That kernel then fails, though it is correct and passes on its own.",
     "Run the program under `mssanitizer -t memcheck`, and check the copy-out lengths of the kernels that run before "
     "or beside this one. If this kernel also fails alone with the same input, the stray write is its own."},
    {"index-out-of-range", Rank::root, index_out_of_range, "An index in the kernel's input is out of range",
     "A gather, scatter or embedding kernel was asked for a row that its table does not have. The kernel is right and "
     "its input is wrong: often a token id beyond the vocabulary, a position beyond the model's length, or a cache "
     "slot.",
     "Fix the input, not the kernel: check 0 <= index < size where the indices are made (token ids, positions, cache "
     "slots, padding values such as -1)."},
    {"datacopy-count-in-bytes", Rank::root, datacopy_count_in_bytes,
     "A DataCopy was given bytes, where it counts elements",
     "The third argument of DataCopy is a number of elements, while InitBuffer and DataCopyPad take bytes. A size in "
     "bytes makes the copy two, four or eight times too long.",
     "Pass the number of elements as DataCopy's third argument, without sizeof(T)."},
    {"atomic-overflow", Rank::root, atomic_overflow, "An atomic add to global memory overflowed",
     "A copy that adds atomically produced a value beyond its type. The core reports that with the same error bit as a "
     "bad address; only the device's log tells them apart, and it can mislead when other jobs share the device.",
     "Check the range of the values that are added, and clear the destination first. Accumulate in float32 if they can "
     "outgrow float16."},
    {"gm-out-of-bounds", Rank::fault, gm_out_of_bounds, "A copy went outside global memory",
     "A kernel read or wrote global memory (GM) that is not its tensor's. Usually the last block or the last tile runs "
     "past the end; otherwise the tensor was freed or is on another device, or an offset came from bad data.",
     "Compare each block's offset plus length with the tensor's size, the last block and the last tile first. Check "
     "that every tensor is on this device and not yet freed."},
    {"scalar-gm-out-of-bounds", Rank::fault, scalar_gm_out_of_bounds,
     "A scalar load or store used a bad address in global memory",
     "GetValue, SetValue or a raw __gm__ pointer reached an address that is null, stale or wider than 48 bits. Older "
     "releases describe this error as one of UB and the data cache, which it is not.",
     "Check the indices of GetValue and SetValue on global tensors, any address computed from tensor data, and that "
     "the tiling and workspace pointers are passed, in the right order."},
    {"ub-out-of-bounds", Rank::fault, ub_out_of_bounds, "An access ran past the end of the unified buffer (UB)",
     "A copy or a vector instruction left the core's unified buffer: its count, repeats or stride reach beyond the "
     "local tensor, or the buffers together are larger than UB.",
     "Compare this call's length with the size given to InitBuffer, which takes bytes: sizeof(T) included, rounded up "
     "to 32. If all the buffers together do not fit in UB, shrink the tile."},
    {"cube-buffer-out-of-bounds", Rank::fault, cube_buffer_out_of_bounds,
     "A matrix tile does not fit its on-chip buffer (L1, L0A, L0B or L0C)",
     "A load, a matrix multiplication or a Fixpipe ran past the end of one of the cube unit's buffers. The tile is too "
     "large for it, or an offset or a stride is in the wrong unit.",
     "Check the tile against the buffers: M x K in L0A, K x N in L0B, M x N in L0C, each side rounded up to whole "
     "fractals, and twice that with double buffering."},
    {"scalar-local-out-of-bounds", Rank::fault, scalar_local_out_of_bounds,
     "A scalar load or store went outside the core's own memory",
     "An index into a local array or a LocalTensor was far out of range, or the kernel's locals outgrew its stack.",
     "Check the indices of GetValue and SetValue on local tensors and of local arrays, and move large arrays off the "
     "stack. If the code looks right, rebuild without the compiler's debug options."},
    {"misaligned-access", Rank::fault, misaligned_access,
     "An address or a length is not aligned as the instruction needs",
     "Vector instructions and copies need UB addresses that are multiples of 32 bytes. An offset into a LocalTensor, "
     "or a tail tile, usually breaks that. The scalar unit reports it as an illegal instruction, as it does code that "
     "was built for another chip.",
     "Keep UB offsets and copy lengths multiples of 32 bytes (16 half or 8 float elements), and copy the tail with "
     "DataCopyPad. If they are, check that the kernel was built for this chip."},
    {"kernel-stack-overflow", Rank::fault, kernel_stack_overflow, "The kernel ran out of stack",
     "Calls nest too deeply, or local arrays outgrow the core's stack of 32 KB by default. An overwritten return "
     "address then sends the core to where there is no code.",
     "Move large local arrays to UB or global memory, and remove recursion. aicore_stack_size in acl.json raises the "
     "limit."},
});

}  // namespace

std::span<const Rule> address_rules() { return kAddressRules; }

}  // namespace coretriage::diagnose
