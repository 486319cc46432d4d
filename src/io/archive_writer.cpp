#include "io/archive_writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>
#include <zstd.h>

#include <vector>

#include "coretriage/error.h"
#include "io/utf8_locale.h"

namespace coretriage::io {
namespace {

/// libarchive's list of extents takes quadratic time, so beyond these the rest of a file counts as data.
constexpr int kMaxExtents = 2000;

using Entry = std::unique_ptr<archive_entry, decltype(&archive_entry_free)>;

Entry regular_entry(const std::string& name, std::size_t size) {
  Entry entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0600);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
  return entry;
}

void mark_extents(archive_entry* entry, int fd) {
  const off_t size = archive_entry_size(entry);
  off_t start = lseek(fd, 0, SEEK_DATA);
  for (int count = 1; start >= 0 && start < size; ++count) {
    const off_t hole = count < kMaxExtents ? lseek(fd, start, SEEK_HOLE) : size;
    const off_t end = hole > start && hole < size ? hole : size;
    archive_entry_sparse_add_entry(entry, start, end - start);
    start = lseek(fd, end, SEEK_DATA);
  }
}

}  // namespace

struct ArchiveWriter::State {
  int fd = -1;
  std::string failure;  ///< An exception must not pass through libarchive.
  std::vector<char> buffer = std::vector<char>(ZSTD_CStreamOutSize());
  Utf8Locale locale;
  // Not libarchive's own zstd filter, which writes no checksum.
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::unique_ptr<archive, decltype(&archive_write_free)> tar{archive_write_new(), archive_write_free};

  void compress(const void* data, std::size_t size, ZSTD_EndDirective mode) {
    ZSTD_inBuffer input{data, size, 0};
    std::size_t pending = 0;
    do {
      ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
      pending = ZSTD_compressStream2(zstd.get(), &output, &input, mode);
      if (ZSTD_isError(pending) != 0) throw Error(std::string("cannot compress: ") + ZSTD_getErrorName(pending));
      write_all(fd, {buffer.data(), output.pos});
    } while (mode == ZSTD_e_end ? pending > 0 : input.pos < input.size);
  }

  static la_ssize_t on_write(archive* /*tar*/, void* self, const void* data, std::size_t size) {
    auto& state = *static_cast<State*>(self);
    try {
      state.compress(data, size, ZSTD_e_continue);
      return static_cast<la_ssize_t>(size);
    } catch (const Error& error) {
      state.failure = error.what();
      return ARCHIVE_FATAL;
    }
  }

  void check(la_ssize_t status) const {
    if (!failure.empty()) throw Error(failure);
    if (status >= ARCHIVE_WARN) return;
    const char* reason = archive_error_string(tar.get());
    throw Error(std::string("cannot pack: ") + (reason == nullptr ? "no reason given" : reason));
  }

  void write(const Entry& entry, const Blob& content) const {
    check(archive_write_header(tar.get(), entry.get()));
    content.for_each_piece([&](Bytes piece, std::uint64_t /*offset*/) {
      check(archive_write_data(tar.get(), piece.data(), piece.size()));
    });
  }
};

ArchiveWriter::ArchiveWriter(int fd) : state_(std::make_unique<State>()) {
  state_->fd = fd;
  ZSTD_CCtx_setParameter(state_->zstd.get(), ZSTD_c_checksumFlag, 1);
  archive_write_set_format_pax_restricted(state_->tar.get());
  archive_write_set_bytes_per_block(state_->tar.get(), 0);
  state_->check(archive_write_open(state_->tar.get(), state_.get(), nullptr, State::on_write, nullptr));
}

/// An archive that was not finished is dropped, not padded to its declared size.
ArchiveWriter::~ArchiveWriter() { archive_write_fail(state_->tar.get()); }

void ArchiveWriter::add(const std::string& name, const Blob& content) {
  state_->write(regular_entry(name, content.size()), content);
}

void ArchiveWriter::add(const std::string& name, const Descriptor& file) {
  const Blob content = Blob::map(file.get());
  const Entry entry = regular_entry(name, content.size());
  mark_extents(entry.get(), file.get());
  state_->write(entry, content);
}

void ArchiveWriter::finish() {
  state_->check(archive_write_close(state_->tar.get()));
  state_->compress(nullptr, 0, ZSTD_e_end);
}

}  // namespace coretriage::io
