#include "fuzz/targets.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/files.h"
#include "expr/expression.h"
#include "job/load.h"
#include "job/npy.h"
#include "store/journal.h"
#include "store/sample_results.h"

namespace tutti::detail::testing {
namespace {

void read_expression(std::string_view bytes) {
    const std::array<float, 4> elements{1, -2, 0.5, 0};
    Scope scope;
    scope.add({{"n", std::int64_t{7}}, {"x", 0.25}, {"on", true}, {"s", std::string("text")}});
    scope.arrays["a"] = {ElementType::float32, elements.data(), elements.size()};
    const Expression expression{std::string(bytes), {"fuzz", 1}};
    const std::vector<std::string> names = names_in(expression);
    if (std::ranges::find(names, "i") == names.end()) {
        evaluate_list(expression, scope);
    } else {
        std::array<std::int32_t, 4> output{};
        evaluate_elements(expression, scope, ElementType::int32, output.data(), output.size());
    }
}

void read_npy(std::string_view bytes) {
    const NpyArray array = parse_npy(bytes, "fuzz.npy");
    const NpyArray again = parse_npy(format_npy(array), "again.npy");
    if (again.type != array.type || again.shape != array.shape || again.data != array.data) {
        throw std::logic_error("an array changed when it was written and read again");
    }
}

/// Checksums keep mutations away from the records of a journal, so other input is taken for one record.
void read_journal(std::string_view bytes) {
    if (bytes.starts_with(encode_header({}).substr(0, 4))) {
        parse_journal(bytes);
    } else {
        std::vector<Record> records = sample_records();
        records.push_back(decode_record(bytes));
        results_of(records);
    }
}

void read_job(std::string_view bytes) {
    const FileDescriptor file = anonymous_file();
    write_all(file.get(), bytes, "the job");
    load_job("/proc/self/fd/" + std::to_string(file.get()));
}

}  // namespace

bool FuzzTarget::accepts(std::string_view bytes) const {
    try {
        read(bytes);
        return true;
    } catch (const InputError&) {
        return false;
    }
}

FuzzTarget expression_target() {
    return {
        read_expression,
        {"1 < n <= 9 and not on or x ** 2 // 0.5 % 3", "[2**k for k in range(1, n, 2) if k != 3] + [0x10]",
         "min(n, 3) << 2 | ~n ^ 5 & 9 >> 1", "s in ('a', \"text\") if on else -abs(ceil(1e3 / n))",
         "a[i] * 2 + (i % 3 if a[3 - i] > 0 else int(x))", "max([1, 2.5, True][n % 3], len(s))"}};
}

FuzzTarget npy_target() {
    std::string turned = format_npy({ElementType::int16, {2, 3, 2}, std::string(24, 'x')});
    turned.replace(turned.find("False"), 5, "True ").replace(turned.find('<'), 1, ">");
    return {read_npy,
            {format_npy({ElementType::float32, {3}, std::string(12, 1)}), turned,
             format_npy({ElementType::uint8, {}, "x"})}};
}

FuzzTarget journal_target() {
    FuzzTarget target{read_journal, {encode_header({})}};
    for (const Record& record : sample_records()) {
        append_frame(record, target.seeds.front());
        encode_record(record, target.seeds.emplace_back());
    }
    return target;
}

FuzzTarget job_target() {
    const std::string fixtures = TUTTI_SOURCE_DIR "/tests/fixtures/job/";
    return {read_job, {read_file(fixtures + "every_key.toml"), read_file(fixtures + "ktt.json")}};
}

}  // namespace tutti::detail::testing
