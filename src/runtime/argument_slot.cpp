#include "runtime/argument_slot.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace tutti::detail {
namespace {

[[noreturn]] void refuse_value(const ArgumentSlot& slot, const std::string& cause) {
    throw InputError(fmt::format("'{}' {}", slot.name, cause));
}

void take_array(ArgumentSlot& slot, const tutti_value& value, const Guest& guest) {
    // A texture object is an integer.
    const bool is_texture_object = slot.is_texture && value.kind == TUTTI_INTEGER;
    if (value.kind != TUTTI_ARRAY && !is_texture_object) refuse_value(slot, "must be an array on the device");
    slot.array = is_texture_object ? value.integer : reinterpret_cast<std::uintptr_t>(value.data);
    if (value.type != nullptr && !slot.number_type.empty() && slot.number_type != value.type)
        refuse_value(slot, fmt::format("holds {}, but must hold {}", value.type, slot.number_type));
    if (slot.bytes == 0) return;
    if (slot.array == 0) refuse_value(slot, "is null");
    if (value.size != 0 && value.size < slot.bytes)
        refuse_value(slot, fmt::format("has {} bytes, but needs {}", value.size, slot.bytes));
    if (slot.is_texture) return;
    const std::string fault = guest.fault_in(slot.array, slot.bytes, slot.form.type.alignment);
    if (!fault.empty()) refuse_value(slot, fault);
}

void take_number(ArgumentSlot& slot, const tutti_value& value) {
    const ItemType& type = slot.form.type;
    const ElementType number = type.fields.front().type;
    if (type.is_struct() || type.fields.front().count > 1)
        refuse_value(slot, fmt::format("is {}, so give its {} bytes", type.name, slot.bytes));
    char* place = slot.scalar.data();
    if (is_floating(number)) {
        const double given = value.kind == TUTTI_REAL ? value.real : static_cast<double>(value.integer);
        store_number(number, place, 0, given);
        if (std::isfinite(given) && !std::isfinite(load_number(number, place, 0)))
            refuse_value(slot, fmt::format("is {}, which cannot hold {}", type.name, given));
        return;
    }
    if (value.kind == TUTTI_REAL) refuse_value(slot, fmt::format("is {}, so give an integer", type.name));
    store_integer(number, place, 0, value.integer);
    if (load_integer(number, place, 0) != value.integer)
        refuse_value(slot, fmt::format("is {}, which cannot hold {}", type.name, value.integer));
}

void take_scalar(ArgumentSlot& slot, const tutti_value& value) {
    if (value.kind == TUTTI_INTEGER || value.kind == TUTTI_REAL) return take_number(slot, value);
    if (value.kind == TUTTI_ARRAY && slot.form.type.has_pointers() && !slot.form.type.is_struct()) {
        std::memcpy(slot.scalar.data(), &value.data, sizeof value.data);
        return;
    }
    if (value.kind != TUTTI_BYTES || value.data == nullptr)
        refuse_value(slot, fmt::format("must be one {}", slot.form.type.name));
    if (value.size != slot.bytes)
        refuse_value(slot,
                     fmt::format("has {} bytes, but {} has {}", value.size, slot.form.type.name, slot.bytes));
    std::memcpy(slot.scalar.data(), value.data, slot.bytes);
}

}  // namespace

void ArgumentSlot::take(const tutti_value& value, const Guest& guest) {
    if (is_given) refuse_value(*this, "is given twice");
    is_given = true;
    if (use == Use::none) refuse_value(*this, "is not passed by the application");
    if (use == Use::array) return take_array(*this, value, guest);
    take_scalar(*this, value);
    if (use == Use::scalar || scalar == job_scalar) return;
    const ElementType type = form.type.fields.front().type;
    refuse_value(*this,
                 fmt::format("is {}, but this kernel was created for {}; create another for other constants",
                             load_number(type, scalar.data(), 0), load_number(type, job_scalar.data(), 0)));
}

}  // namespace tutti::detail
