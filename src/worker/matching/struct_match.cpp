#include "worker/matching/struct_match.h"

#include <fmt/core.h>

#include "core/hash.h"
#include "job/document.h"
#include "job/item_type.h"

namespace tutti::detail {
namespace {

struct PassedStruct {
    const Argument* argument;
    ItemType type;
};

std::string_view kind_in_words(TakenType::Kind kind) {
    if (kind == TakenType::Kind::integer) return "an integer";
    return kind == TakenType::Kind::floating ? "a float" : "a bfloat";
}

/// How the job's field and the compiler's member differ; empty if they do not.
std::string member_difference(const Field& field, const TakenMember& member) {
    if (field.offset != member.offset || field.stored_size() != member.bytes) {
        return fmt::format("'{}' has {} bytes at offset {} in the job, but {} at {}", field.path,
                           field.stored_size(), field.offset, member.bytes, member.offset);
    }
    const TakenType::Kind kind = kind_of(field.type);
    const bool may_be_bits = size_of(field.type) <= 2 && member.kind == TakenType::Kind::integer;
    if (member.kind == TakenType::Kind::other || member.kind == kind || may_be_bits) return "";
    return fmt::format("'{}' is {} in the job, but {}", field.path, name_of(field.type),
                       kind_in_words(member.kind));
}

std::optional<Mismatch> compare_layouts(const PassedStruct& passed, const StructQuestion& question,
                                        const TakenStruct& taken) {
    const auto& [argument, type] = passed;
    if (taken.bytes == 0) return std::nullopt;
    const std::string place = fmt::format("argument {} of {}", question.position + 1, question.function);
    const auto mismatch = [&](Mismatch::Effect effect, const std::string& cause) {
        return Mismatch{
            effect, text_at(passed.argument->origin,
                            fmt::format("'{}' is {}: {}", passed.argument->name, passed.type.name, cause))};
    };
    const bool is_refused = argument->is_scalar() && taken.bytes != type.size;
    const auto effect = is_refused ? Mismatch::Effect::fails : Mismatch::Effect::misreads;
    std::vector<std::string> unplaced;
    for (std::size_t k = 0; k < question.members.size(); ++k) {
        if (taken.members.at(k).bytes == 0) {
            unplaced.push_back(question.members[k]);
        } else if (const std::string cause = member_difference(type.fields[k], taken.members[k]);
                   !cause.empty()) {
            return mismatch(effect, fmt::format("{} in {}", cause, place));
        }
    }
    if (taken.bytes != type.size)
        return mismatch(
            effect, fmt::format("it has {} bytes in the job, but {} in {}", type.size, taken.bytes, place));
    if (unplaced.empty()) return std::nullopt;
    return mismatch(
        Mismatch::Effect::doubtful,
        fmt::format("its size is right, but {:.200} could not be checked, since {} has other member names",
                    join(unplaced, ", "), place));
}

}  // namespace

Mismatches struct_mismatches(const Job& job, const Code& code, const Program& program, const Scope& scope,
                             const KernelSignatures& signatures,
                             const std::function<Binary(Program)>& compile) {
    std::vector<PassedStruct> structs;
    std::vector<StructQuestion> questions;
    for (std::size_t entry = 0; entry < signatures.size(); ++entry) {
        const std::vector<const Argument*> passed =
            passed_arguments(job, code.stages.at(entry), program.language);
        for (std::size_t k = 0; k < passed.size() && passed.size() == signatures[entry].size(); ++k) {
            ItemType type = item_type(*passed[k], scope, program.language);
            const TakenType& taken = signatures[entry][k];
            if (!type.is_struct() || passed[k]->is_reinterpreted || taken.kind != TakenType::Kind::other)
                continue;
            StructQuestion& question = questions.emplace_back(StructQuestion{program.functions.at(entry), k});
            for (const Field& field : type.fields) question.members.push_back(field.path);
            structs.push_back({passed[k], std::move(type)});
        }
    }
    const Inspector& inspector = *inspector_of(program.language);
    if (questions.empty() || inspector.ask_about_structs == nullptr) return {};
    Program probe = program;
    inspector.make_probe(probe);
    inspector.ask_about_structs(probe, questions);
    probe.key =
        Hasher().add(program.key).add(probe.source).add(probe.glue).add(join(probe.options, " ")).digest();
    const Binary answer = compile(std::move(probe));
    const std::vector<TakenStruct> taken =
        answer.status == Status::ok ? inspector.structs(answer) : std::vector<TakenStruct>();
    if (taken.size() != questions.size()) {
        return {{Mismatch::Effect::doubtful,
                 text_at(structs.front().argument->origin,
                         "the compiler did not tell how it lays out structs, so they were not checked")}};
    }
    Mismatches found;
    for (std::size_t k = 0; k < taken.size(); ++k) {
        if (const std::optional<Mismatch> mismatch = compare_layouts(structs[k], questions[k], taken[k]))
            found.push_back({as_weighed_by(job, mismatch->effect), mismatch->text});
    }
    return found;
}

}  // namespace tutti::detail
