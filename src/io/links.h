#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace coretriage::io {

/// Symbolic links as data: each one's absolute path, and its target.
using Links = std::map<std::string, std::string>;
using LinkReader = std::function<std::optional<std::string>(const std::string& absolute_path)>;

/// The absolute path that `path` leads to from "/", as the kernel would find it if `read_link` gave the links.
/// It never climbs above "/". Empty for a loop.
[[nodiscard]] std::string resolve_links(const std::string& path, const LinkReader& read_link);

}  // namespace coretriage::io
