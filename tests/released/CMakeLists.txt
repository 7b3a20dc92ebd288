add_subdirectory(0.1.0)
