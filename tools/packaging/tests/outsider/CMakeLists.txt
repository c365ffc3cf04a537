cmake_minimum_required(VERSION 3.22)
project(outsider LANGUAGES CXX)

find_package(rankbench REQUIRED)

add_executable(outsider product.cc)
target_link_libraries(outsider PRIVATE rankbench::main)
if(TARGET rankbench::cuda)
  target_sources(outsider PRIVATE raw_handles.cc)
  target_link_libraries(outsider PRIVATE rankbench::cuda)
endif()
