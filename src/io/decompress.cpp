#include "io/decompress.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "coretriage/error.h"
#include "io/spool.h"
#include "model/text.h"

namespace coretriage::io {
namespace {

// A library that meets damage does not report what it had produced in the same step, so steps are kept short.
constexpr std::size_t kStepBytes = 128 << 10;
constexpr std::size_t kStepInputBytes = 1 << 20;

}  // namespace

void check_unpacked_size(std::uint64_t bytes) {
  if (bytes > kMaxUnpackedBytes) {
    throw Error(fmt::format("unpacks to more than the limit of {}", byte_size(kMaxUnpackedBytes)));
  }
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && bytes > address_space.rlim_cur) {
    throw Error(
        fmt::format("unpacks to more than the limit of {} that `ulimit -v` sets", byte_size(address_space.rlim_cur)));
  }
}

std::size_t Decompressor::read(std::span<std::byte> out) {
  std::size_t filled = 0;
  while (filled < out.size() && problem_.empty() && (codec_ || start_next_stream())) {
    const Codec::Step step = codec_->decode(clamp(packed_, consumed_, kStepInputBytes),
                                            out.subspan(filled, std::min(kStepBytes, out.size() - filled)));
    consumed_ += step.consumed;
    produced_ += step.produced;
    filled += step.produced;
    if (step.status == Codec::Status::finished) {
      codec_.reset();
    } else if (step.status == Codec::Status::damaged) {
      stop("is damaged");
    } else if (step.status == Codec::Status::too_demanding) {
      stop("needs more memory than there is");
    } else if (step.consumed == 0 && step.produced == 0) {
      stop("is cut off");
    }
  }
  return filled;
}

Bytes Decompressor::take_consumed() {
  const std::size_t start = std::exchange(taken_, consumed_);
  return packed_.subspan(start, consumed_ - start);
}

bool Decompressor::start_next_stream() {
  // xz and tape tools pad streams with zeros.
  consumed_ = std::min(packed_.size(), as_text(packed_).find_first_not_of('\0', consumed_));
  if (consumed_ == packed_.size()) return false;
  const CompressionFormat* format = find_compression(packed_.subspan(consumed_));
  if (format == nullptr) {
    stop(fmt::format("is followed by {} of something else", byte_size(packed_.size() - consumed_)));
    return false;
  }
  format_ = format->name;
  codec_ = format->make_codec();
  return true;
}

void Decompressor::stop(std::string_view what_happened) {
  problem_ = fmt::format("the {} stream {}; {} could be unpacked", format_, what_happened,
                         produced_ == 0 ? "nothing" : byte_size(produced_));
}

bool is_compressed(Bytes head) { return find_compression(head) != nullptr; }

std::string decompress_head(Bytes packed, std::size_t size) {
  std::string head(size, '\0');
  head.resize(Decompressor(packed).read(std::as_writable_bytes(std::span(head))));
  return head;
}

Unpacked decompress(const Blob& packed) {
  Decompressor stream(packed.bytes());
  Spool spool;
  while (const std::size_t count = stream.read(spool.room())) {
    check_unpacked_size(stream.produced());
    spool.advance(count);
    packed.release(stream.take_consumed());
  }
  if (stream.produced() == 0 && !stream.problem().empty()) throw Error(stream.problem());
  return {spool.finish(), stream.problem()};
}

Blob decompress_in_memory(Bytes packed, std::size_t limit) {
  Decompressor stream(packed);
  std::vector<std::byte> bytes;
  while (bytes.size() == stream.produced() && bytes.size() <= limit) {
    bytes.resize(bytes.size() + kStepBytes);
    stream.read(std::span(bytes).last(kStepBytes));
  }
  if (stream.produced() > limit) throw Error(fmt::format("unpacks to more than the limit of {}", byte_size(limit)));
  if (!stream.problem().empty()) throw Error(stream.problem());
  bytes.resize(stream.produced());
  return Blob::own(std::move(bytes));
}

}  // namespace coretriage::io
