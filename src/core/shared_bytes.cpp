#include "core/shared_bytes.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <iomanip>
#include <istream>
#include <ostream>
#include <stdexcept>

#include "core/error.h"

namespace tutti::detail {

void write_shared_files(std::ostream& stream, const SharedFiles& files) {
    stream << std::to_string(files.size()) << ' ';
    for (const auto& [name, bytes] : files)
        stream << std::quoted(name) << std::to_string(bytes.view.size()) << ' ' << bytes.view;
}

SharedFiles map_shared_files(std::istream& stream, int descriptor) {
    std::size_t count = 0;
    stream >> count;
    if (count == 0) return {};
    struct stat facts {};
    if (::fstat(descriptor, &facts) != 0) fail_with_errno("cannot measure the copy of the arrays");
    const auto length = static_cast<std::size_t>(facts.st_size);
    void* address = ::mmap(nullptr, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (address == MAP_FAILED) fail_with_errno("cannot map the copy of the arrays");
    const std::shared_ptr<void> mapping(address, [length](void* start) { ::munmap(start, length); });
    const std::string_view whole(static_cast<const char*>(address), length);

    SharedFiles files;
    for (std::size_t k = 0; k < count; ++k) {
        std::string name;
        std::size_t size = 0;
        if (!(stream >> std::quoted(name) >> size).ignore())
            throw std::runtime_error("the copy of the arrays is cut short");
        files[name] = {whole.substr(static_cast<std::size_t>(stream.tellg()), size), mapping};
        stream.seekg(static_cast<std::streamoff>(size), std::ios::cur);
    }
    return files;
}

}  // namespace tutti::detail
