#include "worker/compiling/compile_messages.h"

#include "core/serialize.h"

namespace tutti::detail {

std::string bytes_of(const Program& program) { return to_bytes(program); }
std::string bytes_of(const Binary& binary) { return to_bytes(binary); }
Program program_from(std::string bytes) { return from_bytes<Program>(std::move(bytes)); }
Binary binary_from(std::string bytes) { return from_bytes<Binary>(std::move(bytes)); }

}  // namespace tutti::detail
