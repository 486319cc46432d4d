#include "coretriage/version.h"

namespace coretriage {

std::string_view version() {
  return
#include "version.inc"
      ;
}

}  // namespace coretriage
