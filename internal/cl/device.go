package cl

import (
	"fmt"
	"strings"
	"unsafe"
)

// A Device is an OpenCL device, with the properties that its driver reports.
type Device struct {
	handle
	platform uintptr

	Name, Vendor, Platform, Driver, Version string

	GPU          bool
	Integrated   bool // it shares the host's memory
	Memory       int64
	MaxBuffer    int64
	ComputeUnits int
	PCIAddress   string // empty when the driver does not say
	Capability   int    // NVIDIA's major compute capability; 0 under other drivers
}

const (
	platformName = 0x0902

	typeCPU = 1 << 1
	typeGPU = 1 << 2
	typeAll = 0xFFFFFFFF

	deviceType              = 0x1000
	deviceMaxComputeUnits   = 0x1002
	deviceMaxMemAllocSize   = 0x1010
	deviceGlobalMemSize     = 0x101F
	deviceEndianLittle      = 0x1026
	deviceCompilerAvailable = 0x1028
	deviceName              = 0x102B
	deviceVendor            = 0x102C
	driverVersion           = 0x102D
	deviceVersion           = 0x102F
	deviceExtensions        = 0x1030
	deviceHostUnifiedMemory = 0x1035
	deviceCapabilityMajorNV = 0x4000
	devicePCIBusInfoKHR     = 0x410F
)

// Devices lists the devices that can run our kernels, in the drivers' order. A platform whose calls fail is
// skipped, so that one broken driver does not hide the others.
func Devices() []Device {
	defer keepSignalHandlers()()
	var devices []Device
	sawNVIDIA := false
	for _, platform := range loaderPlatforms() {
		name, _ := platform.driver.text(getPlatformInfo, platform.id, platformName)
		sawNVIDIA = sawNVIDIA || name == "NVIDIA CUDA"
		devices = append(devices, platformDevices(platform)...)
	}
	if !sawNVIDIA {
		for _, platform := range nvidiaPlatforms() {
			devices = append(devices, platformDevices(platform)...)
		}
	}
	return devices
}

// list calls clGetPlatformIDs or clGetDeviceIDs. The query is the arguments that come before the count.
func (d *driver) list(f function, query ...uintptr) []handle {
	const most = 256
	var ids [most]uintptr
	var count uint32
	if d.callWithTail(f, query, most, uintptr(unsafe.Pointer(&ids)), uintptr(unsafe.Pointer(&count))) != nil {
		return nil
	}
	handles := make([]handle, min(count, most))
	for i := range handles {
		handles[i] = handle{d, ids[i]}
	}
	return handles
}

func platformDevices(platform handle) []Device {
	name, _ := platform.driver.text(getPlatformInfo, platform.id, platformName)
	var devices []Device
	for _, h := range platform.driver.list(getDeviceIDs, platform.id, typeAll) {
		d := Device{handle: h, platform: platform.id, Platform: name}
		d.describe()
		if d.usable() {
			devices = append(devices, d)
		}
	}
	return devices
}

// describe fills in the device's properties. A property that the driver does not report stays zero.
func (d *Device) describe() {
	text := func(name uintptr) string {
		s, _ := d.driver.text(getDeviceInfo, d.id, name)
		return s
	}
	d.Name, d.Vendor, d.Driver, d.Version = text(deviceName), text(deviceVendor), text(driverVersion), text(deviceVersion)
	// Oclgrind claims to be both a GPU and a CPU, and must not count as a GPU.
	d.GPU = property[uint64](d, deviceType)&(typeGPU|typeCPU) == typeGPU
	d.Integrated = property[uint32](d, deviceHostUnifiedMemory) != 0
	d.Memory = property[int64](d, deviceGlobalMemSize)
	d.MaxBuffer = property[int64](d, deviceMaxMemAllocSize)
	d.ComputeUnits = int(property[uint32](d, deviceMaxComputeUnits))

	extensions := text(deviceExtensions)
	if strings.Contains(extensions, "cl_nv_device_attribute_query") {
		d.Capability = int(property[uint32](d, deviceCapabilityMajorNV))
	}
	if strings.Contains(extensions, "cl_khr_pci_bus_info") {
		pci := property[[4]uint32](d, devicePCIBusInfoKHR)
		d.PCIAddress = fmt.Sprintf("%04x:%02x:%02x.%x", pci[0], pci[1], pci[2], pci[3])
	}
}

// usable reports whether the device has OpenCL 1.2, a compiler, and the host's byte order.
func (d *Device) usable() bool {
	old := strings.HasPrefix(d.Version, "OpenCL 1.0") || strings.HasPrefix(d.Version, "OpenCL 1.1")
	return !old && property[uint32](d, deviceCompilerAvailable) != 0 && property[uint32](d, deviceEndianLittle) != 0
}

func property[T any](d *Device, name uintptr) T {
	v, _ := value[T](d.driver, getDeviceInfo, d.id, name)
	return v
}
