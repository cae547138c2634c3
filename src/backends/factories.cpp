#include "backends/factories.h"

#include <fmt/core.h>

#include <array>

#include "job/document.h"

namespace tutti::detail {

#define TUTTI_BACKEND(name) BackendFactories name##_factories();
#include "backends/registered.inc"
#undef TUTTI_BACKEND

namespace {

BackendFactories factories_of(Backend backend) {
    // In the order of all_backends().
    constexpr std::array factories{
#define TUTTI_BACKEND(name) name##_factories,
#include "backends/registered.inc"
#undef TUTTI_BACKEND
    };
    return factories.at(&traits_of(backend) - all_backends().data())();
}

}  // namespace

std::vector<DeviceInfo> list_devices(Backend backend) { return factories_of(backend).list_devices(); }

std::unique_ptr<Device> open_device(const DeviceInfo& info, Language language) {
    return factories_of(backend_of(language)).open_device(info, language);
}

std::unique_ptr<Device> open_cpu(const DeviceInfo& info) {
    return open_device(info, traits_of(cpu_backend()).languages.front().language);
}

std::unique_ptr<Guest> open_guest(Backend backend, void* queue) {
    const BackendFactories factories = factories_of(backend);
    if (factories.open_guest != nullptr) return factories.open_guest(queue);
    throw InputError(fmt::format("the runtime cannot launch on the backend '{}'{}", name_of(backend),
                                 factories.is_left_out ? ", which was left out of this build" : ""));
}

std::unique_ptr<Compiler> make_compiler(Language language, const std::string& toolchain) {
    return factories_of(backend_of(language)).make_compiler(language, toolchain);
}

std::vector<CompilerIdentity> identify_compilers(Language language, const std::string& name) {
    const BackendFactories factories = factories_of(backend_of(language));
    if (traits_of(language).python && !factories.is_left_out)
        return factories.identify_in_interpreter(language, name);
    if (name.empty() || factories.is_left_out || name == traits_of(language).compilers.at(0).name)
        return factories.identify_compilers(language);
    return factories.identify_second_compiler();
}

std::optional<CompilerIdentity> identify_compiler(Language language, const DeviceModel* model,
                                                  const std::string& name) {
    const std::vector<CompilerIdentity> compilers = identify_compilers(language, name);
    for (const CompilerIdentity& compiler : compilers) {
        if (model == nullptr || compiler.objection_to(*model).empty()) return compiler;
    }
    return compilers.empty() ? std::nullopt : std::optional(compilers.front());
}

const Inspector* inspector_of(Language language) {
    return is_host_code(language) ? nullptr : factories_of(backend_of(language)).inspector;
}

std::string backends_of_this_build() {
    std::vector<std::string> names;
    std::string left_out;
    for (const BackendTraits& traits : all_backends()) {
        if (factories_of(traits.backend).is_left_out) {
            left_out += fmt::format("; {} was left out of this build", traits.title);
        } else {
            names.emplace_back(name_of(traits.backend));
        }
    }
    return "backends: " + join(names, ", ") + left_out;
}

}  // namespace tutti::detail
