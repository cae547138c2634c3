#include "evaluation/bare_buffers.h"

#include <algorithm>

#include "evaluation/contents.h"

namespace tutti::detail {

BareBuffers::BareBuffers(const Job& job, Device& device, Language language, const Scope& scope,
                         Module& module)
    : buffers_(job.arguments.size()) {
    for (std::size_t k = 0; k < buffers_.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (!has_buffer(argument)) continue;
        BufferLayout layout = bare_layout(argument, form_of(job, argument, scope, language));
        layout.total = std::max<std::size_t>(layout.total, 1);
        buffers_[k] = owned_.emplace_back(device.allocate(layout)).get();
    }
    const Placements placements = placements_of(job, language, scope, buffers_);
    const ArgumentBytes initial = initial_contents(job, scope);
    for (std::size_t k = 0; k < buffers_.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (initial[k].empty()) continue;
        const ArrayForm form = form_of(job, argument, scope, language);
        std::string memory(form.bytes(), '\0');
        unpack(form, initial[k], placements, memory);
        buffers_[k]->write(memory);
        if (!argument.symbol.empty()) module.set_symbol(argument.symbol, memory);
    }
}

}  // namespace tutti::detail
