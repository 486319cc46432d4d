#pragma once

#include <elfutils/libdw.h>

#include <string>

#include "host/locals/storage.h"

namespace coretriage::host::locals {

/// The value of a variable, ready to print. A struct shows its members, but not theirs.
[[nodiscard]] std::string show_value(Dwarf_Die variable, const Storage& storage);

}  // namespace coretriage::host::locals
