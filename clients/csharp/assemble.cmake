# Puts the C# sources, and LIBRARY as the plug-in for SYSTEM and PROCESSOR, into the Unity package PACKAGE.
# Plug-ins for other platforms that are already there stay.
cmake_minimum_required(VERSION 3.25)
set(source ${CMAKE_CURRENT_LIST_DIR})

string(TOLOWER "${PROCESSOR}" processor)
if(processor MATCHES "^(x86_64|amd64)$")
  set(cpu x86_64)
elseif(processor MATCHES "^(aarch64|arm64)$")
  set(cpu ARM64)
elseif(processor MATCHES "^armv7")
  set(cpu ARMv7)
else()
  message(FATAL_ERROR "No plug-in is known for the processor '${PROCESSOR}'; build for x86_64, ARM64 or ARMv7")
endif()

# For each system: the plug-in's file, Unity's name of the player, and of the editor that can load it.
set(Linux libshoal.so "Standalone: Linux64" Linux)
set(Windows shoal.dll "Standalone: Win64" Windows)
set(Darwin libshoal.dylib "Standalone: OSXUniversal" OSX)
set(Android libshoal.so "Android: Android")
set(iOS libshoal.a "iPhone: iOS")
if(NOT SYSTEM MATCHES "^(Linux|Windows|Darwin|Android|iOS)$")
  message(FATAL_ERROR "No plug-in is known for ${SYSTEM}; add ${LIBRARY} to the Unity project by hand")
endif()
list(POP_FRONT ${SYSTEM} name player editor)
set(plugin Plugins/${SYSTEM}/${cpu}/${name})

# The folder's old sources are deleted, so it must be one that this script made.
file(GLOB present ${PACKAGE}/*)
if(present AND NOT EXISTS ${PACKAGE}/Runtime/Shoal.Runtime.asmdef.meta)
  message(FATAL_ERROR "${PACKAGE} holds other files; set SHOAL_UNITY_PACKAGE to a folder for the package alone")
endif()

# Unity ignores a package's file that has no .meta. Ids come from paths, so they hold across builds.
function(write_meta path body)
  string(MD5 id "com.shoal.client/${path}")
  file(WRITE ${PACKAGE}/${path}.meta "fileFormatVersion: 2\nguid: ${id}\n${body}")
endfunction()

function(plugin_entry platform settings result)
  set(${result} "  - first:\n      ${platform}\n    second:\n      enabled: 1\n      settings:\n${settings}" PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE ${PACKAGE}/Runtime ${PACKAGE}/Samples~)
write_meta(Runtime/Shoal.Runtime.asmdef "")
file(COPY ${source}/package.json ${source}/Runtime ${source}/Samples~ DESTINATION ${PACKAGE})
file(COPY ${source}/../../docs/ DESTINATION ${PACKAGE}/Documentation~)
file(MAKE_DIRECTORY ${PACKAGE}/Plugins/${SYSTEM}/${cpu})
file(REMOVE ${PACKAGE}/${plugin}) # an editor may have it mapped
file(COPY_FILE ${LIBRARY} ${PACKAGE}/${plugin})

file(GLOB_RECURSE assets LIST_DIRECTORIES true RELATIVE ${PACKAGE} ${PACKAGE}/Runtime/* ${PACKAGE}/Samples~/*)
list(FILTER assets EXCLUDE REGEX "\\.meta$")
foreach(path IN LISTS assets ITEMS package.json Runtime Plugins Plugins/${SYSTEM} Plugins/${SYSTEM}/${cpu})
  if(IS_DIRECTORY ${PACKAGE}/${path})
    write_meta(${path} "folderAsset: yes\n")
  else()
    write_meta(${path} "")
  endif()
endforeach()

set(settings "        CPU: ${cpu}\n")
plugin_entry("${player}" "${settings}" for_player)
if(editor)
  plugin_entry("Editor: Editor" "${settings}        DefaultValueInitialized: true\n        OS: ${editor}\n" for_editor)
endif()
write_meta(${plugin} "PluginImporter:
  serializedVersion: 2
  platformData:
  - first:
      Any:
    second:
      enabled: 0
      settings: {}
${for_player}${for_editor}")
