# Run at each build with -Dsource=FOLDER -Dversion=NUMBER -Doutput=FILE. The file changes only if the commit has.

# git archive fills this in.
set(commit "$Format:%H$")
if(commit MATCHES "^[0-9a-f]+$")
    string(SUBSTRING ${commit} 0 12 commit)
else()
    set(commit "")
    if(EXISTS ${source}/.git)
        execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=* WORKING_DIRECTORY ${source}
                        OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    endif()
endif()
if(commit STREQUAL "")
    set(commit unknown)
endif()
configure_file(${source}/src/core/version.cpp.in ${output} @ONLY)
