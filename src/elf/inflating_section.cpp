#include "elf/inflating_section.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "coretriage/error.h"
#include "io/descriptor.h"
#include "model/text.h"

namespace coretriage::elf {
namespace {

constexpr std::uint32_t kCompressZstd = 2;
constexpr std::size_t kMaxSectionBytes = (std::size_t{4} << 30) - 1;
constexpr std::size_t kHugePage = 2 << 20;

std::shared_ptr<std::byte> reserve(std::size_t size) {
  // The slack ends the last string, and lets a large section start on a huge page, which halves the time to fill it.
  const std::size_t room = size + 1 + (size > kHugePage ? kHugePage : 0);
  void* start = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) io::throw_errno("cannot reserve " + byte_size(size));
  void* aligned = start;
  if (std::size_t left = room; size > kHugePage) {
    std::align(kHugePage, size, aligned, left);
    madvise(aligned, left, MADV_HUGEPAGE);
  }
  return {static_cast<std::byte*>(aligned), [start, room](std::byte*) { munmap(start, room); }};
}

}  // namespace

bool InflatingSection::is_compressed(const Section& section) { return (section.header.sh_flags & SHF_COMPRESSED) != 0; }

InflatingSection::InflatingSection(const Section& section) {
  io::ByteReader reader(section.bytes, "compression header");
  const auto header = reader.read<Elf64_Chdr>();
  if (header.ch_size > kMaxSectionBytes)
    throw Error(fmt::format("{} unpacked; the limit is 4 GiB", byte_size(header.ch_size)));
  if (header.ch_type != ELFCOMPRESS_ZLIB && header.ch_type != kCompressZstd) {
    throw Error(fmt::format("unknown compression method {}", header.ch_type));
  }
  size_ = header.ch_size;
  memory_ = reserve(size_);
  unread_ = io::clamp(section.bytes, reader.position(), kMaxSectionBytes);
  codec_ = header.ch_type == kCompressZstd ? io::make_zstd_codec() : io::make_zlib_codec();
}

void InflatingSection::reach(std::size_t end) {
  constexpr std::size_t kSmallestStep = 128 << 10;
  if (damaged_ || std::min(end, size_) <= reached_) return;
  const std::size_t goal = std::min(std::max(end, reached_ + kSmallestStep), size_);
  // Several steps where a linker wrote several zstd frames.
  while (reached_ < goal && !damaged_) {
    const io::Codec::Step step = codec_->decode(unread_, bytes().subspan(reached_, goal - reached_));
    unread_ = unread_.subspan(step.consumed);
    reached_ += step.produced;
    const bool sound = step.status == io::Codec::Status::going || step.status == io::Codec::Status::finished;
    damaged_ = !sound || step.consumed + step.produced == 0;
  }
}

}  // namespace coretriage::elf
