#include "io/codecs.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <cstdint>
#include <new>

// ISA-L inflates much faster than zlib and, unlike libdeflate, can stop and go on. Debian has no static ISA-L.
#ifdef CORETRIAGE_STATIC
#include <zlib.h>
#else
#include <isa-l/igzip_lib.h>
#endif

namespace coretriage::io {
namespace {

constexpr int kMaxWindowLog = 31;  // What `zstd --long=31` writes.

/// The C libraries take input through pointers to mutable bytes, but do not write to them.
template <class Byte>
Byte* c_bytes(const std::byte* bytes) {
  return reinterpret_cast<Byte*>(const_cast<std::byte*>(bytes));
}

Codec::Status status_of(bool sound, bool finished) {
  if (finished) return Codec::Status::finished;
  return sound ? Codec::Status::going : Codec::Status::damaged;
}

/// One step of a library whose state has zlib's four cursor fields.
template <class Stream, class Run>
Codec::Step step_like_zlib(Stream& stream, Bytes in, std::span<std::byte> out, Run run) {
  using Byte = std::remove_pointer_t<decltype(stream.next_out)>;
  stream.next_in = c_bytes<Byte>(in.data());
  stream.avail_in = static_cast<std::uint32_t>(in.size());
  stream.next_out = c_bytes<Byte>(out.data());
  stream.avail_out = static_cast<std::uint32_t>(out.size());
  const Codec::Status status = run();
  // On some damage ISA-L counts below zero.
  if (stream.avail_in > in.size() || stream.avail_out > out.size()) return {.status = Codec::Status::damaged};
  return {in.size() - stream.avail_in, out.size() - stream.avail_out, status};
}

class ZstdCodec final : public Codec {
 public:
  ZstdCodec() {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, kMaxWindowLog);
  }
  ~ZstdCodec() override { ZSTD_freeDCtx(context_); }

  Step decode(Bytes in, std::span<std::byte> out) override {
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_, &output, &input);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return {.status = Status::too_demanding};
    return {input.pos, output.pos, status_of(ZSTD_isError(result) == 0, result == 0)};
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

class Lz4Codec final : public Codec {
 public:
  Lz4Codec() {
    if (LZ4F_createDecompressionContext(&context_, LZ4F_VERSION) != 0) throw std::bad_alloc();
  }
  ~Lz4Codec() override { LZ4F_freeDecompressionContext(context_); }

  Step decode(Bytes in, std::span<std::byte> out) override {
    Step step{in.size(), out.size()};
    const std::size_t result =
        LZ4F_decompress(context_, out.data(), &step.produced, in.data(), &step.consumed, nullptr);
    step.status = status_of(LZ4F_isError(result) == 0, result == 0);
    return step;
  }

 private:
  LZ4F_dctx* context_ = nullptr;
};

class XzCodec final : public Codec {
 public:
  XzCodec() {
    if (lzma_stream_decoder(&stream_, std::uint64_t{1} << kMaxWindowLog, 0) != LZMA_OK) throw std::bad_alloc();
  }
  ~XzCodec() override { lzma_end(&stream_); }

  Step decode(Bytes in, std::span<std::byte> out) override {
    return step_like_zlib(stream_, in, out, [this] {
      const lzma_ret result = lzma_code(&stream_, LZMA_RUN);
      if (result == LZMA_MEM_ERROR || result == LZMA_MEMLIMIT_ERROR) return Status::too_demanding;
      return status_of(result == LZMA_OK || result == LZMA_BUF_ERROR, result == LZMA_STREAM_END);
    });
  }

 private:
  lzma_stream stream_{};
};

enum class DeflateWrapper { gzip, zlib };

#ifdef CORETRIAGE_STATIC
template <DeflateWrapper kWrapper>
class DeflateCodec final : public Codec {
 public:
  DeflateCodec() {
    if (inflateInit2(&stream_, MAX_WBITS + (kWrapper == DeflateWrapper::gzip ? 16 : 0)) != Z_OK) throw std::bad_alloc();
  }
  ~DeflateCodec() override { inflateEnd(&stream_); }

  Step decode(Bytes in, std::span<std::byte> out) override {
    return step_like_zlib(stream_, in, out, [this] {
      const int result = inflate(&stream_, Z_NO_FLUSH);
      return status_of(result == Z_OK || result == Z_BUF_ERROR, result == Z_STREAM_END);
    });
  }

 private:
  z_stream stream_{};
};
#else
template <DeflateWrapper kWrapper>
class DeflateCodec final : public Codec {
 public:
  DeflateCodec() {
    isal_inflate_init(&state_);
    state_.crc_flag = kWrapper == DeflateWrapper::gzip ? ISAL_GZIP : ISAL_ZLIB;
  }

  Step decode(Bytes in, std::span<std::byte> out) override {
    return step_like_zlib(state_, in, out, [this] {
      const bool sound = isal_inflate(&state_) >= 0;
      return status_of(sound, sound && state_.block_state == ISAL_BLOCK_FINISH);
    });
  }

 private:
  inflate_state state_{};
};
#endif

class Bzip2Codec final : public Codec {
 public:
  Bzip2Codec() {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  ~Bzip2Codec() override { BZ2_bzDecompressEnd(&stream_); }

  Step decode(Bytes in, std::span<std::byte> out) override {
    return step_like_zlib(stream_, in, out, [this] {
      const int result = BZ2_bzDecompress(&stream_);
      return status_of(result == BZ_OK, result == BZ_STREAM_END);
    });
  }

 private:
  bz_stream stream_{};
};

template <class Concrete>
std::unique_ptr<Codec> construct_codec() {
  return std::make_unique<Concrete>();
}

/// A frame that zstd and lz4 step over. pzstd starts its files with one.
bool is_skippable_frame(std::string_view head) {
  return head.size() >= 4 && (head[0] & 0xf0) == 0x50 && head.substr(1, 3) == "\x2a\x4d\x18";
}

/// "BZh" could start a text, so the mark of the first block, or of the end, must follow the level.
bool is_bzip2(std::string_view head) {
  return head.size() >= 10 && head.starts_with("BZh") &&
         (head.substr(4, 6) == "1AY&SY" || head.substr(4, 6) == "\x17\x72\x45\x38\x50\x90");
}

}  // namespace

std::unique_ptr<Codec> make_zlib_codec() { return construct_codec<DeflateCodec<DeflateWrapper::zlib>>(); }

std::unique_ptr<Codec> make_zstd_codec() { return construct_codec<ZstdCodec>(); }

const CompressionFormat* find_compression(Bytes head) {
  static constexpr CompressionFormat kZstd{"zstd", make_zstd_codec};
  static constexpr CompressionFormat kLz4{"lz4", construct_codec<Lz4Codec>};
  static constexpr CompressionFormat kXz{"xz", construct_codec<XzCodec>};
  static constexpr CompressionFormat kGzip{"gzip", construct_codec<DeflateCodec<DeflateWrapper::gzip>>};
  static constexpr CompressionFormat kBzip2{"bzip2", construct_codec<Bzip2Codec>};
  const std::string_view text = as_text(head);
  if (text.starts_with("\x28\xb5\x2f\xfd") || is_skippable_frame(text)) return &kZstd;
  if (text.starts_with("\x04\x22\x4d\x18")) return &kLz4;
  if (text.starts_with("\xfd\x37\x7a\x58\x5a")) return &kXz;
  if (text.starts_with("\x1f\x8b\x08")) return &kGzip;
  return is_bzip2(text) ? &kBzip2 : nullptr;
}

}  // namespace coretriage::io
