package cl

import (
	"fmt"
	"strings"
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
	Cache        int64 // of global memory, in bytes
	LocalMemory  int   // the most bytes that a work-group may have
	MaxGroupSize int   // in work-items
	Alignment    int64 // of the start of a sub-buffer, in bytes
	ComputeUnits int
	PCIAddress   string // empty when the driver does not say
	Capability   int    // NVIDIA's major compute capability; 0 under other drivers
}

const (
	typeCPU = 1 << 1
	typeGPU = 1 << 2
	typeAll = 0xFFFFFFFF

	deviceType               = 0x1000
	deviceMaxComputeUnits    = 0x1002
	deviceMaxWorkGroupSize   = 0x1004
	deviceMaxMemAllocSize    = 0x1010
	deviceMemBaseAddrAlign   = 0x1019
	deviceGlobalMemCacheSize = 0x101E
	deviceGlobalMemSize      = 0x101F
	deviceLocalMemSize       = 0x1023
	deviceEndianLittle       = 0x1026
	deviceCompilerAvailable  = 0x1028
	deviceName               = 0x102B
	deviceVendor             = 0x102C
	driverVersion            = 0x102D
	deviceVersion            = 0x102F
	deviceExtensions         = 0x1030
	deviceHostUnifiedMemory  = 0x1035
	deviceCapabilityMajorNV  = 0x4000
	deviceTopologyAMD        = 0x4037
	devicePCIBusInfoKHR      = 0x410F
)

// describe fills in the device's properties. A property that the driver does not report stays zero.
func (d *Device) describe() {
	d.Name, d.Vendor, d.Driver, d.Version = d.text(deviceName), d.text(deviceVendor), d.text(driverVersion), d.text(deviceVersion)
	// Oclgrind claims to be both a GPU and a CPU, and must not count as a GPU.
	d.GPU = property[uint64](d, deviceType)&(typeGPU|typeCPU) == typeGPU
	d.Integrated = property[uint32](d, deviceHostUnifiedMemory) != 0
	d.Memory = property[int64](d, deviceGlobalMemSize)
	d.MaxBuffer = property[int64](d, deviceMaxMemAllocSize)
	d.Cache = property[int64](d, deviceGlobalMemCacheSize)
	d.LocalMemory = int(property[int64](d, deviceLocalMemSize))
	d.MaxGroupSize = int(property[uintptr](d, deviceMaxWorkGroupSize))
	d.Alignment = int64(property[uint32](d, deviceMemBaseAddrAlign) / 8)
	d.ComputeUnits = int(property[uint32](d, deviceMaxComputeUnits))
	d.PCIAddress = d.pciAddress()
	// PoCL's CUDA back end answers this query too, but has neither NVIDIA's compiler nor its options.
	if d.UnderNVIDIADriver() {
		d.Capability = int(property[uint32](d, deviceCapabilityMajorNV))
	}
}

// UnderNVIDIADriver reports whether the device's runtime is NVIDIA's own.
func (d *Device) UnderNVIDIADriver() bool { return d.Platform == nvidiaPlatform }

// pciAddress returns the device's address, or "" if the driver does not say.
func (d *Device) pciAddress() string {
	const layout = "%04x:%02x:%02x.%x"
	extensions := d.text(deviceExtensions)
	if strings.Contains(extensions, "cl_khr_pci_bus_info") {
		if pci, err := value[[4]uint32](d.driver, getDeviceInfo, d.id, devicePCIBusInfoKHR); err == nil {
			return fmt.Sprintf(layout, pci[0], pci[1], pci[2], pci[3])
		}
	}
	if strings.Contains(extensions, "cl_amd_device_attribute_query") {
		const pciExpress = 1
		type topologyAMD struct { // it lacks the domain, which is 0 on all but large servers
			kind                  uint32
			_                     [17]byte
			bus, device, function uint8
		}
		if pci := property[topologyAMD](d, deviceTopologyAMD); pci.kind == pciExpress {
			return fmt.Sprintf(layout, 0, pci.bus, pci.device, pci.function)
		}
	}
	return ""
}

// lack says why the device cannot run OpenCL C 1.2 on the host's data, or returns "" if it can.
func (d *Device) lack() string {
	switch {
	case strings.HasPrefix(d.Version, "OpenCL 1.0"), strings.HasPrefix(d.Version, "OpenCL 1.1"):
		return "has " + d.Version + ", and 1.2 is needed"
	case property[uint32](d, deviceCompilerAvailable) == 0:
		return "has no compiler"
	case property[uint32](d, deviceEndianLittle) == 0:
		return "is big-endian"
	}
	return ""
}

func (d *Device) text(name uintptr) string {
	s, _ := d.driver.text(getDeviceInfo, d.id, name)
	return s
}

func property[T any](d *Device, name uintptr) T {
	v, _ := value[T](d.driver, getDeviceInfo, d.id, name)
	return v
}
