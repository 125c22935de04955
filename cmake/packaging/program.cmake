# Installs the program, its man page and completions, and what runs a node as a service.
install(TARGETS shoal)
install(FILES ${PROJECT_SOURCE_DIR}/clients/node/node.toml ${PROJECT_SOURCE_DIR}/clients/tracker/alerts.yml
        DESTINATION ${CMAKE_INSTALL_DATADIR}/shoal)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  install(FILES ${PROJECT_SOURCE_DIR}/clients/node/shoal-node.service DESTINATION lib/systemd/system)
endif()
if(WIN32)
  return()
endif()

set(scripts ${PROJECT_SOURCE_DIR}/clients/cli/completion)
install(FILES ${scripts}/shoal.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME shoal)
install(FILES ${scripts}/shoal.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Debian's zsh searches the usual folder only in /usr/local, and its own only in /usr.
if(EXISTS /etc/debian_version)
  install(FILES ${scripts}/_shoal DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
endif()
install(FILES ${scripts}/_shoal DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

# The program writes its own man page, so this machine must be able to run it.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(
    OUTPUT ${made}/shoal.1.gz
    COMMAND shoal manual > ${made}/shoal.1
    COMMAND gzip -9 -n -f ${made}/shoal.1
    DEPENDS shoal
    COMMENT "Writing the man page"
    VERBATIM)
  add_custom_target(shoal_manual ALL DEPENDS ${made}/shoal.1.gz)
  install(FILES ${made}/shoal.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
