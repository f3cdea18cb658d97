# macOS asks whether a service may use the local network only if it can tell whose service that is
# (Apple's TN3179). A program with no app around it says so in an embedded Info.plist. The linker's
# own signature doesn't cover that, and an Intel Mac's linker makes none.

# Ad hoc. The identifier comes from the Info.plist.
set(PADDOCK_CODESIGN codesign --force --sign - CACHE INTERNAL "")

function(paddock_sign_with_info_plist target)
  set(plist ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Info.plist)
  target_link_options(${target} PRIVATE "LINKER:-sectcreate,__TEXT,__info_plist,${plist}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${plist})
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND ${PADDOCK_CODESIGN} $<TARGET_FILE:${target}> VERBATIM)
endfunction()

# Call it after install(TARGETS), which may strip the program and change its library paths.
function(paddock_sign_installed target)
  install(CODE "
    execute_process(COMMAND ${PADDOCK_CODESIGN} \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/${target}\"
      COMMAND_ERROR_IS_FATAL ANY)" COMPONENT ${target})
endfunction()
