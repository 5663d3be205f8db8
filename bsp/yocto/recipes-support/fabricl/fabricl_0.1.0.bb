SUMMARY = "OpenCL runtime for FPGA and DSP hardware"
DESCRIPTION = "Runs OpenCL built-in kernels on RTL compute units, through UIO or XRT."
LICENSE = "Apache-2.0"
LIC_FILES_CHKSUM = "file://LICENSE;md5=3b83ef96387f14655fc854ddc3c6bd57"

inherit cmake externalsrc pkgconfig

EXTERNALSRC = "${@os.path.realpath(d.getVar('FABRICL_CHECKOUT'))}"

DEPENDS = "cli11 fmt libpng libsndfile1 nlohmann-json opencl-clhpp opencl-headers opencl-icd-loader \
           tomlplusplus"

# A back end is built where its libraries are in the sysroot. xrt needs meta-xilinx.
PACKAGECONFIG ??= "remote"
PACKAGECONFIG[remote] = ",,boost openssl"
PACKAGECONFIG[xrt] = ",,xrt pugixml util-linux-libuuid"

EXTRA_OECMAKE = "-DFABRICL_BOARD_ONLY=ON -DFABRICL_TESTS=OFF"

# What FABRICL_DEVICES would say: the devices that every program sees.
FABRICL_DEFAULT_DEVICE ?= "model"

do_install:append() {
    install -d ${D}${sysconfdir}/fabricl
    printf 'format = 1\ndevices = ["%s"]\n' '${FABRICL_DEFAULT_DEVICE}' > ${D}${sysconfdir}/fabricl/config.toml
}

# The loader opens libfabricl.so by that very name, so it is no link for the -dev package. FabriCL uses lib/
# on every machine.
FILES_SOLIBSDEV = ""
FILES:${PN} += "${nonarch_libdir}/libfabricl.so ${nonarch_libdir}/fabricl"
FILES:${PN}-dev += "${nonarch_libdir}/cmake"
CONFFILES:${PN} = "${sysconfdir}/fabricl/config.toml"

RDEPENDS:${PN} += "opencl-icd-loader"
