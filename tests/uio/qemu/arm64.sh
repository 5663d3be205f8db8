# shellcheck shell=dash
# The steps of the arm64 guest. test_arm64.py judges them.

export FABRICL_TIMEOUT=60
insmod /modules/uio.ko
insmod /modules/u-dma-buf.ko
insmod /modules/uio_pdrv_genirq.ko
step no-of-id qemu_probe list uio:by-name.toml
rmmod uio_pdrv_genirq
# shellcheck disable=SC2046 # The options are words.
insmod /modules/uio_pdrv_genirq.ko $(sed -n 's/^options uio_pdrv_genirq //p' target/fabricl-uio.conf)

step names sh -c 'cat /sys/class/uio/*/name'
step pool cat /sys/class/u-dma-buf/fabricl0/phys_addr /sys/class/u-dma-buf/fabricl0/dma_coherent
step packaged qemu_probe list uio:target/uio.toml
step by-name qemu_probe invert uio:by-name.toml
step by-address qemu_probe invert uio:by-address.toml
step interrupts cat /proc/interrupts
