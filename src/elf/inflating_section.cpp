#include "elf/inflating_section.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>

#include "coretriage/error.h"
#include "io/descriptor.h"
#include "model/text.h"

// ISA-L inflates three times as fast as zlib and, unlike libdeflate, can stop and go on. Debian has no static ISA-L.
#ifndef CORETRIAGE_STATIC
#include <isa-l/igzip_lib.h>
#else
#include <zlib.h>
#endif

namespace coretriage::elf {
namespace {

using Inflate = std::function<std::size_t(std::span<std::byte>)>;

constexpr std::uint32_t kCompressZstd = 2;
constexpr std::size_t kMaxSectionBytes = (std::size_t{4} << 30) - 1;
constexpr std::size_t kHugePage = 2 << 20;

std::uint8_t* as_octets(const std::byte* bytes) {
  return reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes));
}

Inflate zlib_stream(io::Bytes packed) {
#ifndef CORETRIAGE_STATIC
  const auto stream = std::make_shared<inflate_state>();
  isal_inflate_init(stream.get());
  stream->crc_flag = ISAL_ZLIB;
  const auto step = [stream] { isal_inflate(stream.get()); };
#else
  const std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* done) {
    inflateEnd(done);
    delete done;
  });
  inflateInit(stream.get());
  const auto step = [stream] { inflate(stream.get(), Z_NO_FLUSH); };
#endif
  stream->next_in = as_octets(packed.data());
  stream->avail_in = static_cast<std::uint32_t>(packed.size());
  return [stream, step](std::span<std::byte> out) {
    stream->next_out = as_octets(out.data());
    stream->avail_out = static_cast<std::uint32_t>(out.size());
    step();
    return out.size() - stream->avail_out;
  };
}

Inflate zstd_stream(io::Bytes packed) {
  const std::shared_ptr<ZSTD_DCtx> stream(ZSTD_createDCtx(), ZSTD_freeDCtx);
  return [stream, in = ZSTD_inBuffer{packed.data(), packed.size(), 0}](std::span<std::byte> bytes) mutable {
    ZSTD_outBuffer out{bytes.data(), bytes.size(), 0};
    // A call stops at the end of a frame, and linkers write several.
    for (std::size_t before = SIZE_MAX; out.pos < out.size && in.pos != before;) {
      before = in.pos;
      if (ZSTD_isError(ZSTD_decompressStream(stream.get(), &out, &in)) != 0) break;
    }
    return out.pos;
  };
}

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
  const io::Bytes packed = reader.take(reader.remaining());
  inflate_ = header.ch_type == kCompressZstd ? zstd_stream(packed) : zlib_stream(packed);
}

void InflatingSection::reach(std::size_t end) {
  constexpr std::size_t kSmallestStep = 128 << 10;
  if (damaged_ || std::min(end, size_) <= reached_) return;
  const std::size_t goal = std::min(std::max(end, reached_ + kSmallestStep), size_);
  reached_ += inflate_(bytes().subspan(reached_, goal - reached_));
  damaged_ = reached_ < goal;
}

}  // namespace coretriage::elf
