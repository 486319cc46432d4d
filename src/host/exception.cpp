// Layouts are those of the Itanium C++ ABI. Offsets are from an exception's unwind header, which starts with a class
// word that is easy to recognise, and which libstdc++ and libc++abi surround in the same way.

#include "host/exception.h"

#include "model/names.h"
#include "model/text.h"

namespace coretriage::host {
namespace {

constexpr Address kPointerSize = sizeof(Address);
constexpr Address kTypeBeforeHeader = 80;
constexpr Address kHandlerCountBeforeHeader = 40;
constexpr Address kObjectAfterHeader = 32;
constexpr std::uint64_t kGnuClass = 0x474e5543432b2b00;
constexpr std::uint64_t kClangClass = 0x434c4e47432b2b00;
constexpr std::uint64_t kRethrownFlag = 1;

constexpr std::uint64_t kMaxSearchedBytes = 64 << 10;
constexpr std::size_t kMaxExceptionText = 8000;
constexpr int kMaxVisitedTypes = 100;

/// A handler that aborts has a live exception too, but that one was caught.
bool is_terminating(const StoppedThread& thread) {
  return std::ranges::any_of(thread.backtrace.frames, [](const Frame& frame) {
    return is_any_of(frame.function, {"std::terminate", "__cxxabiv1::__terminate", "__cxa_call_terminate", "__cxa_throw",
                                      "__cxa_rethrow", "__clang_call_terminate", "__gxx_personality_v0"}) ||
           contains(frame.function, "__verbose_terminate_handler");
  });
}

/// The header of the thrown object, if `header` is that of an exception that is being handled. std::terminate counts
/// as a handler; an exception that was caught earlier has none left.
std::optional<Address> live_exception_at(const Process& process, Address header) {
  const std::uint64_t kind = process.core().word(header).value_or(0);
  const std::uint64_t runtime = kind & ~kRethrownFlag;
  if (runtime != kGnuClass && runtime != kClangClass) return std::nullopt;
  constexpr std::int32_t kMaxHandlers = 1000;
  const std::int32_t handlers = process.read<std::int32_t>(header - kHandlerCountBeforeHeader).value_or(0);
  if (handlers == 0 || handlers > kMaxHandlers || handlers < -kMaxHandlers) return std::nullopt;
  if ((kind & kRethrownFlag) == 0) return header;
  const std::optional<Address> object = process.word(header - kTypeBeforeHeader - (runtime == kClangClass ? kPointerSize : 0));
  return object ? std::optional(*object - kObjectAfterHeader) : std::nullopt;
}

std::optional<Address> search_for_exception(const Process& process, Address start, Address end) {
  for (io::ByteReader words(process.view(start, end - start), "memory"); words.remaining() >= kPointerSize;) {
    const Address pointer = words.u64();
    if (const std::optional<Address> header = live_exception_at(process, pointer + kTypeBeforeHeader)) return header;
    if (const std::optional<Address> header = live_exception_at(process, pointer)) return header;
  }
  return std::nullopt;
}

/// The run time's thread-local record points at the newest exception. Where the library was loaded late, and its
/// thread-local data is on the heap, the stack has a copy.
std::optional<Address> find_exception(const Process& process, const StoppedThread& thread) {
  constexpr Address kStaticTlsReach = 4096;
  const Address tls = thread.state.thread_pointer.value_or(0);
  if (const Segment* segment = process.core().segment_at(tls)) {
    const bool lies_below = process.architecture().machine == EM_X86_64;
    const Address start = lies_below ? tls - std::min(kStaticTlsReach, tls - segment->start) : tls;
    if (const auto header = search_for_exception(process, start, lies_below ? tls : tls + kStaticTlsReach)) return header;
  }
  return search_for_exception(process, thread.cursor.frame.sp, thread.cursor.frame.sp + kMaxSearchedBytes);
}

std::string mangled_name(const Process& process, Address type) {
  const std::string name = process.c_string(process.word(type + kPointerSize).value_or(0), kMaxExceptionText).value_or("");
  return name.starts_with('*') ? name.substr(1) : name;
}

struct BaseClass {
  Address type = 0;
  Address offset = 0;
};

/// Virtual bases are left out: their place depends on the object.
std::vector<BaseClass> bases_of(const Process& process, const BaseClass& derived) {
  const Address vtable = process.word(derived.type).value_or(0);
  const std::string kind = mangled_name(process, process.word(vtable - kPointerSize).value_or(0));
  const Address fields = derived.type + 2 * kPointerSize;
  if (contains(kind, "__si_class_type_info")) return {{process.word(fields).value_or(0), derived.offset}};
  std::vector<BaseClass> bases;
  const std::uint32_t count = contains(kind, "__vmi_class_type_info") ? process.read<std::uint32_t>(fields + 4).value_or(0) : 0;
  for (Address index = 0; index < std::min<Address>(count, kMaxVisitedTypes); ++index) {
    const Address entry = fields + kPointerSize + index * 2 * kPointerSize;
    const std::uint64_t flags = process.word(entry + kPointerSize).value_or(1);
    if ((flags & 1) == 0) bases.push_back({process.word(entry).value_or(0), derived.offset + (flags >> 8)});
  }
  return bases;
}

/// Where in an object of that type one of the named classes lies.
std::optional<Address> offset_of_base(const Process& process, Address type, std::initializer_list<std::string_view> names) {
  std::vector<BaseClass> pending{{type, 0}};
  for (int visited = 0; !pending.empty() && visited < kMaxVisitedTypes; ++visited) {
    const BaseClass next = pending.back();
    pending.pop_back();
    if (is_any_of(mangled_name(process, next.type), names)) return next.offset;
    const std::vector<BaseClass> bases = bases_of(process, next);
    pending.insert(pending.end(), bases.begin(), bases.end());
  }
  return std::nullopt;
}

std::string text_behind(const Process& process, Address pointer) {
  return process.c_string(process.word(pointer).value_or(0), kMaxExceptionText).value_or("");
}

/// The text of a std::string, if that is what lies at the address.
std::string string_object_at(const Process& process, Address address) {
  const std::string text = text_behind(process, address);
  const std::uint64_t length = process.word(address + kPointerSize).value_or(0);
  return std::min<std::uint64_t>(length, kMaxExceptionText) == text.size() ? text : "";
}

/// The string that a what() of the form `return "text";` returns on x86-64.
std::string literal_returned_by(const Process& process, Address function) {
  std::string_view code = io::as_text(process.view(function, 32));
  const auto consume = [&](std::string_view bytes) {
    const bool present = code.starts_with(bytes);
    if (present) code.remove_prefix(bytes.size());
    return present;
  };
  const char* first_byte = code.data();
  consume("\xf3\x0f\x1e\xfa");                  // endbr64
  consume("\x55\x48\x89\xe5\x48\x89\x7d\xf8");  // The prologue of unoptimised code.
  const bool relative = consume("\x48\x8d\x05");
  if ((!relative && !consume("\xb8")) || code.size() < sizeof(std::int32_t)) return {};
  auto text = static_cast<Address>(io::ByteReader(io::as_bytes(code), "code").i32());
  code.remove_prefix(sizeof(std::int32_t));
  if (relative) text += function + static_cast<Address>(code.data() - first_byte);
  consume("\x5d");
  return consume("\xc3") ? process.c_string(text, kMaxExceptionText).value_or("") : "";
}

std::string message_of(const Process& process, Address type, Address object) {
  const std::string name = mangled_name(process, type);
  if (name == "PKc" || name == "Pc") return text_behind(process, object);
  if (name == "i") return std::to_string(process.read<std::int32_t>(object).value_or(0));
  if (name.starts_with("NSt7__cxx1112basic_stringIc")) return string_object_at(process, object);
  const std::optional<Address> base = offset_of_base(process, type, {"St9exception"});
  if (!base) return {};
  const Address what = process.word(process.word(object + *base).value_or(0) + 2 * kPointerSize).value_or(0);
  std::string message = process.architecture().machine == EM_X86_64 ? literal_returned_by(process, what) : "";
  if (!message.empty()) return message;
  if (const auto error = offset_of_base(process, type, {"St13runtime_error", "St11logic_error"})) {
    return text_behind(process, object + *error + kPointerSize);
  }
  // Classes that derive straight from std::exception, such as c10::Error, start with their message.
  return string_object_at(process, object + *base + kPointerSize);
}

}  // namespace

std::optional<UncaughtException> read_uncaught_exception(const Process& process, const StoppedThread& thread) {
  const std::optional<Address> header = is_terminating(thread) ? find_exception(process, thread) : std::nullopt;
  const std::optional<Address> type = header ? process.word(*header - kTypeBeforeHeader) : std::nullopt;
  if (!type) return std::nullopt;
  const std::string name = mangled_name(process, *type);
  if (name.empty()) return std::nullopt;
  return UncaughtException{demangle_type(name), message_of(process, *type, *header + kObjectAfterHeader)};
}

}  // namespace coretriage::host
