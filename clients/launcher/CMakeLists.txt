# It builds as part of Shoal, or copied elsewhere, against an installed Shoal.
cmake_minimum_required(VERSION 3.25)
project(ShoalLauncher LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Shoal REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(shoal_launcher launcher.cpp)
target_compile_features(shoal_launcher PRIVATE cxx_std_20)
target_link_libraries(shoal_launcher PRIVATE Shoal::shoal Threads::Threads)
if(MINGW)
  target_link_options(shoal_launcher PRIVATE -municode)
endif()
