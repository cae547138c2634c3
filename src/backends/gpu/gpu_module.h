#pragma once

#include <deque>
#include <map>

#include "backends/gpu/elf_image.h"
#include "backends/gpu/gpu_driver.h"

namespace tutti::detail::gpu {

class GpuModule : public Module {
public:
    Resources resources() const override;
    void set_symbol(const std::string& name, std::string_view bytes) override;
    /// Refuses one that is smaller than `bytes`.
    Address symbol_address(const std::string& name, std::size_t bytes) const;
    Function function(std::size_t entry) const { return functions_.at(entry); }

    /// What `enqueue` cannot do while the stream is being captured.
    virtual void prepare(const Launch& /*launch*/) {}
    virtual void enqueue(const Launch& launch) const = 0;
    /// None if nothing tells them. Refuses a launch with another number of arguments.
    virtual std::vector<std::size_t> parameter_sizes(const Launch& launch) const = 0;

protected:
    GpuModule(const Driver& api, Stream stream) : api_(api), stream_(stream) {}

    /// Adds entries.
    void load(const std::string& image, const std::vector<std::string>& names);
    /// The same, and its variables become the symbols.
    void load(const Binary& binary);
    /// The bytes of each argument, checked against the kernel's signature.
    std::vector<std::string> argument_values(const Launch& launch) const;
    /// `size` is what the kernel takes in its place, or 0 if that is unknown.
    virtual std::string value_of(const LaunchArgument& argument, std::size_t size) const;
    void check_geometry(const Launch& launch) const;
    const std::string& name_of_entry(std::size_t entry) const { return names_.at(entry); }
    Stream stream() const { return stream_; }

private:
    int attribute(Function function, FunctionAttribute which) const;

    const Driver& api_;
    Stream stream_;
    std::deque<Owned<void*>> modules_;
    std::vector<std::string> names_;
    std::vector<Function> functions_;
    std::map<std::string, ElfImage::Symbol> variables_;
};

std::string bytes_of_handle(std::uint64_t handle);
std::vector<void*> addresses_of(std::vector<std::string>& values);
inline std::size_t volume(const std::array<std::size_t, 3>& axes) { return axes[0] * axes[1] * axes[2]; }
[[noreturn]] void refuse_launch(const std::string& reason);

}  // namespace tutti::detail::gpu
