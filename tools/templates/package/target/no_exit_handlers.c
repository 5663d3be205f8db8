// The runtime's threads may still run a model while the process exits, so its statics are never destroyed.
int __wrap___cxa_atexit(void (*destructor)(void*), void* object, void* library) { return 0; }
