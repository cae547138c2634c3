// Tunes a C function on the host, with its source and its arrays in memory.

#include <tutti/tutti.h>

#include <iostream>
#include <vector>

namespace {

constexpr int side = 512;

const char* const source = R"(
void transpose(const float *in, float *out, int n) {
    for (int top = 0; top < n; top += tile)
        for (int left = 0; left < n; left += tile)
            for (int row = top; row < top + tile; ++row)
                for (int column = left; column < left + tile; ++column)
                    out[column * n + row] = in[row * n + column];
})";

tutti::Job transpose_job() {
    std::vector<float> in(side * side);
    std::vector<float> expected(side * side);
    for (int row = 0; row < side; ++row) {
        for (int column = 0; column < side; ++column) {
            in[row * side + column] = static_cast<float>(row * side + column);
            expected[column * side + row] = in[row * side + column];
        }
    }
    tutti::Job job;
    job.add_file("transpose.c", source);
    job.set("kernel.file", "transpose.c");
    job.set("kernel.function", "transpose");
    job.set("parameters.tile", {1, 4, 16, 64});
    job.add_array("in", tutti::Array::of(in));
    job.append("arguments",
               {{"name", "out"}, {"type", "float32"}, {"size", side * side}, {"access", "write"}});
    job.append("arguments", {{"name", "n"}, {"type", "int32"}, {"value", side}});
    job.expect("out", tutti::Array::of(expected));
    return job;
}

}  // namespace

int main() {
    try {
        const tutti::Job job = transpose_job();
        tutti::TuneOptions options;
        options.on_progress = [](const tutti::Progress& progress) { std::cerr << progress.text() << '\n'; };
        options.on_warning = [](const std::string& message) { std::cerr << "warning: " << message << '\n'; };
        const tutti::Outcome outcome = tutti::tune(job, options);
        if (!outcome.ok()) {
            std::cerr << outcome.message << '\n';
            return 1;
        }
        const tutti::Row winner = outcome.results.winners().front();
        std::cout << "best tile: " << std::get<std::int64_t>(winner.configuration.at("tile")) << ", "
                  << winner.time_ms << " ms\n";

        const tutti::Run again = tutti::run(job, winner.configuration);
        std::cout << "out[1] = " << again.outputs.at("out").as<float>()[1] << '\n';
        return again.row.ok() ? 0 : 1;
    } catch (const tutti::Error& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
