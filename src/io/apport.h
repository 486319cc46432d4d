#pragma once

// Ubuntu's .crash reports: text fields, with the core as a compressed and base64-encoded one.

#include <optional>

#include "io/decompress.h"

namespace coretriage::io {

[[nodiscard]] bool looks_like_apport(Bytes head);

/// Nothing if the report holds no core, as for an uncaught Python exception. Throws if the core cannot be unpacked.
[[nodiscard]] std::optional<Unpacked> apport_core(const Blob& report);

}  // namespace coretriage::io
