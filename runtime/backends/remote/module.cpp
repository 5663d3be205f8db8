// The entry of the `remote` back end, which keeps OpenSSL out of the library.
#include "hal/module.hpp"

#include "remote/remote_device.hpp"

const fabricl::hal::Module fabricl_backend{FABRICL_VERSION, fabricl::remote::open_remote};
