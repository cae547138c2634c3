#include "backends/opencl/opencl_inspector.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace tutti::detail::opencl {
namespace {

constexpr const char* probe_option = "-DTUTTI_SIGNATURE_PROBE";
/// Without optimisation, NVIDIA's compiler makes bad code of a kernel that does nothing.
constexpr const char* probe_kernel_end = "(__global int* tutti_out) { *tutti_out = 1; }";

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
        text += fmt::format(", 1, 1))) void tutti_type_{}{}\n", k, probe_kernel_end);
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

/// A probe has no use for glue, which therefore carries the questions: one on each line.
void ask_about_structs(Program& probe, const std::vector<StructQuestion>& questions) {
    for (const StructQuestion& question : questions) {
        probe.glue += fmt::format("{} {}", question.function, question.position);
        for (const std::string& member : question.members) probe.glue += " " + member;
        probe.glue += "\n";
    }
}

std::vector<TakenStruct> parse_structs(const Binary& probe) {
    std::vector<TakenStruct> structs;
    std::istringstream text(probe.image);
    for (std::size_t bytes = 0, count = 0; text >> bytes >> count;) {
        for (TakenMember& member :
             structs.emplace_back(TakenStruct{bytes, std::vector<TakenMember>(count)}).members) {
            int kind = 0;
            text >> member.offset >> member.bytes >> kind;
            member.kind = static_cast<TakenType::Kind>(kind);
        }
    }
    return structs;
}

using Builder = std::function<BuiltProgram(const std::string&)>;
using Triple = std::array<std::size_t, 3>;

/// The values of constant expressions, three at a time, as work-group sizes. None if one does not compile.
std::vector<Triple> constant_values(const std::vector<std::array<std::string, 3>>& expressions,
                                    cl_device_id device, const Builder& build_with) {
    std::string text = "\n";
    for (std::size_t k = 0; const auto& [x, y, z] : expressions) {
        text += fmt::format(
            "__kernel __attribute__((reqd_work_group_size(1 + {}, 1 + {}, 1 + {}))) void "
            "tutti_values_{}{}\n",
            x, y, z, k++, probe_kernel_end);
    }
    const BuiltProgram built = build_with(text);
    std::vector<Triple> values;
    for (std::size_t k = 0; built && k < expressions.size(); ++k) {
        const Kernel kernel = kernel_named(built.get(), fmt::format("tutti_values_{}", k));
        const auto sizes =
            query<Triple>(clGetKernelWorkGroupInfo, kernel.get(), device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        values.push_back({sizes[0] - 1, sizes[1] - 1, sizes[2] - 1});
    }
    return values;
}

std::string describe_struct(const std::string& question, cl_program built, cl_device_id device,
                            const Builder& build_with) {
    std::istringstream words(question);
    std::string function;
    std::size_t position = 0;
    words >> function >> position;
    const std::string type = declared_types(kernel_named(built, function)).at(position).first;
    std::vector<std::array<std::string, 3>> asked{{fmt::format("sizeof({})", type), "0", "0"}};
    for (std::string path; words >> path;) {
        const std::string member = fmt::format("(({}*)0)->{}", type, path);
        // The compiler's classes are 1 for an integer and 8 for a float.
        asked.push_back(
            {fmt::format("__builtin_offsetof({}, {})", type, path), fmt::format("sizeof({})", member),
             fmt::format("(__builtin_classify_type({0}) == 1) + 2 * (__builtin_classify_type({0}) == 8)",
                         member)});
    }
    std::vector<Triple> values;
    if (type != "void") values = constant_values(asked, device, build_with);
    if (type != "void" && values.empty()) values = constant_values({asked.front()}, device, build_with);
    values.resize(asked.size());
    std::string text = fmt::format("{} {}\n", values[0][0], values.size() - 1);
    for (std::size_t k = 1; k < values.size(); ++k)
        text += fmt::format("{} {} {}\n", values[k][0], values[k][1], values[k][2]);
    return text;
}

}  // namespace

const Inspector inspector{.make_probe = add_probe_options,
                          .signatures = parse_signatures,
                          .ask_about_structs = ask_about_structs,
                          .structs = parse_structs};

bool is_probe(const Program& program) { return std::ranges::count(program.options, probe_option) > 0; }

std::string describe_kernels(const Program& probe, cl_program built, cl_device_id device,
                             const std::function<BuiltProgram(const std::string&)>& build_with) {
    if (!probe.glue.empty()) {
        std::istringstream questions(probe.glue);
        std::string answers;
        for (std::string line; std::getline(questions, line);)
            answers += describe_struct(line, built, device, build_with);
        return answers;
    }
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
