# Finds 7-Zip's source, and sets SHOAL_HAS_LZMA. No other encoder gives Unity's bytes.
set(SHOAL_HAS_LZMA OFF)
if(SHOAL_LZMA)
  set(cache "$ENV{HOME}/.cache")
  if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
    set(cache "$ENV{XDG_CACHE_HOME}")
  endif()
  find_path(SHOAL_LZMA_SOURCE LzmaEnc.c PATHS "${cache}/shoal/debian/source/7zip/C"
            DOC "The folder C of 7-Zip's source" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  if(EXISTS "${SHOAL_LZMA_SOURCE}/LzmaEnc.c")
    set(SHOAL_HAS_LZMA ON)
  else()
    message(WARNING "7-Zip's source was not found, so this build will download changed LZMA bundles whole. Run "
                    "`cmake/cross/from-debian source 7zip`, set SHOAL_LZMA_SOURCE, or pass -DSHOAL_LZMA=OFF.")
  endif()
endif()

# The one of protocol/container's two files for LZMA that this build leaves out.
set(lzma_left_out "/lzma_codec\\.cpp$")
if(SHOAL_HAS_LZMA)
  set(lzma_left_out "/no_lzma\\.cpp$")
endif()

# Gives a target of the current folder what protocol/container's codecs need.
function(shoal_codecs target)
  target_link_libraries(${target} PRIVATE PkgConfig::zlib PkgConfig::lz4)
  if(NOT SHOAL_HAS_LZMA)
    return()
  endif()
  set(sources CpuArch.c LzFind.c LzmaDec.c LzmaEnc.c)
  list(TRANSFORM sources PREPEND "${SHOAL_LZMA_SOURCE}/")
  target_sources(${target} PRIVATE ${sources})
  # As C++ they need no C compiler, and their names cannot clash with a host's own copy of the LZMA SDK.
  set(codec ${PROJECT_SOURCE_DIR}/protocol/container/lzma_codec.cpp)
  set_source_files_properties(${sources} ${codec} PROPERTIES LANGUAGE CXX
                              COMPILE_DEFINITIONS "Z7_ST;EXTERN_C_BEGIN=;EXTERN_C_END=")
  if(NOT MSVC)
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-O2;-w;-fno-sanitize=undefined")
    set(headers "-isystem${SHOAL_LZMA_SOURCE}")
  else()
    set(headers "/I${SHOAL_LZMA_SOURCE}")
  endif()
  set_source_files_properties(${codec} PROPERTIES COMPILE_OPTIONS "${headers}")
endfunction()
