# What a unity build leaves to be compiled alone. The first compiles fmt. The others depend on the prefix and on
# libpfm4's release, so that builds which differ in those can share the rest through ccache.
UNITY_APART = src/core/format.cpp src/catalog/catalog.cpp src/catalog/libpfm_linux.cpp src/collect/preload_linux.cpp
