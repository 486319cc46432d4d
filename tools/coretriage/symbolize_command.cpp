#include "symbolize_command.h"

#include <sys/wait.h>

#include <iostream>

#include "console.h"
#include "coretriage/error.h"
#include "coretriage/triage.h"
#include "isolation.h"
#include "option_values.h"

namespace coretriage::cli {

int symbolize_command(const Arguments& arguments) {
  const std::string& binary = arguments.operands.front();
  refuse_to_overwrite(arguments, binary);
  std::vector<Address> addresses;
  for (std::size_t i = 1; i < arguments.operands.size(); ++i) addresses.push_back(parse_address(arguments.operands[i]));

  const int status = wait_for(start_child([&] {
    constexpr std::uint64_t kBytesPerAddress = 64 << 10;
    try {
      set_deadline(addresses.size() * kBytesPerAddress);
      const auto locations = symbolize(binary, addresses, arguments.kernel, arguments.options.search);
      clear_deadline();
      emit(arguments, std::cout,
           [&](std::ostream& out) { render(locations, render_options(arguments, std::cout), out); });
      return kSuccess;
    } catch (const Error& error) {
      complain(error.what());
      return kUnusable;
    }
  }));
  if (!WIFEXITED(status))
    throw Error(binary + ": " + explain_death(status) + "; its debug information is probably damaged");
  return WEXITSTATUS(status);
}

}  // namespace coretriage::cli
