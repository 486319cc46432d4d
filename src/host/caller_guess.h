#pragma once

#include <optional>
#include <unordered_map>

#include "host/frame_cursor.h"

namespace coretriage::host {

/// Finds a frame's caller without call-frame information. A stack is full of return addresses from calls that are
/// over, so a guess is checked against the call instruction before it: losing a frame is better than inventing one.
class CallerGuesser {
 public:
  CallerGuesser(const Process& process, CallFrameTable& table) : process_(process), table_(table) {}

  /// For a frame that has not touched the stack yet, such as one reached through a bad pointer.
  [[nodiscard]] std::optional<FrameCursor> from_call(const FrameCursor& callee);
  /// By the link register, the frame pointer or a scan, whichever is the most believable.
  [[nodiscard]] std::optional<FrameCursor> guess(const FrameCursor& callee);
  /// For a frame whose own return address is damaged: any call further up the stack that is still going on.
  [[nodiscard]] std::optional<FrameCursor> beyond_damage(const FrameCursor& damaged);
  /// Scanning stops for good after a fixed amount of work. A walk that repeats an earlier one needs it back.
  void renew_budget() { scanned_words_ = 0; }

 private:
  /// What the instruction before a return address says about a callee.
  enum class Verdict { impossible, unchecked, possible, confirmed };

  /// The call before a return address.
  struct CallSite {
    bool readable = false;
    bool is_call = false;
    std::optional<Address> target;
  };

  [[nodiscard]] const CallSite& call_site(Address return_address);
  [[nodiscard]] Verdict judge(Address return_address, std::optional<Address> callee);
  [[nodiscard]] Verdict judge_direct_call(Address return_address, Address target, Address callee) const;
  [[nodiscard]] std::optional<FrameCursor> from_frame_pointer(const FrameCursor& callee);
  [[nodiscard]] std::optional<FrameCursor> scan(const FrameCursor& callee, std::optional<Address> callee_site,
                                                Address end);
  [[nodiscard]] FrameCursor caller_in_slot(const FrameCursor& callee, Address slot, Address return_address);
  [[nodiscard]] bool leads_on(const FrameCursor& caller);

  const Process& process_;
  CallFrameTable& table_;
  std::unordered_map<Address, CallSite> call_sites_;
  std::uint64_t scanned_words_ = 0;
};

}  // namespace coretriage::host
