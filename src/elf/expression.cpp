#include "elf/expression.h"

#include <dwarf.h>

#include <algorithm>

namespace coretriage::elf {
namespace {

using Word = std::uint64_t;

/// Branches can loop.
constexpr int kMaxExpressionSteps = 1000;

std::optional<Word> combine(unsigned operation, Word left, Word right) {
  const auto signed_left = static_cast<std::int64_t>(left);
  const auto signed_right = static_cast<std::int64_t>(right);
  switch (operation) {
    case DW_OP_and:
      return left & right;
    case DW_OP_or:
      return left | right;
    case DW_OP_xor:
      return left ^ right;
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_div:
      if (right == 0) return std::nullopt;
      return signed_right == -1 ? 0 - left : static_cast<Word>(signed_left / signed_right);
    case DW_OP_mod:
      return right == 0 ? std::nullopt : std::optional(left % right);
    case DW_OP_shl:
      return right < 64 ? left << right : 0;
    case DW_OP_shr:
      return right < 64 ? left >> right : 0;
    case DW_OP_shra:
      return signed_left >> std::min<Word>(right, 63);
    case DW_OP_eq:
      return left == right;
    case DW_OP_ne:
      return left != right;
    case DW_OP_lt:
      return signed_left < signed_right;
    case DW_OP_le:
      return signed_left <= signed_right;
    case DW_OP_gt:
      return signed_left > signed_right;
    case DW_OP_ge:
      return signed_left >= signed_right;
    default:
      return std::nullopt;
  }
}

std::optional<Word> offset_by(std::optional<Word> base, Word offset) {
  return base ? std::optional(*base + offset) : std::nullopt;
}

/// DWARF's stack machine. Each method that returns `bool` says whether evaluation can go on.
class StackMachine {
 public:
  explicit StackMachine(const ExpressionContext& context) : context_(context) {}

  std::optional<Place> run(std::span<const Dwarf_Op> operations) {
    std::size_t next = 0;
    for (int steps = 0; next < operations.size(); ++steps) {
      if (steps == kMaxExpressionSteps) return std::nullopt;
      const Dwarf_Op& operation = operations[next++];
      const bool branches = operation.atom == DW_OP_skip || operation.atom == DW_OP_bra;
      if (!(branches ? branch(operation, operations, next) : execute(operation))) return std::nullopt;
    }
    if (result_.kind == Place::Kind::bytes) return result_;
    if (stack_.empty()) return std::nullopt;
    result_.number = stack_.back();
    return result_;
  }

 private:
  bool push(std::optional<Word> value) {
    if (value) stack_.push_back(*value);
    return value.has_value();
  }

  std::optional<Word> pop() {
    const std::optional<Word> top = peek(0);
    if (top) stack_.pop_back();
    return top;
  }

  [[nodiscard]] std::optional<Word> peek(Word depth) const {
    return depth < stack_.size() ? std::optional(stack_[stack_.size() - 1 - depth]) : std::nullopt;
  }

  /// Moves the top entry below the `count - 1` entries under it.
  bool sink_top(std::ptrdiff_t count) {
    if (std::ssize(stack_) < count) return false;
    std::rotate(stack_.end() - count, stack_.end() - 1, stack_.end());
    return true;
  }

  bool branch(const Dwarf_Op& operation, std::span<const Dwarf_Op> operations, std::size_t& next) {
    const std::optional<Word> condition = operation.atom == DW_OP_bra ? pop() : 1;
    if (!condition) return false;
    if (*condition == 0) return true;
    constexpr Word kBranchSize = 3;
    const Word target = operation.offset + kBranchSize + static_cast<Word>(static_cast<std::int16_t>(operation.number));
    const auto found = std::ranges::find(operations, target, &Dwarf_Op::offset);
    next = static_cast<std::size_t>(found - operations.begin());
    return found != operations.end() || target > operations.back().offset;
  }

  bool load(Word size) {
    const std::optional<Word> address = pop();
    Word value = 0;
    if (!address || size > sizeof value) return false;
    return context_.memory.copy(*address, std::as_writable_bytes(std::span(&value, 1)).first(size)) == size &&
           push(value);
  }

  bool name_register(Word number) {
    result_.kind = Place::Kind::value;
    return push(context_.registers.get(number));
  }

  bool take_implicit_value(const Dwarf_Op& operation) {
    Dwarf_Block block;
    if (dwarf_getlocation_implicit_value(context_.attribute, &operation, &block) != 0) return false;
    result_ = {Place::Kind::bytes, 0, std::as_bytes(std::span(block.data, block.length))};
    return true;
  }

  [[nodiscard]] std::optional<Word> indexed_address(const Dwarf_Op& operation) const {
    Dwarf_Attribute entry;
    Dwarf_Addr address = 0;
    if (dwarf_getlocation_attr(context_.attribute, &operation, &entry) != 0 || dwarf_formaddr(&entry, &address) != 0) {
      return std::nullopt;
    }
    return address + context_.bias;
  }

  bool calculate(unsigned operation) {
    const std::optional<Word> right = pop();
    if (!right) return false;
    if (operation == DW_OP_not) return push(~*right);
    if (operation == DW_OP_neg) return push(0 - *right);
    if (operation == DW_OP_abs) return push(static_cast<std::int64_t>(*right) < 0 ? 0 - *right : *right);
    const std::optional<Word> left = pop();
    return left && push(combine(operation, *left, *right));
  }

  bool execute(const Dwarf_Op& operation) {
    const unsigned atom = operation.atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return push(atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return push(operation.number);
    if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31) return name_register(atom - DW_OP_reg0);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
      return push(offset_by(context_.registers.get(atom - DW_OP_breg0), operation.number));
    }
    switch (atom) {
      case DW_OP_regx:
        return name_register(operation.number);
      case DW_OP_bregx:
        return push(offset_by(context_.registers.get(operation.number), operation.number2));
      case DW_OP_fbreg:
        return push(offset_by(context_.frame_base, operation.number));
      case DW_OP_call_frame_cfa:
        return push(context_.cfa);
      case DW_OP_addr:
        return push(operation.number + context_.bias);
      case DW_OP_addrx:
      case DW_OP_GNU_addr_index:
        return push(indexed_address(operation));
      case DW_OP_plus_uconst:
        return push(offset_by(pop(), operation.number));
      case DW_OP_deref:
        return load(sizeof(Word));
      case DW_OP_deref_size:
        return load(operation.number);
      case DW_OP_dup:
        return push(peek(0));
      case DW_OP_over:
        return push(peek(1));
      case DW_OP_pick:
        return push(peek(operation.number));
      case DW_OP_drop:
        return pop().has_value();
      case DW_OP_swap:
        return sink_top(2);
      case DW_OP_rot:
        return sink_top(3);
      case DW_OP_implicit_value:
        return take_implicit_value(operation);
      case DW_OP_stack_value:
        result_.kind = Place::Kind::value;
        return true;
      case DW_OP_nop:
        return true;
      default:
        return calculate(atom);
    }
  }

  const ExpressionContext& context_;
  std::vector<Word> stack_;
  Place result_;
};

}  // namespace

std::optional<Place> evaluate(std::span<const Dwarf_Op> operations, const ExpressionContext& context) {
  return StackMachine(context).run(operations);
}

std::vector<Piece> evaluate_pieces(std::span<const Dwarf_Op> operations, const ExpressionContext& context) {
  std::vector<Piece> pieces;
  std::size_t start = 0;
  for (std::size_t index = 0; index < operations.size(); ++index) {
    if (operations[index].atom != DW_OP_piece) continue;
    pieces.push_back({evaluate(operations.subspan(start, index - start), context), operations[index].number});
    start = index + 1;
  }
  if (pieces.empty()) pieces.push_back({evaluate(operations, context), std::nullopt});
  return pieces;
}

}  // namespace coretriage::elf
