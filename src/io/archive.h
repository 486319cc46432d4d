#pragma once

// tar and zip archives.

#include <string>
#include <vector>

#include "io/blob.h"

namespace coretriage::io {

struct UnpackedArchive {
  std::vector<std::string> members;  ///< The files written, relative to the folder, in the archive's order.
  std::string loss;                  ///< Set when the archive is cut or damaged, or a member could not be unpacked.
};

/// `head` is the first 512 bytes or more, after `decompress_head` if the file is compressed.
[[nodiscard]] bool looks_like_archive(Bytes head);

/// Writes the regular files of an archive, compressed or not, below `folder`, which should be empty. It makes no links
/// or devices, and no member's name leads out of the folder. Throws past a limit, or when the disk is full.
[[nodiscard]] UnpackedArchive unpack_archive(const Blob& archive, const std::string& folder);

}  // namespace coretriage::io
