#include "host/disassembly/decoder.h"

#include "coretriage/error.h"

namespace coretriage::host::disassembly {

Capstone::Capstone(cs_arch architecture, cs_mode mode) {
  if (cs_open(architecture, mode, &handle_) != CS_ERR_OK) throw Error("Capstone was built without this architecture");
  cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
  instruction_ = cs_malloc(handle_);
}

Capstone::~Capstone() {
  cs_free(instruction_, 1);
  cs_close(&handle_);
}

const cs_insn* Capstone::decode(io::Bytes code, Address address) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(code.data());
  std::size_t size = code.size();
  return size > 0 && cs_disasm_iter(handle_, &bytes, &size, &address, instruction_) ? instruction_ : nullptr;
}

std::string Capstone::register_name(unsigned id) const {
  const char* name = cs_reg_name(handle_, id);
  return name == nullptr ? "" : name;
}

std::string text_of(const cs_insn& instruction) {
  const std::string operands = instruction.op_str;
  return instruction.mnemonic + (operands.empty() ? "" : " " + operands);
}

}  // namespace coretriage::host::disassembly
