#include "triage/bundle/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "coretriage/error.h"
#include "model/text.h"

namespace coretriage::pipeline {
namespace {

/// Raise it only for a change that an earlier release would misread, and go on reading every earlier format.
constexpr int kBundleFormat = 1;
constexpr std::size_t kMaxManifestBytes = 16 << 20;

using Json = nlohmann::json;

/// A path may hold any bytes, and JSON only UTF-8, so the others are written as in a URL.
std::string percent_encoded(std::string_view text) {
  std::string encoded;
  while (!text.empty()) {
    const std::size_t length = text[0] == '%' ? 0 : utf8_length(text);
    encoded += length > 0 ? text.substr(0, length) : fmt::format("%{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const auto byte = text[0] == '%' && text.size() >= 3 ? parse_hex(text.substr(1, 2)) : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[0];
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

void recode_strings(Json& value, std::string (*recode)(std::string_view)) {
  std::vector<Json*> pending{&value};
  while (!pending.empty()) {
    Json& next = *pending.back();
    pending.pop_back();
    if (next.is_string()) next = recode(next.get_ref<const std::string&>());
    if (!next.is_structured()) continue;
    for (Json& child : next) pending.push_back(&child);
  }
}

/// Lists the manifest's plain fields once, for both directions.
void visit_manifest(auto& manifest, auto visit) {
  visit("working_directory", manifest.working_directory);
  visit("inputs", manifest.inputs);
  visit("streams", manifest.streams);
  visit("sysroot", manifest.search.sysroot);
  visit("search", manifest.search.directories);
  visit("source_map", manifest.search.source_map);
  visit("user_code", manifest.search.user_code);
  visit("library_code", manifest.search.library_code);
  visit("debug_directories", manifest.debug_directories);
}

Manifest read_manifest(Json& json) {
  if (const auto format = json.at("bundle_format").get<std::int64_t>(); format > kBundleFormat || format < 1) {
    throw Error(fmt::format("a bundle of format {}, and this release reads up to {}: use a newer coretriage", format,
                            kBundleFormat));
  }
  recode_strings(json, percent_decoded);
  Manifest manifest;
  visit_manifest(manifest, [&](const char* key, auto& value) { json.at(key).get_to(value); });
  for (const Json& link : json.at("links"))
    link.at("target").get_to(manifest.links[link.at("path").get<std::string>()]);
  for (const Json& source : json.at("sources")) {
    source.at("lines").get_to(manifest.excerpts.lines[source.at("file").get<std::string>()]);
  }
  return manifest;
}

}  // namespace

std::string manifest_to_json(const Manifest& manifest) {
  Json json{{"bundle_format", kBundleFormat}, {"links", Json::array()}, {"sources", Json::array()}};
  visit_manifest(manifest, [&](const char* key, const auto& value) { json[key] = value; });
  for (const auto& [path, target] : manifest.links) json["links"].push_back({{"path", path}, {"target", target}});
  for (const auto& [file, lines] : manifest.excerpts.lines)
    json["sources"].push_back({{"file", file}, {"lines", lines}});
  recode_strings(json, percent_encoded);
  return json.dump(1) + '\n';
}

Manifest manifest_from_json(std::string_view text) {
  if (text.size() > kMaxManifestBytes) {
    throw Error(fmt::format("the bundle's manifest is larger than the limit of {}", byte_size(kMaxManifestBytes)));
  }
  try {
    Json json = Json::parse(text);
    return read_manifest(json);
  } catch (const Json::exception& error) {
    throw Error(fmt::format("the bundle's manifest is damaged: {:.160}", error.what()));
  }
}

}  // namespace coretriage::pipeline
