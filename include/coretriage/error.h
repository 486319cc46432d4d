#pragma once

#include <stdexcept>

namespace coretriage {

/// The one way to fail: an input that cannot be read, or a request that cannot be met.
/// The message is one line that names the place and the cause. Whoever knows the input's name puts it in front.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace coretriage
