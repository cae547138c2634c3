tutti_library(backends USES program PRIVATE ${CMAKE_DL_LIBS})
tutti_embed(tutti_backends support_kernels.cl support_kernels_text)
tutti_embed(tutti_backends peak_kernels.cl peak_kernels_text)

# The traits are a library of their own, just above core, so that every folder may ask them.
file(GLOB_RECURSE traits CONFIGURE_DEPENDS *traits.cpp)
add_library(tutti_traits STATIC ${traits})
target_link_libraries(tutti_traits PUBLIC tutti_core)
get_target_property(sources tutti_backends SOURCES)
list(REMOVE_ITEM sources ${traits})
set_property(TARGET tutti_backends PROPERTY SOURCES ${sources})

# A backend that needs a library or a toolkit says so in its own folder.
file(GLOB needs CONFIGURE_DEPENDS */needs.cmake)
foreach(file ${needs})
    include(${file})
endforeach()
