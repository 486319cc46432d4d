#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "coretriage/model/basics.h"

namespace coretriage {

/// What is known of one thread besides its stack.
struct ThreadFacts {
  std::string name;

  bool operator==(const ThreadFacts&) const = default;
};

/// What is known of a Linux process, from its core or from text about it.
struct HostFacts {
  std::string command;
  std::string abort_message;      ///< What glibc printed before it aborted: a failed assertion, a heap check.
  std::string exception_type;     ///< Of an uncaught C++ exception, demangled.
  std::string exception_message;  ///< Its what().
  std::optional<std::int64_t> sender_pid;

  bool operator==(const HostFacts&) const = default;
};

}  // namespace coretriage
