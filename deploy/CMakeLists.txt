# `cmake --install` and the .deb packages. Each program is a component. The folders are fixed, since
# each program finds its files from its own path.

# What scripts build is looked for while installing: it need not be there when CMake runs.
install(CODE "
  set(source_folder [[${PROJECT_SOURCE_DIR}]])
  set(build_folder [[${PROJECT_BINARY_DIR}]])
  set(strip [[${CMAKE_STRIP}]])
  include([[${CMAKE_CURRENT_SOURCE_DIR}/packaging/steps.cmake]])" ALL_COMPONENTS)

if(PADDOCK_COORDINATOR)
  install(CODE "require_pages_and_engine()" COMPONENT paddock)
  install(CODE "install_built_folder(share/paddock)" COMPONENT paddock)
  install(CODE "install_engine_sources()" COMPONENT paddock)
  install(TARGETS render-chat DESTINATION lib/paddock COMPONENT paddock)
  file(GLOB npm_locks ../harness/package-lock.json ../coordinator/dashboard/*/package-lock.json)
  foreach(lock IN LISTS npm_locks)
    cmake_path(GET lock PARENT_PATH project)
    install(CODE "install_npm_licences([[${project}]])" COMPONENT paddock)
  endforeach()
endif()
install(CODE "install_built_folder(libexec/paddock)" COMPONENT paddock-agent)

foreach(program IN LISTS programs)
  set(component COMPONENT ${program})
  install(TARGETS ${program} DESTINATION bin ${component})
  # Homebrew's libraries, for one, are not where the loader looks.
  set_target_properties(${program} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(FILES ../LICENSE DESTINATION share/doc/${program} RENAME copyright ${component})
  install(FILES packaging/THIRD-PARTY-NOTICES DESTINATION share/doc/${program} ${component})
  install(FILES completion/paddock.bash
    DESTINATION share/bash-completion/completions RENAME ${program} ${component})
  install(FILES completion/paddock.fish
    DESTINATION share/fish/vendor_completions.d RENAME ${program}.fish ${component})
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    install(CODE "install_unit(${program}.service)" ${component})
    install(FILES systemd/${program}.sysusers
      DESTINATION lib/sysusers.d RENAME ${program}.conf ${component})
  endif()
endforeach()
if(APPLE)
  paddock_sign_installed(paddock-agent)
endif()
install(CODE "install_zsh_completion()" COMPONENT paddock-agent)
if(PADDOCK_COORDINATOR)
  install(DIRECTORY ../docs/ DESTINATION share/doc/paddock COMPONENT paddock)
endif()

include(packaging/debian.cmake)
