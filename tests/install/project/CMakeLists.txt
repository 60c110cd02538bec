# A user's project. install_test.py copies it out of the checkout, together with its networks.
cmake_minimum_required(VERSION 3.22)
project(Product LANGUAGES C CXX)

if(WICK_URL)
  include(FetchContent)
  FetchContent_Declare(Wick GIT_REPOSITORY "${WICK_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Wick)
else()
  find_package(Wick 0.1 REQUIRED)
endif()

wick_add_model(train mnist_cnn.cpp)

wick_add_model(scale scale.cpp LIBRARY SETTINGS offset=0.5 INCLUDE_DIRECTORIES "more headers" OPTIONS --no-blas)
wick_add_model(squares squares.wir LIBRARY SHARED PREFIX sq)
wick_add_model(static_squares squares.wir LIBRARY)
add_executable(scaled scaled.c)
target_link_libraries(scaled PRIVATE scale squares -Wl,--whole-archive static_squares -Wl,--no-whole-archive)

if(EXISTS "${PROJECT_SOURCE_DIR}/model.onnx")
  wick_add_model(net model.onnx LIBRARY)
  add_executable(classify classify.c)
  target_link_libraries(classify PRIVATE net)
  install(TARGETS net)
  install(FILES "$<TARGET_PROPERTY:net,WICK_WEIGHTS>" DESTINATION share)

  wick_add_model(net_program model.onnx)
endif()

add_executable(jitted jitted.cpp)
target_link_libraries(jitted PRIVATE Wick::wick)

wick_add_model(train_opencl mnist_cnn.cpp BACKEND opencl)
wick_add_model(train_together data_parallel.cpp)

if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  wick_add_model(train_cuda mnist_cnn.cpp BACKEND cuda)
  wick_add_model(squares_cuda squares.wir LIBRARY SHARED BACKEND cuda)
  find_library(NCCL nccl)
  if(NCCL)
    wick_add_model(together_cuda data_parallel.cpp BACKEND cuda)
  endif()
endif()
