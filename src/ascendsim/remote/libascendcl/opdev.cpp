// Where the `opdev/` headers keep a thread's state, so that all libraries of the process share it.
extern "C" void** ascendsimOpdevState()
{
    static thread_local void* state;
    return &state;
}
