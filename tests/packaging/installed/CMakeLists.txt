# A C project that finds an installed Shoal.
cmake_minimum_required(VERSION 3.25)
project(Host LANGUAGES C)

find_package(Shoal 0.1 REQUIRED)
add_executable(host_shared ../host.c)
target_link_libraries(host_shared PRIVATE Shoal::shoal)

find_package(Shoal 0.1 REQUIRED COMPONENTS static)
add_executable(host_static ../host.c)
target_link_libraries(host_static PRIVATE Shoal::shoal_static)
