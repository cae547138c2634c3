#include "job/code.h"

#include "backends/traits.h"

namespace tutti::detail {

const Source* Code::source_for(Backend backend) const {
    for (const Source& source : sources) {
        if (backend_of(source.language) == backend || source.language == application_language())
            return &source;
    }
    return nullptr;
}

std::vector<Expression> Stage::launch_expressions() const {
    std::vector<Expression> all{shared_memory, carveout};
    const auto add = [&](const std::vector<Expression>& more) {
        all.insert(all.end(), more.begin(), more.end());
    };
    for (const auto* axes : {&problem_size, &block, &grid_div, &cluster}) add(*axes);
    for (const TensorMap& map : tensor_maps) {
        for (const auto* axes : {&map.size, &map.strides, &map.box, &map.steps}) add(*axes);
        add({map.swizzle, map.l2_promotion});
    }
    return all;
}

}  // namespace tutti::detail
