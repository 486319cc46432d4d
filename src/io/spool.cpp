#include "io/spool.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "io/sparse.h"
#include "io/temporary.h"

namespace coretriage::io {

void Spool::advance(std::size_t count) {
  filled_ += count;
  if (filled_ < kChunkBytes) return;
  if (!file_) file_ = unnamed_file();
  store_chunk();
  offset_ += kChunkBytes;
  filled_ = 0;
}

void Spool::append(Bytes bytes) {
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), room().size());
    std::memcpy(room().data(), bytes.data(), count);
    advance(count);
    bytes = bytes.subspan(count);
  }
}

void Spool::store_chunk() {
  if (is_all_zero(*current_)) {
    run_start_ = offset_ + kChunkBytes;
    return;
  }
  if (run_start_ < offset_ && std::memcmp(current_->data(), previous_->data(), kChunkBytes) != 0) run_start_ = offset_;
  if (offset_ - run_start_ >= kPatternBytes) {
    note_repeat();
    return;
  }
  wait_for_writer();
  std::swap(current_, previous_);
  // With both policies the write happens in `wait_for_writer` when no thread can be started.
  writer_ =
      std::async(std::launch::async | std::launch::deferred, write_sparse, file_.get(), offset_, Bytes(*previous_));
}

void Spool::note_repeat() {
  if ((offset_ - run_start_) % kPatternBytes == 0) repeats_.push_back({.offset = offset_, .source = run_start_});
  repeats_.back().size += kChunkBytes;
}

void Spool::wait_for_writer() {
  if (writer_.valid()) writer_.get();
}

Blob Spool::finish() {
  const Bytes rest = Bytes(*current_).first(filled_);
  if (!file_) return Blob::copy(rest);
  wait_for_writer();
  write_sparse(file_.get(), offset_, rest);
  set_file_size(file_.get(), offset_ + filled_);
  Blob blob = Blob::map(file_.get());
  for (const Repeat& repeat : repeats_) {
    void* place = const_cast<std::byte*>(blob.bytes().data()) + repeat.offset;
    const auto source = static_cast<off_t>(repeat.source);
    if (mmap(place, repeat.size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file_.get(), source) == MAP_FAILED) {
      throw_errno("cannot map the unpacked data");
    }
  }
  return blob;
}

}  // namespace coretriage::io
