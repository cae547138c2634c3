// Every backend, in the order in which messages list them. TUTTI_BACKEND(x) stands for the two halves of a
// descriptor: x_traits() in x/x_traits.cpp, and x_factories() in x/x_factories.cpp.
TUTTI_BACKEND(cuda)
TUTTI_BACKEND(hip)
TUTTI_BACKEND(opencl)
TUTTI_BACKEND(host)
