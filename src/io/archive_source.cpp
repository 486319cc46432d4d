#include "io/archive_source.h"

#include <cstdio>
#include <utility>

namespace coretriage::io {
namespace {

constexpr std::size_t kArchiveBlockBytes = 256 << 10;

}  // namespace

ArchiveSource::ArchiveSource(Blob file) : file_(std::move(file)) {
  if (!is_compressed(file_.bytes())) return;
  stream_.emplace(file_.bytes());
  buffer_.resize(kArchiveBlockBytes);
}

int ArchiveSource::open(archive* reader) {
  archive_read_set_callback_data(reader, this);
  archive_read_set_read_callback(reader, on_read);
  if (!stream_) archive_read_set_seek_callback(reader, on_seek);
  return archive_read_open1(reader);
}

void ArchiveSource::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

std::string ArchiveSource::finish() {
  rethrow();
  if (!stream_) return {};
  while (!next_block().empty()) {
  }
  return stream_->problem();
}

Bytes ArchiveSource::next_block() {
  if (stream_) {
    const std::size_t count = stream_->read(buffer_);
    check_unpacked_size(stream_->produced());
    file_.release(stream_->take_consumed());
    return Bytes(buffer_).first(count);
  }
  file_.release(last_block_);
  last_block_ = clamp(file_.bytes(), position_, kArchiveBlockBytes);
  position_ += last_block_.size();
  return last_block_;
}

la_ssize_t ArchiveSource::on_read(archive* /*reader*/, void* self, const void** block) {
  auto& source = *static_cast<ArchiveSource*>(self);
  try {
    const Bytes bytes = source.next_block();
    *block = bytes.data();
    return static_cast<la_ssize_t>(bytes.size());
  } catch (...) {
    source.failure_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

la_int64_t ArchiveSource::on_seek(archive* /*reader*/, void* self, la_int64_t offset, int whence) {
  auto& source = *static_cast<ArchiveSource*>(self);
  auto target = static_cast<std::uint64_t>(offset);
  if (whence == SEEK_CUR) target += source.position_;
  if (whence == SEEK_END) target += source.file_.size();
  if (target > source.file_.size()) return ARCHIVE_FATAL;
  source.position_ = target;
  return static_cast<la_int64_t>(target);
}

}  // namespace coretriage::io
