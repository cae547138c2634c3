#pragma once

#include <string>

#include "backends/guest.h"
#include "job/array_form.h"
#include "tutti/runtime_c.h"

namespace tutti::detail {

/// One of a job's arguments in a loaded kernel, with its value for the launch at hand.
struct ArgumentSlot {
    enum class Use : std::uint8_t {
        none,  ///< Local memory, or in no stage.
        array,
        scalar,    ///< As the job has it, unless the application gives it.
        computed,  ///< A number that follows from the problem and the configuration.
    };
    std::string name;
    Use use = Use::none;
    ArrayForm form;
    std::size_t bytes = 0;
    std::string number_type;  ///< What an array's type must be, if the application states one.
    bool is_texture = false;
    bool is_required = false;
    bool is_scratch = false;  ///< The kernel has one of its own for each queue.
    bool is_given = false;

    Guest::Handle array = 0;
    Guest::Handle symbol = 0;   ///< Gets a copy.
    Guest::Handle initial = 0;  ///< What a scratch array holds before each launch.
    std::string scalar;         ///< Launches point into it, so it keeps its size.
    std::string job_scalar;

    /// Throws InputError unless the value suits it.
    void take(const tutti_value& value, const Guest& guest);
};

}  // namespace tutti::detail
