#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <type_traits>

#include "compute/tunable.h"
#include "core/hash.h"
#include "program/application.h"
#include "program/prepare.h"
#include "program/tokens.h"

namespace tutti::detail {
namespace {

/// Hashes the fields of a job. The results are stored, so what goes into a hash must never change.
class FieldHash {
public:
    template <class... Fields>
    explicit FieldHash(const Fields&... fields) {
        (add(fields), ...);
    }
    std::string digest() const { return hasher_.digest(); }

    void add(const std::string& text) { hasher_.add(text); }
    void add(const Value& value) { add(to_text(value)); }
    /// Spaces outside quotes mean nothing.
    void add(const Expression& expression) {
        std::string text;
        char quote = 0;
        for (const char letter : expression.text) {
            if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote)
                quote = quote == 0 ? letter : '\0';
            if (quote != 0 || std::isspace(static_cast<unsigned char>(letter)) == 0) text += letter;
        }
        add(text);
    }
    void add(Language language) {
        if (const std::optional<int> number = traits_of(language).hashed_as) return add(*number);
        hasher_.add(name_of(language));
    }
    void add(const Contents& contents) {
        add(FieldHash(contents.kind, contents.text, contents.random_scale).digest());
    }
    void add(const Stage& stage) {
        add(FieldHash(stage.problem_size, stage.block, stage.grid_div, stage.shared_memory, stage.arguments,
                      stage.repeat, stage.swap)
                .digest());
        // Only where they are used, so that older jobs keep their hashes.
        if (stage.cooperative || !stage.cluster.empty() || !stage.carveout.empty() ||
            !stage.tensor_maps.empty())
            add(FieldHash(stage.cooperative, stage.cluster, stage.carveout, stage.tensor_maps).digest());
    }
    void add(const TensorMap& map) {
        add(FieldHash(map.slot, map.size, map.strides, map.box, map.steps, map.swizzle, map.l2_promotion,
                      map.pads_with_nan)
                .digest());
    }
    template <class Number>
    requires std::is_arithmetic_v<Number> || std::is_enum_v<Number>
    void add(Number number) { add(to_text(Value(static_cast<double>(number)))); }
    template <class Element>
    void add(const std::optional<Element>& element) {
        add(element ? FieldHash(*element).digest() : std::string());
    }
    template <class First, class Second>
    void add(const std::pair<First, Second>& pair) {
        add(FieldHash(pair.first, pair.second).digest());
    }
    template <class Element>
    void add(const std::vector<Element>& elements) {
        add(elements.size());
        for (const Element& element : elements) add(element);
    }

private:
    Hasher hasher_;
};

using Fingerprint = std::map<std::string, std::string>;

void fingerprint_code(const Code& code, std::string_view role, Fingerprint& hashes,
                      std::map<std::string, const char*>& kinds) {
    FieldHash functions(code.returns_time);
    for (const Stage& stage : code.stages) functions.add(stage.function);
    hashes[fmt::format("the {}'s function", role)] = functions.digest();
    hashes[fmt::format("the {}'s launch", role)] = FieldHash(code.stages).digest();
    for (const Source& source : code.sources) {
        const std::string owner = fmt::format("the {}'s {}", role, name_of(backend_of(source.language)));
        hashes[owner + " files"] = FieldHash(source.language, source.files, source.generator).digest();
        hashes[owner + " options"] = FieldHash(source.options).digest();
        for (const std::string& word : source.generator)
            kinds[std::filesystem::path(word).lexically_normal()] = "generator";
        for (const std::string& file : source.files) kinds[file] = "source";
    }
}

void fingerprint_files(const Job& job, Fingerprint& hashes) {
    std::map<std::string, const char*> kinds;
    fingerprint_code(job.kernel, "kernel", hashes, kinds);
    if (job.verify.reference) fingerprint_code(*job.verify.reference, "reference", hashes, kinds);
    if (job.verify.verifier) fingerprint_code(*job.verify.verifier, "verifier", hashes, kinds);
    for (const auto& [path, bytes] : job.files) {
        if (is_data_file(job, path)) {
            hashes["data file " + path] = hash_of(bytes);
        } else {
            hashes[fmt::format("{} {}", kinds.try_emplace(path, "header").first->second, path)] =
                hash_of(pp::plain_text(bytes));
        }
    }
    for (const auto& [path, bytes] : job.arrays) hashes["data file " + path] = hash_of(bytes.view);
    hashes["include_paths"] = FieldHash(job.include_paths).digest();
}

void fingerprint_names(const Job& job, Fingerprint& hashes) {
    std::vector<std::pair<std::string, Passing>> parameters;
    parameters.reserve(job.parameters.size());
    for (std::size_t k = 0; k < job.parameters.size(); ++k)
        parameters.emplace_back(job.parameters[k].name, job.passing.at(k));
    std::ranges::sort(parameters);
    hashes["the set of parameters"] = FieldHash(parameters).digest();
    if (job.kernel_tuner_macros) hashes["the macros of Kernel Tuner"] = hash_of("defined");
    for (const Parameter& constant : job.constants) {
        const auto is_it = [&](const auto& derived) { return derived.first == constant.name; };
        const bool is_listed = std::ranges::count(job.listed_constants, constant.name) > 0 ||
                               std::ranges::any_of(job.derived_constants, is_it);
        hashes["constant " + constant.name] =
            is_listed ? hash_of("listed") : FieldHash(constant.values).digest();
    }
}

/// Keys that came after the first release count only where they are used.
void fingerprint_later_keys(const Argument& it, Fingerprint& hashes) {
    const auto add_parts = [](FieldHash& hash, const Contents& contents) {
        hash.add(contents.member);
        for (const Contents& field : contents.fields) hash.add(std::pair(field.member, field));
    };
    const auto has_parts = [](const Contents& contents) {
        return !contents.member.empty() || !contents.fields.empty();
    };
    if (!it.has_plain_type() || it.is_reinterpreted || has_parts(it.fill)) {
        FieldHash hash(hashes["argument " + it.name], it.type_text, it.is_reinterpreted);
        for (const StructType& declared : it.structs) {
            hash.add(declared.name);
            for (const StructMember& member : declared.members)
                hash.add(FieldHash(member.name, member.type, member.size, member.alignment).digest());
        }
        add_parts(hash, it.fill);
        hashes["argument " + it.name] = hash.digest();
    }
    if (!it.compared.empty() || !it.compared_fields.empty() || has_parts(it.expect)) {
        FieldHash hash(hashes["the verification of " + it.name], it.compared_fields);
        for (const Slice& slice : it.compared) hash.add(std::pair(slice.start, slice.stop));
        add_parts(hash, it.expect);
        hashes["the verification of " + it.name] = hash.digest();
    }
}

void fingerprint_data(const Job& job, Fingerprint& hashes) {
    for (std::size_t k = 0; k < job.arguments.size(); ++k) {
        const Argument& it = job.arguments[k];
        hashes["argument " + it.name] =
            FieldHash(k, it.type, it.lanes, it.shape, it.value, it.access, it.memory, it.symbol,
                      it.linear_filter, it.zero_border, it.fill)
                .digest();
        hashes["the verification of " + it.name] = FieldHash(it.expect, it.rtol, it.atol).digest();
        fingerprint_later_keys(it, hashes);
    }
    const Verification& verify = job.verify;
    NamedValues baseline = verify.against == Verification::Against::baseline ? job.baseline : NamedValues{};
    if (job.compute) baseline.clear();  // It follows the first problem, and the formulas vouch for it.
    std::ranges::sort(baseline);
    hashes["verification"] = FieldHash(verify.against, verify.rtol, verify.atol, verify.extra_sizes).digest();
    hashes["the baseline that outputs are compared with"] = FieldHash(baseline).digest();
    if (!verify.is_enabled) hashes["verification"] = hash_of("turned off");
    if (verify.reference_follows_trial) hashes["the reference's parameters"] = hash_of("the trial's");
    hashes["the cache mode"] = FieldHash(job.measure.cold_cache).digest();
    if (job.measure.restore == false) hashes["restore = false"] = hash_of("never");
}

void fingerprint_formulas(const compute::Computation& computation, Fingerprint& hashes) {
    for (const auto& [target, value] : computation.formulas)
        hashes["the formula of " + compute::target_name(target)] = FieldHash(target, value).digest();
    hashes["the way in which tutti makes kernels of formulas"] =
        FieldHash(compute::generator_version).digest();
}

}  // namespace

std::vector<std::pair<std::string, std::string>> fingerprint(const Job& job) {
    Fingerprint hashes;
    fingerprint_files(job, hashes);
    fingerprint_names(job, hashes);
    fingerprint_data(job, hashes);
    if (job.application) fingerprint_application(*job.application, hashes);
    if (job.compute) fingerprint_formulas(*job.compute, hashes);
    return {hashes.begin(), hashes.end()};
}

}  // namespace tutti::detail
