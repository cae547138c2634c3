#include "backends/opencl/opencl_inspector.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace tutti::detail::opencl {
namespace {

constexpr const char* probe_option = "-DTUTTI_SIGNATURE_PROBE";

using NamedTypes = std::vector<std::pair<std::string, TakenType>>;

NamedTypes built_in_types() {
    using Kind = TakenType::Kind;
    NamedTypes types;
    const auto add = [&](const std::string& name, Kind kind, std::size_t bytes) {
        types.push_back({name, {.kind = kind, .element_bytes = bytes, .bytes = bytes}});
        for (const std::size_t lanes : {2, 3, 4, 8, 16}) {
            types.push_back(
                {name + std::to_string(lanes),
                 {.kind = kind, .element_bytes = bytes, .bytes = bytes * (lanes == 3 ? 4 : lanes)}});
        }
    };
    for (std::size_t bytes = 1; const std::string name : {"char", "short", "int", "long"}) {
        add(name, Kind::integer, bytes);
        add("u" + name, Kind::integer, bytes);
        bytes *= 2;
    }
    add("half", Kind::floating, 2);
    add("float", Kind::floating, 4);
    add("double", Kind::floating, 8);
    return types;
}

/// The driver names a typedef, and not its meaning. So each gets a kernel whose required work-group size,
/// which the driver does tell, is the type's place in `known`, counted from 2.
std::string typedef_kernels(const std::vector<std::string>& names, const NamedTypes& known) {
    std::string text = "\n";
    for (const char* extension : {"cl_khr_fp16", "cl_khr_fp64"})
        text += fmt::format("#ifdef {0}\n#pragma OPENCL EXTENSION {0} : enable\n#endif\n", extension);
    for (std::size_t k = 0; k < names.size(); ++k) {
        text += "__kernel __attribute__((reqd_work_group_size(1\n";
        for (std::size_t place = 0; place < known.size(); ++place) {
            const auto& [name, type] = known[place];
            const bool is_optional = type.kind == TakenType::Kind::floating && type.element_bytes != 4;
            if (is_optional) text += fmt::format("#ifdef cl_khr_fp{}\n", 8 * type.element_bytes);
            text += fmt::format("+ {} * __builtin_types_compatible_p({}, {})\n", place + 1, names[k], name);
            if (is_optional) text += "#endif\n";
        }
        text += fmt::format(", 1, 1))) void tutti_type_{}(void) {{}}\n", k);
    }
    return text;
}

Kernel kernel_named(cl_program program, const std::string& name) {
    return create<Kernel>("finding " + name, clCreateKernel, program, name.c_str());
}

/// Only their address spaces and names are filled in.
NamedTypes declared_types(const Kernel& kernel) {
    NamedTypes types;
    const auto count = query<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
    for (cl_uint k = 0; k < count; ++k) {
        std::string name = query<std::string>(clGetKernelArgInfo, kernel.get(), k, CL_KERNEL_ARG_TYPE_NAME);
        name.erase(name.find_last_not_of("* ") + 1);
        const auto space = query<cl_kernel_arg_address_qualifier>(clGetKernelArgInfo, kernel.get(), k,
                                                                  CL_KERNEL_ARG_ADDRESS_QUALIFIER);
        types.push_back({name,
                         {.is_pointer = space != CL_KERNEL_ARG_ADDRESS_PRIVATE,
                          .is_local = space == CL_KERNEL_ARG_ADDRESS_LOCAL}});
    }
    return types;
}

void add_probe_options(Program& program) {
    program.options.insert(program.options.end(), {"-cl-kernel-arg-info", "-cl-opt-disable", probe_option});
}

KernelSignatures parse_signatures(const Binary& probe) {
    KernelSignatures signatures;
    std::istringstream text(probe.image);
    for (std::size_t count = 0; text >> count;) {
        for (TakenType& type : signatures.emplace_back(count)) {
            int kind = 0;
            text >> kind >> type.is_pointer >> type.is_local >> type.element_bytes >> type.bytes;
            type.kind = static_cast<TakenType::Kind>(kind);
        }
    }
    return signatures;
}

}  // namespace

const Inspector inspector{add_probe_options, parse_signatures};

bool is_probe(const Program& program) { return std::ranges::count(program.options, probe_option) > 0; }

std::string describe_kernels(const Program& probe, cl_program built, cl_device_id device,
                             const std::function<BuiltProgram(const std::string&)>& build_with) {
    const NamedTypes known = built_in_types();
    std::map<std::string, TakenType> meanings(known.begin(), known.end());
    meanings["void"] = {};
    std::vector<NamedTypes> kernels;
    std::vector<std::string> typedefs;
    for (const std::string& function : probe.functions) {
        for (const auto& declared : kernels.emplace_back(declared_types(kernel_named(built, function)))) {
            if (meanings.try_emplace(declared.first).second) typedefs.push_back(declared.first);
        }
    }
    const BuiltProgram answers = typedefs.empty() ? nullptr : build_with(typedef_kernels(typedefs, known));
    for (std::size_t k = 0; answers && k < typedefs.size(); ++k) {
        const Kernel kernel = kernel_named(answers.get(), fmt::format("tutti_type_{}", k));
        const std::size_t place = query<std::array<std::size_t, 3>>(
            clGetKernelWorkGroupInfo, kernel.get(), device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)[0];
        if (place >= 2 && place - 2 < known.size()) meanings[typedefs[k]] = known[place - 2].second;
    }
    std::string text;
    for (const NamedTypes& types : kernels) {
        text += fmt::format("{}\n", types.size());
        for (const auto& [name, declared] : types) {
            const TakenType& meant = meanings[name];
            text += fmt::format("{} {:d} {:d} {} {}\n", static_cast<int>(meant.kind), declared.is_pointer,
                                declared.is_local, meant.element_bytes, meant.bytes);
        }
    }
    return text;
}

}  // namespace tutti::detail::opencl
