#pragma once

#include <filesystem>

namespace rankbench {

// Stand-ins for the data sets, in their file formats. The same arguments give the same files.

// The binary version.
void WriteSyntheticCifar(const std::filesystem::path& folder, int images);

// Class folders of JPEGs that cost a decoder what ImageNet's do: about 110 kB and 190,000 pixels,
// three in four of them 4:4:4, the others 4:2:0 or gray.
void WriteSyntheticImageNet(const std::filesystem::path& folder, int images);

}  // namespace rankbench
