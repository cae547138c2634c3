#include "evaluation/tensor_layout.h"

#include <fmt/core.h>

#include "evaluation/launch_plan.h"

namespace tutti::detail {
namespace {

std::vector<std::uint64_t> tensor_axes(const std::vector<Expression>& axes, const Scope& scope) {
    std::vector<std::uint64_t> values;
    values.reserve(axes.size());
    for (const Expression& axis : axes) values.push_back(at_least(1, axis, scope, "a tensor map's axis"));
    return values;
}

}  // namespace

TensorLayout tensor_layout(const TensorMap& map, const Argument& array, const Scope& scope) {
    const ArrayForm form{item_type(array, scope), shape_of(array, scope)};
    if (!form.type.is_packed() || form.type.is_struct())
        fail_at(map.box.front().origin, fmt::format("a tensor map cannot describe {}", form.type.name));
    TensorLayout layout{.type = form.type.fields.front().type,
                        .size = tensor_axes(map.size, scope),
                        .strides = tensor_axes(map.strides, scope),
                        .box = tensor_axes(map.box, scope),
                        .steps = tensor_axes(map.steps, scope),
                        .pads_with_nan = map.pads_with_nan};
    if (!map.swizzle.empty()) layout.swizzle = at_least(0, map.swizzle, scope, "'swizzle'");
    if (!map.l2_promotion.empty())
        layout.l2_promotion = at_least(0, map.l2_promotion, scope, "'l2_promotion'");
    const std::size_t axes = layout.size.size();
    layout.steps.resize(axes, 1);
    layout.strides.resize(axes, 1);
    for (std::size_t axis = axes - 1; map.strides.empty() && axis > 0; --axis)
        layout.strides[axis - 1] = layout.strides[axis] * layout.size[axis];

    double reach = 1;
    for (std::size_t axis = 0; axis < axes; ++axis)
        reach += static_cast<double>(layout.size[axis] - 1) * static_cast<double>(layout.strides[axis]);
    const std::size_t elements = form.bytes() / size_of(layout.type);
    if (reach > static_cast<double>(elements)) {
        fail_at(map.box.front().origin, fmt::format("the tensor map spans {:.0f} elements, but '{}' has {}",
                                                    reach, array.name, elements));
    }
    return layout;
}

std::string layout_text(const TensorLayout& layout) {
    std::string text = fmt::format("{} {} {}", layout.swizzle, layout.l2_promotion, layout.pads_with_nan);
    for (std::size_t axis = 0; axis < layout.size.size(); ++axis)
        text += fmt::format(", {} {} {} {}", layout.size[axis], layout.strides[axis], layout.box[axis],
                            layout.steps[axis]);
    return text;
}

}  // namespace tutti::detail
