// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0
// Does on x86 what a device tree does on a board: it gives each block of fabric.cpp's PCI device to
// uio_pdrv_genirq.
#include <linux/acpi.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/platform_device.h>
#include <linux/uio_driver.h>

// As in fabric.cpp.
#define VENDOR 0x1234
#define DEVICE 0xfbc1
#define BLOCK_BYTES 0x10000
#define FIRST_PIN 16
#define WIRED_UNITS 7

static char* names[16];
static int count;
module_param_array(names, charp, &count, 0444);

static int fabric_probe(struct pci_dev* pci, const struct pci_device_id* id) {
  int error = pcim_enable_device(pci);
  int block;

  for (block = 0; block < count && !error; ++block) {
    const struct uio_info info = {.name = names[block], .version = "1"};
    struct resource resources[2] = {
        DEFINE_RES_MEM(pci_resource_start(pci, 0) + block * BLOCK_BYTES, BLOCK_BYTES), DEFINE_RES_IRQ(0)};
    const bool is_wired = block >= 1 && block <= WIRED_UNITS;

    resources[0].parent = &pci->resource[0];
    if (is_wired) {
      resources[1].start = resources[1].end =
          acpi_register_gsi(NULL, FIRST_PIN + block - 1, ACPI_LEVEL_SENSITIVE, ACPI_ACTIVE_HIGH);
    }
    error = PTR_ERR_OR_ZERO(platform_device_register_resndata(&pci->dev, "uio_pdrv_genirq", block, resources,
                                                              1 + is_wired, &info, sizeof(info)));
  }
  return error;
}

static const struct pci_device_id ids[] = {{PCI_DEVICE(VENDOR, DEVICE)}, {}};
static struct pci_driver driver = {.name = "fabric_nodes", .id_table = ids, .probe = fabric_probe};

// It has no exit, so it stays until the guest ends.
static int __init fabric_init(void) { return pci_register_driver(&driver); }
module_init(fabric_init);

MODULE_LICENSE("GPL");
