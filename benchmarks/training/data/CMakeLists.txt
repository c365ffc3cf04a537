rankbench_library(data
  SOURCES
    cifar.cc
    cifar_batch.cc
    cpu_decoder.cc
    files.cc
    image.cc
    image_folder.cc
    jpeg_codec.cc
    loader.cc
    pickle.cc
    sampler.cc
    slot.cc
    synthetic.cc
    workers.cc
  PUBLIC rankbench::device
  PRIVATE fmt::fmt JPEG::JPEG PNG::PNG)

if(RANKBENCH_TESTS)
  add_subdirectory(tests)
endif()
